import torch

from assay import case


@case(lambda n, dtype: (torch.randn(n, n + 3), torch.randn(n + 3, 4)))
def fused_and_external(x, weight):
    x.mul_(2)
    return {"product": x.softmax(-1) @ weight, "rows": x.shape[0], "absent": None}


@case(lambda n, dtype: (torch.randn(n),), sizes=(3, 4))
def unrolled(x):
    return sum(x.unbind())
