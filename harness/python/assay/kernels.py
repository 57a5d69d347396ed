"""Stands where Inductor's kernel loader stood: the assay command compiles, and this calls the result."""

import hashlib
import operator
import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

import assay_native
from assay import coverage, events
from assay.adapter import hooks, shapes, targets

Entry = Callable[["Kernel", Sequence[Any]], None]


class KernelUnavailable(BaseException):
    """The toolchain refused a kernel, which is already reported. No `except Exception` may hide it."""


@dataclass(frozen=True)
class Kernel:
    key: str
    argtypes: Sequence[str]
    source: str
    flags: Mapping[str, list[str]]
    """By the name of the toolchain."""

    def __call__(self, *args: Any) -> None:
        # Inductor may hand a module that it has loaded to a later test, so a call also counts.
        _loader.announce(self)
        _loader.call(self, args)


@dataclass
class Loader:
    """Reports one test's graphs and kernels, and runs the kernels.

    In a rehearsal a kernel only clears its outputs. That takes a test through all its sizes and its
    backward pass, so that all its kernels are known before any is compiled.
    """

    compilers: Mapping[str, str]
    """The program of each toolchain, by name."""
    rehearsing: bool = False
    graphs: int = 0
    traced_inputs: list[Any] = field(default_factory=list)
    """Of the last graph that Dynamo made."""
    _announced: set[str] = field(default_factory=set)
    _entries: dict[str, int] = field(default_factory=dict)

    def activate(self) -> None:
        global _loader
        _loader = self
        coverage.forget()
        hooks.listen(self._on_graph, self._load)

    def announce(self, kernel: Kernel) -> None:
        if kernel.key not in self._announced:
            self._announced.add(kernel.key)
            events.send("kernel", key=kernel.key, argtypes=kernel.argtypes, source=kernel.source, flags=kernel.flags)

    def call(self, kernel: Kernel, args: Sequence[Any]) -> None:
        events.advance("rehearsal" if self.rehearsing else "run")
        if self.rehearsing:
            _clear_outputs(kernel, args)
        else:
            assay_native.call_kernel(self._entry_of(kernel), _pack(kernel, args))

    def report_graph(self, code: str, traced_inputs: list[Any]) -> None:
        self.graphs += 1
        self.traced_inputs = traced_inputs or self.traced_inputs
        events.send("graph", code=code)
        coverage.report()

    def _on_graph(self, code: str) -> None:
        self.report_graph(code, shapes.traced_inputs())

    def _load(self, argtypes: Sequence[str], source: str) -> Kernel:
        flags = {name: targets.kernel_flags(compiler) for name, compiler in self.compilers.items()}
        key = hashlib.sha1(repr((argtypes, source, flags)).encode(), usedforsecurity=False).hexdigest()
        kernel = Kernel(key, list(argtypes), source, flags)
        self.announce(kernel)
        return kernel

    def _entry_of(self, kernel: Kernel) -> int:
        if kernel.key not in self._entries:
            built = events.ask("need", key=kernel.key)
            if not built:
                raise KernelUnavailable
            try:
                self._entries[kernel.key] = assay_native.load_kernel(built["library"], built["symbol"])
            except ImportError as error:
                events.fail("link-error", f"the kernel does not load: {error}")
                raise KernelUnavailable from error
        return self._entries[kernel.key]


_loader: Loader


def _pack(kernel: Kernel, args: Sequence[Any]) -> bytes:
    """Eight bytes an argument, as harness/compile/translation_unit.cpp reads them."""
    slots = []
    for argtype, value in zip(kernel.argtypes, args, strict=True):
        if argtype.endswith("*"):
            slots.append(struct.pack("Q", value.data_ptr()))
        elif argtype.endswith(("float", "double")):
            slots.append(struct.pack("d", value))
        else:
            slots.append(struct.pack("q", operator.index(value)))
    return b"".join(slots)


def _clear_outputs(kernel: Kernel, args: Sequence[Any]) -> None:
    """Zeros are valid as indices and sizes, which uninitialised memory is not."""
    for argtype, value in zip(kernel.argtypes, args, strict=True):
        if isinstance(value, torch.Tensor) and not argtype.startswith("const"):
            value.data.zero_()
