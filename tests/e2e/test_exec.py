"""`assay exec` as a command. tests/python/test_shadow.py has what happens inside the program."""

import functools
import os
import signal
import subprocess

import pytest
from runs import read_results, wait_until

PROGRAM = """
import multiprocessing, os, signal, sys, torch

def acme(graph, inputs):
    return lambda *values: [output + 1 for output in graph(*values)]

def shifted(x):
    return x.sin() * 2

def in_child():
    torch.compile(torch.cos, backend="eager")(torch.ones(3, dtype=torch.float64))

right = torch.compile(torch.exp, backend="eager")
for _ in range(20):
    right(torch.ones(2))
child = multiprocessing.get_context("fork").Process(target=in_child)
child.start()
child.join()
print(sys.argv[1:], input(), sys.customised, torch.compile(shifted, backend=acme)(torch.zeros(1)).item(), flush=True)
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture(scope="module")
def killed(assay, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exec")
    (folder / "job.py").write_text(PROGRAM)
    (folder / "own").mkdir()
    (folder / "own/sitecustomize.py").write_text("import sys\nsys.customised = 'mine'\n")
    command = "sh", "-c", "PYTHONPATH=own MY_TOKEN=hunter2 exec python job.py --out 'a b'"
    process = assay(
        "exec", "--out", "out", "--expectations", "none", "--every-call", "--", *command, cwd=folder, input="typed\n"
    )
    return folder, process, {result["case"]: result for result in read_results(folder / "out")}


def test_the_program_keeps_its_arguments_input_and_output(killed):
    assert killed[1].stdout == "['--out', 'a b'] typed mine 1.0\n"


def test_a_killed_program_keeps_its_results(killed):
    folder, process, results = killed
    assert process.returncode == 1 and "The command was killed by SIGKILL" in process.stderr
    assert "assay: mismatch in job.shifted.acme at job.py:19" in process.stderr
    assert {name: (r["verdict"], r["dtype"], r["line"], r["calls"]) for name, r in results.items()} == {
        "job.exp.eager": ("pass", "float32", 15, {"made": 20, "compared": 20}),
        "job.cos.eager": ("pass", "float64", 11, {"made": 1, "compared": 1}),
        "job.shifted.acme": ("fail", "float32", 19, {"made": 1, "compared": 1}),
    }
    wrong = results["job.shifted.acme"]
    assert (folder / "out" / wrong["folder"] / wrong["saved_call"]).is_file()
    assert (folder / "out/report/index.html").is_file()


def test_a_secret_in_the_command_is_stored_nowhere(killed):
    files = [path for path in (killed[0] / "out").rglob("*") if path.is_file()]
    assert any(b"MY_TOKEN=HIDDEN" in path.read_bytes() for path in files)
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []


def test_a_program_of_which_nothing_was_compared_is_no_success(assay, tmp_path):
    program = "import os, torch; torch.compile(lambda x: x + os.system('true'), backend='eager')(torch.ones(2))"
    process = assay("exec", "--out", tmp_path, "--", "python", "-c", program)
    assert process.returncode == 2 and "no compiled call was compared" in process.stderr


def test_the_results_are_ordinary_ones(assay, killed):
    folder = killed[0]
    assert "20 of 20 compared" in assay("show", "job.exp.eager", "--out", "out", cwd=folder).stdout
    (folder / "table.txt").write_text("job.* backend=acme xfail mismatch  # planted\n")
    assert assay("update", "out", "--expectations", "table.txt", cwd=folder).returncode == 0
    assert "\njob.s" not in (folder / "table.txt").read_text()


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        (["python", "-c", "pass"], 2, "made no compiled call"),
        (["python", "-I", "-c", "import sys; assert 'assay' not in sys.modules"], 2, "made no compiled call"),
        (["sh", "-c", "exit 3"], 1, "The command exited with status 3"),
        (["no-such-program"], 2, "cannot run no-such-program"),
    ],
)
def test_a_command_that_compiles_nothing_leaves_no_run(assay, tmp_path, command, status, words):
    process = assay("exec", "--out", tmp_path, "--", *command)
    assert (process.returncode, words in process.stderr) == (status, True)
    assert not (tmp_path / "results.jsonl").exists()


def test_only_the_user_can_reach_the_socket(assay, tmp_path):
    process = assay("exec", "--out", tmp_path, "--", "sh", "-c", 'stat -c %a "$ASSAY_SHADOW"')
    assert process.stdout == "700\n"


def test_a_signal_goes_to_the_command(tmp_path):
    program = "import pathlib, time\ntry:\n pathlib.Path('up').touch(); time.sleep(99)\nfinally:\n print(1)"
    words = [os.environ["ASSAY_BINARY"], "exec", "--out", "out", "--", "python", "-c", program]
    # A test runner in the background ignores the signal, and would hand that on.
    heed = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, preexec_fn=heed)
    wait_until((tmp_path / "up").exists)
    process.send_signal(signal.SIGINT)
    assert (process.communicate()[0], process.returncode) == (b"1\n", 130)
