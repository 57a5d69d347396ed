"""Concatenation, repetition and padding: kernels with masked loads, or that write into parts of one buffer."""

import torch
import torch.nn.functional as F
from _inputs import normal, sample

from assay import case


@case(normal("n 6", "m 6", "k 6"))
def cat_rows(a, b, c):
    return torch.cat([a, b, c])


@case(normal("5 n", "5 m"), dtypes=(torch.float32, torch.bfloat16))
def cat_then_pointwise(a, b):
    return torch.cat([a.abs(), b * 2], 1).neg()


@case(normal("n 7", "n 9"), dtypes=(torch.uint8,))
def cat_uint8(a, b):
    return torch.cat([a, b + 200], 1)


@case(lambda n, dtype: (sample(dtype, n, 3), sample(torch.int64, n, 4), torch.empty(0)))
def cat_promotes_and_skips_empty(a, b, nothing):
    return torch.cat([a, nothing, b], 1)


@case(normal("n 4", "n 5"))
def cat_nested(a, b):
    inner = torch.cat([a + 1, b], 1)
    return torch.cat([inner, inner.sum(1, keepdim=True), a], 1)


@case(normal("n 4"))
def cat_inplace(x):
    joined = torch.cat([x, x])
    joined[1:].mul_(2)
    return joined, torch.cat([x]).add_(1)


@case(normal("n 8", "8 5"))
def cat_of_loops_and_extern_kernel(x, weight):
    return torch.cat([x.sigmoid(), x @ weight, x.amax(1, keepdim=True)], 1)


@case(normal("n 5", "m 5"))
def flip_cat(a, b):
    return torch.cat([a.flip(0), b]).flip(0, 1)


@case(normal("n m", "n m"))
def stack(a, b):
    return torch.stack([a, b]), torch.stack([a + b, a - b], -1)


@case(normal("n 5"))
def repeat_and_tile(x):
    return x.repeat(2, 1, 3) + 1, x.tile(2)


@case(normal("n 5"))
def repeat_interleave_2(x):
    return x.repeat_interleave(2, 0) + 1, x.repeat_interleave(2, 1)


@case(normal("n m"), dtypes=(torch.float32, torch.int64))
def pad_constant(x):
    return F.pad(x, (2, 3, 1, 0), value=7)


@case(normal("n m"))
def pad_negative(x):
    return F.pad(x.exp(), (-2, 4, 3, -1))


@case(normal("4 n"))
def pad_to_multiple(x):
    return F.pad(x, (0, 8 - x.shape[1] % 8)) + 1


for mode in ("reflect", "replicate", "circular"):

    @case(normal("2 n m"), kwargs={"mode": mode}, name=f"pad_{mode}")
    def pad_from_inside(x, mode):
        return F.pad(x, (2, 3, 1, 2), mode=mode)
