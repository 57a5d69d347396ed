"""Starts the checks in a program as it imports PyTorch, and never imports PyTorch for it."""

import functools
import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any


class _AfterImport:
    """A finder that finds what the others find, and calls a function once the module has run."""

    def __init__(self, name: str, then: Callable[[], None]) -> None:
        self._name = name
        self._then = then
        self._is_finding = False

    def find_spec(self, name: str, _path: Any = None, _target: Any = None) -> Any:
        if name != self._name or self._is_finding:
            return None
        self._is_finding = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_finding = False
        if spec and spec.loader:
            spec.loader = _Loader(spec.loader, self._imported)  # type: ignore[assignment]
        return spec

    def _imported(self) -> None:
        if self in sys.meta_path:
            # Another thread may be going through the list.
            sys.meta_path = [finder for finder in sys.meta_path if finder is not self]
            self._then()


class _Loader:
    def __init__(self, real: Any, then: Callable[[], None]) -> None:
        self._real = real
        self._then = then

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        module.__loader__ = module.__spec__.loader = self._real
        self._real.exec_module(module)
        # As `import` is about to, so that `then` finds the module under its package.
        parent, _, name = module.__name__.rpartition(".")
        if parent:
            setattr(sys.modules[parent], name, module)
        self._then()


class _StandardLibraryFirst:
    """A script may lie among files of cases, and those may have names such as random.py."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def find_spec(self, name: str, _path: Any = None, _target: Any = None) -> Any:
        if name not in sys.stdlib_module_names or not os.path.exists(os.path.join(self._folder, f"{name}.py")):
            return None
        others = [path for path in sys.path if os.path.realpath(path) != os.path.realpath(self._folder)]
        return importlib.machinery.PathFinder.find_spec(name, others)


def when_imported(name: str, then: Callable[[], None]) -> None:
    """Calls `then` right after the module's import, or at once if that is over."""
    if name in sys.modules:
        then()
    else:
        sys.meta_path.insert(0, _AfterImport(name, then))


def start_with_pytorch(folder: str, settings: dict[str, Any]) -> None:
    """`folder` is that of the assay command's inbox."""

    # The debugger is there from the program's first line.
    debugger = _start_debugger(folder, settings) if settings["debug"] and os.getpid() == os.getpgrp() else None

    def start() -> None:
        from assay.protocol import codec, messages
        from assay.shadow.channel import CommandInbox
        from assay.shadow.session import Shadow

        Shadow(codec.decode(messages.ShadowSettings, settings), debugger or CommandInbox(folder)).install()

    when_imported("torch", start)
    if settings["file"] and os.getpid() == os.getpgrp():
        os.environ.pop("PYTEST_CURRENT_TEST", None)  # That of a pytest that has started assay.
        sys.meta_path.insert(0, _StandardLibraryFirst(os.path.dirname(settings["file"])))
        # A test has to go the same way each time that it is run. The program's own seeds come later, and win.
        for name, seed in (("random", "seed"), ("numpy.random", "seed"), ("torch", "manual_seed")):
            when_imported(name, functools.partial(_seed, name, seed, settings["seed"] % 2**32))


def _start_debugger(folder: str, settings: dict[str, Any]) -> Any:
    from assay.protocol.messages import Debug
    from assay.shadow.channel import CommandInbox
    from assay.shadow.debugger import ProgramDebugger

    return ProgramDebugger(Debug(**settings["debug"]), CommandInbox(folder), settings["tests"])


def _seed(module: str, function: str, seed: int) -> None:
    getattr(sys.modules[module], function)(seed)
