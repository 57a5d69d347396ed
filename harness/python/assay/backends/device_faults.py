"""Lets a test go on past a fault that leaves a GPU unusable for the rest of the process.

The steps of a test are numbered. When one faults, the test starts over in a new worker, which is told
of the fault and raises it in place of that step.
"""

import itertools
from collections.abc import Callable, Mapping
from typing import TypeVar

import torch

from assay.model.errors import summarise
from assay.model.program import Program

Value = TypeVar("Value")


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


def find_fault(device: str) -> DeviceFault | None:
    """Asks the device, since a library that meets the fault first gives it a name of its own."""
    try:
        torch.get_device_module(device).synchronize()
    except Exception as error:
        return DeviceFault(summarise(error).partition(": ")[2])
    return None


class DeviceFaults:
    """Those of one test."""

    def __init__(self, known: Mapping[str, str] | None = None) -> None:
        self.known = dict(known or {})
        """The message for each step that has faulted, here or in an earlier worker."""
        self._steps = itertools.count()

    def take_step(
        self, program: Program, action: Callable[[], Value], goes_on: Callable[[DeviceFault], bool] = lambda _: True
    ) -> Value:
        """Raises a DeviceFault if the action faults: in a new worker if the test `goes_on` after it, else here."""
        step = str(next(self._steps))
        if step in self.known:
            raise DeviceFault(self.known[step])
        try:
            return action()
        except Exception as error:
            if (fault := find_fault(program.device)) is None:
                raise
            if program.raises and fault.is_unspecified and (first_try := f"{step}, tried once") not in self.known:
                self.known[first_try] = str(fault)
                raise ContextLost from error
            if not goes_on(fault):
                raise fault from error
            self.known[step] = str(fault)
            raise ContextLost from error
