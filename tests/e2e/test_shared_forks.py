"""Tests that run their kernels in one process keep their own failures apart from the harm that others do them."""

import pytest
from runs import Run

NEIGHBOURS = """
import os
import pathlib
import torch
from assay import case

WORKER = os.getpid()
HERE = pathlib.Path(__file__).parent
damage = []


def with_kernels(name, action):
    # `action` gives what to add to the result. It is called only where kernels really run.
    @torch.library.custom_op(f"neighbours::{name}", mutates_args=())
    def operator(x: torch.Tensor) -> torch.Tensor:
        return x + (0 if os.getpid() == WORKER else action())

    operator.register_fake(torch.empty_like)

    @case(lambda n, dtype: (torch.randn(n),), name=name)
    def subject(x):
        return operator(x * 2) if torch.compiler.is_compiling() else x * 2


def say_process():
    print(f"in process {os.getpid()}.")
    return 0


def wrong_once():
    is_first = not (HERE / "failed").exists()
    (HERE / "failed").touch()
    return int(is_first)


with_kernels("first", say_process)
with_kernels("second", say_process)
with_kernels("does_damage", lambda: damage.append(1) or 0)
with_kernels("wrong_after_damage", lambda: len(damage))
with_kernels("does_damage_again", lambda: damage.append(1) or 0)
with_kernels("dies_after_damage", lambda: os.abort() if damage else 0)
with_kernels("third", say_process)
with_kernels("wrong_once", wrong_once)
with_kernels("fourth", say_process)
with_kernels("always_wrong", lambda: 1)
with_kernels("always_dies", os.abort)
with_kernels("last", say_process)
"""


@pytest.fixture(scope="module")
def run(assay, tmp_path_factory):
    folder = tmp_path_factory.mktemp("neighbours")
    (folder / "neighbours.py").write_text(NEIGHBOURS)
    table = "always_wrong cpu xfail mismatch # planted\nalways_dies cpu xfail crash # planted\n"
    return Run(assay, folder / "out", folder / "neighbours.py", "-j", 1, table=table)


def process_of(run, name):
    result = run.one(name)
    return run.read(result, f"log-{result['toolchain']}.txt").partition("in process ")[2].partition(".")[0]


def test_tests_share_a_process_until_one_fails(run):
    first, second, *later = (int(process_of(run, name)) for name in ("first", "second", "third", "fourth", "last"))
    assert first == second
    assert len({second, *later}) == 4


@pytest.mark.parametrize(
    ("victim", "culprit"), [("wrong_after_damage", "does_damage"), ("dies_after_damage", "does_damage_again")]
)
def test_a_test_that_an_earlier_one_harms_is_reported_with_the_culprit(run, victim, culprit):
    result = run.one(victim)
    assert not result["expected"]
    assert result["findings"][0]["message"].startswith(f"only in a process that has run {culprit}: ")


def test_a_failure_that_does_not_come_again_is_not_put_down_to_earlier_tests(run):
    assert (run.one("wrong_once")["verdict"], run.one("wrong_once")["attempts"]) == ("flaky", [["mismatch"], []])


@pytest.mark.parametrize("name", ["always_wrong", "always_dies"])
def test_a_failure_of_its_own_stands(run, name):
    assert (run.one(name)["verdict"], "notes" in run.one(name)) == ("xfail", False)
