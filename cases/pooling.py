"""Pooling, forward and backward. Inductor unrolls small windows, and reduces or falls back on large ones."""

import torch
import torch.nn.functional as F
from _inputs import VOLUME_SIZES, distinct, normal, permuted

from assay import case


@case(normal("2 3 n m"), layouts=("given", "channels_last"))
def avg_pool2d(x):
    return F.avg_pool2d(x, 3, 2, 1)


@case(normal("3 n m"))
def avg_pool2d_uneven_edges(x):
    return F.avg_pool2d(x, 3, 2, 1, ceil_mode=True, count_include_pad=False)


@case(normal("2 3 n m"))
def avg_pool2d7(x):
    """A window too large to unroll."""
    return F.avg_pool2d(x, 7, 3)


@case(normal("2 n m 6"), sizes=VOLUME_SIZES)
def avg_pool3d(x):
    return F.avg_pool3d(x, 2, divisor_override=3)


@case(distinct("2 3 n"))
def max_pool1d(x):
    return F.max_pool1d(x, 4, 2)


@case(normal("2 3 n"))
def averaging_pool1d(x):
    return F.avg_pool1d(x, 4, 2), F.lp_pool1d(x, 2, 4, 2)


@case(distinct("2 3 n m"), layouts=("given", "channels_last"))
def max_pool2d(x):
    return F.max_pool2d(x, 3, 2, 1, return_indices=True)


@case(distinct("2 3 n m"))
def max_pool2d6(x):
    """A window too large to unroll."""
    return F.max_pool2d(x, 6, 4, return_indices=True)


@case(distinct("2 3 n m"))
def max_pool2d8(x):
    """A dilated window."""
    return F.max_pool2d(x, 2, 2, dilation=3, return_indices=True)


@case(distinct("2 n m 6"), sizes=VOLUME_SIZES)
def max_pool3d(x):
    return F.max_pool3d(x, 2) + 1


@case(normal("2 3 n m"))
def global_average_pool(x):
    return F.adaptive_avg_pool2d(x, 1)


@case(normal("n 3 7 10"))
def adaptive_avg_pool2d_batch(x):
    return F.adaptive_avg_pool2d(x, (3, 4))


@case(normal("2 3 n m"), sizes=(9, 11, 13))
def adaptive_avg_pool2d_image(x):
    """The windows follow from the size."""
    return F.adaptive_avg_pool2d(x, (4, 5))


@case(normal("n 2 23 29"))
def adaptive_avg_pool2d2(x):
    """Uneven windows too large to unroll."""
    return F.adaptive_avg_pool2d(x, (3, 4))


@case(distinct("n 2 23 29"))
def adaptive_max_pool2d2(x):
    """Uneven windows too large to unroll."""
    return F.adaptive_max_pool2d(x, (3, 4), return_indices=True)


@case(distinct("n 2 7 5"))
def adaptive_max_pool2d_batch(x):
    return F.adaptive_max_pool2d(x, (3, 2), return_indices=True)


@case(normal("n 3 6 8"))
def adaptive_avg_pool_with_output_size_0(x):
    return F.adaptive_avg_pool2d(x, 0)


@case(lambda n, dtype: (permuted(dtype, n, 3, 14, 17), torch.randint(8, (n, 3, 2)) / 8 + 0.03))
def fractional_max_pool2d2(x, samples):
    """A window too large to unroll."""
    return F.fractional_max_pool2d(x, 6, output_size=(4, 5), _random_samples=samples)


def backward_case(name, inputs, pool, **options):
    case(inputs, backward=True, name=name, **options)(lambda x: pool(x))


# Where many windows overlap in one element, the gradient is not unrolled.
backward_case("avg_pool2d_backward", normal("2 3 n m"), lambda x: F.avg_pool2d(x, 2))
backward_case("avg_pool2d_backward4", normal("2 3 n m"), lambda x: F.avg_pool2d(x, 7, 1))
backward_case("avg_pool3d_backward4", normal("2 n m 8"), lambda x: F.avg_pool3d(x, 6, 1), sizes=VOLUME_SIZES)
backward_case("max_pool2d_backward", distinct("2 3 n m"), lambda x: F.max_pool2d(x, 2))
backward_case("max_pool2d_with_indices_backward5", distinct("2 n m"), lambda x: F.max_pool2d(x, 7, 1))
backward_case("max_pool2d_with_indices_backward6", distinct("2 n m"), lambda x: F.max_pool2d(x, 2, 1, dilation=2))
