"""Convolutions, which are extern calls, with the layout changes and epilogues that Inductor emits around them."""

import torch
import torch.nn.functional as F
from _inputs import VOLUME_SIZES, quarters
from torch import nn

from assay import case

# The inputs are exact even in TF32, so the algorithm that a library picks for a layout does not show in the result.
SIZES = (19, 26, 37)


@case(quarters("2 4 n", "6 4 3", "6"))
def conv1d_causal(x, weight, bias):
    return F.silu(F.conv1d(F.pad(x, (2, 0)), weight, bias))


@case(quarters("2 3 n m", "8 3 3 3", "8"), sizes=SIZES)
def conv2d_relu(x, weight, bias):
    return F.conv2d(x, weight, bias, stride=2, padding=1).relu()


@case(quarters("2 6 n m", "4 3 3 2"), sizes=SIZES)
def convolution2(x, weight):
    """Groups and dilation, with nothing around them."""
    return F.conv2d(x, weight, dilation=2, groups=2)


@case(quarters("2 6 n m", "6 1 3 3"), sizes=SIZES)
def conv2d_depthwise_residual(x, weight):
    return x + F.conv2d(x, weight, padding="same", groups=6)


@case(quarters("2 4 n m", "4 3 3 3", "3"), sizes=SIZES)
def conv2d_transposed(x, weight, bias):
    return F.conv_transpose2d(x, weight, bias, stride=2, output_padding=1).clamp_min(-1)


@case(quarters("2 4 n m", "6 4 3 3"), sizes=SIZES)
def conv2d_channels_last(x, weight):
    return F.conv2d(x.contiguous(memory_format=torch.channels_last), weight).relu()


@case(quarters("2 3 n m 5", "4 3 2 2 2"), sizes=VOLUME_SIZES)
def conv3d(x, weight):
    return F.conv3d(x, weight).relu()


@case(quarters("2 3 n m 5", "4 3 2 2 2"), sizes=VOLUME_SIZES)
def conv3d_channels_last(x, weight):
    return F.conv3d(x.contiguous(memory_format=torch.channels_last_3d), weight, padding=1) * 0.5


@case(quarters("2 4 n", "6 4 3", "6"), backward=True)
def conv_backward(x, weight, bias):
    return F.conv1d(x, weight, bias).relu()


@case(quarters("n 4 7 5", "6 4 3 3"), backward=True, sizes=SIZES)
def conv2d_backward_channels_last(x, weight):
    return F.conv2d(x.contiguous(memory_format=torch.channels_last), weight).relu()


@case(quarters("2 1 n m", "5 4 3 3"), sizes=SIZES)
def require_stride_expanded(x, weight):
    """The extern call needs dense strides, and gets an input with a stride of zero."""
    return F.conv2d(x.expand(-1, 4, -1, -1), weight) + 1


class ConvThenBatchNorm(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 8, 3)
        self.register_buffer("mean", torch.randn(8))
        self.register_buffer("variance", torch.rand(8) + 0.5)
        self.requires_grad_(False).eval()

    def forward(self, x):
        return F.batch_norm(self.conv(x), self.mean, self.variance).sin()


case(quarters("2 3 n m"), sizes=SIZES, config={"freezing": True}, name="conv_functional_bn_fuse")(ConvThenBatchNorm)
case(quarters("2 3 n m"), sizes=SIZES, name="conv_batch_norm_unfrozen")(ConvThenBatchNorm)
