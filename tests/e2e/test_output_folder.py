"""What assay changes in an output folder, and what it keeps. `merge` writes a run as `run` does, without PyTorch."""

import json
import os
import shutil
import subprocess

import pytest
from made_up_runs import GCC, failure, result, write_run
from runs import RELEASED, SIMPLE, read_results, wait_until

REPORT = ["index.html", "junit.xml", "summary.md", "assay-report.js", "assay-report.css", "assay-data/index.js"]


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def plant(file, text="mine"):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def store(assay, tmp_path, out):
    def write(*results):
        part = write_run(tmp_path / f"part{len(list(tmp_path.glob('part*')))}", results or [result("a")])
        return assay("merge", part, "--out", out)

    return write


@pytest.fixture
def stuck_host(tmp_path):
    """Stands for a PyTorch whose import takes long. It says that it has begun, and ends with its caller."""
    script = plant(tmp_path / "host", f'#!/bin/sh\ntouch "{tmp_path}/begun"\nwhile kill -0 $PPID; do sleep 0.1; done\n')
    script.chmod(0o755)
    return {"ASSAY_HOST": str(script)}


@pytest.mark.parametrize(
    "name",
    ["results.jsonl", "run.json", ".history.json", "emitted/mine.py", "previous", "report"]
    + [f"report/{name}" for name in REPORT],
)
def test_a_file_in_the_way_is_refused_and_nothing_is_written(store, out, name):
    plant(out / name)
    done = store()
    assert (done.returncode, contents(out)) == (2, {name: b"mine"})
    assert f"out/{name.removesuffix('/mine.py')} " in done.stderr


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (["run", "simple.py"], "results.jsonl"),
        (["run", "simple.py", "--coverage"], "coverage.json"),
        (["fuzz"], "fuzz.json"),
        (["fuzz"], "programs.jsonl"),
        (["fuzz"], "findings"),
        (["report", RELEASED / "whole"], "report/junit.xml"),
        (["reduce", "wrong"], "repro/wrong.py"),
    ],
)
def test_each_command_refuses_before_it_starts_pytorch(assay, tmp_path, out, stuck_host, words, name):
    simple = plant(tmp_path / "simple.py", SIMPLE)
    if words[0] == "reduce":
        write_run(out, [failure("wrong", "mismatch", "differs", file=str(simple))])
    plant(out / name)
    done = assay(*words, "--out", out, cwd=tmp_path, env=stuck_host, timeout=60)
    assert (done.returncode, name in done.stderr, (out / name).read_text()) == (2, True, "mine")


def test_other_files_stay_through_many_runs(store, out):
    plant(out / "README.md")
    store()
    names = ["coverage.json", "report/toolchain-notes.html", "report/changes.html", "report/assay-data/mine.js"]
    files = [out / "README.md", *(plant(out / name) for name in [*names, "emitted/notes.txt", "previous/notes.txt"])]
    assert {store().returncode for _ in range(12)} == {0}
    assert {file.read_text() for file in files} == {"mine"}
    assert len(list(out.glob("previous/*/results.jsonl"))) == 10


@pytest.mark.parametrize("name", ["results.jsonl", "run.json", "report/summary.md", f"report/toolchain-{GCC}.html"])
@pytest.mark.parametrize("linked", [False, True])
def test_a_file_of_ours_that_the_user_replaced_is_refused(store, tmp_path, out, name, linked):
    store()
    if linked:
        (out / name).rename(tmp_path / "target")
        (out / name).symlink_to(tmp_path / "target")
    else:
        plant(out / name)
    before = contents(out)
    assert (store(result("b")).returncode, contents(out)) == (2, before)


def test_a_replaced_run_is_kept_whole_and_can_be_named(assay, store, tmp_path, out):
    store(failure("broken", "no-loop", "planted"), result("other"))
    before = {name: text for name, text in contents(out).items() if not name.startswith(("report", "."))}
    assert "kept as @1" in store(result("other")).stdout
    assert before.items() <= contents(out / "previous/1").items()

    missed = assay("show", "broken", "--out", out)
    assert (missed.returncode, f"assay show broken --run {out}/previous/1" in missed.stderr) == (2, True)
    assert "planted" in assay("show", "broken", "--run", "@1", "--out", out).stdout
    assert "1 vanished" in assay("diff", "@1", "@0", "--out", out).stdout
    assay("update", "@1", "--out", out, "--expectations", tmp_path / "table.txt")
    assert "xfail no-loop" in (tmp_path / "table.txt").read_text()
    assay("report", "@1", "--baseline", "@0", "--out", out)
    assert "1 of 2 tests unexpected" in (out / "report/summary.md").read_text()
    assert "keeps 1 previous run" in assay("show", "other", "--run", "@2", "--out", out).stderr


def test_a_killed_run_leaves_no_report_and_a_refused_one_leaves_all(assay, store, tmp_path, out, stuck_host):
    store()
    before = contents(out)
    words = ["run", plant(tmp_path / "simple.py", SIMPLE), "--out", out, "--cache-dir", tmp_path / "cache"]
    assert assay(*words, env={"ASSAY_HOST": "/bin/false"}).returncode == 2
    assert contents(out) == before
    with subprocess.Popen([os.environ["ASSAY_BINARY"], *words], env={**os.environ, **stuck_host}) as run:
        wait_until((tmp_path / "begun").exists, 60)
        run.kill()
    assert [path for path in out.rglob("*") if path.suffix in {".html", ".xml", ".md"}] == []
    assert len(read_results(out)) == 1
    assert store().returncode == 0


@pytest.mark.parametrize(
    ("results", "info", "words"),
    [
        ([], {}, "is empty"),
        ([result("a")], {"state": "running", "planned": 2}, "1 of 2"),
        ([result("a")], {"state": "stopped", "planned": 2}, "1 of 2"),
    ],
)
def test_diff_merge_and_update_say_that_a_run_is_incomplete(assay, tmp_path, out, results, info, words):
    whole, part = write_run(tmp_path / "whole", [result("a")]), write_run(tmp_path / "part", results, **info)
    for call in [("diff", whole, part), ("diff", part, whole), ("merge", part, "--out", out)]:
        done = assay(*call)
        assert (done.returncode, words in done.stdout + done.stderr) == (1, True), call
    assert words in assay("update", part, "--expectations", tmp_path / "table.txt").stderr


def test_a_run_of_skips_says_that_nothing_ran(assay, store, out):
    assert "Nothing ran: 1 skip" in store(result("a", verdict="skip")).stdout
    assert (out / "report/summary.md").read_text().startswith("## ⚠️ assay: 1 test skipped, and none ran")
    done = assay("diff", out, out)
    assert (done.returncode, "nothing ran" in done.stdout) == (1, True)


@pytest.mark.parametrize("hidden", [(), (".*",)], ids=["as it was", "without hidden files"])
def test_a_folder_of_the_release_is_ours(assay, store, out, hidden):
    shutil.copytree(RELEASED / "last-failed", out, ignore=shutil.ignore_patterns(*hidden))
    mine = plant(out / "emitted/wrong/float32-cpu/notes.txt")
    before = contents(out)
    assert store().returncode == 0
    kept = contents(out / "previous/1")
    for name, text in before.items():
        if name.startswith(("results", "run", "coverage", "emitted")) and not name.endswith("notes.txt"):
            assert kept[name] == text
    assert (mine.read_text(), (out / "repro/wrong.py").exists()) == ("mine", True)
    assert [page.name for page in out.glob("report/toolchain-*")] == [f"toolchain-{GCC}.html"]
    assert "eager gives 3" in assay("show", "wrong", "--run", "@1", "--out", out).stdout


def test_what_the_release_stored_opens_whole(assay, tmp_path, out):
    assay("merge", RELEASED / "whole", "--out", out)
    for old, new in zip(read_results(RELEASED / "whole"), read_results(out), strict=True):
        assert old.items() <= new.items()
    assert json.loads((out / "run.json").read_text())["samples"] == 3
    table = shutil.copy(RELEASED / "table.txt", tmp_path)
    for run in ["whole", "last-failed"]:
        assert assay("update", RELEASED / run, "--expectations", table).stdout == "Nothing to change.\n"
    exported = assay("export", "--expectations", RELEASED / "base.txt").stdout
    lines = (RELEASED / "base.txt").read_text().splitlines()
    assert [line for line in lines if line and line[0] != "#" and line.split()[0] not in exported] == []


def test_a_suite_of_the_release_is_found_where_it_lies_now(assay, out):
    file = "/old/share/assay/harness/python/assay/suites/opinfo.py"
    write_run(out, [failure("opinfo.amin", "mismatch", "differs", file=file)])
    plant(out / "repro/opinfo.amin.py")
    # That is the check which follows the one for a file that is gone.
    assert "opinfo.amin.py was not written by assay" in assay("reduce", "opinfo.amin", "--out", out).stderr


def test_a_narrowed_run_of_the_release_keeps_the_entries_of_other_dtypes(assay, tmp_path):
    table = plant(tmp_path / "table.txt", "smallest cpu gcc xfail crash # why\n")
    assay("update", RELEASED / "last-failed", "--expectations", table)
    (line,) = [line for line in table.read_text().splitlines() if "xfail crash" in line]
    assert "!uint8" in line.split()
