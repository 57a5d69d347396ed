"""assay, the conformance harness for TorchInductor. See docs/cases.md and docs/library.md."""

import importlib
from typing import TYPE_CHECKING, Any

from assay.model.program import Call, Options, Program, Wrapper
from assay.model.result import Aspect, Finding, Kind, Result, Unchecked

if TYPE_CHECKING:
    from assay.sources.definition import Case, case, header_probe

__all__ = [
    "Aspect",
    "Call",
    "Case",
    "Finding",
    "Kind",
    "Options",
    "Program",
    "Result",
    "Unchecked",
    "Wrapper",
    "case",
    "header_probe",
]


def __getattr__(name: str) -> Any:
    # Deferred, so that the parts that need no PyTorch do not wait for its import.
    if name in __all__:
        return getattr(importlib.import_module("assay.sources.definition"), name)
    raise AttributeError(f"module 'assay' has no attribute {name!r}")
