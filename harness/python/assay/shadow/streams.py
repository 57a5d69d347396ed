"""Keeps eager from the program's iterators and queues, where it runs in the program: they cannot be wound back."""

import contextlib
import functools
import io
import multiprocessing.queues
import queue
import threading
import types
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from assay.compare.objects import Variables, attributes_of, has_attributes
from assay.shadow.confinement import Unrepeatable

_QUEUES = (queue.Queue, queue.SimpleQueue, multiprocessing.queues.Queue, multiprocessing.queues.SimpleQueue)
_WHY = "it uses an iterator or a queue of the program's"

Setter = Callable[[Any], Any]


class Streams:
    """Those among the objects that a call can reach."""

    def __init__(self, reachable: Iterable[Any]) -> None:
        self._reachable = list(reachable)
        self._streams = {id(value): value for value in self._reachable if _is_stream(value)}

    @contextlib.contextmanager
    def spared(self, arguments: Iterable[Any]) -> Iterator[list[Any]]:
        """Puts a stand-in wherever a stream is kept, and gives the arguments with stand-ins too."""
        stand_ins = {key: _StandIn(stream) for key, stream in self._streams.items()}
        given = [stand_ins.get(id(value), value) for value in arguments]
        holders = self._reachable if stand_ins else []
        places = [(item, put) for holder in holders for item, put in _places(holder) if id(item) in stand_ins]
        guarded = {id(item) for item, _ in places} | {id(each.stream) for each in given if type(each) is _StandIn}
        if guarded != stand_ins.keys():  # One is kept where nothing else can be put, as in a tuple.
            raise Unrepeatable("it can reach an iterator or a queue of the program's")
        for item, put in places:
            put(stand_ins[id(item)])
        try:
            yield given
        finally:
            for holder in holders:
                for item, put in list(_places(holder)):
                    if type(item) is _StandIn:
                        put(item.stream)


class _StandIn:
    """Other threads go on with the real one."""

    def __init__(self, stream: Any) -> None:
        self.stream = stream
        self._thread = threading.get_ident()

    def _real(self) -> Any:
        if threading.get_ident() == self._thread:
            raise Unrepeatable(_WHY)
        return self.stream

    def __iter__(self) -> Any:
        return iter(self._real())

    def __next__(self) -> Any:
        return next(self._real())

    def __len__(self) -> int:
        return len(self._real())

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real(), name)


def _is_stream(value: Any) -> bool:
    """An iterator whose attributes are its state can be wound back, and `Confinement` watches files."""
    is_iterator = hasattr(type(value), "__next__") and not has_attributes(value) and not isinstance(value, io.IOBase)
    return is_iterator or isinstance(value, _QUEUES)


def _places(holder: Any) -> Iterator[tuple[Any, Setter]]:
    """Each object that it holds, and what puts another in its place."""
    match holder:
        case dict():
            yield from ((item, functools.partial(dict.__setitem__, holder, key)) for key, item in holder.items())
        case list() | deque():
            yield from ((item, functools.partial(holder.__setitem__, at)) for at, item in enumerate(holder))
        case types.CellType() if holder != types.CellType():
            yield holder.cell_contents, functools.partial(setattr, holder, "cell_contents")
        case Variables(table, names):
            yield from ((table[name], functools.partial(table.__setitem__, name)) for name in names if name in table)
        case _ if has_attributes(holder):
            for name, item in attributes_of(holder).items():
                yield item, functools.partial(object.__setattr__, holder, name)
