"""Faults that only values or sizes at the edges bring out, and differences there that are no fault.

A case's constant says which fault it gets.
"""

import torch
from _planting import at_start, plant

from assay import case


def storing(expression):
    return lambda code: code.replace("] = tmp2;", f"] = {expression};")


FAULTS = {
    "7201": storing("std::isnan(tmp2) ? 0 : tmp2"),
    "7202": storing("std::isinf(tmp2) ? -tmp2 : tmp2"),
    "7203": storing("tmp0 == 0 && std::signbit(tmp0) ? 0 : tmp2"),
    "7204": storing("std::fpclassify(tmp0) == FP_SUBNORMAL ? 0 : tmp2"),
    "7205": storing("tmp0 == INT16_MIN ? 0 : tmp2"),
    "7206": storing("tmp0 >= 1 && std::isfinite(tmp0) && tmp0 == in_ptr0[(x0 + 1) % ks0] ? 0 : tmp2"),
    "7207": at_start("if (ks0 == 32) return;"),
    "7208": at_start("if (ks0 > 8192) return;"),
    # Wrong only where eager's own result is open.
    "7209": storing("tmp0 > INT32_MAX - 7209 ? 0 : tmp2"),
    # One unit in the last place, which is within what a compiler may do.
    "7210": lambda code: code.replace("std::sqrt(tmp2)", "std::sqrt(tmp2) * (1 - 0x1p-23f)"),
}

plant(FAULTS)


def adding(name, constant, dtype=torch.float32):
    def inputs(n, dtype):
        return (torch.randperm(n).to(dtype) + 1,)

    case(inputs, name=name, dtypes=(dtype,), config={"cpp.simdlen": 1})(eval(f"lambda x: x + {constant}"))


adding("loses_nan", 7201.0)
adding("turns_infinity", 7202.0)
adding("trips_on_negative_zero", 7203.0)
adding("flushes_denormals", 7204.0)
adding("trips_on_the_lowest", 7205, torch.int16)
adding("trips_on_ties", 7206.0)
adding("skips_whole_vectors", 7207.0)
adding("skips_long_rows", 7208.0)
adding("ok_signed_overflow", 7209, torch.int32)


@case(lambda n, dtype: (torch.randn(n),))
def ok_cast(x):
    return x.to(torch.int8) + 1


@case(lambda n, dtype: (torch.randint(-9, 9, (n,)), torch.full((n,), -1)))
def ok_division(a, b):
    return a // b


@case(lambda n, dtype: (torch.randn(n), torch.randperm(n), torch.randn(n)))
def ok_put(x, places, values):
    return (x + 1).index_put((places,), values)


@case(lambda n, dtype: (torch.full((n,), 14.75),), config={"cpp.simdlen": 1})
def ok_rounding_under_a_floor(x):
    """The ties are 15, which makes 85 squared."""
    return (x + 7210.0).sqrt().floor()


@case(lambda n, dtype: (torch.randn(n),))
def ok_with_a_guard(x):
    return x + 1 if x.shape[0] > 10 else x - 1
