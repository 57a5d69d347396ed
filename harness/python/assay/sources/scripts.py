"""Makes a test of each callable that a plain script compiles and calls."""

import contextlib
import dataclasses
import inspect
import random
import re
import sys
import tokenize
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import torch

from assay.backends.inductor import Compiled
from assay.check import Check
from assay.inputs.copies import copy_inputs, tensors_in
from assay.inputs.resizing import describe_shapes
from assay.inputs.seeding import seed_generators
from assay.model.errors import CaseError, UserError, summarise
from assay.model.program import Call, Program
from assay.model.result import Stage
from assay.pytorch import compiler
from assay.sources.base import Context, Test, dtype_name
from assay.sources.script_run import Request, run_script

# A script may call in a loop, as a benchmark does.
_MOST_CALLS_ALIKE = 4


def script_tests(file: str) -> list[Test]:
    """Runs the script in eager. An error after its first compiled call leaves the tests found until then."""
    tests: dict[str, Test] = {}

    def watch(name: str, request: Request, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        tensors = tensors_in((args, kwargs))
        tests.setdefault(
            name, ScriptTest(file, name, dtype_name(tensors[0].dtype) if tensors else "float32", request.line)
        )

    try:
        seed_generators(0)
        run_script(file, watch)
    except (Exception, SystemExit):
        if not tests:
            raise
    return list(tests.values())


class ScriptTest(Test):
    """Runs the script again and checks each call where it is made, under all that the script has set up."""

    def __init__(self, file: str, name: str, dtype: str, line: int = 1) -> None:
        self.name, self.dtype, self.line = name, dtype, line
        self._file = file

    def source(self) -> str:
        with tokenize.open(self._file) as stream:
            return stream.read()

    def run(self, context: Context) -> None:
        checker = _Checker(self.name, context, bool(re.search(r"\.backward\(|autograd\.grad\(", self.source())))
        context.recorder.enter(Stage.EAGER)
        seed_generators(context.seed, context.device)
        try:
            run_script(self._file, checker.watch)
        except UserError:
            raise
        except (Exception, SystemExit) as error:
            if error.args == checker.last_refusal or not checker.calls:
                raise CaseError(f"in eager the script raised {summarise(error)}") from error
            context.recorder.note(f"in eager the script ended early, with {summarise(error)}")
        if not checker.calls:
            raise CaseError("the script no longer makes this call; it must make the same ones on every run")


class _Checker:
    def __init__(self, name: str, context: Context, takes_gradients: bool) -> None:
        self._name = name
        self._context = context
        self._takes_gradients = takes_gradients
        self._compiled: dict[int, tuple[Request, Compiled]] = {}
        self._kinds: set[str] = set()
        self.calls: Counter[str] = Counter()
        self.last_refusal: tuple[Any, ...] | None = None

    def watch(self, name: str, request: Request, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if name != self._name:
            return
        tensors = tensors_in((args, kwargs))
        kind = repr((id(request.subject), _modes(request), [(t.dtype, t.dim(), t.requires_grad) for t in tensors]))
        signature = f"{kind} {[tensor.shape for tensor in tensors]}"
        self.calls[signature] += 1
        if self.calls[signature] > _MOST_CALLS_ALIKE:
            self._context.recorder.note(
                f"of calls with equal shapes and modes, the first {_MOST_CALLS_ALIKE} were compared"
            )
            return
        # A call that differs from the earlier ones in more than its sizes may compile again.
        is_comparable = kind in self._kinds or not self._kinds
        self._kinds.add(kind)
        program = Program(
            subject=_WithState(request.subject, (args, kwargs)),
            calls=[Call(describe_shapes(args, kwargs), *copy_inputs((args, kwargs)))],
            device=self._context.device,
            seed=self._context.seed,
            dynamic=request.options.get("dynamic") is True and is_comparable,
            backward=self._takes_gradients and torch.is_grad_enabled(),
            grad_enabled=torch.is_grad_enabled(),
        )
        with _generators_kept():
            self._start_check(program, request).finish()
        self._context.recorder.enter(Stage.EAGER)

    def _start_check(self, program: Program, request: Request) -> Check:
        """Eager shows whether the call has gradients, and whether it is meant to raise."""
        backend, options = self._context.backend, self._context.options
        if id(request.subject) not in self._compiled:
            # The request is kept, so that no other subject gets its id.
            compiled = backend.compile(request.subject, request.options)
            self._compiled[id(request.subject)] = request, compiled
        compiled = self._compiled[id(request.subject)][1]
        try:
            return Check(program, backend, options, compiled)
        except CaseError as error:
            if program.backward:
                return self._start_check(dataclasses.replace(program, backward=False), request)
            if error.__cause__ is None:
                raise
            self.last_refusal = error.__cause__.args
            return Check(dataclasses.replace(program, raises=type(error.__cause__)), backend, options, compiled)


class _WithState(torch.nn.Module):
    """Owns the modules and tensors that a subject can reach, so that each run finds them unchanged."""

    def __init__(self, subject: Callable[..., Any], arguments: tuple[tuple[Any, ...], dict[str, Any]]) -> None:
        super().__init__()
        self.forward = lambda *args, **kwargs: subject(*args, **kwargs)
        reached = {"self": getattr(subject, "__self__", subject)}
        if inspect.isfunction(subject) or inspect.ismethod(subject):
            with contextlib.suppress(ValueError):  # An empty cell.
                variables = inspect.getclosurevars(subject)
                reached |= {**variables.globals, **variables.nonlocals}
        given = {f"argument_{at}": value for at, value in enumerate([*arguments[0], *arguments[1].values()])}
        for name, value in (reached | given).items():
            if isinstance(value, torch.nn.Module):
                self.add_module(f"<{name}>", value)
            elif isinstance(value, torch.nn.Parameter) and name in reached:
                self.register_parameter(f"<{name}>", value)
            elif isinstance(value, torch.Tensor) and name in reached and _is_writable(value):
                self.register_buffer(f"<{name}>", value)


def _is_writable(tensor: torch.Tensor) -> bool:
    return tensor.layout == torch.strided and 0 not in tensor.stride()


def _modes(request: Request) -> tuple[Any, ...]:
    training = getattr(compiler.module_behind(request.subject), "training", None)
    return torch.is_grad_enabled(), torch.is_autocast_enabled("cpu"), torch.is_autocast_enabled("cuda"), training


@contextlib.contextmanager
def _generators_kept() -> Iterator[None]:
    """The script goes on with the random numbers that it would have had."""
    numpy_random: Any = sys.modules.get("numpy.random")
    python_state, numpy_state = random.getstate(), numpy_random and numpy_random.get_state()
    try:
        with torch.random.fork_rng(devices=None if torch.cuda.is_initialized() else []):
            yield
    finally:
        random.setstate(python_state)
        if numpy_random:
            numpy_random.set_state(numpy_state)
