"""Takes one program through eager, the code generator and the comparison."""

import contextlib
import dataclasses
import difflib
from collections.abc import Callable
from typing import ClassVar

import torch

from assay import events, stress, wrappers
from assay.adapter import compiler, shapes, triton
from assay.comparison import compare
from assay.device_context import ContextLost, DeviceFault, take_step
from assay.errors import CaseError, NeedsCompile, summarise
from assay.execution import Observation, observe, seed_generators
from assay.kernels import Loader
from assay.program import Call, Program
from assay.resizing import derive_calls
from assay.second_opinions import SecondOpinions

_MISMATCHES_PER_CALL = 3
_STRESS_FAILURES = 3


class Trial:
    onlooker: ClassVar[Callable[[Program, Call], None] | None] = None
    """If set, it gets each call, and none is compiled."""

    def __init__(self, program: Program, loader: Loader, compiled: wrappers.Compiled | None = None) -> None:
        """Runs eager at every size, and raises a CaseError if it does not do as the case says.

        Args:
            compiled: the subject, where it has options of its own or has been called before.
        """
        _check_settings(program)
        self._program = program = wrappers.adapt(program)
        self._loader = loader
        self._draws_randomly = False
        self._expected = [self._run_eager(call) for call in program.calls]
        self._compiled = compiled or wrappers.compile_subject(
            program.subject, {"dynamic": program.dynamic, "fullgraph": program.fullgraph}, loader
        )
        self._rehearsed = False
        self._shapes: shapes.SymbolicShapes | None = None
        self._failures = 0
        self._left_out = 0
        if program.dynamic:
            events.send("dynamic")

    def derive_sizes(self) -> None:
        """Adds calls with other shapes to a program of one call, and says so if there are none to add."""
        program = self._program
        self._loader.traced_inputs = []
        self.rehearse()
        if not self._rehearsed:
            return
        self._shapes = shapes.read_shapes(self._loader.traced_inputs)
        derived = derive_calls(program.calls[0], self._shapes, self._run_eager, program.seed)
        if not derived:
            events.note(f"no further shape could be derived from {program.calls[0].size}")
        self._program = dataclasses.replace(program, calls=program.calls + [call for call, _ in derived])
        self._expected += [expected for _, expected in derived]
        self._rehearsed = not derived

    def rehearse(self) -> None:
        """Generates the code for every call. On the CPU it runs no kernel."""
        self._loader.rehearsing = self._program.device == "cpu"
        try:
            with compiler.patched(self._program.config):
                for call in (call for call in self._program.calls if not call.optional):
                    # An error may come from the zeros. If it is real, `verify` meets it again.
                    try:
                        self._run_compiled(call)
                    except Exception as error:
                        if compiler.is_codegen_error(error):
                            return
            self._rehearsed = True
        finally:
            self._loader.rehearsing = False

    def verify(self) -> None:
        """Runs the compiled code at every size, and reports each way in which it differs from eager."""
        with compiler.patched(self._program.config):
            for call, expected in zip(self._program.calls, self._expected, strict=True):
                if not self._check(call, expected):
                    return
            if stress.is_enabled() and not self._failures:
                self._stress()

    def _stress(self) -> None:
        program = self._program
        if program.raises or (self._draws_randomly and not compiler.setting("fallback_random")):
            events.note(f"it was not stressed, as it {'raises' if program.raises else 'draws random numbers'}")
            return
        harder = stress.HarderCalls(program, self._shapes)
        for call, expected in harder:
            if not self._check(call, expected) or self._failures >= _STRESS_FAILURES:
                break
        events.note(harder.summary(self._left_out))

    def _check(self, call: Call, expected: Observation | BaseException) -> bool:
        """Returns whether the next call is worth a try."""
        if Trial.onlooker:
            Trial.onlooker(self._program, call)
            return True
        try:
            actual = self._run_compiled(call)
        except NeedsCompile:
            self._left_out += 1
        except Exception as error:
            return self._judge_error(call, error, expected)
        else:
            self._judge_values(call, actual, expected)
        return True

    def _run_eager(self, call: Call) -> Observation | BaseException:
        program = self._program
        events.enter("eager", call.size)
        try:
            seen = take_step(program, lambda: observe(program, call))
        except CaseError:
            raise
        except Exception as error:
            if self._expects(error):
                return error
            raise CaseError(f"eager raised {summarise(error)}", call.size) from error
        if program.raises:
            raise CaseError("the case expects an error, but eager raised none", call.size)
        after = _generator_states(program.device)
        seed_generators(program.seed, program.device)
        self._draws_randomly |= not all(map(torch.equal, after, _generator_states(program.device)))
        return seen

    def _run_compiled(self, call: Call) -> Observation:
        events.enter("run" if self._rehearsed else "codegen", call.size)
        guards = len(self._compiled.failed_guards())
        is_last = call is self._program.calls[-1]
        try:
            with compiler.only_known_graphs() if call.optional else contextlib.nullcontext():
                return take_step(
                    self._program,
                    lambda: observe(self._program, call, self._compiled.call),
                    goes_on=lambda fault: self._expects(fault) and not is_last,
                )
        except DeviceFault as fault:
            if not self._expects(fault):
                events.fail("crash", f"compiled code made the device fault: {fault}", call.size, fault)
                raise ContextLost from fault
            events.note("a device-side assert ends its worker, so each size was compiled and run in a new one")
            raise
        finally:
            failed = self._compiled.failed_guards()[guards:]
            if failed and self._program.dynamic and not call.optional:
                message = f"compiled again, as a guard failed: {failed[0].splitlines()[0].split('  #')[0]}"
                events.fail("recompiles", message[:400], call.size, detail="\n".join(failed))

    def _expects(self, error: Exception) -> bool:
        """An assert is a kernel's only way to raise, so it stands for any error. No other fault does."""
        if isinstance(error, DeviceFault):
            return bool(self._program.raises) and error.is_assert
        return isinstance(error, self._program.raises or ())

    def _judge_values(self, call: Call, actual: Observation, expected: Observation | BaseException) -> None:
        events.enter("compare", call.size)
        if isinstance(expected, BaseException):
            events.fail("mismatch", f"compiled code raised nothing, but eager raised {summarise(expected)}", call.size)
        else:
            opinions = SecondOpinions(self._program, call, self._draws_randomly)
            mismatches = compare(self._program, actual, expected, opinions)
            self._failures += bool(mismatches)
            for mismatch in mismatches[:_MISMATCHES_PER_CALL]:
                events.fail("mismatch", mismatch.message, call.size, mismatch=mismatch.elements)
        events.send("compared", size=call.size)

    def _judge_error(self, call: Call, error: Exception, expected: Observation | BaseException) -> bool:
        """Returns whether the next size is worth a try."""
        in_codegen = compiler.is_codegen_error(error)
        if (
            isinstance(expected, BaseException)
            and self._expects(error)
            and (not in_codegen or compiler.is_traced_error(error, expected))
        ):
            events.send("compared", size=call.size, refused=in_codegen)
        elif in_codegen:
            report_codegen_error(error, call.size)
            return False
        elif isinstance(error, CaseError):
            events.fail("mismatch", "no compiled output requires a gradient, but one of eager's does", call.size)
        else:
            self._failures += 1
            events.fail("crash", f"compiled code raised {summarise(error)}", call.size, error)
        return True


def report_codegen_error(error: Exception, size: str = "") -> None:
    if refusal := triton.refusal(error):
        events.fail("compile-error", refusal, size, error)
    else:
        events.fail("codegen-error", summarise(error), size, error)


def _generator_states(device: str) -> list[torch.Tensor]:
    modules = [torch] if device == "cpu" else [torch, torch.get_device_module(device)]
    return [module.get_rng_state() for module in modules]


def _check_settings(program: Program) -> None:
    if program.config and (unknown := program.config.keys() - set(known := compiler.setting_names())):
        name = min(unknown)
        hint = "".join(f"; did you mean {guess!r}?" for guess in difflib.get_close_matches(name, known, 1))
        raise CaseError(f"config names {name!r}, which is no setting of this PyTorch{hint}")
