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


@case(lambda n, dtype: (torch.arange(1.0, n + 1),))
def floor_division_by_a_tenth(x):
    """The float nearest to 0.1 is a little larger, so it goes into 6 only 59 times (pytorch#197895)."""
    return x // 0.1


@case(lambda n, dtype: (torch.randn(n),), sizes=(19,), dynamic=False)
def write_through_unfold(x):
    """An element that lies in no window must keep its value (pytorch#198102)."""
    x.unfold(0, 2, 2).add_(1)


class WithSpare(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.set_materialize_grads(False)
        return x.sin(), x * 3

    @staticmethod
    def backward(ctx, gradient, spare):
        return gradient * 2 if spare is None else spare


@case(lambda n, dtype: (torch.randn(n),), backward=True)
def gradient_of_an_unused_output(x):
    """After `set_materialize_grads(False)`, an output that nothing used must get None, and no zeros."""
    return WithSpare.apply(x)[0]


class Reversal(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.view_as(x)

    @staticmethod
    def backward(ctx, gradient):
        return -gradient


@case(lambda n, dtype: (torch.randn(n),), backward=True, sizes=(19,), dynamic=False)
def reversed_gradient_beside_its_base(x):
    """A function that returns a view must keep its own backward when the base is returned too."""
    features = x * 2
    return features, Reversal.apply(features)


@case(lambda n, dtype: (torch.randn(n), 2.5))
def remainder_of_a_float_argument(x, angle):
    """`%` of a symbolic float must compile."""
    return x + angle % 2


@case(lambda n, dtype: (torch.randn(3, n),), sizes=(7,))
def sum_over_no_group(x):
    """A row that is too short for one whole group must compile, and sum to zeros."""
    return x[:, : x.shape[1] // 16 * 16].unflatten(1, (-1, 16)).sum(1)


@case(lambda n, dtype: (torch.randn(n),))
def last_partial_group_of_a_selection(x):
    """The remainder of a size that depends on data must be usable as the start of a slice."""
    kept = x[x > 0].flip(0)
    return kept[-(kept.shape[0] % 8) :] * 2


@case(lambda n, dtype: (torch.randn(n, 4), torch.tensor(1)), sizes=(19,), dynamic=False)
def resized_then_sliced_by_data(x, start):
    """The result of an interpolation must take a slice whose start comes from a tensor."""
    return F.interpolate(x[None], size=6, mode="linear", align_corners=True)[0][..., start.item() :] + 1


@case(lambda n, dtype: (torch.rand(n) < 0.5, torch.rand(n) < 0.5))
def flags_added_with_alpha(flags, others):
    """Any `alpha` other than 0 counts as True. The kernel stores eight bytes for each, so there is room behind them."""
    return torch.cat([torch.add(flags, others, alpha=3), flags.new_zeros(8 * flags.shape[0])])


@case(lambda n, dtype: (torch.rand(n) + 20, torch.ones(n)), backward=True)
def soft_margin_gradient(scores, labels):
    """Far from the margin the gradient is tiny, but not 0."""
    return F.soft_margin_loss(scores, labels.detach(), reduction="none")


@case(lambda n, dtype: (torch.randn(n, dtype=dtype),), dtypes=(torch.float64,), backward=True)
def gradient_of_a_mantissa(x):
    """The gradient of `frexp` must compile in float64."""
    return x.frexp().mantissa


@case(lambda n, dtype: (torch.randn(n, 4), torch.randn(4, 6), torch.randn(n, 6)), sizes=(19,), dynamic=False)
def product_plus_scaled_term(x, weight, term):
    """`alpha` must scale the term, also when the sum becomes an `addmm`."""
    return torch.add(x @ weight, term, alpha=0.5)


@case(lambda n, dtype: tuple(torch.randn(4, n) for _ in range(4)), sizes=(19,), dynamic=False)
def foreach_reads_an_earlier_product(a, b, c, step):
    """The product must use `a` as it was before the additions."""
    b.mul_(a)
    torch._foreach_add_([a, c], [step, b])


@case(lambda n, dtype: (torch.randn(1, 2, n, n),), backward=True, sizes=(19,), dynamic=False)
def pooling_gradient_of_a_short_window(x):
    """The gradient must divide as the forward pass did, also where `ceil_mode` cuts a window short."""
    return F.avg_pool2d(x, 3, ceil_mode=True)
