"""`assay fuzz`, against a PyTorch whose Inductor adds where it should subtract."""

import json

import pytest
from faulty import FAULTY, statements_of
from runs import Run, read_results

SEED, PROGRAMS = 0, 6


def programs_of(out):
    return [json.loads(line) for line in (out / "programs.jsonl").read_text().splitlines()]


@pytest.fixture(scope="module")
def fuzzed(assay, tmp_path_factory):
    out = tmp_path_factory.mktemp("fuzz") / "out"
    # The proofs would add faults of the real PyTorch to the planted one.
    limits = "--programs", PROGRAMS, "--time", 900, "--no-prove"
    process = assay("fuzz", "--seed", SEED, *limits, "--out", out, "-j", 2, env=FAULTY)
    assert process.returncode == 1, process.stdout + process.stderr
    return out


def test_fuzzing_finds_the_planted_fault_and_reduces_it(fuzzed):
    summary = json.loads((fuzzed / "fuzz.json").read_text())
    assert (summary["programs"], summary["invalid"]) == (PROGRAMS, 0)
    assert all(2 <= len(program["operators"]) <= 12 for program in programs_of(fuzzed))
    assert summary["findings"]
    for finding in summary["findings"]:
        name = finding["name"]
        assert len(statements_of(fuzzed / "findings" / f"{name}.py", name)) <= 3
        assert "assay" not in (fuzzed / "repro" / f"{name}.py").read_text()
    assert {result["case"] for result in read_results(fuzzed)} == {found["name"] for found in summary["findings"]}


def test_findings_are_cases_that_pass_once_the_fault_is_gone(assay, fuzzed, tmp_path):
    run = Run(assay, tmp_path / "out", fuzzed / "findings")
    assert len(run.results) == len(read_results(fuzzed))
    assert all(result["sizes"] and not result["failures"] for result in run.results)


def test_a_seed_gives_the_same_programs_with_other_jobs_and_they_are_no_alarm_by_themselves(assay, fuzzed, tmp_path):
    process = assay("fuzz", "--seed", SEED, "--programs", 3, "--time", 900, "--out", tmp_path, "-j", 1)
    assert process.returncode == 0, process.stdout + process.stderr
    assert "no findings" in process.stdout
    assert [each["source"] for each in programs_of(tmp_path)] == [each["source"] for each in programs_of(fuzzed)[:3]]
