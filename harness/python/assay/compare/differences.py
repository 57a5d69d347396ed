"""All the ways in which two snapshots differ, given that both sides had the same random numbers."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import torch

from assay.compare import screen
from assay.compare.aliasing import WritesThroughViews, overlaps_only_in
from assay.compare.snapshot import Snapshot
from assay.compare.tolerating import ReferenceRuns, Suspect
from assay.compare.values import Tolerance, as_tensor, describe, differing
from assay.model.program import Program
from assay.model.result import Aspect, Finding, Kind, Mismatch, Unchecked
from assay.pytorch import eager, tensors


@dataclass
class Verdict:
    findings: list[Finding] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    compared: bool = True
    """False if the call has results, and all their values went unchecked."""


def mismatch(name: str, aspect: Aspect, message: str, elements: Mismatch | None = None) -> Finding:
    return Finding(Kind.MISMATCH, message, mismatch=elements, aspect=aspect, subject=name)


class Differences:
    def __init__(self, program: Program, actual: Snapshot, expected: Snapshot) -> None:
        self._program = program
        self._actual = actual
        self._expected = expected
        self._unchecked = list(expected.unchecked)
        self._left_out = {item.what for item in expected.unchecked}

    def leave_out(self, names: list[str], why: str) -> None:
        """Their values are not compared."""
        self._left_out.update(names)
        self._unchecked += [Unchecked(f"the values of {name}", why) for name in names]

    def verdict(self, run_eager: Callable[[], Snapshot], invented: bool = False, may_fail: bool = True) -> Verdict:
        """`run_eager` makes the expected snapshot again. Unless it `may_fail`, only agreement is of use."""
        if self._program.exported:
            self._leave_out_constants()
        # Outputs come first, since they are what people look for.
        shared = [name for name in self._expected.types if name in self._actual.types and name not in self._left_out]
        names = sorted(shared, key=self._expected.state.__contains__)
        identities = list(self._identities(names))
        findings = [] if identities else list(self._structure())
        suspects = []
        for name in names:
            found = self._compare(name)
            if isinstance(found, Suspect):
                suspects.append(found)
            elif found:
                findings.append(found)
        references = ReferenceRuns(run_eager, suspects)
        references.tolerate(invented, self._program.screened and screen.is_large(self._expected), may_fail)
        findings += [self._describe(suspect) for suspect in suspects if suspect.count]
        findings += identities or self._overlaps()
        findings += [found for name in self._expected.types if (found := self._compare_metadata(name))]
        findings = self._without_open_strides(findings, run_eager)
        self._left_out.update(suspect.name for suspect in suspects if suspect.is_all_unchecked)
        unchecked = list(dict.fromkeys(self._unchecked + references.unchecked))
        return Verdict(findings, unchecked, list(dict.fromkeys(references.notes)), self._has_compared())

    def _without_open_strides(self, findings: list[Finding], run_eager: Callable[[], Snapshot]) -> list[Finding]:
        names = [each.subject for each in findings if each.aspect is Aspect.STRIDES]
        names = [name for name in names if name not in self._expected.state and not self._program.exact_stride]
        writes, seen = WritesThroughViews(), Snapshot()
        if names:
            with contextlib.suppress(Exception), eager.Intercepting(writes):
                seen = run_eager()
        names = [name for name in names if writes.reach(seen.values.get(name))]
        why = "they follow a view that was written to, whose layout the compiler does not keep"
        self._unchecked += [Unchecked(f"the strides of {name}", why) for name in names]
        return [each for each in findings if each.aspect is not Aspect.STRIDES or each.subject not in names]

    def _has_compared(self) -> bool:
        seen = self._expected
        results = [name for name, value in seen.values.items() if name not in seen.untouched and value is not None]
        results = [name for name in results if name not in seen.state or isinstance(seen.values[name], torch.Tensor)]
        return not self._left_out or any(name not in self._left_out for name in results)

    def _aspect(self, name: str, otherwise: Aspect) -> Aspect:
        return Aspect.STATE if name in self._expected.state or name in self._actual.state else otherwise

    def _leave_out_constants(self) -> None:
        """An exported program runs no Python, and has its own copy of all but its arguments and buffers."""
        actual, expected = self._actual, self._expected
        for name in actual.state | expected.state:
            value = expected.values.get(name)
            if not (isinstance(value, torch.Tensor) and name in actual.types and name.startswith(("input", "buffer"))):
                self._left_out.add(name)
                is_same = (
                    name in expected.untouched if isinstance(value, torch.Tensor) else actual.values.get(name) is value
                )
                if not is_same and not (isinstance(value, int | float | str) and value == actual.values.get(name)):
                    self._unchecked.append(Unchecked(name, "an exported program cannot change it"))

    def _structure(self) -> Iterator[Finding]:
        ours, theirs = self._actual.types, self._expected.types
        extra, missing = (
            [n for n in a if n not in b and n not in self._left_out] for a, b in ((ours, theirs), (theirs, ours))
        )
        if extra or missing:
            listed = [", ".join(names[:4]) + ", ..." * (len(names) > 4) or "nothing" for names in (extra, missing)]
            name = min(missing + extra, key=lambda name: self._aspect(name, Aspect.STRUCTURE) is Aspect.STATE)
            message = f"the results differ in structure: {listed[0]} in place of {listed[1]}"
            yield mismatch(name, self._aspect(name, Aspect.STRUCTURE), message)

    def _identities(self, names: list[str]) -> Iterator[Finding]:
        for name in () if self._program.exported else names:
            ours, theirs = self._actual.same_as.get(name), self._expected.same_as.get(name)
            if ours and ours != theirs:
                yield mismatch(name, Aspect.ALIASING, f"{name} is the same object as {ours}, but in eager it is not")
            elif theirs and not ours:
                yield mismatch(name, Aspect.ALIASING, f"{name} is not the same object as {theirs}, but in eager it is")

    def _overlaps(self) -> list[Finding]:
        ours, theirs = self._actual.placements, self._expected.placements
        found = [(pair, "shares memory with {}, but in eager it does not") for pair in overlaps_only_in(ours, theirs)]
        if not self._program.exported:
            found += [
                (pair, "shares no memory with {}, but in eager it does") for pair in overlaps_only_in(theirs, ours)
            ]
        return [mismatch(name, Aspect.ALIASING, f"{name} {text.format(other)}") for (other, name), text in found]

    def _compare_metadata(self, name: str) -> Finding | None:
        actual, expected = self._actual, self._expected
        if self._program.exported and name in expected.state:
            return None
        needs, should = actual.requires_grad.get(name), expected.requires_grad.get(name)
        if None not in (needs, should) and needs != should and not self._program.exported:
            return mismatch(name, Aspect.REQUIRES_GRAD, f"{name} has requires_grad={needs}, but eager gives {should}")
        ours, theirs = actual.placements.get(name), expected.placements.get(name)
        if not ours or not theirs or ours.shape != theirs.shape or ours.strides == theirs.strides:
            return None
        if not self._program.exact_stride:
            if ours.visible_strides() == theirs.visible_strides():
                return None
            if self._program.device != "cpu" and ours.pads(theirs):
                self._unchecked.append(Unchecked(f"the strides of {name}", "Inductor padded its rows to align them"))
                return None
        message = f"{name} has strides {list(ours.strides)}, but eager gives {list(theirs.strides)}"
        return mismatch(name, Aspect.STRIDES, message)

    def _compare(self, name: str) -> Finding | Suspect | None:
        ours, theirs = self._actual.types[name], self._expected.types[name]
        if ours != theirs:
            message = f"{name} is of type {ours}, but eager gives {theirs}"
            return mismatch(name, self._aspect(name, Aspect.STRUCTURE), message)
        actual, expected = self._actual.values.get(name), self._expected.values.get(name)
        if actual is expected or (name in self._actual.untouched and name in self._expected.untouched):
            return None
        if isinstance(actual, torch.Tensor) and isinstance(expected, torch.Tensor):
            for aspect, what, one, other in (
                (Aspect.DTYPE, "dtype", actual.dtype if self._program.exact_dtype else expected.dtype, expected.dtype),
                (Aspect.SHAPE, "shape", list(actual.shape), list(expected.shape)),
                (Aspect.STRUCTURE, "device", actual.device, expected.device),
            ):
                if one != other:
                    return mismatch(
                        name, self._aspect(name, aspect), f"{name} has {what} {one}, but eager gives {other}"
                    )
            return self._compare_elements(name, actual, expected)
        if actual == expected:
            return None
        if (
            isinstance(expected, float | complex | int)
            and as_tensor(expected) is not None
            and as_tensor(actual) is not None
        ):
            return self._compare_elements(name, actual, expected)
        return mismatch(name, self._aspect(name, Aspect.VALUES), f"{name} is {actual!r}, but eager gives {expected!r}")

    def _compare_elements(self, name: str, one: Any, other: Any) -> Suspect | None:
        program, actual, expected = self._program, as_tensor(one), as_tensor(other)
        if actual is None or expected is None:
            return None
        if not program.compare_values and not name.startswith("gradient"):
            self._unchecked.append(Unchecked("the values", "the test asks that they be left out"))
            return None
        if tensors.have_equal_bits(actual := actual.to(expected.dtype), expected):
            return None
        rtol, atol = program.rtol, program.atol
        if name.startswith("gradient"):
            rtol = rtol if program.gradient_rtol is None else program.gradient_rtol
            atol = atol if program.gradient_atol is None else program.gradient_atol
        tolerance = Tolerance.of(expected, rtol, atol)
        differs = differing(actual, expected, tolerance)
        is_stated = rtol is not None or atol is not None
        return Suspect(name, actual, expected, tolerance, is_stated, differs) if differs.any() else None

    def _describe(self, suspect: Suspect) -> Finding:
        name, aspect = suspect.name, self._aspect(suspect.name, Aspect.VALUES)
        if not isinstance(expected := self._expected.values[name], torch.Tensor):
            return mismatch(name, aspect, f"{name} is {self._actual.values[name]!r}, but eager gives {expected!r}")
        elements = describe(name, suspect.actual, suspect.expected, suspect.differs, suspect.tolerance)
        worst = elements.worst[0]
        message = (
            f"{name} differs in {elements.count} of {suspect.differs.numel()} elements; "
            f"at {worst.index} eager gives {worst.expected} and compiled {worst.actual}"
        )
        return mismatch(name, aspect, message, elements)
