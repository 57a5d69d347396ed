"""`--stress`: further calls for code that is already compiled, with values and sizes at the edges."""

import copy
import dataclasses
import math
from collections import Counter
from collections.abc import Iterator

import torch

from assay import events
from assay.adapter import eager
from assay.adapter.shapes import SymbolicShapes
from assay.edges import EDGES, put_edges
from assay.execution import Observation, observe
from assay.program import Call, Program
from assay.resizing import calls_at
from assay.tensors import copy_inputs, tensors_in
from assay.undefined import Lookout, Undefined

# Around the lanes of a vector and the side of a tile (4 to 64), and around where Inductor (512 or 4096
# elements a thread) and eager (32768) start threads, for one dimension and for two.
_SIZES = (2, 3, 4, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 91, 183, 1023, 1025, 4096, 8193, 32769)
_MOST_ELEMENTS = 150_000
_MOST_TENSORS_ALONE = 3

_enabled = False


def enable(enabled: bool = True) -> None:
    global _enabled
    _enabled = enabled


def is_enabled() -> bool:
    return _enabled


class HarderCalls:
    """Each call that eager accepts and defines, with what eager does."""

    def __init__(self, program: Program, shapes: SymbolicShapes | None) -> None:
        self._program = program
        self._shapes = shapes
        self._given = 0
        self._largest = 0
        self._open: Counter[str] = Counter()

    def __iter__(self) -> Iterator[tuple[Call, Observation]]:
        for edge in EDGES:
            yield from self._with_values(edge)
        if self._program.dynamic:
            yield from self._with_sizes()

    def summary(self, left_out: int) -> str:
        parts = [f"stressed with {self._given - left_out} more calls"]
        parts += [f"{left_out} would have compiled again"] if left_out else []
        parts += [f"{count} met what eager leaves open, {place}" for place, count in self._open.items()]
        return "; ".join(parts)

    def _with_values(self, edge: str) -> Iterator[tuple[Call, Observation]]:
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

    def _with_sizes(self) -> Iterator[tuple[Call, Observation]]:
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
            events.enter("inputs", f"n={size}")
            try:
                yield program.call_at(size)
            except Exception:
                return
        elif self._shapes:
            yield from calls_at(program.calls[0], self._shapes, size, program.seed)

    def _accept(self, call: Call) -> tuple[Call, Observation] | None:
        events.enter("eager", call.size)
        try:
            self._largest = largest_defined(self._program, call)
            expected = observe(self._program, call)
        except Undefined as place:
            self._open[str(place)] += 1
            return None
        except Exception:
            return None
        self._given += 1
        return dataclasses.replace(call, invented=True, optional=True), expected


def largest_defined(program: Program, call: Call) -> int:
    """The elements of the call's largest tensor. Raises `Undefined`, or what eager raises."""
    if program.device != "cpu":  # A GPU would not raise at a bad index, but lose its context.
        is_module = isinstance(program.subject, torch.nn.Module)
        subject = copy.deepcopy(program.subject).cpu() if is_module else program.subject  # type: ignore[attr-defined]
        program = dataclasses.replace(program, subject=subject, device="cpu")
    lookout, arguments = Lookout(), copy_inputs((call.args, call.kwargs), "cpu")
    with eager.Intercepting(lookout):
        observe(program, call, arguments=arguments)
    return lookout.largest


def _foreseen_elements(growth: list[tuple[int, int]], size: int) -> float:
    """By the power that the sizes so far suggest. With too few of them, a cube."""
    if len(growth) < 2:
        return float(size**3)
    (first, few), (last, many) = growth[(len(growth) - 1) // 2], growth[-1]
    power = max(math.log(max(many, 1) / max(few, 1), last / first), 1)
    return float(many * (size / last) ** power)
