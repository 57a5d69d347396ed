"""Cumulative operators."""

import torch
from _inputs import distinct, normal, quarters, uniform

from assay import case

# On a GPU, a scan this long with no other dimension is split over several blocks.
LONG = (9000, 12345, 20001)


def signs_and_doublings(n, dtype):
    """Factors whose running product is exact in any dtype, however long it is."""
    steps = torch.tensor([2.0, 0.5]).repeat(n)[:n]
    return ((steps * (torch.randint(2, (n,)) * 2 - 1)).to(dtype),)


@case(normal("n m"))
def cumsum(x):
    return x.cumsum(0) + x.cumsum(1)


@case(normal("n 64"))
def cumsum_no_mask(x):
    """The rows fill whole vectors and blocks."""
    return x.cumsum(1)


@case(quarters("n"), sizes=LONG)
def split_cumsum(x):
    return (x * 2).cumsum(0)


@case(lambda n, dtype: (torch.randint(-2, 3, (n + 1,)).diff().to(dtype),), sizes=LONG, dtypes=(torch.float16,))
def split_cumsum_low_prec(x):
    return x.cumsum(0) / 2


@case(signs_and_doublings, sizes=LONG)
def split_cumprod(x):
    return (-x).cumprod(0)


@case(signs_and_doublings, sizes=LONG, dtypes=(torch.bfloat16,))
def split_cumprod_low_prec(x):
    return x.cumprod(0) + 1


for scan in (torch.cumsum, torch.cumprod, torch.logcumsumexp):

    @case(normal("", "n"), name=f"{scan.__name__}_zero_dim")
    def scan_of_scalar(scalar, x, scan=scan):
        return scan(scalar, 0) * x


@case(uniform(0.8, 1.2, "n m"))
def cumprod_of_decays(x):
    return (1 / x).cumprod(1)


@case(normal("n m"))
def logcumsumexp(x):
    return x.logcumsumexp(1) - x


@case(distinct("n m"))
def running_extremes(x):
    highest, lowest = x.cummax(1), x.cummin(0)
    return highest.values - lowest.values, highest.indices, lowest.indices


@case(normal("n m"), dtypes=(torch.bool,))
def positions_from_mask(mask):
    return (mask.cumsum(1) - 1).masked_fill(~mask, 0)


@case(normal("n m"))
def differences(x):
    return x.diff(dim=0), x.diff(n=2), torch.cumulative_trapezoid(x)
