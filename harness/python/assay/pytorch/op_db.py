"""PyTorch's database of operators, and their sample inputs."""

import functools
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch

from assay.pytorch.patches import private


@dataclass(frozen=True)
class Sample:
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    before_backward: Callable[[Any], Any] | None
    """Leaves the part of the outputs whose gradient is defined."""


class Operator:
    def __init__(self, info: Any) -> None:
        self._info = info
        self.name: str = ".".join(filter(None, (info.name, info.variant_test_name)))
        self.function: Callable[..., Any] = info.op

    def dtypes(self, device: str) -> set[torch.dtype]:
        marks = {getattr(decorator, "__name__", "") for decorator in self._info.decorators}
        if marks & {"onlyCPU", "onlyCUDA"} - {f"only{device.upper()}"}:
            return set()
        return set(self._info.supported_dtypes(device))

    def has_gradient(self, device: str, dtype: torch.dtype) -> bool:
        return dtype in self._info.supported_backward_dtypes(device)

    def samples(self, device: str, dtype: torch.dtype, requires_grad: bool) -> Iterator[Sample]:
        # `sample_inputs` would reseed the generators before each sample, whatever --seed says.
        for sample in self._info.sample_inputs_func(self._info, device, dtype, requires_grad):
            yield Sample((sample.input, *sample.args), dict(sample.kwargs), sample.output_process_fn_grad)


@functools.cache
def operators() -> list[Operator]:
    database = private("torch.testing._internal.common_methods_invocations:op_db")
    # Random operators go through a function that reseeds, which Dynamo cannot trace.
    for name, module in list(sys.modules.items()):
        if name.startswith("torch.testing._internal") and "wrapper_set_seed" in vars(module):
            vars(module)["wrapper_set_seed"] = _call
    return [Operator(info) for info in database]


def _call(operator: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    return operator(*args, **kwargs)
