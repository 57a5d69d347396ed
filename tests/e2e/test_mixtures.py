"""A set-up of conda's beside what the system and the user have installed."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from installations import CORE_BUILD, ROOT, cmake_variable

PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(mixture CXX)
if(REACHABLE)
  include("${REACHABLE}")
endif()
set(CMAKE_LIBRARY_ARCHITECTURE "${CMAKE_SYSTEM_PROCESSOR}-linux-gnu") # As for fetched libraries.
find_package(GTest CONFIG QUIET)
find_path(HEADERS gtest/gtest.h)
"""


def googletest_found(folder, compiler, *options):
    """The folders of its package and of its headers, where only the system's programs are on PATH."""
    (folder / "CMakeLists.txt").write_text(PROJECT)
    tools = [f"-D{name}={cmake_variable(CORE_BUILD, name)}" for name in ("CMAKE_GENERATOR", "CMAKE_MAKE_PROGRAM")]
    words = [cmake_variable(CORE_BUILD, "CMAKE_COMMAND"), "-B", "build", "-UGTest_DIR", "-UHEADERS", *tools, *options]
    subprocess.run(words, cwd=folder, env={"PATH": "/usr/bin:/bin", "CXX": compiler}, check=True)
    return [Path(cmake_variable(folder / "build", name)) for name in ("GTest_DIR", "HEADERS")]


@pytest.mark.skipif(not Path("/usr/include/gtest").exists(), reason="the system has no GoogleTest")
@pytest.mark.parametrize("compiler", ["/usr/bin/g++", "g++"])
def test_a_library_comes_from_where_the_compiler_reaches_it(tmp_path, compiler):
    if not (compiler := shutil.which(compiler)):
        pytest.skip("there is no such compiler")
    prefix = Path(compiler).parent.parent
    reachable = f"-DREACHABLE={ROOT}/cmake/reachable.cmake"
    assert googletest_found(tmp_path, compiler)[0].is_relative_to("/usr")
    found = googletest_found(tmp_path, compiler, reachable)
    assert all(folder.is_relative_to(prefix) for folder in found), found
    if (prefix / "conda-meta").exists():
        # As in an environment without GoogleTest: it is missing, and so pip fetches it.
        found = googletest_found(tmp_path, compiler, reachable, f"-DCMAKE_IGNORE_PREFIX_PATH={prefix}")
        assert all(folder.name.endswith("NOTFOUND") for folder in found), found


FINDER = """
import importlib.util, pathlib, sys

class Editable:
    def find_spec(self, name, *_):
        if name == "torch":
            return importlib.util.spec_from_file_location(name, pathlib.Path(__file__).with_name("torch.py"))

sys.meta_path.insert(0, Editable())
"""


@pytest.mark.parametrize("editable", [False, True])
def test_the_users_site_folder_does_not_shadow_the_pinned_pytorch(tmp_path, editable):
    if "ASSAY_PYTHON" in os.environ or "ASSAY_TORCH_PYTHON" not in os.environ:
        pytest.skip("this PyTorch is the user's")

    def python(code):
        env = os.environ | {"PYTHONUSERBASE": str(tmp_path)}
        return subprocess.check_output([os.environ["ASSAY_TORCH_PYTHON"], "-c", code], env=env, text=True).strip()

    site = Path(python("import site; print(site.getusersitepackages())"))
    site.mkdir(parents=True)
    (site / "torch.py").touch()
    (site / "finder.py").write_text(FINDER)
    (site / "finder.pth").write_text("import finder\n" * editable)
    origin = python("import importlib.util; print(importlib.util.find_spec('torch').origin)")
    assert origin.endswith("site-packages/torch/__init__.py")
