"""What stands between the prover and a test: its cache, its death, and the experiments."""

import ctypes
import os
from pathlib import Path

import pytest

from assay.model.result import Finding
from assay.prove.prover import CannotRun, Proofs, Prover

GRAPHS = Path(__file__).parents[1] / "data" / "proofs"
PROGRAM = Path(os.environ["ASSAY_BINARY"]).with_name("assay-prove")


class Facts:
    def __init__(self, name, admitted=True):
        self.text = (GRAPHS / f"{name}.facts").read_text()
        self.admits = lambda sizes: admitted


def outcomes(prover, name):
    return [proof.outcome for proof, _ in prover.prove((GRAPHS / f"{name}.py").read_text(), Facts(name).text)]


def stand_in(folder, script):
    (program := folder / "prover").write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    return Prover(str(program), str(folder / "cache"))


def test_an_answer_is_cached_and_a_damaged_one_is_a_miss(tmp_path):
    prover = stand_in(tmp_path, f"echo >>{tmp_path}/calls; exec {PROGRAM}")
    assert outcomes(prover, "safe_lookup") == outcomes(prover, "safe_lookup") == ["proved"] * 4
    assert (tmp_path / "calls").read_text() == "\n"
    (entry,) = (tmp_path / "cache").iterdir()
    entry.write_bytes(entry.read_bytes()[:40])
    assert outcomes(prover, "safe_lookup") == ["proved"] * 4


@pytest.mark.parametrize(("lines", "expected"), [(0, ["unknown"]), (5, ["proved", "unknown", "unknown", "unknown"])])
def test_what_a_dead_prover_has_not_said_is_unknown(tmp_path, lines, expected):
    assert outcomes(stand_in(tmp_path, f"{PROGRAM} | head -n {lines}; kill -KILL $$"), "safe_lookup") == expected
    assert not (tmp_path / "cache").exists()


def fills_its_output(types, source):
    return lambda given, output, size: ctypes.memset(output.data_ptr(), 0, 4 * size)


def cannot_run(types, source):
    raise CannotRun("not here")


@pytest.mark.parametrize(
    ("load", "admitted", "expected"),
    [
        (lambda types, source: lambda *arguments: None, True, ("refuted", True, True)),
        (fills_its_output, True, ("refuted", True, False)),
        (lambda types, source: lambda *arguments: os.abort(), True, ("refuted", True, False)),
        (cannot_run, True, ("refuted", False, False)),
        (cannot_run, False, ("unknown", False, False)),
    ],
)
def test_only_what_the_kernel_shows_fails_a_test(load, admitted, expected):
    name, steps = "unsafe_positions_in_tens", []
    proofs = Proofs(Prover(str(PROGRAM)), steps.append)
    proofs.prove((GRAPHS / f"{name}.py").read_text(), Facts(name, admitted), "graph0.py")
    proofs.confirm(load)
    findings = [step for step in steps if isinstance(step, Finding)]
    proof = steps[-1 - len(findings)].proof
    assert (proof.outcome, proof.tried, proof.confirmed) == expected
    assert len(findings) == proof.confirmed
