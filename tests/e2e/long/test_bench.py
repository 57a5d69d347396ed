"""The benchmark's bookkeeping. How fast anything is, is not for a test to say."""

import os
import re
import subprocess

import pytest
from runs import SIMPLE

CRASHING = """
import os

@case(lambda n, dtype: os.abort())
def crashes(x):
    return x + 1
"""


@pytest.mark.parametrize("toolchain", ["gcc", "clang"])
def test_both_sides_run_the_same_tests_and_no_time_is_counted_twice(need, tmp_path, toolchain):
    need(toolchain)
    (tmp_path / "few.py").write_text(SIMPLE + CRASHING)
    words = [os.environ["ASSAY_COMMAND"], "bench", tmp_path / "few.py", "--expectations", "none"]
    bench = subprocess.run([*words, "--toolchain", toolchain], capture_output=True, text=True)
    assert bench.returncode == 0, bench.stderr
    assert "3 tests through assay and 3 through plain torch.compile; 1 left out of both" in bench.stdout

    def profile(name):
        row = re.search(rf"^{name} +(.*?) \(", bench.stdout, re.MULTILINE)[1]
        parts = "import", "warm-up", "codegen", "compiler", "eager", "harness"
        return dict(zip(parts, map(float, row.split()), strict=True))

    uncached, cached = profile("no kernel cached"), profile("kernels cached")
    assert min(uncached[part] for part in ("import", "warm-up", "codegen", "compiler")) > 0
    assert cached["compiler"] == 0
    assert min(uncached["harness"], cached["harness"]) >= 0
