"""The pytest plugin. `pytest --assay` fails a test whose compiled calls differ from eager.

`assay run` loads it too, to pick the tests and to hear how each one ends.
"""

import json
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from assay.model.result import Compared, Entered, Finding, Kind, Stage, Unchecked
from assay.protocol import messages
from assay.shadow.channel import CommandInbox
from assay.shadow.startup import when_imported

if TYPE_CHECKING:
    from assay.shadow.session import Shadow


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("assay", "comparing torch.compile with eager")
    group.addoption("--assay", action="store_true", help="fail a test whose compiled calls differ from eager")
    group.addoption("--assay-every-call", action="store_true", help="the same, and compare each call, not only some")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """So early, since a conftest.py may import code that is compiled."""
    options = early_config.known_args_namespace
    settings = _settings_of_command()
    if settings.get("runner") == messages.Runner.PYTEST and not _is_inside_a_test():
        early_config.pluginmanager.register(_Reporter(os.environ["ASSAY_SHADOW"], settings["tests"]))
        if settings["debug"]:
            early_config.pluginmanager.register(_PostMortem())
    elif options.assay or options.assay_every_call:
        early_config.pluginmanager.register(_Judge(options.assay_every_call))


def _settings_of_command() -> dict[str, Any]:
    file = Path(os.environ.get("ASSAY_SHADOW", os.devnull), "settings.json")
    return json.loads(file.read_bytes()) if file.is_file() else {}  # type: ignore[no-any-return]


def _is_inside_a_test() -> bool:
    """A test may run pytest itself."""
    return "PYTEST_CURRENT_TEST" in os.environ


class _Judge:
    """For `--assay`. It is the inbox of its own process."""

    folder = ""

    def __init__(self, every_call: bool) -> None:
        self._settings = messages.ShadowSettings(every_call=every_call, runner=messages.Runner.PYTEST)
        self._shadow: Shadow | None = None
        self._events: dict[str, list[messages.Event]] = defaultdict(list)
        self._counts: Counter[str] = Counter()
        self._unchecked: list[str] = []
        when_imported("torch", self._start)

    def _start(self) -> None:
        from assay.shadow.session import Shadow

        self._shadow = Shadow(self._settings, self)
        self._shadow.install()

    def pytest_unconfigure(self) -> None:
        if self._shadow:
            self._shadow.uninstall()

    def send(self, test: str, event: messages.Event) -> None:
        if isinstance(event, Finding | Unchecked | Compared | messages.Called):
            self._events[test].append(event)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        if self._shadow:
            self._shadow.send_counts()
        # A fixture's fault is the test's. Calls at import belong to no test, and so go to the first.
        names = (item.nodeid, "") if call.when != "setup" else ()
        events = [event for name in names for event in self._events.pop(name, [])]
        text = "\n".join(f"assay: {e.kind.value}: {e.message}" for e in events if isinstance(e, Finding))
        if text and call.excinfo is None:
            # Before pytest's own hooks make the report, so that a mark of xfail applies.
            call.excinfo = pytest.CallInfo.from_call(lambda: pytest.fail(text, pytrace=False), call.when).excinfo
            text = ""
        report = (yield).get_result()
        if text:
            report.sections.append(("assay", text))
        # xdist carries a report's attributes to the process that prints the summary.
        report.assay = {
            "made": sum(event.count for event in events if isinstance(event, messages.Called)),
            "compared": sum(isinstance(event, Compared) for event in events),
            "unchecked": [f"{event.what}, as {event.why}" for event in events if isinstance(event, Unchecked)],
        }

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if seen := getattr(report, "assay", None):
            self._counts.update(made=seen["made"], compared=seen["compared"])
            self._unchecked += [f"{report.nodeid}: not compared: {each}" for each in seen["unchecked"]]

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        counts = self._counts
        terminalreporter.write_sep(
            "-", f"assay: {counts['compared']} of {counts['made']} compiled calls compared with eager"
        )
        for line in self._unchecked:
            terminalreporter.write_line(line, yellow=True)


class _Reporter:
    """For `assay run`."""

    def __init__(self, folder: str, tests: list[str]) -> None:
        self._inbox = CommandInbox(folder)
        self._tests = set(tests)
        self._ended = messages.TestEnded()

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if item.nodeid in self._tests]

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        self._ended = messages.TestEnded()
        self._inbox.send(item.nodeid, Entered(Stage.EAGER, ""))
        yield
        self._inbox.send(item.nodeid, self._ended)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        report = (yield).get_result()
        is_marked = hasattr(report, "wasxfail")
        failure = self._ended.failure
        if report.skipped and not is_marked:
            self._inbox.send(
                item.nodeid, messages.Skipped(report.longrepr[2].removeprefix("Skipped: ") or "it skips itself")
            )
        elif not report.passed and not failure:
            failure = failure_of(report, call.excinfo)
        self._ended = messages.TestEnded(failure, self._ended.marked_xfail or is_marked)


class _PostMortem:
    """For `assay run --pdb`, whose debugger stops in `sys.excepthook`."""

    def pytest_exception_interact(self, call: pytest.CallInfo[Any]) -> None:
        if call.excinfo:
            sys.excepthook(call.excinfo.type, call.excinfo.value, call.excinfo.tb)


def failure_of(report: Any, raised: pytest.ExceptionInfo[BaseException] | None = None) -> Finding:
    """It is the test's own fault, until a run in eager shows otherwise."""
    detail = "\n".join([report.longreprtext, *(f"--- {title}\n{text}" for title, text in report.sections)])
    marked = [line[1:].strip() for line in report.longreprtext.splitlines() if line.startswith("E ")]
    message = raised.exconly() if raised else marked[-1] if marked else report.longreprtext
    return Finding(
        Kind.CASE_ERROR,
        message.strip().partition("\n")[0][:400],
        detail=detail[-16000:],
        error=raised.typename if raised else "",
    )
