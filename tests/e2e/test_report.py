"""The files that `assay report` writes. test_report_pages.py tests them in a browser."""

import html
import re
import shutil
from xml.etree import ElementTree

import pytest
from made_up_runs import CLANG, GCC, MARKUP, failure, mixed_results, result, write_awkward_run, write_run


@pytest.fixture
def report(assay, tmp_path):
    def write(*arguments):
        done = assay("report", *arguments, "--out", tmp_path / "out")
        assert done.returncode == 0, done.stderr
        assert done.stdout == f"{tmp_path}/out/report/index.html\n"
        return tmp_path / "out" / "report"

    return write


def pages_in(folder):
    return sorted(page.name for page in folder.glob("*.html"))


def test_junit_has_the_structure_and_the_counts_of_the_run(report, tmp_path):
    root = ElementTree.parse(report(write_run(tmp_path / "run", mixed_results())) / "junit.xml").getroot()
    assert (root.tag, root.get("tests"), root.get("failures"), root.get("errors")) == ("testsuites", "94", "45", "2")
    assert [(suite.tag, suite.get("name")) for suite in root] == [("testsuite", GCC), ("testsuite", CLANG)]
    for suite in root:
        assert set(suite.attrib) == {"name", "tests", "failures", "errors", "skipped", "time"}
        assert re.fullmatch(r"\d+\.\d{3}", suite.get("time"))
        for count, path in {"tests": "", "failures": "/failure", "errors": "/error", "skipped": "/skipped"}.items():
            assert int(suite.get(count)) == len(suite.findall("testcase" + path))
    cases = {case.get("name"): case for case in root[0].iter("testcase")}
    assert all(set(case.attrib) == {"classname", "name", "time"} for case in cases.values())

    def inside(name):
        (element,) = cases[f"test_{name}_dynamic_shapes_cpu[float32]"]
        return element

    assert "x.size()[0] == 19" in inside("pooled").text
    assert "assay run -k pooled" in inside("pooled").text
    assert (inside("fixed").tag, inside("fixed").get("type")) == ("failure", "xpass")
    assert inside("sorted").get("message") == "xfail no-kernel: falls back to ATen"
    assert "compiled only" in inside("unrun").text


def test_summary_gives_the_verdict_and_one_item_a_cause(report, tmp_path):
    summary = (report(write_run(tmp_path / "run", mixed_results())) / "summary.md").read_text()
    assert "47 of 94 tests unexpected, from 8 causes" in summary.splitlines()[0]
    assert f"| `{GCC}` | `2.14.1` | **47** | 3 (1 not run) | 1 | 1 | 52 |" in summary
    assert summary.count("was not declared") == 1
    assert summary.index("was not declared") < summary.index("Faults of the set-up") < summary.index("omp.h")


def test_summary_names_regressions_and_fixes(report, tmp_path):
    old = write_run(tmp_path / "old", [result("broke", "gcc-11.3"), failure("healed", "crash", "", "gcc-11.3")])
    new = write_run(tmp_path / "new", [failure("broke", "mismatch", ""), result("healed")])
    summary = (report(new, "--baseline", old) / "summary.md").read_text()
    assert f"### Regressions\n\n- `broke [float32 cpu {GCC}]`: pass → mismatch" in summary
    assert f"### Fixed\n\n- `healed [float32 cpu {GCC}]`: crash → pass" in summary


def test_awkward_text_stays_text_in_every_file(report, tmp_path):
    folder = report(write_awkward_run(tmp_path / "run"))
    for file in filter(lambda path: path.is_file(), folder.rglob("*")):
        assert not re.search(r"<script>|<img src=x|[\x00-\x08\x1b]", file.read_bytes().decode()), file
    failed = ElementTree.parse(folder / "junit.xml").find(".//failure")
    assert failed.get("message") == f"compile-error: {MARKUP}"
    summary = (folder / "summary.md").read_text()
    assert f"<code>{MARKUP}</code>" in html.unescape(summary)
    assert {line.count("|") for line in summary.splitlines() if line.startswith("|")} == {8}


@pytest.mark.parametrize(
    ("count", "info", "tail", "words"),
    [
        (0, {}, "", "is empty"),
        (1, {"state": "interrupted", "planned": 5}, "", "was interrupted, and has 1 of 5 results"),
        (1, {"state": "running", "planned": 5}, "", "was killed or is still going"),
        (1, {"planned": 5}, "", "is partial"),
        (1, {}, '{"case": "cut', "the last line is cut off"),
    ],
)
def test_an_incomplete_run_says_so_in_every_format(report, tmp_path, count, info, tail, words):
    run = write_run(tmp_path / "run", [result("a")] * count, **info)
    with (run / "results.jsonl").open("a") as results:
        results.write(tail)
    folder = report(run)
    assert words in (folder / "index.html").read_text()
    assert words in (folder / "summary.md").read_text()
    assert words in ElementTree.parse(folder / "junit.xml").find(".//error").get("message")


def test_a_new_report_leaves_no_stale_page_and_spares_other_files(report, tmp_path):
    first = write_run(tmp_path / "first", mixed_results())
    folder = report(first, "--baseline", first)
    assert pages_in(folder) == ["changes.html", "index.html", f"toolchain-{CLANG}.html", f"toolchain-{GCC}.html"]
    (folder / "notes.txt").write_text("mine")
    report(write_run(tmp_path / "second", [result("a")]))
    assert pages_in(folder) == ["index.html", f"toolchain-{GCC}.html"]
    assert sorted(file.name for file in (folder / "assay-data").iterdir()) == ["details-0.js", "index.js"]
    assert (folder / "notes.txt").read_text() == "mine"


def test_shards_become_one_report(report, tmp_path):
    shards = [write_run(tmp_path / name, [result(name)], shard=f"{name}/2") for name in "12"]
    assert "2 tests as expected" in (report(*shards) / "summary.md").read_text()


def test_bad_input_is_refused_and_nothing_is_lost(assay, report, tmp_path):
    run = write_run(tmp_path / "run", [result("a")])
    page = report(run) / "index.html"
    before = page.read_text()
    done = assay("report", run, "--baseline", tmp_path / "absent", "--out", tmp_path / "out")
    assert (done.returncode, page.read_text()) == (2, before)
    assert "there are no results in" in done.stderr

    shutil.rmtree(page.parent)
    page.parent.mkdir()
    page.write_text("someone's site")
    done = assay("report", run, "--out", tmp_path / "out")
    assert (done.returncode, page.read_text()) == (2, "someone's site")
    assert "was not written by assay" in done.stderr
