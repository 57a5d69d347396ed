"""Follows the tutorial as a reader would: saves its files, runs its commands, and expects the output that it shows."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from installations import CORE_BUILD, ROOT

TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
STEP = re.compile(r"`([\w/]+\.py)`:\n\n```python\n(.*?)^```|^\$ ([^\n]*)\n(.*?)(?=^\$ |^```)", re.DOTALL | re.MULTILINE)
# PyTorch's build, the compiler, the vector width and what follows from it, the order of the tests, and the time.
VARIES = re.compile(
    r"(?<=\d)(?:\+\w+)?(?= with)|gcc-[\d.]*\d|\((?:avx\w+|neon|amx\w*)\)|graph0\.py:\d+|at \[\d+\].*|^\[\d/"
    r"|in \d+ (?:min \d+ )?s$",
    re.MULTILINE,
)


def lines_of(text):
    return [line for line in VARIES.sub("*", text).splitlines() if line not in ("", "...")]


def test_each_command_prints_what_the_tutorial_shows(tmp_path):
    version = "import importlib.metadata as metadata; print(metadata.version('torch').partition('+')[0])"
    torch = subprocess.check_output([os.environ.get("ASSAY_TORCH_PYTHON", "python3"), "-c", version], text=True).strip()
    if f"is from PyTorch {torch}," not in TUTORIAL:
        pytest.skip("the tutorial shows a bug of another PyTorch")
    environment = {**os.environ, "PATH": f"{CORE_BUILD / 'bin'}:{os.environ['PATH']}"}
    folder, statuses = tmp_path, []
    for file, code, command, shown in STEP.findall(TUTORIAL):
        if file:
            (folder / file).write_text(code)
        elif command.startswith("cd "):
            folder /= command.removeprefix("cd ")
        else:
            process = subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True, text=True)
            output = process.stdout + process.stderr
            assert [line for line in lines_of(shown) if line not in lines_of(output)] == [], output
            statuses.append(f"{command.split()[1]} {process.returncode}")
            for path in re.findall(r"generated/\S+", output if "explain" in command or "report" in command else ""):
                assert Path(folder, path).exists()
    assert statuses == ["init 0", "run 1", "show 0", "explain 0", "report 0", "update 0", "run 0", "exec 1"]


def test_the_readme_shows_the_tutorials_program():
    command = "assay exec -- python infer.py\n"
    shown = (ROOT / "README.md").read_text().partition(command)[2].partition("...")[0]
    assert shown
    assert command + shown in TUTORIAL
