import json

import pytest
from made_up_runs import CLANG, GCC, failure, result, write_run
from runs import read_results


@pytest.fixture
def shard(tmp_path):
    def write(index, toolchain=GCC, results=None, name=None, **info):
        results = results or [result(f"case_{index}_{at}", toolchain) for at in range(2)]
        shared = {"planned": 2, "selection": "abc", "selected": 6, "sources": "def", "cpu_seconds": 2}
        info = {"shard": f"{index}/3", **shared, **info}
        return write_run(tmp_path / (name or f"{toolchain}-{index}"), results, **info)

    return write


def test_shards_become_one_run_that_needs_none_of_them(assay, shard, tmp_path):
    shards = [shard(index, toolchain) for toolchain in (GCC, CLANG) for index in (1, 2, 3)]
    (shards[3] / "tests/case_1_0-float32/graph0.py").write_text("emitted for clang")
    out = tmp_path / "all"
    process = assay("merge", *shards[:-1], shards[-1] / "results.jsonl", "--out", out)
    assert (process.returncode, process.stderr) == (0, "")
    assert "All as expected: 12 pass" in process.stdout
    info = json.loads((out / "run.json").read_text())
    assert (info["state"], info["planned"], info["cpu_seconds"], "shard" in info) == ("complete", 12, 12, False)
    code = {(r["case"], r["toolchain"]): (out / r["folder"] / "graph0.py").read_text() for r in read_results(out)}
    assert len(code) == 12
    assert code["case_1_0", CLANG] == "emitted for clang" != code["case_1_0", GCC]
    assert (out / "report/junit.xml").read_text().count("<testcase") == 12


def test_an_unexpected_result_gives_status_1(assay, shard, tmp_path):
    failing = [result("fine"), failure("wrong", "mismatch", "2 of 10 differ")]
    process = assay("merge", shard(1), shard(2), shard(3, results=failing), "--out", tmp_path / "all")
    assert (process.returncode, "2 of 10 differ" in process.stdout) == (1, True)


def test_what_is_missing_is_named_and_the_run_is_not_green(assay, shard, tmp_path):
    killed = shard(3, results=[result("only")], state="running")
    process = assay("merge", shard(1), killed, shard(1, CLANG), "--out", tmp_path / "all")
    assert process.returncode == 1
    for gap in ["shard 2/3 is missing\n", f"shard 3/3 is missing for {CLANG}", "is incomplete: it has 1 of 2"]:
        assert gap in process.stderr
    assert "5 of 12 results" in (tmp_path / "all/report/summary.md").read_text()


@pytest.mark.parametrize(
    ("index", "info", "message"),
    [
        (1, {}, "shard 1/3 [cpu gcc-12.2] is there twice"),
        (2, {"results": [result("case_1_0")]}, "case_1_0 [float32 cpu gcc-12.2] is there twice"),
        (2, {"torch": "2.6.0"}, "it has PyTorch 2.6.0, not 2.14.1"),
        (2, {"torch": "2.6.0", "shard": ""}, "it has PyTorch 2.6.0, not 2.14.1"),
        (2, {"seed": 4}, "it has seed 4, not 0"),
        (2, {"selection": "xyz", "selected": 9}, "a selection of 9 tests, not 6"),
        (2, {"sources": "edited"}, "it has another text in a case file"),
        (2, {"shard": "2/4"}, "shard 2/4, not one of 3"),
    ],
)
def test_a_doubled_or_foreign_shard_is_refused(assay, shard, tmp_path, index, info, message):
    process = assay("merge", shard(1), shard(index, name="odd", **info), "--out", tmp_path / "all")
    assert (process.returncode, message in process.stderr, "odd" in process.stderr) == (2, True, True)
    assert not (tmp_path / "all").exists()


def test_a_shard_is_not_replaced_by_the_merge(assay, shard):
    first = shard(1)
    assert assay("merge", first, shard(2), "--out", first).returncode == 2
    assert len(read_results(first)) == 2


def test_nothing_outside_a_shard_is_copied_and_nothing_outside_the_run_is_written(assay, shard, tmp_path):
    run = shard(1, results=[result("up", folder="emitted/../../elsewhere"), result("linked")], shard="")
    (run / "tests/linked-float32/log.txt").symlink_to(tmp_path / "elsewhere/case.py")
    out = tmp_path / "deep" / "all"
    assert assay("merge", run, "--out", out).returncode == 0
    assert list(out.parent.iterdir()) == [out]
    assert [file.read_text() for file in out.rglob("*.py") if file.name == "case.py"] == [
        "def linked(x):\n    return -x\n"
    ]
    assert not list(out.rglob("log.txt"))
