"""kill -9 of each kind of process, under paths and names that a shell would trip over."""

import os
import resource
import shlex
import shutil
import signal
import subprocess

import pytest
from made_up_runs import failure, write_run
from runs import CASES, Run, is_alive, read_results, wait_until


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kills") / 'it\'s a "földer" $(touch hit)'
    folder.mkdir()
    shutil.copy(CASES / "victims.py", folder)
    shutil.copy(CASES.parent / "mortal_compiler.sh", folder.with_name("g++"))
    return folder


def arguments(folder, keywords):
    return [folder / "victims.py", "-k", keywords, "--cache-dir", folder / "cache", "--no-batch"]


def environment(folder):
    return {"VICTIMS_SCRATCH": str(folder), "CXX": str(folder.with_name("g++")), "ASSAY_MEMORY_LIMIT": "1200"}


@pytest.fixture(scope="module")
def run(assay, folder):
    selection = arguments(folder, "not host and not stalls")
    return Run(assay, folder / "out", *selection, env=environment(folder), cwd=folder)


def test_a_killed_worker_costs_its_own_test_alone(run):
    result = run.one("worker_is_killed")
    assert (result["verdict"], result["attempts"]) == ("flaky", [["case-error"], []])
    assert "SIGKILL" in result["findings"][0]["message"]
    assert run.one("bystander")["verdict"] == "pass"


def test_a_killed_compiler_is_started_again(run, folder):
    assert (folder / "compiler").exists()
    assert run.one("compiler_is_killed")["verdict"] == "pass"


def test_a_case_that_eats_memory_is_stopped(run):
    result = run.one("eats_memory")
    assert result["failures"] == ["case-error"]
    assert "more than 1200 MiB of memory" in result["findings"][0]["message"]


def test_no_name_or_path_is_run_by_a_shell(run, folder):
    (result,) = [result for result in run.results if "touch" in result["case"]]
    assert result["verdict"] == "pass"
    (script,) = (run.out / result["folder"]).glob("compile-*.sh")
    subprocess.run([script], cwd=folder, check=True)
    words = subprocess.run(["sh", "-c", f"printf '%s\\n' {result['rerun']}"], cwd=folder, capture_output=True)
    assert words.stdout.decode().splitlines() == shlex.split(result["rerun"])
    assert not list(folder.parent.rglob("hit"))


def test_a_killed_host_ends_the_run_with_status_2(assay, folder, tmp_path):
    options = ["--out", tmp_path, "--expectations", "none"]
    process = assay("run", *arguments(folder, "host"), *options, env=environment(folder))
    assert (process.returncode, "a process that holds PyTorch" in process.stderr) == (2, True)
    assert read_results(tmp_path) == []


def test_a_killed_assay_leaves_no_compiler_and_nothing_that_a_case_started(folder, tmp_path):
    words = [os.environ["ASSAY_BINARY"], "run", *arguments(folder, "stalls"), "--out", tmp_path]
    stalled = folder / "stalled"
    with subprocess.Popen(words, env=os.environ | environment(folder)) as process:
        try:
            wait_until(lambda: process.poll() is not None or (stalled.exists() and stalled.read_text()))
            pids = [*stalled.read_text().split(), (folder / "stray").read_text()]
            assert all(map(is_alive, pids))
        finally:
            process.kill()
    try:
        wait_until(lambda: not any(map(is_alive, pids)), seconds=30)
    finally:
        for pid in filter(is_alive, pids):
            os.kill(int(pid), signal.SIGKILL)


def test_a_table_is_whole_after_a_kill_amid_its_writing(assay, tmp_path):
    table = tmp_path / "tables/base.txt"
    table.parent.mkdir()
    table.write_text(old := "".join(f"old_{index} xfail crash # planted\n" for index in range(100)))
    update = ["update", write_run(tmp_path / "run", [failure("new", "no-loop", "planted")])]
    update += ["--expectations", table.parent]

    def die_after_1000_bytes():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert assay(*update, preexec_fn=die_after_1000_bytes).returncode == -signal.SIGXFSZ
    assert table.read_text() == old
    assert assay(*update).returncode == 0
    assert len(table.read_text()) > len(old)
