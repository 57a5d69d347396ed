"""Operators that Inductor lowers, but that no public function of one tensor leads to. `assay coverage` finds them."""

import math
import unittest

import torch
import torch._inductor.inductor_prims
import torch._inductor.test_operators
import torch.ao.quantization.fx._decomposed
from _inputs import distinct, nonzero, normal, quarters, uniform

import assay

aten, prims = torch.ops.aten, torch.ops.prims


def case(inputs, **options):
    """Many of these operators are new, or private and changing."""

    def where_known(n, dtype):
        if torch.__version__ < "2.14":
            raise unittest.SkipTest("written for the lowerings of PyTorch 2.14")
        return inputs(n, dtype)

    return assay.case(where_known, **options)


def primitives(name, inputs, names, **options):
    operators = [getattr(prims, each) for each in names.split()]
    case(inputs, name=f"prims_{name}", **options)(lambda *arguments: [each(*arguments) for each in operators])


primitives("trigonometry", uniform(-0.9, 0.9, "n"), "sin cos tan asin acos atan sinh cosh tanh asinh atanh")
primitives("logarithms", uniform(1.1, 4, "n"), "log log1p log2 log10 exp exp2 expm1 sqrt rsqrt reciprocal acosh lgamma")
primitives("special", uniform(0.1, 0.9, "n"), "erf erfc erfcx ndtri digamma bessel_j0 bessel_j1 spherical_bessel_j0")
primitives("signs", quarters("n"), "abs neg sign ceil frexp")
primitives("arithmetic", uniform(1.5, 4, "n", "n"), "add sub div fmod atan2 hypot nextafter igamma igammac zeta")
primitives("order", quarters("n", "n"), "eq ne lt le gt ge maximum minimum")
primitives("bits", nonzero("n", "n"), "bitwise_and bitwise_or bitwise_xor", dtypes=(torch.int32,))


@case(nonzero("n m"), dtypes=(torch.int32,))
def prims_integer_reductions(x):
    return (
        prims.sum(prims.bitwise_not(x), [1]),
        aten.__lshift__(x, 2),
        aten.__rshift__(x, 1),
        x.bitwise_left_shift(3).bitwise_right_shift(2),
    )


@case(normal("n m"))
def prims_layouts(x):
    strided = prims.copy_strided(x + prims.scalar_tensor(2.0, dtype=x.dtype, device=x.device), [1, x.shape[0]])
    return strided, aten._neg_view(x) + 1, prims.device_put(x, x.device) + 2


@case(normal("n m"))
def copying_views(x):
    return aten.as_strided_copy(x, [5, 4], [1, 5]), aten.lift_fresh_copy(x), aten.resize(x, [x.shape[0], 3]) + 1


@case(normal("n 8"))
def gated_halves(x):
    return aten.glu(x)


@case(normal("n m"))
def prims_variance(x):
    return prims.var(x, [0], 1)


@case(lambda n, dtype: (torch.randn(n, 4), torch.randperm(n)[:7], torch.randn(7, 4)))
def unchecked_put(x, rows, values):
    return aten._unsafe_index_put(x + 1, [rows], values), aten._unsafe_masked_index(x, rows[:, None] > 3, [rows], 0.5)


@case(normal("n"), config={"fallback_random": True})
def random_from_aten(x):
    return x + torch.rand(x.shape, device=x.device), x + torch.randn(x.shape, device=x.device)


def lists(inputs):
    def split(n, dtype):
        tensors = inputs(n, dtype)
        return [list(tensors[at : at + 2]) for at in range(0, len(tensors), 2)]

    return split


@case(lists(uniform(0.5, 3, "n", "m 4")))
def foreach_unary(xs):
    names = ("clone", "abs", "neg", "sign", "sqrt", "rsqrt", "reciprocal")
    return [getattr(torch, f"_foreach_{name}")(xs) for name in names]


@case(lists(uniform(0.5, 3, "n", "m 4", "n", "m 4")))
def foreach_binary(xs, ys):
    names = ("sub", "div", "pow", "minimum", "clamp_min", "clamp_max")
    fused = [
        aten._foreach_copy(xs, ys),
        torch._foreach_addcmul(xs, ys, ys, value=2),
        torch._foreach_addcdiv(xs, xs, ys, value=2),
    ]
    return [getattr(torch, f"_foreach_{name}")(xs, ys) for name in names] + fused


@case(lists(uniform(0.5, 3, *["n", "m 4"] * 6)))
def foreach_writes(a, b, c, d, e, operands):
    torch._foreach_addcmul_(e, operands, operands, value=2)
    torch._foreach_add_(a, operands)
    torch._foreach_mul_(b, operands)
    torch._foreach_div_(c, operands)
    torch._foreach_copy_(d, operands)


@case(normal("n m"))
def size_arithmetic(x):
    rows, columns = x.shape
    whole = [rows + columns, columns - rows, rows * columns, columns % rows, columns // 7, rows**2, -rows]
    whole += [
        rows & columns,
        rows | columns,
        rows ^ columns,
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
    functions = (math.sqrt, math.cos, math.tan, math.sinh, math.cosh, math.tanh, math.asin, math.acos)
    return [x[0] * function(share) for function in (*functions, math.atan, math.log2)]


@case(normal("n m"))
def size_sine(x):
    return x[0] * math.sin(x.shape[0] / x.shape[1])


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


@case(normal("n m"), dynamic=False, sizes=(19,))
def zero_tensor(x):
    return aten._efficientzerotensor(x.shape).clone() + x


@case(uniform(1, 2, "n"))
def asserted_positive(x):
    torch._assert_async((x > 0).all(), "positive")
    return x.log()


@case(quarters("n m", "n m", "m"))
def inductor_primitives(x, y, z):
    forced = prims.inductor_force_stride_order(prims.fma(x, y, z.expand_as(x)), [1, x.shape[0]])
    return forced * 2


@case(normal("n m"))
def online_softmax_parts(x):
    return prims.prepare_softmax_online(x, 1)


@case(normal("n m"))
def realised_between(x):
    return torch.ops._inductor_test.realize(x.sin()) + 1


@case(lambda n, dtype: (torch.randn(n), torch.tensor(n % 3)))
def switched_branches(x, which):
    from torch._higher_order_ops.switch import switch

    return switch(which, [lambda x: x.sin(), lambda x: x.cos(), lambda x: x * 2], (x,))


@case(lists(normal("n", "m 4", "n", "m 4")))
def foreach_mapped(xs, ys):
    from torch._higher_order_ops.foreach_map import foreach_map

    return foreach_map(lambda x, y: x * y + 1, xs, ys)


def gated(x, y):
    return x.sigmoid() * y


gated_region = getattr(torch.compiler, "nested_compile_region", lambda function: function)(gated)


@case(normal("n m", "n m"))
def repeated_region(x, y):
    return gated_region(gated_region(x, y), y)


@case(normal("n m", "n m"))
def quantisation_region(x, y):
    return torch._higher_order_ops.InvokeQuant()(gated, x, y) + 1


@case(normal("n"), backward=True)
def while_loop_gradient(x):
    start = torch.zeros((), dtype=torch.int64, device=x.device)
    return torch.while_loop(lambda step, x: step < 3, lambda step, x: (step + 1, x.sin()), (start, x))[1]


@case(normal("n"))
def ordered_effect(x):
    aten._print("between two kernels")
    return x + 1


@case(normal("n"))
def storage_released(x):
    result = x + 1
    scratch = x * 2
    total = result + scratch
    torch.ops.inductor.resize_storage_bytes_(scratch, 0)
    return total


@case(normal("2 3 n 9", "4 3 3 3"))
def private_convolution(x, weight):
    return aten._convolution(x, weight, None, [1, 1], [1, 1], [1, 1], False, [0, 0], 1, False, False, True, True).relu()


@case(quarters("n 16", "32 16"))
def scaled_float8_matmul(x, weight):
    one = torch.ones((), device=x.device)
    narrow = torch.float8_e4m3fn
    return torch._scaled_mm(x.to(narrow), weight.to(narrow).T, one, one * 2, out_dtype=torch.float32)


@case(quarters("2 n 16", "2 8 16"), dtypes=(torch.bfloat16,))
def grouped_matmul(x, weights):
    return torch._grouped_mm(x, weights.mT).relu()


def int4_operands(n, dtype):
    packed = aten._convert_weight_to_int4pack_for_cpu(torch.randint(16, (16, 32), dtype=torch.int32), 1)
    return torch.randn(n, 32), packed, torch.rand(1, 16, 2)


@case(int4_operands, needs=("cpu",))
def int4_weight_matmul(x, packed, scales):
    return aten._weight_int4pack_mm_for_cpu(x, packed, 32, scales).relu()


def in_a_group_of_one(n, dtype):
    """PyTorch's fake back end, which needs no peer and starts no thread."""
    from torch.testing._internal.distributed.fake_pg import FakeStore

    if not torch.distributed.is_initialized():
        torch.distributed.init_process_group("fake", rank=0, world_size=1, store=FakeStore())
    return torch.randn(n, 4), torch.randn(n + 3)


collectives = torch.ops._c10d_functional


@case(in_a_group_of_one)
def collective_reductions(x, y):
    pending = [
        collectives.all_reduce(x, "sum", "0"),
        collectives.all_reduce(y + 1, "sum", "0"),
        *collectives.all_reduce_coalesced([x, y], "sum", "0"),
        *collectives.all_reduce_coalesced([x * 3, y * 3], "sum", "0"),
        collectives.reduce_scatter_tensor(x, "sum", 1, "0"),
        *collectives.reduce_scatter_tensor_coalesced([x, y], "sum", 1, "0"),
    ]
    return [collectives.wait_tensor(tensor) * 2 for tensor in pending]


@case(in_a_group_of_one)
def collective_exchanges(x, y):
    pending = [
        collectives.broadcast(x, 0, "0"),
        collectives.all_gather_into_tensor(x + 1, 1, "0"),
        *collectives.all_gather_into_tensor_coalesced([x, y], 1, "0"),
        collectives.all_to_all_single(y, [len(y)], [len(y)], "0"),
    ]
    return [collectives.wait_tensor(tensor) * 2 for tensor in pending]


@case(in_a_group_of_one)
def collectives_into_buffers(x, y):
    gathered, scattered = torch.zeros_like(x), torch.zeros_like(y)
    collectives.all_gather_into_tensor_out(x + 1, 1, "0", out=gathered)
    collectives.reduce_scatter_tensor_out(y + 1, "sum", 1, "0", out=scattered)
    return collectives.wait_tensor(gathered) * 2, collectives.wait_tensor(scattered) * 2


@case(normal("n m"))
def diagonal_replaced(x):
    return torch.diagonal_scatter(x, x[:, 0] * 2, 1)


@case(normal("n"))
def lone_seed(x):
    return x + prims.inductor_random(x.shape, prims.inductor_seed(x.device), "rand")


@case(normal("2 3 12 10"), dynamic=False, sizes=(19,))
def nearest_upsampling_gradient(gradient):
    return aten.upsample_nearest2d_backward(gradient, [12, 10], [2, 3, 6, 5])


@case(normal("n m", "3 4"))
def strided_window_replaced(x, window):
    return torch.as_strided_scatter(x, window * 2, [3, 4], [8, 2]), x + 1


@case(normal("n", "n"))
def storage_replaced(x, y):
    aten.set_.source_Tensor(x, y * 2)
    return x + 1


class Frozen(torch.nn.Module):
    def __init__(self, *layers):
        super().__init__()
        self.layers = torch.nn.ModuleList(layers)
        self.eval()


# Inductor packs these for fixed sizes only.
FROZEN = {"config": {"freezing": True}, "dynamic": False, "sizes": (19,)}


@case(normal("2 8 n 9"), **FROZEN)
class frozen_convolutions(Frozen):
    def __init__(self):
        super().__init__(torch.nn.Conv2d(8, 8, 3), torch.nn.Conv2d(8, 8, 3), torch.nn.ConvTranspose2d(8, 4, 3))

    def forward(self, x):
        first, second, transposed = self.layers
        return transposed(first(x).relu() + second(x)).tanh()


@case(normal("n 3 8"), **FROZEN | {"config": {"freezing": True, "dynamo.allow_rnn": True}})
class frozen_recurrence(Frozen):
    def __init__(self):
        super().__init__(torch.nn.Linear(8, 8), torch.nn.LSTM(8, 6))

    def forward(self, x):
        linear, recurrent = self.layers
        return recurrent(linear(x).relu())[0]
