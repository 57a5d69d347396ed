"""Finds and replaces PyTorch's private names, and says which one has moved."""

import contextlib
import importlib
import os
from typing import Any

import torch

from assay.model.errors import UserError


def private(path: str) -> Any:
    """The object that `module:attribute.attribute` names."""
    module, _, attributes = path.partition(":")
    try:
        found = importlib.import_module(module)
        for attribute in filter(None, attributes.split(".")):
            found = getattr(found, attribute)
    except (ImportError, AttributeError) as error:
        raise moved(path.replace(":", "."), str(error)) from error
    return found


def moved(hook: str, how: str) -> UserError:
    return UserError(
        f"PyTorch {torch.__version__} has moved or changed {hook}, which assay hooks ({how})",
        "Use a PyTorch that assay supports (docs/setup.md), or teach harness/python/assay/pytorch this one.",
    )


class Patches(contextlib.ExitStack):
    """Changes to PyTorch. `close`, or the end of a `with`, undoes them."""

    def replace(self, owner: str, attribute: str, value: Any) -> None:
        """The attribute must exist: setting one that PyTorch no longer reads would do nothing."""
        private(f"{owner}.{attribute}" if ":" in owner else f"{owner}:{attribute}")
        self.set(private(owner), attribute, value)

    def set(self, owner: Any, attribute: str, value: Any) -> None:
        # Not `mock.patch`, which cannot put back a setting that is an alias of another.
        if attribute in vars(owner):
            self.callback(setattr, owner, attribute, vars(owner)[attribute])
        elif hasattr(owner, attribute) and not isinstance(owner, type):
            self.callback(setattr, owner, attribute, getattr(owner, attribute))
        else:
            self.callback(delattr, owner, attribute)
        setattr(owner, attribute, value)

    def set_variable(self, name: str, value: str | None) -> None:
        """Sets an environment variable, or with None unsets it."""
        self.callback(_put_variable, name, os.environ.get(name))
        _put_variable(name, value)


def _put_variable(name: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value
