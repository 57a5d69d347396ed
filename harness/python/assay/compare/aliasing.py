"""Which tensors share memory, so that a write to one would change the other."""

import itertools
import math
import weakref
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch

from assay.inputs.copies import tensors_in
from assay.pytorch import eager, tensors


@dataclass(frozen=True)
class Placement:
    """Where a tensor's elements lie. The offset and the strides count elements."""

    storage: int
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    element_size: int

    @staticmethod
    def of(tensor: torch.Tensor) -> "Placement":
        offset = int(tensor.storage_offset())
        return Placement(
            tensors.storage_id(tensor), offset, tuple(tensor.shape), tensor.stride(), tensor.element_size()
        )

    def visible_strides(self) -> tuple[int, ...]:
        """Those that lead to another element."""
        return () if 0 in self.shape else tuple(s for s, n in zip(self.strides, self.shape, strict=True) if n > 1)

    def pads(self, dense: "Placement") -> bool:
        """Whether it is `dense` with some rows padded to an aligned length, as Inductor does on a GPU."""
        span = dense_span = 1
        for theirs, ours, size in sorted(zip(dense.strides, self.strides, self.shape, strict=True)):
            if size > 1:
                gap = (ours - span) * self.element_size
                is_aligned = span > 1 and 0 < gap < 128 and ours * self.element_size % 16 == 0
                if theirs != dense_span or (gap and not is_aligned):
                    return False
                span, dense_span = ours * size, theirs * size
        return True

    def extent(self) -> range:
        """In bytes."""
        last = self.offset + sum((size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True))
        return range(self.offset * self.element_size, (last + 1) * self.element_size if 0 not in self.shape else 0)

    def overlaps(self, other: "Placement") -> bool:
        ours, theirs = self.extent(), other.extent()
        if self.storage != other.storage or max(ours.start, theirs.start) >= min(ours.stop, theirs.stop):
            return False
        if ours.start == theirs.start:
            return True
        # Two columns of a matrix interleave, and share nothing.
        unit = math.gcd(self.element_size, other.element_size)
        marks = torch.zeros(max(ours.stop, theirs.stop) // unit, dtype=torch.bool, device="cpu")
        self._within(marks, unit).fill_(True)
        return bool(other._within(marks, unit).any())

    def _within(self, marks: torch.Tensor, unit: int) -> torch.Tensor:
        width = self.element_size // unit
        shape = [size if stride else 1 for size, stride in zip(self.shape, self.strides, strict=True)]
        return marks.as_strided((*shape, width), (*(s * width for s in self.strides), 1), self.offset * width)


def overlaps_only_in(one: Mapping[str, Placement], other: Mapping[str, Placement]) -> Iterator[tuple[str, str]]:
    """The pairs of names that share memory in `one`, and not in `other`."""
    groups = defaultdict(list)
    for name, placement in one.items():
        if name in other:
            groups[placement.storage].append(name)
    for names in groups.values():
        if _arrangement(one, names) == _arrangement(other, names):
            continue
        for first, second in itertools.combinations(names, 2):
            if one[first].overlaps(one[second]) and not other[first].overlaps(other[second]):
                yield first, second


def _arrangement(placements: Mapping[str, Placement], names: list[str]) -> list[tuple[object, ...]]:
    first = placements[names[0]]
    return [
        (each.storage == first.storage, each.extent().start - first.extent().start, each.visible_strides())
        for each in map(placements.__getitem__, names)
    ]


class WritesThroughViews:
    """For `eager.Intercepting`. Follows what is computed from a view that was written to and is not contiguous.

    The compiler turns such a write into a new tensor, which has a layout of its own.
    """

    def __init__(self) -> None:
        self._reached: weakref.WeakSet[torch.UntypedStorage] = weakref.WeakSet()

    def reach(self, value: Any) -> bool:
        return (
            isinstance(value, torch.Tensor) and tensors.has_memory(value) and value.untyped_storage() in self._reached
        )

    def __call__(self, operation: eager.Operation) -> Any:
        result = operation.run()
        written = [] if operation.is_view else operation.written()
        reached = [each for each in written if eager.base_of(each) is not None and not each.is_contiguous()]
        if any(map(self.reach, operation.tensors())):
            reached += tensors_in(result)
        self._reached.update(tensor.untyped_storage() for tensor in reached if tensors.has_memory(tensor))
        return result
