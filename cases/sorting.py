"""Sorting, selection and binary search."""

import torch
from _inputs import distinct, normal, quarters, sample

from assay import case


def with_boundaries(n, dtype):
    """Many values equal a boundary, so `right` matters."""
    return torch.randint(-12, 13, (n, 7)).to(dtype), torch.arange(-9, 10, 3).to(dtype)


@case(distinct("n m"))
def sort(x):
    return (x * 2).sort()


@case(quarters("n m"))
def sort_stable(x):
    return x.abs().sort(stable=True, descending=True)


@case(distinct("n m"))
def sort_transpose(x):
    values, order = x.t().sort(0)
    return values + 1, order


@case(distinct("n m"))
def argsort_then_gather(x):
    return x.gather(1, x.argsort(1))


@case(distinct("n m"))
def topk(x):
    values, where = x.topk(4)
    return values.softmax(-1), where


@case(distinct("5 n"))
def topk_of_half(x):
    return x.topk(x.shape[1] // 2, largest=False).values * 2


@case(distinct("n m"))
def order_statistics(x):
    return x - x.median(1, keepdim=True).values, x.kthvalue(3, 0).values


@case(with_boundaries)
def bucketize(x, boundaries):
    return torch.bucketize(x, boundaries, right=True, out_int32=True) + 1


@case(with_boundaries)
def bucketize_default_kwargs(x, boundaries):
    return torch.bucketize(x, boundaries)


@case(with_boundaries, dtypes=(torch.int32,))
def bucketize_int(x, boundaries):
    return torch.bucketize(x - 1, boundaries)


@case(lambda n, dtype: (sample(dtype, 4, n).sort().values, sample(dtype, 4, n + 3)))
def searchsorted_rows(haystack, needles):
    return haystack.gather(1, torch.searchsorted(haystack, needles).clamp_max(haystack.shape[1] - 1))


@case(normal("n m", "6"), dtypes=(torch.int64,))
def membership(x, chosen):
    return torch.isin(x, chosen) & (x > 0)
