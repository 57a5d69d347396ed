"""`--stress`: further calls for code that is already compiled, with values and sizes at the edges."""

import dataclasses
import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

import torch

from assay.inputs.copies import copy_inputs, tensors_in
from assay.inputs.edges import EDGES, put_edges
from assay.inputs.resizing import calls_at
from assay.inputs.undefined import Undefined
from assay.model.program import Call, Program
from assay.model.recorder import Recorder
from assay.model.result import Stage
from assay.pytorch.shapes import SymbolicShapes

# Around the lanes of a vector and the side of a tile (4 to 64), and around where Inductor (512 or 4096
# elements a thread) and eager (32768) start threads, for one dimension and for two.
_SIZES = (2, 3, 4, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 91, 183, 1023, 1025, 4096, 8193, 32769)
_MOST_ELEMENTS = 150_000
_MOST_TENSORS_ALONE = 3

Outcome = TypeVar("Outcome")


class HarderCalls(Generic[Outcome]):
    """Each call that eager accepts and defines, with what eager does."""

    def __init__(
        self,
        program: Program,
        shapes: SymbolicShapes | None,
        run_eager: Callable[[Call], tuple[int, Outcome]],
        recorder: Recorder,
    ) -> None:
        """`run_eager` gives the elements of a call's largest tensor, and its outcome. It may raise `Undefined`."""
        self._run_eager = run_eager
        self._recorder = recorder
        self._program = program
        self._shapes = shapes
        self._given = 0
        self._largest = 0
        self._open: Counter[str] = Counter()

    def __iter__(self) -> Iterator[tuple[Call, Outcome]]:
        for edge in EDGES:
            yield from self._with_values(edge)
        if self._program.dynamic:
            yield from self._with_sizes()

    def summary(self, left_out: int) -> str:
        parts = [f"stressed with {self._given - left_out} more calls"]
        parts += [f"{left_out} would have compiled again"] if left_out else []
        parts += [f"{count} met what eager leaves open, {place}" for place, count in self._open.items()]
        return "; ".join(parts)

    def _with_values(self, edge: str) -> Iterator[tuple[Call, Outcome]]:
        """In all tensors at once or, where one of them holds indices or the like, in each alone."""
        model = self._program.calls[min(1, len(self._program.calls) - 1)]
        count = len(tensors_in((model.args, model.kwargs)))
        alone = [[at] for at in range(min(count, _MOST_TENSORS_ALONE))] if count > 1 else []
        for places in (list(range(count)), *alone):
            args, kwargs = copy_inputs((model.args, model.kwargs))
            tensors, generator = tensors_in((args, kwargs)), torch.Generator().manual_seed(self._program.seed)
            label = f"{model.size} with {edge}" + (f" in tensor {places[0]}" if len(places) < count else "")
            try:
                changed = [put_edges(tensors[at], edge, generator) for at in places]
            except RuntimeError:  # Eager has few operators for some dtypes, and writes to no overlapping view.
                continue
            if any(changed) and (accepted := self._accept(Call(label, args, kwargs))):
                yield accepted
                if len(places) == count:
                    return

    def _with_sizes(self) -> Iterator[tuple[Call, Outcome]]:
        known = {call.size for call in self._program.calls}
        growth: list[tuple[int, int]] = []
        for size in _SIZES:
            if _foreseen_elements(growth, size) > _MOST_ELEMENTS:
                return
            calls = (call for call in self._calls_at(size) if call.size not in known)
            if accepted := next(filter(None, map(self._accept, calls)), None):
                growth.append((size, self._largest))
                yield accepted

    def _calls_at(self, size: int) -> Iterator[Call]:
        program = self._program
        if program.call_at:
            self._recorder.enter(Stage.INPUTS, f"n={size}")
            try:
                yield program.call_at(size)
            except Exception:
                return
        elif self._shapes:
            yield from calls_at(program.calls[0], self._shapes, size, program.seed)

    def _accept(self, call: Call) -> tuple[Call, Outcome] | None:
        self._recorder.enter(Stage.EAGER, call.size)
        try:
            self._largest, expected = self._run_eager(call)
        except Undefined as place:
            self._open[str(place)] += 1
            return None
        except Exception:
            return None
        self._given += 1
        return dataclasses.replace(call, invented=True, optional=True), expected


def _foreseen_elements(growth: list[tuple[int, int]], size: int) -> float:
    """By the power that the sizes so far suggest. With too few of them, a cube."""
    if len(growth) < 2:
        return float(size**3)
    (first, few), (last, many) = growth[(len(growth) - 1) // 2], growth[-1]
    power = max(math.log(max(many, 1) / max(few, 1), last / first), 1)
    return float(many * (size / last) ** power)
