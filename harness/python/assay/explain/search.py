"""Picks the trials that narrow a failure down, and says what they show. docs/explain.md gives the reasoning.

Each step is a generator that yields a trial and gets its outcome, so the caller decides where trials run.
"""

import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, TypeVar

from assay.explain import traces
from assay.explain.kernels import Launched, RightKernels, Suspect, WrongKernel
from assay.explain.trial import Captured, Circumstances, Level, Notes, Raised, Trial
from assay.model.program import Wrapper
from assay.model.result import Aspect, Finding, Kind
from assay.protocol.explanation import CompilerStage, Culprit, Explanation
from assay.protocol.messages import BeginExplaining
from assay.pytorch import compiler, switches
from assay.pytorch.origins import Origin
from assay.pytorch.pipeline import Rewrite

Value = TypeVar("Value")

_ABOUT_DYNAMIC_CODE = (Kind.NO_KERNEL, Kind.NO_LOOP, Kind.STATIC_LOOP, Kind.RECOMPILES)
_MOST_PEERS = 2


@dataclass(frozen=True)
class Outcome:
    findings: Sequence[Finding]
    sizes: Sequence[str]
    """The calls that were compared."""
    notes: Notes


class Verdict(Enum):
    FAILS = "fails"
    PASSES = "passes"
    UNCLEAR = "fails in another way"


Steps = Generator[tuple[str, Trial], Outcome, Value]


class _Rewriting:
    """Trials of the graph in eager, each with only the first so many decompositions and passes."""

    def __init__(self, whole: Outcome, try_: Callable[..., Steps[tuple[Verdict, Outcome]]], size: str) -> None:
        self.all = sorted(whole.notes.of(Rewrite), key=lambda each: each.number)
        self.outcomes: dict[int, Outcome] = {}
        self._verdicts: dict[int, Verdict] = {}
        self._try = try_
        self._size = size

    def verdict_after(self, count: int) -> Steps[Verdict]:
        if count not in self._verdicts:
            title = f"the first {count} of {len(self.all)} decompositions and passes" if count else "AOTAutograd alone"
            limit = self.all[count - 1].number + 1 if count else 0
            trial = self._try(title, level=Level.GRAPH, rewrites=limit, trace=self._size)
            self._verdicts[count], self.outcomes[count] = yield from trial
        return self._verdicts[count]

    def first_with(self, verdict: Verdict) -> Steps[int]:
        """How many it takes for that verdict, which all of them give."""
        count = yield from _bisect(len(self.all), lambda at: _is(self.verdict_after(at), verdict))
        yield from self.verdict_after(count := min(count, len(self.all)))
        return count

    def is_turn(self, count: int, verdict: Verdict) -> bool:
        """Whether it passes with one fewer, and has that verdict with so many."""
        return (self._verdicts.get(count - 1), self._verdicts[count]) == (Verdict.PASSES, verdict)


class Search:
    def __init__(self, question: BeginExplaining) -> None:
        self._question = question
        self._finding = question.finding
        self._found = Explanation()
        self._base = Trial()
        """What each trial needs for the failure to show at all."""
        self._first: Notes
        self._cures: list[str] = []
        self._candidates: list[dict[str, Any]] = []
        """Settings that may be a way around the fault."""

    def run(self) -> Steps[Explanation]:
        found = self._found
        if not (yield from self._reproduce()):
            found.summary = "The failure did not come back, so there is nothing to explain."
            return found
        found.reproduced = True
        yield from self._find_stage()
        self._fill_gaps()
        if not self._question.quick:
            yield from self._find_workaround()
        return found

    # Trials.

    def _try(self, title: str, **changes: Any) -> Steps[tuple[Verdict, Outcome]]:
        outcome = yield title, replace(self._base, **changes)
        verdict = self._judge(outcome)
        if not changes.get("trace_subject"):
            self._found.trials.append(f"{title}: {verdict.value}")
        return verdict, outcome

    def _passes(self, title: str, **changes: Any) -> Steps[bool]:
        return (yield from self._try(title, **changes))[0] == Verdict.PASSES

    def _judge(self, outcome: Outcome) -> Verdict:
        wanted = self._finding
        if any(_is_alike(finding, wanted) and finding.size == wanted.size for finding in outcome.findings):
            return Verdict.FAILS
        # Eager's operators may lay out a result otherwise, and that says nothing about its values.
        others = (each for each in outcome.findings if each.kind not in _ABOUT_DYNAMIC_CODE)
        if any(each.kind != Kind.MISMATCH or each.aspect in (Aspect.ERROR, Aspect.ASSERTION) for each in others):
            return Verdict.UNCLEAR
        return Verdict.PASSES if wanted.size in ("", *outcome.sizes) else Verdict.UNCLEAR

    def _reproduce(self) -> Steps[bool]:
        question = self._question
        ways = [("the test as it is", Trial())]
        ways += [("the script itself", Trial(in_program=True))] * bool(question.program)
        ways += [(f"the {question.wrapper.value} wrapper", Trial(own_wrapper=True))] * (
            question.wrapper != Wrapper.PYTHON
        )
        for title, trial in ways:
            outcome = yield title, replace(trial, watch_kernels=True)
            # A write out of bounds may show either way.
            like = [each for each in outcome.findings if _is_alike(each, question.finding)]
            like += [
                each for each in outcome.findings if {each.kind, question.finding.kind} == {Kind.CRASH, Kind.MISMATCH}
            ]
            self._found.trials.append(f"{title}: {'fails' if like else 'does not fail that way'}")
            if like:
                self._base = replace(trial, last_call=like[0].size)
                self._finding, self._first = like[0], outcome.notes
                return True
        return False

    # Stages.

    def _find_stage(self) -> Steps[None]:
        if self._base.own_wrapper:
            self._name(CompilerStage.CODEGEN, Culprit(f"the {self._question.wrapper.value} wrapper"))
            self._found.summary = "The same graph passes under Inductor's Python wrapper."
            self._cures.append("use torch.compile with its Python wrapper (torch._inductor.config.cpp_wrapper = False)")
            return
        if (yield from self._is_cache()):
            return
        backends = {graph.backend for graph in self._first.of(Captured)} - {"inductor"}
        wrong = next(iter(self._first.of(WrongKernel)), None)
        if not wrong and (yield from self._has_tight_tolerance()):
            return self._name_rounding()
        if self._finding.aspect == Aspect.ASSERTION and not (
            yield from self._passes("no compilation", level=Level.EAGER)
        ):
            if wrong:
                return (yield from self._search_kernels(wrong))
            self._found.summary = (
                "The test's own assertion also fails when nothing is compiled, and no kernel is wrong."
            )
            return
        title = "the graph after all passes, run in eager"
        verdict, outcome = (Verdict.FAILS, None) if backends else (yield from self._try(title, level=Level.GRAPH))
        if verdict == Verdict.FAILS:
            yield from self._search_graphs(outcome, min(backends, default=""))
        elif verdict == Verdict.PASSES or wrong:
            yield from self._search_kernels(wrong)
        elif outcome:
            yield from self._search_refusal(outcome)

    def _is_cache(self) -> Steps[bool]:
        hits = any(each.cache_hits for each in self._first.of(Circumstances))
        if not hits and len(self._first.of(Captured)) < 2:
            return False
        verdict, outcome = yield from self._try("no caches", caches=False, watch_kernels=True)
        if verdict == Verdict.FAILS:
            self._base, self._first = replace(self._base, caches=False), outcome.notes
        if verdict != Verdict.PASSES:
            return False
        self._name(CompilerStage.CACHE, Culprit("a hit in a cache of compiled graphs"))
        self._found.summary = "A cache gave this call the code of another graph."
        self._place(_first_difference(outcome.notes.of(Captured), self._finding.size))
        self._candidates += switches.CACHES
        return True

    def _has_tight_tolerance(self) -> Steps[bool]:
        if not self._finding.mismatch or not any(each.states_tolerance for each in self._first.of(Circumstances)):
            return False
        return (yield from self._passes("the usual tolerances", usual_tolerances=True))

    def _name_rounding(self) -> None:
        self._found.rounding = True
        self._found.errors = [error for each in self._first.of(RightKernels) for error in each.errors]
        self._found.summary = "It is rounding: the results differ by no more than their precision explains."
        self._candidates += switches.ROUNDING

    def _search_refusal(self, whole: Outcome) -> Steps[None]:
        """The graph does not run in eager. A pass may leave such a graph, but no decomposition may."""
        self._found.summary = "The graph does not run in eager, so Inductor's stages could not be told apart."
        rewrites = _Rewriting(whole, self._try, self._finding.size)
        if (yield from rewrites.verdict_after(0)) != Verdict.PASSES:
            return
        count = yield from rewrites.first_with(Verdict.UNCLEAR)
        rewrite = rewrites.all[count - 1] if rewrites.is_turn(count, Verdict.UNCLEAR) else None
        if rewrite and rewrite.stage == CompilerStage.DECOMPOSITION:
            self._name(rewrite.stage, rewrite.culprit)
            self._found.summary = f"The graph is right up to {rewrite.culprit.name}, and eager refuses what that makes."
            self._place(rewrite.touched[0])

    def _search_graphs(self, whole: Outcome | None, backend: str) -> Steps[None]:
        """The failure shows before any lowering."""
        size = self._finding.size
        verdict, dynamo = yield from self._try("Dynamo's graph, run in eager", level=Level.DYNAMO, trace=size)
        if verdict == Verdict.FAILS:
            self._name(CompilerStage.DYNAMO)
            self._found.summary = "It fails with Dynamo alone, when its graph runs in eager."
            _, eager = yield from self._try(
                "eager, noting its values", level=Level.DYNAMO, trace=size, trace_subject=True
            )
            raised = [origin for each in dynamo.notes.of(Raised) for origin in each.origins]
            return self._place(_first_lost(eager, dynamo) or next(iter(raised), None))
        if verdict == Verdict.UNCLEAR:
            self._found.summary = "It fails before lowering, but Dynamo's graph alone fails in another way."
        elif not whole:
            self._name(CompilerStage.AUTOGRAD if backend == "aot_eager" else None, Culprit(f"the backend {backend}"))
            self._found.summary = f"Dynamo's graph is right, and the backend {backend} does not compute it."
        else:
            yield from self._search_rewrites(_Rewriting(whole, self._try, size), dynamo)

    def _search_rewrites(self, rewrites: _Rewriting, dynamo: Outcome) -> Steps[None]:
        tried = rewrites.outcomes
        if (yield from rewrites.verdict_after(0)) == Verdict.FAILS:
            self._name(CompilerStage.AUTOGRAD)
            self._found.summary = (
                "Dynamo's graph is right, but not what AOTAutograd makes of it, with no decomposition or pass."
            )
            return self._place(_first_lost(dynamo, tried[0]))
        count = yield from rewrites.first_with(Verdict.FAILS)
        if not rewrites.is_turn(count, Verdict.FAILS):
            self._found.summary = "A decomposition or a pass is to blame, but no one of them could be singled out."
            return self._place(_first_lost(dynamo, tried[count]))
        rewrite = rewrites.all[count - 1]
        self._name(rewrite.stage, rewrite.culprit)
        self._found.summary = f"The graph is right up to {rewrite.culprit.name}, and wrong after it."
        self._candidates += switches.against_pass(rewrite.within)
        lost, touched = _first_lost(tried[count - 1], tried[count]), _on_one_line(rewrite.touched)
        if rewrite.stage == CompilerStage.DECOMPOSITION:
            return self._place(touched or replace(lost or rewrite.touched[0], operator=rewrite.touched[0].operator))
        self._place(lost if lost and lost.line else touched or lost)

    def _search_kernels(self, wrong: WrongKernel | None) -> Steps[None]:
        """The graph is right as Inductor starts to lower it."""
        found = self._found
        if raised := next((each for each in self._first.of(Raised) if each.stage), None):
            self._name(raised.stage, raised.culprit)
            found.summary = f"Inductor raises during {raised.stage and raised.stage.value}."
            return self._place(_on_one_line(raised.origins))
        if not wrong and self._has_right_values() and self._finding.aspect in (Aspect.VALUES, Aspect.ASSERTION):
            right = self._first.of(RightKernels)
            if any(each.differs for each in right) and all(each.only_rounds for each in right):
                return self._name_rounding()
        suspects = self._name_kernel(wrong)
        if wrong and wrong.is_put_off:
            self._name(CompilerStage.LOWERING)
            found.summary = "Its loop is right, but the lowering puts it off until after a write to what it reads."
            return self._place(wrong.suspects[-1].origin)
        if wrong and wrong.badly_lowered:
            self._name(CompilerStage.LOWERING, wrong.badly_lowered.lowering)
            found.summary = f"The loops that {wrong.badly_lowered.lowering.name} makes mean another value than eager's."
            return self._place(wrong.badly_lowered.origin)
        yield from self._search_switches()
        culprit = yield from self._single_out(suspects, wrong)
        self._place(culprit.origin if culprit else _on_one_line([each.origin for each in suspects]))
        if found.stage:
            return
        if (wrong and wrong.loops_are_right and wrong.is_generated) or self._finding.kind in (
            Kind.COMPILE_ERROR,
            Kind.LINK_ERROR,
        ):
            self._name(CompilerStage.CODEGEN)
            found.summary = "The kernel's code is wrong, however it is scheduled and vectorised."
        elif wrong and culprit and not wrong.is_generated and culprit == wrong.suspects[-1]:
            self._name(CompilerStage.LOWERING, culprit.lowering)
            found.summary = f"What {culprit.lowering.name} calls in eager does not give the operator's value."
        elif culprit and not wrong and self._finding.kind == Kind.MISMATCH and self._has_right_values():
            self._name(CompilerStage.LOWERING, culprit.lowering)
            found.summary = f"Each kernel computes the right values, and it passes without {culprit.lowering.name}."
        else:
            found.summary = "The graph is right, and no setting of the scheduler or the code generator helps."
            found.unknown.append("The stage is lowering or codegen: the loops between them could not be checked.")

    def _has_right_values(self) -> bool:
        right = self._first.of(RightKernels)
        return bool(right) and all(each.all_compared for each in right)

    def _name_kernel(self, wrong: WrongKernel | None) -> Sequence[Suspect]:
        found, launches = self._found, self._first.of(Launched)
        if wrong:
            found.kernel, found.kernel_code, found.kernel_lines = wrong.kernel, wrong.code, wrong.lines
            found.difference = wrong.difference
            return wrong.suspects
        started = {each.kernel: each for each in launches if each.kernel}
        # One that never ended, or else the only one.
        running = launches[-1] if launches and launches[-1].kernel else None
        if known := running or (
            next(iter(started.values())) if len(started) == 1 and not self._has_right_values() else None
        ):
            found.kernel, found.kernel_code = known.kernel, known.code
        return list(
            {each.name: each for launch in ([running] if running else launches) for each in launch.suspects}.values()
        )

    def _search_switches(self) -> Steps[None]:
        found, on_cpu = self._found, self._question.device == "cpu"
        has_unusual_flags = any(each.has_unusual_flags for each in self._first.of(Circumstances))
        if has_unusual_flags and (yield from self._passes("the compiler's usual flags", usual_flags=True)):
            self._name(CompilerStage.TOOLCHAIN, Culprit("the compiler's flags"))
            found.summary = "The same code is right when it is built with Inductor's usual flags."
            self._candidates += switches.FLAGS
            return
        first, *rest = switches.of_codegen(on_cpu)
        switch = yield from self._first_cure([first])
        if not switch and (yield from self._passes("no fusion, reordering or buffer reuse", unscheduled=True)):
            switch = yield from self._first_cure(switches.SCHEDULING)
            self._name(CompilerStage.SCHEDULING, Culprit(switch or "fusion, reordering or buffer reuse"))
            found.summary = "Each operator is right alone, but not as the scheduler puts them together."
            return
        switch = switch or (yield from self._first_cure(rest))
        if (yield from self._is_toolchain(has_other_cure=bool(switch))) or not switch:
            return
        self._name(CompilerStage.CODEGEN, Culprit(switch))
        found.summary = f"The kernel is right without {switch}."

    def _first_cure(self, choices: Iterable[tuple[str, dict[str, Any]]]) -> Steps[str | None]:
        for name, settings in choices:
            if _exist(settings):
                verdict, outcome = yield from self._try(f"no {name}", settings=settings)
                if verdict == Verdict.PASSES:
                    self._cures += [switches.to_source(settings)] * _is_clean(outcome)
                    return name
        return None

    def _is_toolchain(self, has_other_cure: bool) -> Steps[bool]:
        """Code with undefined behaviour may be right by luck under another family of compilers."""
        peers = self._question.peers
        if has_other_cure and not any(peer.same_family for peer in peers):
            return False
        passing = []
        for at, peer in enumerate(peers[:_MOST_PEERS]):
            verdict, outcome = yield from self._try(f"the same code built by {peer.name}", peer=at)
            if verdict == Verdict.FAILS:
                return False
            passing += [(peer, _is_clean(outcome))] * (verdict == Verdict.PASSES)
        if not passing:
            if self._question.device == "cpu":
                self._found.unknown.append(
                    "No other compiler could try the same code, so the toolchain is not ruled out."
                )
            return False
        self._name(CompilerStage.TOOLCHAIN, Culprit(self._question.toolchain))
        self._found.summary = f"The same code is right when {' or '.join(peer.name for peer, _ in passing)} builds it."
        self._cures[:0] = [f"CXX={peer.compiler}" for peer, is_clean in passing if is_clean]
        return True

    def _single_out(self, suspects: Sequence[Suspect], wrong: WrongKernel | None) -> Steps[Suspect | None]:
        """The operator to blame among those of a kernel."""
        if not suspects or (wrong and (len(suspects) == 1 or self._found.stage == CompilerStage.SCHEDULING)):
            return next((each for each in reversed(suspects) if each.origin.line), suspects[-1] if suspects else None)
        names = tuple(each.name for each in suspects)
        if wrong:
            title = f"each of the kernel's {len(names)} operators in a loop of its own"
            _, outcome = yield from self._try(
                title, apart=names, watch_kernels=True, settings={"inplace_buffers": False}
            )
            for alone in outcome.notes.of(WrongKernel):
                if alone.suspects and alone.suspects[-1].name in names:
                    return alone.suspects[-1]

        def cures(count: int) -> Steps[bool]:
            return self._passes(
                f"eager's kernels for the last {count} of {len(names)} operators", in_eager=names[-count:]
            )

        return suspects[-(yield from _bisect(len(names), cures))] if (yield from cures(len(names))) else None

    # The answer.

    def _name(self, stage: CompilerStage | None, culprit: Culprit | None = None) -> None:
        self._found.stage, self._found.culprit = stage, culprit

    def _place(self, origin: Origin | None) -> None:
        if origin:
            self._found.operator_name = origin.operator or None
            self._found.source, self._found.backward = origin.line, origin.backward

    def _fill_gaps(self) -> None:
        found = self._found
        found.unknown += [
            f"The kernel: assay failed as it compared them. {each.trouble}"
            for each in self._first.of(RightKernels)
            if each.trouble
        ]
        if found.rounding:
            return
        if not found.source:
            only = _on_one_line([origin for graph in self._first.of(Captured) for origin in graph.operators])
            found.source = only.line if only else None
            found.operator_name = found.operator_name or (only and only.operator) or None
        if not found.source:
            found.unknown.append("The line: no value or operator could be traced to one line of yours.")

    def _find_workaround(self) -> Steps[None]:
        found = self._found
        for text, changes in self._workarounds() if not self._cures else ():
            verdict, outcome = yield from self._try(f"the workaround {text}", **changes)
            if verdict == Verdict.PASSES and _is_clean(outcome):
                self._cures.append(text)
                break
        found.workaround = next(iter(self._cures), None)
        if not found.workaround and not found.rounding:
            found.unknown.append("A workaround: none that was tried makes the test pass.")

    def _workarounds(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """The narrowest first."""
        for settings in filter(_exist, self._candidates):
            yield switches.to_source(settings), {"settings": settings, "caches": True}
        if (line := self._found.source) and not line.function.startswith("<"):
            yield f"@torch.compiler.disable on {line.function} in {line.file}, without fullgraph", {"excluded": line}
        if self._found.stage not in (None, CompilerStage.DYNAMO):
            yield 'torch.compile(..., backend="eager")', {"level": Level.DYNAMO}


def _is_alike(finding: Finding, wanted: Finding) -> bool:
    if finding.kind != wanted.kind or wanted.aspect not in (None, finding.aspect):
        return False
    has_no_gist = wanted.signal or wanted.kind == Kind.RECOMPILES
    if has_no_gist or (wanted.kind == Kind.MISMATCH and wanted.aspect != Aspect.ASSERTION):
        return bool(finding.signal) == bool(wanted.signal)
    ours, theirs = (re.sub(r"\d+", "", each.message) for each in (finding, wanted))
    # Each stage wraps an exception in one of its own, and then only the end of the message stays.
    return (finding.error == wanted.error and ours[:60] == theirs[:60]) or ours[-30:] == theirs[-30:]


def _is_clean(outcome: Outcome) -> bool:
    return all(finding.kind in _ABOUT_DYNAMIC_CODE for finding in outcome.findings)


def _exist(settings: dict[str, Any]) -> bool:
    return settings.keys() <= set(compiler.setting_names())


def _is(steps: Steps[Verdict], verdict: Verdict) -> Steps[bool]:
    return (yield from steps) == verdict


def _bisect(count: int, holds: Callable[[int], Steps[bool]]) -> Steps[int]:
    """The least number from 1 on for which it holds, given that it does for `count`."""
    low, high = 0, max(1, count)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if (yield from holds(middle)) else (middle, high)
    return high


def _first_lost(right: Outcome, wrong: Outcome) -> Origin | None:
    return traces.first_lost(right.notes.of(traces.Traced), wrong.notes.of(traces.Traced))


def _on_one_line(origins: Sequence[Origin]) -> Origin | None:
    """What all of them that have a line agree on."""
    placed = [origin for origin in origins if origin.line]
    if len({(origin.line.file, origin.line.line) for origin in placed if origin.line}) != 1:
        return None
    return placed[-1] if len({origin.operator for origin in placed}) == 1 else replace(placed[-1], operator="")


def _first_difference(graphs: Sequence[Captured], size: str) -> Origin | None:
    """The first operator in which the failing call's graph differs from the earlier graph that is most like it."""
    at = max((at for at, graph in enumerate(graphs) if graph.size == size), default=0)

    def in_common(earlier: Captured) -> int:
        pairs = enumerate(zip(graphs[at].calls, earlier.calls, strict=False))
        return next((place for place, (ours, theirs) in pairs if ours != theirs), len(earlier.calls))

    place = max(map(in_common, graphs[:at]), default=None)
    return graphs[at].operators[place] if place is not None and place < len(graphs[at].operators) else None
