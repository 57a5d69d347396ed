"""Sizes and branches that depend on the values in a tensor."""

import torch
from _inputs import normal, sample

from assay import case

CAPTURE = {"dynamo.capture_dynamic_output_shape_ops": True, "dynamo.capture_scalar_outputs": True}


@case(normal("n m"), config=CAPTURE)
def nonzero_positions(x):
    return (x > 0).nonzero() * 2


@case(lambda n, dtype: (sample(dtype, n), torch.randperm(2 * n) < n), config=CAPTURE)
def nonzero_unbacked_refinement(x, mask):
    """A check ties the number of hits to the size of an input."""
    hits = mask.nonzero()[:, 0]
    torch._check(hits.shape[0] == x.shape[0])
    return x + hits


@case(normal("n 6"), config=CAPTURE)
def select_rows_by_mask(x):
    return x[x[:, 0] > 0].exp().sum(0)


@case(normal("n m"), config=CAPTURE)
def select_nothing(x):
    return x.masked_select(x > 100) + 1


@case(normal("n"), dtypes=(torch.int64,), config=CAPTURE)
def unique_counts(x):
    values, counts = torch.unique(x % 7, return_counts=True)
    return values * counts


@case(lambda n, dtype: (sample(dtype, n, 5), torch.randint(4, (n,))), config=CAPTURE)
def repeat_by_counts(x, counts):
    return x.repeat_interleave(counts, 0) + 1


@case(lambda n, dtype: (sample(dtype, n, 5), torch.tensor(n // 2)), config=CAPTURE)
def item_as_value(x, count):
    return x * count.item()


@case(lambda n, dtype: (torch.tensor(n),), config=CAPTURE)
def item_as_size(count):
    length = count.item()
    torch._check(length >= 0)
    return torch.arange(length, device=count.device) * 2


@case(lambda n, dtype: (sample(dtype, n, 5), torch.tensor(n % 2 == 0)))
def cond_on_tensor(x, flag):
    return torch.cond(flag, lambda x: x.sin(), lambda x: x * 2, (x,))


@case(lambda n, dtype: (sample(dtype, n, 5), torch.tensor(n % 4)))
def while_loop_on_tensor(x, steps):
    return torch._higher_order_ops.while_loop(lambda left, x: left > 0, lambda left, x: (left - 1, x.cos()), (steps, x))
