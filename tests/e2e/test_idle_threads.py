"""A thread that has nothing to do takes over tests from one that has much."""

from runs import Run

UNEVEN = """
import os
import pathlib
import time
import torch
from assay import case

RESULTS = pathlib.Path(__file__).with_name("out") / "results.jsonl"


def quick(n, dtype):
    print(f"in process {os.getpid()}.")
    return (torch.randn(n),)


def slow(n, dtype):
    while len(RESULTS.read_text().splitlines()) < 4:
        time.sleep(0.1)
    time.sleep(2)
    return quick(n, dtype)


for name, inputs in zip("abcdefgh", [quick] * 4 + [slow] + [quick] * 3):
    case(inputs, name=name, sizes=(19,))(lambda x: x + 1)
"""


def test_the_end_of_a_slow_round_is_handed_over_and_each_test_runs_once(assay, tmp_path):
    (tmp_path / "uneven.py").write_text(UNEVEN)
    run = Run(assay, tmp_path / "out", tmp_path / "uneven.py", "-j", 2)
    assert sorted((result["case"], result["verdict"]) for result in run.results) == [(n, "pass") for n in "abcdefgh"]
    logs = {result["case"]: run.read(result, f"log-{result['toolchain']}.txt") for result in run.results}
    process = {name: log.partition("in process ")[2].partition(".")[0] for name, log in logs.items()}
    # The second round was e to h.
    assert process["e"] == process["f"] != process["h"]
