"""Faults for `assay reduce` to dig out of programs that are larger than they need be."""

import torch
import torch.nn.functional as F

from assay import case


class Block(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = torch.nn.Parameter(torch.rand(6) + 1)

    def forward(self, x, y):
        z = F.silu(x * self.gain).clamp(min=0.1)
        z[:, 1:3] += y[:, None]
        top, _ = z.max(1)
        return (z.abs() - top[:, None]).relu().sum(0) + x.shape[0], y.exp()


case(lambda n, dtype: (torch.randn(6, n).t(), torch.randn(n)), name="buried", config={"inplace_buffers": False})(Block)


@case(lambda n, dtype: (torch.randn(n),))
def sound(x):
    return x + 1


@case(lambda n, dtype: (torch.randn(n, n),))
def falls_back(x):
    return x @ x
