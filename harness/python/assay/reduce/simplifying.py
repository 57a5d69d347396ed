"""The ways to make a program's inputs plainer and smaller, once it has few operators."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import torch

from assay.reduce.editable import EditableProgram
from assay.reduce.shrinking import Clue, Move
from assay.reduce.to_source import bytes_of, formulas_for

# One lane, a scalar loop, and a vector or two with a tail.
_SMALL_EXTENTS = (1, 2, 9, 17)
_SMALL_ENOUGH = 4


def input_moves(editable: EditableProgram, clue: Clue) -> Iterator[Move]:
    tensors = {name: value for name, value in editable.calls[-1].items() if isinstance(value, torch.Tensor)}
    if math.prod(clue.shape) > 1:
        yield "only what makes the wrong element", partial(_around, editable, clue)
    for name, tensor in tensors.items():
        if tensor.stride() != _contiguous(tensor).stride() or tensor.storage_offset():
            yield f"{name} contiguous", partial(_change, editable, {name}, _contiguous)
    for dtype in dict.fromkeys(tensor.dtype for tensor in tensors.values()):
        for usual in _plainer_dtypes(dtype):
            names = {name for name, tensor in tensors.items() if tensor.dtype == dtype}
            yield f"{usual} for {dtype}", partial(_change, editable, names, partial(torch.Tensor.to, dtype=usual))
    yield from _size_moves(editable, tensors)
    for name, tensor in tensors.items():
        if tensor.numel() <= _SMALL_ENOUGH:
            continue
        for at, (_, values) in enumerate(formulas_for(tensor)):
            if bytes_of(values) == bytes_of(tensor):
                break
            if at == 0 or tensor.numel() > 16:
                yield f"{name} {list(tensor.shape)} by formula {at}", partial(_refill, editable, name, values)
        if tensor.is_floating_point() and bytes_of(rounded := tensor.detach().round()) != bytes_of(tensor):
            yield f"{name} rounded", partial(_refill, editable, name, rounded)
    # Last, since until then most moves keep the kernel, and so cost no compile.
    if editable.dynamic and len(editable.calls) == 1:
        yield "static", partial(editable.but, dynamic=False)


def _plainer_dtypes(dtype: torch.dtype) -> tuple[torch.dtype, ...]:
    if dtype == torch.float32 or dtype.is_complex:
        return ()
    return (torch.float32,) if dtype.is_floating_point or dtype == torch.int64 else (torch.float32, torch.int64)


def _size_moves(editable: EditableProgram, tensors: dict[str, torch.Tensor]) -> Iterator[Move]:
    """Dimensions of one extent shrink together, since they most likely have to match."""
    extents = sorted({extent for tensor in tensors.values() for extent in tensor.shape if extent > 1}, reverse=True)
    for extent in extents if sum(tensor.numel() for tensor in tensors.values()) > _SMALL_ENOUGH else ():
        for target in sorted({*_SMALL_EXTENTS, (extent + 1) // 2}):
            if target < extent:
                yield f"the first {target} of {extent}", partial(_narrow, editable, extent, target, 0)
            if target == (extent + 1) // 2:
                yield f"the last {target} of {extent}", partial(_narrow, editable, extent, target, extent - target)


def _around(editable: EditableProgram, clue: Clue) -> EditableProgram:
    """Takes the dimensions that an input has in common with the wrong result for the same, from the last on."""

    def pick(tensor: torch.Tensor) -> torch.Tensor:
        places = list(zip(clue.shape, clue.index, strict=True))
        for dim in reversed(range(tensor.dim())):
            if same := [at for at, (extent, _) in enumerate(places) if extent == tensor.shape[dim]]:
                tensor = tensor.narrow(dim, places.pop(same[-1])[1], 1)
        return _contiguous(tensor)

    return _change(editable, set(editable.calls[-1]), pick, only_last=True)


def _narrow(editable: EditableProgram, extent: int, target: int, start: int) -> EditableProgram:
    def narrow(tensor: torch.Tensor) -> torch.Tensor:
        part = tensor[tuple(slice(start, start + target) if size == extent else slice(None) for size in tensor.shape)]
        holds_positions = tensor.dtype == torch.int64 and tensor.numel() and 0 <= tensor.min() <= tensor.max() < extent
        return (part % target if holds_positions else part).clone()

    return _change(editable, set(editable.calls[-1]), narrow, only_last=True)


def _contiguous(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.clone(memory_format=torch.contiguous_format)


def _refill(editable: EditableProgram, name: str, values: torch.Tensor) -> EditableProgram:
    def refill(tensor: torch.Tensor) -> torch.Tensor:
        return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device=tensor.device).copy_(
            values
        )

    return _change(editable, {name}, refill, only_last=True)


def _change(
    editable: EditableProgram, names: set[str], change: Callable[[torch.Tensor], torch.Tensor], only_last: bool = False
) -> EditableProgram:
    calls = [dict(call) for call in editable.calls]
    for call in calls[-1:] if only_last else calls:
        for name, value in call.items():
            if name in names and isinstance(value, torch.Tensor):
                call[name] = change(value.detach()).requires_grad_(value.requires_grad)
    return editable.but(calls=tuple(calls))
