"""The baseline of speed.py: cases through plain `torch.compile`, one after another in this process.

Usage: plain.py DEVICE [TESTS]. TESTS is a file of results, as in results.jsonl. Without it, one
function is compiled, which makes Inductor probe the machine and precompile its headers.
"""

import functools
import json
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from assay.compare.snapshot import take_snapshot
from assay.model.program import Call
from assay.pytorch import compiler, triton
from assay.sources.cases import build_program
from assay.sources.definition import Case, cases_of
from assay.worker.startup import name_conda_prefix


@functools.cache
def load(file: str) -> dict[str, Case]:
    sys.path.append(str(Path(file).parent))
    module = ModuleType("cases")
    vars(module).update(runpy.run_path(file))
    return {case.name: case for case in cases_of(module)}


def matches_eager(case: Case, dtype: torch.dtype, device: str) -> bool:
    compiler.reset()
    program = build_program(case, dtype, device, seed=0)
    compiled = torch.compile(program.subject, dynamic=case.dynamic, fullgraph=True)
    matches = True

    def results(call: Call, function: Callable[..., Any] | None) -> list[torch.Tensor]:
        return [value for value in take_snapshot(program, call, function).values.values() if torch.is_tensor(value)]

    # The settings that assay changes, so that both sides compile the same kernels.
    settings = {"cpp.threads": 2} | ({} if device == "cpu" else triton.SETTINGS)
    with compiler.patched({**settings, **case.config}):
        for call in program.calls:
            try:
                torch.testing.assert_close(results(call, compiled), results(call, None), equal_nan=True)
            except Exception:
                matches = False
    return matches


def main(device: str, tests: str | None = None) -> None:
    name_conda_prefix()
    if tests is None:
        # Scalar code has a header of its own.
        for width in (None, 1):
            with compiler.patched({"cpp.simdlen": width}):
                compiler.reset()
                torch.compile(lambda x: x.cosh() + 41)(torch.ones(64, device=device))
        return
    for line in Path(tests).read_text().splitlines():
        test = json.loads(line)
        case = load(test["file"])[test["case"]]
        if case.raises and device != "cpu":
            continue  # A device-side assert would fail every later case.
        print(case.name, "matches" if matches_eager(case, getattr(torch, test["dtype"]), device) else "differs")


if __name__ == "__main__":
    main(*sys.argv[1:])
