"""--pdb, -s and --config."""

import os
import pty
import select
import subprocess
from contextlib import closing

from runs import Run, read_results

CASES = """
import torch
from assay import case
from torch._inductor import lowering

def values(n, dtype):
    return (torch.randn(n),)

@case(values, sizes=[19])
def stops(x):
    secret = 6 * 7
    breakpoint()
    return x + secret

@case(values)
def wrong(x):
    return x + 1 if torch.compiler.is_compiling() else x + 2

@lowering.register_lowering(torch.ops.aten.cosh.default)
def refuse(x):
    excuse = "no" + "thing"
    raise NotImplementedError

@case(values)
def not_lowered(x):
    return x.cosh()

@case(values)
def known(x):
    return x + 1 if torch.compiler.is_compiling() else x + 2
"""


class Terminal:
    """assay, run on a terminal of its own."""

    def __init__(self, folder, *words):
        self.process, self.terminal = pty.fork()
        if self.process == 0:
            os.chdir(folder)
            os.execv(os.environ["ASSAY_BINARY"], ["assay", *words])

    def read_until(self, end="(Pdb) "):
        text = ""
        while end not in text:
            assert select.select([self.terminal], [], [], 300)[0], text
            text += os.read(self.terminal, 4096).decode()
        return text

    def ask(self, command, end="(Pdb) "):
        os.write(self.terminal, command.encode() + b"\n")
        return self.read_until(end)

    def close(self):
        os.close(self.terminal)
        os.waitpid(self.process, 0)


def test_the_debugger_stops_on_the_terminal(tmp_path):
    (tmp_path / "cases.py").write_text(CASES)
    (tmp_path / "table.txt").write_text("known xfail mismatch # on purpose\n")
    words = ["run", "cases.py", "--pdb", "--out", "out", "--expectations", "table.txt", "--timeout", "0.01"]
    with closing(Terminal(tmp_path, *words)) as terminal:
        ask = terminal.ask
        assert "stops()" in terminal.read_until()
        assert "(42, True)" in ask("p secret, __import__('os').isatty(0)")
        assert "wrong float32: mismatch" in ask("c")
        assert "1.0" in ask("p (expected.values['output'] - actual.values['output']).mean().round().item()")
        assert "not_lowered float32: codegen-error" in ask("c")
        assert "'nothing'" in ask("p excuse")
        assert "(Pdb)" not in ask("c", "Report:")
    verdicts = {result["case"]: result["verdict"] for result in read_results(tmp_path / "out")}
    assert verdicts == {"stops": "pass", "wrong": "fail", "not_lowered": "fail", "known": "xfail"}


PYTEST_FILE = """
import torch

def wrong(x):
    return x + 1 if torch.compiler.is_compiling() else x + 2

def test_stops():
    secret = 6 * 7
    breakpoint()
    given = torch.ones(3)
    torch.compile(wrong, backend="eager")(given)
    late = "no" + "thing"
    assert not late
"""


def test_the_debugger_reaches_a_program(tmp_path):
    (tmp_path / "test_it.py").write_text(PYTEST_FILE)
    words = ["run", "test_it.py", "--pdb", "--out", "out", "--expectations", "none"]
    with closing(Terminal(tmp_path, *words)) as terminal:
        assert "test_stops()" in terminal.read_until()
        assert "42" in terminal.ask("p secret")
        assert "test_it.py::test_stops: mismatch" in terminal.ask("c")
        assert "tensor([1., 1., 1.])" in terminal.ask("p given")
        assert "-> assert not late" in terminal.ask("c")
        assert "(Pdb)" not in terminal.ask("c", "Report:")
    assert read_results(tmp_path / "out")[0]["failures"] == ["mismatch"]


WAITING = """
import pathlib, time, torch
from assay import case

def values(n, dtype):
    print("waiting for the reader")
    while not pathlib.Path("seen").exists():
        time.sleep(0.05)
    return (torch.randn(n),)

case(values, name="scalar")(torch.neg)
case(values, name="own", config={"cpp.simdlen": None})(torch.abs)
"""


def test_output_is_shown_as_it_comes_and_a_setting_holds_for_the_run(assay, tmp_path):
    (tmp_path / "cases.py").write_text(WAITING)
    table = tmp_path / "table.txt"
    table.write_text("scalar xfail mismatch # with vectors\n")
    words = ["run", "cases.py", "-s", "--config", "cpp.simdlen=1", "--out", "out", "--expectations", table]
    with subprocess.Popen([os.environ["ASSAY_BINARY"], *words], cwd=tmp_path, stdout=subprocess.PIPE) as process:
        assert any(b"waiting for the reader" in line for line in process.stdout)
        (tmp_path / "seen").touch()
        process.communicate()
    run = Run.stored(tmp_path / "out")
    assert run.info["config"] == ["cpp.simdlen=1"]
    assert "--config cpp.simdlen=1" in run.one("scalar")["rerun"]
    assert "at::vec" not in run.read(run.one("scalar"), "graph0.py")
    assert "at::vec" in run.read(run.one("own"), "graph0.py")

    assert run.one("scalar")["verdict"] == "xpass"
    assert assay("update", tmp_path / "out").returncode == 0
    assert "scalar xfail" in table.read_text()
