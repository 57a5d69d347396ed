"""The time and the memory that comparing and tolerating take, by the size of the tensors.

    bench/python comparing.py [MEGABYTES...]

A size counts inputs and outputs together. A function stands in for the compiled code, so that nothing is compiled.
"""

import os
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import torch

from assay import Call, Program
from assay.backends.inductor import InductorBackend
from assay.check import check

Function = Callable[[torch.Tensor], torch.Tensor]
COLUMNS = 1024


def centred(x: torch.Tensor) -> torch.Tensor:
    return x - x.mean(1, keepdim=True)


# Eager, what stands for the compiled code, the dtype, and whether it should pass.
SCENARIOS: dict[str, tuple[Function, Function, torch.dtype, bool]] = {
    "agrees": (torch.sin, lambda x: x.sin().mul_(1 + 2**-22), torch.float32, True),
    "rounding": (lambda x: x.add(1000).sub_(1000), lambda x: x.add(400).sub_(400), torch.float32, True),
    "all wrong": (centred, torch.cos, torch.float32, False),
    "all wrong, bfloat16": (centred, torch.cos, torch.bfloat16, False),
}


class StandIn(InductorBackend):
    def __init__(self, function: Function) -> None:
        super().__init__()
        self.call = function

    def compile(self, subject: Any, options: Any) -> "StandIn":
        return self

    def failed_guards(self) -> list[str]:
        return []


def run(scenario: str, megabytes: float) -> None:
    eager, compiled, dtype, passes = SCENARIOS[scenario]
    values = torch.randn(int(megabytes * 1e6 / 2 / dtype.itemsize / COLUMNS), COLUMNS, dtype=dtype)
    assert check(Program(eager, [Call("", (values,))]), StandIn(compiled)).passed == passes


def measure(scenario: str, megabytes: int) -> str:
    """In a fork, which has a peak of its own."""
    read, write = os.pipe()
    if not (child := os.fork()):
        run(scenario, 0.3)  # So that the base includes the code that runs.
        base, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
        run(scenario, megabytes)
        growth = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - base) * 1024 / (megabytes * 1e6)
        os.write(write, f"{growth:.1f} times, {time.process_time() - started:.2f} s".encode())
        os._exit(0)
    os.close(write)
    os.waitpid(child, 0)
    with os.fdopen(read) as pipe:
        return pipe.read() or "failed"


def main(*sizes: int) -> None:
    torch.set_num_threads(1)
    run("agrees", 0.1)
    print(f"| | {' | '.join(f'{size} MB' for size in sizes)} |\n{'|---' * (len(sizes) + 1)}|")
    for scenario in SCENARIOS:
        print(f"| {scenario} | {' | '.join(measure(scenario, size) for size in sizes)} |", flush=True)


if __name__ == "__main__":
    main(*(map(int, sys.argv[1:]) if sys.argv[1:] else (5, 50, 500)))
