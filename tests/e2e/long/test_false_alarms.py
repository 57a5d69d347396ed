"""Correct programs that a strict comparison could take for wrong ones."""

from runs import CASES, Run


def test_each_control_passes_with_all_of_it_compared(assay, tmp_path):
    run = Run(assay, tmp_path / "out", CASES.parent / "oracle/controls.py")
    assert [result["case"] for result in run.results if result["verdict"] != "pass"] == []
    assert {item["why"] for result in run.results for item in result.get("unchecked", [])} <= {"rounding decides them"}
