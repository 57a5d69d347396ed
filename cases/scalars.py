"""Python numbers, sizes used as values, and tensors of one element or none."""

import math

import torch
from _inputs import normal, sample

from assay import case


@case(lambda n, dtype: (sample(dtype, n, 7), n + 2, 0.5 + n / 8))
def unspec_inputs(x, count, scale):
    """An int and a float that change with each call must not be baked into the kernel."""
    return x * scale + count


@case(normal("n"))
def both_scalars(x):
    return x + torch.add(2, 3.5), x * torch.mul(3, 4), x - torch.sub(1.5, 4)


@case(lambda n, dtype: (sample(dtype, n), n + 40))
def div8(x, total):
    """Division of one scalar by another, in each rounding mode."""
    return x + total / 8, x + total // 8, x + torch.div(total, -8, rounding_mode="trunc")


@case(normal("n m"))
def size_as_value(x):
    return x / x.shape[0] + x.shape[1] % 5, x * x.numel()


@case(normal("n m"))
def size_through_float_maths(x):
    return x / math.sqrt(x.shape[1]) + math.ceil(x.shape[0] / 4)


@case(normal("n m"))
def size_min_max(x):
    return x[: torch.sym_min(x.shape[0], x.shape[1])] + torch.sym_max(x.shape[0], 30)


@case(normal("n m"))
def size_returned(x):
    return x + 1, x.shape[0] * 2 + x.shape[1]


@case(normal("n m"))
def mul_index_expr(x):
    rows = torch.arange(x.shape[0], device=x.device)
    columns = torch.arange(x.shape[1], device=x.device)
    return x * (rows[:, None] * columns)


@case(normal("n m", ""))
def zero_dim_operand(x, scale):
    return x * scale.exp()


@case(normal("", "n"))
def issue102546(scalar, x):
    """Eager lets a reduction name dimension 0 or -1 of a tensor that has none (pytorch#102546)."""
    return x * scalar.mean(0) + scalar.amax(-1)


@case(normal("1"))
def single_elem(x):
    return x.cos() + 1


@case(lambda n, dtype: (sample(dtype, n), torch.tensor([n - 2])))
def single_elem_indirect(x, position):
    return x[position] * 2


@case(lambda n, dtype: (sample(dtype, n, 0), sample(dtype, n)))
def empty_beside_full(nothing, x):
    return nothing.sin(), x.sin()


@case(normal("n 4"), sizes=(19, 1, 0), dynamic=False)
def sizes_one_and_zero(x):
    """Dynamo specialises on 0 and 1, so each size compiles on its own."""
    return x.exp().sum(0), x.flip(0)
