"""Walks Python objects, and gives a name to each thing in them that a call could change or return."""

import enum
import functools
import glob
import numbers
import os
import sys
import sysconfig
import types
import unittest
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch

from assay.pytorch import tensors

Parts = list[tuple[str, Any]]

MOST_OBJECTS = 200_000
_PLAIN_VALUES = (
    *(type(None), numbers.Number, str, bytes, enum.Enum, range, slice),
    *(torch.dtype, torch.device, torch.layout, torch.memory_format, torch.Size),
)
_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
# pip also installs into the user's site folder, and wherever `--target` says.
_LIBRARIES += tuple(os.path.join(path, "") for path in sys.path[1:] if path and glob.glob("*.dist-info", root_dir=path))
# Their objects are machinery, such as a logger or a test's outcome, and none of the program's data.
_MACHINERY = (sys.stdlib_module_names - {"argparse", "types"}) | {
    "assay",
    "_pytest",
    "sympy",
    "triton",
    "tqdm",
    "torch",
}
_DATA_OF_TORCH = ("torch.optim", "torch.distributions", "torch.nn.attention", "torch.amp")
_MODULE_TABLES = ("_parameters", "_buffers", "_modules")
_MODULE_OWN = frozenset(vars(torch.nn.Module())) - {"training"}
# What Dynamo leaves on the objects that it traces.
_COMPILER_MARKS = ("__", "_dynamo", "_torchdynamo", "_is_torch_compile", "_compiled_call_impl")


@dataclass(eq=False)
class Variables:
    """Those globals of a module that a function names."""

    table: dict[str, Any]
    names: list[str]


@dataclass(frozen=True)
class Found:
    name: str
    value: Any
    same_as: str = ""
    """The name under which the walk has already met this very object."""

    @property
    def needs_gradient(self) -> bool:
        return isinstance(self.value, torch.Tensor) and self.value.requires_grad and not self.same_as


def is_plain_value(value: Any) -> bool:
    return isinstance(value, _PLAIN_VALUES)


def is_array(value: Any) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(value, numpy.ndarray | numpy.generic) and value.dtype.kind in "biufc"


def is_code(value: Any) -> bool:
    """Whether it only leads to data, as a function leads to its closure."""
    return isinstance(
        value, types.FunctionType | types.MethodType | types.CellType | functools.partial | type | Variables
    )


def has_attributes(value: Any) -> bool:
    """Whether it is an object whose attributes are data."""
    module = type(value).__module__ or ""
    if isinstance(value, torch.nn.Module | unittest.TestCase):
        return True
    if isinstance(value, torch.Tensor | types.ModuleType) or is_code(value):
        return False
    if module.partition(".")[0] in _MACHINERY and not module.startswith(_DATA_OF_TORCH):
        return False
    return hasattr(value, "__dict__") or bool(_slots(value))


def attributes_of(value: Any) -> dict[str, Any]:
    slots = {name: getattr(value, name) for name in _slots(value) if hasattr(value, name)}
    return {**getattr(value, "__dict__", {}), **slots}


class Walk:
    """Each object is entered once, however many roots lead to it."""

    def __init__(self) -> None:
        # The objects are held, so that no other gets their id.
        self._met: dict[int, Found] = {}
        self._room = MOST_OBJECTS

    @property
    def is_whole(self) -> bool:
        return self._room >= 0

    def through(self, roots: Iterable[tuple[str, Any]], enters_code: bool = True) -> Iterator[Found]:
        """Breadth first, so that each object gets its shortest name."""
        waiting = deque(roots)
        while waiting:
            name, value = waiting.popleft()
            if first := self._met.get(id(value)):
                yield Found(name, value, first.name)
                continue
            yield (found := Found(name, value))
            if is_plain_value(value) or (is_code(value) and not enters_code):
                continue
            if not isinstance(value, tuple | frozenset):
                self._met[id(value)] = found
            parts = _parts(name, value)
            self._room -= len(parts) * enters_code
            waiting.extend(parts if self.is_whole or not enters_code else ())


def _parts(name: str, value: Any) -> Parts:
    if isinstance(value, torch.Tensor):
        gradient = [("grad", value.grad)] if value.is_leaf and value.grad is not None else []
        inside = tensors.inner_tensors(value) if tensors.is_wrapper(value) else _public(value)
        return [(f"{name}.{part}", inner) for part, inner in (*inside, *gradient)]
    if isinstance(value, dict | types.MappingProxyType):
        keys = (repr(key) if is_plain_value(key) else f"key {at}" for at, key in enumerate(value))
        return [(_item(name, key), item) for key, item in zip(keys, value.values(), strict=True)]
    if isinstance(value, list | tuple | deque):
        return [(_item(name, str(at)), item) for at, item in enumerate(value)]
    if is_code(value):
        return _parts_of_code(name, value)
    if not has_attributes(value):
        return []
    parts = [(f"{name}.{key}", item) for key, item in _data_of(value).items()]
    is_users = not isinstance(value, unittest.TestCase) and _is_users(type(value))
    return parts + [(type(value).__name__, type(value))] * is_users


def _public(value: Any) -> Parts:
    return [(key, item) for key, item in vars(value).items() if not key.startswith("_")]


def _item(name: str, key: str) -> str:
    """The first output is "output 0", and its first item "output 0[0]"."""
    return f"{name} {key}" if name in ("input", "output") else f"{name}[{key}]"


def _data_of(value: Any) -> Mapping[str, Any]:
    hides = isinstance(value, unittest.TestCase) or type(value).__module__.startswith("torch.")
    own = attributes_of(value)
    data = {key: item for key, item in own.items() if not key.startswith("_" if hides else _COMPILER_MARKS)}
    if not isinstance(value, torch.nn.Module):
        return data
    data = {key: item for key, item in data.items() if key not in _MODULE_OWN}
    for table in _MODULE_TABLES:
        data.update(own.get(table, {}).items())
    hooks = [*own.get("_forward_pre_hooks", {}).values(), *own.get("_forward_hooks", {}).values()]
    return data | {f"hook {at}": hook for at, hook in enumerate(hooks)}


def _parts_of_code(name: str, value: Any) -> Parts:
    match value:
        case types.MethodType():
            return [("self", value.__self__), (name, value.__func__)]
        case functools.partial():
            return [(name, value.func), (f"{name}.args", value.args), (f"{name}.keywords", value.keywords)]
        case types.CellType():
            return [(name, value.cell_contents)] if value != types.CellType() else []
        case Variables():
            return [(f"{name}{key}", value.table[key]) for key in value.names if key in value.table]
        case type() if _is_users(value) and not issubclass(value, enum.Enum | unittest.TestCase):
            own = {key: item for key, item in vars(value).items() if key == "__call__" or not key.startswith("__")}
            parts = [(f"{name}.{key}", getattr(item, "__func__", item)) for key, item in own.items()]
            return parts + [(base.__name__, base) for base in value.__bases__]
        case types.FunctionType():
            return _parts_of_function(name, value)
    return []


def _parts_of_function(name: str, function: types.FunctionType) -> Parts:
    code = function.__code__
    package = (function.__globals__.get("__name__") or "").partition(".")[0]
    if package == "torch" or (package in _MACHINERY and code.co_filename.startswith(_LIBRARIES) and package != "assay"):
        return [(name, function.__wrapped__)] if hasattr(function, "__wrapped__") else []
    parts: Parts = list(zip(code.co_freevars, function.__closure__ or (), strict=True))
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    parts += [(f"default {at} of {function.__name__}", item) for at, item in enumerate(defaults)]
    if package == "assay" or code.co_filename.startswith(_LIBRARIES):
        return parts
    parts += [(f"{function.__name__}.{key}", item) for key, item in _public(function)]
    names = sorted(name for name in _names_in(code) if not name.startswith("__"))
    modules = {name: item for name in names if isinstance(item := function.__globals__.get(name), types.ModuleType)}
    parts += [(f"{name}.", Variables(vars(item), names)) for name, item in modules.items() if _is_users(item)]
    return [*parts, ("", Variables(function.__globals__, names))]


def _names_in(code: types.CodeType) -> set[str]:
    return set(code.co_names).union(
        *(_names_in(inner) for inner in code.co_consts if isinstance(inner, types.CodeType))
    )


def _is_users(value: type | types.ModuleType) -> bool:
    name = value.__name__ if isinstance(value, types.ModuleType) else value.__module__
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    return name.partition(".")[0] not in _MACHINERY and not file.startswith(_LIBRARIES)


def _slots(value: Any) -> list[str]:
    if not hasattr(type(value), "__slots__"):
        return []
    members = (item for kind in type(value).__mro__ for item in vars(kind).items())
    return [name for name, member in members if isinstance(member, types.MemberDescriptorType)]
