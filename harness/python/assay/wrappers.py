"""What calls a graph's kernels: Inductor's Python wrapper, its C++ wrapper, or an AOTInductor library.

Inductor builds the last two itself, kernels and all, so they are neither rehearsed nor batched.
"""

import dataclasses
import os
import re
import tempfile
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from assay import events
from assay.adapter import ahead_of_time, builder, compiler, targets
from assay.errors import KernelUnavailable
from assay.kernels import Loader
from assay.program import Program

_UNRESOLVED = re.compile(r"(?:undefined reference to [`']|undefined symbol: )([^'\n]+)")

_chosen = "python"


class Compiled(Protocol):
    @property
    def call(self) -> Callable[..., Any]: ...

    def failed_guards(self) -> list[str]: ...


class _Reporter:
    def building(self) -> None:
        events.send("building")
        if targets.other_system():
            raise KernelUnavailable  # The assay command makes a skip of it.

    def built(self, cpu_seconds: float) -> None:
        events.send("built", seconds=cpu_seconds)

    def refused(self, output: str) -> None:
        if unresolved := _UNRESOLVED.search(output):
            events.fail("link-error", f"undefined symbol {unresolved[1]}", detail=output)
        elif (error := re.search(r"error: (.*)", output)) and not re.match(r"ld returned|linker command", error[1]):
            events.fail("compile-error", error[1], detail=output)
        else:
            events.fail("link-error", "the wrapper does not link or load", detail=output)
        raise KernelUnavailable

    def calling(self) -> None:
        events.advance("run")


def choose(name: str, scratch: str) -> None:
    """Called in the host. `scratch` is a folder that goes when the run ends."""
    global _chosen
    _chosen = name
    # Under the Python wrapper too, since a case or a script may ask for the C++ one.
    builder.watch(_Reporter())
    if name == "cpp":
        builder.use_cpp_wrapper()
    if name == "aoti":
        Loader.caveat = "the test calls torch.compile itself, and that went through the Python wrapper"
    if name != "python":
        # Or else a rerun would take the first attempt's library from Inductor's cache.
        os.register_at_fork(after_in_child=lambda: _write_below(scratch))


def _write_below(scratch: str) -> None:
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = os.environ["TMPDIR"] = tempfile.mkdtemp(dir=scratch)


def can_rehearse() -> bool:
    return _chosen == "python"


def adapt(program: Program) -> Program:
    if _chosen != "aoti":
        return program
    if program.backward:
        events.note("AOTInductor is for inference, so no gradient was compared")
    return dataclasses.replace(program, backward=False, grad_enabled=False)


def compile_subject(subject: Callable[..., Any], options: Mapping[str, Any], loader: Loader) -> Compiled:
    """`options` are those of `torch.compile`."""
    if _chosen != "aoti":
        return compiler.Compiled(subject, options)
    return ahead_of_time.Exported(subject, options, loader.report_graph, _Reporter())
