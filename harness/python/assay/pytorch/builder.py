"""Inductor's own builder, which compiles a C++ wrapper together with its kernels."""

import os
import resource
import traceback
from collections.abc import Callable
from typing import Any, Protocol

from assay.pytorch import corrections
from assay.pytorch.patches import Patches, private

_BUILDER = "torch._inductor.cpp_builder"
_CACHE = "torch._inductor.codecache"


class Listener(Protocol):
    def building(self) -> None: ...

    def built(self, cpu_seconds: float) -> None: ...

    def refused(self, output: str) -> None:
        """The compiler, the linker or the loader did."""

    def calling(self) -> None:
        """The wrapper is about to run."""


def watch(patches: Patches, current: Callable[[], Listener]) -> None:
    """`current` gives the listener of the moment, since a loaded wrapper may outlive its test."""
    run_command = private(f"{_BUILDER}:run_compile_cmd")
    load_wrapper = private(f"{_CACHE}:CppWrapperCodeCache.load_pybinding")

    def run(command: str, *args: Any, **kwargs: Any) -> Any:
        before = _seconds_of_children()
        current().building()
        try:
            return run_command(corrections.corrected(command), *args, **kwargs)
        except private("torch._inductor.exc:CppCompileError") as error:
            # A probe of the vector ISA is meant to fail on some compilers.
            if not any(frame.f_code.co_name == "check_build" for frame, _ in traceback.walk_stack(None)):
                current().refused(str(error))
            raise
        finally:
            current().built(_seconds_of_children() - before)

    def load(*args: Any, **kwargs: Any) -> Callable[..., Any]:
        try:
            entry = load_wrapper(*args, **kwargs)
        except ImportError as error:
            current().refused(str(error))
            raise

        def call(*handles: Any) -> Any:
            current().calling()
            return entry(*handles)

        return call

    patches.replace(_BUILDER, "run_compile_cmd", run)
    if hasattr(private(_CACHE), "run_command_and_check"):  # PyTorch 2.6's AOTInductor has a runner of its own.
        patches.replace(_CACHE, "run_command_and_check", lambda command: run(command, os.getcwd()))
    patches.replace(f"{_CACHE}:CppWrapperCodeCache", "load_pybinding", staticmethod(load))


def use_cpp_wrapper(patches: Patches) -> None:
    patches.replace("torch._inductor.config", "cpp_wrapper", True)


def _seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
