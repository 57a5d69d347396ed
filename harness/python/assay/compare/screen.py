"""A cheap first test for rounding, for a large call of many operations, such as a step of a real model.

Wide runs of such a call take minutes and several times its memory. But its errors are well mixed, so one eager run
with other luck in its roundings shows their size in each row and column, and at each magnitude. The screen fails
nothing: the wide runs judge what it leaves.
"""

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any

import torch

from assay.compare.snapshot import Snapshot
from assay.compare.values import is_inexact
from assay.compare.wide_run import (
    FREE_OF_ROUNDING,
    MATRIX_PRODUCTS,
    SELECTING,
    Lots,
    in_tf32,
    may_use_tf32,
    outputs_of,
    within_domain,
)
from assay.pytorch import eager, tensors

_LEAST_ELEMENTS = 1 << 20
_LEAST_OPERATIONS = 32
_MOST_RUNS = 16
# A row or column of fewer elements says too little of its noise.
_LEAST_POOL = 32
_LEAST_DEVIATIONS = 6
_MAGNITUDES = 256
_LEAST_OF_A_MAGNITUDE = 8
# How much larger than the largest noise of a pool an error may be.
_MARGIN = 4
# The most that a result is moved, in units of its type's epsilon. Kernels take 16-bit floats through float32.
_UNITS = {torch.float16: 0.5, torch.bfloat16: 0.5, torch.float32: 4, torch.float64: 4}
_COPYING = frozenset(("_to_copy", "copy", "fill", "full", "index_copy", "index_put", "record_stream", "scatter"))
_EXACT = FREE_OF_ROUNDING | SELECTING | _COPYING


def is_large(seen: Snapshot) -> bool:
    return sum(each.numel() for each in seen.values.values() if isinstance(each, torch.Tensor)) >= _LEAST_ELEMENTS


def dithered_runs(run_eager: Callable[[], Snapshot]) -> Iterator[dict[str, Any]]:
    """The values of each. There are none for a call of few operations, or one that cannot run under a mode."""
    integers: list[torch.Tensor] = []
    for seed in range(_MOST_RUNS):
        values, dither = {}, _Dither(seed, integers)
        with contextlib.suppress(Exception), eager.Intercepting(dither):
            values = run_eager().values
        if dither.lacks_integers and not integers:
            with contextlib.suppress(Exception), eager.Intercepting(_Dither(None, integers)):
                run_eager()
        elif values and dither.operations >= _LEAST_OPERATIONS:
            yield values
            values.clear()  # The next run needs the room.
        else:
            return


class _Dither:
    """For `eager.Intercepting`. Moves each rounded result by about a unit, but never past a whole number."""

    def __init__(self, seed: int | None, integers: list[torch.Tensor]) -> None:
        """A float that was moved may give a bad index, which would end a GPU's context.

        So each cast to integers gives the next of `integers`. Without a seed, it moves nothing and gathers those.
        """
        self.operations = 0
        self.lacks_integers = False
        self._lots = None if seed is None else Lots(seed)
        self._integers = integers
        self._casts = 0

    def __call__(self, operation: eager.Operation) -> Any:
        if operation.is_composite:
            with eager.Intercepting(self):
                return operation.decompose()
        result = _run_otherwise(operation, self._lots) if self._lots else operation.run()
        if operation.name in ("_to_copy", "copy"):
            source = operation.args[operation.name == "copy"]
            if torch.is_tensor(source) and is_inexact(source) and not is_inexact(result) and result.dtype != torch.bool:
                self._keep_integers(result)
        elif self._lots and (outputs := _rounded_outputs(operation, result)):
            self.operations += 1
            for output in outputs:
                _move(output, self._lots)
        return result

    def _keep_integers(self, result: torch.Tensor) -> None:
        if not self._lots:
            self._integers.append(result.clone())
        self.lacks_integers = self._casts == len(self._integers)
        result.copy_(self._integers[self._casts])
        self._casts += 1


def _move(output: torch.Tensor, lots: Lots) -> None:
    most = _UNITS[output.dtype] * torch.finfo(output.dtype).eps
    for (part,) in tensors.pieces(output):
        factors = torch.empty_like(part, dtype=_at_least_float32(part))
        factors.uniform_(1 - most, 1 + most, generator=lots.on(output.device))
        torch.clamp(factors.mul_(part).to(part.dtype), part.floor(), part.ceil(), out=part)


def _run_otherwise(operation: eager.Operation, lots: Lots) -> Any:
    """A library's kernel may have a bias that another kernel lacks, and a bias adds up where noise does not."""
    dtype = getattr(operation.args[0], "dtype", None) if operation.args else None
    if dtype == torch.float32 and may_use_tf32(operation) and not operation.written():
        return operation.run(lambda value: in_tf32(value, lots) if _is_dense(value, dtype) else value)
    # cuBLAS may add up the parts of a long sum in 16 bits.
    is_short = dtype in (torch.float16, torch.bfloat16) and operation.name in MATRIX_PRODUCTS
    if is_short and all(_is_dense(each, dtype) for each in operation.args) and not operation.written():
        return operation.run(lambda value: value.float() if torch.is_tensor(value) else value).to(dtype)
    return within_domain(operation).run()


def _is_dense(value: Any, dtype: torch.dtype | None) -> bool:
    return isinstance(value, torch.Tensor) and value.dtype == dtype and tensors.has_memory(value)


def _rounded_outputs(operation: eager.Operation, result: Any) -> list[torch.Tensor]:
    if operation.is_view or operation.name in _EXACT or not operation.is_builtin or operation.only_draws:
        return []
    # Some operators return their operand's memory without saying so, and that may be a weight.
    read = {tensors.storage_id(each) for each in operation.tensors() if tensors.has_memory(each)}
    read -= {tensors.storage_id(each) for each in operation.written() if tensors.has_memory(each)}
    floats = [each for each in outputs_of(operation, result) if each.dtype in _UNITS and tensors.has_memory(each)]
    return [each for each in floats if 0 not in each.stride() and tensors.storage_id(each) not in read]


def explained(actual: torch.Tensor, expected: torch.Tensor, dithered: torch.Tensor) -> torch.Tensor:
    """The elements of `actual` that are as near to eager's as the dithered run suggests.

    None are if the tensor as a whole is further off than that run, as it is when all its elements are a little wrong.
    """
    answer = torch.zeros_like(expected, dtype=torch.bool)
    if expected.dtype not in _UNITS or dithered.shape != expected.shape:
        return answer
    wide = _at_least_float32(expected)

    def size_of(errors: torch.Tensor, dimensions: range) -> torch.Tensor:
        """The root of their mean square."""
        norm: torch.Tensor = torch.linalg.vector_norm(errors, dim=tuple(dimensions), keepdim=True, dtype=wide)
        return norm.nan_to_num_(0, 0, 0) / math.sqrt(errors.numel() // norm.numel())

    actual, expected, dithered = (torch.atleast_1d(each) for each in (actual, expected, dithered))  # type: ignore[no-untyped-call]
    rank, count = expected.dim(), expected.numel()
    apart = size_of((actual - expected).nan_to_num_(0, 0, 0), range(rank))
    noise = (dithered - expected).nan_to_num_(0, 0, 0).abs_()
    whole = size_of(noise, range(rank))
    # One run may be lucky with a few elements, and not with many.
    if not 0 < float(apart) <= (2 + 4 / math.sqrt(count)) * float(whole):
        return answer
    split = min(range(rank), key=lambda at: abs(math.log(math.prod(expected.shape[:at]) ** 2 / count)))
    rows = size_of(noise, range(split, rank)) if math.prod(expected.shape[split:]) >= _LEAST_POOL else whole
    # A rare event, such as a ReLU that tips over, may spare a row in one run. So a row gets the usual relative error.
    rows = rows.maximum(
        (whole / size_of(expected, range(rank)) * size_of(expected, range(split, rank))).nan_to_num_(0, 0, 0)
    )
    columns = size_of(noise, range(split)) if math.prod(expected.shape[:split]) >= _LEAST_POOL else whole
    scales = rows.expand_as(noise), (columns / whole).expand_as(noise)
    # Errors may have long tails, which the run's own worst element shows.
    worst = max(
        float((own / (row * column)).nan_to_num_(0, 0, 0).max()) for own, row, column in tensors.pieces(noise, *scales)
    )
    deviations = max(_LEAST_DEVIATIONS, 1.5 * worst)
    near, ceilings = answer.view(expected.shape), _ceilings(expected, noise)
    for part, ours, theirs, own, row, column in tensors.pieces(near, actual, expected, noise, *scales):
        usual = (row * column).mul_(deviations).minimum(ceilings[_magnitudes(theirs)])
        torch.le((ours - theirs).abs_(), usual.maximum(3 * own), out=part)
    return answer


def _ceilings(expected: torch.Tensor, noise: torch.Tensor) -> torch.Tensor:
    """For each magnitude, the most that rounding may move an element of it.

    An element that is small by cancellation has the noise of its row. One that is small by nature, like most of a
    softmax, has far less, and only the other elements of its size show which it is.
    """
    largest = noise.new_zeros(_MAGNITUDES, dtype=_at_least_float32(noise))
    counts = torch.zeros_like(largest, dtype=torch.int64)
    for theirs, own in tensors.pieces(expected, noise):
        magnitudes = _magnitudes(theirs).flatten()
        largest.scatter_reduce_(0, magnitudes, own.flatten().to(largest.dtype), "amax")
        counts.scatter_add_(0, magnitudes, counts.new_ones(()).expand_as(magnitudes))
    # Each pools with all smaller ones and the next, and with as many more as it takes to fill a pool.
    filled = int((counts.cumsum(0) < _LEAST_OF_A_MAGNITUDE).sum())
    pools = torch.arange(1, _MAGNITUDES + 1, device=noise.device).clamp(filled, _MAGNITUDES - 1)
    return largest.cummax(0).values[pools] * _MARGIN


def _magnitudes(values: torch.Tensor) -> torch.Tensor:
    """The exponent that each has as a float32."""
    return ((values.float().view(torch.int32) >> 23) & (_MAGNITUDES - 1)).long()


def _at_least_float32(tensor: torch.Tensor) -> torch.dtype:
    return torch.promote_types(tensor.dtype, torch.float32)
