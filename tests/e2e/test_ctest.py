import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from runs import SIMPLE, read_results

ROOT = Path(__file__).parent.parent.parent

MORE = """
import torch
from assay import case

@case(lambda n, dtype: (torch.randn(n),))
def wrong(x):
    return x + 1 if torch.compiler.is_compiling() else x + 2

@case(lambda n, dtype: (torch.randn(n),), needs=("gpu",))
def elsewhere(x):
    return x
"""

SLEEPY = """
import time
import torch
from assay import case

@case(lambda n, dtype: (time.sleep(60) or torch.randn(n),))
def sleepy(x):
    return x + 1
"""


@pytest.fixture
def ctest(tmp_path):
    """CTest on a folder that holds what `assay_add_cases` generates."""
    (tmp_path / "cases").mkdir()
    (tmp_path / "cases" / "simple.py").write_text(SIMPLE)
    suite = tmp_path / "suite"
    suite.mkdir()
    settings = {"cases": tmp_path / "cases", "expectations": "none", "out": tmp_path / "out", "build": tmp_path}
    (suite / "suite.json").write_text(json.dumps(settings, default=str))
    bridge = Path(os.environ["ASSAY_BINARY"]).with_name("assay-ctest")
    (tmp_path / "CTestTestfile.cmake").write_text(
        f'set(assay_bridge "{bridge}")\nset(assay_suite "{suite}")\ninclude("{ROOT}/runner/ctest/discover.cmake")\n'
    )

    def call(*arguments):
        words = [shutil.which("ctest"), "--test-dir", tmp_path, "--no-tests=error", *arguments]
        return subprocess.run(words, capture_output=True, text=True)

    return call


def test_a_new_file_is_picked_up_and_each_case_reports_its_own_result(ctest, tmp_path):
    assert "test_wrong_dynamic_shapes_cpu" not in ctest("-N").stdout
    (tmp_path / "cases" / "more.py").write_text(MORE)
    process = ctest("-j", "2", "-L", "cpu", "--output-on-failure")
    assert process.returncode != 0
    assert "test_wrong_dynamic_shapes_cpu (Failed)" in process.stdout
    assert "test_elsewhere_dynamic_shapes_cpu (Skipped)" in process.stdout
    assert "1 tests failed" in process.stdout
    assert "mismatch at n=19" in process.stdout
    assert len(read_results(tmp_path / "out")) == 5
    assert not (tmp_path / "suite" / "alone").exists()


def test_only_the_selection_runs_and_no_result_is_stale(ctest, tmp_path):
    assert ctest("-R", "test_add_one_twice_dynamic_shapes_cpu").returncode == 0
    assert [result["case"] for result in read_results(tmp_path / "out")] == ["add_one_twice"]
    (tmp_path / "cases" / "simple.py").write_text(SIMPLE.replace(".abs()", ".no_such_method()"))
    process = ctest("-R", "test_add_one_twice_dynamic_shapes_cpu", "--fixture-exclude-any", ".*", "--output-on-failure")
    assert (process.returncode != 0, "no_such_method" in process.stdout) == (True, True)


def test_the_timeout_limits_a_case_and_not_the_fixture(ctest, tmp_path):
    (tmp_path / "cases" / "simple.py").write_text(SLEEPY)
    process = ctest("--timeout", "2", "-L", "cpu", "--output-on-failure")
    assert re.search(r"suite\.run \.+ +Passed", process.stdout), process.stdout
    assert "test_sleepy_dynamic_shapes_cpu (Failed)" in process.stdout
    assert [result["failures"] for result in read_results(tmp_path / "out")] == [["timeout"]]
