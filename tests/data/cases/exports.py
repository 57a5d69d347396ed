"""A bounds check in a parallel region, made through PyTorch's C shim as Inductor made it up to 2.6."""

import torch
from torch._inductor.codegen.cpp import CppKernel

from assay import case

CppKernel.assert_function = "AOTI_TORCH_CHECK"


@case(lambda n, dtype: (torch.randn(n, 64), torch.randint(n, (n,))), config={"cpp.min_chunk_size": 1})
def device_assert(rows, index):
    return rows[index] + 1
