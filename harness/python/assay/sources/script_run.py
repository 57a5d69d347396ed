"""Runs a script as `python FILE` would, except that what it gives to `torch.compile` stays eager."""

import contextlib
import functools
import runpy
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from assay.pytorch import compiler


@dataclass(frozen=True, eq=False)
class Request:
    """One use of `torch.compile`."""

    subject: Callable[..., Any]
    options: dict[str, Any]
    line: int


Watcher = Callable[[str, Request, tuple[Any, ...], dict[str, Any]], None]
"""Hears of each call before it is made, with the name of the test that it belongs to."""


def run_script(file: str, watcher: Watcher) -> None:
    """Raises what the script raises, unless that is an exit with status 0."""
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(Path(file).parent))
    sys.argv = [file]
    with _compile_replaced_by(_Interceptor(file, watcher).compile):
        try:
            runpy.run_path(file, run_name="__main__")
        except SystemExit as leaving:
            if leaving.code:
                raise


@contextlib.contextmanager
def _compile_replaced_by(function: Callable[..., Any]) -> Iterator[None]:
    before, torch.compile = torch.compile, function  # type: ignore[assignment]
    try:
        yield
    finally:
        torch.compile = before


class _Interceptor:
    def __init__(self, file: str, watcher: Watcher) -> None:
        self._file = file
        self._watcher = watcher
        self._real_compile = torch.compile
        self._names: dict[tuple[Any, str], str] = {}
        self._inside_a_call = False

    def compile(self, model: Callable[..., Any] | None = None, **options: Any) -> Any:
        if model is None:
            return functools.partial(self.compile, **options)
        # The real one refuses wrong options. It compiles nothing until its result is called.
        compiled = self._real_compile(model, **options)
        if options.get("disable") or options.get("backend", "inductor") != "inductor":
            return compiled
        request = Request(model, options, self._current_line())

        def call(*args: Any, **kwargs: Any) -> Any:
            # What a compiled callable calls is compiled with it.
            if self._inside_a_call:
                return model(*args, **kwargs)
            return self._call(request, args, kwargs)

        return _ModuleInFront(model, call) if isinstance(model, torch.nn.Module) else functools.wraps(model)(call)

    def _call(self, request: Request, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        self._inside_a_call = True
        try:
            with _compile_replaced_by(self._real_compile):
                self._watcher(self._name_of(request), request, args, kwargs)
                return request.subject(*args, **kwargs)
        finally:
            self._inside_a_call = False

    def _name_of(self, request: Request) -> str:
        """The same code under the same options is one test, however often it is given to `torch.compile`."""
        subject = compiler.module_behind(request.subject)
        code = type(subject) if isinstance(subject, torch.nn.Module) else getattr(subject, "__code__", subject)
        key = (code, repr(sorted(request.options.items())))
        if key not in self._names:
            own_name = getattr(subject, "__name__", type(subject).__name__).strip("<>")
            stem = name = f"{Path(self._file).stem}.{own_name}"
            serial = 1
            while name in self._names.values():
                name = f"{stem}.{(serial := serial + 1)}"
            self._names[key] = name
        return self._names[key]

    def _current_line(self) -> int:
        frame: Any = sys._getframe()
        while frame and frame.f_code.co_filename != self._file:
            frame = frame.f_back
        return int(frame.f_lineno) if frame else 1


class _ModuleInFront(torch.nn.Module):
    """Has the parameters and attributes of the module behind it, as a compiled module does."""

    def __init__(self, module: torch.nn.Module, call: Callable[..., Any]) -> None:
        super().__init__()
        self._orig_mod = module  # PyTorch's name for it, which scripts use.
        self.forward = call

    def __getattr__(self, name: str) -> Any:
        module = super().__getattr__("_orig_mod")
        return module if name == "_orig_mod" else getattr(module, name)
