"""Faults that only one toolchain can see, planted in the kernels that Inductor really emits.

A case's constant says which fault it gets.
"""

import re

import torch
from _planting import at_start, plant

from assay import case


FAULTS = {
    # The tail loads one lane too many, and stores only those that it should.
    "7101": lambda code: re.sub(r"(loadu\(in_ptr0 [^;]*, )(static_cast<int64_t>\(ks0)", r"\g<1>1 + \2", code),
    "71020000000": lambda code: code.replace("static_cast<int64_t>(71020000000)", "static_cast<long>(71020000000)"),
    # Only whole groups of eight lanes are computed, and a NEON vector has four.
    "7103": lambda code: code.replace("tmp0 + tmp2", "tmp0.set(tmp0, tmp0 + tmp2, tmp0.size() / 8 * 8)"),
    "7104": at_start("volatile int most = 2147483647; most = most + 1;"),
    "7105": at_start("static volatile int shared;\n#pragma omp parallel num_threads(2)\nshared = shared + 1;"),
    "7106": at_start("void defined_nowhere(); defined_nowhere();"),
    "7107": at_start("std::abort();"),
    "7108": at_start("\n#ifdef _MSC_VER\n#error planted for MSVC\n#endif"),
    "7109": at_start('AOTI_TORCH_CHECK(aoti_torch_dtype_float32() == 6, "planted");'),
    "7110": lambda code: code.replace("tmp0 + ", "tmp0 - "),
}

plant(FAULTS)


def adding(name, constant, inputs=lambda n, dtype: (torch.randn(n),), **options):
    case(inputs, name=name, **options)(eval(f"lambda x: x + {constant}"))


adding("reads_past_the_tail", 7101.0)
adding("narrow_long", 71020000000, lambda n, dtype: (torch.randint(99, (n,)),))
adding("eight_lanes", 7103.0)
adding("signed_overflow", 7104.0)
adding("racing_threads", 7105.0)
adding("undefined_symbol", 7106.0)
adding("aborts", 7107.0)
adding("refused_by_msvc", 7108.0)
adding("needs_libtorch", 7109.0)
adding("wrong_everywhere", 7110.0)


@case(lambda n, dtype: (torch.randn(n, n + 3), torch.randn(n + 3)), backward=True, config={"cpp.min_chunk_size": 1})
def ok_parallel_backward(values, bias):
    return (values * bias).sin().sum(0)


def views(n, dtype):
    base = torch.randn(2 * n + 5)
    return base[3 : n + 3], torch.randn(n + 7)[7:]


@case(views)
def ok_views_and_mutation(part, other):
    return part.mul_(other) + 1


@case(lambda n, dtype: (torch.randn(n), torch.tensor([0, n + 5])), raises=(IndexError, RuntimeError))
def ok_raises(values, index):
    return values[index]
