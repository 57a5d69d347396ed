"""Input makers that the families share.

A shape is written as a string of dimensions: a number, `n` (the case's size), `m` (n + 3) or `k` (2n + 1). Dimensions
that are equal at the first size share one symbol, so `m` and `k` are there to give a case independent ones.
"""

import math

import torch

# For inputs with three spatial dimensions, whose volume would be large at the default sizes.
VOLUME_SIZES = (9, 14, 23)


def sample(dtype, *shape):
    """Normal values, small integers or random booleans, as the dtype allows."""
    if dtype == torch.bool:
        return torch.rand(shape) < 0.5
    if dtype.is_floating_point:
        return torch.randn(shape).to(dtype)
    return torch.randint(-50 if dtype.is_signed else 0, 51, shape).to(dtype)


def permuted(dtype, *shape):
    """Values of which no two are equal, so that the position of an extreme has one right answer."""
    count = math.prod(shape)
    ranks = torch.randperm(count).view(shape) - count // 2
    return (ranks * (4 / count) if dtype.is_floating_point else ranks).to(dtype)


def _maker(draw):
    def with_shapes(*shapes):
        def inputs(n, dtype):
            named = {"n": n, "m": n + 3, "k": 2 * n + 1}
            return tuple(draw(dtype, *(int(named.get(word, word)) for word in shape.split())) for shape in shapes)

        return inputs

    return with_shapes


def _quarters(dtype, *shape):
    return (torch.randint(-12, 13, shape) / 4).to(dtype)


def _nonzero(dtype, *shape):
    signs = torch.randint(2, shape) * 2 - 1 if dtype.is_signed else 1
    return (torch.randint(1, 40, shape) * signs).to(dtype)


def _full_range(dtype, *shape):
    return torch.randint(torch.iinfo(dtype).min + 1, torch.iinfo(dtype).max, shape, dtype=dtype)


def _non_finite(dtype, *shape):
    choices = torch.tensor([math.nan, math.inf, -math.inf, 0.0, -0.0, 1.5, -2.0, 0.25], dtype=dtype)
    return choices[torch.randint(len(choices), shape)]


# Each takes shapes, and returns the `inputs` of a case: `normal("n m", "m")` makes a matrix and a row.
normal = _maker(sample)
distinct = _maker(permuted)
# Exact in every floating type, as are their sums and products: for cases that round or compare.
quarters = _maker(_quarters)
nonzero = _maker(_nonzero)
# Integers that overflow in arithmetic. The lowest is left out, for it has no negative.
full_range = _maker(_full_range)
non_finite = _maker(_non_finite)


def uniform(low, high, *shapes):
    return _maker(lambda dtype, *shape: torch.empty(shape).uniform_(low, high).to(dtype))(*shapes)
