"""Values for a larger or smaller tensor that are like those of a given one."""

import math
from collections.abc import Sequence

import torch

_MOST_STUDIED = 2**18


def resample(model: torch.Tensor, shape: Sequence[int], generator: torch.Generator) -> torch.Tensor:
    """Keeps the range, and whether the values are distinct or sorted: an operator may need each of these."""
    pool, count = model.detach().cpu().flatten(), math.prod(shape)
    if not pool.numel():
        return torch.zeros(shape, dtype=model.dtype)
    values = pool[torch.randint(len(pool), (count,), generator=generator)]
    if model.is_complex() or model.dtype == torch.bool or len(pool) == 1:
        return values.view(shape)
    wide = _stand_in(pool).double()
    distinct = len(wide.unique()) == len(wide)
    if model.is_floating_point() and (distinct or not torch.equal(wide, wide.round())):
        values = _without_ties(values, wide, generator)
    elif distinct:
        values = _distinct_integers(values, wide, generator)
    if model.dim() == 1 and len(pool) > 3 and bool((wide[1:] >= wide[:-1]).all()):
        values = values[values.double().argsort()]
    return values.view(shape)


def _stand_in(pool: torch.Tensor) -> torch.Tensor:
    """For a pool that would take long to sort: some of its elements, in their order, the extremes among them."""
    if len(pool) <= _MOST_STUDIED or pool.element_size() == 1:
        return pool[:: len(pool) // _MOST_STUDIED + 1]
    places = torch.arange(0, len(pool), len(pool) // _MOST_STUDIED + 1)
    if pool.dtype.is_signed:  # The others have no `argmin`.
        places = torch.cat([places, pool.argmin()[None], pool.argmax()[None]]).unique()
    return pool[places]


def _without_ties(values: torch.Tensor, pool: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
    """Draws from between neighbouring values, since a tie leaves the result of `sort` or `argmax` open."""
    levels = pool[pool.isfinite()].sort().values
    if len(levels) < 2:
        return values
    positions = torch.rand(len(values), generator=generator, dtype=torch.float64) * (len(levels) - 1)
    between = levels[positions.long()].lerp(levels[positions.long() + 1], positions.frac())
    return torch.where(values.double().isfinite(), between, values.double()).to(values.dtype)


def _distinct_integers(values: torch.Tensor, pool: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
    """They may be indices to write to, where a repeat leaves the result open."""
    low = int(pool.min())
    span = max(int(pool.max()) - low + 1, len(values)) if pool.max() - low >= len(pool) else len(values)
    if span > 2**22 or low + span > torch.iinfo(values.dtype).max:
        return values
    return (torch.randperm(span, generator=generator)[: len(values)] + low).to(values.dtype)
