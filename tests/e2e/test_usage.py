import json
import os
import pty
import shlex
import shutil
import subprocess

import pytest
from runs import RELEASED, SIMPLE, Run, read_results


@pytest.fixture(scope="module")
def simple(tmp_path_factory):
    file = tmp_path_factory.mktemp("usage") / "simple.py"
    file.write_text(SIMPLE)
    return file


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--device", "cdua"], "did you mean cuda"),
        (["--dtype", "flaot32"], "did you mean float32"),
        (["--toolchain", "gxx"], "gxx"),
        (["--shard", "3/2"], "K from 1 to N"),
        (["-j", "0"], "--jobs"),
        (["--timeout", "soon"], "--timeout"),
        (["--seed", "-1"], "--seed"),
        (["--nope"], "--nope"),
        (["-k", "a and"], "expects a word"),
        (["-k", "add_noe"], "Did you mean -k add_one?"),
        (["missing.py"], "no file or folder missing.py"),
        (["--expectations", "missing.txt"], "missing.txt"),
    ],
)
def test_a_wrong_call_gets_one_message_and_status_2(assay, simple, tmp_path, arguments, message):
    shutil.copytree(RELEASED / "whole", tmp_path, dirs_exist_ok=True)
    process = assay("run", simple, "--out", tmp_path, *arguments)
    assert (process.returncode, process.stdout) == (2, "")
    assert process.stderr.count("error:") == 1
    assert message in process.stderr
    assert read_results(tmp_path) == read_results(RELEASED / "whole")


def test_a_missing_compiler(assay, simple, tmp_path):
    process = assay("run", simple, "--out", tmp_path, env={"CXX": "no-such-compiler"})
    assert (process.returncode, "no-such-compiler" in process.stderr) == (2, True)


def test_a_missing_header(assay, simple, tmp_path):
    (tmp_path / "omp.h").write_text("#include <missing_part_of_omp.h>\n")
    compiler = tmp_path / "g++"
    compiler.write_text(f'#!/bin/sh\nexec g++ -I{tmp_path} "$@"\n')
    compiler.chmod(0o755)
    process = assay("run", simple, "--out", tmp_path / "out", "--cache-dir", tmp_path, env={"CXX": str(compiler)})
    assert (process.returncode, process.stdout) == (2, "")
    assert "missing_part_of_omp.h" in process.stderr


def test_a_missing_pytorch(assay, simple, tmp_path):
    (tmp_path / "torch.py").write_text("raise ImportError('not installed')\n")
    process = assay("run", simple, "--out", tmp_path / "out", env={"PYTHONPATH": str(tmp_path)})
    assert (process.returncode, "cannot import PyTorch" in process.stderr) == (2, True)


def test_no_test_passes_where_inductor_is_never_reached(assay, simple, tmp_path):
    process = assay("run", simple, "--out", tmp_path, env={"TORCHDYNAMO_DISABLE": "1"})
    assert (process.returncode, "never called" in process.stderr) == (2, True)


def test_a_folder_of_the_users_is_not_emptied(assay, simple, tmp_path):
    (tmp_path / "emitted").mkdir()
    (tmp_path / "emitted" / "mine").touch()
    assert assay("run", simple, "--out", tmp_path).returncode == 2
    assert (tmp_path / "emitted" / "mine").exists()


def test_list_selects_and_follows_an_edit(assay, tmp_path):
    file = tmp_path / "simple.py"
    file.write_text(SIMPLE)

    def listed(*arguments):
        return [" ".join(line.split()[:2]) for line in assay("list", file, *arguments).stdout.splitlines()]

    assert listed() == ["add_one float32", "add_one float64", "add_one_twice float32"]
    assert listed("-k", "test_add_one_dynamic_shapes_cpu", "--dtype", "Float64") == ["add_one float64"]
    assert listed("--shard", "2/2") == ["add_one_twice float32"]
    (tmp_path / "only.jsonl").write_text('{"case": "add_one", "dtype": "float64"}\n')
    assert listed("--only", tmp_path / "only.jsonl") == ["add_one float64"]
    file.write_text(SIMPLE.replace("add_one_twice", "add_one"))
    assert "two cases are named add_one" in assay("list", file).stderr


def test_list_imports_a_file_again_only_for_another_pytorch(assay, tmp_path):
    file, version = tmp_path / "simple.py", tmp_path / "version.py"
    # It stands in for PyTorch's own version.py, which an upgrade replaces.
    version.touch()
    noting = "with open(__file__ + '.log', 'a') as log: log.write('once')"
    file.write_text(f"{SIMPLE}\ntorch.version.__file__ = {str(version)!r}\n{noting}\n")

    def imports_after_listing():
        assert "add_one_twice" in assay("list", file).stdout
        return (tmp_path / "simple.py.log").read_text().count("once")

    assert [imports_after_listing(), imports_after_listing()] == [1, 1]
    version.write_text("__version__ = '9.0'\n")
    assert imports_after_listing() == 2


def test_the_rerun_command_runs_that_test_on_the_same_inputs(assay, tmp_path):
    file = tmp_path / "a b.py"
    file.write_text(SIMPLE.replace("x + 1\n", "x + 1 if torch.compiler.is_compiling() else x * 2\n"))
    run = Run(assay, tmp_path / "out", file, "--seed", 7, table="add_one xfail mismatch # planted\n")
    assert (run.info["seed"], run.info["state"], run.info["format"]) == (7, "complete", 1)
    first = run.one("add_one", dtype="float64")
    words = shlex.split(first["rerun"])
    assert assay(*words[words.index("run") :], "--out", tmp_path / "again").returncode == 0
    (again,) = read_results(tmp_path / "again")
    assert again["findings"] == first["findings"]


def test_a_terminal_gets_a_bar_with_the_time_left(simple, tmp_path):
    ours, theirs = pty.openpty()
    words = [os.environ["ASSAY_BINARY"], "run", simple, "--out", tmp_path, "--expectations", "none"]
    subprocess.run(words, stdout=theirs, env={**os.environ, "TERM": "xterm"}, check=True)
    os.write(theirs, b"END")
    shown = ""
    while "END" not in shown:
        shown += os.read(ours, 65536).decode()
    assert "\r[###" in shown
    assert " left" in shown
    assert "pass  add_one" not in shown
    assert json.loads((tmp_path / "run.json").read_text())["planned"] == 3
