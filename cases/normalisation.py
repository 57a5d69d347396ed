"""Softmax and the normalisation layers: reductions whose result is used again in the same kernel."""

import torch
import torch.nn.functional as F
from _inputs import normal, sample, uniform
from torch import nn

from assay import case


@case(normal("n m"), dtypes=(torch.float32, torch.bfloat16))
def softmax_rows(x):
    return x.softmax(-1)


@case(normal("3 n m"))
def softmax_middle(x):
    return x.softmax(1)


@case(uniform(-200, 200, "n m"))
def log_softmax_of_large_values(x):
    return x.log_softmax(-1)


@case(lambda n, dtype: (sample(dtype, n, 9), torch.arange(9) >= torch.arange(n)[:, None] % 10))
def softmax_of_masked_rows(x, hidden):
    """Some rows are hidden whole, and must come out as NaN."""
    return x.masked_fill(hidden, -torch.inf).softmax(-1)


@case(normal("n m", "m", "m"), dtypes=(torch.float32, torch.float16))
def layer_norm(x, gain, bias):
    return F.layer_norm(x, x.shape[-1:], gain, bias)


@case(normal("n 5 12", "n 5 12"))
def residual_layer_norm(x, update):
    total = x + update
    return total, F.layer_norm(total, (5, 12))


@case(normal("3 n 40", "40"), dtypes=(torch.bfloat16,))
def rms_norm(x, gain):
    return F.rms_norm(x, (40,), gain, 1e-5)


@case(normal("2 12 n 5", "12", "12"), layouts=("given", "channels_last"))
def group_norm(x, gain, bias):
    return F.silu(F.group_norm(x, 3, gain, bias))


@case(uniform(0.5, 2, "2 6 n m", "6", "6", "6", "6"))
def batch_norm_inference(x, mean, variance, gain, bias):
    return F.batch_norm(x, mean, variance, gain, bias).relu()


@case(uniform(0.5, 2, "n 6 5", "6", "6"))
def batch_norm_updates_statistics(x, mean, variance):
    return F.batch_norm(x, mean, variance, training=True, momentum=0.3)


@case(normal("n m", "n m"))
def unit_vectors(a, b):
    return F.normalize(a, dim=0), F.cosine_similarity(a, b)


@case(normal("n 10"))
class weight_norm_linear(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.utils.parametrizations.weight_norm(nn.Linear(10, 6))

    def forward(self, x):
        return self.linear(x).tanh()
