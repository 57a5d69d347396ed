import shutil

from runs import SIMPLE, Run

LOGGING_COMPILER = """#!/bin/sh
case "$*" in *kernels.cpp*) echo batch >> "$0.log";; esac
exec {} "$@"
"""


def test_kernels_are_batched_cached_and_never_taken_damaged(assay, tmp_path):
    compiler, log, cache = tmp_path / "g++", tmp_path / "g++.log", tmp_path / "cache"
    compiler.write_text(LOGGING_COMPILER.format(shutil.which("g++")))
    compiler.chmod(0o755)
    (tmp_path / "simple.py").write_text(SIMPLE)

    def compilations(*options):
        log.write_text("")
        arguments = [tmp_path / "simple.py", "--cache-dir", cache, "-j", 1, *options]
        run = Run(assay, tmp_path / "out", *arguments, env={"CXX": str(compiler)})
        assert [result["verdict"] for result in run.results] == ["pass"] * 3
        return len(log.read_text().split())

    assert compilations() == 2  # The probe, and one batch.
    assert compilations() == 0
    assert compilations("--no-cache", "--no-batch") == 3
    for file in [*cache.rglob("*.so"), *cache.rglob("*.py")]:
        file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert compilations() == 1
    shutil.rmtree(cache)
