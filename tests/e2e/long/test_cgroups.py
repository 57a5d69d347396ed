"""The default of -j, under made-up cgroup files in a mount namespace of the test's own."""

import json
import os
import subprocess

import pytest
from runs import SIMPLE

NAMESPACE = ["unshare", "--map-root-user", "--mount"]
UNDER_LIMIT = 'mount -t tmpfs tmpfs /sys/fs/cgroup && echo "$1" >"/sys/fs/cgroup/$0" && shift && exec "$@"'


@pytest.mark.parametrize(
    ("file", "limit", "jobs"),
    [("cpu.max", "200000 100000", 2), ("cpu.max", "50000 100000", 1), ("memory.max", str(2 * 2**30), 1)],
)
def test_a_limit_sets_the_number_of_jobs(tmp_path, file, limit, jobs):
    if len(os.sched_getaffinity(0)) < 2 or subprocess.call([*NAMESPACE, "true"]):
        pytest.skip("this needs two cores, and mount namespaces for users")
    (tmp_path / "simple.py").write_text(SIMPLE)
    run = [os.environ["ASSAY_BINARY"], "run", tmp_path / "simple.py", "--out", tmp_path / "out"]
    subprocess.run([*NAMESPACE, "sh", "-c", UNDER_LIMIT, file, limit, *run], check=True)
    assert json.loads((tmp_path / "out/run.json").read_text())["jobs"] == jobs
