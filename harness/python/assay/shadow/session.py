"""All that the checks remember in one process of a user's program."""

import atexit
import os
import sysconfig
import threading
import time
from collections.abc import Callable
from pathlib import Path
from types import CodeType
from typing import TYPE_CHECKING, Any

import torch

from assay.protocol.messages import Runner, ShadowSettings
from assay.pytorch import settings as pytorch_settings
from assay.pytorch.interception import Arguments, Entry, Interception, Keywords, stack_outside_pytorch
from assay.pytorch.packaging import Packaging
from assay.pytorch.patches import Patches
from assay.pytorch.surroundings import device_in_use
from assay.shadow.channel import Inbox
from assay.shadow.sampling import leaves_of
from assay.shadow.startup import when_imported
from assay.shadow.watched import Place, WatchedTest

if TYPE_CHECKING:
    from assay.shadow.calls import CallChecker
    from assay.shadow.kernels import CommandKernels


class _Thread(threading.local):
    test: WatchedTest | None = None
    is_configured = False


class Shadow:
    """Sorts the compiled calls into tests, and has them checked. It is the `Listener` of its interception."""

    def __init__(self, settings: ShadowSettings, inbox: Inbox) -> None:
        self._settings = settings
        self._inbox = inbox
        self._began = time.monotonic()
        self._patches = Patches()
        self._interception = Interception(self, self._patches)
        self._names: dict[str, Any] = {}
        self._tests: dict[str, WatchedTest] = {}
        self._by_identity: dict[Any, WatchedTest] = {}
        self._thread = _Thread()
        self._latest: WatchedTest | None = None
        self._pytest_id = ""
        self._checker: CallChecker | None = None
        self._kernels: CommandKernels | None = None
        self._config: list[Any] = []
        self._is_installed = False

    def install(self) -> None:
        self._is_installed = True
        packaging = Packaging(self._interception, self._patches, self._may_package)
        for module, hook in (self._interception.hooks | packaging.hooks).items():
            when_imported(module, lambda hook=hook: hook() if self._is_installed else None)  # type: ignore[misc]
        atexit.register(self.send_counts)
        os.register_at_fork(after_in_child=self._enter_fork)

    def uninstall(self) -> None:
        self._is_installed = False
        self._patches.close()

    def send_counts(self) -> None:
        for test in list(self._tests.values()):
            test.send_count()

    def _enter_fork(self) -> None:
        for test in self._tests.values():
            test.enter_fork()
        if self._checker:
            self._checker.enter_fork()

    # Which test a call belongs to.

    def _test_of(self, entry: Entry, args: Arguments, kwargs: Keywords) -> WatchedTest:
        test = self._pytests_test() if self._settings.runner == Runner.PYTEST else self._by_identity.get(entry.identity)
        if test is None or test.subject is None:
            place = _place_of_call(entry, self._settings.file)
            test = test or self._by_identity.setdefault(entry.identity, self._test_named(self._name_for(entry, place)))
            test.begin(entry, place, *_dtype_and_device(args, kwargs))
        return test

    def _test_named(self, name: str) -> WatchedTest:
        return self._tests.get(name) or self._tests.setdefault(
            name, WatchedTest(name, self._inbox, self._began, self._settings)
        )

    def _pytests_test(self) -> WatchedTest:
        """pytest names it in the environment, and so to the processes that the test starts too."""
        self._pytest_id = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0] or self._pytest_id
        return self._test_named(self._pytest_id or next(iter(self._settings.tests), ""))

    def _name_for(self, entry: Entry, place: Place) -> str:
        settings = self._settings
        stem = Path(settings.file or place.file).stem.strip("<>")
        name = base = ".".join(filter(None, (stem, entry.name, entry.backend)))
        serial = 1
        while self._names.setdefault(name, entry.identity) != entry.identity:
            name = f"{base}.{(serial := serial + 1)}"
        # A script's tests were listed without the calls of its children.
        is_unlisted = settings.tests and name not in settings.tests + settings.eager and os.getpid() != os.getpgrp()
        return settings.tests[0] if is_unlisted else name

    def _calling(self) -> WatchedTest | None:
        return self._pytests_test() if self._settings.runner == Runner.PYTEST else self._thread.test

    def _current(self) -> WatchedTest:
        """A backward graph is compiled and run outside of any call."""
        return self._calling() or self._latest or self._test_named("")

    # The listener.

    def call(self, entry: Entry, compiled: Callable[..., Any], args: Arguments, kwargs: Keywords) -> Any:
        settings = self._settings
        if settings.device and _dtype_and_device(args, kwargs)[1] != settings.device:
            return compiled(*args, **kwargs)
        test = self._test_of(entry, args, kwargs)
        if entry.subject and (settings.all_eager or test.name in settings.eager):
            with self._interception.in_eager():
                return entry.subject(*args, **kwargs)
        if settings.config and not self._thread.is_configured:
            # PyTorch keeps its settings for each thread.
            self._thread.is_configured = True
            self._config.append(applied := pytorch_settings.applied(pytorch_settings.parse(settings.config)))
            applied.__enter__()
        self._thread.test = self._latest = test
        try:
            returned = self._loaded_checker().call(test, entry, compiled, args, kwargs)
            self._confirm_refutations(test)
            return returned
        finally:
            self._thread.test = None

    def _confirm_refutations(self, test: WatchedTest) -> None:
        """Where the assay command builds the kernels, their first call does this."""
        if test.proofs and not self._kernels:
            test.proofs.confirm()

    def _loaded_checker(self) -> "CallChecker":
        """Not imported with PyTorch, as that may be in the middle of the import of much that it needs."""
        if self._checker is None:
            from assay.shadow.calls import CallChecker

            checker = CallChecker(self._settings, self._interception, self._inbox.folder, self._on_backward)
            self._checker = self._checker or checker
        return self._checker

    def _on_backward(self, test: WatchedTest) -> None:
        self._latest = test

    def compiling(self, nothing_has_run: bool) -> None:
        if self._thread.test and self._checker:
            self._take_over_kernels()
            self._checker.compiling(nothing_has_run)

    def _may_package(self, name: str) -> bool:
        stem = f"{Path(self._settings.file).stem}.{name}"
        if self._settings.all_eager or stem in self._settings.eager:
            return False
        self._take_over_kernels()
        return True

    def _take_over_kernels(self) -> None:
        if self._settings.toolchain:
            from assay.shadow.kernels import CommandKernels

            if self._kernels is None:
                self._kernels = CommandKernels(self._settings.toolchain, self._current, self._calling)
            self._kernels.give_way_to_named_compiler()

    def graph_broke(self, file: str, line: int, reason: str) -> None:
        self._current().advise(f"graph break at {_shown(file)}:{line}: {reason}")

    def recompiled(self, code: CodeType, guard: str) -> None:
        self._current().advise(f"{_name_of_frame(code)} was compiled again, as a guard failed: {guard}")
        if self._thread.test and self._checker:
            self._checker.recompiled(guard)

    def gave_up(self, code: CodeType) -> None:
        advice = f"{_name_of_frame(code)} met the recompile limit, and falls back to eager for all that is new to it"
        self._current().advise(advice, always=True)

    def emitted(self, code: str) -> None:
        if self._latest:
            self._current().add_graph(code)

    def backward_ended(self, to_all_leaves: bool) -> None:
        if self._checker:
            self._checker.backward_ended(to_all_leaves)
        if self._latest:
            self._confirm_refutations(self._latest)
        if self._kernels:
            for test in list(self._tests.values()):
                if test is not self._thread.test:
                    test.leave_call()


def _dtype_and_device(args: Arguments, kwargs: Keywords) -> tuple[str, str]:
    """The first tensor's dtype, and a GPU if any is on one. A call without tensors is taken to use the GPU in use."""
    tensors = [value for value in leaves_of((args, kwargs)) if isinstance(value, torch.Tensor)]
    if not tensors:
        return "float32", device_in_use()
    devices = (tensor.device.type for tensor in tensors)
    return str(tensors[0].dtype).removeprefix("torch."), next((d for d in devices if d in ("cuda", "xpu")), "cpu")


def _place_of_call(entry: Entry, script: str) -> Place:
    """The innermost line of the user's own. A pool's thread has none, and then that of `torch.compile` serves."""
    places = [
        Place(os.path.abspath(f) if not f.startswith("<") else f, line)
        for f, line in stack_outside_pytorch() + entry.made_at
    ]
    python = sysconfig.get_path("stdlib")
    installed = [place for place in places if "-packages/" in place.file]
    own = [p for p in places if not p.file.startswith((python, "<frozen")) and p not in installed]
    return next(iter([place for place in own if place.file == script] + own + installed + places), Place("", 0))


def _shown(file: str) -> str:
    return file.rpartition("-packages/")[2].removeprefix(os.getcwd() + os.sep)


def _name_of_frame(code: CodeType) -> str:
    if _shown(code.co_filename).startswith("torch/_dynamo/"):
        return "it"  # Dynamo's wrapper around a builtin or a module of PyTorch's.
    name = code.co_name.removeprefix("torch_dynamo_resume_in_")
    name = name if name == code.co_name else f"the rest of {name.rpartition('_at_')[0]}"
    return f"{name} ({_shown(code.co_filename)}:{code.co_firstlineno})"
