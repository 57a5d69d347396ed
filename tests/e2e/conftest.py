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
