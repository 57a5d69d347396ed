"""Views and reshapes, as index arithmetic in kernels and as aliases in outputs."""

import torch
from _inputs import normal, sample

from assay import case


@case(normal("n 6 4"))
def views3(x):
    """Merges two dimensions, and splits them at another place."""
    return (x + 1).view(-1, 4).view(x.shape[0], 3, 8).sin()


@case(normal("n m"))
def views4(x):
    """A reshape that must copy: its index takes a division and a remainder."""
    return x.t().reshape(-1) * 2


@case(normal("n 12"))
def views5(x):
    """Nothing but views, so the output aliases the input."""
    return x[1:, 2:10].unflatten(1, (2, 4))


@case(normal("n m"))
def view_detach(x):
    return x.view(-1).detach() + 1


@case(lambda n, dtype: (base := sample(dtype, n, 8), base.view(n, 2, 4)))
def view_on_aliased(flat, split):
    return flat.view(-1) * split.view(-1)


@case(normal("n 4 m"))
def permute2(x):
    return x.permute(2, 0, 1).permute(0, 2, 1).contiguous()


@case(normal("2 n 4 6 3"))
def permute_five_dimensions(x):
    return x.permute(4, 1, 0, 3, 2).flatten(1, 3) + 1


@case(normal("n 1", "m"))
def expand(column, row):
    return column.expand(2, -1, row.shape[0]) + 1, row.expand(column.shape[0], -1).clone()


@case(normal("n m"))
def slice_with_steps(x):
    return x[1::2, 2:-1:3] + 1


@case(normal("n m"))
def slice_neighbours(x):
    return x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:] - 4 * x[1:-1, 1:-1]


@case(normal("n 5"))
def slice_past_the_end(x):
    return x[3:100] * 2


@case(normal("n m"))
def select_and_narrow(x):
    return x.select(0, -1) * 2, x.narrow(1, 2, x.shape[1] // 2).neg()


@case(normal("n 5"))
def split(x):
    """The number of pieces depends on the size."""
    return [piece + 1 for piece in x.split(64)]


@case(normal("n m"))
def split_with_sizes(x):
    head, middle, tail = x.split([3, x.shape[1] - 6, 3], 1)
    return head * tail, middle.exp()


@case(lambda n, dtype: (sample(dtype, 5, 3 * n),))
def chunk_in_three(x):
    a, b, c = x.chunk(3, 1)
    return a * b + c


@case(normal("3 n"))
def unbind(x):
    a, b, c = x.unbind()
    return a * b + c


@case(normal("n 4"), sizes=(3, 5, 6))
def unbind_varying_count(x):
    return sum(x.unbind())


@case(normal("n m"))
def diagonals(x):
    return x.diagonal() * 2, x.diagonal(-2) + 1


@case(normal("4 n"))
def diagonal_embedding(x):
    return x.diag_embed(1)


@case(normal("n m"))
def triangles(x):
    return x.tril(-1), x.triu(2)


@case(normal("3 n"))
def sliding_windows(x):
    return x.unfold(1, 5, 2).mean(-1)


@case(normal("n 8"))
def overlapping_as_strided(x):
    return (x * 2).as_strided((x.shape[0] - 1, 10), (8, 1), 3) + 1


@case(normal("n 4"))
def repeat_as_strided(x):
    return x.repeat(2, 3).as_strided((x.shape[0], 5), (24, 2)) + 1


@case(normal("n m"))
def flips(x):
    return x.flip(1), x.flip(0, 1), x.rot90()


@case(normal("n m"))
def rolls(x):
    return x.roll(3, 1), x.roll((-2, 5), (0, 1))


@case(normal("2 8 n 6"))
def shuffle_pixels_and_channels(x):
    return torch.pixel_shuffle(x, 2) + 1, torch.channel_shuffle(x, 4)


@case(normal("2 6 n 5"))
def to_channels_last(x):
    return x.relu().contiguous(memory_format=torch.channels_last)


@case(lambda n, dtype: (sample(dtype, 2 * n, 24)[::2, 1::3], sample(dtype, 8).expand(n, 8)))
def strided_inputs(gapped, expanded):
    return gapped + expanded
