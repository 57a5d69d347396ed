"""Records what each test depends on: the functions that run for it, and what it takes from outside.

Tests share processes, so a test can also depend on work that was done before it. Such work is *kept*: it counts for
every later test of the process and of its forks. That is all work outside a test, such as the fork server's imports
and warm-up, and all work behind a cache. A kept function is never heard of again. Nearly all calls are to those, so
the others can be heard at every call, and are seen even if only their second call is behind a cache.
"""

import contextlib
import functools
import inspect
import platform
import sys
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from types import CodeType, FrameType
from typing import Any

from assay.changes.caches import CacheFinder, Measure, code_of, is_sympy_method
from assay.changes.origins import Origin, Origins, absolute
from assay.changes.outside import Item, Outside, Use
from assay.changes.user_state import UserState
from assay.protocol.messages import Used

_MONITORING: Any = getattr(sys, "monitoring", None)
# Two of the ids that sys.monitoring assigns to no kind of tool.
_FUNCTIONS, _REGIONS = 3, 4
_PAUSING = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
# After this many, a call is not worth measuring. If it does new work after all, that is kept.
_IDLE_CALLS = 100
_UNMEASURED: list[int] = []


@dataclass(slots=True)
class _Region:
    """A function that may keep its work, or one whose arguments a `spy` wants to see."""

    code: CodeType
    measure: Measure | None = None
    """Without one, it always keeps its work."""
    spy: Callable[[FrameType], None] | None = None
    item: Item | None = None
    """Itself, if it is a cache of the user's."""
    idle_calls: int = 0
    """How many of its last calls in a row ran only functions that were kept already."""


class Tracer:
    """A process can have one. It starts before PyTorch is imported."""

    def __init__(self, cache: str) -> None:
        """Nothing in the folder `cache` counts."""
        self._origins = Origins(cache)
        self.outside = Outside(self._origins, self._note, self._keep)
        self._finder = CacheFinder()
        self._user_state = UserState(self._origins)

        self._kept: set[Item] = set()
        self._listed: set[Item] = set()
        """That part of it which the fork server has reported for all its workers."""
        self._kept_since: list[Item] = []
        self._of_test: dict[Hashable, set[Item]] = defaultdict(set)
        self._own: set[Item] | None = None
        self._unsent: list[Item] = []
        self._entered: set[int] = set()
        self._keeps_all = False

        # By their ids, as code is slow to hash. The code is held so that no other gets its id.
        self._functions: dict[int, tuple[CodeType, Item, bool]] = {}
        self._regions: dict[int, _Region] = {}
        self._user_caches: set[int] = set()
        self._open: list[tuple[FrameType | None, list[int] | None, int, _Region]] = []
        """The calls to those that are under way, each with its measure and the length of `_work` at its start."""
        self._just_met: _Region | None = None
        self._work: list[Item] = []

    def start(self) -> None:
        self.outside.note_start()
        sys.meta_path.insert(0, self.outside)
        if _MONITORING is None:
            return
        events = _MONITORING.events
        for tool in (_FUNCTIONS, _REGIONS):
            _MONITORING.use_tool_id(tool, "assay")
        _MONITORING.register_callback(_FUNCTIONS, events.PY_START, self._on_function)
        _MONITORING.register_callback(_FUNCTIONS, events.PY_RETURN, self._on_cache_made)
        _MONITORING.register_callback(_REGIONS, events.PY_START, self._on_region)
        _MONITORING.register_callback(_REGIONS, events.PY_RETURN, self._on_region_left)
        _MONITORING.register_callback(_REGIONS, events.PY_UNWIND, self._on_region_left)
        _MONITORING.set_local_events(_FUNCTIONS, functools.lru_cache().__code__, events.PY_RETURN)
        for code, spy in self.outside.spies().items():
            self._spy_on(code, spy)
        _MONITORING.set_events(_FUNCTIONS, events.PY_START)
        _MONITORING.set_events(_REGIONS, events.PY_UNWIND)

    def follow_dynamo(self, traces: CodeType, compiles: CodeType, hide: Callable[[CodeType], None]) -> None:
        """Dynamo reads functions without calling them, and keeps what it compiles on their code.

        Args:
            traces: starts for each function that Dynamo reads, and has that function's code as `f_code`.
            compiles: the same, for each function that it compiles.
            hide: keeps Dynamo from compiling some code.
        """
        for name, module in list(sys.modules.items()):
            if name.startswith(__package__ + "."):
                for code in _all_code(vars(module).values(), name):
                    hide(code)
        if _MONITORING is not None:
            self._spy_on(traces, self._on_traced)
            self._spy_on(compiles, self._on_compiled)

    def list_for_server(self) -> Used:
        self.outside.note_libraries()
        self._listed.update(self._kept_since)
        self._kept_since.clear()
        # All that it started has ended, and what that left is read as files.
        return _describe((item for item in self._listed if item[1] is not Use.UNSEEN), complete=True)

    @contextlib.contextmanager
    def recording(self, test: Hashable, send: Callable[[Used], None]) -> Iterator[None]:
        """One step of a test. What it sends covers the earlier steps too."""
        own = self._of_test[test]
        self._unsent = [*self._kept_since, *own]
        if _MONITORING is None:
            reason = f"Python {platform.python_version()} cannot record which functions run; 3.12 can"
            self._unsent.append((reason, Use.UNSEEN))
        send(Used())
        self._user_state.begin()
        self._own, self._keeps_all = own, False
        try:
            yield
        finally:
            self.outside.note_libraries()
            inherited, is_too_much = self._user_state.end(own)
            for item in inherited:
                self._note(item)
            self._own = None
            if self._keeps_all or is_too_much:
                for item in own:
                    self._keep(item)
            self._entered.clear()
            send(_describe(self._unsent, complete=True))

    def take_news(self, complete: bool) -> Used | None:
        """What the current test has not yet sent."""
        if self._own is None or not (self._unsent or complete):
            return None
        news, self._unsent = self._unsent, []
        return _describe(news, complete)

    def code_was_generated(self) -> None:
        """Each test generates its own code, so no call that is under way now is one of PyTorch's caches."""
        self._open = [call for call in self._open if call[1] is None]

    def _keep(self, item: Item) -> None:
        if item not in self._kept:
            self._kept.add(item)
            self._kept_since.append(item)
            self._unsent.append(item)

    def _note(self, item: Item) -> None:
        own = self._own
        if own is None:
            self._keep(item)
            return
        if item not in own:
            own.add(item)
            self._unsent.append(item)
        if self._open:
            self._work.append(item)

    # What follows is called by sys.monitoring, and so raises no events of its own.

    def _on_function(self, code: CodeType, _offset: int) -> object:
        known = self._functions.get(id(code)) or self._meet(code, sys._getframe(1))
        if known is None:
            return _MONITORING.DISABLE
        _, item, is_users = known
        if is_users:
            if self._own is not None and id(code) not in self._entered:
                self._entered.add(id(code))
                self._user_state.entered(sys._getframe(1))
        elif self._own is None or item in self._kept:
            self._keep(item)
            return _MONITORING.DISABLE
        self._note(item)
        return None

    def _meet(self, code: CodeType, frame: FrameType) -> tuple[CodeType, Item, bool] | None:
        """None if its calls need not be heard."""
        origin = self._origins.of(code.co_filename)
        if code.co_name == "<module>":
            if origin is not Origin.NONE and self._own is not None:
                self._add_region(code, None, frame)
            return None
        # A class body or a comprehension is a part of the code around it.
        is_function = code.co_flags & inspect.CO_OPTIMIZED and code.co_name != "<genexpr>"
        if not is_function or not origin.is_followed_by_function:
            return None
        if origin is Origin.PYTORCH and not code.co_flags & _PAUSING and id(code) not in self._regions:
            if code.co_name == "__init__" and _is_importing(frame):
                self._finder.note_import_time_call(frame)
            if is_sympy_method(frame):
                self._keep((absolute(code.co_filename), Use.FILE))
                self._add_region(code, None, frame)
            elif self._finder.is_always_cached(frame):
                self._add_region(code, None, frame)
            elif measure := self._finder.measure_for(frame):
                self._add_region(code, measure, frame)
        item = absolute(code.co_filename), code.co_firstlineno
        region = self._regions.get(id(code))
        if region and not (region.measure or region.spy or region.item):
            self._keep(item)  # Its own body is behind its cache.
        known = self._functions[id(code)] = code, item, origin is Origin.USER
        return known

    def _on_cache_made(self, _code: CodeType, _offset: int, cache: Any) -> None:
        code = code_of(cache.__wrapped__)
        if code is None or code.co_flags & _PAUSING:
            return
        origin = self._origins.of(code.co_filename)
        if origin is Origin.USER:
            self._user_caches.add(id(code))
            self._user_state.add_cache(cache, code)
        elif origin not in (Origin.PYTORCH, Origin.HARNESS):
            return
        self._add_region(code, None)

    def _add_region(self, code: CodeType, measure: Measure | None, started: FrameType | None = None) -> None:
        region = self._regions[id(code)] = _Region(code, measure)
        if id(code) in self._user_caches:
            region.item = absolute(code.co_filename), code.co_firstlineno
        elif measure is None and id(code) in self._functions:
            self._keep(self._functions[id(code)][1])
        _MONITORING.set_local_events(_REGIONS, code, _MONITORING.events.PY_START | _MONITORING.events.PY_RETURN)
        if started is not None and self._own is not None:
            self._just_met = region  # Python may or may not report the start of this call as well.
            self._open.append((started, measure and measure(started), len(self._work), region))

    def _spy_on(self, code: CodeType, spy: Callable[[FrameType], None]) -> None:
        self._regions[id(code)] = _Region(code, spy=spy)
        _MONITORING.set_local_events(_REGIONS, code, _MONITORING.events.PY_START)

    def _on_region(self, code: CodeType, _offset: int) -> None:
        region = self._regions[id(code)]
        if region.spy:
            region.spy(sys._getframe(1))
        elif self._own is not None:
            # A frame's object is costly, so calls are told apart by their order.
            if self._just_met is region:
                self._just_met = None
                if self._open and self._open[-1][0] is sys._getframe(1):
                    return
            if region.measure is None:
                self._open.append((None, None, len(self._work), region))
                if region.item:
                    self._work.append(region.item)
            else:
                before = region.measure(sys._getframe(1)) if region.idle_calls < _IDLE_CALLS else _UNMEASURED
                self._open.append((None, before, len(self._work), region))

    def _on_region_left(self, code: CodeType, _offset: int, result: object) -> None:
        if not (calls := self._open):
            return
        at = len(calls) - 1
        while at >= 0 and calls[at][3].code is not code:  # Other threads may have started theirs since.
            at -= 1
        if at < 0:
            return
        _, before, start, region = calls.pop(at)
        work = self._work
        if len(work) <= start:
            region.idle_calls += 1
            return
        region.idle_calls = 0
        if region.measure is None or region.measure(sys._getframe(1)) != before:
            if id(code) in self._user_caches:
                self._user_state.filled(code, result, work[start:])
            else:
                for item in work[start:]:
                    self._keep(item)
                del work[start:]
        if not calls:
            work.clear()

    def _on_traced(self, frame: FrameType) -> None:
        code = frame.f_locals["f_code"]
        if self._origins.of(code.co_filename).is_followed_by_function:
            self._note((absolute(code.co_filename), code.co_firstlineno))

    def _on_compiled(self, frame: FrameType) -> None:
        """The harness compiles a new function for each test. Any other may serve later tests as well."""
        self._keeps_all |= self._origins.of(frame.f_locals["f_code"].co_filename) is not Origin.HARNESS


def _is_importing(frame: FrameType | None) -> bool:
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None


def _all_code(values: Iterable[Any], module: str) -> Iterator[CodeType]:
    for value in values:
        if isinstance(value, CodeType):
            yield value
            yield from _all_code(value.co_consts, module)
        elif getattr(value, "__module__", None) == module:
            yield from _all_code(vars(value).values() if isinstance(value, type) else [code_of(value)], module)


def _describe(items: Iterable[Item], complete: bool) -> Used:
    functions: dict[str, list[int]] = defaultdict(list)
    others: dict[Use, list[str]] = defaultdict(list)
    for path, use in items:
        if isinstance(use, int):
            functions[path].append(use)
        else:
            others[use].append(path)
    probed = dict.fromkeys(others[Use.PRESENT], True) | dict.fromkeys(others[Use.ABSENT], False)
    unseen = min(others[Use.UNSEEN], default="")
    return Used(functions, others[Use.FILE], others[Use.FOLDER], probed, unseen, complete)
