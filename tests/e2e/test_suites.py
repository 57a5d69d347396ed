import json
import shlex
from pathlib import Path

import pytest
from runs import Run

TABLES = Path(__file__).parents[2] / "expectations"

# A pointwise operator, a reduction, a variant, a view, a random one, an uninitialised one, and one for GPUs.
SLICE = ["nn.functional.gelu", "sum", "div.floor_rounding", "permute", "uniform", "empty_like", "jiterator_unary"]


def run_suite(assay, out, suite, names, *more):
    keywords = " or ".join(f"test_{suite}.{name}_dynamic_shapes" for name in names)
    return Run(assay, out, "--suite", suite, "-k", keywords, "--expectations", TABLES, *more)


@pytest.fixture(scope="module")
def opinfo(assay, tmp_path_factory):
    out = tmp_path_factory.mktemp("opinfo") / "out"
    return run_suite(assay, out, "opinfo", SLICE, "--dtype", "float32,int64", "--coverage")


def test_the_slice_is_as_the_table_says(opinfo):
    assert opinfo.process.returncode == 0, opinfo.process.stdout
    assert {result["case"] for result in opinfo.results} == {f"opinfo.{name}" for name in SLICE}
    assert opinfo.one("opinfo.permute", dtype="int64")["failures"] == ["no-kernel"]
    assert "cpu" in opinfo.one("opinfo.jiterator_unary", verdict="skip")["skip_reason"]


def test_an_operator_runs_at_its_own_dtypes(opinfo):
    assert [result["dtype"] for result in opinfo.all("opinfo.nn.functional.gelu")] == ["float32"]
    assert {result["dtype"] for result in opinfo.all("opinfo.sum")} == {"float32", "int64"}


def test_samples_are_resized_strided_and_differentiated(opinfo):
    result = opinfo.one("opinfo.nn.functional.gelu")
    assert len(result["sizes"]) == 6 and len(set(result["sizes"])) >= 3
    forward, backward, strided = (opinfo.read(result, name) for name in result["code"])
    assert "_forward" in forward and "_backward" in backward and "_inference" in strided
    assert "strides=(20, 2)" in opinfo.read(result, "case.py")


def test_random_values_are_compared(opinfo):
    assert "unchecked" not in opinfo.one("opinfo.uniform")


def test_the_rerun_command_selects_that_test_alone(assay, opinfo):
    words = shlex.split(opinfo.one("opinfo.sum", dtype="int64")["rerun"])
    listed = assay("list", *words[words.index("run") + 1 : words.index("--expectations")])
    assert [line.split()[:2] for line in listed.stdout.splitlines()] == [["opinfo.sum", "int64"]]


def test_coverage_names_what_ran_and_what_did_not(assay, opinfo):
    groups = json.loads(assay("coverage", opinfo.out, "--json").stdout)["groups"]
    assert groups["overrides"]["erf"] == {"exercised_by": "opinfo.nn.functional.gelu"}
    assert groups["lowerings"]["aten.erf"] == {"exercised_by": "opinfo.nn.functional.gelu"}
    assert groups["lowerings"]["aten.cummax"] == groups["overrides"]["lgamma"] == {}
    assert "functionalisation" in groups["lowerings"]["aten.relu_"]["out_of_reach"]
    assert "Exercised " in opinfo.process.stdout


def test_bert_runs_frozen_over_batches_and_lengths(assay, tmp_path):
    run = run_suite(assay, tmp_path / "out", "models", ["bert"])
    result = run.one("models.bert", verdict="pass")
    assert result["sizes"] == ["batch=3 length=19", "batch=2 length=37", "batch=5 length=64"]
    code = run.read(result, "graph0.py")
    assert "_frozen_param" in code and "index out of bounds" in code and "#pragma omp parallel" in code


def test_a_folder_without_a_model_is_refused(assay, tmp_path):
    process = assay("run", "--model", tmp_path, "--out", tmp_path / "out")
    assert process.returncode == 2 and "holds no model" in process.stderr


def test_a_wrong_suite_is_refused(assay):
    process = assay("list", "--suite", "opinf")
    assert process.returncode == 2 and "did you mean opinfo?" in process.stderr
