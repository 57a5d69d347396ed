import ast
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from runs import SIMPLE

DATA = Path(__file__).parents[1] / "data" / "table"
NO_PYTHON = {"ASSAY_HOST": "/nonexistent"}


def write_run(folder, *rows, **info):
    """A run as an outside script would write it, from (case, toolchain, failure...) rows."""
    folder.mkdir(exist_ok=True)
    common = {"dtype": "float32", "device": "cpu", "verdict": "pass"}
    lines = [{"case": case, "toolchain": toolchain, "failures": kinds, **common} for case, toolchain, *kinds in rows]
    (folder / "results.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    if info:
        (folder / "run.json").write_text(json.dumps(info))
    return folder


def entries(text):
    return [" ".join(line.split()) for line in text.splitlines() if line and not line.startswith("#")]


@pytest.fixture
def table(tmp_path):
    return tmp_path / "table.txt"


def test_update_creates_a_table_and_then_settles(assay, tmp_path, table):
    run = write_run(
        tmp_path / "run", ("a", "gcc-12.2"), ("a", "clang-19.1", "mismatch"), ("b", "gcc-12.2", "case-error")
    )
    dry = assay("update", run, "--expectations", table, "--dry-run", env=NO_PYTHON)
    assert "\n+a " in dry.stdout
    assert not table.exists()
    real = assay("update", run, "--expectations", table, env=NO_PYTHON)
    assert real.returncode == 0
    assert "WARNING: now expecting mismatch of a" in real.stdout
    assert "case-error" in real.stderr
    assert entries(table.read_text()) == ["a cpu float32 clang xfail mismatch # the result differs from eager's"]
    assert assay("update", run, "--expectations", table).stdout == "Nothing to change.\n"


def test_update_defaults_to_the_tables_of_the_run(assay, tmp_path, table):
    table.write_text("a cpu gcc xfail crash\n")
    assay("update", "--out", write_run(tmp_path / "run", ("a", "gcc-12.2"), tables=[str(table)]))
    assert table.read_text() == ""


def test_update_takes_a_cut_off_run_and_a_table_from_windows(assay, tmp_path, table):
    table.write_bytes(b"\xef\xbb\xbf# Mine\r\n\r\nSOFTMAX\tCPU\tXFAIL\t# Why")
    results = write_run(tmp_path / "run", ("softmax", "gcc-12.2", "no-loop"), ("b", "gcc-12.2")) / "results.jsonl"
    results.write_text(results.read_text()[:-20])
    assert "cut off" in assay("update", results, "--expectations", table).stderr
    assert table.read_bytes() == b"\xef\xbb\xbf# Mine\r\n\r\nSOFTMAX\tCPU\txfail no-loop\t# Why"


@pytest.mark.parametrize("line", ["<<<<<<< HEAD", "a cpu xfial", "# format: 9"])
def test_update_leaves_a_broken_table_untouched(assay, tmp_path, table, line):
    table.write_text(f"# Mine\n{line}\n")
    done = assay("update", write_run(tmp_path / "run", ("a", "gcc-12.2", "crash")), "--expectations", table)
    assert done.returncode == 2
    assert "table.txt:2:" in done.stderr
    assert table.read_text() == f"# Mine\n{line}\n"


def test_updates_at_once_lose_nothing(assay, tmp_path, table):
    runs = [write_run(tmp_path / f"run{at}", (f"case{at}", "gcc-12.2", "no-loop")) for at in range(12)]
    with ThreadPoolExecutor(len(runs)) as pool:
        assert {
            done.returncode for done in pool.map(lambda run: assay("update", run, "--expectations", table), runs)
        } == {0}
    assert len(entries(table.read_text())) == len(runs)


def test_update_changes_no_table_if_one_is_read_only(assay, tmp_path, table):
    table.write_text("")
    overlay = tmp_path / "overlay.txt"
    overlay.write_text("a cpu gcc xfail crash\n")
    overlay.chmod(0o444)
    run = write_run(tmp_path / "run", ("a", "gcc-12.2"), ("b", "gcc-12.2", "no-loop"))
    done = assay("update", run, "--expectations", table, "--expectations", overlay)
    assert (done.returncode, "overlay.txt: it is read-only" in done.stderr) == (2, True)
    assert (table.read_text(), overlay.read_text()) == ("", "a cpu gcc xfail crash\n")


def test_update_warns_of_a_timeout(assay, tmp_path, table):
    done = assay("update", write_run(tmp_path / "run", ("a", "gcc-12.2", "timeout")), "--expectations", table)
    assert "WARNING: now expecting timeout of a" in done.stdout


def test_a_merge_remembers_which_dtypes_its_parts_left_out(assay, tmp_path, table):
    table.write_text("a cpu gcc xfail no-loop\nb cpu gcc xfail no-loop\n")
    one = write_run(tmp_path / "one", ("a", "gcc-12.2"), narrowing="listed", left_out={"a": ["uint8"]})
    other = write_run(tmp_path / "other", ("b", "gcc-12.2"), narrowing="listed")
    assay("merge", one, other, "--out", tmp_path / "all")
    assay("update", tmp_path / "all", "--expectations", table)
    assert entries(table.read_text()) == ["a cpu uint8 gcc xfail no-loop"]


def test_diff_exits_1_on_a_regression_alone(assay, tmp_path):
    old = write_run(tmp_path / "old", ("a", "gcc-12.2"), ("gone", "gcc-12.2"))
    new = write_run(tmp_path / "new", ("a", "gcc-16.2", "crash"))
    worse, better = assay("diff", old, new, env=NO_PYTHON), assay("diff", new, old)
    assert (worse.returncode, better.returncode, assay("diff", old).returncode) == (1, 0, 2)
    assert "pass on gcc-12.2 -> crash" in worse.stdout
    assert "Vanished (1)\n  gone" in worse.stdout
    assert "Fixes (1)" in better.stdout


def test_show_says_which_line_decided_and_why(assay, tmp_path, table):
    table.write_text("relu cpu gcc xfail crash # narrow\nrelu cpu skip\nrelu cuda skip\n")
    run = write_run(tmp_path / "run", ("relu", "gcc-12.2", "crash"), tables=[str(table)])
    shown = assay("show", "test_relu_dynamic_shapes_cpu", "--out", run, env=NO_PYTHON).stdout
    for part in ("table.txt:1: relu cpu gcc", "line 1 is narrower", "it is for cuda", "assay run -k"):
        assert part in shown
    wrong = assay("show", "rleu", "--out", run)
    assert wrong.returncode == 2
    assert "Did you mean relu?" in wrong.stderr


def test_import_carries_over_what_it_can_and_names_the_rest(assay):
    done = assay("import", DATA / "suite_table.py")
    assert entries(done.stdout) == [
        "fft cpu cuda skip # No kernel",
        "scalar cpu xfail # Its input has one element",
        "scan cpu !rocm xfail # No kernel",
        "scan cuda rocm skip",
        "rnn xpu xfail # Not ported",
        "sort cuda xpu rocm xfail # Slow there",
    ]
    for part in ("'mps'", "pick_devices()", "absent_failures", "test_sometimes_dynamic_shapes"):
        assert done.stderr.count(part) == 1


@pytest.mark.parametrize(("source", "cause"), [("x = (\n", "bad.py:1"), ("x = 1\n", "test_failures")])
def test_import_refuses_other_files(assay, tmp_path, source, cause):
    (tmp_path / "bad.py").write_text(source)
    done = assay("import", tmp_path / "bad.py")
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_a_round_trip_loses_nothing(assay, tmp_path, table):
    rich = 'neg cpu uint8 torch<2.8 xfail mismatch # Wraps\n"a b" cuda flaky crash|timeout\npool* skip # Slow\n'
    table.write_text(assay("import", DATA / "suite_table.py").stdout + rich + "mm cuda !rocm xfail\n")
    exported = assay("export", "--expectations", table, env=NO_PYTHON)
    assert len(ast.parse(exported.stdout).body[0].value.keys) == 6
    assert "table.txt:7: a TestFailure cannot say this" in exported.stderr
    (tmp_path / "back.py").write_text(exported.stdout)
    assert sorted(entries(assay("import", tmp_path / "back.py").stdout)) == sorted(entries(table.read_text()))


def test_lint_says_once_that_a_file_does_not_load(assay, tmp_path, table):
    (tmp_path / "broken.py").write_text("import assay\ndef (:\n")
    table.write_text("double cpu skip # Why\n")
    found = assay("lint", tmp_path / "broken.py", "--expectations", table)
    assert (found.returncode, found.stderr.count("does not load")) == (2, 1)


def test_lint_reports_and_fixes(assay, tmp_path, table):
    cases = tmp_path / "cases.py"
    cases.write_text(
        "import torch\nfrom assay import case\n\n@case(lambda n, dtype: (torch.ones(n),))\ndef double(x):\n"
        "    return x * 2\n"
    )
    table.write_text("double cpu skip # Why\ndouble cpu skip\nlong_gone skip # Why\n")
    found = assay("lint", cases, "--expectations", table)
    assert found.returncode == 1
    assert "table.txt:3:1: no case matches 'long_gone'\n  long_gone skip # Why\n  ^~~~~~~~~\n" in found.stdout
    assert assay("lint", cases, "--expectations", table, "--fix").returncode == 0
    assert table.read_text() == "double cpu skip # Why\n"

    gpu = tmp_path / "gpu.py"
    gpu.write_text("import unittest\nimport assay\nraise unittest.SkipTest('no GPU')\n")
    table.write_text("on_the_gpu skip # Why\n")
    found = assay("lint", cases, gpu, "--expectations", table, "--fix")
    assert (found.returncode, "gpu.py skips itself" in found.stderr) == (0, True)
    assert table.read_text() == "on_the_gpu skip # Why\n"


def test_a_run_records_what_it_left_out_and_takes_no_bundled_entry(assay, tmp_path, table):
    (tmp_path / "mine.py").write_text(SIMPLE.replace("def add_one(", "def split("))
    (tmp_path / "assay.toml").write_text('dtype = ["float32"]\nsamples = 3\n')
    done = assay("run", "mine.py", "-k", "split", "--out", "out", cwd=tmp_path, env={"ASSAY_CONFIG": "assay.toml"})
    assert (done.returncode, "1 pass" in done.stdout) == (0, True)
    info = json.loads((tmp_path / "out/run.json").read_text())
    assert (info["left_out"], info["samples"]) == ({"split": ["float64"]}, 3)
    assert "it is for the bundled case of that name" in assay("show", "split", "--out", tmp_path / "out").stdout
    assert assay("update", tmp_path / "out", "--dry-run").stdout == "Nothing to change.\n"
    table.write_text("split cpu gcc clang xfail no-loop\n")
    assay("update", tmp_path / "out", "--expectations", table)
    assert any("float64" in line.split() for line in entries(table.read_text()))
