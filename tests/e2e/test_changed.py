"""--changed and --watch, and what --resume learns from them. One watch serves most edits, as a run costs an import."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from runs import Run, is_alive, read_results

sys.path.append(str(Path(__file__).parents[2] / "bench"))

CASES = """
import pathlib, torch
from assay import case
import _helper

def values(n, dtype):
    return (torch.randn(n),)

def scaled(n, dtype):
    return (torch.randn(n) * float(pathlib.Path(__file__).with_name("scale.txt").read_text()),)

def cached(n, dtype):
    return (torch.randn(n) + _helper.offset(),)

def only_traced(x):
    return x.abs()

@case(values, sizes=[19])
def alone(x):
    return x.neg()

@case(values, sizes=[19])
def traced(x):
    return only_traced(x) if torch.compiler.is_compiling() else x.abs()

@case(values, sizes=[19])
def lowered(x):
    return x.ceil()

case(scaled, sizes=[19], name="reads")(torch.neg)
case(cached, sizes=[19], name="fills")(torch.neg)
case(cached, sizes=[19], name="hits")(torch.neg)
"""
HELPER = """
import functools

def compute():
    return 1

@functools.cache
def offset():
    return compute()
"""
ALL = {"alone", "traced", "lowered", "reads", "fills", "hits"}


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))


def rerun(results):
    assert {result["case"] for result in results} == ALL
    return {result["case"] for result in results if not result["reused"]}


def descendants(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [child for file in lists for child in file.read_text().split()]
    return [*children, *(further for child in children for further in descendants(child))]


def test_only_what_an_edit_can_affect_is_run_again(assay, tmp_path):
    from overlay import Overlay, functions_in, with_statement

    python = os.environ["ASSAY_TORCH_PYTHON"]
    asked = "import importlib.util, sys; print(sys.version_info >= (3, 12), importlib.util.find_spec('torch').origin)"
    can_record, origin = subprocess.check_output([python, "-c", asked], text=True).strip().split(maxsplit=1)
    if can_record != "True":
        pytest.skip("this Python has no sys.monitoring")
    overlay = Overlay(tmp_path / "overlay", ["_inductor/lowering.py"], Path(origin).parent)
    lowering, source = overlay.package / "_inductor/lowering.py", overlay.read("_inductor/lowering.py")
    folder, out = tmp_path / "cases", tmp_path / "out"
    folder.mkdir()
    for name, text in {"story.py": CASES, "_helper.py": HELPER, "scale.txt": "2"}.items():
        (folder / name).write_text(text)
    environment = os.environ | overlay.variables

    words = [os.environ["ASSAY_BINARY"], "run", folder, "--watch", "--out", out, "--expectations", "none", "-j", "1"]
    with subprocess.Popen(words, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as watch:

        def next_run():
            said = ""
            while not said.endswith("Ctrl-C ends.\n"):
                line = watch.stdout.readline()
                assert line, said
                said += line
            return rerun(read_results(out)), said

        try:
            assert next_run()[0] == ALL
            # It also moves the functions below it, which the later edits must still find.
            edit(folder / "story.py", "    return x.neg()", "    y = x.neg()\n    return y")
            picked, said = next_run()
            assert (picked, "alone has changed in" in said, "loading it anew" in said) == ({"alone"}, True, False)
            edit(folder / "_helper.py", "return 1", "return 22")
            assert next_run()[0] == {"fills", "hits"}
            edit(folder / "story.py", "    return x.abs()", "    return x.abs().abs()")
            assert next_run()[0] == {"traced"}
            (folder / "scale.txt").write_text("3")
            assert next_run()[0] == {"reads"}

            lowering.write_text(with_statement(source, functions_in(source)["ceil"], "return floor(x)"))
            picked, said = next_run()
            assert (picked, "loading it anew" in said) == ({"lowered"}, True)
            assert Run.stored(out).one("lowered")["failures"] == ["mismatch"]
            family = descendants(watch.pid)
        finally:
            watch.send_signal(signal.SIGINT)
    assert (watch.returncode, bool(family), any(map(is_alive, family))) == (130, True, False)

    previous = set((out / "previous").iterdir())
    unedited = Run(assay, out, folder, "--changed", env=environment)
    assert (rerun(unedited.results), unedited.process.returncode, unedited.info["import_seconds"]) == (set(), 1, 0)
    assert set((out / "previous").iterdir()) == previous
    assert "kernel" in unedited.read(unedited.one("hits"), "graph0.py")

    lowering.write_text(source)
    resumed = Run(assay, out, folder, "--resume", env=environment)
    assert (resumed.process.returncode, "running 1 test, as ceil has changed" in resumed.process.stderr) == (0, True)
