"""Watches Inductor's wrapper as it runs, and copies each buffer after each kernel that it is given to.

The code is not changed, so the kernels and their fusion are those that failed.
"""

import linecache
import re
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from types import FrameType
from typing import Any

import torch

from assay.inputs.copies import copy_inputs
from assay.pytorch.lowered import LoweredGraph, Wrapper

_LAUNCH = re.compile(
    r"\s*(?:\w+ = )?((?:cpp|triton|multi_kernel)_\w*|extern_kernels\.\w+|(?:torch\.ops|aten)\.[\w.]+?)(?:\.run)?\((.*)"
)
_UNPACKING = re.compile(r"\s*buf\d+ = buf\d+(\[\d+\])*$")
_PARAMETER = re.compile(r"\b(?:in_out|in|out)_ptr\d+\b")
_TEMPORARY = re.compile(r"\b(?:masked_)?_?tmp\w+")


@dataclass(frozen=True)
class Launch:
    number: int
    kernel: str
    arguments: tuple[str, ...]

    @property
    def is_generated(self) -> bool:
        """As against one of eager's, which the wrapper calls."""
        return "." not in self.kernel


class WatchedCall:
    """One call of a graph."""

    def __init__(self, graph: LoweredGraph) -> None:
        self.graph = graph
        self.launches: list[Launch] = []
        self.versions: dict[str, list[tuple[Launch, torch.Tensor]]] = defaultdict(list)
        """What each variable held after each launch that changed it."""
        self.sizes: dict[str, int] = {}
        self.inputs: list[Any] = []
        self.inputs_after: list[Any] = []
        self.outputs: list[Any] = []
        self._statement = ""

    def run(self, wrapper: Wrapper, inputs: list[Any], on_launch: Callable[[Launch | None, list[str]], None]) -> Any:
        """`on_launch` gets each launch with the buffers that are new in it, and None once it is over."""
        self._on_launch = on_launch
        given = list(inputs)
        self.inputs = _copies(given)
        tracer = sys.gettrace()
        sys.settrace(self._on_call)
        try:
            outputs = wrapper(inputs)
        finally:
            sys.settrace(tracer)
        self.outputs = _copies(list(outputs))
        # A backward graph may use up its inputs.
        self.inputs_after = [] if self.graph.is_backward else _copies(given)
        return outputs

    def _on_call(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        return self._on_line if frame.f_code.co_filename == self.graph.wrapper_file else None

    def _on_line(self, frame: FrameType, event: str, _argument: Any) -> Any:
        if self._statement and event != "exception":
            self._copy_buffers(frame.f_locals)
            self._on_launch(None, [])
        self._statement = ""
        if event == "return":
            self.sizes |= {name: value for name, value in frame.f_locals.items() if type(value) is int}
        elif event == "line":
            text = linecache.getline(frame.f_code.co_filename, frame.f_lineno).rstrip()
            if found := _LAUNCH.match(text):
                self._statement = text
                self.launches.append(Launch(len(self.launches), found[1], _arguments_in(found[2])))
                self._on_launch(self.launches[-1], [n for n in re.findall(r"\w+", text) if n not in self.versions])
            elif self.launches and _UNPACKING.match(text):
                self._statement = text
        return self._on_line

    def _copy_buffers(self, variables: Any) -> None:
        for name in set(re.findall(r"\bbuf\d+\b", self._statement)):
            if type(value := variables.get(name)) is torch.Tensor and value.layout == torch.strided:
                versions = self.versions[name]
                if not versions or not torch.equal(versions[-1][1], value):
                    versions.append((self.launches[-1], value.detach().clone()))

    def last_launch_with(self, variable: str) -> Launch | None:
        return next((each for each in reversed(self.launches) if variable in each.arguments), None)

    def code_of(self, launch: Launch) -> str:
        """A generated kernel's source, or else nothing."""
        text = "".join(linecache.getlines(self.graph.wrapper_file))
        found = re.search(rf"^{re.escape(launch.kernel)} = async_compile\..*?'''\n(.*?)'''", text, re.M | re.S)
        return found[1] if found else ""


def _copies(values: list[Any]) -> list[Any]:
    return list(copy_inputs([each.detach() if isinstance(each, torch.Tensor) else each for each in values]))


def _arguments_in(text: str) -> tuple[str, ...]:
    """The variable behind each argument, which may be a view of it."""
    flat = re.sub(r"reinterpret_tensor\((\w+), \([^=]*?\), \([^=]*?\), [^,()]*\)", r"\1", text)
    return tuple(argument.strip(" )").rpartition("=")[2] for argument in flat.split(","))


def lines_that_write(code: str, launch: Launch, variable: str) -> list[int]:
    """The lines of a kernel that store to that variable's buffer, and those that compute what they store."""
    signature = re.search(r'(?:extern "C".*?|^def \w+)\((.*?)\)', code, re.M | re.S)
    parameters = _PARAMETER.findall(signature[1]) if signature else []
    if variable not in launch.arguments[: len(parameters)]:
        return []
    store = re.compile(rf"(store\w*\(|atomic_add\w*(<.*>)?\(&?|^\s*){parameters[launch.arguments.index(variable)]}\b")
    marked, needed = [], set[str]()
    for number, line in reversed(list(enumerate(code.splitlines(), 1))):
        target = re.match(r"\s*(?:[\w:<>, ]+ )?((?:masked_)?_?tmp\w+) = (.*)", line)
        if store.search(line) and not line.rstrip().endswith((",", "ptr")):
            needed.update(_TEMPORARY.findall(line))
        elif target and target[1] in needed:
            # An accumulator is assigned more than once; any other name is used anew in each loop.
            needed -= set() if "acc" in target[1] or target[1].startswith("_") else {target[1]}
            needed.update(_TEMPORARY.findall(target[2]))
        else:
            continue
        marked.append(number)
    return marked[::-1]
