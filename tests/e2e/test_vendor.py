"""`./assay vendor` and the offline set-up, in a copy of the launcher, with stand-ins for the package tools."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent.parent
PROGRAMS = "bash dirname readlink basename head mkdir rm mv du cut uname tail flock cksum find touch ln chmod cat"

MICROMAMBA = """#!/bin/sh
[ -z "$BROKEN" ] || { echo "no route"; exit 1; }
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/include" "$2/conda-meta" && touch "$2/conda-meta/$3.json"
mkdir -p "$2/bin" && cat >"$2/bin/python" <<'END' && chmod +x "$2/bin/python"
#!/bin/sh
while [ "$1" != --target ]; do shift; done
mkdir -p "$2/z3/include" "$2/z3/lib"
END
"""


@pytest.fixture
def checkout(tmp_path):
    shutil.copy(ROOT / "assay", tmp_path)
    shutil.copytree(ROOT / "runner/setup", tmp_path / "runner/setup")
    (tmp_path / "bin").mkdir()
    for program in PROGRAMS.split():
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    add_program(tmp_path, "micromamba", MICROMAMBA)
    return tmp_path


def add_program(checkout, name, text):
    (checkout / "bin" / name).write_text(text)
    (checkout / "bin" / name).chmod(0o755)


def launch(checkout, *arguments, **environment):
    variables = {"PATH": str(checkout / "bin"), "ASSAY_HOME": str(checkout / "home"), **environment}
    return subprocess.run([checkout / "assay", *arguments], capture_output=True, text=True, env=variables)


def test_a_failed_fetch_leaves_the_old_folder(checkout):
    assert launch(checkout, "vendor").returncode == 0
    contents = (checkout / "vendor/CONTENTS").read_text()
    assert "re2" in contents and "z3" in contents
    failed = launch(checkout, "vendor", BROKEN="1")
    assert (failed.returncode, "no route" in failed.stderr) == (2, True)
    assert (checkout / "vendor/CONTENTS").read_text() == contents


def test_a_folder_of_the_users_is_not_replaced(checkout):
    (checkout / "vendor").mkdir()
    (checkout / "vendor/mine").touch()
    assert "was not made by assay" in launch(checkout, "vendor").stderr
    assert (checkout / "vendor/mine").exists()


def test_an_unknown_source_is_refused(checkout):
    refused = launch(checkout, "vendor", "brew")
    assert (refused.returncode, "'brew'" in refused.stderr) == (2, True)


def test_with_vendor_filled_nothing_is_downloaded(checkout):
    assert launch(checkout, "vendor").returncode == 0
    for program in ("micromamba", "apt-get"):
        add_program(checkout, program, f'#!/bin/sh\ntouch "{checkout}/downloaded"\n')
    lacking = launch(checkout, "run")
    assert (lacking.returncode, "cmake" in lacking.stderr, "downloads nothing" in lacking.stderr) == (2, True, True)

    for program in ("cmake", "g++", "make"):
        add_program(checkout, program, "#!/bin/sh\n")
    for header in (
        "fmt/format.h",
        "re2/re2.h",
        "nlohmann/json.hpp",
        "CLI/CLI.hpp",
        "toml++/toml.h",
        "xxhash.h",
        "z3++.h",
    ):
        path = checkout / "vendor/re2/include" / header
        path.parent.mkdir(exist_ok=True)
        path.touch()
    assert "Set ASSAY_PYTHON" in launch(checkout, "run").stderr
    assert not (checkout / "downloaded").exists()
