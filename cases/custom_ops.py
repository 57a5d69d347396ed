"""Operators that a user registers. Inductor cannot see into them, and must keep what they declare."""

import torch
from _inputs import normal

from assay import case


@torch.library.custom_op("assay_cases::total", mutates_args=(), schema="(Tensor[] tensors, float scale) -> Tensor")
def total(tensors, scale):
    return torch.stack(tensors).sum(0) * scale


@total.register_fake
def _(tensors, scale):
    return tensors[0].new_empty(tensors[0].shape)


@torch.library.custom_op("assay_cases::halves", mutates_args=(), schema="(Tensor x) -> (Tensor, Tensor)")
def halves(x):
    return x[: len(x) // 2].clone(), x[len(x) // 2 :].clone()


@halves.register_fake
def _(x):
    return x.new_empty(x.shape[0] // 2), x.new_empty(x.shape[0] - x.shape[0] // 2)


# The next two go by memory order, so they give other values if Inductor picks other strides than eager had.
@torch.library.custom_op("assay_cases::in_memory_order", mutates_args=())
def in_memory_order(x: torch.Tensor) -> torch.Tensor:
    return x.as_strided((x.numel(),), (1,)).clone()


@in_memory_order.register_fake
def _(x):
    return x.new_empty(x.numel())


@torch.library.custom_op("assay_cases::add_position_", mutates_args=("x",))
def add_position_(x: torch.Tensor) -> None:
    x.as_strided((x.numel(),), (1,)).add_(torch.arange(x.numel(), device=x.device))


@case(normal("n m", "n m"))
def custom_op_3(a, b):
    """Takes a list of tensors and a scalar."""
    return total([a.sin(), b, a * b], 0.5).relu()


@case(normal("n"))
def custom_op_derived_sizes(x):
    head, tail = halves(x + 1)
    return head.cos(), tail * 2


@case(normal("n m"))
def custom_op_fixed_layout_sequential(x):
    first = in_memory_order(x.t() * 2)
    return in_memory_order(first.view(x.shape).t() + 1)


@case(normal("n m"))
def mutable_custom_op_fixed_layout2(x):
    transposed = x.t() * 2
    add_position_(transposed)
    return transposed + 1


@case(normal("n m"))
def mutable_custom_op_on_input(x):
    before = x * 2
    add_position_(x)
    return before - x
