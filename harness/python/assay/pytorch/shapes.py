"""Which sizes of a call's arguments the compiler kept symbolic."""

from dataclasses import dataclass, field
from typing import Any

import sympy
import torch

from assay.pytorch.patches import private


@dataclass(frozen=True)
class SymbolicInput:
    """A tensor, or with no strides an integer, in terms of the graph's symbols."""

    sizes: list[sympy.Expr]
    strides: list[sympy.Expr] | None


@dataclass(frozen=True)
class SymbolicShapes:
    arguments: dict[str, SymbolicInput]
    """By the path in `(args, kwargs)` that `eager.named_leaves` gives."""
    pinned: set[sympy.Symbol]
    """Those that a tensor which is no argument has too."""
    guards: list[sympy.Basic] = field(default_factory=list)
    """What the graph takes for granted of the symbols."""


def traced_inputs() -> list[Any]:
    """The inputs of the graph that is being compiled, for `read_shapes` once all its guards are known."""
    context = private("torch._guards:TracingContext").try_get()
    return list(getattr(context and context.fake_mode.shape_env, "tracked_fakes", None) or ())


def read_shapes(inputs: list[Any]) -> SymbolicShapes:
    shapes = SymbolicShapes({}, set(), _guards(inputs))
    for tracked in inputs:
        fake, source = tracked.fake, tracked.source
        if isinstance(fake, torch.Tensor) and fake.layout == torch.strided and not fake.is_nested:
            found = SymbolicInput([*map(_expression, fake.shape)], [*map(_expression, fake.stride())])
        elif isinstance(fake, torch.SymInt):
            found = SymbolicInput([_expression(fake)], None)
        else:
            continue
        name = source.name() if callable(source.name) else source.name
        if name.startswith(("L['args']", "L['kwargs']")):
            shapes.arguments[name.replace("L['args']", "[0]").replace("L['kwargs']", "[1]")] = found
        else:
            shapes.pinned.update(*(size.free_symbols for size in found.sizes))
    return shapes


def _guards(inputs: list[Any]) -> list[sympy.Basic]:
    sizes = (size for tracked in inputs for size in getattr(tracked.fake, "shape", [tracked.fake]))
    environment = next((size.node.shape_env for size in sizes if isinstance(size, torch.SymInt)), None)
    return [environment.replace(guard.expr) for guard in environment.guards] if environment else []


def _expression(size: int | torch.SymInt) -> sympy.Expr:
    return size.node.expr if isinstance(size, torch.SymInt) else sympy.Integer(size)
