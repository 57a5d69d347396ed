"""Under `assay run`, has the assay command build a program's C++ kernels with the run's toolchain."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

from assay.backends.batched import BatchedBackend
from assay.protocol.messages import Target
from assay.pytorch import hooks, surroundings, targets
from assay.pytorch.patches import Patches
from assay.shadow.watched import WatchedTest


class CommandKernels:
    def __init__(
        self, toolchain: Target, current: Callable[[], WatchedTest], calling: Callable[[], WatchedTest | None]
    ) -> None:
        """`current` gives the test for which code is made, and `calling` the one whose call is under way."""
        self._toolchain = toolchain
        self._current = current
        self._calling = calling
        self._backends: dict[WatchedTest, BatchedBackend] = {}
        # A foreign toolchain's runner takes one kernel at a time.
        self._lock = threading.Lock()
        self._patches = Patches()
        self._patches.enter_context(targets.aimed_at(toolchain.compiler, toolchain.isa, toolchain.system))
        hooks.take_over_kernels(self._patches, self._load, threads=None)

    def give_way_to_named_compiler(self) -> None:
        """Once the program has named a compiler of its own, Inductor builds with that."""
        if (named := surroundings.cpp_compiler()) != self._toolchain.compiler:
            self._patches.close()
            self._current().recorder.note(f"Inductor built it with {named}, which the program names")

    def _load(self, argtypes: Sequence[str], source: str) -> Callable[..., None]:
        owner = self._current()
        kernel = self._backend_of(owner).add_kernel(argtypes, source)

        def call(*args: Any) -> None:
            with self._lock:
                self._backend_of(self._calling() or owner).call_kernel(kernel, args)

        return call

    def _backend_of(self, test: WatchedTest) -> BatchedBackend:
        if test not in self._backends:
            toolchain = self._toolchain
            backend = BatchedBackend(test.channel, {toolchain.name: toolchain.compiler}, system=toolchain.system)
            backend.recorder = test.recorder
            self._backends[test] = backend
        self._backends[test].proofs = test.proofs
        return self._backends[test]
