"""--resume, --fail-fast, --last-failed and the order of tests, in one story, since each run costs an import."""

import json
import os
import subprocess

from runs import Run, read_results, wait_until

CASES = """
import pathlib, time, torch
from assay import case

HERE = pathlib.Path(__file__).parent

def inputs(name, busy=0):
    def make(n, dtype):
        with open(HERE / "started", "a") as log:
            print(name, file=log)
        if name == "waits" and (HERE / "hold").exists():
            time.sleep(600)
        until = time.process_time() + busy
        while time.process_time() < until:
            pass
        return (torch.randn(n),)
    return make

def wrong(x):
    return x + 1 if torch.compiler.is_compiling() else x + 2

case(inputs("early"), name="early")(torch.neg)
case(inputs("waits"), name="waits")(torch.neg)
case(inputs("wrong"), name="wrong")(wrong)
case(inputs("slow", busy=0.7), name="slow")(torch.neg)
"""


def names(results):
    return [result["case"] for result in results]


def test_a_killed_run_is_resumed_and_its_failure_comes_first_next_time(assay, tmp_path):
    file, out, log = tmp_path / "story.py", tmp_path / "out", tmp_path / "started"
    file.write_text(CASES)
    (tmp_path / "hold").touch()

    def run(*arguments):
        log.write_text("")
        return Run(assay, out, "-j", 1, *arguments)

    def started():
        return set(log.read_text().split())

    log.write_text("")
    words = [os.environ["ASSAY_BINARY"], "run", file, "--out", out, "--expectations", "none", "--no-batch", "-j", "1"]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: "waits" in started() or process.poll() is not None)
        finally:
            process.kill()
    (tmp_path / "hold").unlink()
    (early,) = read_results(out)
    with open(out / "results.jsonl", "a") as results:
        results.write('{"case": "waits", "dty')

    before = (out / "results.jsonl").read_text()
    refused = assay("run", file, "--out", out, "--resume", "--seed", 5)
    assert (refused.returncode, "it has seed 0, not 5" in refused.stderr) == (2, True)
    assert (out / "results.jsonl").read_text() == before

    stopped = run(file, "--resume", "--fail-fast")
    assert names(stopped.results) == ["early", "waits", "wrong"]
    assert (stopped.process.returncode, stopped.info["state"]) == (1, "stopped")
    assert "Stopped after 3 of 4" in stopped.process.stdout
    assert stopped.one("wrong")["attempts"] == [["mismatch"], ["mismatch"]]
    assert stopped.one("early") == early
    assert "early" not in started()
    assert "kernel" in stopped.read(early, "graph0.py")

    whole = run(file, "--resume")
    assert (started(), len(whole.results)) == ({"slow"}, 4)
    assert (whole.process.returncode, whole.info["state"]) == (1, "complete")

    assert names(run("--last-failed").results) == ["wrong"]
    file.unlink()
    gone = assay("run", "--last-failed", "--out", out)
    assert (gone.returncode, "in files that are gone" in gone.stderr) == (2, True)

    # The times are those of two runs ago. Only "early" had to compile, so its place depends on the machine.
    file.write_text(CASES.replace("x + 2", "x + 1"))
    fixed = run(file)
    passed = [result for result in whole.results if result["case"] != "wrong"]
    longest_first = names(sorted(passed, key=lambda result: -sum(result["seconds"].values())))
    assert longest_first != names(passed)
    assert (names(fixed.results), fixed.process.returncode) == (["wrong", *longest_first], 0)

    nothing = assay("run", "--last-failed", "--out", out)
    assert (nothing.returncode, "selects no test" in nothing.stderr) == (2, True)
    assert json.loads((out / "run.json").read_text()) == fixed.info
