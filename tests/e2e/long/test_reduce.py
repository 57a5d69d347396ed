"""`assay reduce`, against a PyTorch whose Inductor adds where it should subtract."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from faulty import FAULTY, statements_of
from runs import CASES, Run, read_results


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
    fixed = subprocess.run([python, script], capture_output=True, text=True, env=environment, cwd=tmp_path)
    assert fixed.returncode == 0, fixed.stderr


@pytest.mark.parametrize(
    ("name", "why"),
    [("sound", "did not fail"), ("falls_back", "failed only with no-kernel"), ("burried", "Did you mean buried?")],
)
def test_reduce_says_why_there_is_nothing_to_reduce(assay, buried, name, why):
    process = assay("reduce", name, "--out", buried)
    assert process.returncode == 2
    assert why in process.stderr


def test_a_fault_of_one_toolchain_comes_with_a_cpp_file_and_its_command(assay, need, tmp_path):
    need("clang-asan")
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
