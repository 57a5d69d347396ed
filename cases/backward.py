"""Gradients: the backward graph is compiled too, with the sizes that the forward one saved."""

import torch
import torch.nn.functional as F
from _inputs import distinct, normal, sample, uniform
from torch import nn
from torch.utils.checkpoint import checkpoint

from assay import case


@case(normal("n m"), backward=True)
def activation_backward(x):
    return F.gelu(x) + x.sigmoid()


@case(uniform(0.5, 2, "n 1", "m"), backward=True)
def broadcast_backward(a, b):
    return a**b / b


@case(normal("n m"), backward=True)
def softmax_backward(x):
    return x.softmax(-1) * x


@case(normal("n 24", "24", "24"), backward=True)
def layer_norm_backward(x, gain, bias):
    return F.layer_norm(x, (24,), gain, bias).sin()


@case(normal("n 6 5"), backward=True)
class batch_norm_backward(nn.Sequential):
    def __init__(self):
        super().__init__(nn.BatchNorm1d(6), nn.Tanh())


@case(distinct("n m"), backward=True)
def extremes_backward(x):
    return x.amax(1), x.min(0).values


@case(normal("n m"), backward=True)
def slice_and_cat_backward(x):
    return torch.cat([x[:, ::2], x[:, 1:4].exp()], 1)


@case(lambda n, dtype: (torch.randint(11, (n,)), sample(dtype, 11, 8)), backward=True)
def embedding_backward(tokens, table):
    return F.embedding(tokens, table, padding_idx=0).tanh()


@case(lambda n, dtype: (sample(dtype, n, 9), torch.randint(9, (n, 4))), backward=True)
def gather_backward(x, where):
    return x.gather(1, where).square()


@case(normal("n 8"), backward=True)
class perceptron_backward(nn.Sequential):
    def __init__(self):
        super().__init__(nn.Linear(8, 12), nn.SiLU(), nn.Linear(12, 3))


@case(normal("n m"), backward=True)
def checkpointed_backward(x):
    return checkpoint(lambda inner: inner.sin().exp(), x, use_reentrant=False) * x.detach()


class StraightThrough(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x.sign()

    @staticmethod
    def backward(ctx, grad):
        return grad * (ctx.saved_tensors[0].abs() < 1)


@case(normal("n m"), backward=True)
def custom_function_backward(x):
    return StraightThrough.apply(x)


@case(normal("n 6"))
def per_sample_gradients(x):
    return torch.func.vmap(torch.func.grad(lambda row: row.sin().square().sum()))(x)
