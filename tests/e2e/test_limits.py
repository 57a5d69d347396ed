"""Input that would overflow the stack or the memory ends in status 2, never in a signal. None of this needs PyTorch."""

import resource

import pytest
from made_up_runs import failure, write_run

DEEP = "[" * 100_000 + "]" * 100_000


@pytest.fixture
def run(tmp_path):
    write_run(tmp_path / "run", [failure("planted", "no-loop", "planted")])
    return tmp_path / "run"


@pytest.mark.parametrize("variable", ["ASSAY_CONFIG", "ASSAY_TOOLCHAINS"])
@pytest.mark.parametrize(
    "line", ["a" + ".a" * 100_000 + " = 1", "[a" + ' . \'a\'."\\""' * 50_000 + "]"], ids=["key", "table"]
)
def test_a_toml_key_of_very_many_parts(assay, tmp_path, variable, line):
    (tmp_path / "deep.toml").write_text(f"# deep\n{line}\n")
    process = assay("toolchains", env={variable: str(tmp_path / "deep.toml")})
    assert process.returncode == 2
    assert "deep.toml:2: a key has more than the limit of 16 parts" in process.stderr


@pytest.mark.parametrize("name", ["run.json", "results.jsonl"])
def test_json_that_nests_very_deeply(assay, run, name):
    (run / name).write_text((run / name).read_text().replace("{", f'{{"extra": {DEEP}, ', 1))
    process = assay("report", run)
    assert process.returncode == 2
    assert name in process.stderr
    assert "nests deeper than the limit of 100 levels" in process.stderr


def test_brackets_in_a_string_do_not_nest(assay, tmp_path):
    write_run(tmp_path / "run", [failure("planted", "no-loop", '\\"' + "[" * 1000)])
    assert assay("report", tmp_path / "run").returncode == 0


@pytest.mark.parametrize("mebibytes", [48, 64, 96, 128])
def test_running_out_of_memory(assay, run, mebibytes):
    line = (run / "results.jsonl").read_text().replace("{", '{"extra": [' + "[]," * 4_000_000 + "[]], ", 1)
    (run / "results.jsonl").write_text(line + "\n" * 5000 + line)
    limit = mebibytes * 2**20
    process = assay("report", run, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit)))
    assert process.returncode == 2
    assert "out of memory" in process.stderr
