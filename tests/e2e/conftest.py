import os
import subprocess

import pytest


@pytest.fixture(scope="session")
def assay():
    """Runs the built command as a user would, and returns the finished process."""

    def call(*arguments, env=None, **options):
        return subprocess.run(
            [os.environ["ASSAY_BINARY"], *map(str, arguments)],
            capture_output=True,
            text=True,
            env={**os.environ, **(env or {})},
            **options,
        )

    return call


@pytest.fixture(scope="session")
def listed(assay):
    """What `assay toolchains` says of each preset."""
    return dict(line.split(maxsplit=1) for line in assay("toolchains").stdout.splitlines())


@pytest.fixture(scope="session")
def need(listed):
    """Gives a preset's full name, or skips the test if it cannot run here."""

    def name_of(preset):
        if listed[preset].startswith("absent") or "this CPU lacks" in listed[preset]:
            pytest.skip(f"{preset}: {listed[preset]}")
        return listed[preset].split()[0]

    return name_of
