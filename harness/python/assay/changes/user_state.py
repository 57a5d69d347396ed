"""Follows what one test leaves for another in the user's own objects.

A cache in a case file can take any form, so none is looked for. Instead each object that a test's functions can
reach is compared before and after the test. If one has changed, all that the test depended on counts for each later
test that can reach that object.
"""

import functools
import gc
import sys
import weakref
from collections.abc import Hashable, Iterable, Mapping
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from assay.changes.caches import has_nonlocal
from assay.changes.origins import Origin, Origins
from assay.changes.outside import Item

_MOST_OBJECTS = 20_000
# What these packages keep is followed in other ways, or has no bearing on a test.
_NOT_THE_USERS = frozenset({"torch", "assay", "sympy", "numpy", "logging", "unittest", "typing", "abc", "_pytest"})
_LRU_CACHE = type(functools.cache(len))


class UserState:
    def __init__(self, origins: Origins) -> None:
        self._origins = origins
        self._variables: dict[tuple[int, str], tuple[Mapping[str, Any], object]] = {}
        self._objects: dict[int, tuple[object, list[object]]] = {}
        self._behind: dict[Hashable, set[Item]] = {}
        self._changed: list[object] = []
        """They are kept alive, since `_behind` knows them by their ids."""
        self._caches: list[tuple[weakref.ref[Any], CodeType]] = []
        self._counts: list[Any] = []
        self._giving_tables: set[int] = set()

    def add_cache(self, cache: Any, code: CodeType) -> None:
        """A `functools.lru_cache`, which says when it is used, and whose work `filled` reports exactly."""
        self._caches.append((weakref.ref(cache), code))
        self._counts.append((0, 0))

    def filled(self, code: CodeType, result: object, work: Iterable[Item]) -> None:
        self._behind.setdefault(id(code), set()).update(work)
        if isinstance(result, dict | list | set) or self._is_users(type(result)):
            self._giving_tables.add(id(code))  # Its callers may go on filling what it gave them.

    def begin(self) -> None:
        self._counts = self._count_uses()

    def entered(self, frame: FrameType) -> None:
        """Remembers what the function can reach. Call it as the function first starts in a test."""
        code, local = frame.f_code, frame.f_locals
        roots = [value for name, value in local.items() if name in code.co_freevars or type(value) in (dict, list, set)]
        if code.co_argcount and code.co_varnames[0] in ("self", "cls"):
            roots.append(local.get(code.co_varnames[0]))
        if has_nonlocal(code):
            # A `nonlocal` lies in a cell, which the function leads to, but not its frame.
            roots += [function.__closure__ for function in gc.get_referrers(code) if type(function) is FunctionType]
        namespaces: list[Mapping[str, Any]] = [frame.f_globals]
        if "globals" in code.co_names:
            roots.append(frame.f_globals)
        for namespace in namespaces:
            for name in code.co_names:
                value = namespace.get(name)
                self._variables.setdefault((id(namespace), name), (namespace, value))
                if not issubclass(type(value), ModuleType):
                    roots.append(value)
                elif self._is_users(value) and not any(vars(value) is known for known in namespaces):
                    namespaces.append(vars(value))
        while roots and len(self._objects) < _MOST_OBJECTS:
            value = roots.pop()
            if id(value) not in self._objects and self._may_hold_state(value):
                parts = _parts_of(value)
                self._objects[id(value)] = value, parts
                roots += parts

    def end(self, own: Iterable[Item]) -> tuple[set[Item], bool]:
        """What the test has inherited; and whether it could reach too much to follow."""
        counted = zip(self._caches, self._counts, self._count_uses(), strict=True)
        used = [(id(code), before, now) for (_, code), before, now in counted if before != now]
        reached: list[Hashable] = [*self._variables, *self._objects, *(key for key, _, _ in used)]
        inherited = {item for key in self._behind.keys() & reached for item in self._behind[key]}

        changed: list[Hashable] = [key for key, _, _ in used if key in self._giving_tables]
        changed += [key for key, (where, was) in self._variables.items() if where.get(key[1]) is not was]
        for key, (value, parts) in self._objects.items():
            if list(map(id, _parts_of(value))) != list(map(id, parts)):
                changed.append(key)
                self._changed.append(value)
        for changed_key in changed:
            self._behind.setdefault(changed_key, set()).update(own, inherited)
        for key, before, now in used:
            if before[1] != now[1]:  # What it has computed may rest on other caches.
                self._behind.setdefault(key, set()).update(inherited)
        is_too_much = len(self._objects) >= _MOST_OBJECTS
        self._variables, self._objects = {}, {}
        return inherited, is_too_much

    def _count_uses(self) -> list[Any]:
        return [cache.cache_info()[:2] if (cache := reference()) else None for reference, _ in self._caches]

    def _may_hold_state(self, value: object) -> bool:
        kind = type(value)
        if kind in (tuple, dict):  # These are untracked while they hold only numbers and texts.
            return True
        if not gc.is_tracked(value) or kind is _LRU_CACHE or issubclass(kind, ModuleType | FrameType | CodeType):
            return False
        if issubclass(kind, type):
            return self._is_users(value)
        module = getattr(value if kind is FunctionType else kind, "__module__", None)
        return str(module).partition(".")[0] not in _NOT_THE_USERS

    def _is_users(self, value: Any) -> bool:
        """Of a module or a class."""
        module = value if issubclass(type(value), ModuleType) else sys.modules.get(value.__module__)
        file = vars(module).get("__file__") if module else None
        return self._origins.of(file) is Origin.USER if isinstance(file, str) else False


def _parts_of(value: Any) -> list[object]:
    if type(value) is FunctionType:
        return [value.__dict__, value.__defaults__, value.__kwdefaults__, value.__closure__]
    if type(value) is dict:  # The collector leaves out keys that are texts.
        return [*value, *value.values()]
    if issubclass(type(value), type):
        return [*vars(value).values(), *value.__bases__]
    return gc.get_referents(value)
