"""The project's own checks must fail on a planted fault. They run here on a small project with our settings."""

import os
import shutil
import subprocess
import sys

import pytest
from installations import ROOT

COPIED = "tests/lint tests/tool tests/folder_order.py runner/setup/common.sh .clang-format .clang-tidy pyproject.toml"
SOUND = {
    "CMakeLists.txt": "# assay_library(harness/high)\nassay_library(harness/low)\nassay_library(harness/high)\n",
    "build/core.flags": "-I.",
    "build/host.flags": "",
    "harness/low/low.hpp": "int low();\n",
    "harness/high/high.hpp": '#include "harness/low/low.hpp"\n',
    "harness/high/high.cpp": '#include "harness/high/high.hpp"\n',
    "harness/python/assay/__init__.py": "",
    "bench/speed.py": "",
    "reports/README.md": "",
    **dict.fromkeys(["assay", ".ci/run", "tests/fuzz/run"], "true\n"),
}
LOW_MODULE = "harness/python/assay/model/a.py"
NULL = "\nint* f() { return 0; }\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture
def lint(tmp_path):
    write(tmp_path, SOUND | dict.fromkeys(COPIED.split(), ""))
    for name in COPIED.split():
        shutil.copy(ROOT / name, tmp_path / name)
    build = tmp_path / "build"
    variables = {"ASSAY_BUILD": str(build), "ASSAY_HOST": f"{build}/bin/assay-host"}

    def call(check, files):
        write(tmp_path, files)
        env = {**os.environ, **variables, "ASSAY_TORCH_PYTHON": sys.executable}
        done = subprocess.run(
            [tmp_path / "tests/lint", check], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=env
        )
        if done.returncode == 77:
            pytest.skip(done.stdout)
        return done

    return call


@pytest.mark.parametrize("check", ["clang-format", "clang-tidy", "ruff-check", "ruff-format", "shellcheck", "order"])
def test_the_sound_project_passes(lint, check):
    done = lint(check, {})
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("check", "files", "finding"),
    [
        ("clang-format", {"harness/low/a.cpp": "int  f();\n"}, "a.cpp:1"),
        ("clang-tidy", {"harness/low/a.cpp": NULL}, "a.cpp:2:19: error: use nullptr"),
        ("clang-tidy", {"tests/unit/new/a_test.cpp": NULL}, "a_test.cpp:2:19: error: use nullptr"),
        ("clang-tidy", {"bench/a.cpp": NULL}, "a.cpp:2:19: error: use nullptr"),
        ("clang-tidy", {"harness/low/low.hpp": "int BadName();\n"}, "low.hpp:1"),
        ("ruff-check", {"cases/a.py": "import os\n"}, "F401"),
        ("ruff-format", {"cases/a.py": "a=1\n"}, "+a = 1"),
        ("mypy", {"harness/python/a.py": "a: int = ''\n"}, "a.py:1"),
        ("shellcheck", {"assay": "#!/bin/sh\nrm $1\n"}, "SC2086"),
        ("order", {"harness/low/a.cpp": '#include "harness/high/high.hpp"'}, "a.cpp:1: harness/low uses harness/high"),
        ("order", {"harness/low/a.hpp": '#include "../high/high.hpp"'}, "a.hpp:1: harness/low uses harness/high"),
        ("order", {"harness/high/a.cpp": "#include <runner/a.hpp>"}, "harness/high uses runner"),
        ("order", {"harness/new/a.cpp": ""}, "harness/new has no place"),
        ("order", {LOW_MODULE: "def f():\n    from assay.worker import session"}, "a.py:2: model uses worker"),
        ("order", {LOW_MODULE: "from ..inputs.edges import x"}, "model uses inputs"),
        ("order", {LOW_MODULE: "from assay import check"}, "model uses check"),
        ("order", {LOW_MODULE: "importlib.import_module(f'assay.sources.{x}')"}, "model uses sources"),
        ("order", {"harness/python/assay/loose.py": ""}, "loose has no place"),
        ("clang-tidi", {}, "unknown check"),
    ],
)
def test_a_planted_fault_fails(lint, check, files, finding):
    done = lint(check, files)
    assert done.returncode != 0
    assert finding in done.stdout


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("def test_a(): pytest.skip()", 77),
        ("pytest.importorskip('no_such_module')", 77),
        ("def test_a(): pytest.skip()\ndef test_b(): pass", 0),
        ("def test_a(): pytest.skip()\ndef test_b(): assert False", 1),
    ],
)
def test_a_file_whose_tests_all_skip_is_a_skip_to_ctest(tmp_path, text, status):
    shutil.copy(ROOT / "tests/conftest.py", tmp_path)
    (tmp_path / "test_it.py").write_text(f"import pytest\n{text}\n")
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    assert subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, env=env).returncode == status
