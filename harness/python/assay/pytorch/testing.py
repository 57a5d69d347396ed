"""PyTorch's own test utilities, for files that use them."""

import sys
import unittest

from assay.pytorch.patches import private

_UTILITIES = "torch.testing._internal.common_utils"


def loaded_test_case() -> type[unittest.TestCase] | None:
    """PyTorch's TestCase, if a file has already paid for its import."""
    return getattr(sys.modules.get(_UTILITIES), "TestCase", None)


def expand_parametrized(owner: type) -> None:
    """Expands the methods under `parametrize` that are still templates."""
    # An expanded method keeps the mark of its template, and takes its parameters as a default.
    expanded = {name: method for name, method in vars(owner).items() if _is_expanded(method)}
    for name in expanded:
        delattr(owner, name)
    private(f"{_UTILITIES}:instantiate_parametrized_tests")(owner)
    for name, method in expanded.items():
        setattr(owner, name, method)


def _is_expanded(method: object) -> bool:
    while method is not None:
        if "param_kwargs" in getattr(getattr(method, "__code__", None), "co_varnames", ()):
            return True
        method = getattr(method, "__wrapped__", None)
    return False
