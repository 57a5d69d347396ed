"""It plants two faults, which show in two calls with the same shapes."""

import torch
import torch.nn.functional as F
from torch._inductor import decomposition, lowering

aten = torch.ops.aten
lowering.lowerings[aten.erf.default] = lowering.lowerings[aten.erfc.default]
decomposition.decompositions[aten.silu.default] = lambda x: x * (1.1 * x).sigmoid()


def first(x):
    return x.erf()


def second(x):
    y = x.cos()
    z = F.silu(y)  # second
    return z * 2 + x


for function in (first, second):
    torch.compile(function)(torch.linspace(-2, 2, 19))
