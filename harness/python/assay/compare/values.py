"""How far the elements of two tensors are apart, for any dtype, layout and device."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch

import assay_native
from assay.model.result import Difference, Mismatch
from assay.pytorch import eager, tensors

# An absolute tolerance never covers more of an element than this, so that no element may lose all its digits.
_LARGEST_SHARE = 2.0**-6
# That of `torch.testing` is 1e-7, which would pass a float64 that was computed in float32.
_DOUBLE_TOLERANCE = 1e-12
_SAMPLE = 1024
_WORST = 5


@dataclass(frozen=True)
class Tolerance:
    """See harness/compare/differences.hpp."""

    rtol: float = 0
    atol: float = 0
    share: float = math.inf
    floor: float = 0

    @staticmethod
    def of(expected: torch.Tensor, rtol: float | None = None, atol: float | None = None) -> "Tolerance":
        """That of `torch.testing`. Unless a test states one, its absolute part shrinks with the values."""
        if not is_inexact(expected):
            return Tolerance()
        relative, absolute = eager.default_tolerances(expected.dtype)
        if rtol is not None or atol is not None:
            return Tolerance(relative if rtol is None else rtol, absolute if atol is None else atol)
        if expected.dtype.to_real() == torch.float64:
            relative = absolute = _DOUBLE_TOLERANCE
        sizes = sample_of(expected, _SAMPLE).abs()
        sizes = sizes[(sizes > 0) & sizes.isfinite()]
        typical = min(1.0, float(sizes.median())) if len(sizes) else 1.0
        limits = torch.finfo(expected.dtype)
        # Kernels may flush denormals, except in float16, where they are ordinary values.
        floor = limits.tiny * (limits.eps if expected.dtype == torch.float16 else limits.bits > 8)
        return Tolerance(relative, absolute * typical, _LARGEST_SHARE, floor)


def is_inexact(tensor: torch.Tensor) -> bool:
    return tensor.is_floating_point() or tensor.is_complex()


def as_tensor(value: Any) -> torch.Tensor | None:
    """A tensor or a Python number as a dense tensor. None for anything else."""
    if isinstance(value, float | complex | int) and (not isinstance(value, int) or abs(value) < 2**63):
        dtype = torch.float64 if isinstance(value, float) else torch.complex128 if isinstance(value, complex) else None
        return torch.tensor(value, dtype=dtype, device="cpu")
    if not isinstance(value, torch.Tensor) or value.is_meta:
        return None
    plain = tensors.unwrapped(value)
    return plain.dequantize() if plain.is_quantized else plain.to_dense().resolve_conj().resolve_neg()


def sample_of(tensor: torch.Tensor, most: int) -> torch.Tensor:
    """Evenly spaced elements, as float64 on the CPU. Of a complex tensor, their magnitudes."""
    if tensor.numel() > most:
        places = torch.arange(most, device=tensor.device) * ((tensor.numel() - 1) // (most - 1))
        tensor = tensor[torch.unravel_index(places, tensor.shape)]
    return flat_doubles(tensor)


def flat_doubles(tensor: torch.Tensor) -> torch.Tensor:
    """On the CPU. A complex tensor gives its magnitudes."""
    dense = tensor.to_dense().cpu()
    return (dense.abs() if dense.is_complex() else dense).double().contiguous().view(-1)


def differing(
    actual: torch.Tensor, expected: torch.Tensor, tolerance: Tolerance, slack: torch.Tensor | None = None
) -> torch.Tensor:
    """Which elements differ, as booleans on their device. `slack` is a further absolute tolerance for each element."""
    differs = torch.empty(expected.shape, dtype=torch.bool, device=expected.device)
    for part, *operands in tensors.pieces(differs, actual, expected, *([] if slack is None else [slack])):
        part.copy_((_excess(tolerance, *operands) > 0).view(part.shape))
    return differs


def count_of(marks: torch.Tensor) -> int:
    """In pieces, as a GPU widens booleans to 64 bits to count them."""
    return sum(int(part.count_nonzero()) for (part,) in tensors.pieces(marks))


def excess_on_device(
    tolerance: Tolerance, actual: torch.Tensor, expected: torch.Tensor, slack: torch.Tensor | None = None
) -> torch.Tensor:
    """The rule of `measure_excess` in PyTorch's operators, since a GPU's large results take minutes on the CPU."""
    ours, theirs = actual.double(), expected.double()
    size, apart = theirs.abs(), (ours - theirs).abs_()
    absolute = tolerance.atol if math.isinf(tolerance.share) else (tolerance.share * size).clamp_(max=tolerance.atol)
    allowed = size.mul_(tolerance.rtol).add_(absolute).clamp_(min=tolerance.floor)
    allowed = allowed if slack is None else allowed.fmax(slack.double())
    excess = torch.where(allowed > 0, apart / allowed, apart).masked_fill_(apart <= allowed, 0)
    excess.masked_fill_(~(ours.isfinite() & theirs.isfinite()), math.inf)
    return excess.masked_fill_((ours == theirs) | (actual.isnan() & expected.isnan()), 0).reshape(-1)


def relative_distance(one: torch.Tensor, other: torch.Tensor) -> float:
    """The squares of the differences, over those of the values."""
    apart = size = 0.0
    for parts in tensors.pieces(one, other):
        stays = all(part.is_cuda and part.is_floating_point() for part in parts)
        ours, theirs = ((part.double() if stays else flat_doubles(part)).nan_to_num(0, 0, 0) for part in parts)
        apart, size = apart + float((ours - theirs).square().sum()), size + float(ours.square().sum())
    return apart / size if size else 0


def describe(
    name: str, actual: torch.Tensor, expected: torch.Tensor, differs: torch.Tensor, tolerance: Tolerance
) -> Mismatch:
    worst = []
    for _, place in sorted(_candidates(actual, expected, differs, tolerance), key=lambda each: -each[0])[:_WORST]:
        index = tuple(map(int, torch.unravel_index(torch.tensor(place), expected.shape)))
        worst.append(Difference(list(index), _to_text(expected[index]), _to_text(actual[index])))
    marks = differs.cpu()
    picture = assay_native.draw_differences(
        marks.data_ptr(), marks.numel(), expected.shape[-1] if expected.dim() else 1
    )
    return Mismatch(name, count_of(differs), tolerance.rtol, tolerance.atol, list(expected.shape), worst, picture)


def _candidates(
    actual: torch.Tensor, expected: torch.Tensor, differs: torch.Tensor, tolerance: Tolerance
) -> Iterator[tuple[float, int]]:
    """The excess and the flat index of the worst elements of each piece."""
    start = 0
    for part, ours, theirs in tensors.pieces(differs, actual, expected):
        if count := int(part.count_nonzero()):
            excess = _excess(tolerance, ours, theirs)
            top = excess.masked_fill_(~part.reshape(-1).to(excess.device), -1).topk(min(count, _WORST))
            yield from zip(top.values.tolist(), (top.indices + start).tolist(), strict=True)
        start += part.numel()


def _excess(
    tolerance: Tolerance, actual: torch.Tensor, expected: torch.Tensor, slack: torch.Tensor | None = None
) -> torch.Tensor:
    """Flat: 0 where the elements agree, and more the further they are apart."""
    if expected.is_floating_point() and expected.is_cuda and expected.element_size() > 1:
        return excess_on_device(tolerance, actual, expected, slack)
    if not is_inexact(expected):
        # Compared as they are, since float64 cannot tell large integers apart.
        unequal = (actual.to(expected.dtype) != expected).cpu().reshape(-1)
        return torch.where(unequal, 1 + (flat_doubles(actual) - flat_doubles(expected)).abs(), 0)
    ours, theirs = flat_doubles(actual), flat_doubles(expected)
    if expected.is_complex():
        wide = [each.cpu().to(torch.complex128).reshape(-1) for each in (actual, expected)]
        agree = torch.isclose(wide[0], wide[1], 0, 0, equal_nan=True)
        theirs = wide[1].abs().nan_to_num(0, 0, 0)
        ours = theirs + (wide[0] - wide[1]).abs().masked_fill(agree, 0)
    extra = None if slack is None else flat_doubles(slack)
    excess = torch.empty_like(ours)
    addresses = ours.data_ptr(), theirs.data_ptr(), 0 if extra is None else extra.data_ptr(), excess.data_ptr()
    assay_native.measure_excess(*addresses, len(ours), tolerance.rtol, tolerance.atol, tolerance.share, tolerance.floor)
    return excess


def _to_text(element: torch.Tensor) -> str:
    value = element.item()
    return f"{value:.9g}" if element.is_floating_point() and element.dtype != torch.float64 else str(value)
