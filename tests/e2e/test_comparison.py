"""The comparison on real kernels. tests/python has its rules one by one."""

import pytest
from runs import CASES, Run

# What the first finding must say.
FAULTS = {"wrong_last_column": "differs in 19 of 418", "unchecked_index": "raised nothing"}
PLANTED = {
    "wrong_output_is_the_input": "aliasing",
    "wrong_outputs_share_memory": "aliasing",
    "wrong_requires_grad": "requires-grad",
    "wrong_list_for_a_tuple": "structure",
    "wrong_parameter_update": "state",
}
NOT_DYNAMIC = {
    "falls_back": "no-kernel",
    "has_no_loop": "no-loop",
    "specialises": "recompiles",
    "breaks_the_graph": "codegen-error",
}


@pytest.fixture(scope="module")
def run(assay, tmp_path_factory):
    # With entries, so that no time goes into reruns.
    table = "".join(f"{name} cpu xfail # planted\n" for name in [*FAULTS, *NOT_DYNAMIC])
    return Run(assay, tmp_path_factory.mktemp("comparing") / "out", CASES / "comparing.py", "-j", 1, table=table)


@pytest.mark.parametrize("name", FAULTS)
def test_a_difference_is_a_mismatch(run, name):
    for result in run.all(name):
        assert "mismatch" in result["failures"], result["dtype"]
        assert FAULTS[name] in result["findings"][0]["message"]


@pytest.mark.parametrize("name", NOT_DYNAMIC)
def test_code_that_is_not_dynamic(run, name):
    assert run.one(name)["failures"] == [NOT_DYNAMIC[name]]


def test_sound_cases_pass(run):
    sound = [result for result in run.results if result["case"].lower().startswith("ok")]
    assert len(sound) == 8
    assert [(result["case"], result["findings"]) for result in sound if result["failures"]] == []


def test_inductors_own_draws_are_compared_exactly(run):
    assert "unchecked" not in run.one("ok_random")


def test_what_was_not_compared_is_shown(assay, run):
    (item,) = run.one("ok_partly_uninitialised")["unchecked"]
    assert "; 2 tests with unchecked parts" in run.process.stdout
    assert f"{item['what']}: {item['why']}" in assay("show", "ok_partly_uninitialised", "--out", run.out).stdout
    assert "ok_partly_uninitialised" in (index := (run.out / "report/assay-data/index.js").read_text())
    assert item["why"] in index


def test_a_test_of_which_nothing_was_compared_is_a_skip(run):
    result = run.one("ok_nothing_to_compare")
    assert (result["verdict"], result["skip_reason"].startswith("nothing could be compared")) == ("skip", True)


def test_each_planted_fault_is_a_mismatch_and_each_control_passes(assay, tmp_path):
    table = "wrong_* cpu xfail # planted\n"
    run = Run(assay, tmp_path / "out", CASES.parent / "oracle/planted.py", "-j", 1, table=table)
    assert len(run.results) == 21
    for result in run.results:
        aspects = [finding["aspect"] for finding in result.get("findings", []) if finding["kind"] == "mismatch"]
        expected = [PLANTED.get(result["case"], "values")] if result["case"].startswith("wrong") else []
        assert (aspects[:1], result["expected"]) == (expected, True), result["case"]


def test_the_map_shows_where_a_tensor_differs(run):
    assert run.one("wrong_last_column")["findings"][0]["mismatch"]["map"] == ["." * 21 + "x"] * 19


def test_a_recompile_names_its_guard_and_fools_pytorchs_own_check(run):
    result = run.one("specialises")
    assert "expected 3, actual 4" in result["findings"][0]["message"]
    assert result["upstream_check"]
    assert len(result["code"]) == 3


def test_openmp_kernels_get_their_threads(run):
    assert "#pragma omp parallel num_threads(4)" in run.read(run.one("ok_parallel"), "graph0.py")


def test_clang_gets_the_source_that_inductor_would_emit_for_it(assay, tmp_path):
    def source(toolchains):
        run = Run(assay, tmp_path / toolchains, CASES / "comparing.py", "-k", "ok_parallel", "--toolchain", toolchains)
        result = run.one("ok_parallel", compiler="clang")
        assert result["failures"] == []
        kernels = sorted((run.out / result["folder"]).glob("kernel*-clang*.cpp"))
        return [line for kernel in kernels for line in kernel.read_text().splitlines() if line.strip()]

    alone = source("clang")
    assert any("#pragma unroll" in line for line in alone)
    assert source("gcc,clang") == alone
