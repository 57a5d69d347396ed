import pytest
from runs import CASES, Run

# What the first finding must say.
FAULTS = {
    "slightly_off": "differs in",
    "wrong_last_column": "differs in 19 of 418",
    "sum_one_short": "differs in",
    "wrong_at_ties": "differs in",
    "wrong_dtype": "has dtype torch.float64",
    "wrong_shape": "has shape [1, 19, 22]",
    "wrong_structure": "differ in structure",
    "lost_nan": "eager gives nan",
    "off_by_one_in_int64": "1152921504606846978",
    "lost_mutation": "input 0 after the call",
    "wrong_gradient": "gradient of input 0",
    "WrongBuffer": "buffer calls",
    "random_out_of_range": "far outside",
    "unchecked_index": "raised nothing",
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
    assert len(sound) == 10
    assert [(result["case"], result["findings"]) for result in sound if result["failures"]] == []


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("ok_long_sum", "rounding"),
        ("ok_fused_in_low_precision", "rounding"),
        ("ok_random", "random"),
        ("ok_partly_uninitialised", "uninitialised"),
    ],
)
def test_an_excused_difference_is_noted(run, name, note):
    for result in run.all(name):
        assert note in result["notes"][0]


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
