"""Draws programs of Python's own semantics, over state that changes between calls."""

import contextlib
import copy
import functools
import itertools
import random
import sys
import textwrap
from collections.abc import Iterator
from types import FrameType
from typing import Any

import torch

from assay.fuzz.grammar import definitions, read_grammar
from assay.reduce.statement import Statement
from assay.reduce.stepped import Reach, SteppedProgram

_MOST_TRIES = 40
_MOST_LINES = 20_000
_LONGEST_TEXT = 400
_CAUGHT = (KeyError, IndexError, ValueError, ZeroDivisionError, StopIteration, AttributeError)


def draw_stepped(rng: random.Random) -> SteppedProgram | None:
    start = SteppedProgram(
        statements=(),
        outputs=(),
        calls=({"x0": torch.tensor([1.0, -2.0, 4.0])},),
        seed=rng.getrandbits(31),
        dynamic=True if rng.random() < 0.2 else None,
        fullgraph=False,
        definitions=definitions(),
        reach=rng.choice(list(Reach)),
    )
    draft = _Draft(start, rng)
    length, edits = rng.randint(2, 6), rng.choice((0, 1, 1, 2))
    for _ in range(_MOST_TRIES):
        with contextlib.suppress(Exception):
            if len(draft.program.statements) < length:
                draft.add_statement()
            elif len(draft.program.edits) < edits:
                draft.add_edit()
    program = draft.program.pruned()
    return program if program.statements and program.is_valid(defined=False) else None


class _Draft:
    """Each `add_` raises if what it drew does not run."""

    def __init__(self, start: SteppedProgram, rng: random.Random) -> None:
        self.program = start
        self._rng = rng
        self._grammar = read_grammar("python")
        self._scope = _run(start)

    def add_statement(self) -> None:
        template, name = self._rng.choice(self._grammar.pick_group(self._rng)), f"v{len(self.program.statements)}"
        self._trial = self.program
        code = self._grammar.fill(template, self._rng, self._variable, {"new": name, "x": "x0"})
        is_block = "$new" in template
        statement = Statement(name, code, not is_block and not _is_expression(code), is_block)
        try:
            self._take(statement)
        except _CAUGHT:
            if self._rng.random() < 0.5:
                raise
            attempt = textwrap.indent(statement.line + f"\n{name} = None" * statement.is_write, "    ")
            code = f"try:\n{attempt}\nexcept Exception as error:\n    {name} = type(error).__name__"
            self._take(Statement(name, code, is_block=True))

    def add_edit(self) -> None:
        edited = self._rng.choice(self.program.state).name
        template = self._rng.choice(self._grammar.lists[f"edit {_kind_of(self._scope[edited])}"])
        self._trial = self.program
        code = self._grammar.fill(template, self._rng, self._new_variable, {"it": edited, "x": "x0"})
        trial = self._trial.but(edits=(*self._trial.edits, Statement(f"e{len(self._trial.edits)}", code, True)))
        scope = _run(trial)
        shown, outputs = (tuple(n for n in names if _can_show(scope[n])) for names in (trial.shown, trial.outputs))
        self.program = trial.but(shown=shown, outputs=outputs)

    def _take(self, statement: Statement) -> None:
        trial = self._trial.but(statements=(*self._trial.statements, statement))
        scope = _run(trial)
        if not statement.is_write and _can_show(scope[statement.name]):
            trial = trial.but(outputs=(*trial.outputs, statement.name))
        self.program = trial.but(shown=tuple(each.name for each in trial.state if _can_show(scope[each.name])))
        self._scope = scope

    def _variable(self, hole: str) -> str:
        kind = hole.rstrip("0123456789")
        names = [each.name for each in (*self.program.state, *self.program.statements) if each.name in self._scope]
        fitting = [name for name in names if _kind_of(self._scope[name]) == kind]
        return self._rng.choice(fitting) if fitting and self._rng.random() < 0.75 else self._new_variable(hole)

    def _new_variable(self, hole: str) -> str:
        template = self._rng.choice(self._grammar.lists[f"new {hole.rstrip('0123456789')}"])
        code = self._grammar.fill(template, self._rng, self._new_variable, {"x": "x0"})
        made = Statement(f"s{len(self._trial.state)}", code)
        self._trial = self._trial.but(state=(*self._trial.state, made))
        return made.name


def _run(program: SteppedProgram) -> dict[str, Any]:
    """The variables after all steps."""
    scope = copy.copy(_library()) | {name: tensor.clone() for name, tensor in program.calls[0].items()}
    steps = [each for edit in program.edits for each in (edit, *program.statements)]
    for statement in (*program.state, *program.statements, *steps):
        with _bounded():
            exec(statement.line, scope)
    return scope


@contextlib.contextmanager
def _bounded() -> Iterator[None]:
    """Raises if a template's code goes on and on, as a loop does that appends to its own list.

    It counts lines and not seconds, so that a seed gives the same programs on any machine.
    """
    lines = itertools.count()

    def count(frame: FrameType, _event: str, _value: Any) -> Any:
        if next(lines) > _MOST_LINES:
            raise RuntimeError("it does not end")
        return count if frame.f_code.co_filename == "<string>" else None

    before = sys.gettrace()
    sys.settrace(count)
    try:
        yield
    finally:
        sys.settrace(before)
    if next(lines) > _MOST_LINES:
        raise RuntimeError("it has caught the error that was to end it")


@functools.cache
def _library() -> dict[str, Any]:
    return SteppedProgram((), (), ({"x0": None},), 0, definitions=definitions()).scope({})


def _kind_of(value: Any) -> str:
    if isinstance(value, torch.nn.Module | torch.Tensor):
        return "module" if isinstance(value, torch.nn.Module) else "tensor"
    return "iterator" if hasattr(value, "__next__") else type(value).__name__.lower()


def _is_expression(code: str) -> bool:
    try:
        compile(code, "<template>", "eval")
    except SyntaxError:
        return False
    return True


def _can_show(value: Any) -> bool:
    return " at 0x" not in (text := repr(value)) and len(text) < _LONGEST_TEXT and not hasattr(value, "__next__")
