"""Finds the tests of a file of cases or of a plain script."""

import dataclasses
import importlib.machinery
import importlib.util
import sys
import unittest
from pathlib import Path
from types import ModuleType

import torch

from assay.model.errors import CaseError, format_traceback, summarise
from assay.model.result import Finding, Kind
from assay.protocol.messages import Listing
from assay.sources.base import SuiteOptions, Test
from assay.sources.cases import CaseTest
from assay.sources.classes import template_tests
from assay.sources.definition import cases_of
from assay.sources.headers import header_tests
from assay.sources.script_file import is_imported_by_neighbour, is_script
from assay.sources.scripts import ScriptTest, script_tests


class LoadedFile:
    """A file whose tests are asked for by name. A script is not imported: each of its tests runs it from the top."""

    def __init__(self, file: str, device: str, suites: SuiteOptions) -> None:
        self._file = file
        self.is_script = is_script(file)
        self.module = ModuleType("script") if self.is_script else _import_file(file)
        self._tests = {(test.name, test.dtype): test for test in _tests_of(self.module, device, suites)}

    def test(self, case: str, dtype: str) -> Test:
        """The same object each time."""
        if (case, dtype) not in self._tests:
            if not self.is_script:
                raise CaseError("the file no longer defines this test; it must define the same ones on every import")
            self._tests[case, dtype] = ScriptTest(self._file, case, dtype)
        return self._tests[case, dtype]


def _import_file(file: str) -> ModuleType:
    """Imports it as `python FILE` would see its neighbours, but not as `__main__`."""
    path = Path(file)
    if path.parent == Path(__file__).with_name("suites"):
        return importlib.import_module(f"assay.sources.suites.{path.stem}")  # The copy that the fork server has loaded.
    sys.dont_write_bytecode = True
    # After the installed packages, so that a family named `random` or `select` hides nothing.
    sys.path.append(str(path.parent))
    name = f"assay_cases_{path.stem.replace('.', '_')}"
    loader = importlib.machinery.SourceFileLoader(name, file)
    spec = importlib.util.spec_from_file_location(name, file, loader=loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def _tests_of(module: ModuleType, device: str, suites: SuiteOptions) -> list[Test]:
    if suite := vars(module).get("assay_tests"):
        return list(suite(device, suites))
    cases = (CaseTest(case, dtype) for case in cases_of(module) for dtype in case.dtypes)
    return [*cases, *template_tests(module), *header_tests(module)]


def _find_tests(file: str, device: str, named: bool, suites: SuiteOptions) -> list[Test]:
    if not is_script(file):
        return _tests_of(_import_file(file), device, suites)
    return script_tests(file) if named or not is_imported_by_neighbour(file) else []


def collect(file: str, device: str, named: bool, suites: SuiteOptions) -> Listing:
    """The tests of a file, or why it does not load; and the files whose change could alter that.

    Args:
        named: whether the user named the file itself, and not only its folder.
    """
    known = set(sys.modules)
    try:
        found = Listing([test.describe() for test in _find_tests(file, device, named, suites)])
    except unittest.SkipTest as skip:
        found = Listing(skip_reason=str(skip) or "the file skips itself")
    except BaseException as error:
        found = Listing(
            failure=Finding(Kind.CASE_ERROR, summarise(error), "", format_traceback(error), error=type(error).__name__)
        )
    imported = (vars(sys.modules[name]).get("__file__") for name in sys.modules.keys() - known if sys.modules[name])
    # One file stands for the PyTorch that the fork server holds, so that an edit to Inductor outdates no listing.
    paths = file, torch.version.__file__, *imported
    return dataclasses.replace(found, depends=sorted({path for path in paths if isinstance(path, str)}))
