"""CTest sees only a file's exit status, so a file whose tests all skip must not end as one that passed."""

import pytest

SKIPPED = 77


def pytest_sessionfinish(session, exitstatus):
    counts = session.config.pluginmanager.get_plugin("terminalreporter").stats
    nothing_failed = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
    if nothing_failed and "skipped" in counts and not counts.keys() & {"passed", "xfailed", "xpassed"}:
        session.exitstatus = SKIPPED
