"""Finds PyTorch's private names, and says which one has moved."""

import importlib
from typing import Any

import torch

from assay.errors import UserError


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


def replace(owner: str, attribute: str, value: Any) -> None:
    """Replaces an attribute, which must exist: setting one that PyTorch no longer reads would do nothing."""
    private(f"{owner}.{attribute}" if ":" in owner else f"{owner}:{attribute}")
    setattr(private(owner), attribute, value)


def moved(hook: str, how: str) -> UserError:
    return UserError(
        f"PyTorch {torch.__version__} has moved or changed {hook}, which assay hooks ({how})",
        "Use a PyTorch that assay supports (docs/setup.md), or teach harness/python/assay/adapter this one.",
    )
