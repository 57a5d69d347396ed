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
from types import CodeType, FrameType
from typing import Any

import assay_native
from assay.changes.caches import TABLES, CacheFinder, class_of, code_of, is_sympy_class
from assay.changes.origins import FOLLOWED_BY_FUNCTION, Origin, Origins, absolute
from assay.changes.outside import Item, Outside, Use
from assay.changes.user_state import UserState
from assay.protocol.messages import Used

_MONITORING: Any = getattr(sys, "monitoring", None)
# Two of the ids that sys.monitoring assigns to no kind of tool.
_FUNCTIONS, _CACHES = 3, 4
_PAUSING = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR

# A function of PyTorch's that is called more often than this is kept, which bounds the cost of hearing it.
_MOST_CALLS = 500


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
        self._named_caches: set[int] = set()
        self._times_heard: dict[int, int] = defaultdict(int)
        self._user_caches: set[int] = set()
        self._work: list[Item] = []
        """What the current test has used, in order and with repeats, less what is kept."""
        self._calls = assay_native.CacheCalls(self._work, TABLES, _listen, self._on_kept)

    def start(self) -> None:
        self.outside.note_start()
        sys.meta_path.insert(0, self.outside)
        if _MONITORING is None:
            return
        events = _MONITORING.events
        for tool in (_FUNCTIONS, _CACHES):
            _MONITORING.use_tool_id(tool, "assay")
        _MONITORING.register_callback(_FUNCTIONS, events.PY_START, self._on_function)
        _MONITORING.register_callback(_FUNCTIONS, events.PY_RETURN, self._on_cache_made)
        _MONITORING.register_callback(_CACHES, events.PY_START, self._calls.start_callback())
        _MONITORING.register_callback(_CACHES, events.PY_RETURN, self._calls.return_callback())
        _MONITORING.set_local_events(_FUNCTIONS, functools.lru_cache().__code__, events.PY_RETURN)
        for code, spy in self.outside.spies().items():
            self._calls.spy_on(code, spy)
        _MONITORING.set_events(_FUNCTIONS, events.PY_START)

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
            self._calls.spy_on(traces, self._on_traced)
            self._calls.spy_on(compiles, self._on_compiled)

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
        self._calls.begin_test()
        try:
            yield
        finally:
            self._calls.end_test()
            self.outside.note_libraries()
            inherited, is_too_much = self._user_state.end(own)
            for item in inherited:
                self._note(item)
            self._own = None
            self._work.clear()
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
        self._calls.forget_measured()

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
        if item in self._kept or self._calls.is_behind_cache():
            self._keep(item)
        else:
            self._work.append(item)

    # What follows is called by sys.monitoring, and so raises no events of its own.

    def _on_function(self, code: CodeType, _offset: int) -> object:
        known = self._functions.get(id(code))
        if known is None:
            # A class body or a comprehension is a part of the code around it.
            if not code.co_flags & inspect.CO_OPTIMIZED or code.co_name == "<genexpr>":
                is_lazy_import = self._own is not None and code.co_name == "<module>"
                if is_lazy_import and self._origins.of(code.co_filename) is not Origin.NONE:
                    self._calls.add_cache(code)
                return _MONITORING.DISABLE
            origin = self._origins.of(code.co_filename)
            if origin not in FOLLOWED_BY_FUNCTION:
                return _MONITORING.DISABLE
            known = self._meet(sys._getframe(1), code, origin is Origin.USER)
        _, item, is_users = known
        if is_users:
            if self._own is not None and id(code) not in self._entered:
                self._entered.add(id(code))
                self._user_state.entered(sys._getframe(1))
        elif self._own is None or item in self._kept or self._times_heard[id(code)] > _MOST_CALLS:
            self._keep(item)
            return _MONITORING.DISABLE
        self._times_heard[id(code)] += 1
        self._note(item)
        return None

    def _meet(self, frame: FrameType, code: CodeType, is_users: bool) -> tuple[CodeType, Item, bool]:
        """At the first call of a function."""
        file = absolute(code.co_filename)
        if not (is_users or code.co_flags & _PAUSING or id(code) in self._named_caches):
            if code.co_name == "__init__" and _is_importing(frame):
                self._finder.note_import_time_call(frame)
            owner = class_of(frame, code)
            if owner and is_sympy_class(owner):
                self._keep((file, Use.FILE))
                self._calls.add_cache(code)
            elif owner and self._finder.is_always_cached(frame, owner):
                self._calls.add_cache(code)
            elif stores := self._finder.stores_of(frame):
                self._calls.follow(code, stores, frame)
        known = self._functions[id(code)] = code, (file, code.co_firstlineno), is_users
        return known

    def _on_cache_made(self, _code: CodeType, _offset: int, cache: Any) -> None:
        code = code_of(cache.__wrapped__)
        if code is None or code.co_flags & _PAUSING:
            return
        origin = self._origins.of(code.co_filename)
        if origin is Origin.USER:
            item = absolute(code.co_filename), code.co_firstlineno
            self._user_caches.add(id(code))
            self._user_state.add_cache(cache, code)
            self._calls.follow(code, None, None)
            self._calls.spy_on(code, lambda _frame: self._work.append(item))  # Its own body is behind it.
        elif origin in (Origin.PYTORCH, Origin.HARNESS):
            self._named_caches.add(id(code))
            self._calls.add_cache(code)

    def _on_kept(self, code: CodeType, start: int, result: object) -> None:
        """A call has kept the work from `start` on."""
        if id(code) in self._user_caches:
            self._user_state.filled(code, result, self._work[start:])
            return
        for item in self._work[start:]:
            self._keep(item)
        del self._work[start:]

    def _on_traced(self, frame: FrameType) -> None:
        code = frame.f_locals["f_code"]
        if self._origins.of(code.co_filename) in FOLLOWED_BY_FUNCTION:
            self._note((absolute(code.co_filename), code.co_firstlineno))

    def _on_compiled(self, frame: FrameType) -> None:
        """The harness compiles a new function for each test. Any other may serve later tests as well."""
        self._keeps_all |= self._origins.of(frame.f_locals["f_code"].co_filename) is not Origin.HARNESS


def _listen(code: CodeType, is_on: bool) -> None:
    events = _MONITORING.events
    _MONITORING.set_local_events(_CACHES, code, events.PY_START | events.PY_RETURN if is_on else events.NO_EVENTS)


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
