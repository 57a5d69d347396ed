"""`assay explain` on a fault in each stage, all under one model."""

import shutil

import pytest
from runs import Run
from stages import STAGES, explain, line_marked

PLANTS = {
    "dynamo": ("dynamo", "aten.tanh"),
    "autograd": ("autograd", "aten.cos"),
    "decomposition": ("decomposition", "aten.softplus"),
    "graph_pass": ("pass", "aten.exp"),
    "pattern": ("pass", "aten.cos"),
    "lowering": ("lowering", "aten.erf"),
    "scheduling": ("scheduling", "aten.mul"),
    "codegen": ("codegen", "aten.atan"),
}


@pytest.fixture(scope="module")
def out(assay, tmp_path_factory):
    return Run(assay, tmp_path_factory.mktemp("stages") / "out", STAGES).out


@pytest.mark.parametrize("name", PLANTS)
def test_the_stage_the_operator_and_the_line(assay, out, name):
    found = explain(assay, name, out, "--quick")
    assert (found["stage"], found["operator"]) == PLANTS[name]
    assert found["source"]["line"] == line_marked(name)
    assert found["backward"] == (name == "autograd")


def test_a_compiler_that_miscompiles_is_told_from_the_code_generator(assay, tmp_path):
    env = {"CXX": str(STAGES / "miscompiler.sh")}
    Run(assay, tmp_path / "out", STAGES / "toolchain.py", env=env)
    found = explain(assay, "toolchain", tmp_path / "out", "--quick", env=env)
    assert (found["stage"], found["source"]["line"]) == ("toolchain", line_marked("toolchain"))


def test_a_stale_cache_needs_the_script_and_the_script_changes_no_file(assay, tmp_path):
    script, log = tmp_path / "cached.py", tmp_path / "log"
    script.write_text(f"open({str(log)!r}, 'a').write('ran')  " + "\n" + (STAGES / "_cache_script.py").read_text())
    env = {"TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "cache")}
    assert assay("exec", "--out", tmp_path / "out", "--", "python", script, env=env).returncode == 1
    found = explain(assay, "cached.second", tmp_path / "out")
    assert (found["stage"], found["source"]["line"]) == ("cache", line_marked("cache", "_cache_script.py") + 1)
    assert found["workaround"] == "torch._inductor.config.fx_graph_cache = False"
    assert log.read_text() == "ran"


def test_a_script_with_two_faults_of_its_own_gets_the_one_that_is_asked_for(assay, tmp_path):
    script = STAGES / "_planting_script.py"
    assert assay("exec", "--out", tmp_path / "out", "--", "python", script).returncode == 1
    found = explain(assay, "_planting_script.second", tmp_path / "out", "--quick")
    assert (found["stage"], found["source"]["line"]) == ("decomposition", line_marked("second", script.name))


@pytest.mark.parametrize(
    ("name", "stage"), [("bits_read_before_write", "lowering"), ("geometric_in_integers", "decomposition")]
)
def test_faults_that_pytorch_has(assay, tmp_path, name, stage):
    if not Run(assay, tmp_path / "out", "-k", name).one(name)["failures"]:
        pytest.skip("this PyTorch has the fault no more")
    assert explain(assay, name, tmp_path / "out", "--quick")["stage"] == stage


def test_rounding_is_no_stage_and_comes_with_the_error_after_each_kernel(assay, out):
    found = explain(assay, "drift", out, "--quick")
    assert (found["rounding"], found["stage"], found["source"]) == (True, None, None)
    assert len(found["errors"]) > 2
    assert all(0 < error["compiled"] < 1e-5 and 0 < error["eager"] < 1e-5 for error in found["errors"])


def test_the_workaround_and_the_bug_report(assay, out):
    found = explain(assay, "lowering", out)
    assert found["workaround"].startswith("@torch.compiler.disable on forward in ")
    assert ".erf()" in found["script"]
    assert all(part in found["report"] for part in (found["script"], "Stage: lowering", "PyTorch 2.", "eager "))


def test_a_failure_that_is_gone_gets_no_guess(assay, tmp_path):
    folder = shutil.copytree(STAGES, tmp_path / "stages")
    Run(assay, tmp_path / "out", folder / "lowering.py")
    (folder / "lowering.py").write_text("from _model import define\n\ndefine('lowering')\n")
    process = assay("explain", "lowering", "--json", "--out", tmp_path / "out")
    assert process.returncode == 1
    assert '"stage":null' in process.stdout
    assert "did not come back" in process.stdout
