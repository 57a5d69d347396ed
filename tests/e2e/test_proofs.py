"""Kernels that agree with eager at their own sizes, and are still unsafe."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from runs import CASES, Run

PROVER = Path(os.environ.get("ASSAY_BINARY", "assay")).with_name("assay-prove")
TABLE = "unsafe_* xfail unsafe\n"


@pytest.fixture(scope="module")
def run(assay, tmp_path_factory):
    run = Run(assay, tmp_path_factory.mktemp("proofs") / "out", CASES / "bounds.py", table=TABLE)
    if not run.info["torch"].startswith("2.14") or run.results[0]["isa"] == "scalar":
        pytest.skip("these are faults of PyTorch 2.14's vector code")
    return run


def refutation(result):
    (proof,) = [proof for proof in result["proofs"] if proof["outcome"] == "refuted"]
    return proof


def test_safe_kernels_are_proved(run):
    for name in (
        "safe_layer_norm",
        "safe_lookup",
        "safe_slice_from_five",
        "safe_reshape_of_squares",
        "safe_write_to_columns",
    ):
        result = run.one(name, failures=[])
        outcomes = {(proof["property"], proof["outcome"]) for proof in result["proofs"]}
        assert outcomes == {(each, "proved") for each in ("bounds", "coverage", "race", "overflow")}
    assert "Proofs: 5 of 8 kernels proved, 0 unknown, 3 unsafe" in run.process.stdout


@pytest.mark.parametrize(
    ("name", "broken", "code"),
    [
        ("unsafe_padded_columns_of_three", "bounds", "loadu"),
        ("unsafe_positions_in_tens", "coverage", "out_ptr0"),
        ("unsafe_mirror_of_zeros", "race", "loadu"),
    ],
)
def test_a_confirmed_refutation_is_unsafe(run, assay, name, broken, code):
    result = run.one(name, failures=["unsafe"], verdict="xfail")
    proof = refutation(result)
    assert (proof["property"], proof["confirmed"], max(proof["sizes"].values())) == (broken, True, 2)
    assert code in run.read(result, proof["file"]).splitlines()[proof["line"] - 1]
    assert [(each["file"], each["line"]) for each in result["findings"]] == [(proof["file"], proof["line"])]
    assert re.search(f"{broken} refuted at s.*\n *confirmed: the kernel", assay("show", name, "--out", run.out).stdout)


def test_without_proofs_an_entry_for_unsafe_is_met_and_kept(run, assay, tmp_path):
    bare = Run(assay, tmp_path / "out", CASES / "bounds.py", "-k", "in_tens", "--no-prove", table=TABLE)
    assert (bare.process.returncode, bare.results[0]["verdict"], bare.results[0].get("proofs", [])) == (0, "pass", [])
    assert "Proofs" not in bare.process.stdout
    assert assay("update", "--out", bare.out, "--expectations", tmp_path / "out.txt").returncode == 0
    assert TABLE.split() == (tmp_path / "out.txt").read_text().split()[-3:]


def test_no_planted_fault_is_proved(run, tmp_path):
    python = os.environ.get("ASSAY_TORCH_PYTHON") or pytest.skip("ASSAY_TORCH_PYTHON is not set")
    command = [python, Path(__file__).parents[1] / "planted_faults.py", run.out, PROVER, "16"]
    planted = subprocess.run(command, capture_output=True, text=True)
    assert planted.returncode == 0, planted.stdout + planted.stderr
    assert re.search(r"guard page +[1-9]", planted.stdout)
