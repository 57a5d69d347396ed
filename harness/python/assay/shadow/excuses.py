"""The differences that a user's program may have without any fault."""

import weakref
from collections.abc import Mapping
from typing import Any

import torch

from assay.compare.comparison import Run, compare
from assay.compare.differences import Verdict
from assay.compare.draws import watch_draws
from assay.compare.snapshot import Snapshot, snapshot_of
from assay.compare.state import State
from assay.inputs.seeding import Generators
from assay.model.program import Program
from assay.model.result import Aspect, Unchecked
from assay.pytorch import eager, surroundings, tensors


def excuse(verdict: Verdict, program: Program, run: Run, shared_state: State | None) -> None:
    """Moves them from the findings to what is unchecked. `shared_state` is the call's, if other threads run."""
    verdict.findings = [each for each in verdict.findings if not surroundings.is_set_by_dynamo(each)]
    if program.exported:
        buffers = (each.subject for each in verdict.findings if each.subject.startswith("buffer"))
        _leave_out(verdict, dict.fromkeys(buffers, "the package keeps it to itself"))
    with Generators.kept(program.device):
        if any(each.aspect == Aspect.STRIDES for each in verdict.findings):
            _excuse_lone_cats(verdict, run)
        if verdict.findings:
            _excuse_unsteady(verdict, program, run, shared_state)


def _excuse_lone_cats(verdict: Verdict, run: Run) -> None:
    """The first step of a growing key-value cache joins its keys to an empty tensor."""
    joined: weakref.WeakSet[torch.UntypedStorage] = weakref.WeakSet()

    def follow(operation: eager.Operation) -> Any:
        result = operation.run()
        if operation.name == "cat" and sum(each.numel() > 0 for each in operation.tensors()) == 1:
            joined.update(each.untyped_storage() for each in eager.tensors_of(result) if tensors.has_memory(each))
        return result

    with eager.Intercepting(follow):
        seen = run().values
    why = "they come from a `cat` of one tensor, whose layout the compiler keeps and eager does not"
    for finding in [each for each in verdict.findings if each.aspect == Aspect.STRIDES]:
        value = seen.get(finding.subject)
        if isinstance(value, torch.Tensor) and value.untyped_storage() in joined:
            verdict.findings.remove(finding)
            verdict.unchecked.append(Unchecked("the strides of some results", why))


def _excuse_unsteady(verdict: Verdict, program: Program, run: Run, shared_state: State | None) -> None:
    """What differs between two runs of eager, as a time or a file's name does, shows no fault."""
    with watch_draws(program.device) as draws:
        first = run()
    first.draws = draws
    unsteady = {each.subject for each in compare(program, first, run).findings}
    excused = dict.fromkeys(unsteady, "eager itself gives another each time")
    if shared_state:
        before = snapshot_of(None, shared_state)
        for name in (each.subject for each in verdict.findings if each.aspect == Aspect.STATE):
            if name in first.untouched or _is_alike(name, first, before):
                excused[name] = "eager leaves it alone, and another thread may have changed it"
    _leave_out(verdict, excused)


def _leave_out(verdict: Verdict, reasons: Mapping[str, str]) -> None:
    names = [each.subject for each in verdict.findings if each.subject in reasons]
    verdict.findings = [each for each in verdict.findings if each.subject not in reasons]
    verdict.unchecked += [Unchecked(name or "the results", reasons[name]) for name in names]
    verdict.compared = verdict.compared and not any(name.startswith("output") for name in names)


def _is_alike(name: str, one: Snapshot, other: Snapshot) -> bool:
    ours, theirs = one.values.get(name), other.values.get(name)
    return one.types.get(name) == other.types.get(name) and not isinstance(ours, torch.Tensor) and ours == theirs
