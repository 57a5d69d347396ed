"""Inductor's own command line, without each of the corrections that assay makes for clang (docs/settings.md)."""

from assay.sources.command_line import assay_tests

__all__ = ["assay_tests"]
