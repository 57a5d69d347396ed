"""`cmake --install`, of the builds that are under test."""

import subprocess

import pytest
from installations import CORE_BUILD, HOST_BUILD, Installation, InstalledAssay, cmake_variable


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    for build in {CORE_BUILD, HOST_BUILD}:
        words = [cmake_variable(build, "CMAKE_COMMAND"), "--install", build, "--prefix", folder / "first"]
        subprocess.run(words, check=True, capture_output=True)
    return Installation((folder / "first").rename(folder / "it's möved"))


class TestCMakeInstall(InstalledAssay):
    pass
