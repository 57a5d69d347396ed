"""Runs a kernel at the sizes of a refuted proof, with poisoned buffers between guard pages."""

# A script that shows the fault holds a copy of this file, so it imports nothing of the harness.

import ctypes
import faulthandler
import mmap
import os
import resource
import signal
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

Kernel = Callable[..., None]

MOST_BYTES = 2**30
_SECONDS = 20
_SEEN, _NOT_SEEN, _RAISED = 40, 41, 42
_REALS = {"float": torch.float32, "double": torch.float64, "at::Half": torch.half, "at::BFloat16": torch.bfloat16}
_REALS |= {"half": torch.half, "bfloat16": torch.bfloat16}


class Buffer:
    """Memory with a margin on each side, which `guard` makes inaccessible."""

    def __init__(self, elements: int, element_bytes: int, ctype: str, element: int) -> None:
        """A page ends with the buffer, or begins with it if `element` is negative. The margins reach past that."""
        size, page = elements * element_bytes, mmap.PAGESIZE
        self.element_bytes, self.ctype = element_bytes, ctype
        self.margin = (max(-element, element - elements, 0) * element_bytes // page + 64) * page
        self.inner = -(-size // page) * page
        self.memory = torch.frombuffer(mmap.mmap(-1, self.inner + 2 * self.margin), dtype=torch.uint8)
        self.start = self.margin + (0 if element < 0 else self.inner - size)
        self.bytes = self.memory[self.start : self.start + size]

    def fill(self, integer: int | None) -> None:
        """Without `integer`, the integers differ too."""
        generator = torch.Generator().manual_seed(self.start)
        values = self.values()
        if values.is_floating_point():
            values.uniform_(0.5, 2, generator=generator)
        elif integer is None:
            values.random_(2 if self.ctype == "bool" else 100, generator=generator)
        else:
            values.fill_(bool(integer) if self.ctype == "bool" else torch.tensor(integer).to(values.dtype))

    def values(self) -> torch.Tensor:
        integers = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
        return self.bytes.view(_REALS.get(self.ctype, integers[self.element_bytes]))

    def guard(self) -> None:
        for offset in (0, self.margin + self.inner):
            address = ctypes.c_void_p(self.memory.data_ptr() + offset)
            if ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(self.margin), 0) != 0:
                raise OSError("mprotect failed")


class Experiment:
    def __init__(self, plan: Mapping[str, Any], load: Callable[[Sequence[str], str], Kernel]) -> None:
        """`plan` is from the prover. `load` builds a kernel from its argument types and its source."""
        self.plan = plan
        self.kernels = [load(call["types"], call["source"]) for call in plan["calls"]]
        self.backwards = [load(plan["calls"][0]["types"], plan["backwards"])] if "backwards" in plan else []

    def bounds(self) -> str | None:
        """Each of these three gives what it has seen, or None."""

        def run(guarded: bool) -> bool:
            buffers = self.make_buffers()
            if guarded:
                buffers[self.plan["buffer"]].guard()
            self.call(self.kernels, buffers)
            return False

        # Without the guard it must survive, or else the fault could be another.
        if in_child(lambda: run(True)) == -signal.SIGSEGV and in_child(lambda: run(False)) >= 0:
            return "the kernel hit a guard page beside the buffer"
        return None

    def coverage(self) -> str | None:
        def keeps(poison: int) -> bool:
            buffers = self.make_buffers()
            buffer = buffers[self.plan["buffer"]]
            element = buffer.bytes.view(-1, buffer.element_bytes)[self.plan["element"]].fill_(poison)
            self.call(self.kernels, buffers)
            return bool((element == poison).all())

        seen = in_child(lambda: keeps(0x7B) and keeps(0x3C)) == _SEEN
        return "the kernel left that element poisoned" if seen else None

    def race(self) -> str | None:
        def results(kernels: Sequence[Kernel]) -> torch.Tensor:
            buffers = self.make_buffers()
            buffers[self.plan["buffer"]].fill(None)
            self.call(kernels, buffers)
            return torch.cat([buffer.values().double() for buffer in buffers])

        def differs() -> bool:
            # A sum may be rounded otherwise in another order.
            return not torch.allclose(results(self.kernels), results(self.backwards), rtol=0.02, equal_nan=True)

        return "the kernel gives other values when that loop runs backwards" if in_child(differs) == _SEEN else None

    def make_buffers(self) -> list[Buffer]:
        ctypes_of = {
            argument["buffer"]: ctype.removeprefix("const ").rstrip("* ")
            for call in self.plan["calls"]
            for ctype, argument in zip(call["types"], call["arguments"], strict=True)
            if "buffer" in argument
        }
        buffers = []
        for index, shape in enumerate(self.plan["buffers"]):
            element = self.plan["element"] if index == self.plan["buffer"] else 0
            buffers.append(Buffer(shape["elements"], shape["element_bytes"], ctypes_of[index], element))
            buffers[-1].fill(self.plan["fill"])
        return buffers

    def call(self, kernels: Sequence[Kernel], buffers: Sequence[Buffer]) -> None:
        def value_of(argument: Mapping[str, int]) -> Any:
            if "buffer" not in argument:
                return argument["value"]
            buffer = buffers[argument["buffer"]]
            return buffer.memory[buffer.start + argument["value"] * buffer.element_bytes :]

        for kernel, call in zip(kernels, self.plan["calls"], strict=True):
            kernel(*map(value_of, call["arguments"]))


def in_child(test: Callable[[], bool]) -> int:
    """The exit code of a fork that runs `test`, or minus the signal that ended it."""
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    def run() -> None:
        try:
            os._exit(_SEEN if test() else _NOT_SEEN)
        finally:
            os._exit(_RAISED)

    try:
        faulthandler.disable()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        for number in (signal.SIGSEGV, signal.SIGALRM):
            signal.signal(number, signal.SIG_DFL)
        signal.alarm(_SECONDS)
        # GNU OpenMP would wait for the parent's threads. A new thread gets a team of its own.
        thread = threading.Thread(target=run)
        thread.start()
        thread.join()
    finally:
        os._exit(_RAISED)
