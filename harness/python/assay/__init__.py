"""Cases for assay, the conformance harness for TorchInductor. See docs/cases.md."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from assay.definition import Case, case, header_probe

__all__ = ["Case", "case", "header_probe"]


def __getattr__(name: str) -> Any:
    # Deferred, so that the parts that need no PyTorch do not wait for its import.
    if name in __all__:
        return getattr(importlib.import_module("assay.definition"), name)
    raise AttributeError(f"module 'assay' has no attribute {name!r}")
