"""Faults planted in the kernels that Inductor really emits. A case's constant says which fault it gets."""

import re

import torch
from _planting import at_start, plant

from assay import case


def with_bound(bound):
    return lambda code: re.sub(r"(for\(.*?; x0<)[^;]*;", rf"\g<1>{bound};", code, count=1)


FAULTS = {
    "7001.0": with_bound("4096L"),
    "7002.0": with_bound("ks0 - 1"),
    "7003.0": lambda code: code.replace("tmp0 + ", "tmp0 - "),
    "7004.0": at_start("int broken = ;"),
    "7005.0": at_start("void defined_nowhere(); defined_nowhere();"),
    "7006.0": at_start("std::abort();"),
    "7007.0": at_start("for (volatile int spin = 1; spin;) {}"),
    "7008.0": with_bound("19L"),
    "7009.0": at_start('throw std::runtime_error("planted");'),
    "7010.0": at_start("\n#ifdef __clang__\n#error planted for clang\n#endif"),
    "7011.0": at_start("if (ks0 == 130) return;"),
}

plant(FAULTS)


def adding(name, constant, **options):
    # From text, since a number that a function closes over would be symbolic and not in the kernel.
    case(lambda n, dtype: (torch.randn(n),), name=name, **options)(eval(f"lambda x: x + {float(constant)}"))


SCALAR = {"config": {"cpp.simdlen": 1}}

adding("sound_first", 1.5)
adding("constant_bound", 7001)
adding("one_short", 7002, **SCALAR)
adding("wrong_operator", 7003)
adding("sound_between", 2.5, **SCALAR)
adding("syntax_error", 7004)
adding("undefined_symbol", 7005)
adding("aborts", 7006)
adding("endless_loop", 7007)
adding("constant_and_short", 7008, **SCALAR)
adding("throws", 7009)
adding("clang_only", 7010)
adding("last_size_only", 7011)
adding("sound_last", 3.5)
