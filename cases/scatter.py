"""Stores through an index tensor, a slice or a mask."""

import torch
from _inputs import normal, quarters, sample

from assay import case


def unique_rows(n, dtype):
    return sample(dtype, n + 3, 9), torch.randperm(n + 3)[:n].clone(), sample(dtype, n, 9)


def repeated_rows(n, dtype):
    """Exact values, since the order in which they meet in a row is not defined."""
    target, source = quarters("n 9", "k 9")(n, dtype)
    return target, torch.randint(n, (len(source),)), source


def spread(rows, source):
    return rows[:, None].expand_as(source)


@case(unique_rows)
def index_put_rows(target, rows, source):
    return target.index_put((rows,), source)


@case(repeated_rows, dtypes=(torch.float32, torch.int64))
def index_put_accumulate(target, rows, source):
    return target.index_put((rows,), source, accumulate=True)


@case(lambda n, dtype: (sample(dtype, n, 9), torch.randint(-9, 9, (n,))))
def index_put_one_per_row(x, columns):
    marked = x * 2
    marked[torch.arange(x.shape[0], device=x.device), columns] = -1.0
    return marked


@case(normal("n m"))
def index_put_by_mask(x):
    clipped = x.clone()
    clipped[x < 0] = 0.5
    return clipped


@case(repeated_rows, dtypes=(torch.bfloat16,))
def index_add(target, rows, source):
    return target.index_add(0, rows, source, alpha=2)


@case(unique_rows)
def index_copy_and_fill(target, rows, source):
    return target.index_copy(0, rows, source), target.index_fill(0, rows, 4)


@case(unique_rows)
def scatter_source(target, rows, source):
    return target.scatter(0, spread(rows, source), source + 1)


@case(lambda n, dtype: (sample(dtype, n, n + 3), torch.randint(n + 3, (n, 2))))
def scatter_value(x, columns):
    return x.scatter(1, columns, 2.5)


@case(repeated_rows)
def scatter_add(target, rows, source):
    return target.scatter_add(0, spread(rows, source), source).relu()


for how in ("sum", "amax", "mean"):

    @case(repeated_rows, kwargs={"how": how}, name=f"scatter_reduce_{how}")
    def scatter_reduce(target, rows, source, how):
        return target.scatter_reduce(0, spread(rows, source), source, how, include_self=False) + 1


@case(lambda n, dtype: (torch.randint(12, (n,)),))
def histogram_by_scatter(labels):
    return labels.new_zeros(12).scatter_add_(0, labels, torch.ones_like(labels))


@case(lambda n, dtype: (sample(dtype, n, 7), sample(torch.bool, n, 7), sample(dtype, 7 * n)))
def masked_scatter(x, mask, source):
    return x.masked_scatter(mask, source) * 2


@case(lambda n, dtype: (sample(dtype, 5, 2 * n), sample(dtype, 5, n)))
def slice_scatter_with_step(x, odd):
    return x.slice_scatter(odd, 1, 1, None, 2)


@case(normal("n m", "n", "m"))
def select_scatter(x, column, row):
    return x.select_scatter(column, 1, 2).select_scatter(row, 0, -1)


@case(normal("n n", "n"))
def diagonal_scatter(x, diagonal):
    return x.diagonal_scatter(diagonal) + 1


@case(normal("n 8", "n 3"))
def as_strided_scatter(x, source):
    return x.as_strided_scatter(source, source.shape, (8, 2), 1)
