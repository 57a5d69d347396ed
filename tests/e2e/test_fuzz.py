"""`assay fuzz`, against a PyTorch whose Inductor adds where it should subtract."""

import json

import pytest
from faulty import FAULTY, statements_of
from runs import Run, read_results

# The first of these programs subtracts. With other templates, the seed may have to be another.
DRAWN = "--family", "aliasing", "--seed", 16, "--time", 900, "--no-prove"


def programs_of(out):
    return [json.loads(line) for line in (out / "programs.jsonl").read_text().splitlines()]


def summary_of(out):
    return json.loads((out / "fuzz.json").read_text())


@pytest.fixture(scope="module")
def fuzzed(assay, tmp_path_factory):
    out = tmp_path_factory.mktemp("fuzz") / "out"
    process = assay("fuzz", *DRAWN, "--programs", 2, "--out", out, "-j", 2, env=FAULTY)
    assert process.returncode == 1, process.stdout + process.stderr
    return out


def test_fuzzing_finds_the_planted_fault_and_reduces_and_explains_it(fuzzed):
    summary = summary_of(fuzzed)
    assert (summary["programs"], summary["invalid"]) == (2, 0)
    (finding,) = summary["findings"]
    name = finding["name"]
    assert (finding["stage"], finding["operator"]) == ("codegen", "aten.sub")
    assert len(statements_of(fuzzed / "findings" / f"{name}.py", name)) == 1
    assert "assay" not in (fuzzed / "repro" / f"{name}.py").read_text()
    assert [result["case"] for result in read_results(fuzzed)] == [name]


def test_findings_are_cases_that_pass_once_the_fault_is_gone(assay, fuzzed, tmp_path):
    run = Run(assay, tmp_path / "out", fuzzed / "findings")
    assert len(run.results) == len(read_results(fuzzed))
    assert all(result["sizes"] and not result["failures"] for result in run.results)


def test_a_run_goes_on_from_a_corpus_whose_causes_are_no_news(assay, fuzzed, tmp_path):
    earlier = summary_of(fuzzed)
    assert earlier["corpus"]["next_program"] == 2
    # As if it had ended before these programs, and had met the cause in others.
    earlier["corpus"] |= {"next_program": 0, "features": []}
    (tmp_path / "earlier.json").write_text(json.dumps(earlier))
    out = tmp_path / "out"
    process = assay(
        "fuzz", *DRAWN, "--programs", 2, "--corpus", tmp_path / "earlier.json", "--out", out, "-j", 1, env=FAULTY
    )
    assert process.returncode == 0, process.stdout + process.stderr
    assert "no new findings" in process.stdout
    assert [each["name"] for each in summary_of(out)["known"]] == [earlier["findings"][0]["name"]]
    assert [each["source"] for each in programs_of(out)] == [each["source"] for each in programs_of(fuzzed)]


@pytest.mark.parametrize(("option", "hint"), [("--corpus", "leave out --corpus"), ("--family", "aliasing")])
def test_a_wrong_corpus_or_family_is_refused(assay, tmp_path, option, hint):
    process = assay("fuzz", option, tmp_path / "nothing", "--out", tmp_path / "out")
    assert process.returncode == 2
    assert hint in process.stderr
