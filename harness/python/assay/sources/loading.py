"""Finds the tests of a file of cases or of test classes."""

import dataclasses
import importlib.machinery
import importlib.util
import sys
import unittest
import zlib
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import torch

from assay.model.errors import CaseError, format_traceback, summarise
from assay.model.result import Finding, Kind
from assay.protocol.messages import ListedTest, Listing, Runner
from assay.sources import dependencies, script_file
from assay.sources.base import SuiteOptions, Test
from assay.sources.cases import CaseTest
from assay.sources.classes import template_tests
from assay.sources.definition import cases_of
from assay.sources.headers import header_tests


class LoadedFile:
    """A file whose tests are asked for by name."""

    def __init__(self, file: str, device: str, suites: SuiteOptions) -> None:
        self.module = import_file(file)
        tests = _tests_of(self.module, device, suites)
        self._tests = {(test.name, test.dtype): test for test in tests}
        for test in (test for test in tests if test.qualified):
            for name in (test.qualified, f"{Path(file).stem}.{test.qualified}"):
                self._tests.setdefault((name, test.dtype), test)

    def test(self, case: str, dtype: str) -> Test:
        """The same object each time."""
        if (case, dtype) not in self._tests:
            raise CaseError("the file no longer defines this test; it must define the same ones on every import")
        return self._tests[case, dtype]


def import_file(file: str) -> ModuleType:
    """Imports it as `python FILE` would see its neighbours, but not as `__main__`."""
    path = Path(file)
    if path.parent == Path(__file__).with_name("suites"):
        return importlib.import_module(f"assay.sources.suites.{path.stem}")  # The copy that the fork server has loaded.
    sys.dont_write_bytecode = True
    # After the installed packages, so that a family named `random` or `select` hides nothing.
    sys.path.append(str(path.parent))
    stem = path.stem.replace(".", "_")
    if not path.with_name("__init__.py").is_file():
        return _execute(f"assay_cases_{stem}", path)
    package = _import_package(path.parent)
    if stem == "__init__":
        return package
    # The package, or an earlier file of a persistent worker, may have imported it.
    return sys.modules.get(name := f"{package.__name__}.{stem}") or _execute(name, path)


def _import_package(folder: Path) -> ModuleType:
    """Under its own name, so that its files are imported once; unless that is taken, as `test` is."""
    name = folder.name.replace(".", "_")
    if (folder.parent / "__init__.py").is_file():
        name = f"{_import_package(folder.parent).__name__}.{name}"
    else:
        sys.path.append(str(folder.parent))
        found = importlib.util.find_spec(name)
        if not (found and found.origin and Path(found.origin).resolve().parent == folder.resolve()):
            name = f"assay_cases_{name}_{zlib.crc32(bytes(folder)):x}"
    return sys.modules.get(name) or _execute(name, folder / "__init__.py")


def _execute(name: str, path: Path) -> ModuleType:
    loader = importlib.machinery.SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    parent, _, child = name.rpartition(".")
    if parent:
        vars(sys.modules[parent]).setdefault(child, module)
    return module


def _tests_of(module: ModuleType, device: str, suites: SuiteOptions) -> list[Test]:
    if suite := vars(module).get("assay_tests"):
        return list(suite(device, suites))
    cases = (CaseTest(case, dtype) for case in cases_of(module) for dtype in case.dtypes)
    return [*cases, *template_tests(module, device), *header_tests(module)]


def list_tests(file: str, device: str, suites: SuiteOptions) -> list[ListedTest]:
    tests = _tests_of(import_file(file), device, suites)
    # The first call reads the neighbours, an edit to which may make a script of this file.
    if not tests and script_file.runner_of(file) == Runner.WORKER and _compiles_for_nobody(file):
        raise CaseError("it uses torch.compile, but defines no test; a helper's name starts with `_`")
    return [test.describe() for test in tests]


def _compiles_for_nobody(file: str) -> bool:
    return script_file.compiles_itself(file) and not script_file.is_imported_by_neighbour(file)


def collect(file: str, find: Callable[[], list[ListedTest]]) -> Listing:
    """The tests that `find` finds in a file, or why it does not load; and the files whose change could alter that."""
    with dependencies.watching() as read:
        found = _list(find)
    if not read.is_complete:
        return found
    # One file stands for the PyTorch that the fork server holds, so that an edit to Inductor outdates few listings.
    paths = sorted({file, torch.version.__file__, *read.paths})
    return dataclasses.replace(found, depends=paths, variables=sorted(read.variables))


def _list(find: Callable[[], list[ListedTest]]) -> Listing:
    try:
        return Listing(find())
    except unittest.SkipTest as skip:
        return Listing(skip_reason=str(skip) or "the file skips itself")
    except BaseException as error:
        return Listing(
            failure=Finding(Kind.CASE_ERROR, summarise(error), "", format_traceback(error), error=type(error).__name__)
        )
