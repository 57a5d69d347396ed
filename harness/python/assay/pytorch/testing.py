"""PyTorch's own test utilities, and the marks that they leave on tests."""

import importlib.util
import sys
import unittest
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

import torch

from assay.pytorch.patches import Patches, private

_UTILITIES = "torch.testing._internal.common_utils"


def test_case() -> type[unittest.TestCase]:
    """PyTorch's TestCase. Its first import takes about a second."""
    if _UTILITIES not in sys.modules:
        if importlib.util.find_spec("expecttest") is None:
            # PyTorch does not install this base of its TestCase, which only adds `assertExpectedInline`.
            stand_in = sys.modules["expecttest"] = ModuleType("expecttest")
            vars(stand_in).update(TestCase=unittest.TestCase)
        # The import seeds the generators and freezes `torch.backends`, which the file did not ask for.
        with Patches() as patches, torch.random.fork_rng(devices=[]):
            patches.replace("torch.backends", "disable_global_flags", lambda: None)
            private(_UTILITIES)
    found: type[unittest.TestCase] = private(f"{_UTILITIES}:TestCase")
    return found


def is_not_dynamic(method: object) -> bool:
    """Whether `expectedFailureCodegenDynamic` has marked it."""
    return bool(getattr(method, "_expected_failure_codegen_dynamic", False))


def awaits_parameters(layers: Iterable[Callable[..., Any]]) -> bool:
    """Whether a method, given with all that it wraps, is under `parametrize` and not yet expanded."""
    layers = list(layers)
    # An expanded method keeps the mark of its template, and takes its parameters as a default.
    codes = (getattr(layer, "__code__", None) for layer in layers)
    return hasattr(layers[0], "parametrize_fn") and not any(c and "param_kwargs" in c.co_varnames for c in codes)


def expand_parametrized(owner: type, names: Iterable[str]) -> None:
    """Expands just these methods, since PyTorch would expand again what it has expanded before."""
    test_case()
    holder = type(owner.__name__, (), {name: vars(owner)[name] for name in names})
    for name in names:
        delattr(owner, name)
    private(f"{_UTILITIES}:instantiate_parametrized_tests")(holder)
    for name, method in vars(holder).items():
        if name.startswith("test"):
            setattr(owner, name, method)


def watch_file_check(patches: Patches, on_failure: Callable[[Exception], None]) -> None:
    """FileCheck fails with a RuntimeError, which nothing else tells from an error in the test."""
    run = private("torch._C:FileCheck.run")

    def run_watched(*args: Any, **kwargs: Any) -> Any:
        try:
            return run(*args, **kwargs)
        except RuntimeError as error:
            on_failure(error)
            raise

    patches.replace("torch._C:FileCheck", "run", run_watched)
