"""A program that assay can rewrite: lines of Python, with the values of its inputs."""

import builtins
import contextlib
import dataclasses
import functools
import itertools
import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from assay.compare.snapshot import largest_defined, take_snapshot
from assay.inputs.copies import copy_inputs
from assay.model.program import Call, Program
from assay.pytorch import eager
from assay.reduce.statement import Statement

Values = dict[str, Any]

MODULES = {"torch": torch, "F": torch.nn.functional, "math": math}
"""What statements may name besides values."""

_serial = itertools.count()


@dataclass(frozen=True)
class EditableProgram:
    """`assay.case` explains the fields that it shares."""

    statements: tuple[Statement, ...]
    outputs: tuple[str, ...]
    calls: tuple[Values, ...]
    """The inputs by name. It is compiled at the first."""
    seed: int
    config: Mapping[str, Any] = field(default_factory=dict)
    dynamic: bool = True
    backward: bool = False
    grad_enabled: bool = False
    raises: str = ""
    """The name of a built-in exception."""
    rtol: float | None = None
    atol: float | None = None
    preamble: str = ""
    """What it needs of a case's file, such as an operator of the user's."""
    device: str = "cpu"
    compiles_once: bool = False
    """Later calls are left out if they would compile again."""

    def but(self, **changes: Any) -> "EditableProgram":
        return dataclasses.replace(self, **changes)

    def source(self, name: str) -> str:
        returned = f"return {', '.join(self.outputs)}".strip()
        lines = [*(statement.line for statement in self.statements), returned]
        return f"def {name}({', '.join(self.calls[0])}):\n" + "".join(f"    {line}\n" for line in lines)

    def program(self) -> Program:
        calls = [
            Call(f"call {at}", tuple(call.values()), invented=True, optional=self.compiles_once and at > 0)
            for at, call in enumerate(self.calls)
        ]
        return Program(
            subject=self._function(),
            calls=calls,
            device=self.device,
            seed=self.seed,
            config=self.config,
            dynamic=self.dynamic,
            backward=self.backward,
            grad_enabled=self.grad_enabled,
            raises=getattr(builtins, self.raises) if self.raises else None,
            rtol=self.rtol,
            atol=self.atol,
        )

    def is_valid(self, defined: bool = True) -> bool:
        """Whether eager does as the program says at each call, and if asked, meets nothing that it leaves open."""
        program = self.program()
        for call in program.calls:
            try:
                largest_defined(program, call) if defined else take_snapshot(program, call)
            except Exception as error:
                if not isinstance(error, program.raises or ()) or isinstance(error, NameError):
                    return False
            else:
                if program.raises:
                    return False
        return True

    def trace(self, call: Values) -> Values:
        """Each value as eager first gives it, as far as eager gets."""
        scope = {**vars(_preamble(self.preamble)), **copy_inputs(call)}
        values = dict(call)
        with contextlib.suppress(Exception), torch.set_grad_enabled(self.grad_enabled):
            for statement in self.statements:
                exec(statement.line, scope)
                values[statement.name] = None if statement.is_write else _snapshot(scope[statement.name])
        return values

    def pruned(self) -> "EditableProgram":
        """Without the statements and inputs that no output and no write needs."""
        needed, kept = set(self.outputs), []
        for statement in reversed(self.statements):
            if statement.is_write or statement.name in needed:
                needed.update(statement.uses)
                kept.append(statement)
        calls = tuple({name: value for name, value in call.items() if name in needed} for call in self.calls)
        return self.but(statements=tuple(reversed(kept)), calls=calls)

    def tidied(self) -> "EditableProgram":
        """With inputs named x0, x1, ... and values v0, v1, ..."""
        names = {name: f"x{at}" for at, name in enumerate(self.calls[0])}
        values = [statement.name for statement in self.statements if not statement.is_write]
        names |= {name: f"v{at}" for at, name in enumerate(values)}
        return self.but(
            statements=tuple(statement.renamed(names) for statement in self.statements),
            outputs=tuple(names[name] for name in self.outputs),
            calls=tuple({names[name]: value for name, value in call.items()} for call in self.calls),
        )

    def save(self, path: Path) -> None:
        torch.save(self, path)

    @staticmethod
    def load(path: Path) -> "EditableProgram":
        """Only for files that this command has just written: they are pickles."""
        editable: EditableProgram = torch.load(path, weights_only=False)
        return editable

    def _function(self) -> Callable[..., Any]:
        function: Callable[..., Any] = _module(self.source("program"), vars(_preamble(self.preamble))).program
        return function


@functools.cache
def _preamble(text: str) -> ModuleType:
    """Run once, since it may register an operator."""
    return _module(text, MODULES)


def _module(text: str, names: Mapping[str, Any]) -> ModuleType:
    """Dynamo imports a function's module by its name."""
    name = f"assay_program_{next(_serial)}"
    module = sys.modules[name] = ModuleType(name)
    vars(module).update({**names, "__name__": name})
    exec(compile(text, f"<{name}>", "exec"), vars(module))
    return module


def _snapshot(value: Any) -> Any:
    """Apart from all other memory, but laid out as it was."""
    return eager.map_tensors(lambda t: copy_inputs(t.detach()).requires_grad_(t.requires_grad), value)
