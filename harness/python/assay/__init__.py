"""Cases for assay, the conformance harness for TorchInductor. See docs/cases.md."""

from assay.definition import Case, case

__all__ = ["Case", "case"]
