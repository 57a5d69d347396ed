"""The key of Inductor's cache forgets the graph, so the second model gets the code of the first."""

import torch
from torch._functorch import config
from torch._inductor import codecache

config.enable_autograd_cache = False
codecache.compiled_fx_graph_hash = lambda *_: ("f" + "0" * 51, [])


def first(x):
    y = x.cos()
    return y.tanh() + 1


def second(x):
    y = x.cos()
    return y.atan() + 1  # cache


x = torch.linspace(-2, 2, 19)
torch.compile(first)(x)
torch.compile(second)(x)
