"""Where an operator comes from in the user's code, and where a part of the compiler is defined."""

import functools
import inspect
import linecache
import operator
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import torch

from assay.protocol.explanation import Culprit, UserLine

_TORCH = os.path.dirname(torch.__file__) + os.sep
_ASSAY = os.path.dirname(os.path.dirname(__file__)) + os.sep
# The models and operators of the suites stand for a user's.
_SUITES = (_ASSAY + "sources/suites/", _TORCH + "testing/")
_FRAME = re.compile(r'File "(.+)", line (\d+), in (\S+)')


@dataclass(frozen=True)
class Origin:
    """An operator of some graph."""

    operator: str
    line: UserLine | None
    backward: bool = False


def origin_of(node: torch.fx.Node, backward: bool = False) -> Origin:
    is_gradient = backward or node.meta.get("partitioner_tag") == "is_backward"
    source = node.args[0] if node.target is operator.getitem else None
    # One of several results, as against an index into a tensor.
    is_pick = isinstance(source, torch.fx.Node) and isinstance(source.meta.get("val"), tuple | list)
    target = source.target if is_pick and isinstance(source, torch.fx.Node) else node.target
    return Origin(operator_name(target), line_of(node.meta), is_gradient)


def line_of(meta: Mapping[str, Any]) -> UserLine | None:
    """From a node's metadata. A gradient's node has the stack of its forward operator."""
    frames = [(file, int(line), name) for file, line, name in _FRAME.findall(meta.get("stack_trace") or "")]
    modules = list((meta.get("nn_module_stack") or meta.get("fwd_nn_module_stack") or {}).values())
    return innermost_line(frames, _module_path(str(modules[-1][0])) if modules else "")


def innermost_line(frames: Iterable[tuple[str, int, str]], module: str = "") -> UserLine | None:
    """`frames` has each file, line and function, the outermost first."""
    for file, line, function in reversed(list(frames)):
        if file.startswith(_SUITES) or not file.startswith((_TORCH, _ASSAY, "<frozen", "<eval_with_key")):
            function = re.sub(r"^(torch_dynamo_resume_in_)+(.*?)(_at_\d+)+$", r"\2", function)
            path = file if file.startswith("<") else os.path.abspath(file)
            return UserLine(path, line, linecache.getline(file, line).strip(), function, module)
    return None


def _module_path(expression: str) -> str:
    """ "L['self']._modules['layers'][3].norm" is "layers.3.norm"."""
    rest = re.sub(r"^(getattr\()*([LG]\[[^]]*\])?", "", expression)
    words = [word for word in re.findall(r"\w+", rest) if word not in ("_modules", "_orig_mod", "__self__")]
    return ".".join(words[words[:1] == ["subject"] :])


def operator_name(target: Any) -> str:
    """ "aten.add", for any overload, function or method of that name."""
    if isinstance(target, torch._ops.OpOverload | torch._ops.OpOverloadPacket):
        return str(getattr(target, "overloadpacket", target))
    name = target if isinstance(target, str) else str(getattr(target, "__name__", type(target).__name__))
    bare = name.strip("_") if name.startswith("__") else name
    bare = {"truediv": "div", "radd": "add", "rmul": "mul", "iadd": "add_", "imul": "mul_"}.get(bare, bare)
    return f"aten.{bare}" if bare and hasattr(torch.ops.aten, bare) else bare


def definition_of(name: str, function: Any) -> Culprit:
    """Looks through partial applications and decorators. A wrapper from outside PyTorch is what was meant."""
    code = None
    for _ in range(16):
        if isinstance(function, functools.partial):
            function = function.func
            continue
        function = getattr(function, "__func__", function)
        if not inspect.isfunction(function):
            function = inspect.getattr_static(type(function), "__call__", None)
        if not inspect.isfunction(function):
            break
        code = function.__code__
        if not code.co_filename.startswith(_TORCH) or not hasattr(function, "__wrapped__"):
            break
        function = function.__wrapped__
    return Culprit(name, code.co_filename, code.co_firstlineno) if code else Culprit(name)
