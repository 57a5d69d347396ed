"""Picks the calls of a test that are compared with eager."""

import itertools
import math
import time
from collections.abc import Iterator
from enum import Enum
from typing import Any, NamedTuple

import torch

from assay.pytorch import interception
from assay.pytorch.surroundings import Autocast

_FIRST_CALLS = 3
# A routine check waits if it is slow, and the earlier ones have taken more than these seconds and this share.
_QUICK_SECONDS = 0.2
_FREE_SECONDS = 2
_SHARE_OF_TIME = 0.1
# It waits no longer than until this call, or until four times as many have been made.
_FIRST_OVERDUE = 256
_MOST_VALUES = 512
_MOST_DEPTH = 4
_MOST_REMEMBERED = 100_000


class Signature(NamedTuple):
    """Hashes of what can make a call take another way through compiled code."""

    kind: int
    """All but the sizes. Sizes of 0 and 1, and equal ones, are part of it, as Dynamo specialises on them."""
    sizes: int


class Sampler:
    def __init__(self, began: float) -> None:
        """`began` is when the program did, by `time.monotonic`."""
        self.calls = 0
        self.seconds_spent = 0.0
        """On the checks of this test."""
        self.began = began
        self._picked = 0
        self._due = 1
        self._overdue = 1
        self._seen: set[Signature] = set()
        self._first_sizes: dict[int, int] = {}

    def wants(self, signature: Signature) -> bool:
        """Counts the call. The gaps grow with the square root of the count: 94 calls at call 1,000."""
        calls = self.calls = self.calls + 1
        is_new = signature not in self._seen
        if len(self._seen) == _MOST_REMEMBERED:
            self._seen.clear()
            self._first_sizes.clear()
        self._seen.add(signature)
        self._first_sizes.setdefault(signature.kind, signature.sizes)
        is_due = calls >= self._overdue or (calls >= self._due and self._can_afford())
        if is_due:
            self._due = calls + (1 if calls <= _FIRST_CALLS else min(calls, int(3 * math.sqrt(calls))))
            self._overdue = calls + 1 if calls < _FIRST_CALLS else max(_FIRST_OVERDUE, 4 * calls)
        self._picked += is_new or is_due
        return is_new or is_due

    def _can_afford(self) -> bool:
        share = _SHARE_OF_TIME * (time.monotonic() - self.began)
        return self.seconds_spent < max(_QUICK_SECONDS * self._picked, _FREE_SECONDS, share)

    def has_other_sizes(self, signature: Signature, of_its_kind: bool = False) -> bool:
        """Whether an earlier call had."""
        earlier = (
            [self._first_sizes.get(signature.kind, signature.sizes)] if of_its_kind else self._first_sizes.values()
        )
        return any(sizes != signature.sizes for sizes in earlier)

    def want_next(self) -> None:
        self._overdue = 0


def signature_of(subject: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Signature:
    kind: list[Any] = [torch.is_grad_enabled(), Autocast.now(), tuple(kwargs)]
    sizes: list[Any] = []
    if isinstance(subject, torch.nn.Module):
        kind += [id(subject), subject.training]
    storages: dict[int, tuple[int, int]] = {}
    extents = {0: 0, 1: 1}
    for at, value in enumerate(itertools.islice(leaves_of((args, kwargs)), _MOST_VALUES)):
        if not isinstance(value, torch.Tensor):
            kind.append(repr(value) if isinstance(value, _SCALARS) else type(value))
            continue
        kind += [type(value), value.dtype, value.device, value.requires_grad, value.layout]
        if type(value) in (torch.Tensor, torch.nn.Parameter) and value.layout == torch.strided and not value.is_nested:
            first, offset = storages.setdefault(interception.storage_of(value), (at, int(value.storage_offset())))
            kind += [first, value.storage_offset() - offset, value.is_contiguous()]
            kind += [extents.setdefault(extent, len(extents)) for extent in value.shape]
            sizes += [value.shape, value.stride()]
        elif not value.is_nested:
            sizes.append(value.shape)
    return Signature(hash(tuple(kind)), hash(tuple(sizes)))


_SCALARS = (bool, int, float, complex, str, type(None), Enum, slice, torch.dtype, torch.device)


def leaves_of(value: Any, depth: int = _MOST_DEPTH) -> Iterator[Any]:
    """Of tuples, lists and dicts. It runs for each call, and pytree takes ten times as long."""
    if depth and isinstance(value, tuple | list | dict):
        for item in dict.values(value) if isinstance(value, dict) else value:
            yield from leaves_of(item, depth - 1)
    else:
        yield value
