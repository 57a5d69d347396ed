"""Tensors like a given one, with values at the edges of their dtype."""

from collections.abc import Callable, Sequence

import torch

# Few enough that most rows of a reduction keep a finite result.
_SHARE = 1 / 8


def _floats(*values: float) -> Callable[[torch.dtype], Sequence[float]]:
    return lambda dtype: values if dtype.is_floating_point else ()


def _denormals(dtype: torch.dtype) -> Sequence[float]:
    if not dtype.is_floating_point:
        return ()
    normal = torch.finfo(dtype).tiny
    return normal / 4, -normal / 4, normal


def _integer_limits(dtype: torch.dtype) -> Sequence[int]:
    if dtype.is_floating_point:
        return ()
    limits = torch.iinfo(dtype)
    return limits.min, limits.max, limits.min + 1, limits.max - 1


_VALUES: dict[str, Callable[[torch.dtype], Sequence[float]]] = {
    "NaN": _floats(torch.nan),
    "infinities": _floats(torch.inf, -torch.inf),
    "zeros": lambda dtype: (0.0, -0.0) if dtype.is_floating_point else (0,),
    "denormals": _denormals,
    "integer limits": _integer_limits,
}
EDGES = (*_VALUES, "ties")


def put_edges(tensor: torch.Tensor, edge: str, generator: torch.Generator) -> bool:
    """Writes them into the tensor, and returns whether it has any of that kind."""
    exotic = tensor.is_complex() or tensor.is_quantized or tensor.is_nested or tensor.is_meta
    if exotic or tensor.layout != torch.strided or not tensor.numel() or tensor.dtype == torch.bool:
        return False
    # An expanded dimension holds one value.
    stored = tensor.detach()[tuple(slice(None if stride else 1) for stride in tensor.stride())]
    old = stored.cpu().flatten()
    if edge == "ties":
        # Equal values for a maximum, and halves for rounding.
        pool = old[torch.randint(len(old), (3,), generator=generator)]
        pool = ((pool.double() * 2).ceil() / 2).to(old.dtype) if old.is_floating_point() else pool
        changes = torch.ones(len(old), dtype=torch.bool)
    elif values := _VALUES[edge](old.dtype):
        pool = torch.tensor(values, dtype=old.dtype)
        changes = torch.rand(len(old), generator=generator) < _SHARE
        changes[-1] = True  # In the tail of a vector loop.
    else:
        return False
    drawn = pool[torch.randint(len(pool), (len(old),), generator=generator)]
    stored.copy_(torch.where(changes, drawn, old).view(stored.shape))
    return True
