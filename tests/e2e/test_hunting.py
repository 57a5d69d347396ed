"""`assay fuzz` and `assay reduce`, against a PyTorch whose Inductor adds where it should subtract."""

import ast
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from runs import CASES, Run, read_results

FAULTY = {"PYTHONPATH": str(CASES.parent / "faulty_torch")}
SEED, PROGRAMS = 0, 6


def statements_of(path, function="program"):
    (found,) = (node for node in ast.parse(path.read_text()).body if getattr(node, "name", "") == function)
    return [ast.unparse(statement) for statement in found.body[:-1]]


def programs_of(out):
    return [json.loads(line) for line in (out / "programs.jsonl").read_text().splitlines()]


@pytest.fixture(scope="module")
def fuzzed(assay, tmp_path_factory):
    out = tmp_path_factory.mktemp("fuzz") / "out"
    process = assay("fuzz", "--seed", SEED, "--programs", PROGRAMS, "--time", 900, "--out", out, "-j", 2, env=FAULTY)
    assert process.returncode == 1, process.stdout + process.stderr
    return out


def test_fuzzing_finds_the_planted_fault_and_reduces_it(fuzzed):
    summary = json.loads((fuzzed / "fuzz.json").read_text())
    assert (summary["programs"], summary["invalid"]) == (PROGRAMS, 0)
    assert all(2 <= len(program["operators"]) <= 12 for program in programs_of(fuzzed))
    assert summary["findings"]
    for finding in summary["findings"]:
        name = finding["name"]
        assert len(statements_of(fuzzed / "findings" / f"{name}.py", name)) <= 3
        assert "assay" not in (fuzzed / "repro" / f"{name}.py").read_text()
    assert {result["case"] for result in read_results(fuzzed)} == {found["name"] for found in summary["findings"]}


def test_findings_are_cases_that_pass_once_the_fault_is_gone(assay, fuzzed, tmp_path):
    run = Run(assay, tmp_path / "out", fuzzed / "findings")
    assert len(run.results) == len(read_results(fuzzed))
    assert all(result["sizes"] and not result["failures"] for result in run.results)


def test_a_seed_gives_the_same_programs_with_other_jobs_and_they_are_no_alarm_by_themselves(assay, fuzzed, tmp_path):
    process = assay("fuzz", "--seed", SEED, "--programs", 3, "--time", 900, "--out", tmp_path, "-j", 1)
    assert process.returncode == 0, process.stdout + process.stderr
    assert "no findings" in process.stdout
    assert [each["source"] for each in programs_of(tmp_path)] == [each["source"] for each in programs_of(fuzzed)[:3]]


@pytest.fixture(scope="module")
def buried(assay, tmp_path_factory):
    table = "buried xfail mismatch\nfalls_back xfail no-kernel\n"
    return Run(assay, tmp_path_factory.mktemp("reduce") / "out", CASES / "buried.py", table=table, env=FAULTY).out


def test_reduce_leaves_one_operator_in_a_script_that_fails_only_while_the_fault_is_there(assay, buried, tmp_path):
    process = assay("reduce", "buried", "--out", buried, env=FAULTY)
    assert process.returncode == 0, process.stdout + process.stderr
    assert "shows it under plain torch.compile" in process.stdout
    script = buried / "repro" / "buried.py"
    (statement,) = statements_of(script)
    assert re.fullmatch(r"v0 = x\d - x\d", statement)
    text = script.read_text()
    assert all(part in text for part in ("# Expected:", "# Actual:", "# Versions: PyTorch 2."))
    assert "inplace_buffers" not in text
    assert "in 1 of 1 elements" in text

    python = Path(os.environ["ASSAY_TORCH_PYTHON"])
    environment = {**os.environ, "CONDA_PREFIX": str(python.parent.parent), "TORCHINDUCTOR_COMPILE_THREADS": "1"}
    mended = subprocess.run([python, script], capture_output=True, text=True, env=environment, cwd=tmp_path)
    assert mended.returncode == 0, mended.stderr


@pytest.mark.parametrize(
    ("name", "why"),
    [("sound", "did not fail"), ("falls_back", "failed only with no-kernel"), ("burried", "Did you mean buried?")],
)
def test_reduce_says_why_there_is_nothing_to_reduce(assay, buried, name, why):
    process = assay("reduce", name, "--out", buried)
    assert process.returncode == 2
    assert why in process.stderr


def test_a_fault_of_one_toolchain_comes_with_a_cpp_file_and_its_command(assay, tmp_path):
    if "absent" in next(line for line in assay("toolchains").stdout.splitlines() if line.startswith("clang-asan ")):
        pytest.skip("clang-asan is not installed")
    name, out = "reads_past_the_tail", tmp_path / "out"
    Run(assay, out, CASES / "portability.py", "-k", name, "--toolchain", "clang-asan", table=f"{name} xfail sanitizer")
    process = assay("reduce", name, "--out", out)
    assert process.returncode == 0, process.stdout + process.stderr
    replay = subprocess.run(["sh", out / "repro" / f"{name}.sh"], capture_output=True, text=True)
    assert replay.returncode != 0
    assert "heap-buffer-overflow" in replay.stderr
    assert f"{name}.cpp" in replay.stderr


def test_a_result_without_a_kernel_names_the_fallback(buried):
    (result,) = (result for result in read_results(buried) if result["case"] == "falls_back")
    assert result["findings"][0]["message"].endswith("it calls aten.mm")
