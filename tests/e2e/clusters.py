"""A Dask cluster of real processes on loopback, and cases to run on it."""

import json
import os
import re
import subprocess
import sys

from runs import wait_until

CLIENT = {"ASSAY_DASK_PYTHON": sys.executable}

CASES = """
import os, pathlib, time, torch
from assay import case
from _offsets import OFFSET

@case(lambda n, dtype: (torch.randn(n).to(dtype),), dtypes=(torch.float32, torch.float64))
def shifted(x):
    return x + OFFSET

def logging_settings(n, dtype):
    print(sorted(item for item in os.environ.items() if item[0].startswith("TORCH_PLANTED")))
    return (torch.randn(n),)

@case(logging_settings)
def wrong(x):
    return x + OFFSET if torch.compiler.is_compiling() else x

@case(lambda n, dtype: (torch.randn(n),))
def known(x):
    return x.sort().values

@case(lambda n, dtype: (torch.randn(n),))
def left_out(x):
    return x

if trap := os.environ.get("TRAP"):
    pathlib.Path(trap).write_text(f"{os.getpid()} {__file__}")
    time.sleep(600)
"""
TABLE = "known xfail no-kernel # falls back\nleft_out skip # not today\n"


def write_project(folder):
    """Returns the arguments that run it from inside."""
    (folder / "cases").mkdir(parents=True)
    (folder / "cases/family.py").write_text(CASES)
    (folder / "cases/_offsets.py").write_text("OFFSET = 3\n")
    (folder / "table.txt").write_text(TABLE)
    return ["cases/family.py", "--expectations", "table.txt", "--seed", "4"]


def essence(out):
    """All of a run but its times, with each test's source and kernels."""
    found = {}
    for line in (out / "results.jsonl").read_text().splitlines():
        result = json.loads(line)
        del result["seconds"]
        files = (out / result["folder"]).iterdir() if "folder" in result else ()
        # A graph has a serial number, which depends on what its worker compiled before.
        result["files"] = {file.name: re.sub(r"# AOT ID: .*", "", file.read_text()) for file in files}
        key = result["case"], result["dtype"]
        assert key not in found
        found[key] = result
    return found


class Cluster:
    def __init__(self, folder):
        self._folder = folder
        self._processes = []

    def __enter__(self):
        self._folder.mkdir()
        file = self._folder / "scheduler.json"
        self._start("scheduler", "--port", "0", "--scheduler-file", file)
        try:
            wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        except BaseException:
            self.__exit__()
            raise
        self.address = json.loads(file.read_text())["address"]
        return self

    def __exit__(self, *_error):
        for process in self._processes:
            process.kill()
            process.wait()

    def add_worker(self, **env):
        options = ["--nthreads", "1", "--no-nanny", "--local-directory", self._folder]
        return self._start("worker", self.address, *options, **env)

    def _start(self, program, *arguments, **env):
        words = [sys.executable, "-m", f"distributed.cli.dask_{program}", *arguments, "--host", "127.0.0.1"]
        words += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        self._processes.append(subprocess.Popen(words, cwd=self._folder, env=os.environ | env))
        return self._processes[-1]


def start_run(folder, *arguments, **env):
    words = [os.environ["ASSAY_BINARY"], "run", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(words, cwd=folder, env=os.environ | CLIENT | env, text=True, **pipes)


def await_trap(trap, run):
    """Returns the process that is held in it, and the file that it was importing."""
    wait_until(lambda: (trap.exists() and trap.read_text()) or run.poll() is not None)
    assert run.poll() is None, run.stdout.read()
    return trap.read_text().split(" ", 1)
