"""`assay explain`. long/test_explain_stages.py has a fault for every stage."""

import json

import pytest
from runs import Run
from stages import STAGES, explain, line_marked


@pytest.fixture(scope="module")
def run(assay, tmp_path_factory):
    files = [STAGES / f"{name}.py" for name in ("lowering", "graph_pass", "decomposition", "toolchain")]
    table = "lowering xfail mismatch  # planted\n"
    return Run(assay, tmp_path_factory.mktemp("explain") / "out", *files, "-j", 1, table=table)


def test_a_wrong_lowering_is_traced_to_its_kernel_its_definition_and_the_line(assay, run):
    found = explain(assay, "lowering", run.out, "--quick")
    assert (found["stage"], found["operator"], found["workaround"]) == ("lowering", "aten.erf", None)
    assert found["culprit"]["file"] == str(STAGES / "lowering.py")
    assert found["source"]["file"].endswith("_model.py")
    assert (found["source"]["line"], found["source"]["module"]) == (line_marked("lowering"), "gate")
    result = run.one("lowering")
    assert f"{found['kernel']} = async_compile" in run.read(result, result["code"][0])
    kernel = found["kernel_code"].splitlines()
    assert any("erfc" in kernel[line - 1] for line in found["kernel_lines"])

    assert json.loads(run.read(result, f"explanation-{result['toolchain']}.json")) == found
    assert "y = y * x.erf()" in run.read(result, f"explanation-{result['toolchain']}.md")
    assert any(found["summary"] in page.read_text() for page in (run.out / "report").rglob("details-*.js"))


def test_a_wrong_pass_is_named_with_the_line_whose_value_it_changed(assay, run):
    process = assay("explain", "graph_pass", "--quick", "--out", run.out)
    assert process.returncode == 0, process.stderr
    assert "trying AOTAutograd alone" in process.stdout
    assert f"the pass post_grad_custom_post_pass, at {STAGES / 'graph_pass.py'}:6" in process.stdout
    assert f"_model.py:{line_marked('graph_pass')}, in forward\n" in process.stdout
    assert "x = x + x.exp()" in process.stdout


def test_a_decomposition_that_a_file_adds_after_the_warm_up_is_used(run):
    assert run.one("decomposition")["failures"] == ["mismatch"]


def test_each_summary_offers_the_command(run):
    for text in (
        run.process.stdout,
        *((run.out / "report" / name).read_text() for name in ("junit.xml", "summary.md")),
    ):
        assert "assay explain graph_pass --dtype float32" in text


@pytest.mark.parametrize(("name", "why"), [("toolchain", "nothing to explain"), ("lowring", "Did you mean lowering?")])
def test_it_says_why_there_is_nothing_to_explain(assay, run, name, why):
    process = assay("explain", name, "--out", run.out)
    assert process.returncode == 2
    assert why in process.stderr
