"""Grows a program of tensors by statements that eager accepts and defines."""

import contextlib
import random
import re
from typing import Any

import torch

from assay.fuzz.grammar import Grammar, definitions
from assay.fuzz.operands import Operands, Tensors
from assay.inputs.copies import copy_inputs
from assay.inputs.undefined import UndefinedDetector
from assay.pytorch import eager
from assay.reduce.editable import EditableProgram, Values
from assay.reduce.statement import Statement, is_write

_MOST_ELEMENTS = 60_000
_MOST_GROUPS = 40
_TRIES_IN_A_GROUP = 8


def grow(
    start: EditableProgram, grammar: Grammar, count: int, tensors: Tensors, rng: random.Random
) -> EditableProgram | None:
    """The program with that many more statements, if they were found. `tensors` makes the inputs that they need."""
    with torch.set_grad_enabled(start.backward):
        draft = _Draft(start, grammar, tensors, rng)
        for _ in range(_MOST_GROUPS):
            if len(draft.statements) == len(start.statements) + count:
                return draft.finish()
            draft.try_group()
    return None


class _Draft:
    def __init__(self, start: EditableProgram, grammar: Grammar, tensors: Tensors, rng: random.Random) -> None:
        self._start = start.but(definitions=definitions())
        self._grammar = grammar
        self._tensors = tensors
        self._rng = rng
        self.statements = list(start.statements)
        self._calls = list(start.calls)
        self._scopes = [_run(self.statements, self._start.scope(call)) for call in self._calls]

    def finish(self) -> EditableProgram | None:
        """It returns all that nothing uses, and a few more: an output keeps a value from being fused away."""
        used = {name for statement in self.statements for name in statement.uses if name != statement.name}
        values = [statement.name for statement in self.statements if not statement.is_write]
        outputs = [name for name in values if name not in used or name == values[-1] or self._rng.random() < 0.15]
        outputs = list(dict.fromkeys([*self._start.outputs, *outputs]))
        program = self._start.but(statements=tuple(self.statements), outputs=tuple(outputs), calls=tuple(self._calls))
        program = program.pruned()
        # Under watch, eager takes another way through a few operators, and accepts more.
        return program if program.is_valid(defined=False) else None

    def try_group(self) -> None:
        """Several templates get a try, or else those that fit every tensor would crowd out the others."""
        templates = self._grammar.pick_group(self._rng)
        for _ in range(_TRIES_IN_A_GROUP):
            with contextlib.suppress(Exception):
                if self._try_statement(self._rng.choice(templates)):
                    return

    def _try_statement(self, template: str) -> bool:
        """Returns whether it was added, and raises what eager raises."""
        rng, name = self._rng, f"v{len(self.statements)}"
        while name in self._scopes[0]:
            name += "0"
        tensors = [name for name, value in self._scopes[0].items() if isinstance(value, torch.Tensor)]
        tensors = [name for name in tensors if not name.startswith("i")]
        x = tensors[-1] if rng.random() < 0.55 else rng.choice(tensors)
        operands = Operands(rng, self._tensors, self._scopes, tensors, x)
        operands.filled["new"] = name
        code = self._grammar.fill(template, rng, operands.draw, operands.filled)
        code = re.sub(r"`([^`]*)`", lambda found: operands.like(found[1]), code)
        is_block = "$new" in template
        statement = Statement(name, code, not is_block and is_write(code), is_block)

        each = range(len(self._calls))
        added = [{name: self._as_input(values[at]) for name, values in operands.inputs.items()} for at in each]
        calls = [self._calls[at] | added[at] for at in each]
        if statement.is_write or is_block:  # One that fails may have done half its work, so it gets values of its own.
            scopes = [_run([*self.statements, statement], self._start.scope(call)) for call in calls]
        else:
            scopes = [_run([statement], self._scopes[at] | copy_inputs(added[at])) for at in each]
        if not statement.is_write and not all(_is_worth_having(scope[name], scope[x]) for scope in scopes):
            return False
        self.statements.append(statement)
        self._calls, self._scopes = calls, scopes
        return True

    def _as_input(self, tensor: torch.Tensor) -> torch.Tensor:
        return tensor.requires_grad_(self._start.backward and tensor.is_floating_point())


def _run(statements: list[Statement], scope: Values) -> Values:
    with eager.Intercepting(UndefinedDetector()):
        for statement in statements:
            exec(statement.line, scope)
    return scope


def _is_worth_having(value: Any, operand: torch.Tensor) -> bool:
    if not isinstance(value, torch.Tensor) or value.is_complex() or value.dim() > 5 or value.numel() > _MOST_ELEMENTS:
        return False
    if not value.numel():
        return not operand.numel()
    # Other bytes than 0 and 1 are no booleans.
    return bool(value.view(torch.uint8).max() <= 1) if value.dtype == torch.bool else bool(value.isfinite().any())
