"""Loads through an index tensor, and the checks on their bounds."""

import torch
import torch.nn.functional as F
from _inputs import normal, sample

from assay import case

OUT_OF_RANGE = (IndexError, RuntimeError)


def table_and_rows(n, dtype):
    return sample(dtype, n, 12), torch.randint(n, (n + 3,))


def with_last_row(row):
    def inputs(n, dtype):
        table, rows = table_and_rows(n, dtype)
        rows[-1] = row(n)
        return table, rows

    return inputs


@case(table_and_rows, dtypes=(torch.float32, torch.bfloat16))
def index_rows(table, rows):
    return table[rows]


@case(lambda n, dtype: (sample(dtype, 5, n), torch.randint(-n, n, (n + 3,), dtype=torch.int32)))
def index_columns_from_either_end(x, columns):
    return x[:, columns] * 2


@case(lambda n, dtype: (sample(dtype, n, 4, 7), torch.randint(n, (n + 3, 1)), torch.randint(7, (5,))))
def index_around_a_slice(x, first, last):
    return x[first, :, last]


@case(table_and_rows)
def index_of_index(table, rows):
    return table[rows[rows]].sum(1)


@case(normal("n 6"))
def index_by_arithmetic(x):
    return x[(torch.arange(x.shape[0], device=x.device) * 7 + 3) % x.shape[0]]


@case(lambda n, dtype: (sample(dtype, n), torch.randint(-n, 2 * n, (n + 3,))))
def index_clamped(x, where):
    return torch.where((where >= 0) & (where < x.shape[0]), x[where.clamp(0, x.shape[0] - 1)], -1)


@case(table_and_rows, layouts=("transposed",))
def index_select(table, rows):
    return table.index_select(0, rows).tanh()


@case(lambda n, dtype: (sample(dtype, n, n + 3), torch.randint(n + 3, (n, 5))), dtypes=(torch.int8,))
def gather_columns(x, where):
    return x.gather(1, where)


@case(lambda n, dtype: (sample(dtype, n, 6, 5), torch.randint(n, (n + 3, 4, 1))))
def gather2(x, where):
    """The index is expanded, and smaller than the input in the dimensions that it does not pick from."""
    return x.gather(0, where.expand(-1, -1, 3)) + 1


@case(lambda n, dtype: (torch.randint(50, (3, n)), sample(dtype, 50, 24), sample(dtype, 200, 24)))
def token_and_position_embedding(tokens, words, positions):
    return F.embedding(tokens, words) + F.embedding(torch.arange(tokens.shape[1], device=tokens.device), positions)


@case(lambda n, dtype: (torch.randint(50, (3 * n,)), sample(dtype, 50, 8), torch.arange(n) * 3))
def embedding_bag(tokens, table, offsets):
    return F.embedding_bag(tokens, table, offsets, mode="mean").relu()


@case(lambda n, dtype: (torch.randint(11, (n,)),))
def one_hot(labels):
    return F.one_hot(labels, 11) * 0.9 + 0.01


@case(lambda n, dtype: (sample(dtype, n, 8), sample(torch.bool, n, 1), sample(dtype, 8 * n)))
def misaligned_address_issue1(x, mask, flat):
    """Loads that start at odd offsets, in elements of two widths."""
    return torch.where(mask[1:], x[1:, 1:], flat[3:10])


@case(with_last_row(lambda n: n), raises=OUT_OF_RANGE)
def device_assert(table, rows):
    return table[rows] + 1


@case(with_last_row(lambda n: -n - 1), raises=OUT_OF_RANGE)
def device_assert_below_range(table, rows):
    """In a vector of indices, where `device_assert` checks one at a time."""
    return table[:, 0][rows] + 1


@case(with_last_row(lambda n: n), raises=OUT_OF_RANGE)
def device_assert_on_store(table, rows):
    return table.index_put((rows,), table.new_ones(()))
