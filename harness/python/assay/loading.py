"""Imports a file of cases and finds its tests."""

import importlib.machinery
import importlib.util
import sys
import unittest
from pathlib import Path
from types import ModuleType
from typing import Any

from assay.case_test import CaseTest
from assay.definition import cases_of
from assay.errors import format_traceback, summarise
from assay.template_test import template_tests
from assay.testable import Test


def import_file(file: str) -> ModuleType:
    """Imports it as `python FILE` would see its neighbours, but not as `__main__`."""
    path = Path(file)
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


def tests_of(module: ModuleType) -> list[Test]:
    return [*(CaseTest(case, dtype) for case in cases_of(module) for dtype in case.dtypes), *template_tests(module)]


def collect(file: str) -> dict[str, Any]:
    """The tests of a file, or why it does not load; and the files whose change could alter that."""
    known = set(sys.modules)
    try:
        found: dict[str, Any] = {"tests": [test.describe() for test in tests_of(import_file(file))]}
    except unittest.SkipTest as skip:
        found = {"skip": str(skip) or "the file skips itself"}
    except BaseException as error:
        found = {"error": summarise(error), "detail": format_traceback(error)}
    imported = (vars(sys.modules[name]).get("__file__") for name in sys.modules.keys() - known if sys.modules[name])
    return found | {"depends": sorted({file, *(path for path in imported if isinstance(path, str))})}
