import json
import shutil

import pytest
from clusters import Cluster, await_trap, essence, start_run, write_project
from runs import is_alive, wait_until

pytest.importorskip("distributed")


def test_a_killed_workers_tests_run_elsewhere_and_the_run_equals_a_local_one(assay, tmp_path):
    project, trap = tmp_path / "a project", tmp_path / "trap"
    arguments = write_project(project)
    assert assay("run", *arguments, "--out", tmp_path / "local", cwd=project).returncode == 1

    with Cluster(tmp_path / "cluster") as cluster:
        doomed = cluster.add_worker(TRAP=str(trap))
        with start_run(project, *arguments, "--out", tmp_path / "spread", "--dask", cluster.address) as run:
            try:
                held, imported = await_trap(trap, run)
                # From here on, only what has travelled can be used.
                shutil.rmtree(project / "cases")
                (project / "table.txt").unlink()
                doomed.kill()
                cluster.add_worker()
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
    for field in ("torch", "isa", "toolchains", "seed", "tables", "state", "planned", "selection", "files"):
        assert there[field] == here[field]
    assert (tmp_path / "spread/report/index.html").exists()
