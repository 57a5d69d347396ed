"""Helpers for the tests that run cases."""

import json
import time
from pathlib import Path

CASES = Path(__file__).parent.parent / "data" / "cases"
RELEASED = CASES.with_name("release-0.1")

SIMPLE = """
import torch
from assay import case

@case(lambda n, dtype: (torch.randn(n).to(dtype),), dtypes=(torch.float32, torch.float64))
def add_one(x):
    return x + 1

@case(lambda n, dtype: (torch.randn(n),))
def add_one_twice(x):
    return (x + 1).abs() + 1
"""


class Run:
    """A finished `assay run`."""

    def __init__(self, assay, out, *arguments, table=None, **options):
        expectations = "none"
        if table is not None:
            expectations = out.with_suffix(".txt")
            expectations.write_text(table)
        self.process = assay("run", *arguments, "--out", out, "--expectations", expectations, **options)
        assert self.process.returncode in (0, 1), self.process.stderr
        self._load(out)

    @classmethod
    def stored(cls, out):
        """One that was started in another way."""
        run = cls.__new__(cls)
        run._load(out)
        return run

    def _load(self, out):
        self.out = out
        self.results = read_results(out)
        self.info = json.loads((out / "run.json").read_text())

    def all(self, name, **fields):
        found = [r for r in self.results if r["case"] == name and fields.items() <= r.items()]
        assert found, f"no result for {name}"
        return found

    def one(self, name, **fields):
        (result,) = self.all(name, **fields)
        return result

    def read(self, result, name):
        return (self.out / result["folder"] / name).read_text()


def read_results(out):
    return [json.loads(line) for line in (out / "results.jsonl").read_text().splitlines()]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)
