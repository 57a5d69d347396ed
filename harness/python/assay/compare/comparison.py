"""Compares what compiled code did with what eager does when it is given the same random numbers."""

from collections.abc import Callable

import torch

from assay.compare import distribution
from assay.compare.differences import Differences, Verdict, mismatch
from assay.compare.draws import Draws, Reading, Replay, Threshold, Trace
from assay.compare.snapshot import Snapshot
from assay.compare.values import as_tensor, relative_distance
from assay.inputs.seeding import Generators, seed_generators
from assay.model.errors import own_work
from assay.model.program import Program
from assay.model.result import Aspect, Finding
from assay.pytorch import compiler

Run = Callable[[], Snapshot]
"""Makes the call from the state before it, with the generators as they are, and puts that state back."""

_UNMATCHED = "they are random, and eager could not be given the same draws"


def compare(
    program: Program,
    actual: Snapshot,
    run_eager: Run,
    *,
    expected: Snapshot | None = None,
    invented: bool = False,
    run_compiled: Run | None = None,
) -> Verdict:
    """Leaves the generators as they were. What `run_eager` raises in its first run passes through.

    Args:
        expected: eager's snapshot, if it is known and eager drew no random number for it.
        invented: assay chose the values, so nobody has kept them away from where rounding decides a result.
        run_compiled: if given, random results are also tested by their distribution.
    """
    now = Generators.now(program.device)
    draws = actual.draws or Draws(now, now)
    comparison = _Comparison(program, actual, draws, run_eager, invented)
    with Generators.kept(program.device):
        verdict = comparison.against(expected, Reading.IN_STEP) if expected else None
        # Another test may have changed a global since `expected` was made.
        if verdict is None or any(finding.aspect is Aspect.STATE for finding in verdict.findings):
            verdict = comparison.with_equal_draws()
        if run_compiled and (draws.seeds or comparison.is_unmatched):
            verdict.findings += comparison.distributions(run_compiled, verdict)
            verdict.compared = verdict.compared or comparison.is_unmatched
    return verdict


class _Comparison:
    def __init__(self, program: Program, actual: Snapshot, draws: Draws, run_eager: Run, invented: bool) -> None:
        self._program = program
        self._actual = actual
        self._draws = draws
        self._run_eager = run_eager
        self._invented = invented
        self._dead: frozenset[int] = frozenset()
        self._threshold = draws.threshold or Threshold.NOTHING
        self._expected: Snapshot | None = None
        self.is_unmatched = False

    def against(
        self, expected: Snapshot, reading: Reading, random: list[str] | None = None, may_fail: bool = True
    ) -> Verdict:
        self._expected = expected
        differences = Differences(self._program, self._actual, expected)
        differences.leave_out(random or [], _UNMATCHED)
        with own_work("comparing"):
            return differences.verdict(lambda: self._replay(reading)[0], self._invented, may_fail)

    def with_equal_draws(self) -> Verdict:
        """Agreement under any reading is no luck. A difference counts only under one that accounts for every draw."""
        expected, replay = self._closest_replay(Reading.IN_STEP)
        draws = self._draws
        drew = draws.seeds or {"torch", "numpy"} & (replay.end.moved(draws.start) | draws.end.moved(draws.start))
        first = self.against(expected, Reading.IN_STEP, may_fail=not drew or self._accounts_for_draws(replay))
        if not drew or not _differs_in_values(first):
            return self._with_repeats(first, replay)
        trace = Trace()
        random = self._find_random(trace)
        trusted = None
        for reading in Reading:
            expected, replay = self._closest_replay(reading, Trace())
            counts = self._accounts_for_draws(replay)
            is_first = reading is Reading.IN_STEP and not self._dead
            verdict = first if is_first else self.against(expected, reading, may_fail=counts and not trusted)
            if not _differs_in_values(verdict):
                return self._with_repeats(verdict, replay)
            if counts:
                trusted = trusted or verdict
        if trusted:
            return trusted
        self.is_unmatched = True
        verdict = self.against(expected, Reading.SEEDS_FIRST, random)
        self._expected = None
        return verdict

    def distributions(self, run_compiled: Run, verdict: Verdict) -> list[Finding]:
        def statistics(run: Run, seed: int) -> distribution.Statistics:
            seed_generators(self._program.seed + seed, self._program.device)
            return _statistics(run())

        # Each side has seeds of its own, so that the samples are independent.
        ours, theirs = (
            [statistics(run, first + seed) for seed in range(distribution.RUNS)]
            for run, first in ((run_compiled, 1000), (self._run_eager, 2000))
        )
        rounding = {}
        if self._expected and not verdict.findings:
            one, other = _statistics(self._actual), _statistics(self._expected)
            rounding = {name: (one[name] - other[name]).abs() for name in one.keys() & other.keys()}
        unchecked = () if self.is_unmatched else [item.what for item in verdict.unchecked]
        return [
            mismatch(
                name, Aspect.DISTRIBUTION, f"{name} has another distribution: over {distribution.RUNS} calls, {how}"
            )
            for name, how in distribution.differences(ours, theirs, rounding)
            if not any(what.endswith(name) for what in unchecked)
        ]

    def _accounts_for_draws(self, replay: Replay) -> bool:
        is_doubtful = replay.depends_on_layout and not compiler.setting("fallback_random")
        return not self._draws.may_be_unseen and ((replay.kept_step and not is_doubtful) or replay.drew_more)

    def _replay(self, reading: Reading, trace: Trace | None = None) -> tuple[Snapshot, Replay]:
        replay = Replay(self._draws, reading, self._threshold, self._dead)
        with replay.running(trace):
            return self._run_eager(), replay

    def _closest_replay(self, reading: Reading, trace: Trace | None = None) -> tuple[Snapshot, Replay]:
        """Settles the threshold. A wrong one changes a few elements of a mask, which is far more than rounding."""
        best = self._replay(reading, trace)
        if best[1].depends_on_threshold and not self._draws.threshold:
            for threshold in [each for each in Threshold if each is not self._threshold]:
                self._threshold = threshold
                best = min(best, self._replay(reading, trace), key=lambda run: _distance(self._actual, run[0]))
            self._threshold = best[1].threshold
        return best

    def _find_random(self, trace: Trace) -> list[str]:
        """Returns the results that a draw reaches, and notes the draws that reach none."""
        seen, replay = self._replay(Reading.SEEDS_FIRST, trace)
        reaching = {name: trace.reaching(value) for name, value in seen.values.items() if name not in seen.untouched}
        self._dead = frozenset(range(trace.count)).difference(*reaching.values())
        from_numpy = "numpy" in replay.end.moved(self._draws.start)
        return [name for name, draws in reaching.items() if (draws or from_numpy) and _may_be_random(seen, name)]

    def _with_repeats(self, verdict: Verdict, replay: Replay) -> Verdict:
        """Adds a finding if the next compiled call would draw the same numbers again, and eager's would not."""
        draws = self._draws
        if not verdict.findings and replay.depends_on_threshold:
            draws.threshold = replay.threshold
        stuck = replay.end.moved(draws.start) - draws.end.moved(draws.start) - {"numpy"}
        if "torch" in stuck and (verdict.findings or not self._find_random(Trace())):
            stuck.remove("torch")
        message = (
            "unlike eager, the call leaves the generator of `{}` as it was, so the next one draws the same numbers"
        )
        verdict.findings += [mismatch("", Aspect.DISTRIBUTION, message.format(name)) for name in sorted(stuck)]
        return verdict


def _differs_in_values(verdict: Verdict) -> bool:
    """Whether other draws could mend it. A shape may depend on them too."""
    return any(finding.aspect in (Aspect.VALUES, Aspect.STATE, Aspect.SHAPE) for finding in verdict.findings)


def _distance(one: Snapshot, other: Snapshot) -> float:
    total = 0.0
    for name in one.values.keys() - one.untouched:
        ours, theirs = as_tensor(one.values[name]), as_tensor(other.values.get(name))
        if ours is not None and theirs is not None and ours.shape == theirs.shape:
            total += relative_distance(ours, theirs)
    return total


def _may_be_random(seen: Snapshot, name: str) -> bool:
    return isinstance(seen.values[name], torch.Tensor | float) or name not in seen.state


def _statistics(seen: Snapshot) -> distribution.Statistics:
    results = {
        name: as_tensor(value)
        for name, value in seen.values.items()
        if name not in seen.untouched and _may_be_random(seen, name)
    }
    return {
        name: distribution.statistics_of(each) for name, each in results.items() if each is not None and each.numel()
    }
