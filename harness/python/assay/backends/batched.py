"""The backend under which the assay command compiles the kernels, many at once, and this process calls them."""

import contextlib
import functools
import hashlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Protocol

import torch

import assay_native
from assay.backends import slots
from assay.backends.inductor import InductorBackend
from assay.backends.kernel_runner import KernelRunner
from assay.model.errors import KernelUnavailable
from assay.model.program import Program, Wrapper
from assay.model.recorder import Recorder
from assay.model.result import Kind, Stage
from assay.protocol.messages import BuildEnded, BuildStarted, BuiltKernel, Event, KernelEmitted, NeedKernel
from assay.prove.prover import CannotRun
from assay.pytorch import builder, hooks, targets
from assay.pytorch.patches import Patches

Entry = Callable[[Sequence[str], Sequence[Any]], None]
"""Calls a built kernel, given the types of its arguments and the arguments."""


class Channel(Protocol):
    """The line to the assay command."""

    def send(self, event: Event) -> None: ...

    def ask(self, question: NeedKernel) -> BuiltKernel | None: ...


class BatchedBackend(InductorBackend):
    """Reports one test's kernels, and runs them once they are built.

    In a dry run a kernel only clears its outputs. That takes a test through all its sizes and its backward
    pass, so that all its kernels are known before any is compiled. Inductor builds a C++ wrapper or an
    AOTInductor library itself, kernels and all, so those have neither dry runs nor batches.
    """

    def __init__(
        self, channel: Channel, compilers: Mapping[str, str], wrapper: Wrapper = Wrapper.PYTHON, system: str = ""
    ) -> None:
        """`compilers` has the program of each toolchain. `system` is theirs, if it is not this machine's."""
        super().__init__(wrapper, Recorder(channel.send))
        self.channel = channel
        self.compilers = compilers
        self.system = system
        self.before_call: Callable[[KernelEmitted, Sequence[Any]], None] | None = None
        self.after_call: Callable[[], None] | None = None
        self._is_dry = False
        self._announced: dict[str, KernelEmitted] = {}
        self.kernels_run: set[str] = set()
        """The keys of those that were called outside a dry run."""
        # By process, since each fork has a toolchain of its own.
        self._entries: dict[tuple[int, str], Entry] = {}
        self._runners: dict[int, KernelRunner] = {}

    def hooked(self) -> contextlib.AbstractContextManager[None]:  # type: ignore[override]
        """The hooks of `install_hooks` stay from test to test."""
        return contextlib.nullcontext()

    def dry_run(self, program: Program) -> contextlib.AbstractContextManager[None] | None:
        return self.without_kernels() if program.device == "cpu" and self.wrapper == Wrapper.PYTHON else None

    @contextlib.contextmanager
    def without_kernels(self) -> Iterator[None]:
        self._is_dry = True
        try:
            yield
        finally:
            self._is_dry = False

    def building(self) -> None:
        self.channel.send(BuildStarted())
        if self.system:
            raise KernelUnavailable  # The assay command makes a skip of it.

    def built(self, cpu_seconds: float) -> None:
        self.channel.send(BuildEnded(cpu_seconds))

    def kernel_flags(self) -> dict[str, list[str]]:
        """Inductor's command line for each toolchain, under the current settings."""
        return {name: targets.kernel_flags(compiler) for name, compiler in self.compilers.items()}

    def add_kernel(self, argtypes: Sequence[str], source: str) -> KernelEmitted:
        flags = self.kernel_flags()
        key = hashlib.sha1(repr((argtypes, source, flags)).encode(), usedforsecurity=False).hexdigest()
        kernel = KernelEmitted(key, list(argtypes), source, flags)
        self._announce(kernel)
        return kernel

    def call_kernel(self, kernel: KernelEmitted, args: Sequence[Any]) -> None:
        # Inductor may hand a module that it has loaded to a later test, so a call also counts.
        self._announce(kernel)
        self.recorder.advance(Stage.DRY_RUN if self._is_dry else Stage.RUN)
        if self._is_dry:
            _clear_outputs(kernel, args)
            return
        self.kernels_run.add(kernel.key)
        # Now the settings are those under which the kernels were emitted, and none has had the chance to crash.
        self.confirm_refutations()
        if self.before_call:
            self.before_call(kernel, args)
        self._entry_of(kernel)(kernel.argtypes, args)
        if self.after_call:
            self.after_call()

    def has_run(self, graph: str) -> bool:
        """False for a graph that only a dry run reached, as far as its kernels tell."""
        keys = {key for key, kernel in self._announced.items() if kernel.source in graph}
        return not keys or not keys.isdisjoint(self.kernels_run)

    def confirm_refutations(self) -> None:
        if self.proofs:
            self.proofs.confirm(self._load_for_fork)

    def _load_for_fork(self, argtypes: Sequence[str], source: str) -> Callable[..., None]:
        entry = self._entry_of(self.add_kernel(argtypes, source))
        if isinstance(entry, functools.partial):
            raise CannotRun("this toolchain's kernels run in a program of their own")
        return lambda *args: entry(argtypes, args)

    def _announce(self, kernel: KernelEmitted) -> None:
        if kernel.key not in self._announced:
            self._announced[kernel.key] = kernel
            self.channel.send(kernel)

    def _entry_of(self, kernel: KernelEmitted) -> Entry:
        key = os.getpid(), kernel.key
        if key not in self._entries:
            built = self.channel.ask(NeedKernel(kernel.key))
            if not built:
                raise KernelUnavailable
            self._entries[key] = functools.partial(self._call_in_runner, built) if built.runner else self._load(built)
        return self._entries[key]

    def _load(self, built: BuiltKernel) -> Entry:
        try:
            address = assay_native.load_kernel(built.library, built.symbol)
        except ImportError as error:
            self.recorder.fail(Kind.LINK_ERROR, f"the kernel does not load: {error}")
            raise KernelUnavailable from error
        return lambda argtypes, args: assay_native.call_kernel(address, slots.pack(argtypes, args))

    def _call_in_runner(self, built: BuiltKernel, argtypes: Sequence[str], args: Sequence[Any]) -> None:
        assert built.runner
        if os.getpid() not in self._runners:
            self._runners[os.getpid()] = KernelRunner(built.runner, self.recorder)
        try:
            self._runners[os.getpid()].call(built.library, built.symbol, argtypes, args)
        except KernelUnavailable:
            del self._runners[os.getpid()]
            raise


def install_hooks(patches: Patches, current: Callable[[], BatchedBackend]) -> None:
    """Sends all that Inductor emits or calls to the backend that `current` gives at that moment."""

    def load_kernel(argtypes: Sequence[str], source: str) -> Callable[..., None]:
        kernel = current().add_kernel(argtypes, source)
        return lambda *args: current().call_kernel(kernel, args)

    hooks.watch_graphs(patches, lambda code: current().on_graph(code))
    hooks.take_over_kernels(patches, load_kernel)
    # Under the Python wrapper too, since a case or a script may ask for the C++ one.
    builder.watch(patches, current)


def _clear_outputs(kernel: KernelEmitted, args: Sequence[Any]) -> None:
    """Zeros are valid as indices and sizes, which uninitialised memory is not."""
    for argtype, value in zip(kernel.argtypes, args, strict=True):
        if isinstance(value, torch.Tensor) and not argtype.startswith("const"):
            value.data.zero_()
