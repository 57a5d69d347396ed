"""Makes a program's compiled calls as they are, and has eager judge those that are picked."""

import collections
import contextlib
import dataclasses
import functools
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from assay.compare.differences import Verdict
from assay.compare.draws import Draws, watch_draws
from assay.compare.snapshot import snapshot_of
from assay.model.errors import format_traceback, summarise
from assay.model.result import Aspect, Compared, Dynamic, Finding, Kind, Stage
from assay.protocol import messages
from assay.pytorch import backward, compiler, interception, surroundings, triton
from assay.pytorch.interception import Arguments, Entry, Interception, Keywords
from assay.shadow.confinement import Confinement, Unrepeatable
from assay.shadow.forking import Fork
from assay.shadow.reference import Question, Raised, Reference, Returned, Save, WentBackward, outputs_of
from assay.shadow.sampling import Signature, signature_of
from assay.shadow.watched import WatchedTest

_FINDINGS_PER_CALL = 3
# After so many, a test has said what it has to say.
_MOST_FAILED_CALLS = 3
# A table may expect these, and the values of later calls and the gradients are then still worth a check.
_BESIDE_THE_VALUES = (Aspect.STRIDES, Aspect.ALIASING, Aspect.REQUIRES_GRAD)
# Each call that waits for its backward pass keeps a fork, or a copy of its tensors.
_MOST_WAITING = 32
_MOST_WAITING_BYTES = 2**28
_SECONDS_FOR_A_CALL = 2
_SECONDS_FOR_A_CHECK = 300


class _Thread(threading.local):
    call: "_Call | None" = None


class CallChecker:
    """Nothing that goes wrong in a check reaches the program: the call is then listed as not compared."""

    def __init__(
        self,
        settings: messages.ShadowSettings,
        hooks: Interception,
        folder: str,
        on_backward: Callable[[WatchedTest], None],
    ) -> None:
        """`folder` is where failing calls are saved, if anywhere."""
        self.settings = settings
        self.interception = hooks
        self.folder = folder
        self.on_backward = on_backward
        self.confinement = Confinement()
        self._thread = _Thread()
        self.enter_fork()

    def enter_fork(self) -> None:
        self.turns = _Turns()
        self._waiting: collections.deque[weakref.ref[_Gradients]] = collections.deque(maxlen=4 * _MOST_WAITING)
        self.in_backward: list[_Gradients] = []
        """Held, as the graph of a pass inside another one is gone before the outer pass ends."""

    def call(
        self, test: WatchedTest, entry: Entry, compiled: Callable[..., Any], args: Arguments, kwargs: Keywords
    ) -> Any:
        call = self._thread.call = _Call(self, test, entry, args, kwargs)
        try:
            with call.under_way():
                returned = compiled(*args, **kwargs)
        except Exception as error:
            call.end(error=error)
            raise
        else:
            call.end(returned)
            return returned
        finally:
            self._thread.call = None
            call.close()

    def compiling(self, nothing_has_run: bool) -> None:
        if call := self._thread.call:
            call.compiling(nothing_has_run)

    def recompiled(self, guard: str) -> None:
        if call := self._thread.call:
            call.failed_guard = call.failed_guard or guard

    def keep_waiting(self, new: "_Gradients") -> None:
        """The oldest gives way if many wait, or if several hold copies of the same large parameters."""
        alive = [each for weak in list(self._waiting) if (each := weak()) and each.copies]
        alike = [each for each in alive if each.copies & new.copies]
        if len(alive) >= _MOST_WAITING:
            alive[0].give_up()
        elif len(alike) > 1 and sum(size for each in alike for _, size in each.copies) > _MOST_WAITING_BYTES:
            alike[0].give_up()
        self._waiting.append(weakref.ref(new))

    def backward_ended(self, to_all_leaves: bool) -> None:
        if call := self._thread.call:
            call.went_backward = True
        # One whose pass raised is never over, and in the end gives way.
        for gradients in [each for each in self.in_backward if each.watch.is_over or not each.copies]:
            with contextlib.suppress(ValueError):  # Another thread has taken it.
                self.in_backward.remove(gradients)
                gradients.judge(to_all_leaves)


class _Turns:
    """Threads take turns at checks, as eager needs a state that nothing else changes. No wait is for ever."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self.is_busy = False
        """The thread whose turn it is compiles or compares, and so waits for no other."""
        self.calls: set[_Call] = set()
        self.not_rewound = threading.Event()
        self.not_rewound.set()

    def take(self) -> Callable[[], None]:
        """Returns what ends the turn."""
        deadline = time.monotonic() + _SECONDS_FOR_A_CHECK
        while not self._lock.acquire(timeout=_SECONDS_FOR_A_CALL):
            if not self.is_busy or time.monotonic() > deadline:
                raise Unrepeatable("another thread was in a compiled call")
        return self._end

    def _end(self) -> None:
        self.is_busy = False
        self._lock.release()

    def enter(self, call: "_Call") -> None:
        self.not_rewound.wait(_SECONDS_FOR_A_CHECK)
        self.calls.add(call)
        if len(self.calls) > 1:
            for each in list(self.calls):
                each.had_company = True


def can_fork(reference: Reference) -> bool:
    """A GPU's context does not survive a fork."""
    needs_autograd = reference.program.grad_enabled and reference.sources
    return reference.program.device == "cpu" and (not needs_autograd or surroundings.autograd_survives_fork())


class _Eager:
    """A `Reference`, in a fork where that is possible."""

    def __init__(self, checker: CallChecker, test: WatchedTest, reference: Reference) -> None:
        self.reference = reference
        self._checker = checker
        self._test = test
        self.fork = Fork(reference.answer, reference.state.restore) if can_fork(reference) else None

    def ask(self, question: Question) -> Any:
        start = time.monotonic()
        try:
            return self._ask(question)
        finally:
            self._test.sampler.seconds_spent += time.monotonic() - start

    def _ask(self, question: Question) -> Any:
        turns = self._checker.turns
        turns.is_busy = True
        if self.fork:
            return self.fork.ask(question)
        turns.not_rewound.clear()
        try:
            if any(call.thread != threading.get_ident() for call in list(turns.calls)):
                raise Unrepeatable("another thread was in a compiled call")
            with self.reference.rewound():
                return self.reference.answer(question)
        finally:
            turns.not_rewound.set()

    def report(self, verdict: Verdict, number: int, dynamic: bool, of_gradients: bool = False) -> None:
        test = self._test
        for item in verdict.unchecked:
            test.leave_unchecked(item.what, item.why)
        for note in verdict.notes:
            test.note(note)
        is_first = not test.failed_aspects
        news = [each for each in verdict.findings if each.aspect not in test.failed_aspects or _is_grave(each)]
        test.failed_aspects.update(each.aspect for each in news[:_FINDINGS_PER_CALL])
        for finding in news[:_FINDINGS_PER_CALL]:
            message = f"{finding.message} (call {number})" if number > 1 else finding.message
            test.recorder.add(dataclasses.replace(finding, message=message, size=self.reference.size))
        is_wrong = any(map(_is_grave, verdict.findings))
        test.failed_calls += is_wrong
        if (verdict.findings and is_first) or (is_wrong and test.failed_calls == 1):
            self.save(dynamic, of_gradients)

    def save(self, dynamic: bool, with_gradients: bool = False) -> None:
        test, folder = self._test, self._checker.folder
        if folder and test.subject:
            try:
                dtype = "float32" if self._checker.settings.runner == messages.Runner.PYTEST else test.subject.dtype
                test.channel.send(messages.SavedCall(self.ask(Save(folder, test.name, dtype, with_gradients, dynamic))))
            except (Unrepeatable, Exception) as error:
                test.note(f"the call could not be saved: {error}")

    def close(self) -> None:
        if self.fork:
            self.fork.close()


@contextlib.contextmanager
def _excusing(test: WatchedTest, what: str) -> Iterator[None]:
    try:
        yield
    except Unrepeatable as error:
        test.leave_unchecked(what, str(error))
    except Exception as error:
        test.leave_unchecked(what, f"assay failed with {summarise(error)}")


class _Call:
    def __init__(
        self, checker: CallChecker, test: WatchedTest, entry: Entry, args: Arguments, kwargs: Keywords
    ) -> None:
        self._checker = checker
        self._test = test
        self._entry = entry
        self._args, self._kwargs = args, kwargs
        self.thread = threading.get_ident()
        self.had_company = False
        self.went_backward = False
        self.failed_guard = ""
        self._number = 0
        self._signature = Signature(0, 0)
        self._was_picked = False
        self._eager: _Eager | None = None
        self._during = contextlib.ExitStack()
        self._until_closed = contextlib.ExitStack()

    @contextlib.contextmanager
    def under_way(self) -> Iterator[None]:
        test = self._test
        with contextlib.suppress(Exception):  # A tensor of a strange kind.
            self._signature = signature_of(self._entry.subject, self._args, self._kwargs)
        is_wanted = test.sampler.wants(self._signature) or self._checker.settings.every_call
        self._number = test.sampler.calls
        test.count_call(at_once=is_wanted)
        with self._during:
            if is_wanted:
                self._begin()
            self._checker.turns.enter(self)
            yield

    def compiling(self, nothing_has_run: bool) -> None:
        """A new graph is worth a check, and that can still begin if the call has changed nothing yet."""
        self._test.recorder.advance(Stage.CODEGEN)
        if not self._was_picked and nothing_has_run and not surroundings.has_pre_hooks(self._entry.subject):
            self._begin()
        elif not self._was_picked:
            self._test.sampler.want_next()
            self._test.leave_unchecked("a call with a new graph", "the graph was made in the middle of the call")
        self._checker.turns.is_busy |= self._eager is not None

    def _begin(self) -> None:
        self._was_picked = True
        checker, test, entry = self._checker, self._test, self._entry
        if test.failed_calls >= _MOST_FAILED_CALLS:
            test.leave_unchecked("later calls", "three calls had failed")
            return
        with _excusing(test, "a call"):
            if obstacle := entry.obstacle or surroundings.why_uncheckable():
                raise Unrepeatable(obstacle)
            self._until_closed.callback(checker.turns.take())
            device = surroundings.device_in_use()
            reference = Reference(entry, self._args, self._kwargs, device, checker.interception, checker.confinement)
            self._edges = [backward.edge_of(each.value) for each in reference.tensors]
            self._source_edges = {name: backward.edge_of(source) for name, source in reference.sources.items()}
            self._collectives = surroundings.count_collectives()
            self._first_node = backward.next_node_number()
            eager = _Eager(checker, test, reference)
            self._draws: Draws = self._during.enter_context(watch_draws(device))
            self._eager = eager
            test.recorder.enter(Stage.RUN, reference.size)

    def end(self, returned: Any = None, error: Exception | None = None) -> None:
        test = self._test
        self._checker.turns.calls.discard(self)
        if not (self._was_picked or error) or (error and backward.ends_recomputation(error)):
            return
        with _excusing(test, "a call"):
            test.describe_toolchain()
            if error and interception.is_refusal(error) and self._checker.settings.runner != messages.Runner.SCRIPT:
                # The program may be testing for that, or have another way.
                raise Unrepeatable(f"Dynamo refused it with {summarise(error)}")
            if self._eager:
                test.recorder.advance(Stage.COMPARE)
                self._judge(self._eager, returned, error)

    def close(self) -> None:
        self._checker.turns.calls.discard(self)
        self._until_closed.close()
        if self._eager:
            self._eager.close()
        self._test.leave_call()

    @property
    def _is_dynamic(self) -> bool:
        asked = self._entry.options.get("dynamic")
        return bool(asked) or (asked is None and self._test.sampler.has_other_sizes(self._signature))

    def _judge(self, eager: _Eager, returned: Any, error: Exception | None) -> None:
        test, reference = self._test, eager.reference
        edges = zip(reference.tensors, self._edges, strict=True)
        changed = [before for each, before in edges if backward.edge_of(each.value) != before]
        self._refuse_if_unrepeatable(eager, bool(changed))
        verdict: Verdict = eager.ask(
            Raised(_finding_of(error), self._draws) if error else self._describe(eager, returned)
        )
        if self.had_company and any(each.aspect == Aspect.STATE for each in verdict.findings):
            raise Unrepeatable("another thread changed its state meanwhile")
        self._check_dynamic_code(eager)
        if verdict.compared and not (error and verdict.findings):
            test.recorder.add(Compared(reference.size, refused=bool(error and compiler.is_codegen_error(error))))
        eager.report(verdict, self._number, self._is_dynamic)
        if not (error or any(map(_is_grave, verdict.findings)) or self._entry.exported) and reference.sources:
            with _excusing(test, "the gradients of a call"):
                self._wait_for_backward(eager, returned, any(isinstance(edge, int) for edge in changed))

    def _refuse_if_unrepeatable(self, eager: _Eager, changed_history: bool) -> None:
        if surroundings.count_collectives() != self._collectives:
            raise Unrepeatable("it communicates with other ranks")
        if eager.fork and surroundings.device_in_use() != "cpu":
            self._test.sampler.want_next()
            raise Unrepeatable("it was the first to use the GPU")
        if eager.fork:
            return
        if self.had_company:
            self._test.sampler.want_next()
            raise Unrepeatable("another thread was in a compiled call")
        if changed_history or (self.went_backward and any(isinstance(edge, tuple) for edge in self._edges)):
            raise Unrepeatable("it changes autograd's record of an earlier tensor, which cannot be undone")

    def _describe(self, eager: _Eager, returned: Any) -> Returned:
        actual = snapshot_of(returned, eager.reference.state, draws=self._draws)
        known = {name: id(actual.values.pop(name)) for name in actual.untouched} if eager.fork else {}
        return Returned(actual, known)

    def _check_dynamic_code(self, eager: _Eager) -> None:
        """Under `assay run`, a script that asks for dynamic shapes is held to them."""
        test = self._test
        if self._checker.settings.runner != messages.Runner.SCRIPT or self._entry.exported:
            return
        if self._entry.options.get("dynamic"):
            test.recorder.add(Dynamic())
            if self._number == 1:
                eager.save(dynamic=True)
            elif self.failed_guard and test.sampler.has_other_sizes(self._signature, of_its_kind=True):
                message = f"compiled again, as a guard failed: {self.failed_guard}"
                test.recorder.add(Finding(Kind.RECOMPILES, message, eager.reference.size, self.failed_guard))

    def _wait_for_backward(self, eager: _Eager, returned: Any, leaf_has_history: bool) -> None:
        outputs = outputs_of(returned, eager.reference.program.subject, self._args, self._kwargs)
        if not outputs:
            return
        if not backward.can_be_watched():
            raise Unrepeatable("compiled autograd takes them")
        if leaf_has_history:
            raise Unrepeatable("it writes a result that needs them into an earlier tensor")
        gradients = _Gradients(self._checker, self._test, eager, self._number, self._is_dynamic)
        gradients.watch.follow(outputs, self._source_edges, self._first_node, gradients.begin)
        self._eager = None
        self._checker.keep_waiting(gradients)


class _Gradients:
    """A call that waits for the program's backward pass. It lives as long as the call's graph does."""

    def __init__(self, checker: CallChecker, test: WatchedTest, eager: _Eager, number: int, dynamic: bool) -> None:
        self._checker = checker
        self._test = test
        self._eager: _Eager | None = eager
        self._number = number
        self._dynamic = dynamic
        self.watch = backward.BackwardWatch()
        self.copies = {(id(each), each.numel() * each.element_size()) for each in eager.reference.sources.values()}
        """The sources of which it holds the old values, with their bytes."""

    def begin(self) -> None:
        self._checker.on_backward(self._test)
        if self._eager:
            self._checker.in_backward.append(self)
            self._test.recorder.enter(Stage.RUN, self._eager.reference.size)
        else:
            self._test.leave_unchecked("the gradients of a call", "too many calls waited for theirs")

    def give_up(self) -> None:
        if self._eager:
            self._eager.close()
        self._eager, self.copies = None, set()
        self.watch.stop()

    def judge(self, to_all_leaves: bool) -> None:
        test, watch, eager = self._test, self.watch, self._eager
        with _excusing(test, "the gradients of a call"), contextlib.ExitStack() as stack:
            stack.callback(test.leave_call)
            stack.callback(self.give_up)
            if eager is None or test.failed_calls >= _MOST_FAILED_CALLS:
                return
            if watch.obstacle:
                raise Unrepeatable(watch.obstacle)
            names = eager.reference.sources.keys() if to_all_leaves else watch.wanted
            if watch.cotangents and names:
                stack.callback(self._checker.turns.take())
                test.recorder.advance(Stage.COMPARE)
                gradients = {name: watch.gradients.get(name) for name in eager.reference.sources if name in names}
                verdict = eager.ask(WentBackward(watch.cotangents, gradients, surroundings.Autocast.now()))
                test.note("gradients were compared, as the program's own backward pass gave them")
                eager.report(verdict, self._number, self._dynamic, of_gradients=True)


def _is_grave(finding: Finding) -> bool:
    return finding.aspect not in _BESIDE_THE_VALUES


def _finding_of(error: Exception) -> Finding:
    """For an error of compiled code that eager does not have."""
    make = functools.partial(Finding, detail=format_traceback(error), error=type(error).__name__)
    if not compiler.is_codegen_error(error):
        return make(Kind.MISMATCH, f"compiled code raised {summarise(error)}, but eager does not", aspect=Aspect.ERROR)
    refusal = triton.refusal(error)
    return make(
        Kind.COMPILE_ERROR if refusal or interception.is_compiler_error(error) else Kind.CODEGEN_ERROR,
        refusal or summarise(error),
    )
