"""Matrix products, which are extern calls, with their prologues and epilogues."""

import torch
import torch.nn.functional as F
from _inputs import normal, quarters, sample
from torch import nn

from assay import case


@case(quarters("n m", "m 12"), dtypes=(torch.bfloat16,))
def mm_relu(a, b):
    return (a @ b).relu()


@case(normal("n 16", "24 16", "24"))
def linear_gelu(x, weight, bias):
    return F.gelu(F.linear(x, weight, bias))


@case(normal("3 n 10", "6 10", "6"), dtypes=(torch.float64,))
def linear_float64(x, weight, bias):
    return F.linear(x, weight, bias).sigmoid()


@case(normal("m", "n 8", "8 m"))
def addmm_scaled(bias, a, b):
    return torch.addmm(bias, a.cos(), b, beta=0.5, alpha=2)


@case(normal("12 n", "m 16"))
def mm_views(a, b):
    """Transposed and sliced operands go to the extern call as they are."""
    return a.t() @ b[:, 2:14].t()


@case(normal("3 n 8", "3 m 8"))
def bmm2(a, b):
    return torch.bmm(a * 0.5, b.transpose(1, 2)).tanh()


@case(normal("3 1 m", "3 n 8", "3 8 m"))
def baddbmm(bias, a, b):
    return torch.baddbmm(bias, a, b, beta=0.25, alpha=0.5).relu()


@case(quarters("n m", "m", "n"))
def vector_products(matrix, row, column):
    return (matrix @ row).dot(column), torch.addr(matrix, column, row)


@case(normal("n 8", "8 m", "n 6", "6 m"))
def sum_of_products(a, b, c, d):
    return (a @ b + c @ d).amax(1)


@case(normal("n 8", "12 8", "12 8", "8 12"))
def gated_feed_forward(x, gate, up, down):
    return x + F.linear(F.silu(F.linear(x, gate)) * F.linear(x, up), down)


@case(lambda n, dtype: (*quarters("n 16")(n, dtype), sample(torch.int8, 16, 8), torch.rand(8)))
def mm_with_int8_weights(x, weight, scales):
    return (x @ weight.to(x.dtype)) * scales


@case(normal("n 16"), config={"freezing": True})
class frozen_perceptron(nn.Sequential):
    def __init__(self):
        super().__init__(nn.Linear(16, 24), nn.LayerNorm(24), nn.GELU(), nn.Linear(24, 4))
        self.requires_grad_(False).eval()


@case(normal("n 8", "n 6", "n 6"))
class lstm_cell(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell = nn.LSTMCell(8, 6)

    def forward(self, x, hidden, memory):
        return self.cell(x, (hidden, memory))


@case(normal("5 n 8"), needs=("cuda",), config={"dynamo.allow_rnn": True})
class cudnn_rnn(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnn = nn.LSTM(8, 6)

    def forward(self, x):
        return self.rnn(x)[0] * 2
