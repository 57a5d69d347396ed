"""Element-wise operators on floating-point tensors, alone and fused."""

import torch
import torch.ao.quantization.fx._decomposed  # registers quantized_decomposed
import torch.nn.functional as F
from _inputs import non_finite, normal, quarters, sample, uniform

from assay import case


@case(
    normal("n m", "n m"),
    dtypes=(torch.float32, torch.float64, torch.float16),
)
def arithmetic(a, b):
    return a + b, a - b, a * b, -a, a.abs()


@case(normal("n m", "n m"), layouts=("transposed", "strided", "offset"))
def multiply_add(a, b):
    return a * b + 1.5


@case(normal("n 1 5", "m 1", "5"))
def broadcast_three_ways(a, b, c):
    return a * b - c


@case(normal("n m", "m n"), dtypes=(torch.float32, torch.bfloat16, torch.int8))
def add_transposed_tile(a, b):
    return a + b.t()


@case(normal("n", "n"), sizes=(2, 3, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65), dtypes=(torch.float32, torch.uint8))
def every_vector_tail(a, b):
    return a * 3 + b


@case(normal("n m", "n m"))
def scaled_operands(a, b):
    return torch.add(a, b, alpha=2.5), torch.sub(a, b, alpha=3), torch.rsub(a, b, alpha=0.5)


@case(uniform(0.5, 2, "n m", "n m", "m"))
def addcmul_addcdiv(a, b, c):
    return torch.addcmul(a, b, c, value=0.3), torch.addcdiv(a, b, c, value=2)


@case(uniform(-1.2, 1.2, "n m"), dtypes=(torch.float32, torch.float64))
def trigonometric(x):
    return x.sin(), x.cos(), x.tan()


@case(uniform(-0.95, 0.95, "n m"))
def inverse_trigonometric(x):
    return x.asin(), x.acos(), x.atan()


@case(normal("n m"))
def hyperbolic(x):
    return x.sinh(), x.cosh(), x.tanh()


@case(uniform(0.1, 0.9, "n m"))
def inverse_hyperbolic(x):
    return x.asinh(), (x + 1).acosh(), x.atanh()


@case(normal("n m"))
def exponentials(x):
    return x.exp(), x.exp2(), x.expm1()


@case(uniform(0.01, 50, "n m"))
def logarithms(x):
    return x.log(), x.log2(), x.log10(), x.log1p()


@case(uniform(0.01, 50, "n m"))
def roots(x):
    return x.sqrt(), x.rsqrt(), x.reciprocal(), x.square()


@case(quarters("n m"), dtypes=(torch.float32, torch.float64))
def rounding(x):
    return x.floor(), x.ceil(), x.trunc(), x.round(), x.frac()


@case(quarters("n m", "n m"))
def signs(a, b):
    return a.sign(), a.signbit(), a.copysign(b), torch.heaviside(a, b)


@case(lambda n, dtype: (*quarters("n m")(n, dtype), torch.randint(1, 5, (n + 3,)) * -0.5))
def float_remainders(a, b):
    return a % b, a.fmod(b), a.div(b, rounding_mode="floor"), a.div(b, rounding_mode="trunc")


@case(normal("n m", "m"))
def plane_geometry(y, x):
    return torch.atan2(y, x), torch.hypot(y, x), y.rad2deg()


@case(normal("n m", "n m"))
def float_representation(x, toward):
    mantissa, exponent = x.frexp()
    return mantissa, exponent, torch.ldexp(toward, exponent), x.nextafter(toward).view(torch.int32)


@case(uniform(0.2, 3, "n m"))
def pow3(x):
    """Exponents that Inductor rewrites (integers, a half), one that it does not, and a scalar base."""
    return x**3, x**-2, x**0.5, x**1.7, 2.5**x


@case(uniform(0.2, 3, "n m", "m"))
def pow_of_tensors(base, exponent):
    return base**exponent


@case(lambda n, dtype: (sample(dtype, n, 9), sample(dtype, n, 9), torch.rand(n, 1)))
def lerp(start, end, weight):
    return start.lerp(end, weight), start.lerp(end, 0.25), start.lerp(end, 0.75)


@case(quarters("n m", "m"))
def compar(a, b):
    return a < b, a <= b, a == b, a != b, a >= b, a > b


@case(non_finite("n m"))
def isinf2(x):
    return x.isinf(), x.isposinf(), x.isneginf(), x.isnan(), x.isfinite()


@case(non_finite("n m", "n m"))
def extremes_with_nan(a, b):
    return a.maximum(b), a.minimum(b), a.fmax(b), a.fmin(b), a.relu(), a.clamp(-1, 1)


@case(non_finite("n m", "n m"))
def replace_non_finite(a, b):
    return a.nan_to_num(0.5, 9.0, -9.0), torch.isclose(a, b, equal_nan=True)


@case(normal("n m", "n 1", "m"))
def clamp_to_tensors(x, low, high):
    return x.clamp(low, high), x.clamp_min(low), x.clamp_max(high)


@case(normal("n m", "m"))
def nested_where(a, b):
    return torch.where(a > 0, torch.where(b > 0, a, b), 0.25)


@case(normal("n m"), dtypes=(torch.float32, torch.bfloat16))
def smooth_activations(x):
    return x.sigmoid(), F.silu(x), F.gelu(x), F.gelu(x, approximate="tanh")


@case(uniform(-30, 30, "n m"))
def saturating_activations(x):
    return F.softplus(x), F.mish(x), F.logsigmoid(x), F.softsign(x), F.elu(x), F.selu(x)


@case(uniform(-7, 7, "n m"))
def piecewise_activations(x):
    return F.relu6(x), F.hardswish(x), F.hardsigmoid(x), F.leaky_relu(x, 0.1), F.softshrink(x), F.threshold(x, 1, -2)


@case(lambda n, dtype: (sample(dtype, 2 * n, 12),))
def glu(x):
    return F.glu(x, 0), F.glu(x, 1)


@case(normal("n 5", "m", "n 5", "m"))
def foreach_arithmetic(a, b, c, d):
    scaled = torch._foreach_mul([a, b], 0.5)
    return torch._foreach_maximum(torch._foreach_add(scaled, [c, d]), torch._foreach_neg([a, b]))


@case(normal("n m"))
def quantize_round_trip(x):
    quantized = torch.ops.quantized_decomposed
    grid = (0.125, 3, -20, 20, torch.int8)
    return quantized.dequantize_per_tensor(quantized.quantize_per_tensor(x, *grid), *grid)
