"""The workers that a GPU run uses, on the CPU. Planted operators make the device fault as a GPU does."""

import json
import textwrap

import pytest

# Each call leaves its process's id in a file. `fault` ends the context for the rest of the process.
HELPERS = """
import os
import pathlib
import torch
from assay import case

def inputs(n, dtype):
    return (torch.randn(n),)

def traced(name):
    def with_trace(n, dtype):
        with open(os.environ["TRACE"], "a") as trace:
            print(name, os.getpid(), file=trace)
        return inputs(n, dtype)
    return with_trace

MESSAGES = ["CUDA error: device-side assert triggered", "CUDA error: an illegal memory access was encountered"]
MESSAGES.append("CUDA error: unspecified launch failure")

@torch.library.custom_op("planted::fault", mutates_args=())
def fault(x: torch.Tensor, which: int) -> torch.Tensor:
    if which == VAGUE_ONCE:
        marker = pathlib.Path(os.environ["TRACE"]).with_name("was-vague")
        which = ASSERT if marker.exists() else VAGUE
        marker.touch()
    def synchronize():
        raise RuntimeError(MESSAGES[which])
    if which >= 0:
        torch.cpu.synchronize = synchronize
    return x.clone()

fault.register_fake(lambda x, which: torch.empty_like(x))

def faults(x, eager, compiled):
    return fault(x + 1, compiled if torch.compiler.is_compiling() else eager)

ASSERT, ILLEGAL, VAGUE, VAGUE_ONCE, NONE = 0, 1, 2, 3, -1
"""

FILES = {
    "a": """
        @case(traced("first"), config={"fallback_random": True})
        def first(x): return x + 1
    """,
    "b": """
        @case(traced("second"))
        def second(x): return x + 1

        @case(traced("asserts"), sizes=(19, 37), raises=IndexError)
        def asserts(x): return faults(x, ASSERT, ASSERT)

        @case(inputs, sizes=(19,), raises=RuntimeError)
        def lost_assert(x): return faults(x, ASSERT, NONE)

        @case(inputs, sizes=(19,), raises=RuntimeError)
        def illegal_address(x): return faults(x, ASSERT, ILLEGAL)

        @case(inputs, sizes=(19,), raises=RuntimeError)
        def vague_once(x): return faults(x, VAGUE_ONCE, ASSERT)

        @case(inputs, sizes=(19,), raises=RuntimeError)
        def always_vague(x): return faults(x, ASSERT, VAGUE)

        @case(traced("stray_assert"))
        def stray_assert(x): return faults(x, NONE, ASSERT)

        @case(traced("after_assert"))
        def after_assert(x): return x + 1

        @case(inputs)
        def eager_asserts(x): return faults(x, ASSERT, NONE)

        @case(lambda n, dtype: os.abort())
        def dies(x): return x

        def changing(n, dtype):
            torch.set_default_dtype(torch.float64)
            return traced("changes_state")(n, dtype)

        @case(changing)
        def changes_state(x): return x + 1

        def in_float32(n, dtype):
            assert torch.get_default_dtype() == torch.float32
            return inputs(n, dtype)

        @case(in_float32)
        def after_change(x): return x + 1
    """,
    "c": """
        torch.set_default_dtype(torch.float64)

        @case(traced("changes_on_import"))
        def changes_on_import(x): return x + 1
    """,
    "d": """
        assert torch.get_default_dtype() == torch.float32

        @case(traced("after_import"))
        def after_import(x): return x + 1
    """,
}

# These need no rerun.
TABLE = """
lost_assert      cpu  xfail mismatch    # planted
illegal_address  cpu  xfail crash       # planted
always_vague     cpu  xfail crash       # planted
"""


@pytest.fixture(scope="module")
def run(assay, tmp_path_factory):
    folder = tmp_path_factory.mktemp("resident")
    (folder / "_planted.py").write_text(HELPERS)
    for name, text in FILES.items():
        (folder / f"{name}.py").write_text("from _planted import *\n" + textwrap.dedent(text))
    (folder / "table.txt").write_text(TABLE)
    trace, out = folder / "trace", folder / "out"
    env = {"ASSAY_RESIDENT": "1", "TRACE": str(trace)}
    done = assay("run", folder, "-j", 1, "--out", out, "--expectations", folder / "table.txt", env=env)
    assert done.returncode == 1, done.stdout + done.stderr
    results = {result["case"]: result for result in map(json.loads, (out / "results.jsonl").read_text().splitlines())}
    for name, result in results.items():
        result["workers"] = {line.split()[1] for line in trace.read_text().splitlines() if line.split()[0] == name}
    return results


def test_one_worker_serves_several_files(run):
    """And a patch of the settings that has ended is no change."""
    assert len(run["first"]["workers"]) == 1
    assert run["first"]["workers"] == run["second"]["workers"]
    assert run["first"]["sizes"] == ["n=19", "n=37", "n=130"]


def test_an_expected_assert_is_seen_on_both_sides_at_every_size(run):
    assert run["asserts"]["verdict"] == "pass"
    assert run["asserts"]["sizes"] == ["n=19", "n=37"]
    assert len(run["asserts"]["workers"]) == 4
    assert not run["stray_assert"]["workers"] & run["after_assert"]["workers"]


@pytest.mark.parametrize(
    ("name", "kind", "words"),
    [
        ("lost_assert", "mismatch", "compiled code raised nothing"),
        ("illegal_address", "crash", "illegal memory access"),
        ("always_vague", "crash", "unspecified launch failure"),
        ("stray_assert", "crash", "device-side assert"),
        ("eager_asserts", "case-error", "device-side assert"),
        ("dies", "case-error", "SIGABRT"),
    ],
)
def test_faults_are_told_apart(run, name, kind, words):
    assert run[name]["failures"] == [kind]
    assert words in run[name]["findings"][0]["message"]


@pytest.mark.parametrize("name", ["after_assert", "changes_state", "after_change", "changes_on_import", "after_import"])
def test_neighbours_pass_at_the_first_attempt(run, name):
    assert run[name]["verdict"] == "pass"


def test_an_assert_that_the_device_does_not_name_gets_another_try(run):
    assert (run["vague_once"]["verdict"], "attempts" in run["vague_once"]) == ("pass", False)


def test_a_rerun_has_a_worker_of_its_own(run):
    assert run["stray_assert"]["attempts"] == [["crash"], ["crash"]]
    assert len(run["stray_assert"]["workers"]) == 2


def test_a_file_that_changes_state_is_kept_from_other_files(run):
    assert not run["changes_on_import"]["workers"] & run["after_import"]["workers"]
