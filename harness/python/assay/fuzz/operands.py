"""Random tensors, and the holes of the templates that grow programs of them."""

import itertools
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from assay.inputs.layouts import LAYOUTS, lay_out
from assay.reduce.editable import Values

Shape = tuple[int, ...]

# Exact in every dtype, so that a comparison with one does not hang on where it is rounded.
_NUMBERS = (0, 1, -1, 2, 3, -2, 5, 7, 8, 100, -100, 200, 0.0, 1.0, 0.5, -0.5, 2.0, 1.5, -2.5, 0.25, True)
_SLICES = (":", ":", ":", "1:", ":-1", "::2", "1::2", "1::3", "2:-1", ":2", "-3:", "1:2", "0", "-1", "1", "None")
_SHARE_FROM_PROGRAM = 0.6


@dataclass(frozen=True)
class Tensors:
    """Makes inputs."""

    dtypes: Mapping[torch.dtype, int]
    """Each with its weight."""
    kinds: tuple[str, ...] = ("small", "small", "wide", "positive")

    def pick_dtype(self, rng: random.Random) -> torch.dtype:
        return rng.choices(list(self.dtypes), list(self.dtypes.values()))[0]

    def draw(
        self, rng: random.Random, shapes: Sequence[Shape], dtype: torch.dtype | None = None, layout: str = ""
    ) -> list[torch.Tensor]:
        """One for each shape, alike in their dtype, their layout and the kind of their values."""
        generator = torch.Generator().manual_seed(rng.getrandbits(32))
        kind, dtype = rng.choice(self.kinds), dtype or self.pick_dtype(rng)
        layout = layout or (rng.choice(list(LAYOUTS)) if rng.random() < 0.4 else "given")
        return [lay_out(_values(shape, dtype, kind, generator), layout) for shape in shapes]


FLOATS = Tensors({torch.float32: 7, torch.float64: 2, torch.float16: 2, torch.bfloat16: 2})
MIXED = Tensors(
    {**FLOATS.dtypes, torch.int64: 3, torch.int32: 2, torch.int16: 1, torch.int8: 2, torch.uint8: 2, torch.bool: 2}
)
EXACT = Tensors({torch.int64: 3, torch.int32: 1, torch.float32: 3}, ("whole",))
"""Their sums and products are not rounded, so any difference is a fault."""


def _values(shape: Shape, dtype: torch.dtype, kind: str, generator: torch.Generator) -> torch.Tensor:
    if dtype == torch.bool:
        return torch.rand(shape, generator=generator) < {"wide": 0.1, "positive": 0.9}.get(kind, 0.5)
    if kind == "whole":
        return torch.randint(-40, 60, shape, generator=generator).to(dtype)
    if dtype.is_floating_point:
        normal = torch.randn(shape, generator=generator)
        return {"small": normal, "wide": (normal * 160).round() / 4, "positive": normal.abs() + 0.25}[kind].to(dtype)
    low, high = {"small": (-6, 7), "wide": (-30000, 30000), "positive": (1, 120)}[kind]
    limits = torch.iinfo(dtype)
    return torch.randint(max(low, limits.min), min(high, limits.max + 1), shape, generator=generator).to(dtype)


class Operands:
    """Draws the holes of one template. templates/README.txt lists them."""

    def __init__(
        self, rng: random.Random, maker: Tensors, scopes: Sequence[Values], tensors: Sequence[str], x: str
    ) -> None:
        """`scopes` holds the program's values at each call, and `tensors` names those that may be used."""
        self.inputs: dict[str, list[torch.Tensor]] = {}
        """New ones, with a value for each call. Positions have names that start with `i`."""
        self._rng = rng
        self._scopes = [dict(scope) for scope in scopes]
        self._tensors = tensors
        self._shapes: list[Shape] = [tuple(scope[x].shape) for scope in scopes]
        self._dtype: torch.dtype = scopes[0][x].dtype
        self._rank = len(self._shapes[0])
        self._maker = maker
        self.filled = {"x": x}
        """The text of each hole so far."""

    def draw(self, hole: str) -> str:
        return str(self._draw(hole[0]))

    def like(self, expression: str) -> str:
        models = [eval(expression, scope) for scope in self._scopes]
        shapes, dtype = [tuple(model.shape) for model in models], models[0].dtype
        known = self._known(lambda tensor, at: tensor.shape == shapes[at] and tensor.dtype == dtype)
        return known or self._add("x", self._maker.draw(self._rng, shapes, dtype))

    def _draw(self, hole: str) -> Any:
        rng = self._rng
        match hole:
            case "y" | "z":
                known = self._known(lambda tensor, at: _broadcasts(tensor.shape, self._shapes[at]))
                return known or self._broadcasting(self._dtype if rng.random() < 0.4 else self._maker.pick_dtype(rng))
            case "m":
                known = self._known(lambda t, at: t.dtype == torch.bool and _broadcasts(t.shape, self._shapes[at]))
                return known or self._broadcasting(torch.bool)
            case "w" | "v":
                columns = (rng.choice((1, 2, 6, 10)),) if hole == "w" else ()
                return self._add(
                    "x", self._maker.draw(rng, [(shape[-1], *columns) for shape in self._shapes], self._dtype)
                )
            case "i" | "u" | "g":
                return self._positions(hole)
            case "d":
                return rng.randrange(-1, max(self._rank, 1))
            case "e":
                return rng.choice([dim for dim in range(self._rank) if dim != self._dimension() % self._rank])
            case "p":
                return tuple(rng.sample(range(self._rank), self._rank))
            case "s" | "r":
                return ", ".join(rng.choices(_SLICES, k=rng.randint(1, max(self._rank, 1))))
            case "c" | "a":
                return f"({number})" if (number := rng.choice(_NUMBERS)) < 0 else number
            case "k" | "j":
                return rng.randint(1, 3)
            case "b":
                return rng.random() < 0.5
            case "t":
                return MIXED.pick_dtype(rng)
        raise KeyError(hole)

    def _dimension(self) -> int:
        return int(self.filled.setdefault("d", self.draw("d")))

    def _known(self, fits: Callable[[torch.Tensor, int], bool]) -> str | None:
        names = [name for name in self._tensors if all(fits(scope[name], at) for at, scope in enumerate(self._scopes))]
        others = [name for name in names if name not in self.filled.values()]
        if others and self._rng.random() < _SHARE_FROM_PROGRAM:
            return self._rng.choice(others)
        return self._rng.choice(names) if names and self._rng.random() < 0.1 else None

    def _broadcasting(self, dtype: torch.dtype) -> str:
        start = self._rng.randint(0, self._rank) if self._rng.random() < 0.4 else 0
        kept = [self._rng.random() < 0.8 for _ in range(self._rank)]
        shapes = [tuple(shape[at] if kept[at] else 1 for at in range(start, self._rank)) for shape in self._shapes]
        return self._add("x", self._maker.draw(self._rng, shapes, dtype))

    def _positions(self, hole: str) -> str:
        generator, dim = torch.Generator().manual_seed(self._rng.getrandbits(32)), self._dimension()

        def draw(shape: Shape) -> torch.Tensor:
            if hole == "u":
                return torch.randperm(shape[dim], generator=generator)[: (shape[dim] + 1) // 2].clone()
            return torch.randint(shape[dim], shape if hole == "g" else (shape[dim] + 1,), generator=generator)

        return self._add("i", [draw(shape) for shape in self._shapes])

    def _add(self, prefix: str, values: list[torch.Tensor]) -> str:
        name = next(f"{prefix}{at}" for at in itertools.count() if f"{prefix}{at}" not in self._scopes[0])
        self.inputs[name] = values
        for scope, value in zip(self._scopes, values, strict=True):
            scope[name] = value
        return name


def _broadcasts(shape: Sequence[int], other: Sequence[int]) -> bool:
    return all(1 in pair or pair[0] == pair[1] for pair in zip(reversed(shape), reversed(other), strict=False))
