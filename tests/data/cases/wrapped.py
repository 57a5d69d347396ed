"""For the C++ wrapper and AOTInductor."""

import os
import time

import torch
from torch._inductor import cpp_builder

from assay import case


def dawdle_once(*args, run=cpp_builder._run_compile_cmd):
    time.sleep(float(os.environ.pop("SLOW_BUILD", 0)))
    run(*args)


cpp_builder._run_compile_cmd = dawdle_once


@case(lambda n, dtype: (torch.randn(n, n + 3), torch.randn(n + 3, 4)))
def fused_and_external(x, weight):
    x.mul_(2)
    return {"product": x.softmax(-1) @ weight, "rows": x.shape[0], "absent": None}


@case(lambda n, dtype: (torch.randn(n),), sizes=(3, 4))
def unrolled(x):
    return sum(x.unbind())
