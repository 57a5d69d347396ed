"""Interpolation, grid sampling and patches: kernels that compute their indices in floating point."""

import torch
import torch.nn.functional as F
from _inputs import VOLUME_SIZES, normal, sample

from assay import case


def interpolation_case(name, shape, sizes=(19, 37, 66), layouts=("given",), **options):
    case(normal(shape), name=name, sizes=sizes, layouts=layouts)(lambda x: F.interpolate(x, **options))


interpolation_case("upsample_nearest1d", "2 3 n", scale_factor=4.0)
interpolation_case("upsample_nearest2d", "2 3 n m", scale_factor=2.0, layouts=("given", "channels_last"))
interpolation_case("upsample_nearest3d", "1 2 n m 3", VOLUME_SIZES, scale_factor=2.0)
interpolation_case("upsample_nearest_exact", "2 3 n m", scale_factor=2.0, mode="nearest-exact")
interpolation_case("downsample_nearest_to_size", "2 3 n m", size=(8, 16))
interpolation_case("upsample_bilinear", "2 3 n m", scale_factor=2.0, mode="bilinear")
interpolation_case("resize_bilinear_aligned", "2 3 n m", size=(9, 17), mode="bilinear", align_corners=True)
interpolation_case("upsample_bicubic", "n 2 5 6", scale_factor=2.0, mode="bicubic")


@case(normal("n 3 5 6"), backward=True)
def upsample_nearest2d_backward(x):
    return F.interpolate(x, scale_factor=2)


@case(lambda n, dtype: (sample(dtype, 2, 3, 8, 9), torch.rand(2, n, 5, 2) * 2.4 - 1.2))
def grid_sample(image, grid):
    return F.grid_sample(image, grid, align_corners=False)


@case(normal("n 3 6 7"))
def image_to_patches(x):
    return F.unfold(x, 3, padding=1, stride=2)


@case(normal("n 8 12"))
def patches_to_image(x):
    return F.fold(x, (4, 5), 2)


def image_and_boxes(n, dtype):
    corners = torch.rand(n, 2) * 6
    return sample(dtype, 1, 3, 16, 16), torch.cat([torch.zeros(n, 1), corners, corners + 2 + torch.rand(n, 2) * 6], 1)


@case(image_and_boxes, needs=("torchvision",))
def roi_align(image, boxes):
    import torchvision

    return torchvision.ops.roi_align(image, boxes, 4, sampling_ratio=2).relu()
