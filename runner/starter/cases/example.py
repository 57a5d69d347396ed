"""Each case is compiled once, with symbolic shapes, and compared with eager at several values of `n`."""

import torch

from assay import case


@case(lambda n, dtype: (torch.randn(n, n + 3).to(dtype),), dtypes=(torch.float32, torch.bfloat16))
def softmax_rows(x: torch.Tensor) -> torch.Tensor:
    return x.softmax(-1)


@case(lambda n, dtype: (torch.randn(n, n + 3), torch.randn(n + 3, 5)))
def matrix_product(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """No kernel is emitted for this one, as expectations.txt says."""
    return left @ right
