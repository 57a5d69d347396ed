"""Takes one program through eager, the code generator and the comparison.

    result = check(Program(torch.sin, [Call("n=5", (torch.randn(5),))]))

It needs PyTorch, but no assay process. It prints nothing, and leaves PyTorch's settings as it found them.
"""

import contextlib
import dataclasses
import difflib
import functools
from collections.abc import Iterator

from assay.backends.device_faults import ContextLost, DeviceFault
from assay.backends.inductor import Compiled, InductorBackend
from assay.compare.comparison import compare
from assay.compare.differences import Verdict
from assay.compare.draws import Draws, watch_draws
from assay.compare.snapshot import NoGradient, Snapshot, largest_defined, take_snapshot
from assay.inputs.probing import calls_trusting_operator, survives
from assay.inputs.resizing import constant_dimensions, derive_calls
from assay.inputs.seeding import Generators, seed_generators
from assay.inputs.stress import HarderCalls
from assay.inputs.undefined import Undefined
from assay.model.errors import CaseError, KernelUnavailable, NeedsCompile, OutOfMemory, summarise
from assay.model.program import Call, Options, Program
from assay.model.recorder import Recorder
from assay.model.result import Aspect, Compared, Dynamic, Finding, Kind, Result, Stage, Unchecked
from assay.pytorch import compiler, shapes, triton

_MISMATCHES_PER_CALL = 3
_STRESS_FAILURES = 3
# These are wrong also where the values have no one right result. A shape may follow from the values.
_WHATEVER_THE_VALUES = (Aspect.DTYPE, Aspect.STRIDES, Aspect.ALIASING, Aspect.REQUIRES_GRAD)


def check(program: Program, backend: InductorBackend | None = None, options: Options | None = None) -> Result:
    """Compiles the program, and compares each call with eager. By default Inductor builds the kernels."""
    backend, result = backend or InductorBackend(), Result()
    with backend.recorder.also_to(result.add), reporting_early_ends(backend.recorder):
        Check(program, backend, options or Options()).finish()
        backend.confirm_refutations()
    return result


@contextlib.contextmanager
def reporting_early_ends(recorder: Recorder) -> Iterator[None]:
    """Stops the exceptions by which a `Check` ends early, and records what is not yet recorded."""
    try:
        yield
    except (KernelUnavailable, ContextLost):
        pass
    except CaseError as error:
        recorder.fail(Kind.CASE_ERROR, str(error), error.size, error.__cause__)


class Check:
    """`check` in steps, for a caller that compiles the kernels of many programs between them.

    The steps are eager (the constructor), `generate_code` and `finish`. What they find goes to the backend's recorder.
    """

    def __init__(
        self, program: Program, backend: InductorBackend, options: Options, compiled: Compiled | None = None
    ) -> None:
        """Runs eager at every size, and raises a CaseError if it does not do as the program says.

        Args:
            compiled: the subject, where it has options of its own or has been called before.
        """
        _check_settings(program)
        if options.static:
            program = dataclasses.replace(program, dynamic=False, derive_shapes=False)
        self._program = program = backend.adapt(program)
        self._backend = backend
        self._recorder = backend.recorder
        self._options = options
        self._draws_randomly = False
        self._expected = [self._run_eager(call) for call in program.calls]
        self._compiled = compiled or backend.compile(
            program.subject, {"dynamic": program.dynamic, "fullgraph": program.fullgraph}
        )
        self._has_tried_codegen = False
        self._has_code = False
        self._shapes: shapes.SymbolicShapes | None = None
        self._failures = 0
        self._left_out = 0
        if program.dynamic:
            self._recorder.add(Dynamic())

    @property
    def has_code(self) -> bool:
        """Whether `generate_code` has got through every call."""
        return self._has_code

    def generate_code(self) -> None:
        """Derives further shapes if the program asks for them, and makes a dry run of each call."""
        if self._has_tried_codegen:
            return
        self._has_tried_codegen = True
        if self._program.derive_shapes:
            self._derive_shapes()
        elif dry_run := self._dry_run():
            with dry_run:
                self._compile_calls()

    def finish(self) -> None:
        """Runs the compiled code at every size, and records each way in which it differs from eager."""
        self.generate_code()
        with self._compiling():
            for call, expected in zip(self._program.calls, self._expected, strict=True):
                if not self._check_call(call, expected):
                    return
            if self._options.stress and not self._failures:
                self._stress()

    @contextlib.contextmanager
    def _compiling(self) -> Iterator[None]:
        with self._backend.hooked(), compiler.patched(self._program.config):
            yield

    def _dry_run(self) -> contextlib.AbstractContextManager[None] | None:
        return self._backend.dry_run(self._program) if self._options.dry_run else None

    def _compile_calls(self) -> None:
        self._has_code = False
        with self._compiling():
            for call in (call for call in self._program.calls if not call.optional):
                # An error may come from the zeros of a dry run. If it is real, `finish` meets it again.
                try:
                    self._run_compiled(call)
                except Exception as error:
                    if compiler.is_codegen_error(error):
                        return
        self._has_code = True

    def _derive_shapes(self) -> None:
        """Only a compilation shows which dimensions are symbolic."""
        program = self._program
        self._backend.traced_inputs = []
        with self._dry_run() or contextlib.nullcontext(), self._recorder.also_to((heard := Result()).add):
            self._compile_calls()
        if not self._has_code:
            return
        is_risky = program.device == "cpu" and any(calls_trusting_operator(graph.code) for graph in heard.graphs)

        def run_eager(call: Call) -> Snapshot | BaseException:
            if is_risky and not survives(lambda: take_snapshot(program, call)):
                raise CaseError("eager does not survive this shape", call.size)
            return self._run_eager(call)

        self._shapes = shapes.read_shapes(self._backend.traced_inputs)
        if constants := constant_dimensions(program.calls[0], self._shapes):
            self._recorder.note(f"specialised to a constant: {', '.join(constants)}")
        derived = derive_calls(program.calls[0], self._shapes, run_eager, program.seed)
        if not derived:
            self._recorder.note(f"no further shape could be derived from {program.calls[0].size}")
            return
        self._program = dataclasses.replace(program, calls=program.calls + [call for call, _ in derived])
        self._expected += [expected for _, expected in derived]
        if dry_run := self._dry_run():
            with dry_run:
                self._compile_calls()

    def _stress(self) -> None:
        program = self._program
        if program.raises:
            self._recorder.note("it was not stressed, as it raises")
            return

        def run_eager(call: Call) -> tuple[int, Snapshot]:
            return largest_defined(program, call), take_snapshot(program, call)

        harder = HarderCalls(program, self._shapes, run_eager, self._recorder)
        for call, expected in harder:
            if not self._check_call(call, expected) or self._failures >= _STRESS_FAILURES:
                break
        self._recorder.note(harder.summary(self._left_out))

    def _check_call(self, call: Call, expected: Snapshot | BaseException) -> bool:
        """Returns whether the next call is worth a try."""
        if self._options.capture:
            self._options.capture(self._program, call)
            return True
        try:
            actual = self._run_compiled(call)
        except NeedsCompile:
            self._left_out += 1
        except Exception as error:
            if self._program.reraises and call is self._program.calls[0] and not isinstance(error, CaseError):
                raise
            return self._judge_error(call, error, expected)
        else:
            self._judge_values(call, actual, expected)
        return True

    def _run_eager(self, call: Call) -> Snapshot | BaseException:
        program = self._program
        self._recorder.enter(Stage.EAGER, call.size)
        try:
            seen = self._backend.faults.take_step(program, lambda: take_snapshot(program, call))
        except CaseError:
            raise
        except Exception as error:
            if self._expects(error):
                return error
            raise CaseError(f"eager raised {summarise(error)}", call.size) from error
        if program.raises:
            raise CaseError("the case expects an error, but eager raised none", call.size)
        after = Generators.now(program.device)
        seed_generators(program.seed, program.device)
        self._draws_randomly |= bool(after.moved(Generators.now(program.device)))
        return seen

    def _run_compiled(self, call: Call) -> Snapshot:
        self._recorder.enter(Stage.RUN if self._has_code else Stage.CODEGEN, call.size)
        guards = len(self._compiled.failed_guards())
        is_last = call is self._program.calls[-1]
        try:
            with (
                compiler.only_known_graphs() if call.optional else contextlib.nullcontext(),
                compiler.uncounted() if call.invented else contextlib.nullcontext(),
            ):
                return self._backend.faults.take_step(
                    self._program,
                    lambda: self._snapshot_compiled(call, self._program.seed),
                    goes_on=lambda fault: self._expects(fault) and not is_last,
                )
        except DeviceFault as fault:
            if not self._expects(fault):
                self._recorder.fail(Kind.CRASH, f"compiled code made the device fault: {fault}", call.size, fault)
                raise ContextLost from fault
            self._recorder.note("a device-side assert ends its worker, so each size was compiled and run in a new one")
            raise
        finally:
            failed = self._compiled.failed_guards()[guards:]
            if len(failed) > call.outgrows_first and self._program.dynamic and not call.optional:
                message = f"compiled again, as a guard failed: {failed[0].splitlines()[0].split('  #')[0]}"
                self._recorder.add(Finding(Kind.RECOMPILES, message[:400], call.size, "\n".join(failed)))

    def _snapshot_compiled(self, call: Call, seed: int) -> Snapshot:
        seed_generators(seed, self._program.device)
        with watch_draws(self._program.device) if self._draws_randomly else contextlib.nullcontext() as draws:
            actual = take_snapshot(self._program, call, self._compiled.call, seeded=False)
        actual.draws = draws or Draws(start := self._seeded(seed), start)
        return actual

    def _seeded(self, seed: int) -> Generators:
        seed_generators(seed, self._program.device)
        return Generators.now(self._program.device)

    def _expects(self, error: Exception) -> bool:
        """An assert is a kernel's only way to raise, so it stands for any error. No other fault does."""
        if isinstance(error, DeviceFault):
            return bool(self._program.raises) and error.is_assert
        return isinstance(error, self._program.raises or ())

    def _judge_values(self, call: Call, actual: Snapshot, expected: Snapshot | BaseException) -> None:
        self._recorder.enter(Stage.COMPARE, call.size)
        if isinstance(expected, BaseException):
            message = f"compiled code raised nothing, but eager raised {summarise(expected)}"
            self._recorder.fail(Kind.MISMATCH, message, call.size, aspect=Aspect.ERROR)
        else:
            verdict = self._compare(call, actual, expected)
            certain = [each for each in verdict.findings if each.aspect in _WHATEVER_THE_VALUES]
            if len(certain) < len(verdict.findings) and (place := self._left_open(call)):
                verdict = Verdict(certain, [Unchecked(f"the results at {call.size}", place)], compared=False)
            self._failures += bool(verdict.findings)
            for finding in _first_of_each_aspect(verdict.findings):
                self._recorder.add(dataclasses.replace(finding, size=call.size))
            for item in verdict.unchecked:
                self._recorder.add(item)
            for note in verdict.notes:
                self._recorder.note(note)
            if not verdict.compared and not verdict.findings:
                return
        self._recorder.add(Compared(call.size))

    def _left_open(self, call: Call) -> str:
        """Why a derived call has more than one right result. It takes an eager run, so only a failure asks."""
        if not (call.invented and self._program.derive_shapes):
            return ""
        try:
            largest_defined(self._program, call)
        except Undefined as place:
            return f"assay's values met what eager leaves open, {place}"
        except Exception:  # Not every subject runs under a mode, or on the CPU.
            pass
        return ""

    def _compare(self, call: Call, actual: Snapshot, expected: Snapshot) -> Verdict:
        program = self._program
        run_eager = functools.partial(take_snapshot, program, call, seeded=False)
        if not self._draws_randomly:
            return compare(program, actual, run_eager, expected=expected, invented=call.invented)

        def run_compiled() -> Snapshot:
            self._recorder.advance(Stage.RUN)
            seen = take_snapshot(program, call, self._compiled.call, seeded=False)
            self._recorder.advance(Stage.COMPARE)
            return seen

        is_last_given = call is next((each for each in reversed(program.calls) if not each.invented), program.calls[0])
        verdict = compare(
            program, actual, run_eager, invented=call.invented, run_compiled=run_compiled if is_last_given else None
        )
        if is_last_given and not verdict.findings:
            # With another seed, so that numbers which were fixed at compile time show.
            self._recorder.advance(Stage.RUN)
            again = self._snapshot_compiled(call, program.seed + 1)
            self._recorder.advance(Stage.COMPARE)
            verdict.findings += compare(program, again, run_eager).findings
        return verdict

    def _judge_error(self, call: Call, error: Exception, expected: Snapshot | BaseException) -> bool:
        """Returns whether the next size is worth a try."""
        in_codegen = compiler.is_codegen_error(error)
        if (
            isinstance(expected, BaseException)
            and self._expects(error)
            and (not in_codegen or compiler.is_traced_error(error, expected))
        ):
            self._recorder.add(Compared(call.size, refused=in_codegen))
        elif in_codegen:
            report_codegen_error(self._recorder, error, call.size)
            return False
        elif isinstance(error, OutOfMemory):
            raise error
        elif isinstance(error, NoGradient):
            message = "no compiled output requires a gradient, but one of eager's does"
            self._recorder.fail(Kind.MISMATCH, message, call.size, aspect=Aspect.REQUIRES_GRAD)
        else:
            self._failures += 1
            self._recorder.fail(Kind.CRASH, f"compiled code raised {summarise(error)}", call.size, error)
        return True


def report_codegen_error(recorder: Recorder, error: Exception, size: str = "") -> None:
    if refusal := triton.refusal(error):
        recorder.fail(Kind.COMPILE_ERROR, refusal, size, error)
    else:
        recorder.fail(Kind.CODEGEN_ERROR, summarise(error), size, error)


def _first_of_each_aspect(findings: list[Finding]) -> list[Finding]:
    aspects = [finding.aspect for finding in findings]
    return [each for at, each in enumerate(findings) if at < _MISMATCHES_PER_CALL or aspects.index(each.aspect) == at]


def _check_settings(program: Program) -> None:
    if program.config and (unknown := program.config.keys() - set(known := compiler.setting_names())):
        name = min(unknown)
        hint = "".join(f"; did you mean {guess!r}?" for guess in difflib.get_close_matches(name, known, 1))
        raise CaseError(f"config names {name!r}, which is not a setting of this PyTorch{hint}")
