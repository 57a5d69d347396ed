"""Graphs of several operators, where the scheduler decides what shares a loop and what is stored."""

import torch
import torch.nn.functional as F
from _inputs import normal, sample

from assay import case


@case(normal("n m"))
def producer_with_two_reductions(x):
    shared = x.exp()
    return shared.sum(0), shared.sum(1)


@case(normal("n 5", "m 7", "k"))
def unrelated_shapes(a, b, c):
    return a + 1, b.sum(1), c.cos()


@case(normal("n m"))
def long_chain(x):
    result = x
    for step in range(12):
        result = result.sin() + x * (step / 32)
    return result


@case(normal("n m"))
def repeated_output(x):
    result = x + 1
    return result, result, result[1:], x


@case(normal("n 6", "6"))
def containers_in_and_out(x, row):
    return {"scaled": x * row, "parts": [x.amax(1), (x.amin(1), None)]}


@case(lambda n, dtype: (torch.randint(30, (2, n)), sample(dtype, 30, 16), sample(torch.bool, 2, n), sample(dtype, 16)))
def tmp_not_defined_issue3(tokens, table, keep, gain):
    """Values made inside a masked block and a reduction loop are needed again after each has closed."""
    embedded = F.pad(table[tokens][:, 1:], (0, 0, 1, 0)) * keep[..., None]
    centred = embedded - embedded.mean(-1, keepdim=True)
    return centred * (centred.square().mean(-1, keepdim=True) + 1e-3).rsqrt() * gain, embedded
