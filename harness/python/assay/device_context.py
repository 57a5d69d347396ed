"""Lets a test go on past a fault that leaves a GPU unusable for the rest of the process.

The steps of a test are numbered. When one faults, the test starts over in a new worker, which is told
of the fault and raises it in place of that step.
"""

import itertools
from collections.abc import Callable
from typing import TypeVar

import torch

from assay.errors import summarise
from assay.program import Program

Value = TypeVar("Value")

_known_faults: dict[str, str] = {}
_steps = itertools.count()


class DeviceFault(Exception):
    """A kernel ended the device's context, by an assert or by something like an illegal address."""

    @property
    def is_assert(self) -> bool:
        return "device-side assert" in str(self)

    @property
    def is_unspecified(self) -> bool:
        """CUDA now and then says no more than this of an assert."""
        return "unspecified launch failure" in str(self)


class ContextLost(BaseException):
    """Nothing more can run in this process. No `except Exception` may hide it."""


def begin_test(known_faults: dict[str, str]) -> None:
    """`known_faults` holds the message for each step that faulted in an earlier worker, and gains any new one."""
    global _known_faults, _steps
    _known_faults, _steps = known_faults, itertools.count()


def synchronize(device: str) -> None:
    """Kernels run behind the program, and a fault would otherwise be blamed on whatever comes next."""
    torch.get_device_module(device).synchronize()


def find_fault(device: str) -> DeviceFault | None:
    """Asks the device, since a library that meets the fault first gives it a name of its own."""
    try:
        synchronize(device)
    except Exception as error:
        return DeviceFault(summarise(error).partition(": ")[2])
    return None


def take_step(
    program: Program, action: Callable[[], Value], goes_on: Callable[[DeviceFault], bool] = lambda _: True
) -> Value:
    """Raises a DeviceFault if the action faults: in a new worker if the test `goes_on` after it, else in this one."""
    step = str(next(_steps))
    if step in _known_faults:
        raise DeviceFault(_known_faults[step])
    try:
        return action()
    except Exception as error:
        if (fault := find_fault(program.device)) is None:
            raise
        if program.raises and fault.is_unspecified and (first_try := f"{step}, tried once") not in _known_faults:
            _known_faults[first_try] = str(fault)
            raise ContextLost from error
        if not goes_on(fault):
            raise fault from error
        _known_faults[step] = str(fault)
        raise ContextLost from error
