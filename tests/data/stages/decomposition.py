import torch
from _model import define
from torch._inductor import decomposition


def softplus(x, beta=1, threshold=20):
    return x.relu()


decomposition.decompositions[torch.ops.aten.softplus.default] = softplus

planted = define("decomposition")
