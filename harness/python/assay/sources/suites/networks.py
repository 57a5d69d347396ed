"""What the small random models and the pretrained ones share: how a network becomes a test."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from assay.inputs.copies import copy_inputs
from assay.inputs.seeding import seed_generators
from assay.model.program import Call, Program
from assay.model.result import Stage
from assay.sources.base import Context, ProgramTest

Inputs = dict[str, tuple[torch.Tensor, ...]]
"""The arguments of each call, by a name for its size."""

# Batch and length differ at first, or else they would share a symbol.
_TEXT_SIZES = ((3, 19), (2, 37), (5, 64))
_PICTURE_SIZES = ((2, 72), (5, 72), (4, 104))


@dataclass(frozen=True)
class Network:
    module: torch.nn.Module
    inputs: Inputs
    freezing: bool = False


class _Text(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, tokens: torch.Tensor, mask: torch.Tensor) -> Any:
        return self.model(input_ids=tokens, attention_mask=mask, use_cache=False).to_tuple()


def text_network(model: Any, freezing: bool) -> Network:
    """Each row but the first ends in padding."""
    inputs: Inputs = {}
    for batch, length in _TEXT_SIZES:
        tokens = torch.randint(model.config.vocab_size, (batch, length))
        mask = torch.arange(length) < length - 2 * torch.arange(batch)[:, None]
        inputs[f"batch={batch} length={length}"] = tokens, mask.long()
    return Network(_Text(model), inputs, freezing)


def picture_network(model: torch.nn.Module, fixed_side: int | None = None) -> Network:
    sizes = [(batch, fixed_side or side) for batch, side in _PICTURE_SIZES]
    return Network(model, {f"batch={batch} side={side}": (torch.randn(batch, 3, side, side),) for batch, side in sizes})


class NetworkTest(ProgramTest):
    """Inference."""

    dtype = "float32"

    def __init__(self, name: str, make: Callable[[], Network], defined_by: Callable[..., Any]) -> None:
        self.name, self.line = name, defined_by.__code__.co_firstlineno
        self._make = make
        self._defined_by = defined_by

    def source(self) -> str:
        return inspect.getsource(self._defined_by)

    def prepare(self, context: Context) -> None:
        """Nothing, since weights would fill a shared worker."""

    def programs(self, context: Context) -> list[Program]:
        context.recorder.enter(Stage.INPUTS)
        seed_generators(context.seed)
        network = self._make()
        program = Program(
            subject=network.module.eval().to(context.device),
            calls=[Call(size, copy_inputs(args, context.device)) for size, args in network.inputs.items()],
            device=context.device,
            seed=context.seed,
            config={"freezing": network.freezing},
            grad_enabled=False,
        )
        return [program]
