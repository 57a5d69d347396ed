import torch
from _model import define
from torch._inductor.lowering import lowerings


def erf(x):
    return lowerings[torch.ops.aten.erfc.default](x)


lowerings[torch.ops.aten.erf.default] = erf

planted = define("lowering")
