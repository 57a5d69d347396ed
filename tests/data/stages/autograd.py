"""Only the gradient is wrong: that of a cosine has a sine in it."""

import torch
from _model import define
from torch.fx.experimental import proxy_tensor

aten, call = torch.ops.aten, proxy_tensor.proxy_call
proxy_tensor.proxy_call = lambda mode, op, *rest: call(mode, aten.sinh.default if op is aten.sin.default else op, *rest)

planted = define("autograd", backward=True)
