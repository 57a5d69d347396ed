"""Compares each kernel's outputs with its own part of the graph in eager, on the values that it really got."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch.fx import Node
from torch.fx.node import map_aggregate, map_arg

from assay.backends.inductor import InductorBackend
from assay.check import Check
from assay.explain.launches import Launch, WatchedCall, lines_that_write
from assay.inputs.copies import copy_inputs, tensors_in
from assay.model.errors import CaseError
from assay.model.program import Call, Options, Program
from assay.model.result import Aspect, Result
from assay.protocol.explanation import Culprit, KernelError
from assay.pytorch import eager, lowered
from assay.pytorch.loop_ir import LoopMachine, Unreadable
from assay.pytorch.lowered import NodeName
from assay.pytorch.origins import Origin, operator_name

_UNDEFINED = ("aten.empty", "aten.new_empty", "prims.inductor_seed", "prims.inductor_rand", "prims.inductor_lookup")


@dataclass(frozen=True)
class Suspect:
    name: NodeName
    origin: Origin
    lowering: Culprit


@dataclass(frozen=True)
class Launched:
    """A kernel has started, or with no name, has ended."""

    kernel: str = ""
    code: str = ""
    suspects: tuple[Suspect, ...] = ()


@dataclass(frozen=True)
class WrongKernel:
    kernel: str | None
    is_generated: bool
    code: str
    lines: list[int]
    difference: str
    suspects: tuple[Suspect, ...]
    """The operators between the kernel's inputs and its wrong value, which is the last one's."""
    loops_are_right: bool = False
    """Before scheduling and code generation, they mean what eager computes."""
    badly_lowered: Suspect | None = None
    is_put_off: bool = False
    """They would be right at their operator's place, but come after a write to their input."""


@dataclass(frozen=True)
class RightKernels:
    """No kernel of a graph's call was seen to be wrong."""

    all_compared: bool
    differs: bool = False
    """The results are not those of the whole graph in eager."""
    only_rounds: bool = False
    errors: list[KernelError] = field(default_factory=list)
    trouble: str = ""
    """The traceback of what kept them from being compared."""


def suspect_of(graph: lowered.LoweredGraph, node: Node) -> Suspect:
    return Suspect((graph.number, node.name), graph.origin_of(node), lowered.lowering_of(node))


def examine(call: WatchedCall) -> WrongKernel | RightKernels:
    with torch.no_grad():
        return _Examination(call).run()


class _Examination:
    """Goes through the graph in eager. A value that a kernel got right is replaced by the kernel's own."""

    def __init__(self, call: WatchedCall) -> None:
        self._call = call
        self._graph = call.graph
        self._interpreter = torch.fx.Interpreter(call.graph.module, garbage_collect_values=False)
        self._interpreter.args_iter = iter(copy_inputs(call.inputs))
        self._values = self._interpreter.env
        self._given: set[Node] = set()
        """Those whose values a part of the graph may start from."""
        self._undefined: set[Node] = set()
        self._before_write: dict[Node, torch.Tensor] = {}
        self._checked: dict[Node, tuple[Launch, torch.Tensor]] = {}
        self._all_compared = True

    def run(self) -> WrongKernel | RightKernels:
        for node in self._graph.nodes:
            if node.op != "output":
                self._compute(node)
                if wrong := self._check_buffer(node):
                    return wrong
        for node, actual, variable in self._results():
            if node not in self._undefined and (difference := self._difference(node, actual)):
                return self._blame(node, self._call.last_launch_with(variable), variable, actual, difference)
        return self._right_kernels()

    def _compute(self, node: Node) -> None:
        if node.op != "call_function":
            self._given.add(node)
        if _is_undefined(node) or not self._undefined.isdisjoint(node.all_input_nodes):
            self._undefined.update([node, *eager_writes(node)])
            return
        for written in eager_writes(node):
            self._before_write.setdefault(written, copy_inputs(self._values[written]))
        try:
            self._values[node] = self._interpreter.run_node(node)
        except Exception:  # Some nodes mean something only to a lowering.
            self._undefined.add(node)

    def _check_buffer(self, node: Node) -> WrongKernel | None:
        buffer = self._graph.buffer_of(node)
        if not (versions := self._call.versions.get(buffer or "")) or not buffer:
            return None
        # A kernel may write a buffer twice, and then only the later value can be seen.
        is_final = not self._graph.is_written_after(node, buffer)
        if node in self._undefined:
            if is_final:
                self._all_compared &= _is_undefined(node) and not versions[-1][0].is_generated
                self._undefined.remove(node)
                self._values[node] = versions[-1][1].clone()
                self._given.add(node)
            return None
        if not isinstance(self._values[node], torch.Tensor):
            return None
        close = [each for each in versions if self._is_close(node, each[1])]
        launch, actual = close[0] if close else versions[-1 if buffer in self._graph.lowering.mutated_buffers else 0]
        if not close and (not is_final or (difference := self._difference(node, actual))):
            return self._blame(node, launch, buffer, actual, difference) if is_final else None
        with contextlib.suppress(RuntimeError):  # An expanded tensor takes no write.
            self._values[node].copy_(actual.reshape(self._values[node].shape))
        self._given.add(node)
        self._checked[node] = launch, actual
        return None

    def _results(self) -> Iterator[tuple[Node, torch.Tensor, str]]:
        """Each output and each input after the call, with the node that makes it and its variable."""
        *nodes, output = self._graph.nodes
        for node, actual in zip(output.args[0], self._call.outputs, strict=False):  # type: ignore[arg-type]
            # A write comes with the inputs.
            if isinstance(actual, torch.Tensor) and isinstance(node, Node) and node.op != "placeholder":
                yield node, actual, self._graph.buffer_of(node) or ""
        writers = {written: node for node in nodes for written in eager_writes(node)}
        for node, actual in zip(nodes, self._call.inputs_after, strict=False):
            if isinstance(actual, torch.Tensor):
                writer = writers.get(node, node)
                yield writer if self._values.get(writer) is self._values[node] else node, actual, node.name

    def _part_before(self, end: Node, given: set[Node]) -> list[Node]:
        """The nodes from given values up to this one, in order."""
        part, pending = {end}, list(end.all_input_nodes)
        while pending:
            node = pending.pop()
            if node not in part and node not in given and tensors_in(self._values.get(node)):
                part.add(node)
                pending += node.all_input_nodes
        return [node for node in self._graph.nodes if node in part and node.op == "call_function"]

    def _scale(self, node: Node) -> float:
        """A power of two that takes small values to about 1, where the absolute tolerance hides none."""
        value = self._values[node]
        largest = float(value.nan_to_num(0, 0, 0).abs().max()) if _is_float(value) and value.numel() else 0
        return (
            float(2 ** min(12 if value.element_size() < 4 else 60, -math.frexp(largest)[1])) if 0 < largest < 0.5 else 1
        )

    def _is_close(self, node: Node, actual: torch.Tensor) -> bool:
        """A quick test that spares most values the checker."""
        expected = self._values[node]
        if (actual.dtype, actual.numel()) != (expected.dtype, expected.numel()) or expected.layout != torch.strided:
            return False
        actual = actual.reshape(expected.shape).to(expected.device)
        if not _is_float(expected):
            return torch.equal(actual, expected)
        rtol, atol = eager.default_tolerances(expected.dtype)
        return bool(torch.isclose(actual, expected, rtol, atol / self._scale(node), equal_nan=True).all())

    def _difference(self, node: Node, actual: torch.Tensor) -> str:
        """How the value differs from eager's beyond rounding, if it does."""
        if self._is_close(node, actual):
            return ""
        expected = self._values[node]
        actual = actual.reshape(expected.shape) if actual.numel() == expected.numel() else actual
        part = self._part_before(node, self._given)
        subject, starts = _as_function(part, node)
        rewritten = {written for each in part for written in eager_writes(each)}
        inputs = [self._before_write[start] if start in rewritten else self._values[start] for start in starts]
        # A write since then may have changed what the part starts from.
        if not part or not self._is_close(node, subject(*copy_inputs(inputs))):
            subject, inputs = torch.clone, [expected]
        if actual.dtype == expected.dtype and not _differs(
            subject, inputs, actual.to(expected.device), self._scale(node)
        ):
            return ""
        return _describe(actual.to(expected.device), expected)

    def _blame(self, node: Node, launch: Launch | None, variable: str, actual: torch.Tensor, how: str) -> WrongKernel:
        part = self._part_before(node, self._given)
        code = self._call.code_of(launch) if launch else ""
        wrong = WrongKernel(
            kernel=launch.kernel if launch else None,
            is_generated=bool(launch and launch.is_generated),
            code=code,
            lines=lines_that_write(code, launch, variable) if launch else [],
            difference=f"{variable or node.name} {how}",
            suspects=tuple(suspect_of(self._graph, each) for each in part),
        )
        try:
            return self._read_loops(wrong, part, actual) if part else wrong
        except Unreadable:
            return wrong

    def _read_loops(self, wrong: WrongKernel, part: list[Node], actual: torch.Tensor) -> WrongKernel:
        """The lowering is to blame if the loops mean what the kernel computed, and not what eager did."""
        if not wrong.is_generated and len(part) > 1:
            return wrong  # Eager's kernel has no loops, and what it was given has not been checked.
        machine = LoopMachine(self._graph, self._sizes(), self._known_buffer)
        meant = {}
        for node in part[:-1]:
            with contextlib.suppress(Unreadable):
                meant[node] = machine.value_of(self._graph.nodes[node])
        meant[part[-1]] = last = machine.value_of(self._graph.nodes[part[-1]])
        if not self._difference(part[-1], last):
            stored = machine.value_stored_in(buffer) if (buffer := self._graph.buffer_of(part[-1])) else None
            if stored is None or not self._difference(part[-1], stored):
                return replace(wrong, loops_are_right=True)
            return replace(wrong, is_put_off=_is_about(stored.flatten(), actual.cpu().flatten()))
        if last.numel() != actual.numel() or not _is_about(last.flatten(), actual.cpu().flatten()):
            return wrong
        first = next(
            node
            for node, value in meant.items()
            if (node not in self._before_write and self._difference(node, value)) or node is part[-1]
        )
        return replace(wrong, badly_lowered=suspect_of(self._graph, first))

    def _known_buffer(self, name: str) -> torch.Tensor | None:
        lowering = self._graph.lowering
        inputs = dict(zip(lowering.graph_inputs, self._call.inputs, strict=False)) | lowering.constants
        if name in inputs:
            return inputs[name]  # type: ignore[no-any-return]
        buffer, versions = lowering.name_to_buffer[name], self._call.versions.get(name)
        is_right = (
            any(self._graph.buffer_of(node) == name for node in self._given) and name not in lowering.mutated_buffers
        )
        return versions[0][1] if versions and (is_right or buffer.is_extern()) else None

    def _sizes(self) -> dict[str, int]:
        sizes = dict(self._call.sizes)
        for node, value in zip(self._graph.nodes, self._call.inputs, strict=False):
            traced = node.meta.get("val")
            if isinstance(traced, torch.Tensor) and traced.layout == torch.strided:
                sizes |= dict(
                    zip(map(str, (*traced.shape, *traced.stride())), (*value.shape, *value.stride()), strict=True)
                )
            elif isinstance(traced, torch.SymInt):
                sizes[str(traced)] = value
        return sizes

    def _right_kernels(self) -> RightKernels:
        results = [(node, actual) for node, actual, _ in self._results() if node.op == "call_function"]
        if not self._all_compared or any(node in self._undefined or _is_undefined(node) for node in self._graph.nodes):
            return RightKernels(all_compared=False)
        plain, wide = (self._run_alone(convert) for convert in (lambda value: value, eager.widen))
        errors: dict[int, KernelError] = {}
        for node, (launch, actual) in self._checked.items():
            if _is_float(actual) and actual.numel() and node in wide and node in plain:
                ours, theirs = _error(actual, wide[node]), _error(plain[node], wide[node])
                known = errors.get(launch.number, KernelError(launch.kernel, 0, 0))
                errors[launch.number] = KernelError(launch.kernel, max(ours, known.compiled), max(theirs, known.eager))
        differing = [(node, actual) for node, actual in results if not _is_about(actual, plain.get(node, actual), 0)]
        placeholders = dict(zip(self._graph.nodes, self._call.inputs, strict=False))
        only_rounds = True
        for node, actual in differing:
            subject, starts = _as_function(self._part_before(node, set()), node)
            inputs = [placeholders.get(start, self._values[start]) for start in starts]
            only_rounds = only_rounds and not _differs(subject, inputs, actual, 1)
        return RightKernels(True, bool(differing), only_rounds, [errors[number] for number in sorted(errors)])

    def _run_alone(self, convert: Callable[[Any], Any]) -> dict[Node, Any]:
        """The graph's values with no kernel's among them, as far as it gets with each argument converted."""
        values = dict(zip(self._graph.nodes, map(convert, copy_inputs(self._call.inputs)), strict=False))
        with contextlib.suppress(Exception):
            for node in self._graph.nodes:
                if node.op == "get_attr":
                    values[node] = self._values[node]
                elif node.op == "call_function" and callable(node.target):
                    args, kwargs = map_aggregate(map_arg((node.args, node.kwargs), values.__getitem__), convert)
                    values[node] = node.target(*args, **kwargs)
        return values


def eager_writes(node: Node) -> list[Node]:
    """The arguments that an operator such as `copy_` writes to."""
    is_write = node.op == "call_function" and operator_name(node.target).endswith("_")
    return node.all_input_nodes[:1] if is_write and isinstance(node.args[0], Node) else []


def _is_undefined(node: Node) -> bool:
    """Whether eager need not give the value that the kernel got."""
    if node.op != "call_function":
        return False
    name = operator_name(node.target)
    # Attention has the tag for its dropout, which is mostly off.
    is_random = torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ()) and "attention" not in name
    return is_random or name.startswith(_UNDEFINED)


def _is_float(tensor: torch.Tensor) -> bool:
    return tensor.is_floating_point() and tensor.element_size() > 1


def _is_about(one: torch.Tensor, other: torch.Tensor, tolerance: float = 1e-2) -> bool:
    if one.shape != other.shape or not _is_float(one):
        return torch.equal(one, other)
    atol = tolerance * float(other.nan_to_num(0, 0, 0).double().abs().mean().nan_to_num())
    return torch.allclose(one.double(), other.double(), tolerance, atol, equal_nan=True)


def _error(values: torch.Tensor, exact: torch.Tensor) -> float:
    errors = (values.reshape(exact.shape).double() - exact).abs().nan_to_num(0, 0, 0)
    return float(errors.max()) / (float(exact.nan_to_num(0, 0, 0).abs().max()) or 1)


def _describe(actual: torch.Tensor, expected: torch.Tensor) -> str:
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"is {actual.dtype} {list(actual.shape)}, but eager gives {expected.dtype} {list(expected.shape)}"
    wide = torch.complex128 if actual.is_complex() else torch.float64
    differs = (actual != expected) & ~(actual.isnan() & expected.isnan())
    gaps = torch.where(differs, 1 + (actual.to(wide) - expected.to(wide)).abs().nan_to_num(math.inf), 0)
    at = tuple(map(int, torch.unravel_index(gaps.argmax(), gaps.shape)))
    ours, theirs = (f"{x[at].item():.9g}" if x.is_floating_point() else str(x[at].item()) for x in (actual, expected))
    return f"at {list(at)} is {ours}, but eager gives {theirs} for the same inputs"


@dataclass(frozen=True)
class _Value:
    """Stands for a node, since the checker would look through a node at the whole graph."""

    place: int


def _as_function(part: Sequence[Node], end: Node) -> tuple[Callable[..., Any], list[Node]]:
    """It takes the values of the returned nodes, and gives that of `end`."""
    inside = set(part)
    starts = list(dict.fromkeys(each for node in part for each in node.all_input_nodes if each not in inside))
    places = {node: _Value(at) for at, node in enumerate([*starts, *part])}
    steps: list[Any] = [(node.target, *map_arg((node.args, node.kwargs), places.__getitem__)) for node in part]  # type: ignore[arg-type]
    last = places.get(end, _Value(0)).place

    def run(*inputs: Any) -> Any:
        values = list(inputs)
        for target, *arguments in steps:
            args, kwargs = map_aggregate(arguments, lambda x: values[x.place] if isinstance(x, _Value) else x)
            values.append(target(*args, **kwargs))
        return values[last]

    return run, starts


@dataclass(frozen=True)
class Given:
    """For the checker, code that is compiled already."""

    call: Callable[..., Any]

    def failed_guards(self) -> list[str]:
        return []


def _differs(subject: Callable[..., Any], inputs: Sequence[Any], actual: torch.Tensor, scale: float) -> bool:
    """What the one checker says, with all that it allows for rounding."""

    def forms(value: torch.Tensor) -> list[torch.Tensor]:
        if value.is_floating_point() or value.is_complex():
            return [value * scale if scale != 1 else value.clone()]
        # An integer that rounding decides is not compared at all, but a float is held to how far rounding moves it.
        return [value.clone(), value.double()]

    calls = [Call("", tuple(inputs), invented=True)]
    program = Program(lambda *args: forms(subject(*args)), calls, actual.device.type, dynamic=False, grad_enabled=False)
    backend, result = InductorBackend(), Result()
    with backend.recorder.also_to(result.add), contextlib.suppress(CaseError):
        Check(program, backend, Options(dry_run=False), Given(lambda *_: forms(actual))).finish()
    aspects = (Aspect.VALUES, Aspect.DTYPE, Aspect.SHAPE)
    return any(each.aspect in aspects and not each.subject.endswith("after the call") for each in result.findings)
