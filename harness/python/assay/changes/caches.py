"""Tells which of PyTorch's functions keep what they compute, for tests that will then not compute it.

`functools` names its caches as it makes them. A cache that is written by hand shows itself by its effect: a call
changes a table or a variable that outlives the test. This module finds, from a function's bytecode, which of those
it could change.
"""

import dis
import functools
import itertools
import operator
import sys
from collections.abc import Mapping, MutableMapping, MutableSet
from types import CodeType, EllipsisType, FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

TABLES = (dict, set, MutableMapping, MutableSet)
_TABLES = frozenset(TABLES)
_FILLING = frozenset({"setdefault", "add", "update", "__setitem__"})
_STORE_SUBSCR, _STORE_GLOBAL, _STORE_ATTR, _STORE_DEREF, _EXTENDED_ARG = (
    dis.opmap[name] for name in ("STORE_SUBSCR", "STORE_GLOBAL", "STORE_ATTR", "STORE_DEREF", "EXTENDED_ARG")
)
# What comes before a store whose object is no local variable. A counter's `+=` has another.
_LOADS_FROM_AFAR = frozenset(dis.opmap.get(name, -1) for name in ("LOAD_GLOBAL", "LOAD_ATTR", "CALL"))
_NOTHING: Mapping[str, Any] = {}


class Stores(NamedTuple):
    """Where a function could keep something."""

    places: list[tuple[Mapping[str, Any], str]]
    """Each is a namespace and a name in it."""
    variables: list[tuple[str, str | EllipsisType | None]]
    """Each is a variable of the function, and an attribute of its value: None for the value itself, `...` for all."""


def code_of(function: object) -> CodeType | None:
    """The code that runs first when it is called."""
    while isinstance(function, functools.partial):
        function = function.func
    if isinstance(function, type):
        function = function.__init__  # type: ignore[misc]
    code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
    return code if isinstance(code, CodeType) else None


def has_nonlocal(code: CodeType) -> bool:
    """Whether it assigns to a variable of the function around it."""
    if not code.co_freevars or _STORE_DEREF not in code.co_code[::2]:
        return False
    own = len({*code.co_varnames, *code.co_cellvars})
    pairs = zip(code.co_code[::2], code.co_code[1::2], strict=True)
    return own + len(code.co_freevars) > 255 or any(
        operation == _STORE_DEREF and operand >= own for operation, operand in pairs
    )


def class_of(frame: FrameType, code: CodeType) -> type | None:
    """The class at the top level in which the frame's code is defined."""
    owner = frame.f_globals.get(code.co_qualname.partition(".")[0])  # type: ignore[attr-defined]
    return owner if isinstance(owner, type) else None


def is_sympy_class(owner: type) -> bool:
    """sympy keeps what their methods return, and calls some of them in an order that it draws at random."""
    return any(base.__module__.startswith("sympy.core") for base in owner.__mro__)


class CacheFinder:
    def __init__(self) -> None:
        self._lasting_classes: set[type] = set()

    def note_import_time_call(self, frame: FrameType) -> None:
        """An object that an import makes is likely to outlive every test."""
        if frame.f_code.co_name == "__init__" and frame.f_code.co_argcount:
            self._lasting_classes.add(type(_first_argument(frame)))

    def is_always_cached(self, frame: FrameType, owner: type) -> bool:
        """Whether it is a method whose result a decorator may keep, as `cached_property` does."""
        code = frame.f_code
        method = vars(owner).get(code.co_name)
        plain = getattr(method, "fget", None) or getattr(method, "__func__", method)
        is_wrapped = method is not None and getattr(plain, "__code__", None) is not code
        return is_wrapped and code.co_argcount > 0 and self._lasts(_first_argument(frame))

    def stores_of(self, frame: FrameType) -> Stores | None:
        """None if the function that has just started can keep nothing."""
        code = frame.f_code
        names, operations = code.co_names, code.co_code[::2]
        fills = _STORE_SUBSCR in operations or not _FILLING.isdisjoint(names)
        assigned, from_afar = _operands(code, _STORE_ATTR) if _STORE_ATTR in operations else ([], [])
        sets_any = "setattr" in names or "__setattr__" in names
        rebinds = has_nonlocal(code)
        places: list[tuple[Mapping[str, Any], str]] = []
        if _STORE_GLOBAL in operations:
            places += [(frame.f_globals, name) for name in _operands(code, _STORE_GLOBAL)[0]]
        if not (fills or assigned or sets_any or rebinds or places):
            return None

        wanted = set(names)

        def changeable(owner: object, stored: list[str]) -> list[str]:
            """The attributes of it that this code could change."""
            if not fills:
                return stored
            spaces = _namespaces(owner)
            return [name for space in spaces for name in space.keys() & wanted if _is_table(space[name])] + stored

        for name in frame.f_globals.keys() & names if fills or from_afar else ():
            value = frame.f_globals[name]
            if fills and _is_table(value):
                places.append((frame.f_globals, name))
            elif (attributes := changeable(value, from_afar)) and self._lasts(value):
                places += [(_namespace(value, attribute), attribute) for attribute in attributes]

        variables: list[tuple[str, str | EllipsisType | None]] = []
        local = frame.f_locals
        for name in code.co_freevars:
            if rebinds or (fills and _is_table(local.get(name))):
                variables.append((name, None))
            elif isinstance(local.get(name), FunctionType):
                variables += [(name, attribute) for attribute in changeable(local[name], assigned)]
        if code.co_argcount and code.co_name not in ("__init__", "__post_init__"):
            first, value = code.co_varnames[0], _first_argument(frame)
            if first in ("self", "cls") and self._lasts(value):
                variables += [(first, attribute) for attribute in changeable(value, assigned)]
                variables += [(first, ...)] * sets_any
            elif fills and first == "self":
                places += [(_namespace(type(value), name), name) for name in changeable(type(value), from_afar)]
        function = frame.f_globals.get(code.co_name)
        if fills and isinstance(function, FunctionType):
            defaults = *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()
            places += [({"": default}, "") for default in defaults if _is_table(default)]
        return Stores(places, variables) if places or variables else None

    def _lasts(self, value: object) -> bool:
        kind = type(value)
        if kind in self._lasting_classes or issubclass(kind, FunctionType | type | ModuleType):
            return True
        module = sys.modules.get(kind.__module__) if kind.__module__ != "builtins" else None
        return module is not None and any(map(operator.is_, [*vars(module).values()], itertools.repeat(value)))


def _is_table(value: object) -> bool:
    """For each new class, `isinstance` would search all subclasses of the abstract ones."""
    return not _TABLES.isdisjoint(type(value).__mro__)


def _namespaces(owner: object) -> list[Mapping[str, Any]]:
    """Where its attributes lie, its own first. This runs no code of the owner's, as `getattr` might."""
    if issubclass(type(owner), type):
        return [base.__dict__ for base in owner.__mro__[:-1]]  # type: ignore[attr-defined]
    try:
        own = object.__getattribute__(owner, "__dict__")
    except AttributeError:
        own = _NOTHING
    return [own] if type(owner) in (FunctionType, ModuleType) else [own, *_namespaces(type(owner))]


def _namespace(owner: object, name: str) -> Mapping[str, Any]:
    """Where the attribute lies, or else would lie."""
    spaces = _namespaces(owner) or [_NOTHING]
    for space in spaces:
        if name in space and (space is spaces[0] or _is_table(space[name])):
            return space
    return spaces[0]


def _first_argument(frame: FrameType) -> object:
    return frame.f_locals.get(frame.f_code.co_varnames[0])


def _operands(code: CodeType, operation: int) -> tuple[list[str], list[str]]:
    """The names that the code's instructions of that kind take: all, and those that follow a load from afar.

    `dis` would take seconds for all of PyTorch.
    """
    operations, operands = code.co_code[::2], code.co_code[1::2]
    found, from_afar, at = set(), set(), 0
    while (at := operations.find(operation, at + 1)) >= 0:
        is_long = operations[at - 1] == _EXTENDED_ARG
        found.add(name := code.co_names[operands[at] + (operands[at - 1] << 8 if is_long else 0)])
        # Zeros are room for the interpreter's own caches.
        if operations[: at - is_long].rstrip(b"\0")[-1] in _LOADS_FROM_AFAR:
            from_afar.add(name)
    return list(found), list(from_afar)
