"""Reference runs: further eager runs that show which differences are no fault. They are made only when values differ.

docs/comparison.md gives the rules.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch

from assay.compare import jitter, screen
from assay.compare.snapshot import Snapshot
from assay.compare.values import Tolerance, as_tensor, count_of, differing, is_inexact
from assay.compare.wide_run import WideRun, wider
from assay.model.errors import is_out_of_memory
from assay.model.result import Unchecked
from assay.pytorch import eager, tensors

# How many standard deviations of the noisy runs an element may be off.
_DEVIATIONS = 4
_NOISY_RUNS = (1, 2, 4, 8, 16, 32)
_FEW = 16
# Further dithered runs are for the few elements with which the first ones had bad luck.
_MOST_UNLUCKY = 500
_JITTERED_RUNS = 16
_MOST_JITTERED_ALONE = 24
_LARGEST_JITTERED = 1 << 20


@dataclass
class Suspect:
    """A result with elements that differ from eager's."""

    name: str
    actual: torch.Tensor
    expected: torch.Tensor
    tolerance: Tolerance
    is_stated: bool
    """The test gave the tolerance, and means it."""
    differs: torch.Tensor
    """The elements that nothing has explained yet."""
    is_all_unchecked: bool = False

    @property
    def count(self) -> int:
        return count_of(self.differs)

    def tolerate(self, explained: torch.Tensor) -> bool:
        """Returns whether that explained anything new."""
        before = self.count
        self.differs.masked_fill_(explained, False)
        return self.count < before


class ReferenceRuns:
    def __init__(self, run_eager: Callable[[], Snapshot], suspects: list[Suspect]) -> None:
        self._run_eager = run_eager
        self._suspects = suspects
        self.notes: list[str] = []
        self.unchecked: list[Unchecked] = []

    def _screen(self) -> bool:
        """Clears the elements that dithered runs explain. Returns whether the call is one for the screen."""
        applies, left = False, self._open()
        for done, seen in enumerate(screen.dithered_runs(self._run_eager), 1):
            applies = True
            for suspect in left:
                if (dithered := as_tensor(seen.get(suspect.name))) is not None:
                    suspect.tolerate(screen.explained(suspect.actual, suspect.expected, dithered))
            if not (left := [suspect for suspect in left if suspect.count]):
                self.notes.append("a large call differs from eager by no more than other luck in its roundings does")
                break
            if done >= 4 and sum(suspect.count for suspect in left) > _MOST_UNLUCKY:
                break
        return applies

    def tolerate(self, invented: bool, screened: bool, may_fail: bool) -> None:
        """Clears the elements of each suspect that uninitialised memory or rounding explains.

        A `screened` call gets the cheap test first, and unless it `may_fail` no other.
        """
        if screened and self._suspects and self._screen() and not may_fail:
            return
        self._suspects = self._open()
        if not self._suspects:
            return
        exact = WideRun()
        roundings = [_Rounding(suspect, own, twin) for suspect, own, twin in self._wide_values(exact)]
        if exact.operators & eager.UNINITIALISED or not roundings:
            self._tolerate_uninitialised()
        self._tolerate_rounding(roundings)
        if invented:
            self._tolerate_amplified()

    def _open(self) -> list[Suspect]:
        return [suspect for suspect in self._suspects if suspect.count]

    def _run(self, mode: Any) -> dict[str, Any]:
        """Not every subject can run under a mode. Then that run tolerates nothing."""
        try:
            with mode:
                return self._run_eager().values
        except Exception as error:
            if is_out_of_memory(error):
                raise
            self.notes.append(f"a reference run raised {type(error).__name__}, and so explained no difference")
            return {}

    def _values(self, mode: Any) -> Iterator[tuple[Suspect, torch.Tensor]]:
        seen = self._run(mode)
        for suspect in self._open():
            if (values := as_tensor(seen.get(suspect.name))) is not None and values.shape == suspect.expected.shape:
                yield suspect, values

    def _wide_values(self, run: WideRun) -> Iterator[tuple[Suspect, torch.Tensor, torch.Tensor]]:
        """Each suspect's values in that run, and their twins."""
        for suspect, values in self._values(eager.Intercepting(run)):
            yield suspect, suspect.expected if run.reached_python else values, run.twin(values)

    def _tolerate_uninitialised(self) -> None:
        """An element is uninitialised if it follows what `empty` is filled with, and nothing else that changes."""

        def filled(value: float) -> dict[str, torch.Tensor]:
            return {suspect.name: values for suspect, values in self._values(eager.FillingEmpty(value))}

        def changed(one: dict[str, torch.Tensor], other: dict[str, torch.Tensor], name: str) -> torch.Tensor:
            return differing(one[name], other[name], Tolerance())

        zeros = filled(0)
        for value in (math.nan, 3e4):
            other = filled(value)
            follows = {name: changed(zeros, other, name) for name in zeros.keys() & other.keys()}
            if not any((follows[each.name] & each.differs).any() for each in self._open() if each.name in follows):
                continue
            for first, again in ((other, value), (zeros, 0)):
                second = filled(again)
                follows = {
                    name: follows[name] & ~changed(first, second, name) for name in follows.keys() & second.keys()
                }
            for suspect in self._open():
                if suspect.name in follows and suspect.tolerate(follows[suspect.name]):
                    self._leave_out(suspect, follows[suspect.name], "memory from `empty` reaches them")

    def _tolerate_rounding(self, roundings: list["_Rounding"]) -> None:
        """Makes noisy runs for as long as they may explain more."""
        by_name = {rounding.suspect.name: rounding for rounding in roundings}
        done, left = 0, math.inf
        for runs in (0, *_NOISY_RUNS):
            for seed in range(done, runs):
                for suspect, own, twin in self._wide_values(WideRun(seed)):
                    if suspect.name in by_name and not suspect.is_stated:
                        by_name[suspect.name].add(own, twin)
                own = twin = torch.empty(0)  # They are large, and the next run needs the room.
            for rounding in roundings:
                self._apply(rounding)
            done, before = runs, left
            left = sum(rounding.suspect.count for rounding in roundings if not rounding.suspect.is_stated)
            if not left or (runs >= 4 and left > _FEW and left > 0.9 * before):
                return

    def _apply(self, rounding: "_Rounding") -> None:
        suspect = rounding.suspect
        if suspect.count and suspect.tolerate(rounding.explained()):
            self.notes.append(f"{suspect.name} differs from eager by rounding alone, as a run in a wider type shows")
        if suspect.count and (undecided := rounding.undecided()) is not None and suspect.tolerate(undecided):
            self._leave_out(suspect, undecided, "rounding decides them")

    def _tolerate_amplified(self) -> None:
        if not any(suspect.expected.numel() <= _LARGEST_JITTERED for suspect in self._open()):
            return
        together = [jitter.Jitter(seed) for seed in range(_JITTERED_RUNS)]

        def movers() -> Iterator[jitter.Jitter]:
            yield from together
            # One operation's noise can drown another's: equal values that are moved apart have a variance.
            for only in range(together[0].operations)[-_MOST_JITTERED_ALONE:]:
                yield from (jitter.Jitter(seed, only) for seed in (0, 1))

        for mover in movers():
            for suspect, values in self._values(eager.Intercepting(mover)):
                within = jitter.within_spread(suspect.actual, suspect.expected, values, suspect.tolerance)
                if suspect.tolerate(within):
                    self.unchecked.append(Unchecked(f"elements of {suspect.name}", "rounding decides them"))
            if not self._open():
                return

    def _leave_out(self, suspect: Suspect, elements: torch.Tensor, why: str) -> None:
        suspect.is_all_unchecked = bool(elements.all())
        self.unchecked.append(Unchecked(f"{'the ' * suspect.is_all_unchecked}elements of {suspect.name}", why))


class _Rounding:
    """What the wide runs have shown of one result."""

    def __init__(self, suspect: Suspect, own: torch.Tensor, twin: torch.Tensor) -> None:
        self.suspect = suspect
        expected = suspect.expected
        self._exact = torch.empty_like(expected, dtype=torch.float32 if _is_short(expected) else None)
        for exact, *parts in tensors.pieces(self._exact, expected, own, twin):
            exact.copy_(_without_drift(*parts))
        self._runs = 0
        self._spread = torch.zeros_like(
            self._exact, dtype=self._exact.dtype.to_real() if is_inexact(expected) else torch.float32
        )
        """The root of the summed squares of the noisy runs' errors. For integers, the largest error."""

    def add(self, own: torch.Tensor, twin: torch.Tensor) -> None:
        self._runs += 1
        for spread, exact, *parts in tensors.pieces(self._spread, self._exact, self.suspect.expected, own, twin):
            noisy = _without_drift(*parts)
            if not is_inexact(exact):
                spread.copy_(spread.maximum(_integer_distance(noisy, exact)))
                continue
            # Whether a result overflows is decided in its own type.
            ours, theirs = noisy.to(parts[0].dtype).to(exact.dtype), exact.to(parts[0].dtype).to(exact.dtype)
            same = (ours == theirs) | (ours.isnan() & theirs.isnan())
            error = (noisy - exact).abs().where(ours.isfinite() & theirs.isfinite(), torch.where(same, 0, math.inf))
            spread.copy_(spread.hypot(error.to(spread.dtype)))

    def explained(self) -> torch.Tensor:
        suspect = self.suspect
        explained = torch.empty_like(suspect.differs)
        for part, actual, expected, exact, spread in tensors.pieces(
            explained, suspect.actual, suspect.expected, self._exact, self._spread
        ):
            part.copy_(~differing(actual, exact.to(expected.dtype), suspect.tolerance))
            if is_inexact(exact):
                noise = spread.nan_to_num(0, 0, 0) * (_DEVIATIONS / math.sqrt(max(self._runs, 1)))
                # Eager's own error is an argument only if it is no overflow.
                slack = (expected.to(exact.dtype) - exact).abs().nan_to_num(0, 0, 0) + noise
                part |= ~differing(actual, exact, suspect.tolerance, slack)
        return explained

    def undecided(self) -> torch.Tensor | None:
        """The integers that rounding changes by about as much, and the floats that it makes finite or not."""
        if not self._runs:
            return None
        if is_inexact(self._exact):
            return self._spread.isinf()
        undecided = torch.empty_like(self.suspect.differs)
        for part, actual, exact, spread in tensors.pieces(undecided, self.suspect.actual, self._exact, self._spread):
            part.copy_((spread > 0) & (_integer_distance(actual, exact) <= 2 * spread))
        return undecided


def _integer_distance(one: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
    return (one.double() - other.double()).abs().float().maximum((one != other).float())


def _is_short(tensor: torch.Tensor) -> bool:
    return tensor.is_floating_point() and tensor.element_size() < 4


def _without_drift(expected: torch.Tensor, own: torch.Tensor, twin: torch.Tensor) -> torch.Tensor:
    """Only the twin's distance from its own run counts, since a hidden state may have moved that run."""
    if not is_inexact(expected):
        return torch.where(own == expected, twin, expected)
    dtype = torch.float32 if _is_short(expected) else wider(expected.dtype)
    expected, own, twin = expected.to(dtype), own.to(dtype), twin.to(dtype)
    shift = twin - own
    is_steady = (own == expected) | (own.isnan() & expected.isnan())
    return torch.where(is_steady, twin, torch.where(shift.isfinite(), expected + shift, expected))
