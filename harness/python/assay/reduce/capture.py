"""Makes programs of a test's failing call, for a reduction to start from."""

import builtins
import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch

from assay.compare.snapshot import take_snapshot
from assay.inputs.copies import copy_inputs, tensors_in
from assay.model.program import Call, Program
from assay.pytorch import eager, graphs
from assay.reduce.editable import EditableProgram, Values
from assay.reduce.preamble import preamble_of
from assay.reduce.statement import Statement
from assay.reduce.to_source import inputs_to_source, to_source
from assay.reduce.transcript import Transcript


def editable_programs_of(program: Program, failing: Call, file: Path | None) -> Iterator[EditableProgram]:
    """Those that are easiest to shrink and to read come first. Any of them may lack the fault.

    Args:
        file: the file of cases or test classes that defines the subject, if one does.
    """
    histories = [[failing]] if failing is program.calls[0] else [[failing], [program.calls[0], failing]]
    makers: list[Callable[[Sequence[Call]], EditableProgram]] = [functools.partial(_from_graph, program, "")]
    if file and (preamble := preamble_of(file)):
        makers.append(functools.partial(_from_graph, program, preamble))
    makers.append(functools.partial(_as_one_call, program, file))
    for make in makers:
        for calls in histories:
            with contextlib.suppress(Exception):
                editable = make(calls)
                inputs_to_source(editable.calls[0])
                to_source(editable.config)
                compile(editable.source("program"), "<program>", "exec")
                yield editable


def _from_graph(program: Program, preamble: str, calls: Sequence[Call]) -> EditableProgram:
    tracer = graphs.Tracer(program.subject, program.dynamic, functools.partial(_plain_copies, program))
    for call in calls:
        with contextlib.suppress(Exception) if program.raises else contextlib.nullcontext():
            take_snapshot(program, call, tracer.call)
    (traced,) = tracer.graphs
    transcript = Transcript(traced)
    return _editable(program, transcript.statements, transcript.outputs, transcript.calls, preamble).pruned()


def _as_one_call(program: Program, file: Path | None, calls: Sequence[Call]) -> EditableProgram:
    """For what Dynamo cannot trace, or has no text for. Only its inputs and settings can shrink."""
    subject = program.subject
    if not file:
        name, preamble = to_source(subject), ""
    elif isinstance(subject, torch.nn.Module):
        name, kind = "module", type(subject).__name__
        dtype = next((tensor.dtype for tensor in subject.parameters()), torch.float32)
        making = f"module = {kind}().to({program.device!r}, {dtype})"
        preamble = f"{preamble_of(file, [kind])}\n\ntorch.manual_seed({program.seed})\n{making}"
    else:
        name, preamble = subject.__name__, preamble_of(file, [subject.__name__])
    inputs = [_plain_copies(program, tensors_in((call.args, call.kwargs))) for call in calls]
    names = {id(tensor): f"x{at}" for at, tensor in enumerate(tensors_in((calls[-1].args, calls[-1].kwargs)))}
    args = [to_source(value, lambda part: names.get(id(part))) for value in calls[-1].args]
    args += [f"{key}={to_source(value, lambda part: names.get(id(part)))}" for key, value in calls[-1].kwargs.items()]
    values = [{f"x{at}": tensor for at, tensor in enumerate(tensors)} for tensors in inputs]
    return _editable(program, [Statement("v0", f"{name}({', '.join(args)})")], ["v0"], values, preamble)


def _plain_copies(program: Program, values: Sequence[Any]) -> Any:
    def plain(tensor: torch.Tensor) -> torch.Tensor:
        return tensor.data.requires_grad_(tensor.requires_grad and program.grad_enabled)

    return eager.map_tensors(plain, copy_inputs(list(values)))


def _editable(
    program: Program, statements: Sequence[Statement], outputs: Sequence[str], calls: Sequence[Values], preamble: str
) -> EditableProgram:
    raises = program.raises[0] if isinstance(program.raises, tuple) else program.raises
    return EditableProgram(
        statements=tuple(statements),
        outputs=tuple(outputs),
        calls=tuple(calls),
        seed=program.seed,
        config=dict(program.config),
        dynamic=program.dynamic,
        fullgraph=program.fullgraph,
        backward=program.backward,
        grad_enabled=program.grad_enabled,
        raises=next(base.__name__ for base in raises.__mro__ if hasattr(builtins, base.__name__)) if raises else "",
        rtol=program.rtol,
        atol=program.atol,
        preamble=preamble,
        device=program.device,
    )
