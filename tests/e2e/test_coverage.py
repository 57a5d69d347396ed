import json

import pytest


def write_run(folder, exercised, torch="2.14.1"):
    lowerings = {"aten.cos": {}, "aten.sin": {}, "aten.tan": {}, "aten.add_": {"out_of_reach": "nothing emits them"}}
    for name in exercised:
        lowerings[name]["exercised_by"] = folder.name
    folder.mkdir()
    (folder / "coverage.json").write_text(json.dumps({"torch": torch, "groups": {"lowerings": lowerings}}))
    return folder


def test_runs_add_up(assay, tmp_path):
    process = assay("coverage", write_run(tmp_path / "a", ["aten.sin"]), write_run(tmp_path / "b", ["aten.cos"]))
    assert process.stdout.splitlines() == [
        "lowerings: 2 exercised of 3 that the CPU can reach (66.7%), and of 4 in all",
        "  1 not exercised:",
        "    aten.tan",
        "  1 out of reach, as nothing emits them:",
        "    aten.add_",
    ]


def test_what_was_exercised_is_within_reach(assay, tmp_path):
    assert "1 exercised of 4 that" in assay("coverage", "--out", write_run(tmp_path / "a", ["aten.add_"])).stdout


def test_versions_do_not_mix(assay, tmp_path):
    process = assay("coverage", write_run(tmp_path / "a", []), write_run(tmp_path / "b", [], torch="2.6.0"))
    assert process.returncode == 2 and "2.14.1 and 2.6.0" in process.stderr


@pytest.mark.parametrize(
    "text", [None, "", "[]", '{"torch": "2", "groups": [1]}', '{"torch": "2", "groups": {"a": {"b": 1}}}']
)
def test_a_missing_or_broken_record_is_refused(assay, tmp_path, text):
    if text is not None:
        (tmp_path / "coverage.json").write_text(text)
    process = assay("coverage", tmp_path)
    assert process.returncode == 2 and "--coverage" in process.stderr
