import json
import os
import shutil
import signal
import subprocess

import pytest
from runs import CASES, SIMPLE, Run, is_alive, read_results, wait_until

SEES_VARIABLES = """
import os, torch
from assay import case

def inputs(n, dtype):
    assert (os.environ["PYTHONUTF8"], os.environ.get("PYTHONUNBUFFERED")) == ("0", None)
    return (torch.randn(n),)

case(inputs, name="sees_variables")(abs)
"""

STREAMS_AND_THREADS = """
import os, sys, torch
from assay import case

def inputs_that(action):
    def inputs(n, dtype):
        action()
        return (torch.randn(n),)
    return inputs

def speak():
    print("by Python")
    print("on stderr", file=sys.stderr)
    os.write(1, b"by descriptor")

def close_streams():
    sys.stdout.close()
    sys.stderr.close()

case(inputs_that(close_streams), name="a_closes_streams", sizes=(19,))(abs)
case(inputs_that(lambda: os.closerange(1, 2)), name="b_closes_descriptor", sizes=(19,))(abs)
case(inputs_that(speak), name="c_speaks", sizes=(19,))(abs)
case(inputs_that(lambda: print("threads:", torch.get_num_threads())), name="d_counts_threads", sizes=(19,))(abs)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("it's a földer")
    shutil.copy(CASES / "hostile.py", folder)
    (folder / "no_syntax.py").write_text("def (:\n")
    (folder / "no_module.py").write_text("import a_module_that_is_not_there\n")
    (folder / "dies_on_import.py").write_text("import os\nos.abort()\n")
    (folder / "windows.py").write_bytes(b"\xef\xbb\xbf" + SIMPLE.replace("\n", "\r\n").encode())
    (folder / "streams.py").write_text(STREAMS_AND_THREADS)
    (folder / "variables.py").write_text(SEES_VARIABLES)
    return folder


@pytest.fixture(scope="module")
def run(assay, folder):
    table = "hangs cpu xfail timeout # sleeps\n"
    environment = {"HOSTILE_SCRATCH": str(folder), "PYTHONUTF8": "0", "PYTHONUNBUFFERED": ""}
    return Run(assay, folder / "out", folder, "--timeout", 10, "-j", 1, table=table, env=environment)


@pytest.mark.parametrize(
    ("name", "kind", "cause"),
    [
        ("segfaults", "case-error", "SIGSEGV"),
        ("aborts", "case-error", "SIGABRT"),
        ("exits", "case-error", "exited with status 0"),
        ("calls_exit", "case-error", "SystemExit: 3"),
        ("hangs", "timeout", "making the inputs"),
        ("floods", "case-error", "flooded its output"),
        ("raises", "case-error", "ZeroDivisionError"),
        ("unknown_setting", "case-error", "did you mean 'cpp.simdlen'"),
        ("raises_nothing", "case-error", "eager raised none"),
        ("no_syntax", "case-error", "SyntaxError"),
        ("no_module", "case-error", "a_module_that_is_not_there"),
        ("dies_on_import", "case-error", "SIGABRT"),
    ],
)
def test_a_bad_case_is_named_with_its_cause(run, name, kind, cause):
    result = run.one(name)
    assert result["failures"] == [kind]
    assert cause in result["findings"][0]["message"]


@pytest.mark.parametrize("name", ["sound_first", "sound_between", "sound_last", "add_one_twice"])
def test_its_neighbours_pass_at_the_first_attempt(run, name):
    assert run.one(name)["verdict"] == "pass"
    assert "attempts" not in run.one(name)


def test_a_case_that_closes_stdout_harms_no_other(run):
    result = run.one("c_speaks")
    assert (result["verdict"], result.get("attempts")) == ("pass", None)
    assert "by Python\non stderr\nby descriptor" in run.read(result, f"log-{result['toolchain']}.txt")


def test_a_worker_has_one_thread(run):
    result = run.one("d_counts_threads")
    log = run.read(result, f"log-{result['toolchain']}.txt")
    assert {line for line in log.splitlines() if line.startswith("threads")} == {"threads: 1"}


def test_reruns_that_disagree_are_flaky(run):
    assert (run.one("fails_once")["verdict"], run.one("fails_once")["attempts"]) == ("flaky", [["case-error"], []])


def test_skips_have_their_reasons(run):
    assert run.one("skips")["skip_reason"] == "not today"
    assert "not installed" in run.one("unmet_need")["skip_reason"]


def test_output_goes_to_the_tests_log_and_is_bounded(run):
    log = f"log-{run.one('prints')['toolchain']}.txt"
    assert "said by the case" in run.read(run.one("prints"), log)
    assert "said by the case" not in run.process.stdout + run.read(run.one("sound_last"), log)
    assert len(run.read(run.one("floods"), log)) < 2**20


def test_any_name_gets_a_folder_inside_the_run(run):
    (result,) = [result for result in run.results if result["case"].startswith("odd/name")]
    assert result["verdict"] == "pass"
    assert len(result["folder"].split("/")) == 3
    assert "kernel" in run.read(result, "graph0.py")


def test_a_case_sees_the_users_variables_and_not_those_of_the_host(run):
    assert run.one("sees_variables")["verdict"] == "pass"


def test_no_process_is_left(run, folder):
    assert not is_alive((folder / "stray").read_text())


WAITS = """
import os, pathlib, time

def waiting(n, dtype):
    pathlib.Path(__file__).with_name("pids").write_text(f"{os.getpid()} {os.getppid()}")
    time.sleep(600)

case(waiting, name="waits")(abs)
"""


@pytest.mark.parametrize(("number", "state"), [(signal.SIGINT, "interrupted"), (signal.SIGKILL, "running")])
def test_a_run_that_is_ended_leaves_valid_results_and_no_process(assay, tmp_path, number, state):
    (tmp_path / "slow.py").write_text(SIMPLE + WAITS)
    out, pids = tmp_path / "out", tmp_path / "pids"
    arguments = ["run", tmp_path / "slow.py", "--out", out, "--expectations", "none", "--no-batch", "-j", "1"]
    with subprocess.Popen([os.environ["ASSAY_BINARY"], *arguments], stdout=subprocess.PIPE, text=True) as process:
        try:
            wait_until(lambda: pids.exists() and pids.read_text())
            second = assay(*arguments)
        finally:
            process.send_signal(number)
        printed = process.communicate(timeout=60)[0]
    assert (second.returncode, "another run is writing" in second.stderr) == (2, True)
    assert [result["verdict"] for result in read_results(out)] == ["pass"] * 3
    assert json.loads((out / "run.json").read_text())["state"] == state
    wait_until(lambda: not any(map(is_alive, pids.read_text().split())))
    if number == signal.SIGINT:
        assert (process.returncode, "Interrupted after 3 of 4" in printed) == (130, True)
