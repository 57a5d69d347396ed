import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from runs import wait_until

ROOT = Path(__file__).parent.parent.parent


def bash(script, tmp_path, start=subprocess.run, before=(), **environment):
    """Runs a script that has the launcher's functions."""
    words = [*before, "bash", "-euc", f'root=$1; source "$root/runner/setup/common.sh"; {script}', "bash", ROOT]
    variables = {"PATH": os.environ["PATH"], "ASSAY_HOME": str(tmp_path), **environment}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return start(words, **pipes, text=True, env=variables, cwd=tmp_path, start_new_session=True)


@pytest.mark.parametrize(
    ("variable", "value"), [("ASSAY_TORCH", "newest"), ("ASSAY_PYTHON", "/no/python"), ("ASSAY_INSTALLER", "brew")]
)
def test_a_wrong_variable_is_named(tmp_path, variable, value):
    process = bash("need_pytorch", tmp_path, **{variable: value})
    assert (process.returncode, process.stdout) == (2, "")
    assert variable in process.stderr
    assert value in process.stderr


def test_a_program_is_not_run_with_another_pytorch_than_the_active_environments_unless_asked(tmp_path):
    def status(**environment):
        return bash("refuse_other_environment", tmp_path, VIRTUAL_ENV=str(tmp_path), **environment).returncode

    assert status() == 0
    (tmp_path / "lib/python3.12/site-packages/torch").mkdir(parents=True)
    assert [status(), status(ASSAY_PYTHON="python"), status(ASSAY_TORCH="2.6.0")] == [2, 0, 0]


def test_two_set_ups_at_once_install_once(tmp_path):
    step = 'once "$home/thing" thing hint sh -c "sleep 0.3; echo installed >> log"'
    assert bash(f"{step} & {step}; wait; {step}", tmp_path).returncode == 0
    assert (tmp_path / "log").read_text() == "installed\n"


def test_a_set_up_that_failed_starts_over(tmp_path):
    step = 'once "$home/thing" thing "the hint" sh -c "mkdir thing && echo the cause && test -e fixed"'
    failed = bash(step, tmp_path)
    assert (failed.returncode, "the cause" in failed.stderr, "the hint" in failed.stderr) == (2, True, True)
    (tmp_path / "fixed").touch()
    assert bash(step, tmp_path).returncode == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_set_up_that_waits_takes_over_from_one_that_is_interrupted(tmp_path, number):
    first = 'once "$home/thing" thing hint sh -c "mkdir thing && touch thing/half && sleep 600"'
    second = 'once "$home/thing" thing hint sh -c "mkdir thing && touch thing/whole"'
    with bash(first, tmp_path, subprocess.Popen) as interrupted:
        wait_until((tmp_path / "thing/half").exists)
        with bash(second, tmp_path, subprocess.Popen) as waiting:
            os.killpg(interrupted.pid, number)
            assert waiting.wait(timeout=300) == 0
    assert sorted(path.name for path in (tmp_path / "thing").iterdir()) == [".assay-recipe", "whole"]


def test_a_build_that_was_interrupted_is_not_taken_for_done(tmp_path):
    (tmp_path / "cmake").write_text(
        '#!/bin/sh\n[ "$1" = --build ] || exec mkdir -p "$4"\necho build >> log\n[ -e fixed ] || kill -9 0\n'
    )
    (tmp_path / "cmake").chmod(0o755)
    build = """installer=conda cmake=./cmake options=() sources=(cmake); source "$root/runner/setup/build.sh"
        build "$home/core" assay what hint"""
    assert bash(build, tmp_path).returncode == -signal.SIGKILL
    (tmp_path / "fixed").touch()
    assert bash(f"({build}) & ({build}); wait; {build}", tmp_path).returncode == 0
    assert (tmp_path / "log").read_text() == "build\n" * 2


@pytest.mark.parametrize(
    ("python", "arguments", "left_out"),
    [
        ("false", "", True),
        ("false", "-C ci --output-on-failure", True),
        ("true", "", False),
        ("false", "-L cuda", False),
        ("false", "-Rsoftmax", False),
        ("false", "-N", False),
    ],
)
def test_ctest_leaves_out_the_gpus_tests_only_without_a_gpu_and_a_selection(tmp_path, python, arguments, left_out):
    script = f'source "$root/runner/setup/ctest.sh"; core_build=. ctest=echo python={python}; run_ctest {arguments}'
    process = bash(script, tmp_path)
    assert process.stdout.strip().endswith(arguments)
    assert ("--label-exclude ^cuda$" in process.stdout, "no GPU" in process.stderr) == (left_out, left_out)


def test_a_user_who_is_not_root_is_told_what_to_install(tmp_path):
    as_user = [shutil.which("unshare"), "--user"] if os.geteuid() == 0 else []
    if subprocess.run([*as_user, "true"]).returncode != 0:
        pytest.skip("this system has no user namespaces")
    (programs := tmp_path / "bin").mkdir()
    (programs / "bash").symlink_to(shutil.which("bash"))
    (programs / "apt-get").symlink_to(shutil.which("false"))
    script = 'source "$root/runner/setup/$(pick_installer).sh"; need_build_tools'
    process = bash(script, tmp_path, before=as_user, PATH=str(programs))
    assert process.returncode == 2
    (advice,) = [line.split() for line in process.stderr.splitlines() if "sudo apt-get install" in line]
    assert {"g++", "cmake", "ninja-build"} <= set(advice)
    assert "micromamba" in process.stderr
