"""Notes each operator's values in a run, and finds the first value of a right run that a wrong run lacks.

The two runs need not have the same operators. A value is known by its elements alone, so it is found again
after a decomposition, a pass or AOTAutograd has changed how it is made.
"""

import ctypes
import math
import operator
import sys
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from assay.inputs.copies import tensors_in
from assay.pytorch import origins
from assay.pytorch.origins import Origin

# In units of the type's epsilon and of the tensor's norm.
_ROUNDING = {2: 4, 4: 64, 8: 4096}


@dataclass(frozen=True)
class Fingerprint:
    checksum: int
    kind: tuple[torch.dtype, int]
    projections: tuple[float, ...] = ()
    """Of a float tensor. Those of two tensors differ by about the norm of their difference."""
    rounding: float = 0.0

    def is_near(self, other: "Fingerprint") -> bool:
        pairs = zip(self.projections, other.projections, strict=True)
        return bool(self.projections) and all(abs(ours - theirs) <= self.rounding for ours, theirs in pairs)


@dataclass(frozen=True)
class Traced:
    origin: Origin
    inputs: tuple[int, ...]
    """Their checksums."""
    outputs: tuple[Fingerprint, ...]
    is_effect: bool
    """It is seen from outside even if no later operator reads it: a result, a write or a gradient."""


def _fingerprints(tree: Any, projected: bool = True) -> tuple[Fingerprint, ...]:
    plain = (
        t for t in tensors_in(tree) if t.layout == torch.strided and not (t.is_meta or t.is_nested or t.is_quantized)
    )
    with torch.no_grad():
        return tuple(_fingerprint(t, projected) for t in plain if type(t) in (torch.Tensor, torch.nn.Parameter))


def _fingerprint(tensor: torch.Tensor, projected: bool) -> Fingerprint:
    dense = tensor.detach().resolve_conj().resolve_neg().cpu().contiguous()
    kind = dense.dtype, dense.numel()
    checksum = zlib.crc32(
        repr(kind).encode() + ctypes.string_at(dense.data_ptr(), dense.numel() * dense.element_size())
    )
    if not projected or not dense.is_floating_point() or dense.element_size() not in _ROUNDING:
        return Fingerprint(checksum, kind)
    values = dense.double().flatten()
    norm = float(values.nan_to_num(0, 0, 0).norm())
    values = values.nan_to_num(*(factor * (norm + 1) for factor in (3, 5, -7)))
    places = torch.arange(1, len(values) + 1, dtype=torch.float64, device="cpu").square()
    projections = tuple(float((values * (places * math.sqrt(rate)).sin()).sum()) for rate in (2, 3))
    return Fingerprint(
        checksum, kind, projections, norm * torch.finfo(dense.dtype).eps * _ROUNDING[dense.element_size()]
    )


class Tracer:
    def __init__(self, note: Callable[[Traced], None]) -> None:
        self._note = note
        self._hooked: set[Any] = set()

    def run(self, origin: Origin, arguments: Any, call: Callable[[], Any]) -> Any:
        given = tensors_in(arguments)
        before = tuple(each.checksum for each in _fingerprints(given, projected=False))
        result = call()
        made = tensors_in(result)
        is_write = origin.operator.endswith(("_", "setitem")) and bool(given)
        if outputs := _fingerprints(made or given[:is_write]):
            self._note(Traced(origin, before, outputs, is_write))
            self._watch_gradients(origin, [tensor.grad_fn for tensor in made or given[:1]])
        return result

    def ends_with(self, results: Any) -> None:
        checksums = tuple(each.checksum for each in _fingerprints(results, projected=False))
        self._note(Traced(Origin("", None), checksums, (), is_effect=True))

    def _watch_gradients(self, origin: Origin, functions: list[Any]) -> None:
        def note(made: Any, given: Any) -> None:
            inputs = tuple(each.checksum for each in _fingerprints(given, projected=False))
            self._note(Traced(replace(origin, backward=True), inputs, _fingerprints(made), is_effect=True))

        while functions:
            if (function := functions.pop()) and function.next_functions and function not in self._hooked:
                self._hooked.add(function)
                function.register_hook(note)
                functions += [earlier for earlier, _ in function.next_functions]


def run_graph(module: torch.fx.GraphModule, inputs: Sequence[Any], backward: bool, tracer: Tracer | None) -> Any:
    """In eager, node by node."""

    class Interpreter(torch.fx.Interpreter):
        def run_node(self, node: torch.fx.Node) -> Any:
            run = super().run_node
            if (
                not tracer
                or not node.op.startswith("call_")
                or (node.target is operator.getitem and not _is_index(node))
            ):
                return run(node)
            return tracer.run(
                origins.origin_of(node, backward), self.fetch_args_kwargs_from_env(node), lambda: run(node)
            )

    interpreter = Interpreter(module)
    interpreter.extra_traceback = False
    results = interpreter.run(*inputs)
    if tracer:
        tracer.ends_with(results)
    return results


def _is_index(node: torch.fx.Node) -> bool:
    """Whether a `getitem` indexes a tensor, and does not merely pick one of several results."""
    return isinstance(node.all_input_nodes[0].meta.get("example_value"), torch.Tensor)


def traced_subject(subject: Callable[..., Any], tracer: Tracer) -> Callable[..., Any]:
    class Mode(TorchFunctionMode):
        def __torch_function__(self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
            origin = Origin(origins.operator_name(func), _current_line())
            return tracer.run(origin, (args, kwargs), lambda: func(*args, **kwargs or {}))

    def call(*args: Any, **kwargs: Any) -> Any:
        with Mode():
            results = subject(*args, **kwargs)
        tracer.ends_with(results)
        return results

    return call


def _current_line() -> Any:
    frames, modules, frame = [], [], sys._getframe()
    while frame.f_back and (frame.f_code.co_name, frame.f_code.co_filename) != ("call", __file__):
        frames.append((frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name))
        if frame.f_code.co_name == "forward" and isinstance(owner := frame.f_locals.get("self"), torch.nn.Module):
            modules.append(owner)
        frame = frame.f_back
    paths = (path for path, module in modules[-1].named_modules() if module is modules[0]) if modules else ()
    return origins.innermost_line(reversed(frames), next(iter(paths), ""))


def first_lost(right: Sequence[Traced], wrong: Sequence[Traced]) -> Origin | None:
    """The first operator of `right` whose value `wrong` lacks, along with each value from there to a result.

    A value that only rounds differently counts as found, unless nothing else is lost.
    """
    found: dict[Any, list[Fingerprint]] = defaultdict(list)
    checksums: set[Any] = set()
    for step in wrong:
        checksums.update(step.inputs, (value.checksum for value in step.outputs))
        for value in step.outputs:
            found[value.kind].append(value)
    if not checksums:
        return None

    def search(roughly: bool) -> Traced | None:
        first, read, needed = None, set[int](), set[int]()
        for step in reversed(right):
            wanted = (v for v in step.outputs if v.checksum in needed or (step.is_effect and v.checksum not in read))
            lost = (value for value in wanted if value.checksum not in checksums)
            if not step.outputs or any(not (roughly and any(map(value.is_near, found[value.kind]))) for value in lost):
                needed.update(step.inputs)
                first = step if step.outputs else first
            read.update(step.inputs)
        return first

    if lost := search(roughly=True) or search(roughly=False):
        return (_write_that_missed(lost, right, wrong) or lost).origin
    # Each value is there, but an operator may have been given the wrong one.
    return next((step.origin for step in right if step.outputs and _gets_other_inputs(step, wrong)), None)


def _gets_other_inputs(step: Traced, wrong: Sequence[Traced]) -> bool:
    twins = [each for each in wrong if step.origin.line and each.origin == step.origin]
    return bool(twins) and all(each.inputs != step.inputs for each in twins)


def _write_that_missed(lost: Traced, right: Sequence[Traced], wrong: Sequence[Traced]) -> Traced | None:
    """A write may compute the right value, and still not leave it where the next operator reads."""
    earlier = reversed(right[: right.index(lost)])
    writes = (step for step in earlier if step.is_effect and not step.origin.backward)
    write = next((step for step in writes if any(value.checksum in lost.inputs for value in step.outputs)), None)
    return write if write and _gets_other_inputs(lost, wrong) else None
