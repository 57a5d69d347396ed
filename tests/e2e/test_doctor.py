"""`assay doctor`, and a PyTorch whose private names have moved."""

import shutil

import pytest
from runs import CASES, SIMPLE, read_results

HOOK = "torch._inductor.async_compile:AsyncCompile.cpp_pybinding"
# Looked up only amid a test, whose own failure it could be taken for.
LATE_HOOK = "torch.testing._comparison:default_tolerances"


def states(process):
    rows = [line.split() for line in process.stdout.splitlines() if not line.startswith(" ")]
    return {row[1]: row[0] for row in rows}


def without(hook, folder):
    shutil.copy(CASES.parent / "moving.py", folder / "sitecustomize.py")
    return {"PYTHONPATH": str(folder), "MOVED": hook}


def test_warnings_leave_the_status_0(assay, tmp_path):
    (tmp_path / "table.txt").write_text("# seen: cpu gcc-12.2 avx2 torch-2.1\n")
    process = assay("doctor", "--expectations", tmp_path / "table.txt")
    assert process.returncode == 0, process.stdout
    assert {subject for subject, state in states(process).items() if state != "ok"} == {"PyTorch"}
    assert {"Python", "hooks", "compilers", "codegen", "ISA", "cache"} <= states(process).keys()
    assert "`assay update` records them" in process.stdout


def test_it_goes_on_past_each_fault_and_says_how_to_mend_it(assay, tmp_path):
    (tmp_path / "torch.py").write_text("raise ImportError('planted')\n")
    (tmp_path / "table.txt").write_text("name xfali crash\n")
    options = ["--cache-dir", tmp_path / "torch.py/cache", "--expectations", tmp_path / "table.txt"]
    process = assay("doctor", *options, env={"PYTHONPATH": str(tmp_path), "CXX": "no-such-compiler"})
    assert process.returncode == 2
    broken = {subject for subject, state in states(process).items() if state == "BROKEN"}
    assert broken == {"cache", "tables", "PyTorch", "compilers"}
    assert (states(process)["Python"], states(process)["ISA"]) == ("ok", "-")
    for hint in ("--cache-dir", "xfail", "Install PyTorch", "unset CXX"):
        assert hint in process.stdout


def test_it_names_a_hook_that_has_moved(assay, tmp_path):
    process = assay("doctor", env=without(HOOK, tmp_path))
    assert (process.returncode, states(process)["hooks"]) == (2, "BROKEN")
    assert HOOK.replace(":", ".") in process.stdout


@pytest.mark.parametrize("hook", [HOOK, LATE_HOOK])
def test_a_run_names_a_hook_that_has_moved_and_judges_nothing(assay, tmp_path, hook):
    # Equal bits need no tolerance, so the two sides must differ.
    (tmp_path / "simple.py").write_text(SIMPLE.replace("+ 1", "+ 1 + torch.compiler.is_compiling()"))
    process = assay("run", tmp_path / "simple.py", "--out", tmp_path, env=without(hook, tmp_path))
    assert process.returncode == 2, process.stdout
    assert f"has moved or changed {hook.replace(':', '.')}" in process.stderr
    assert not (tmp_path / "results.jsonl").exists() or read_results(tmp_path) == []
