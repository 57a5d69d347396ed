"""Finds the tests of a script or of a file of pytest's, in a worker that is thrown away afterwards."""

import contextlib
import io
import runpy
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

from assay.inputs.seeding import seed_generators
from assay.model.errors import CaseError
from assay.protocol.messages import Collect, Event, ListedTest, Runner, ShadowSettings, Subject
from assay.shadow.session import Shadow
from assay.sources import script_file
from assay.sources.suites import packages


def list_program(request: Collect, runner: Runner) -> list[ListedTest]:
    sys.dont_write_bytecode = True
    sys.breakpointhook = lambda *_args, **_kwargs: None  # Nobody is there to answer.
    if runner == Runner.PYTEST:
        return [] if script_file.only_serves_pytest(request.file) else _list_with_pytest(request.file, request.home)
    if not request.named and script_file.is_imported_by_neighbour(request.file):
        return []
    tests = _list_script(request.file)
    if not (tests or request.named) and script_file.compiles_itself(request.file):
        raise CaseError("it uses torch.compile, but makes no compiled call and defines no test")
    return tests


class _Subjects:
    folder = ""

    def __init__(self) -> None:
        self.tests: dict[str, ListedTest] = {}

    def send(self, test: str, event: Event) -> None:
        if isinstance(event, Subject):
            self.tests.setdefault(test, ListedTest(test, event.dtype, event.line))


def _list_script(file: str) -> list[ListedTest]:
    """Runs it with nothing compiled, so that its fault cannot stop it. An error keeps the tests so far."""
    Shadow(ShadowSettings(runner=Runner.SCRIPT, file=file, all_eager=True), subjects := _Subjects()).install()
    sys.path.insert(0, str(Path(file).parent))
    sys.argv = [file]
    seed_generators(0)
    try:
        runpy.run_path(file, run_name="__main__")
    except (Exception, SystemExit) as error:
        if not subjects.tests and (not isinstance(error, SystemExit) or error.code):
            raise
    if not subjects.tests and script_file.starts_processes(file):
        return [ListedTest(Path(file).stem, "float32", 1)]
    return list(subjects.tests.values())


class _Collected:
    """A plugin."""

    def __init__(self) -> None:
        self.tests: list[ListedTest] = []
        self.reports: list[Any] = []

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.reports.append(report)

    def pytest_collection_finish(self, session: Any) -> None:
        self.tests = [ListedTest(item.nodeid, "float32", (item.location[1] or 0) + 1) for item in session.items]


def _list_with_pytest(file: str, home: str) -> list[ListedTest]:
    packages.install("pytest", home)
    import pytest

    Shadow(ShadowSettings(runner=Runner.PYTEST, all_eager=True), _Subjects()).install()
    sys.path.insert(0, str(Path.cwd()))  # As `python -m pytest` does.
    collected, output = _Collected(), io.StringIO()
    with tempfile.TemporaryDirectory() as cache, contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        words = ["--collect-only", "-p", "assay.shadow.plugin", "-o", f"cache_dir={cache}", file]
        status = pytest.main(words, [collected])
    from assay.shadow.plugin import failure_of  # Not sooner, or pytest warns that it cannot rewrite it.

    for report in collected.reports:
        if report.skipped and not collected.tests:
            raise unittest.SkipTest(report.longrepr[2].removeprefix("Skipped: "))
        if report.failed:
            raise CaseError(failure_of(report).message) from RuntimeError(report.longreprtext)
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
        raise CaseError(f"pytest cannot collect it: {' '.join(output.getvalue().split())[-300:]}")
    return collected.tests
