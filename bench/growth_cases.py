"""Forty cases for growth.py, which copies this file as family_N.py. No two copies share a name or a kernel."""

from collections.abc import Callable
from pathlib import Path

import torch

from assay import case

FIRST = 40 * int(Path(__file__).stem.rpartition("_")[2])


def scaled(number: int) -> Callable[[torch.Tensor], torch.Tensor]:
    factor = 2 + number
    if number % 2:
        return lambda x: (x * factor).amax(-1)
    return lambda x: (x * factor).relu()


for number in range(FIRST, FIRST + 40):
    case(lambda n, dtype: (torch.randn(n, n + 3),), name=f"scaled_{number}", config={"dynamo.specialize_int": True})(
        scaled(number)
    )
