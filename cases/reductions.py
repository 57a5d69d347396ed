"""Reductions along inner, outer and several dimensions."""

import torch
from _inputs import distinct, full_range, non_finite, normal, quarters, sample, uniform

from assay import case


@case(normal("n m"), dtypes=(torch.float32, torch.float64, torch.bfloat16, torch.int32))
def sum_rows(x):
    return x.sum(1)


@case(normal("n m"), dtypes=(torch.float32, torch.float16))
def sum_columns(x):
    return x.sum(0)


@case(normal("n 7"), layouts=("given", "strided"))
def sum_all(x):
    return x.sum()


@case(normal("3 n 5 6"), layouts=("given", "channels_last"))
def sum_split_dimensions(x):
    return x.sum((0, 2), keepdim=True), x.sum((1, 3))


@case(normal("n"), sizes=(5000, 9001, 70001))
def sum_long(x):
    """Long enough for the cascade that keeps rounding errors from piling up."""
    return x.sum()


@case(normal("n"), sizes=(130, 9001))
def sum_short_then_long(x):
    return x.abs().sum()


@case(normal("n m"))
def sum_into_other_dtypes(x):
    return x.sum(1, dtype=torch.float64), (x > 0).sum(1, dtype=torch.int32)


@case(normal("n m"), dtypes=(torch.bfloat16,))
def mean_both_ways(x):
    return x.mean(0), x.mean(1, keepdim=True)


@case(uniform(0.9, 1.1, "n m"))
def product(x):
    return x.prod(0), x.prod(1)


@case(lambda n, dtype: (torch.randint(2, (5, n), dtype=dtype) * 2 - 1,), dtypes=(torch.int32,))
def product_of_signs(x):
    return x.prod(1)


@case(normal("n m"), dtypes=(torch.float32, torch.int64, torch.bool))
def min_max_reduction(x):
    return x.amax(1), x.amin(0), x.max(), x.min()


@case(full_range("n m"), dtypes=(torch.int8,))
def narrow_maximum_of_negatives(x):
    """An unused vector lane holds 0, which would win."""
    return (x | torch.iinfo(x.dtype).min).amax(1)


@case(non_finite("n 5"))
def extremes_propagate_nan(x):
    return torch.aminmax(x, dim=1)


@case(distinct("n m"))
def extremes_with_indices(x):
    return *x.max(1), *x.min(0)


@case(distinct("n m"), layouts=("given", "transposed"))
def flat_argmax(x):
    return x.argmax(), (x * 2).argmin()


@case(quarters("n m"))
def argmax_takes_first_tie(x):
    return x.argmax(1), x.argmin(0)


@case(distinct("n m"))
def argmax_to_float(x):
    return x.argmax(1).float() / 2


@case(lambda n, dtype: ((torch.rand(n, n + 3) < 1 / n).to(dtype),), dtypes=(torch.bool,))
def any_all(x):
    return x.any(1), x.any(0), (x == 0).all(1), x.any()


@case(normal("n m"))
def variance_rows(x):
    return torch.var_mean(x, 1)


@case(normal("n m"))
def deviation_columns(x):
    return x.std(0, correction=0), x.var(0, correction=2, keepdim=True)


@case(uniform(100, 101, "3 n"), sizes=(1500, 2500, 3001))
def variance_far_from_zero(x):
    """A mean of squares less a squared mean would cancel here."""
    return x.var(1)


@case(normal("n m"))
def vector_norms(x):
    norm = torch.linalg.vector_norm
    return norm(x, 1, 1), norm(x, 2, 1), norm(x, 3, 1), norm(x, torch.inf, 1)


@case(uniform(-90, 90, "n m"))
def logsumexp_rows(x):
    return x.logsumexp(1)


@case(lambda n, dtype: (sample(dtype, n, 11).masked_fill(torch.rand(n, 11) < 0.2, torch.nan),))
def sum_ignoring_nan(x):
    return x.nansum(0), x.nanmean(0)


@case(normal("n m 4"))
def reduction_of_reduction(x):
    return x.amax(2).sum(1).exp2().log2()


@case(normal("n m", "m n"))
def reduce_transposed_product(a, b):
    return (a * b.t()).sum(1)


@case(normal("n 1", "m"))
def reduce_broadcast(column, row):
    return (column - row).abs().amin(1), column.expand(-1, row.shape[0]).sum(1)


@case(normal("n 3"), dynamic=False, sizes=(19, 37))
def unrolled_reduction(x):
    return x.sum(1), x.argmax(1)


@case(normal("n 0"))
def zero_dim_reductions(x):
    """Over a dimension of length zero, each gives its identity."""
    return x.sum(1), x.prod(1), x.any(1), x.all(1, keepdim=True)
