"""Casts and type promotion inside fused kernels."""

import torch
from _inputs import full_range, nonzero, normal, quarters, sample

from assay import case


def pair(other):
    return lambda n, dtype: (sample(dtype, n, 13), sample(other, n, 13))


for left, right in (
    (torch.float32, torch.float64),
    (torch.bfloat16, torch.float16),
    (torch.float16, torch.int64),
    (torch.uint8, torch.int8),
    (torch.int32, torch.int64),
    (torch.bool, torch.int16),
):

    @case(pair(right), dtypes=(left,), name=f"promote_{left}_{right}".replace("torch.", ""))
    def promote(a, b):
        return a + b, a * b, torch.where(a > b, a, b)


@case(quarters("n m"), dtypes=(torch.float32, torch.bfloat16))
def cast_from_float(x):
    return x.bool(), x.abs().byte(), x.char(), x.short(), x.int(), x.long(), x.half(), x.double()


@case(full_range("n m"), dtypes=(torch.uint8, torch.int32))
def cast_from_integer(x):
    return x.bool(), x.char(), x.short(), x.long(), x.float(), x.double()


@case(normal("n m"), dtypes=(torch.bool,))
def cast_from_bool(x):
    return x.byte(), x.long(), x.bfloat16(), x.float(), x.double()


@case(quarters("n m"))
def cast_through_float8(x):
    return x.to(torch.float8_e4m3fn).float() + x.to(torch.float8_e5m2).float().clamp(-1, 1)


@case(quarters("n m"))
def truncating_cast_in_fusion(x):
    return (x * 3).int().float() + x


@case(nonzero("n m", "m"), dtypes=(torch.int32,))
def integers_into_float_functions(a, b):
    return a / b, a.sin(), a.abs().sqrt(), a.reciprocal(), torch.atan2(a, b)


@case(normal("n m"), dtypes=(torch.uint8,))
def python_scalar_promotion(x):
    return x + 2, x * 0.5, x + True


@case(lambda n, dtype: (sample(dtype, n, 9), torch.tensor(1.5, dtype=torch.float64)), dtypes=(torch.float16,))
def zero_dim_does_not_widen(x, scale):
    return x * scale


@case(lambda n, dtype: (sample(dtype, n, 9), torch.randn(9, dtype=torch.float64) * 9), dtypes=(torch.int64,))
def clamp_type_promotion(x, bound):
    return x.clamp(-2.5, 7.5), x.clamp(min=bound)


@case(lambda n, dtype: (sample(dtype, n, 9), sample(torch.bool, 9)), dtypes=(torch.float16,))
def masked_fill_promotion(x, mask):
    """The result keeps the tensor's dtype, whatever the value's is."""
    return x.masked_fill(mask, 3.5), x.masked_fill(~mask, torch.full((), 2.0, dtype=torch.float64, device=x.device))


@case(normal("n m"))
def const_int32_to_float(x):
    return x + torch.full(x.shape, 7, dtype=torch.int32, device=x.device).float()


@case(lambda n, dtype: (sample(dtype, n, 7), sample(torch.float64, n, 7), sample(torch.int32, 7)))
def inplace_mixed_dtype_ops(x, wide, counts):
    return (x + 1).add_(wide).mul_(counts)


@case(lambda n, dtype: (sample(dtype, n, n + 3), sample(torch.float64, n + 3)))
def dtype_mismatch_issue(scores, bias):
    """A padded value of one dtype meets a reduction in another."""
    padded = torch.nn.functional.pad(scores + bias, (1, 2), value=-3)
    return padded.softmax(-1, dtype=torch.float32)


@case(normal("n 12"))
def bitcast_same_width(x):
    return (x.view(torch.int32) & 0x7FFFFFFF).view(torch.float32)


@case(quarters("n 12"), dtypes=(torch.bfloat16,))
def bitcast_after_low_precision_maths(x):
    return (x + 1).view(torch.int16) >> 7


@case(normal("n 16", "16 16"))
def autocast_region(x, weight):
    with torch.autocast(x.device.type, dtype=torch.bfloat16):
        return (x @ weight).relu()
