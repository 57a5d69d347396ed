import json
import os
import shutil
import socket
import ssl

import pytest
from clusters import Cluster, await_trap, essence, start_run, write_project
from installations import ROOT
from runs import is_alive, wait_until

pytest.importorskip("distributed")

TLS_ALERT = b"\x15"
SETTING = {"TORCH_PLANTED": "a b"}


def test_a_killed_workers_tests_run_elsewhere_and_the_run_equals_a_local_one(assay, tmp_path):
    project, trap = tmp_path / "a project", tmp_path / "trap"
    arguments = write_project(project)
    assert assay("run", *arguments, "--out", tmp_path / "local", cwd=project, env=SETTING).returncode == 1
    arguments += ["--out", tmp_path / "spread"]

    with Cluster(tmp_path / "cluster") as cluster:
        doomed = cluster.add_worker(TRAP=str(trap))
        with start_run(project, *arguments, "--dask", cluster.address, TORCH_PLANTED_TOKEN="secret", **SETTING) as run:
            try:
                held, imported = await_trap(trap, run)
                # From here on, only what has travelled can be used.
                shutil.rmtree(project / "cases")
                (project / "table.txt").unlink()
                doomed.kill()
                cluster.add_worker(TORCH_PLANTED="another", TORCH_PLANTED_ON_WORKER="1")
                printed = run.communicate(timeout=600)[0]
            finally:
                run.kill()
    assert run.returncode == 1, printed
    assert imported.startswith(str(tmp_path / "cluster"))
    wait_until(lambda: not is_alive(held))

    spread = essence(tmp_path / "spread")
    assert sorted(result["verdict"] for result in spread.values()) == ["fail", "pass", "pass", "skip", "xfail"]
    assert "kernel0-gcc.cpp" in spread["wrong", "float32"]["files"]
    assert spread == essence(tmp_path / "local")
    here, there = (json.loads((tmp_path / name / "run.json").read_text()) for name in ("local", "spread"))
    for field in (
        "torch",
        "isa",
        "toolchains",
        "seed",
        "tables",
        "state",
        "planned",
        "selection",
        "files",
        "environment",
    ):
        assert there[field] == here[field]
    wrong = spread["wrong", "float32"]
    assert "[('TORCH_PLANTED', 'a b')]" in "".join(wrong["files"].values())
    assert "TORCH_PLANTED='a b' " in wrong["rerun"]
    assert there["environment"]["TORCH_PLANTED"] == "a b"
    assert (tmp_path / "spread/report/index.html").exists()


def test_a_local_cluster_listens_only_to_those_with_its_credentials(tmp_path, monkeypatch):
    import psutil
    from distributed import Client

    monkeypatch.syspath_prepend(ROOT / "harness/python")
    from assay.cluster.local import local_cluster

    with local_cluster(1, tmp_path) as cluster, Client(cluster, set_as_default=False) as client:
        assert client.submit(abs, -1).result() == 1
        processes = [psutil.Process(), psutil.Process(*client.run(os.getpid).values())]
        listeners = [
            found.laddr for process in processes for found in process.net_connections() if found.status == "LISTEN"
        ]
        assert len(listeners) == 3  # The scheduler, the nanny and the worker.
        stranger = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        stranger.check_hostname, stranger.verify_mode = False, ssl.CERT_NONE
        for address in listeners:
            assert address.ip == "127.0.0.1"
            assert first_byte(address, lambda plain: plain) in (b"", TLS_ALERT)
            assert first_byte(address, stranger.wrap_socket) == b""


def first_byte(address, wrap):
    """Of the answer to a request for a page. Dask's own protocol greets whoever it accepts."""
    try:
        with socket.create_connection(address, timeout=60) as plain, wrap(plain) as connection:
            connection.sendall(b"GET / HTTP/1.0\r\n\r\n")
            return connection.recv(1)
    except (ssl.SSLError, ConnectionError):
        return b""
