"""Pickles a program's own functions and classes by value, since importing `__main__` again would run it."""

import builtins
import contextlib
import enum
import importlib
import marshal
import pickle
import sys
import types
from collections.abc import Iterator
from typing import Any

from assay.pytorch import interception

_MADE_WITH_A_CLASS = {"__dict__", "__weakref__", "_abc_impl", "__slots__"}
_OF_A_FUNCTION = ("__defaults__", "__kwdefaults__", "__qualname__", "__dict__")


class Pickler(pickle.Pickler):
    """`torch.save` takes this module as its `pickle_module`. Only the same Python can read what it writes."""

    def reducer_override(self, value: Any) -> Any:
        if (plain := interception.plain_callable(value)) is not value:
            return _itself, (plain,)
        match value:
            case types.ModuleType():
                return (_stand_in_for if _runs_on_import(value.__name__) else importlib.import_module), (
                    value.__name__,
                )
            case types.FunctionType() if not _is_importable(value):
                module = str(value.__globals__.get("__name__"))
                used = {
                    name: value.__globals__[name] for name in _names_in(value.__code__) if name in value.__globals__
                }
                state = used if _runs_on_import(module) else {}, {name: getattr(value, name) for name in _OF_A_FUNCTION}
                home = sys.modules.get(module) or types.ModuleType(module)
                return _make_function, (value.__code__, home, value.__closure__), state, None, None, _fill_function
            case type() if value.__module__ != "builtins" and not _is_importable(value):
                return _reduce_class(value)
            case types.CodeType():
                return marshal.loads, (marshal.dumps(value),)
            case types.CellType():
                contents = []
                with contextlib.suppress(ValueError):  # It is empty.
                    contents.append(value.cell_contents)
                return _make_cell, (), contents, None, None, _fill_cell
            case classmethod() | staticmethod():
                return type(value), (value.__func__,)
            case property():
                return property, (value.fget, value.fset, value.fdel)
            case types.MappingProxyType():
                return dict, (dict(value),)
        return NotImplemented


def _runs_on_import(module: str) -> bool:
    """Or, as a file of tests does, needs pytest for it."""
    name = module.rpartition(".")[2]
    is_for_pytest = (name.startswith("test_") or name.endswith("_test")) and not module.startswith("torch.")
    return name in ("__main__", "__mp_main__", "conftest") or is_for_pytest or module not in sys.modules


def _is_importable(value: Any) -> bool:
    found: Any = sys.modules.get(value.__module__)
    for name in value.__qualname__.split("."):
        found = getattr(found, name, None)
    is_native = isinstance(value, type) and "__module__" not in vars(value)
    return is_native or (found is value and not _runs_on_import(value.__module__))


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


def _reduce_class(kind: type) -> Any:
    if isinstance(kind, enum.EnumMeta):
        members: dict[str, Any] = {name: member.value for name, member in vars(kind)["_member_map_"].items()}
        return kind.__bases__[-1], (kind.__name__, members)
    own = {name: value for name, value in vars(kind).items() if name not in _MADE_WITH_A_CLASS}
    own = {name: value for name, value in own.items() if not isinstance(value, types.MemberDescriptorType)}
    maker = type(kind) if _is_importable(type(kind)) else type
    own.pop("_backward_cls", None)  # An autograd function's metaclass makes it anew.
    return maker, (kind.__name__, kind.__bases__, {}), own, None, None, _fill_class


def _itself(value: Any) -> Any:
    return value


def _stand_in_for(module: str) -> types.ModuleType:
    """Dynamo imports a function's module by its name, and looks for the builtins in it."""
    name = f"assay_saved_{module.replace('.', '_')}"
    stand_in = sys.modules.setdefault(name, types.ModuleType(name))
    vars(stand_in).setdefault("__builtins__", vars(builtins))
    return stand_in


def _make_function(code: types.CodeType, home: types.ModuleType, closure: Any) -> types.FunctionType:
    return types.FunctionType(code, vars(home), closure=closure)


def _fill_function(function: types.FunctionType, state: tuple[dict[str, Any], dict[str, Any]]) -> None:
    function.__globals__.update(state[0])
    for name, value in state[1].items():
        setattr(function, name, value)


def _make_cell() -> types.CellType:
    return types.CellType()


def _fill_cell(cell: types.CellType, contents: list[Any]) -> None:
    for value in contents:
        cell.cell_contents = value


def _fill_class(kind: type, own: dict[str, Any]) -> None:
    for name, value in own.items():
        setattr(kind, name, value)
