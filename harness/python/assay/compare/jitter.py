"""Eager with each rounding done a little differently, which shows the results that rounding decides."""

import itertools
from typing import Any

import torch

from assay.compare.values import Tolerance, differing, flat_doubles, is_inexact
from assay.compare.wide_run import FREE_OF_ROUNDING
from assay.inputs.copies import tensors_in
from assay.pytorch import eager


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These are exact wherever the exact result fits the dtype. The sign of a zero that they give may vary.
_CORRECTLY_ROUNDED = _names(
    """_to_copy add amax amin aminmax arange clamp clamp_max clamp_min copy cummax cummin cumsum fill fmax fmin full
    full_like hardtanh index_add index_copy index_fill index_put kthvalue masked_fill max max_pool2d_with_indices
    maximum median min minimum mul nan_to_num new_full relu rsub scalar_tensor scatter scatter_add sgn sign sort sub sum
    threshold threshold_backward topk where"""
)
_WITHOUT_CANCELLATION = frozenset(("div", "exp", "exp2", "pow", "prod", "reciprocal", "rsqrt", "sqrt"))
_ROUND_ONCE = frozenset(("add", "clamp", "copy", "mul", "rsub", "sub", "_to_copy", "where"))
_SEED_OUT_OF_RANGE = 2


class Jitter:
    """For `eager.Intercepting`. The seed 0 moves every result up and the seed 1 down; the others draw lots."""

    def __init__(self, seed: int, only: int | None = None) -> None:
        """`only` is the number of the one operation to move, from 0."""
        self.operations = 0
        """How many so far may round."""
        self._only = only
        self._seed = seed
        self._generator = torch.Generator().manual_seed(seed)

    def __call__(self, operation: eager.Operation) -> Any:
        is_whole = operation.name == "round" and not operation.kwargs.get("decimals")
        # What a draw overwrites may be anything, and is no measure of its rounding.
        if operation.is_view or operation.name in FREE_OF_ROUNDING or is_whole or operation.only_draws:
            return operation.run()
        self.operations += 1
        if self._only not in (None, self.operations - 1):
            return operation.run()
        exact = operation.run(_wide_copy) if operation.name in _CORRECTLY_ROUNDED else None
        scale = _scale_of(operation)
        result = operation.run()
        for output, wide in itertools.zip_longest(tensors_in(result), tensors_in(exact)):
            if output.is_floating_point() and output.layout == torch.strided and 0 not in output.stride():
                output.copy_(self._moved(output, wide, scale))
        return result

    def _moved(self, rounded: torch.Tensor, exact: torch.Tensor | None, scale: float) -> torch.Tensor:
        values = rounded.double()
        lots = torch.rand((2, *values.shape), generator=self._generator, dtype=torch.float64).to(values.device)
        sign = torch.full_like(values, 1 - 2 * self._seed) if self._seed < 2 else (lots[0] < 0.5) * 2.0 - 1
        limits = torch.finfo(rounded.dtype)
        units = 1 + lots[1] * (7 if limits.bits > 16 else 1)
        # Sums of 16-bit floats are taken in float32, so they cancel no worse than it does.
        unit = limits.eps * values.abs().clamp(min=limits.tiny) + min(limits.eps, 2**-23) * scale
        moves = values.isfinite()
        if exact is not None:
            # There is nothing wider than float64, but a value with few bits was hardly rounded.
            moves &= values != (values.float() if limits.bits == 64 else exact)
        moved = torch.where(moves, values + sign * units * unit, values)
        if self._seed % 2:
            moved = torch.where(moves & (values.abs() <= units * unit), 0, moved)
        if exact is None and self._seed == _SEED_OUT_OF_RANGE:
            # A square on the way may leave the range that the result itself is in.
            computed = torch.finfo(torch.float64 if limits.bits == 64 else torch.float32)
            moved = torch.where(values.abs() < computed.tiny**0.5, 0, moved)
            moved = moved * torch.inf if scale > computed.max**0.5 / 64 else moved
        return torch.where(moved == 0, sign * 0.0, moved)


def _wide_copy(value: Any) -> Any:
    return eager.widen(value.clone() if isinstance(value, torch.Tensor) else value)


def _scale_of(operation: eager.Operation) -> float:
    """The size of the terms that may cancel inside an operation, and leave their rounding behind."""
    if operation.name in _ROUND_ONCE or operation.name in _WITHOUT_CANCELLATION:
        return 0
    operands = [tensor for tensor in tensors_in(operation.args) if tensor.is_floating_point() and tensor.numel()]
    largest = max((float(flat_doubles(tensor).abs().nan_to_num(0, 0, 0).max()) for tensor in operands), default=1)
    return min(largest, 1) if torch.Tag.pointwise in operation.operator.tags else largest


def within_spread(
    actual: torch.Tensor, expected: torch.Tensor, run: torch.Tensor, tolerance: Tolerance
) -> torch.Tensor:
    """Which elements of `actual` are no more than twice as far from eager's as a jittered run comes."""
    moved = differing(run, expected, Tolerance())
    if not is_inexact(expected):
        return moved
    distance = (run.to(eager.widen(run.dtype)) - expected).abs().nan_to_num(torch.inf, torch.inf)
    return moved & (distance.isinf() | ~differing(actual, expected, tolerance, 2 * distance))
