"""The ways to make a program smaller, the boldest first. Whether its failure stays is for the caller to try."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import torch

from assay.model.result import Finding
from assay.reduce.editable import EditableProgram, Values
from assay.reduce.statement import Statement
from assay.reduce.to_source import to_source

Move = tuple[str, Callable[[], EditableProgram]]
"""A name that stays the same as the program shrinks, and what makes the smaller program. That may raise."""

Item = TypeVar("Item")


@dataclass(frozen=True)
class Clue:
    """Where the first wrong value is, if the failure is one."""

    tensor: str = ""
    """As a comparison calls it: "output 2"."""
    shape: Sequence[int] = ()
    index: Sequence[int] = ()
    call: int = 0

    @staticmethod
    def of(finding: Finding) -> "Clue":
        elements, call = finding.mismatch, int(found[1]) if (found := re.fullmatch(r"call (\d+)", finding.size)) else 0
        if not elements or not elements.worst:
            return Clue(call=call)
        return Clue(elements.tensor, elements.shape, elements.worst[0].index, call)


def operator_moves(editable: EditableProgram, clue: Clue) -> Iterator[Move]:
    yield from _call_moves(editable, clue.call)
    statements, traces = editable.statements, [editable.trace(call) for call in editable.calls]
    plain = editable if clue.tensor.startswith("gradient") else _without_gradients(editable)
    if clue.tensor.startswith("output") and len(statements) > 2:
        # The first value that is wrong then points at its operator, unless the fault needs them fused.
        values = [s.name for s in statements if isinstance(traces[0].get(s.name), torch.Tensor)]
        yield "every value", partial(plain.but, outputs=tuple(values))
    if (found := re.fullmatch(r"output ?(\d*)", clue.tensor)) and int(found[1] or 0) < len(editable.outputs):
        wrong = editable.outputs[int(found[1] or 0)]
        others = [statement for statement in statements if statement.name != wrong]
        yield f"{wrong} alone", partial(_cut, plain.but(config={}), traces, others)
        yield f"only {(wrong,)}", partial(plain.but, outputs=(wrong,))
    if editable.backward and plain is not editable:
        yield "no backward", plain.but
    if editable.config:
        yield "no settings", partial(editable.but, config={})
    for count in _halvings(len(editable.outputs)):
        for start in range(0, len(editable.outputs), count):
            outputs = editable.outputs[start : start + count]
            yield f"only {outputs}", partial(editable.but, outputs=outputs)
    for at in _middle_first(range(1, len(statements))):
        yield f"start at {statements[at].name}", partial(_cut, editable, traces, statements[:at])
        yield f"end before {statements[at].name}", partial(_end_before, editable, at)
    for at, statement in reversed(list(enumerate(statements))):
        if at > 0:
            yield f"start at {statement.name}", partial(_cut, editable, traces, statements[:at])
            yield f"end before {statement.name}", partial(_end_before, editable, at)
    for statement in statements if len(statements) > 1 else ():
        yield f"cut {statement.name}", partial(_cut, editable, traces, [statement])
        for operand in () if statement.is_write else statement.uses:
            if isinstance(traces[0].get(operand), torch.Tensor):
                yield f"{operand} for {statement.name}", partial(_bypass, editable, statement, operand)
    for name in editable.config if len(editable.config) > 1 else ():
        yield f"no {name}", partial(editable.but, config={k: v for k, v in editable.config.items() if k != name})


def _call_moves(editable: EditableProgram, failing: int) -> Iterator[Move]:
    calls = editable.calls
    histories = [(failing,), (0, failing), tuple(range(failing + 1))] if len(calls) > 1 else []
    histories += [(*range(at), *range(at + 1, len(calls))) for at in range(failing if len(calls) > 2 else 0)]
    for history in (tuple(dict.fromkeys(each)) for each in histories):
        yield f"the calls {history} of {len(calls)}", partial(editable.but, calls=tuple(calls[at] for at in history))


def _halvings(count: int) -> list[int]:
    """The sizes of the groups to try. Few items go one by one."""
    return [] if count < 2 else [1] if count < 5 else [(count + 1) // 2, *_halvings((count + 1) // 2)]


def _middle_first(items: Sequence[Item]) -> list[Item]:
    return [items[len(items) * share // 4] for share in (2, 1, 3)] if len(items) > 3 else []


def _without_gradients(editable: EditableProgram) -> EditableProgram:
    calls = [{k: v.detach() if isinstance(v, torch.Tensor) else v for k, v in call.items()} for call in editable.calls]
    return editable.but(backward=False, grad_enabled=False, calls=tuple(calls))


def _cut(editable: EditableProgram, traces: Sequence[Values], gone: Sequence[Statement]) -> EditableProgram:
    """Tensors that they gave become inputs, and other values constants. Their writes are lost."""
    kept = [statement for statement in editable.statements if statement not in gone]
    used = {name for statement in kept for name in statement.uses}
    calls, constants = [dict(call) for call in editable.calls], {}
    for name in (statement.name for statement in gone if statement.name in used):
        values = [trace[name] for trace in traces]
        if isinstance(values[0], tuple | list) and any(isinstance(item, torch.Tensor) for item in values[0]):
            raise ValueError("the cut has to come after the items of a tuple are taken")
        if isinstance(values[0], torch.Tensor):
            for call, value in zip(calls, values, strict=True):
                call[name] = value.detach().requires_grad_(value.requires_grad and editable.grad_enabled)
        else:
            constants[name] = f"({text})" if (text := to_source(values[-1])).startswith("-") else text
    outputs = tuple(name for name in editable.outputs if all(name != statement.name for statement in gone))
    return editable.but(statements=tuple(s.renamed(constants) for s in kept), outputs=outputs, calls=tuple(calls))


def _end_before(editable: EditableProgram, end: int) -> EditableProgram:
    """What the rest would have read is returned instead."""
    kept, rest = editable.statements[:end], editable.statements[end:]
    wanted = {*editable.outputs, *(name for statement in rest for name in statement.uses)}
    return editable.but(statements=kept, outputs=tuple(s.name for s in kept if s.name in wanted and not s.is_write))


def _bypass(editable: EditableProgram, gone: Statement, operand: str) -> EditableProgram:
    statements = [statement.renamed({gone.name: operand}) for statement in editable.statements if statement != gone]
    outputs = dict.fromkeys(operand if name == gone.name else name for name in editable.outputs)
    return editable.but(statements=tuple(statements), outputs=tuple(outputs))
