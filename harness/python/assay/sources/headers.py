"""Runs what `header_probe` defines: the assay command compiles the header, and nothing is left to do here."""

import unittest
from pathlib import Path
from types import ModuleType

import torch

from assay.protocol.messages import KernelEmitted
from assay.sources.base import Context, Test, unmet_need
from assay.sources.definition import HeaderProbe, header_probes_of


class HeaderTest(Test):
    dtype = "float32"

    def __init__(self, probe: HeaderProbe) -> None:
        self.name, self.line = probe.name, probe.line
        self._header = probe.header
        self._prepared = False
        self._needs_python = probe.needs_python

    def source(self) -> str:
        return f"header_probe({self.name!r}, {self._header!r})\n"

    def prepare(self, context: Context) -> None:
        if reason := unmet_need(["cpu"], context.device):
            raise unittest.SkipTest(reason)
        if self._needs_python and context.backend.system == "windows":
            raise unittest.SkipTest("needs Python's headers for Windows")
        flags = context.backend.kernel_flags()
        folders = {flag[2:] for words in flags.values() for flag in words if flag.startswith("-I")}
        if not any(Path(folder, self._header).is_file() for folder in folders):
            raise unittest.SkipTest(f"PyTorch {torch.__version__} has no {self._header}")
        source = f"#include <{self._header}>\n"
        context.backend.channel.send(KernelEmitted(self._header, [], source, flags, only_headers=True))
        self._prepared = True

    def run(self, context: Context) -> None:
        if not self._prepared:
            self.prepare(context)


def header_tests(module: ModuleType) -> list[Test]:
    return [HeaderTest(probe) for probe in header_probes_of(module)]
