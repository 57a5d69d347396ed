"""Stands where Inductor's kernel loader stood: the assay command compiles, and this calls the result."""

import functools
import hashlib
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import torch

import assay_native
from assay import coverage, driver, events, slots
from assay.adapter import hooks, shapes, targets
from assay.errors import KernelUnavailable

Entry = Callable[[Sequence[str], Sequence[Any]], None]
"""Calls a built kernel, given the types of its arguments and the arguments."""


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

    caveat: ClassVar[str] = ""
    """A note for each test that makes a graph through `torch.compile`."""

    compilers: Mapping[str, str]
    """The program of each toolchain, by name."""
    rehearsing: bool = False
    graphs: int = 0
    traced_inputs: list[Any] = field(default_factory=list)
    """Of the last graph that Dynamo made."""
    before_call: Callable[[Kernel, Sequence[Any]], None] | None = None
    after_call: Callable[[], None] | None = None
    _announced: set[str] = field(default_factory=set)
    _entries: dict[tuple[int, str], Entry] = field(default_factory=dict)
    """By process too, since each fork has a toolchain of its own."""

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
            return
        if self.before_call:
            self.before_call(kernel, args)
        self._entry_of(kernel)(kernel.argtypes, args)
        if self.after_call:
            self.after_call()

    def report_graph(self, code: str, traced_inputs: list[Any]) -> None:
        self.graphs += 1
        self.traced_inputs = traced_inputs or self.traced_inputs
        events.send("graph", code=code)
        coverage.report()

    def _on_graph(self, code: str) -> None:
        if Loader.caveat:
            events.note(Loader.caveat)
        self.report_graph(code, shapes.traced_inputs())

    def _load(self, argtypes: Sequence[str], source: str) -> Kernel:
        flags = {name: targets.kernel_flags(compiler) for name, compiler in self.compilers.items()}
        key = hashlib.sha1(repr((argtypes, source, flags)).encode(), usedforsecurity=False).hexdigest()
        kernel = Kernel(key, list(argtypes), source, flags)
        self.announce(kernel)
        return kernel

    def _entry_of(self, kernel: Kernel) -> Entry:
        key = os.getpid(), kernel.key
        if key not in self._entries:
            built = events.ask("need", key=kernel.key)
            if not built:
                raise KernelUnavailable
            self._entries[key] = functools.partial(driver.call, built) if "driver" in built else _load_here(built)
        return self._entries[key]


_loader: Loader


def _load_here(built: Mapping[str, str]) -> Entry:
    try:
        address = assay_native.load_kernel(built["library"], built["symbol"])
    except ImportError as error:
        events.fail("link-error", f"the kernel does not load: {error}")
        raise KernelUnavailable from error
    return lambda argtypes, args: assay_native.call_kernel(address, slots.pack(argtypes, args))


def _clear_outputs(kernel: Kernel, args: Sequence[Any]) -> None:
    """Zeros are valid as indices and sizes, which uninitialised memory is not."""
    for argtype, value in zip(kernel.argtypes, args, strict=True):
        if isinstance(value, torch.Tensor) and not argtype.startswith("const"):
            value.data.zero_()
