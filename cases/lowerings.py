"""Operators that Inductor lowers, but that no public function of one tensor leads to. `assay coverage` finds them."""

import importlib
import math
import unittest

import torch
import torch.ao.quantization.fx._decomposed
from _inputs import distinct, nonzero, normal, quarters, uniform

from assay import case

aten, prims = torch.ops.aten, torch.ops.prims


def given(path, inputs):
    """Inputs for a case that is a skip on a PyTorch without `module:attribute.attribute`."""

    def checked(n, dtype):
        if find(path) is None:
            raise unittest.SkipTest(f"this PyTorch has no {path.replace(':', '.')}")
        return inputs(n, dtype)

    return checked


def find(path):
    module, _, attributes = path.partition(":")
    try:
        found = importlib.import_module(module)
    except ImportError:
        return None
    for attribute in attributes.split("."):
        found = getattr(found, attribute, None)
    return found


def primitives(name, inputs, names, **options):
    operators = [getattr(prims, each) for each in names.split()]
    case(inputs, name=f"prims_{name}", **options)(lambda *arguments: [each(*arguments) for each in operators])


primitives("trigonometry", uniform(-0.9, 0.9, "n"), "sin cos tan asin acos atan sinh cosh tanh asinh atanh")
primitives("logarithms", uniform(1.1, 4, "n"), "log log1p log2 log10 exp exp2 expm1 sqrt rsqrt reciprocal acosh lgamma")
primitives("special", uniform(0.1, 0.9, "n"), "erf erfc erfcx ndtri digamma bessel_j0 bessel_j1 spherical_bessel_j0")
primitives("signs", quarters("n"), "abs neg sign ceil frexp view_of")
primitives("arithmetic", uniform(1.5, 4, "n", "n"), "add sub div fmod atan2 hypot nextafter igamma igammac zeta")
primitives("order", quarters("n", "n"), "eq ne lt le gt ge maximum minimum")
primitives("bits", nonzero("n", "n"), "bitwise_and bitwise_or bitwise_xor", dtypes=(torch.int32,))


@case(nonzero("n m"), dtypes=(torch.int32,))
def prims_integer_reductions(x):
    return prims.sum(prims.bitwise_not(x), [1]), aten.__lshift__(x, 2), aten.__rshift__(x, 1)


@case(normal("n m", "m"))
def prims_layouts(x, row):
    spread = prims.broadcast_in_dim(row, x.shape, [1])
    return prims.copy_strided(x + spread, [1, x.shape[0]]), prims.var(x, [0], 1), aten._neg_view(x) + 1


@case(normal("n m"))
def copying_views(x):
    rows, columns = x.shape
    return aten.as_strided_copy(x, [columns, rows], [1, columns]), aten.lift_fresh_copy(x), aten.glu(x.repeat(1, 2))


def lists(inputs):
    def split(n, dtype):
        tensors = inputs(n, dtype)
        return [list(tensors[at : at + 2]) for at in range(0, len(tensors), 2)]

    return split


@case(lists(uniform(0.5, 3, "n", "m 4")))
def foreach_unary(xs):
    names = ("abs", "neg", "sign", "sqrt", "rsqrt", "reciprocal")
    return [getattr(torch, f"_foreach_{name}")(xs) for name in names]


@case(lists(uniform(0.5, 3, "n", "m 4", "n", "m 4")))
def foreach_binary(xs, ys):
    names = ("sub", "div", "pow", "minimum", "clamp_min", "clamp_max")
    fused = [torch._foreach_addcmul(xs, ys, ys, value=2), torch._foreach_addcdiv(xs, xs, ys, value=2)]
    return [getattr(torch, f"_foreach_{name}")(xs, ys) for name in names] + fused


@case(lists(uniform(0.5, 3, *["n", "m 4"] * 5)))
def foreach_writes(a, b, c, d, operands):
    torch._foreach_add_(a, operands)
    torch._foreach_mul_(b, operands)
    torch._foreach_div_(c, operands)
    torch._foreach_copy_(d, operands)


@case(normal("n m"))
def size_arithmetic(x):
    rows, columns = x.shape
    whole = [rows + columns, columns - rows, rows * columns, columns % rows, columns // 7, rows**2, -rows, +rows]
    whole += [
        rows & columns,
        rows | columns,
        rows << 1,
        rows >> 1,
        abs(rows - columns),
        torch.sym_sum([rows, columns, 1]),
    ]
    return [x[0] + value for value in whole]


@case(normal("n m"))
def size_fractions(x):
    ratio = x.shape[1] / x.shape[0]
    rounded = [math.floor(ratio * 3.3), math.ceil(ratio * 3.3), math.trunc(ratio * 3.3), round(ratio * 3.3)]
    return [x[0] * value for value in (ratio, torch.sym_float(x.shape[0]), *rounded)]


@case(normal("n m"))
def size_functions(x):
    share = x.shape[0] / x.shape[1]
    functions = (math.sqrt, math.sin, math.cos, math.tan, math.sinh, math.cosh, math.tanh, math.asin, math.acos)
    return [x[0] * function(share) for function in (*functions, math.atan, math.log2)]


@case(normal("n m"))
def size_comparisons(x):
    rows, columns = x.shape
    truths = [rows == 37, rows != 37, rows < 30, rows <= 37, columns > 30, columns >= 40, torch.sym_not(rows < 100)]
    return [x[0] + torch.sym_ite(truth, rows, columns) for truth in truths]


@case(distinct("n m"))
def quantised_per_channel(x):
    quantised = torch.ops.quantized_decomposed
    scales, zeros = torch.full(x.shape[:1], 1 / 32), torch.arange(x.shape[0]) % 5
    levels = quantised.quantize_per_channel(x, scales, zeros, 0, -128, 127, torch.int8)
    return levels, quantised.dequantize_per_channel(levels, scales, zeros, 0, -128, 127, torch.int8)


@case(nonzero("n 24", "24 16"), dtypes=(torch.int8,))
def int8_matmul(x, weight):
    return torch._int_mm(x, weight) + 1


@case(lambda n, dtype: (torch.randn(n, 32), *nonzero("16 32")(n, torch.int8), torch.rand(16)))
def int8_weight_matmul(x, weight, scales):
    return aten._weight_int8pack_mm(x, weight, scales).relu()


def jagged(n, dtype):
    lengths = torch.randint(5, (n,))
    return torch.randn(4 * n + 1, 6)[: int(lengths.sum())].clone(), torch.cat([lengths.new_zeros(1), lengths.cumsum(0)])


@case(jagged)
def jagged_round_trip(values, offsets):
    padded = aten._jagged_to_padded_dense_forward(values, [offsets], [4], 0.5) * 2
    return padded, aten._padded_dense_to_jagged_forward(padded, [offsets], values.shape[0])


@case(normal("n m"))
def resized_input(x):
    return x.clone().resize_(x.shape[0], 3) + 1


@case(normal("n", "m"))
def storage_replaced(x, y):
    x.set_(y * 2)
    return x + 1


@case(normal("n m"))
def zero_tensor(x):
    return aten._efficientzerotensor(x.shape).clone() + x


@case(uniform(1, 2, "n"))
def asserted_positive(x):
    torch._assert_async((x > 0).all(), "positive")
    aten._assert_tensor_metadata(x, dtype=torch.float32)
    return x.log()


@case(given("torch._inductor.inductor_prims:fma", quarters("n m", "n m", "m")))
def inductor_primitives(x, y, z):
    forced = prims.inductor_force_stride_order(prims.fma(x, y, z.expand_as(x)), [1, x.shape[0]])
    return forced * 2


@case(given("torch._inductor.inductor_prims:prepare_softmax_online", normal("n m")))
def online_softmax_parts(x):
    return prims.prepare_softmax_online(x, 1)


@case(given("torch._inductor.test_operators:realize", normal("n m")))
def realised_between(x):
    return torch.ops._inductor_test.realize(x.sin()) + 1


switch = find("torch._higher_order_ops.switch:switch")
foreach_map = find("torch._higher_order_ops.foreach_map:foreach_map")
region = find("torch.compiler:nested_compile_region")


@case(given("torch._higher_order_ops.switch:switch", lambda n, dtype: (torch.randn(n), torch.tensor(n % 3))))
def switched_branches(x, which):
    return switch(which, [lambda x: x.sin(), lambda x: x.cos(), lambda x: x * 2], (x,))


@case(given("torch._higher_order_ops.foreach_map:foreach_map", lists(normal("n", "m 4", "n", "m 4"))))
def foreach_mapped(xs, ys):
    return foreach_map(lambda x, y: x * y + 1, xs, ys)


def gated(x, y):
    return x.sigmoid() * y


gated_region = region and region(gated)


@case(given("torch.compiler:nested_compile_region", normal("n m", "n m")))
def repeated_region(x, y):
    return gated_region(gated_region(x, y), y)


@case(lambda n, dtype: [torch.randn(2, 2, n, 16) for _ in range(3)])
def flex_attention_biased(query, key, value):
    from torch.nn.attention.flex_attention import flex_attention

    return flex_attention(
        query, key, value, score_mod=lambda score, batch, head, row, column: score + (row - column) / 8
    )


FROZEN = {"config": {"freezing": True}}


class Frozen(torch.nn.Module):
    def __init__(self, *layers):
        super().__init__()
        self.layers = torch.nn.ModuleList(layers)
        self.eval()


@case(normal("2 8 n 9"), **FROZEN)
class frozen_convolutions(Frozen):
    def __init__(self):
        super().__init__(torch.nn.Conv2d(8, 8, 3), torch.nn.Conv2d(8, 8, 3), torch.nn.ConvTranspose2d(8, 4, 3))

    def forward(self, x):
        first, second, transposed = self.layers
        return transposed(first(x).relu() + second(x)).tanh()


@case(normal("n 3 8"), dynamic=False, sizes=(5,), **FROZEN)
class frozen_packed_linear(Frozen):
    def __init__(self):
        super().__init__(torch.nn.Linear(8, 8))

    def forward(self, x):
        return self.layers[0](x).relu()
