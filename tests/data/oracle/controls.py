"""Correct programs that a strict comparison could take for wrong ones. Each must pass."""

import collections
import dataclasses
import random

import torch
import torch.nn.functional as F
from torch.testing._internal.two_tensor import TwoTensor
from torch.utils.checkpoint import checkpoint

from assay import case

bf16 = torch.bfloat16
ONE = {"dynamic": False, "sizes": (37,)}


def matrix(n, dtype):
    return (torch.randn(n, n + 3).to(dtype),)


def wide(n, dtype):
    return (torch.randn(n, 64).to(dtype),)


@case(matrix, dtypes=(torch.float32, bf16, torch.float64), backward=True, **ONE)
def ok_dropouts(x):
    return F.dropout(F.dropout(x.tanh(), 0.1).softmax(1), 0.5).sum(1), F.dropout(x.t(), 0.3)


@case(matrix, dtypes=(torch.float32, bf16), **ONE)
def ok_every_draw(x):
    return (
        torch.randint(-5, 1 << 40, x.shape, device=x.device),
        torch.randint_like(x, 7),
        torch.empty_like(x).uniform_(-2, 3),
        torch.empty_like(x).normal_(1, 2),
        torch.empty_like(x).exponential_(),
        torch.normal(x, 0.5),
        torch.bernoulli(x.sigmoid()),
        torch.rand_like(x.t()),
    )


@case(matrix, **ONE)
def ok_draws_of_both_generators(x):
    rows = x[torch.randperm(len(x), device=x.device)] + torch.rand_like(x)
    return F.dropout2d(rows[None, :, :, None], 0.3), torch.multinomial(x.softmax(1), 2), F.dropout(x, 0.2)


@case(matrix, **ONE)
def ok_unused_draw(x):
    F.dropout(x, 0.5)
    return F.dropout(x, 0.2)


@case(matrix, backward=True, **ONE)
def ok_sampling(x):
    return F.gumbel_softmax(x, hard=True), F.rrelu(x, training=True), F.alpha_dropout(x, 0.2, True)


@case(matrix, backward=True, **ONE)
def ok_checkpointed_dropout(x):
    return F.dropout(checkpoint(lambda y: F.dropout(y.sin(), 0.4).cos(), x, use_reentrant=False), 0.1)


@case(matrix, **ONE)
def ok_python_random(x):
    return x * random.randint(2, 900)


@case(wide, dtypes=(torch.float32, bf16), backward=True, **ONE)
class ok_transformer(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.TransformerEncoderLayer(64, 4, 96, dropout=0.1)

    def forward(self, x):
        return self.layer(x)


@case(wide, backward=True, **ONE)
class ok_autocast(torch.nn.Module):
    def __init__(self):
        super().__init__()
        layers = torch.nn.Linear(64, 48), torch.nn.BatchNorm1d(48), torch.nn.ReLU(), torch.nn.Linear(48, 8)
        self.net = torch.nn.Sequential(*layers)

    def forward(self, x):
        with torch.autocast(x.device.type, bf16):
            logits = self.net(x)
        return logits.float().log_softmax(1), logits.argmax(1)


@case(matrix, dtypes=(torch.float32, bf16, torch.float64), **ONE)
def ok_cancellations(x):
    return (x - x.mean(1, keepdim=True)).sum(1), x.sin() ** 2 + x.cos() ** 2 - 1, torch.cat([x, -x.flip(0)]).sum()


@case(matrix, backward=True, **ONE)
def ok_tails(x):
    return F.gelu(x * 4), (x * 20).log_softmax(1), (x * 8).tanh(), F.softplus(x * 10), F.mish(x * 9), (x * 40).exp()


@case(matrix, **ONE)
def ok_far_from_zero(x):
    return F.layer_norm(x + 1000, x.shape[-1:]), (x + 1000).var(1), (x * 1e-20).sum(1), (x * 1e15).sum(0)


@case(matrix, config={"dynamo.capture_scalar_outputs": True}, **ONE)
def ok_item(x):
    return x + 1, x.exp().sum().item()


@case(matrix, **ONE)
def ok_branch(x):
    return torch.cond(x.sum() > 0, lambda y: (y - y.mean()).sum(), lambda y: (y.mean() - y).sum(), (x,))


@dataclasses.dataclass
class Memory:
    steps: int
    rows: list


Pair = collections.namedtuple("Pair", "first second")
history = []


@case(lambda n, dtype: (torch.randn(n, 4), Memory(1, []), {"seen": 0}), **ONE)
def ok_python_state(x, memory, table):
    memory.steps += 1
    memory.rows.append(x.sum(0))
    table["seen"] += 1
    history.append(x * 2)
    return Pair(x * len(history) * memory.steps, {"memory": memory, "top": x.max(1)})


@case(matrix, **ONE)
def ok_views(x):
    y = x.sin()
    return x, x[1:], y, y, y.t(), y[:, 0], y[:, 1], y[:1].expand(3, -1), x.t() * 2


@case(lambda n, dtype: (TwoTensor(torch.randn(n, 5), torch.randn(n, 5)),), backward=True, **ONE)
def ok_subclass_gradient(x):
    return (x - x.mean(0)).sum(0)


def jagged(n, dtype):
    return (torch.nested.nested_tensor([torch.randn(n, 4), torch.randn(n + 2, 4)], layout=torch.jagged).to(dtype),)


@case(jagged, dtypes=(bf16,), backward=True, **ONE)
def ok_jagged_gradient(x):
    return x.sin() * 1.1 - x


@case(matrix, dtypes=(torch.float64,))
def ok_noise_in_float64(x):
    """Inductor draws in float32."""
    return x + torch.randn_like(x), torch.randn_like(x), F.dropout(x, 0.3), F.gelu(x).softmax(1)
