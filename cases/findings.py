"""Faults that assay has found. docs/findings.md explains them."""

import torch
import torch.nn.functional as F

from assay import case


def with_last(value, tensor):
    tensor.view(-1)[-1] = value
    return tensor


@case(lambda n, dtype: (torch.rand(n) + 1, torch.full((n,), torch.inf)))
def remainder_by_infinity(x, divisor):
    """A positive number is its own remainder (pytorch#198057)."""
    return x % divisor


@case(lambda n, dtype: (with_last(torch.nan, torch.randn(n)),), backward=True)
def softshrink_gradient_at_nan(x):
    """The gradient must pass through a NaN, which lies in no dead zone."""
    return F.softshrink(x)


@case(lambda n, dtype: (with_last(torch.inf, torch.randn(n)),))
def write_through_expand(x):
    """A write through an expand that repeats nothing must leave an infinity as it is."""
    x[None].expand(1, -1).mul_(2)
    return x + 1


@case(lambda n, dtype: (torch.randint(5, 120, (3, n), dtype=dtype),), dtypes=(torch.int8,))
def lowest_byte_position(levels):
    """The position of a minimum of 8-bit integers must point at it (pytorch#191499)."""
    return levels.min(1).indices


@case(lambda n, dtype: (torch.randn(3, n), torch.randn(3, n)))
def largest_closeness(a, b):
    """A maximum over the booleans that isclose gives must compile."""
    return torch.isclose(a, b).max(1).values


@case(lambda n, dtype: (torch.zeros(10 * n, dtype=dtype),), dtypes=(torch.int64,))
def geometric_in_integers(counts):
    """The draws must not all be 1."""
    return counts.geometric_(0.5)


@case(lambda n, dtype: (torch.randint(9, (n,), dtype=dtype),), dtypes=(torch.int64,))
def pad_with_a_size(x):
    """The value to pad with may be symbolic."""
    return torch.constant_pad_nd(x, (1, 2), x.shape[0])


@case(lambda n, dtype: (torch.rand(4, n) < 0.95,))
def product_in_booleans(flags):
    """A product whose dtype is bool must compile."""
    return flags.prod(1, dtype=torch.bool)


@case(lambda n, dtype: (torch.randn(3, n).to(dtype),), dtypes=(torch.float16,))
def largest_flag_of_halves(x):
    """A maximum over booleans that were computed from 16-bit floats must compile."""
    return x.isposinf().max(1).values


@case(lambda n, dtype: (2**40 + torch.arange(n, dtype=dtype),), dtypes=(torch.int64,))
def threshold_of_large_integers(x):
    """Integers above the threshold must pass exactly, though the value for the others is a float."""
    return F.threshold(x, 0, 0.5)


@case(lambda n, dtype: (torch.randn(n, 5),))
def masked_load_in_a_tail(x):
    """The last, partial vector of a row that padding masks must not be read whole."""
    return F.pad(x, (0, 0, 1, 1)) + 1


@case(lambda n, dtype: (torch.zeros(n, dtype=dtype),), dtypes=(torch.int64,))
def linspace_of_integers(x):
    """Ends that are no integers must be treated as in eager, which truncates them first."""
    return x + torch.linspace(2, -2.5, 5, dtype=x.dtype, device=x.device)[:, None]


@case(lambda n, dtype: (with_last(torch.inf, torch.randn(1, 2, n)).flip(2),))
def interpolate_infinity(x):
    """Between an infinity and a finite number lies that infinity."""
    return F.interpolate(x, scale_factor=2.0, mode="linear")


@case(lambda n, dtype: (torch.tensor(torch.nan), torch.randn(n)))
def deviation_of_one_nan(x, other):
    """The deviation of a lone NaN must be NaN."""
    return x.std(0, correction=0), other + 1


def overlapping(n, dtype):
    base = torch.randn(n, n)
    return base[0], base.diagonal()


@case(overlapping, sizes=(19,), dynamic=False)
def view_of_overlapping_input(row, diagonal):
    """A view of an input must be right when another that overlaps it is written to (pytorch#198095)."""
    diagonal.add_(1)
    return row.view(1, -1)


@case(lambda n, dtype: (torch.randn(n), torch.randn(n)), sizes=(19,), dynamic=False)
def storage_taken_from_input(x, other):
    """After `set_`, a tensor shares the input's memory, but is not the input."""
    return (x + 1).set_(other), x * 2


@case(lambda n, dtype: (torch.rand(n, 1) + 1, torch.zeros(n, 1, dtype=torch.int64)), sizes=(19,), dynamic=False)
def scatter_then_masked_write(x, columns):
    """The second write must reach the elements that the first has set."""
    x.scatter_(1, columns, 2)
    x[x > 0] = 3


@case(lambda n, dtype: (torch.randn(n, 4)[:, ::2].detach(), torch.rand(n, 1) < 0.5), sizes=(19,), dynamic=False)
def as_strided_after_write(x, mask):
    """`as_strided` must see the input's own memory, gaps and all, also after a write to the input."""
    x.masked_fill_(mask, 1)
    return x.as_strided((2,), (1,)) + 1


@case(lambda n, dtype: (torch.randn(n), torch.rand(n) < 0.5), sizes=(19,), dynamic=False)
def copy_read_after_write(x, mask):
    """A copy must keep the old values when the input is written to."""
    before = torch.stack([x])[0]
    x[mask] = 1
    return before - 0


@case(lambda n, dtype: (torch.randn(3, n),), sizes=(19,), dynamic=False)
def result_and_its_view(x):
    """A view that changes nothing must still be another tensor than its base (pytorch#191449)."""
    lowest = x.cummin(-1).values
    return lowest, lowest.permute(0, 1)


@case(lambda n, dtype: (torch.randint(9, (n,), dtype=dtype),), dtypes=(torch.int64,), sizes=(19,))
def integers_times_masked_size(x):
    """A product with `size & 3` must stay an integer."""
    return x * (x.shape[0] & 3)


@case(
    lambda n, dtype: (torch.randint(9, (2, 3, n), dtype=dtype),),
    dtypes=(torch.uint8,),
    sizes=(19,),
    dynamic=False,
    needs=("cpu",),
)
def bytes_times_a_column(matrices):
    """A `bmm` with one column must keep its dtype (pytorch#191308)."""
    return matrices @ matrices[:, :1].mT


@case(lambda n, dtype: (torch.rand(n, 6) < 0.5, torch.rand(6) < 0.5), sizes=(6,), dynamic=False)
def flags_multiplied_in_a_slice(flags, keep):
    """A write of booleans to some of the rows must compile."""
    flags[:-1] *= keep


@case(lambda n, dtype: (torch.randn(n),))
def fmod_of_negative_positions(x):
    """`fmod` of a negative position is negative, and its `%` then positive."""
    return x + (torch.arange(x.shape[0], device=x.device) - 10).fmod(2) % 10


@case(lambda n, dtype: (torch.randn(3, n),), sizes=(19,), dynamic=False)
def all_over_no_dimension(x):
    """`dim=()` must reduce nothing."""
    return x.all(dim=())
