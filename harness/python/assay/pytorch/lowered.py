"""A graph together with what Inductor has lowered each of its nodes to."""

import functools
import itertools
import types
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import torch
from torch.fx import Node

from assay.protocol.explanation import Culprit
from assay.pytorch import origins
from assay.pytorch.patches import Patches, private

NodeName = tuple[int, str]
"""The number of a graph, in the order of lowering, and a node's name in it."""

Wrapper = Callable[[list[Any]], Any]
"""The function of Inductor's that calls a graph's kernels."""


@dataclass(frozen=True)
class Lowered:
    result: Any
    content: Any
    """What its boxes held then. A later write may put something else there."""
    operations: int
    """How many the graph had by then."""


class LoweredGraph:
    def __init__(self, number: int, lowering: Any) -> None:
        self.number = number
        self.lowering = lowering
        self.module: torch.fx.GraphModule = lowering.module
        self.is_backward = bool(getattr(lowering, "is_backward", False))
        self.nodes: dict[Node, Lowered] = {}
        self.wrapper_file = ""

    def buffer_of(self, node: Node) -> str | None:
        """The wrapper's variable that holds the node's value, if there is one."""
        lowered, ir = self.nodes[node], private("torch._inductor.ir")
        now = unboxed(lowered.result)
        is_same = now is lowered.content or getattr(now, "data", None) is lowered.content
        if isinstance(now, ir.Buffer) and is_same and now.name:
            return str(now.get_name())
        return self._copies.get(node)

    @functools.cached_property
    def _copies(self) -> dict[Node, str]:
        """A value that is stored only as a copy, such as for one of eager's kernels."""
        ir = private("torch._inductor.ir")
        loops = ((node, each.content) for node, each in self.nodes.items() if type(each.content) is ir.Pointwise)
        bodies = {(id(content.inner_fn), tuple(content.ranges)): node for node, content in loops}
        return {
            node: buffer.get_name()
            for buffer in self.lowering.buffers
            if isinstance(buffer, ir.ComputedBuffer) and type(buffer.data) is ir.Pointwise
            if type(buffer.layout) in (ir.FixedLayout, ir.FlexibleLayout)
            if (node := bodies.get((id(buffer.data.inner_fn), tuple(buffer.data.ranges))))
        }

    def is_written_after(self, node: Node, buffer: str) -> bool:
        later = self.lowering.operations[self.nodes[node].operations :]
        return any(buffer in output.get_mutation_names() for each in later for output in each.get_outputs())

    def nodes_behind(self, buffers: Collection[str]) -> list[Node]:
        """Those that went into these buffers, in the graph's order."""
        known = self.lowering.name_to_buffer
        found = {node for name in buffers if name in known for node in known[name].origins}
        return [node for node in self.nodes if node in found and node.op == "call_function"]

    def origin_of(self, node: Node) -> origins.Origin:
        return origins.origin_of(node, self.is_backward)


def unboxed(value: Any) -> Any:
    while isinstance(value, private("torch._inductor.ir:MutableBox")):
        value = value.data
    return value


def lowering_of(node: Node) -> Culprit:
    name = f"the lowering of {origins.operator_name(node.target)}"
    return origins.definition_of(name, private("torch._inductor.lowering:lowerings").get(node.target, node.target))


def watch_lowering(
    patches: Patches,
    on_error: Callable[[LoweredGraph, Node], None],
    on_wrapper: Callable[[LoweredGraph, Wrapper], Wrapper],
    apart: Collection[NodeName] = (),
    in_eager: Collection[NodeName] = (),
) -> None:
    """`on_wrapper` returns what is called in the wrapper's place.

    Args:
        apart: each of these gets a loop and a buffer of its own.
        in_eager: these are not lowered, but call eager's kernel.
    """
    owner, ir = "torch._inductor.graph:GraphLowering", private("torch._inductor.ir")
    run_node, compile_to_module = (private(f"{owner}.{name}") for name in ("run_node", "compile_to_module"))
    graphs: dict[int, LoweredGraph] = {}
    numbers = itertools.count()
    current: list[NodeName] = []

    def lower(lowering: Any, node: Node) -> Any:
        if id(lowering) not in graphs:
            graphs[id(lowering)] = LoweredGraph(next(numbers), lowering)
        graph = graphs[id(lowering)]
        current[:] = [(graph.number, node.name)]
        try:
            result = run_node(lowering, node)
        except Exception:
            on_error(graph, node)
            raise
        if (graph.number, node.name) in apart and isinstance(result, ir.TensorBox):
            if isinstance(unboxed(result), ir.Loops):
                result.realize()
            if isinstance(buffer := unboxed(result), ir.Buffer):
                lowering.no_fuse_buffer_names.add(buffer.get_name())
                lowering.never_reuse_buffers.add(buffer.get_name())
        graph.nodes[node] = Lowered(result, unboxed(result), len(lowering.operations))
        return result

    def load(lowering: Any) -> Any:
        module = compile_to_module(lowering)
        if lowering.cpp_wrapper or not (graph := graphs.get(id(lowering))):
            return module
        graph.wrapper_file = module.__file__
        # A copy, since graphs with equal code share their module.
        return types.SimpleNamespace(**{**vars(module), "call": on_wrapper(graph, module.call)})

    def is_disabled(_backend: str, subsystem: str, *_details: Any) -> bool:
        return subsystem == "lowerings" and current[0] in in_eager

    patches.replace(owner, "run_node", lower)
    patches.replace(owner, "compile_to_module", load)
    if in_eager:
        bisector = "torch._inductor.compiler_bisector:CompilerBisector"
        patches.replace(bisector, "disable_subsystem", staticmethod(is_disabled))
