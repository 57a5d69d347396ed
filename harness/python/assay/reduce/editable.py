"""A program that assay can rewrite: lines of Python, with the values of its inputs."""

import builtins
import contextlib
import dataclasses
import functools
import itertools
import math
import sys
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import torch

from assay.compare.snapshot import largest_defined, take_snapshot
from assay.inputs.copies import copy_inputs
from assay.model.program import Call, Program
from assay.pytorch import eager, tensors
from assay.reduce.statement import Statement, needed

Values = dict[str, Any]

MODULES = {"torch": torch, "F": torch.nn.functional, "math": math}
"""What statements may name besides values."""

CACHES = {"fx_graph_cache": True, "functorch.enable_autograd_cache": True}
"""The settings that turn on the caches which assay turns off."""

Editable = TypeVar("Editable", bound="EditableProgram")

_SEEING_STORAGE = ("set_", "resize_", "as_strided_", "as_strided")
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
    dynamic: bool | None = True
    fullgraph: bool = True
    backward: bool = False
    grad_enabled: bool = False
    raises: str = ""
    """The name of a built-in exception."""
    rtol: float | None = None
    atol: float | None = None
    preamble: str = ""
    """What it needs of a case's file, such as an operator of the user's."""
    definitions: tuple[Statement, ...] = ()
    """The imports, functions and classes that its statements use."""
    device: str = "cpu"
    compiles_once: bool = False
    """Later calls are left out if they would compile again."""

    def but(self: Editable, **changes: Any) -> Editable:
        return dataclasses.replace(self, **changes)

    def on(self: Editable, device: str) -> Editable:
        return self if device == self.device else self.but(device=device, calls=copy_inputs(self.calls, device))

    def source(self, name: str) -> str:
        returned = f"return {', '.join(self.outputs)}".strip()
        return function_source(name, self.calls[0], [*(statement.line for statement in self.statements), returned])

    def head(self) -> str:
        """All that must stand before its source."""
        return "\n\n\n".join(filter(None, [self.preamble, *(each.code for each in self.definitions)]))

    def listing(self) -> str:
        """What to show of it."""
        return self.source("program")

    def clue(self) -> str:
        """What a failure points at that shows without kernels and in no smaller program.

        `explain` names no culprit in Dynamo and AOTAutograd, and there one bug shows with many operators.
        """
        if any(count > 1 for call in self.calls for count in Counter(_memories(call.values())).values()):
            return "the guards on " * (len(self.calls) > 1) + "inputs that share memory"
        operators = {name for statement in self.statements for name in statement.operator.split(".")}
        return next((f"the storage that {name} sees" for name in _SEEING_STORAGE if name in operators), "")

    def scope(self, call: Values) -> Values:
        """What the statements start from."""
        return {**vars(_preamble(self.head())), **copy_inputs(call)}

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
            fullgraph=self.fullgraph,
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
        scope = self.scope(call)
        values = dict(call)
        with contextlib.suppress(Exception), torch.set_grad_enabled(self.grad_enabled):
            for statement in self.statements:
                exec(statement.line, scope)
                values[statement.name] = None if statement.is_write else _snapshot(scope[statement.name])
        return values

    def pruned(self) -> "EditableProgram":
        """Without the statements and inputs that no output and no write needs."""
        wanted, kept = set(self.outputs), []
        for statement in reversed(self.statements):
            if statement.is_write or statement.name in wanted:
                wanted.update(statement.uses)
                kept.append(statement)
        calls = tuple({name: value for name, value in call.items() if name in wanted} for call in self.calls)
        definitions = needed(self.definitions, " ".join(wanted))
        return self.but(statements=tuple(reversed(kept)), calls=calls, definitions=definitions)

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
        return editable.but(calls=tuple(map(_with_common_bases, editable.calls)))

    def _function(self) -> Callable[..., Any]:
        function: Callable[..., Any] = _module(self.source("program"), vars(_preamble(self.head()))).program
        return function


def function_source(name: str, parameters: Iterable[str], lines: Iterable[str]) -> str:
    return f"def {name}({', '.join(parameters)}):\n" + textwrap.indent("\n".join(lines), "    ") + "\n"


def _memories(values: Iterable[Any]) -> list[int]:
    dense = (each for each in values if isinstance(each, torch.Tensor) and tensors.has_memory(each) and each.numel())
    return list(map(tensors.storage_id, dense))


def _with_common_bases(call: Values) -> Values:
    """A pickle keeps the memory that inputs share, but not their base, by which the compiler knows aliases."""
    plain = {id(t): t for t in call.values() if isinstance(t, torch.Tensor) and t.numel() and not t.requires_grad}
    memories = {key: (t.untyped_storage().data_ptr(), t.dtype) for key, t in plain.items() if t.layout == torch.strided}
    users, views = Counter(memories.values()), {}
    bases: dict[tuple[int, torch.dtype], torch.Tensor] = {}
    for key, memory in memories.items():
        if users[memory] > 1:
            tensor = plain[key]
            base = bases.setdefault(memory, tensor.new_empty(0).set_(tensor.untyped_storage()))
            views[key] = base.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())
    return {name: views.get(id(value), value) for name, value in call.items()}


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
