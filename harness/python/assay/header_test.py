"""Runs what `header_probe` defines: the assay command compiles the header, and nothing is left to do here."""

import unittest
from pathlib import Path
from types import ModuleType

import torch

from assay import events
from assay.adapter import targets
from assay.definition import HeaderProbe, header_probes_of
from assay.testable import Setting, Test, unmet_need


class HeaderTest(Test):
    dtype = "float32"

    def __init__(self, probe: HeaderProbe) -> None:
        self.name, self.line = probe.name, probe.line
        self._header = probe.header
        self._prepared = False
        self._needs_python = probe.needs_python

    def source(self) -> str:
        return f"header_probe({self.name!r}, {self._header!r})\n"

    def prepare(self, setting: Setting) -> None:
        if reason := unmet_need(["cpu"], setting.device):
            raise unittest.SkipTest(reason)
        if self._needs_python and targets.other_system() == "windows":
            raise unittest.SkipTest("needs Python's headers for Windows")
        flags = {name: targets.kernel_flags(compiler) for name, compiler in setting.loader.compilers.items()}
        folders = {flag[2:] for words in flags.values() for flag in words if flag.startswith("-I")}
        if not any(Path(folder, self._header).is_file() for folder in folders):
            raise unittest.SkipTest(f"PyTorch {torch.__version__} has no {self._header}")
        source = f"#include <{self._header}>\n"
        events.send("kernel", key=self._header, argtypes=[], source=source, flags=flags, only_headers=True)
        self._prepared = True

    def run(self, setting: Setting) -> None:
        if not self._prepared:
            self.prepare(setting)


def header_tests(module: ModuleType) -> list[Test]:
    return [HeaderTest(probe) for probe in header_probes_of(module)]
