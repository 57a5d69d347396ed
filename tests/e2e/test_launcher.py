import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent.parent


def bash(script, tmp_path, **environment):
    """Runs a script that has the launcher's functions."""
    words = ["bash", "-euc", f'root=$1; source "$root/runner/setup/common.sh"; {script}', "bash", ROOT]
    variables = {"PATH": os.environ["PATH"], "ASSAY_HOME": str(tmp_path), **environment}
    return subprocess.run(words, capture_output=True, text=True, env=variables, cwd=tmp_path)


@pytest.mark.parametrize(
    ("variable", "value"), [("ASSAY_TORCH", "newest"), ("ASSAY_PYTHON", "/no/python"), ("ASSAY_INSTALLER", "brew")]
)
def test_a_wrong_variable_is_named(tmp_path, variable, value):
    process = bash("need_pytorch", tmp_path, **{variable: value})
    assert (process.returncode, process.stdout) == (2, "")
    assert variable in process.stderr
    assert value in process.stderr


def test_two_set_ups_at_once_install_once(tmp_path):
    step = 'once "$home/thing" thing mend sh -c "sleep 0.3; echo installed >> log"'
    assert bash(f"{step} & {step}; wait; {step}", tmp_path).returncode == 0
    assert (tmp_path / "log").read_text() == "installed\n"


def test_a_set_up_that_failed_starts_over(tmp_path):
    step = 'once "$home/thing" thing "the mend" sh -c "mkdir thing && echo the cause && test -e mended"'
    failed = bash(step, tmp_path)
    assert (failed.returncode, "the cause" in failed.stderr, "the mend" in failed.stderr) == (2, True, True)
    (tmp_path / "mended").touch()
    assert bash(step, tmp_path).returncode == 0
