"""`assay run` on pytest's files."""

import os
import subprocess
from pathlib import Path

import pytest
from runs import CASES, Run

PROJECT = CASES.parent / "pytest_project"
TABLE = """
*::test_unnoticed                 xfail mismatch:values     # planted
*::test_fails_only_when_compiled  xfail mismatch:assertion  # planted
*::test_dies                      xfail crash               # planted
"""


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """The test tools' pytest is pure Python, and spares the download of one."""
    folder, tools = tmp_path_factory.mktemp("borrowed"), Path(pytest.__file__).parents[1]
    metadata = [path.name for name in ("pytest", "pluggy") for path in tools.glob(f"{name}-*.dist-info")]
    for name in ("pytest", "_pytest", "pluggy", "iniconfig", "pygments", "packaging", "py.py", *metadata):
        (folder / name).symlink_to(tools / name)
    return {"PYTHONPATH": str(folder), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": "1"}


def test_each_test_has_a_result_under_its_id(assay, tmp_path, environment):
    run = Run(assay, tmp_path / "out", "tests", table=TABLE, cwd=PROJECT, env=environment)
    assert {r["case"].removeprefix("tests/test_styles.py::"): r["verdict"] for r in run.results} == {
        "test_right[2]": "pass",
        "test_right[5]": "pass",
        "TestWrong::test_unnoticed": "xfail",
        "TestWrong::test_known": "xfail",
        "test_fails_only_when_compiled": "xfail",
        "test_fails_anyway": "fail",
        "test_compiles_nothing": "skip",
        "test_skipped": "skip",
        "test_dies": "xfail",
        "test_after_the_death": "pass",
    }
    assert run.one("tests/test_styles.py::test_fails_anyway")["failures"] == ["case-error"]
    assert run.one("tests/test_styles.py::test_skipped")["skip_reason"] == "not today"


def test_the_plugin_fails_a_test_whose_call_differs(environment):
    packages = [CASES.parents[2] / "harness/python", Path(os.environ["ASSAY_HOST"]).parents[1] / "lib/assay"]
    environment = environment | {"PYTHONPATH": os.pathsep.join(map(str, [environment["PYTHONPATH"], *packages]))}
    words = ["-m", "pytest", "-p", "assay.shadow.plugin", "-p", "no:cacheprovider", "--assay", "-k", "right or Wrong"]
    process = subprocess.run(
        [os.environ["ASSAY_TORCH_PYTHON"], *words],
        cwd=PROJECT,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert "1 failed, 2 passed, 6 deselected, 1 xfailed" in process.stdout
    assert "assay: mismatch: output differs in 3 of 3 elements" in process.stdout
    assert "assay: 4 of 4 compiled calls compared with eager" in process.stdout
