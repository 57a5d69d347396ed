import pytest
from runs import CASES, Run

SCRIPTS = CASES.parent / "scripts"

TABLE = """
options.broken_in_two.2  xfail codegen-error  # print, under fullgraph
faults.wrong             xfail mismatch       # planted
faults.aborts            xfail crash          # planted
"""


@pytest.fixture(scope="module")
def run(assay, tmp_path_factory):
    return Run(assay, tmp_path_factory.mktemp("scripts") / "out", SCRIPTS, table=TABLE)


def test_each_callable_that_is_compiled_is_a_test(run):
    assert {result["case"]: result["verdict"] for result in run.results} == {
        "faults.aborts": "xfail",
        "faults.wrong": "xfail",
        "faults.doubled": "pass",
        "faults.refuses": "pass",
        "options.decorated": "pass",
        "options.fixed": "pass",
        "options.fixed.eager": "pass",
        "options.patched": "pass",
        "options.broken_in_two": "pass",
        "options.broken_in_two.2": "xfail",
        "training.Sequential": "pass",
        "training.accumulate": "pass",
    }


def test_the_calls_of_a_dynamic_callable_share_a_graph(run):
    result = run.one("options.decorated")
    assert result["sizes"] == ["5x18", "7x40"] and len(result["code"]) == 1
    assert any(loop["class"] == "symbolic" for loop in result["loops"])


def test_options_apply_and_a_loop_is_cut_short(run):
    result = run.one("options.fixed", dtype="float64")
    code = run.read(result, "graph0.py")
    assert "1234L" in code and "Vectorized" not in code
    assert result["calls"]["made"] == 50 and 3 <= result["calls"]["compared"] <= 8


def test_patches_and_the_grad_mode_around_a_call_apply(run):
    code = run.read(run.one("options.patched"), "graph0.py")
    assert "#pragma omp parallel" in code and "_inference" in code


def test_a_graph_may_break_unless_the_script_forbids_it(run):
    result = run.one("options.broken_in_two")
    assert len(result["code"]) == 2 and "graph break at" in result["advice"][0]


def test_gradients_are_compared_and_state_changes_once_a_call(run):
    result = run.one("training.Sequential")
    assert "_backward" in run.read(result, "graph1.py")
    assert any("gradients were compared" in note for note in result["notes"])
    assert "the total is 10.0" in run.read(result, f"log-{result['toolchain']}.txt")


def test_a_helper_that_is_named_is_a_script(assay):
    assert assay("list", SCRIPTS / "helper.py").stdout.split()[0] == "helper.doubled"
