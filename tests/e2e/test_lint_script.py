"""tests/lint must fail on a planted fault. It runs here on a small project with our settings."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SOURCES = [f"harness/part/{name}.cpp" for name in "abc"]


@pytest.fixture
def lint(tmp_path):
    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    for name in ("tests/lint", "runner/setup/common.sh", ".clang-format", ".clang-tidy", "pyproject.toml"):
        write(name, "")
        shutil.copy(ROOT / name, tmp_path / name)
    compiler = shutil.which("g++")
    commands = []
    for name in SOURCES:
        write(name, f"int from_{Path(name).stem}() {{ return 1; }}\n")
        flags = f"-I{tmp_path} -Winvalid-pch -include {tmp_path}/build/cmake_pch.hxx"
        path = str(tmp_path / name)
        commands.append({"directory": str(tmp_path), "command": f"{compiler} {flags} -c {path}", "file": path})
    write("build/compile_commands.json", json.dumps(commands, indent=2))
    write("build/CMakeCache.txt", f"CMAKE_CXX_COMPILER:FILEPATH={compiler}\n")

    def call(check, files):
        for name, text in files.items():
            write(name, text)
        env = {**os.environ, "ASSAY_BUILD": str(tmp_path / "build"), "ASSAY_TORCH_PYTHON": sys.executable}
        done = subprocess.run(
            [tmp_path / "tests/lint", check], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=env
        )
        if done.returncode == 77:
            pytest.skip(done.stdout)
        return done

    return call


@pytest.mark.parametrize(
    ("check", "files", "finding"),
    [
        ("clang-format", {SOURCES[1]: "int  f();\n"}, "b.cpp:1"),
        ("clang-tidy", {SOURCES[2]: "\nint* f() { return 0; }\n"}, "c.cpp:2:19: error: use nullptr"),
        # This check looks at the main file only, so a unit of #include lines would hide it.
        ("clang-tidy", {SOURCES[1]: "namespace a {}\nnamespace b = a;\n"}, "misc-unused-alias-decls"),
        (
            "clang-tidy",
            {SOURCES[1]: '#include "harness/part/b.hpp"\n', "harness/part/b.hpp": "int BadName();\n"},
            "b.hpp:1",
        ),
        ("clang-tidy", {"harness/part/new.cpp": ""}, "new.cpp is in no build"),
        ("ruff-check", {"cases/a.py": "import os\n"}, "F401"),
        ("ruff-format", {"cases/a.py": "a=1\n"}, "+a = 1"),
        ("mypy", {"harness/python/a.py": "a: int = ''\n"}, "a.py:1"),
        ("shellcheck", {"assay": "#!/bin/sh\nrm $1\n"}, "SC2086"),
    ],
)
def test_a_planted_fault_fails(lint, check, files, finding):
    done = lint(check, files)
    assert done.returncode == 1
    assert finding in done.stdout


def test_a_private_name_in_two_files_is_no_fault(lint):
    done = lint(
        "clang-tidy", dict.fromkeys(SOURCES, "static int own() { return 1; }\nint (*const own_address)() = own;\n")
    )
    assert (done.returncode, done.stdout) == (0, "clang-tidy: clean\n")


def test_an_unknown_argument_is_refused(lint):
    assert lint("clang-tidi", {}).returncode == 2
