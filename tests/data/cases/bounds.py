"""Each case agrees with eager at its own sizes. An `unsafe_` one is still wrong on PyTorch 2.14.1, and a `safe_` one is not."""

import torch
import torch.nn.functional as F
from assay import case


@case(lambda n, dtype: (torch.randn(n),), sizes=(20, 40, 130))
def unsafe_positions_in_tens(x):
    """The loop runs to floor(n / 10) * 10, so at n=37 seven elements are never written."""
    return x.sin() + torch.arange(x.shape[0]) // 10


@case(lambda n, dtype: (torch.randn(n, 3),))
def unsafe_padded_columns_of_three(x):
    """The masked load of the tail takes a whole vector, and reads past the input."""
    return F.pad(x, (0, 0, 1, 1)).cos()


@case(lambda n, dtype: (torch.randn(n, n + 3),))
def safe_layer_norm(x):
    return F.layer_norm(x, x.shape[-1:])


@case(lambda n, dtype: (torch.randn(n, 12), torch.randint(n, (n + 4,))))
def safe_lookup(table, rows):
    """Safe only by the kernel's own check of the index."""
    return table[rows] * 2


@case(lambda n, dtype: (torch.randn(n, n + 3),))
def safe_slice_from_five(x):
    """Safe only for the sizes that the guards admit."""
    return x[5:, 5:].tanh()


@case(lambda n, dtype: (torch.zeros(n, 12), torch.tensor([0, 1]), torch.zeros(2, 12)))
def unsafe_mirror_of_zeros(grid, rows, fresh):
    """The write back is fused with reads of other rows, which zeros hide."""
    grid[rows] = fresh
    grid.sub_(grid.flip(0))
    return fresh + 1


@case(lambda n, dtype: (torch.randn(n * n, n * n), torch.randn(n, n, n, n), (n,) * 4), sizes=(2, 3))
def safe_reshape_of_squares(a, b, shape):
    return (a + 1).view(shape) + b


@case(lambda n, dtype: (torch.randn(n, n + 9)[:, : n + 2],))
def safe_write_to_columns(x):
    """The guards also admit rows that overlap."""
    return x.mul_(2).sum(1)
