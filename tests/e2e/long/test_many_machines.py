import json
import shutil
import signal
import socket

import pytest
from clusters import CLIENT, Cluster, await_trap, essence, start_run, write_project
from runs import RELEASED, is_alive, read_results, wait_until

pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def project(assay, tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    arguments = write_project(folder)

    def run(*more, env=None):
        return assay("run", *arguments, *more, cwd=folder, env=CLIENT | (env or {}))

    run.folder, run.arguments = folder, arguments
    return run


@pytest.fixture(scope="module")
def local(project, tmp_path_factory):
    out = tmp_path_factory.mktemp("local")
    assert project("--out", out, "--coverage", "-j", 1).returncode == 1
    return out


def test_merged_shards_equal_a_whole_run(assay, project, local, tmp_path):
    for index in (1, 2):
        project("--out", tmp_path / str(index), "--shard", f"{index}/2", "--coverage", "--no-batch", "--no-cache")
    assert assay("merge", tmp_path / "1", tmp_path / "2", "--out", tmp_path / "all").returncode == 1
    assert essence(tmp_path / "all") == essence(local)
    assert (tmp_path / "all/coverage.json").read_text() == (local / "coverage.json").read_text()
    assert json.loads((tmp_path / "all/run.json").read_text())["state"] == "complete"


def test_shards_may_come_from_other_folders_but_not_from_other_cases(assay, tmp_path):
    for name, shard, edit in [("first", "1/2", ""), ("moved", "2/2", ""), ("edited", "2/2", "# another text\n")]:
        arguments = write_project(tmp_path / name)
        with (tmp_path / name / "cases/family.py").open("a") as file:
            file.write(edit)
        assay("run", *arguments, "--shard", shard, "--out", "out", cwd=tmp_path / name)
    assert assay("merge", "first/out", "moved/out", "--out", "all", cwd=tmp_path).returncode == 1
    refused = assay("merge", "first/out", "edited/out", "--out", "all", cwd=tmp_path)
    assert (refused.returncode, "another text in a case file" in refused.stderr) == (2, True)


def test_a_local_cluster_equals_a_whole_run_and_resumes(project, local, tmp_path):
    arguments = ["--out", tmp_path, "--dask", "local", "-j", 2, "--coverage"]
    assert "5 tests in 2 tasks" in project(*arguments).stderr
    assert essence(tmp_path) == essence(local)
    assert (tmp_path / "coverage.json").read_text() == (local / "coverage.json").read_text()

    results = tmp_path / "results.jsonl"
    results.write_text("".join(line for line in results.open() if json.loads(line)["case"] != "wrong"))
    # The skip is decided anew.
    assert "sending 2 tests" in project(*arguments, "--resume").stderr
    assert essence(tmp_path) == essence(local)


def test_an_interrupt_ends_the_work_on_the_cluster(project, tmp_path):
    with Cluster(tmp_path / "cluster") as cluster:
        worker = cluster.add_worker(TRAP=str(tmp_path / "trap"))
        more = ["--out", tmp_path / "out", "--dask", cluster.address, "--timeout", "900"]
        with start_run(project.folder, *project.arguments, *more) as run:
            try:
                held, _ = await_trap(tmp_path / "trap", run)
            finally:
                run.send_signal(signal.SIGINT)
        assert run.returncode == 130
        wait_until(lambda: not is_alive(held))
        assert worker.poll() is None


def test_a_worker_that_differs_is_named_and_the_last_run_stays(project, tmp_path):
    shutil.copytree(RELEASED / "whole", tmp_path, dirs_exist_ok=True)
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\nif sys.orig_argv[1].endswith('assay_host.py'):\n"
        "    import torch\n    torch.__version__ = type(torch.__version__)('2.99.0')\n"
    )
    with Cluster(tmp_path / "cluster") as cluster:
        cluster.add_worker(PYTHONPATH=str(tmp_path))
        process = project("--out", tmp_path, "--dask", cluster.address, "-k", "left_out")
    assert process.returncode == 2
    assert "the worker tcp://127.0.0.1" in process.stderr
    assert "has PyTorch 2.99.0, not" in process.stderr
    assert read_results(tmp_path) == read_results(RELEASED / "whole")


def test_a_worker_without_assay_is_named(project, tmp_path):
    with Cluster(tmp_path / "cluster") as cluster:
        cluster.add_worker(ASSAY_WORKER_COMMAND=str(tmp_path / "absent"))
        process = project("--out", tmp_path, "--dask", cluster.address)
    assert (process.returncode, "there is no assay" in process.stderr) == (2, True)


def test_an_address_where_nothing_listens(project, tmp_path):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        process = project("--out", tmp_path, "--dask", address, env={"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "1s"})
    assert (process.returncode, f"cannot connect to a Dask scheduler at {address}" in process.stderr) == (2, True)
