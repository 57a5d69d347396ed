"""Faults that PyTorch's users have reported. An `ok_` case is right on every version that the table covers."""

import torch

from assay import case


@case(lambda n, dtype: (torch.randn(6, n), torch.randperm(n)[:4], torch.randn(4, 6)))
def add_into_transposed(base, rows, extra):
    """index_add_ through a transposed view of an input must compile (akin to pytorch#111133)."""
    return base.t().index_add_(0, rows, extra) * 2


@case(lambda n, dtype: (-2e4 - 1e4 * torch.rand(n),))
def asinh_far_from_zero(x):
    """asinh must stay finite for large negative values (pytorch#142345)."""
    return x.asinh()


@case(lambda n, dtype: (torch.randint(1, 999, (n, 10)),))
def bits_read_before_write(words):
    """A read through a dtype view must happen before a later write to the input (pytorch#198101)."""
    halves = words.view(torch.int32) + 3
    halves.mul_(5)
    words[:, 1:4] = 77
    return halves.view(torch.int64)


@case(lambda n, dtype: (torch.randn(n, 6),))
def counted_in_half(like):
    """The cumulative sum of a constant must have the dtype that was asked for (pytorch#189518)."""
    return torch.full(like.shape, True, device=like.device).cumsum(1, dtype=torch.float16), like + 1


@case(lambda n, dtype: (torch.arange(n)[:, None] != torch.randint(n, (48,)),))
def first_false_row(flags):
    """The position of a minimum over booleans must point at a False (pytorch#184893)."""
    return flags.min(0).indices


@case(lambda n, dtype: (torch.randint(1, 99, (n,)), torch.randint(60, 70, (n,))), sizes=(3, 19, 37))
def long_left_shift(value, places):
    """A shift by the width of the type, or more, gives 0 in eager (pytorch#143566)."""
    return value << places


@case(lambda n, dtype: (torch.randn(n),))
def negated_bytes_in_float(scale):
    """Negating uint8 must wrap in 8 bits before the value is widened (pytorch#161763)."""
    step = torch.full((), 12, dtype=torch.uint8, device=scale.device)
    return scale * -step


@case(lambda n, dtype: tuple(torch.randint(130, 256, (2, n), dtype=torch.uint8)))
def ok_byte_sum_widened(a, b):
    """A sum of two uint8 tensors must wrap before it is cast to a wider type (pytorch#105264)."""
    return (a + b).int()


@case(
    lambda n, dtype: (
        torch.randn(3 * n, 16),
        torch.randn(n),
        torch.randn(16, 16).div(4).requires_grad_(),
        torch.randn(16, requires_grad=True),
    ),
    backward=True,
    rtol=1e-3,
    atol=1e-3,
)
def ok_grown_buffer_backward(tokens, groups, weight, gain):
    """The backward of residual blocks over a buffer of derived length must compile (pytorch#183696)."""
    state = tokens.new_zeros(tokens.shape[0] // groups.shape[0] * (groups.shape[0] + 1), 16)
    state[: tokens.shape[0]] = tokens
    for _ in range(2):
        state = state + torch.nn.functional.rms_norm(state, (16,), gain, 1e-2) @ weight
    return state


@case(lambda n, dtype: (torch.randn(n).index_fill(0, torch.tensor([7, 11]), torch.nan),))
def ok_nan_argmax(x):
    """argmax must pick the first NaN (pytorch#118266)."""
    return x.argmax()


@case(lambda n, dtype: (torch.randint(-2, 3, (n, 9)).to(dtype),))
def ok_non_finite(x):
    """Infinities and NaN in the same places are no fault."""
    return x.log() / x


@case(lambda n, dtype: tuple(torch.randint(20, 60, (2, n), dtype=torch.int8)))
def ok_signed_byte_product_widened(a, b):
    """Arithmetic on int8 must wrap before it is cast to a wider type (pytorch#109105)."""
    return (a * b).long() + 1


@case(lambda n, dtype: (torch.randn(50, 20), torch.randint(50, (2, n))))
def ok_strided_merge_of_lookups(table, where):
    """A masked lookup in the tail of a vector loop must compile (pytorch#178148)."""
    found = table[where]
    merged = found[1].clone()
    merged[:, 2::3] = found[0, :, 2::3]
    return merged


@case(lambda n, dtype: (torch.randn(n, 12), torch.randperm(n)[:5], torch.randn(5, 12)))
def put_then_mirror(grid, rows, fresh):
    """The write back to a mutated input must not be fused with reads of its other rows (pytorch#198270)."""
    grid[rows] = fresh
    grid.sub_(grid.flip(0))
    return fresh + 1


@case(lambda n, dtype: (torch.randn(n, 9), torch.randn(n, 2)))
def scatter_then_clear(canvas, patch):
    """The result of slice_scatter must not share memory with an input that is cleared later (pytorch#198094)."""
    painted = canvas.slice_scatter(patch, 1, 4, 6)
    canvas.fill_(-1.0)
    return painted


@case(lambda n, dtype: (torch.randint(20, 90, (n,), dtype=dtype),), dtypes=(torch.uint8,))
def smallest_byte(levels):
    """Unused vector lanes must not take part in a minimum of 8-bit integers (pytorch#191499)."""
    return levels.amin()


@case(
    lambda n, dtype: (torch.randn(1, n, n, 6).permute(0, 3, 1, 2),), sizes=(35, 50), dynamic=False, rtol=1e-3, atol=1e-3
)
def tiled_reduction_tail(image):
    """The last tile of a reduction must store only its own lanes (pytorch#196681)."""
    soft, missing = torch.nn.functional.gelu(image), image.shape[2] - image.shape[1]
    right = torch.nn.functional.pad(soft.permute(3, 2, 1, 0), (0, 0, 0, missing), value=0.25)
    left = torch.nn.functional.pad(soft, (0, 0, 0, 0, 0, missing), value=0.25)
    return left @ right
