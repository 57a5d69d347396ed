"""`self.common`, through which a test method in PyTorch's style has a model checked."""

import contextlib
import dataclasses
import unittest
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch

from assay.check import Check
from assay.compare.snapshot import take_snapshot
from assay.compare.state import State
from assay.inputs.copies import copy_inputs, tensors_in
from assay.inputs.resizing import describe_shapes
from assay.inputs.seeding import seed_generators
from assay.model.errors import CaseError
from assay.model.program import Call, Program
from assay.model.result import Compared, Graph, Stage, Step
from assay.protocol.messages import DynamicCall
from assay.pytorch import compiler, eager
from assay.sources.base import Context


@dataclasses.dataclass(frozen=True)
class _Outcome:
    returned: Any
    inputs: list[torch.Tensor]
    """After the call."""


class Common:
    """The `common` of one run of a method.

    A difference from eager is recorded, and the method goes on. An exception at the method's own shape is raised
    into it, as under PyTorch, since the method may expect it.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        self.eager_errors: dict[BaseException, str] = {}
        """Each that was raised into the method, with the size of its call."""
        self.compiled_errors: dict[BaseException, str] = {}
        self.unmatched: list[tuple[BaseException, str]] = []
        """Those of eager for which the compiled side raised nothing."""

    def __call__(
        self,
        test: unittest.TestCase,
        model: Callable[..., Any],
        example_inputs: Sequence[Any],
        kwargs: Mapping[str, Any] | None = None,
        *,
        atol: float | None = None,
        rtol: float | None = None,
        grad_atol: float | None = None,
        grad_rtol: float | None = None,
        check_lowp: bool = True,
        exact_dtype: bool = True,
        exact_stride: bool = False,
        nopython: bool = True,
        copy_to_gpu: bool = True,
        assert_equal: bool | Callable[..., None] = True,
        check_gradient: bool = False,
        output_process_fn_grad: Callable[[Any], Any] | None = None,
        **_moot: Any,
    ) -> None:
        """Takes the keywords of PyTorch's `check_model`. docs/test-classes.md says what becomes of each."""
        device = self._context.device
        args, kwargs = tuple(example_inputs), dict(kwargs or {})
        if device != "cpu":
            model = model.to(device) if isinstance(model, torch.nn.Module) else model
            args, kwargs = copy_inputs((args, kwargs), device) if copy_to_gpu else (args, kwargs)

        def own_assertion(actual: _Outcome, expected: _Outcome) -> None:
            assert callable(assert_equal)
            options: dict[str, Any] = {"atol": atol, "rtol": rtol, "equal_nan": True}
            assert_equal(test, actual.returned, expected.returned, exact_dtype=exact_dtype, **options)
            test.assertEqual(actual.inputs, expected.inputs, **options)

        assertion = own_assertion if callable(assert_equal) else None

        def check(args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> None:
            program = Program(
                subject=model,
                calls=[Call(describe_shapes(args, kwargs), *copy_inputs((args, kwargs)))],
                device=device,
                seed=self._context.seed,
                dynamic=not self._context.options.static,
                backward=check_gradient,
                rtol=rtol,
                atol=atol,
                gradient_rtol=grad_rtol,
                gradient_atol=grad_atol,
                grad_enabled=torch.is_grad_enabled(),
                fullgraph=nopython,
                exact_dtype=exact_dtype,
                exact_stride=exact_stride,
                compare_values=bool(assert_equal) and not assertion,
                before_backward=output_process_fn_grad,
                derive_shapes=True,
                reraises=True,
            )
            compiler.reset()
            try:
                # Inductor's TestCase turns the cache on, and a hit would generate no code.
                with compiler.patched({"fx_graph_cache": False}):
                    self._check(program, assertion)
            finally:
                self._context.recorder.enter(Stage.EAGER)
            # It may also look at inputs that the model writes to.
            take_snapshot(program, program.calls[0], arguments=(args, kwargs), restore=False)

        halves = None
        # As in PyTorch, a GPU repeats a float32 test in float16.
        if check_lowp and device != "cpu" and any(t.dtype == torch.float32 for t in tensors_in(args)):
            halves = eager.map_tensors(lambda t: t.half() if t.dtype == torch.float32 else t, copy_inputs(args))
        check(args, kwargs)
        if halves:
            model = model.half() if isinstance(model, torch.nn.Module) else model
            check(halves, kwargs)

    def _check(self, program: Program, assertion: Callable[[_Outcome, _Outcome], None] | None) -> None:
        context, call = self._context, program.calls[0]
        program = context.backend.adapt(program)
        compiled = context.backend.compile(
            program.subject, {"dynamic": program.dynamic, "fullgraph": program.fullgraph}
        )
        try:
            check = Check(program, context.backend, context.options, compiled)
        except CaseError as error:
            if error.__cause__ is None:
                raise
            self._require_error(program, compiled.call, error.__cause__)
            raise error.__cause__ from None

        # The method may go on to look at them, and a model that compiles itself has counted in eager.
        compiler.reset_counters()
        graphs = _GraphsOfCall(context, program)

        def finish() -> None:
            try:
                with graphs.listening(), graphs.reporting():
                    check.finish()
            except Exception as error:
                self.compiled_errors[error] = call.size
                raise

        with graphs.listening():
            check.generate_code()
        if assertion or not (check.has_code and context.hand_over(finish)):
            finish()
        if assertion:
            assertion(_outcome(program, compiled.call), _outcome(program, program.subject))

    def _require_error(self, program: Program, compiled: Callable[..., Any], expected: BaseException) -> None:
        """Eager has raised, so the compiled side must raise too, whether it is traced or run."""
        size, recorder = program.calls[0].size, self._context.recorder
        self.eager_errors[expected] = size
        recorder.enter(Stage.CODEGEN, size)
        try:
            take_snapshot(program, program.calls[0], compiled)
        except Exception:
            recorder.add(Compared(size, refused=True))
        else:
            self.unmatched.append((expected, size))
        self._context.backend.channel.send(DynamicCall(size, [], refused=True))


class _GraphsOfCall:
    """Finds the graphs that ran at the method's own shape: those that PyTorch's check would read."""

    def __init__(self, context: Context, program: Program) -> None:
        self._backend = context.backend
        self._program = program
        self._emitted: list[str] = []
        self._ran: list[str] | None = None
        self._backend.kernels_run.clear()

    def listening(self) -> contextlib.AbstractContextManager[None]:
        return self._backend.recorder.also_to(self._hear)

    def _hear(self, step: Step) -> None:
        if isinstance(step, Graph):
            self._emitted.append(step.code)
        elif isinstance(step, Compared) and self._ran is None:
            self._ran = [graph for graph in self._emitted if self._backend.has_run(graph)]

    @contextlib.contextmanager
    def reporting(self) -> Iterator[None]:
        """Where a kernel could not be built or run, all that was emitted counts."""
        call = DynamicCall(self._program.calls[0].size, self._emitted)
        try:
            yield
        except Exception:
            call = dataclasses.replace(call, graphs=[], refused=True)
            raise
        finally:
            if self._program.dynamic:
                self._backend.channel.send(call if self._ran is None else dataclasses.replace(call, graphs=self._ran))


def _outcome(program: Program, function: Callable[..., Any]) -> _Outcome:
    args, kwargs = copy_inputs((program.calls[0].args, program.calls[0].kwargs))
    seed_generators(program.seed, program.device)
    state = State(program.subject, args, kwargs)
    try:
        returned = function(*args, **kwargs)
        return _Outcome(*copy_inputs((returned, tensors_in((args, kwargs)))))
    finally:
        state.restore()
