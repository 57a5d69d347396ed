"""The one model under which each file here plants a fault. A line ends in the files whose fault shows there."""

import torch
import torch.nn.functional as F

from assay import case


class Gate(torch.nn.Module):
    def forward(self, x):
        y = x.tanh() * 3  # dynamo
        y = y + F.softplus(x)  # decomposition
        y = y * x.erf()  # lowering
        return y - x.atan()  # codegen, toolchain


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.gate, self.last = torch.nn.Linear(19, 19), Gate(), torch.nn.Linear(19, 4)

    def forward(self, x):
        x = self.first(x).cos()  # autograd, pattern
        x = x + x.exp()  # graph_pass
        y = self.first(self.gate(x))
        z = y.flip(0) * 2  # scheduling
        return self.last(z)


def define(name, **options):
    return case(lambda n, dtype: (torch.randn(n, 19),), name=name, sizes=(6,), **options)(Net)
