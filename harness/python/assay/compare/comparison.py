"""Compares what compiled code did with what eager did."""

from typing import Any

import torch

import assay_native
from assay.compare.reference_runs import ReferenceRuns
from assay.compare.snapshot import Snapshot
from assay.compare.values import as_tensor, flat_doubles, measure_excess
from assay.model.program import Program
from assay.model.result import Aspect, Difference, Finding, Kind, Mismatch
from assay.pytorch import eager


def _differs(name: str, aspect: Aspect, message: str, elements: Mismatch | None = None) -> Finding:
    return Finding(Kind.MISMATCH, message, mismatch=elements, aspect=aspect, subject=name)


def compare(program: Program, actual: Snapshot, expected: Snapshot, references: ReferenceRuns) -> list[Finding]:
    if actual.keys() != expected.keys():
        extra, missing = (", ".join(sorted(a.keys() - b.keys())) for a, b in ((actual, expected), (expected, actual)))
        message = f"the results differ in structure: {extra or 'nothing'} in place of {missing or 'nothing'}"
        return [_differs("", Aspect.STRUCTURE, message)]
    found = (_compare_value(program, name, actual[name], expected[name], references) for name in expected)
    return [mismatch for mismatch in found if mismatch]


def _compare_value(
    program: Program, name: str, actual: Any, expected: Any, references: ReferenceRuns
) -> Finding | None:
    if isinstance(expected, torch.Tensor) and isinstance(actual, torch.Tensor):
        for aspect, what, ours, theirs in (
            (Aspect.DTYPE, "dtype", actual.dtype if program.exact_dtype else expected.dtype, expected.dtype),
            (Aspect.SHAPE, "shape", list(actual.shape), list(expected.shape)),
            (Aspect.STRUCTURE, "device", actual.device, expected.device),
        ):
            if ours != theirs:
                return _differs(name, aspect, f"{name} has {what} {ours}, but eager gives {theirs}")
        return _compare_elements(program, name, actual.to(expected.dtype), expected, references)
    if type(actual) is not type(expected):
        return _differs(
            name,
            Aspect.STRUCTURE,
            f"{name} is of type {type(actual).__name__}, but eager gives {type(expected).__name__}",
        )
    if isinstance(expected, float | complex):
        return _compare_elements(program, name, as_tensor(actual), as_tensor(expected), references)
    if hasattr(expected, "__array__"):
        return _compare_value(program, name, torch.as_tensor(actual), torch.as_tensor(expected), references)
    if hasattr(expected, "__dict__") and not callable(expected):
        # A dataclass or the like, whose own `==` is identity or fails on tensors.
        fields = [dict(eager.named_leaves(vars(value))) for value in (actual, expected)]
        named = [{f"{name}{path}": leaf for path, leaf in leaves.items()} for leaves in fields]
        return next(iter(compare(program, named[0], named[1], references)), None)
    return (
        None
        if actual == expected
        else _differs(name, Aspect.VALUES, f"{name} is {actual!r}, but eager gives {expected!r}")
    )


def _compare_elements(
    program: Program, name: str, actual: torch.Tensor, expected: torch.Tensor, references: ReferenceRuns
) -> Finding | None:
    rtol, atol = _tolerances(program, name, expected.dtype)
    excess = measure_excess(actual, expected, rtol, atol) if program.compare_values else None
    if excess is None:
        return None
    if (draws := references.random_draws(name)) is not None:
        return _compare_range(name, flat_doubles(actual), draws)
    excess.masked_fill_(references.tolerated_elements(name, actual, expected, excess > 0, rtol, atol), 0)
    if not (count := int(excess.count_nonzero())):
        return None
    ours, theirs = (values.to_dense().reshape(-1) for values in (actual, expected))
    places = excess.topk(min(count, 5)).indices
    worst = [
        Difference(list(map(int, torch.unravel_index(at, expected.shape))), _to_text(theirs[at]), _to_text(ours[at]))
        for at in places
    ]
    picture = assay_native.draw_differences(
        excess.data_ptr(), excess.numel(), expected.shape[-1] if expected.dim() else 1
    )
    return _differs(
        name,
        Aspect.VALUES,
        f"{name} differs in {count} of {excess.numel()} elements; "
        f"at {worst[0].index} eager gives {worst[0].expected} and compiled {worst[0].actual}",
        Mismatch(name, count, rtol, atol, list(expected.shape), worst, picture),
    )


def _compare_range(name: str, values: torch.Tensor, draws: torch.Tensor) -> Finding | None:
    """Inductor has a generator of its own, so random values can only be held to eager's range."""
    finite = draws[draws.isfinite()]
    if not finite.numel():
        return None
    low, high = float(finite.min()), float(finite.max())
    margin = (high - low) / 2
    inside = (values >= low - margin) & (values <= high + margin)
    if finite.numel() < draws.numel():
        inside |= ~values.isfinite()
    # A heavy tail puts a few values far out.
    if (outside := int((~inside).sum())) > max(3, values.numel() // 100):
        return _differs(
            name,
            Aspect.DISTRIBUTION,
            f"{name} is random, and {outside} of its values lie far outside eager's [{low:g}, {high:g}]",
        )
    always_varied = bool(((draws != draws[:, :1]).sum(1) >= 20).all())
    if always_varied and bool((values == values[0]).all()):
        return _differs(name, Aspect.DISTRIBUTION, f"{name} is random, but all its values are {float(values[0]):g}")
    return None


def _tolerances(program: Program, name: str, dtype: torch.dtype) -> tuple[float, float]:
    if not (dtype.is_floating_point or dtype.is_complex):
        return 0.0, 0.0
    rtol, atol = eager.default_tolerances(dtype)
    stated = [(program.rtol, program.atol)]
    if name.startswith("gradient"):
        stated.append((program.gradient_rtol, program.gradient_atol))
    for relative, absolute in stated:
        rtol, atol = rtol if relative is None else relative, atol if absolute is None else absolute
    return rtol, atol


def _to_text(element: torch.Tensor) -> str:
    value = element.item()
    return f"{value:.9g}" if element.is_floating_point() and element.dtype != torch.float64 else str(value)
