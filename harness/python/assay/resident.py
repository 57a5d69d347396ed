"""A worker that owns a device's context, and so runs test after test in its own process."""

import os
from typing import Any

import torch

from assay import device_context, gpu, worker
from assay.adapter import compiler
from assay.shared_state import SharedState

# Loaded kernels and libraries are never freed. A worker that has gained this much is replaced.
_MOST_GROWTH = 3 * 2**30
_MOST_DEVICE_MEMORY = 2**30

_device: str
_memory_at_start: int


def start(device: str, warm: bool) -> None:
    """A `warm` worker has compiled once, so that what PyTorch then sets up is not taken for a test's doing."""
    global _device, _memory_at_start
    _device = device
    if device != "cpu":
        gpu.open_context(device)
        if warm:
            gpu.prove(device)
    _memory_at_start = worker.peak_memory()


def open_file(**arguments: Any) -> bool:
    """Returns whether the file's import left the worker fit for the tests of other files."""
    state = SharedState(torch)
    worker.open_file(**arguments)
    return not state.change()


def run(case: str, dtype: str, faults: dict[str, str]) -> dict[str, Any]:
    """Returns the faults, with one more if the test must start over, and why the worker is spent, if it is."""
    state = SharedState(worker.current_file().module)
    device_context.begin_test(faults)
    worker.run(case, dtype)
    return {"faults": faults, "spent": _why_spent(state)}


def leave() -> None:
    os._exit(0)


def _why_spent(state: SharedState) -> str:
    if fault := device_context.find_fault(_device):
        return f"its device's context is lost ({fault})"
    if change := state.change():
        return f"the test changed {change}"
    if worker.current_file().is_script:
        return "a script takes its process for its own"
    compiler.reset()
    if worker.peak_memory() > _memory_at_start + _MOST_GROWTH:
        return "it has grown"
    if _device != "cpu" and gpu.memory_held(_device, _MOST_DEVICE_MEMORY) > _MOST_DEVICE_MEMORY:
        return "it holds too much of the device's memory"
    return ""
