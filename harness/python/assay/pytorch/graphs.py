"""The graph that Dynamo makes of a subject: its operations as the user wrote them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from assay.pytorch import compiler


@dataclass
class Traced:
    graph: torch.fx.Graph
    calls: list[Sequence[Any]] = field(default_factory=list)
    """Values for the placeholders: the arguments' tensors and sizes, parameters and buffers."""


class Tracer:
    """Call `call` as the subject. It runs in eager, and `graphs` holds what went through each graph."""

    def __init__(self, subject: Callable[..., Any], dynamic: bool | None, keep: Callable[[Sequence[Any]], Any]) -> None:
        """`keep` copies a graph's inputs, before it may write to them."""
        self.graphs: list[Traced] = []
        self._keep = keep
        self._compiled = compiler.Compiled(subject, {"backend": self._record, "dynamic": dynamic, "fullgraph": True})

    def call(self, *args: Any, **kwargs: Any) -> Any:
        # A float would else become a tensor that only Inductor's passes turn back.
        with compiler.patched({"dynamo.specialize_float": True}):
            return self._compiled.call(*args, **kwargs)

    def _record(self, module: torch.fx.GraphModule, _examples: Any) -> Callable[..., Any]:
        self.graphs.append(traced := Traced(module.graph))

        def run(*values: Any) -> Any:
            traced.calls.append(self._keep(values))
            return module(*values)

        return run


def size_source(size: torch.fx.Node, placeholders: Sequence[torch.fx.Node]) -> tuple[torch.fx.Node, str] | None:
    """A tensor among the placeholders that has this symbolic integer, and how to read it: ".shape[1]"."""
    symbol = size.meta.get("example_value")
    for placeholder in placeholders if isinstance(symbol, torch.SymInt) else ():
        tensor = placeholder.meta.get("example_value")
        if isinstance(tensor, torch.Tensor) and tensor.layout == torch.strided:
            readings = [(f".shape[{dim}]", extent) for dim, extent in enumerate(tensor.shape)]
            readings += [(f".stride({dim})", stride) for dim, stride in enumerate(tensor.stride())]
            for reading, value in readings:
                if isinstance(value, torch.SymInt) and value.node.expr == symbol.node.expr:  # type: ignore[union-attr]
                    return placeholder, reading
    return None


def operator_path(function: Any) -> str | None:
    """ "torch.ops.aten.add.Tensor", if it is such an operator."""
    if isinstance(function, torch._ops.OpOverload | torch._ops.OpOverloadPacket):
        return f"torch.ops.{function}"
    return None
