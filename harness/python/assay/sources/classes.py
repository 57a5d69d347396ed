"""Lists and names the test methods of a file. unittest's loader says which there are."""

import dataclasses
import inspect
import itertools
import re
import unittest
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import torch

from assay.model.result import Kind
from assay.protocol.messages import ListedTest
from assay.pytorch import testing
from assay.pytorch.patches import Patches
from assay.sources.base import Context, Test
from assay.sources.method_run import as_test_case, insisting_on_body, run_method

_DEVICES = ("cpu", "cuda", "xpu", "mps")
_COMPILES = re.compile("compile|optimize|run_and_get|check_model")
_DEFERRED = inspect.CO_COROUTINE | inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR
_NOT_DYNAMIC = [Kind.NO_KERNEL, Kind.NO_LOOP, Kind.STATIC_LOOP, Kind.RECOMPILES, Kind.CODEGEN_ERROR]
_ANY_FAILURE: list[Kind] = [kind for kind in Kind if kind != Kind.CASE_ERROR]


class MethodTest(Test):
    """A method may do anything, such as define an operator, so all of it runs in the test's own fork."""

    dtype = "float32"

    def __init__(self, owner: type, method_name: str, instance: unittest.TestCase | None = None) -> None:
        """`instance` is what the loader made. A template, which is no TestCase, has none."""
        self.owner = owner
        self.method_name = method_name
        self.instance = instance
        self._layers = list(_layers(getattr(owner if hasattr(owner, method_name) else instance, method_name)))
        self.function = self._layers[-1]
        self._code = getattr(self.function, "__code__", None)
        self.line = self._code.co_firstlineno if self._code else 1
        device = getattr(owner, "device", None)
        self.copied_for = device if device in _DEVICES and method_name.endswith(f"_{device}") else None
        """The device that `copy_tests` has put in its name."""
        self.name = self._documented_name()
        self.qualified = f"{owner.__name__}.{self.name}"
        names = set(_names_in(self._code)) if self._code else set()
        self.may_hand_over = "common" in names or not any(_COMPILES.search(name) for name in names)

    def _documented_name(self) -> str:
        name = self.method_name
        if self.copied_for:
            name = name.removesuffix(f"_{self.copied_for}")
            if name != getattr(self.function, "__name__", None):
                name = name.removesuffix("_dynamic_shapes")
        return name.removeprefix("test_")

    def source(self) -> str:
        try:
            return inspect.cleandoc("\n" + inspect.getsource(self.function)) + "\n"
        except (OSError, TypeError):
            return f"# {self.owner.__name__}.{self.method_name}\n"

    def describe(self) -> ListedTest:
        file = self._code.co_filename if self._code and not self._code.co_filename.startswith("<") else ""
        return dataclasses.replace(super().describe(), marked_xfail=self._marks(), file=file, qualified=self.qualified)

    def _marks(self) -> list[Kind]:
        def expects_failure(marked: object) -> bool:
            return bool(getattr(marked, "__unittest_expecting_failure__", False))

        method, is_copy = self._layers[0], self.copied_for and len(self._layers) > 1
        if expects_failure(self.owner) or expects_failure(self.function):
            return _ANY_FAILURE
        if expects_failure(method):
            # What marks a copy speaks of the class's own `common`, which may never have looked at a value.
            is_narrow = (is_copy or testing.is_not_dynamic(method)) and not _compares_values(self.owner)
            return _NOT_DYNAMIC if is_narrow else _ANY_FAILURE
        return _NOT_DYNAMIC if testing.is_not_dynamic(method) else []

    def run(self, context: Context) -> None:
        owner: type[unittest.TestCase] = self.owner if self.instance else as_test_case(self.owner, context)
        is_deferred = self._code and self._code.co_flags & _DEFERRED
        if is_deferred and not issubclass(owner, unittest.IsolatedAsyncioTestCase):
            # On the class, since PyTorch's TestCase wraps the method as it is made, and drops what that returns.
            with Patches() as patches:
                patches.set(owner, self.method_name, insisting_on_body(self._layers[0]))
                run_method(owner(self.method_name), context)
        else:
            run_method(self.instance or owner(self.method_name), context)


def template_tests(module: ModuleType, device: str = "cpu") -> list[Test]:
    """What unittest would run on the device, and the methods of templates that none of that stands for."""
    classes = list(dict.fromkeys(value for value in vars(module).values() if isinstance(value, type)))
    own = [owner for owner in classes if owner.__module__ == module.__name__]
    for owner in own:
        if names := [n for n, m in vars(owner).items() if n.startswith("test") and _awaits_parameters(m)]:
            testing.expand_parametrized(owner, names)
    chosen = _choose([*_loaded_tests(module), *(test for owner in own for test in _template_methods(owner))], device)
    places = {owner: at for at, owner in enumerate(dict.fromkeys([*own, *classes]))}
    chosen.sort(key=lambda test: (hasattr(test.owner, "device"), places.get(test.owner, len(places))))
    _tell_apart(chosen)
    if any(test.instance is None for test in chosen):
        testing.test_case()  # Once, and not in the fork of each test.
    chosen.sort(key=lambda test: test.line)
    return [*chosen]


def _choose(tests: list[MethodTest], device: str) -> list[MethodTest]:
    chosen = [test for test in tests if test.copied_for == device or (test.instance and not test.copied_for)]
    templates = [test for test in tests if not test.instance and not test.copied_for]
    # A template's method runs only if no test holds it. A copy that hides its original is known by its name.
    held, originals = {id(test.function) for test in chosen}, {id(test.function) for test in templates}
    copies = {test.name for test in chosen if test.copied_for and id(test.function) not in originals}
    chosen += [test for test in templates if id(test.function) not in held and test.name not in copies]
    # A copy for another device runs on this one only if nothing else has its name.
    names = {test.name for test in chosen}
    others = {test.name: test for test in reversed(tests) if test.copied_for and test.name not in names}
    return [*chosen, *others.values()]


def _loaded_tests(module: ModuleType) -> list[MethodTest]:
    def flatten(suite: Any) -> Iterator[unittest.TestCase]:
        if isinstance(suite, unittest.TestCase):
            yield suite
        else:
            for member in suite:
                yield from flatten(member)

    instances = flatten(unittest.TestLoader().loadTestsFromModule(module))
    # A class that has two names in the module is loaded twice.
    return [MethodTest(type(test), test._testMethodName, test) for test in dict.fromkeys(instances)]


def _template_methods(owner: type) -> list[MethodTest]:
    """A model's `test_step` is no test, and neither is a method that needs arguments."""
    if issubclass(owner, unittest.TestCase | torch.nn.Module):
        return []
    names = unittest.TestLoader().getTestCaseNames(owner)  # type: ignore[arg-type]
    tests = [MethodTest(owner, name) for name in names if name.startswith("test_")]
    return tests if any(_takes_only_self(getattr(owner, test.method_name)) for test in tests) else []


def _takes_only_self(method: Callable[..., Any]) -> bool:
    try:
        signature = inspect.signature(method, follow_wrapped=False)
        signature.bind(*[None][: len(signature.parameters)])
    except (TypeError, ValueError):
        return False
    return True


def _tell_apart(tests: list[MethodTest]) -> None:
    """The first test of a name keeps it, and the later ones add their class."""
    names: set[str] = set()
    qualified: set[str] = set()
    for test in tests:
        first, numbers = test.qualified, itertools.count(2)
        while test.qualified in qualified:
            test.qualified = f"{first}.{next(numbers)}"
        if test.name in names:
            test.name = test.qualified
        names.add(test.name)
        qualified.add(test.qualified)


def _layers(method: Any) -> Iterator[Callable[..., Any]]:
    """A method and all that it wraps. `copy_tests` drops `__wrapped__`, but holds the original as a default."""
    seen = set()
    while method is not None and id(method) not in seen:
        seen.add(id(method))
        yield method
        defaults = getattr(method, "__defaults__", None) or ()
        held = (d for d in defaults if isinstance(d, FunctionType) and d.__qualname__ == method.__qualname__)
        method = next(held, getattr(method, "__wrapped__", None))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


def _awaits_parameters(method: Any) -> bool:
    return callable(method) and testing.awaits_parameters(_layers(method))


def _compares_values(owner: type) -> bool:
    """Whether the class came with a `common` that takes tolerances, as `check_model` does."""
    common = getattr(owner, "common", None)
    return isinstance(common, FunctionType) and "atol" in inspect.signature(common).parameters
