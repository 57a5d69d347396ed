"""Makes sketches of a test's failing call, for a reduction to start from."""

import builtins
import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch

from assay import worker
from assay.adapter import eager, graphs
from assay.definition import cases_of
from assay.execution import observe
from assay.hunt.preamble import preamble_of
from assay.hunt.sketch import Sketch, Values
from assay.hunt.spelling import spell, spell_inputs
from assay.hunt.statement import Statement
from assay.hunt.transcript import Transcript
from assay.program import Call, Program
from assay.tensors import copy_inputs, tensors_in


def sketches_of(program: Program, failing: Call) -> Iterator[Sketch]:
    """Those that are easiest to shrink and to read come first. Any of them may lack the fault."""
    module = worker.current_file().module
    file = Path(module.__file__ or "") if cases_of(module) else None
    histories = [[failing]] if failing is program.calls[0] else [[failing], [program.calls[0], failing]]
    makers: list[Callable[[Sequence[Call]], Sketch]] = [functools.partial(_from_graph, program, "")]
    if file and (preamble := preamble_of(file)):
        makers.append(functools.partial(_from_graph, program, preamble))
    makers.append(functools.partial(_as_one_call, program, file))
    for make in makers:
        for calls in histories:
            with contextlib.suppress(Exception):
                sketch = make(calls)
                spell_inputs(sketch.calls[0])
                spell(sketch.config)
                compile(sketch.source("program"), "<sketch>", "exec")
                yield sketch


def _from_graph(program: Program, preamble: str, calls: Sequence[Call]) -> Sketch:
    tracer = graphs.Tracer(program.subject, program.dynamic, functools.partial(_plain_copies, program))
    for call in calls:
        with contextlib.suppress(Exception) if program.raises else contextlib.nullcontext():
            observe(program, call, tracer.call)
    (traced,) = tracer.graphs
    transcript = Transcript(traced)
    return _sketch(program, transcript.statements, transcript.outputs, transcript.calls, preamble).pruned()


def _as_one_call(program: Program, file: Path | None, calls: Sequence[Call]) -> Sketch:
    """For what Dynamo cannot trace, or has no text for. Only its inputs and settings can shrink."""
    subject = program.subject
    if not file:
        name, preamble = spell(subject), ""
    elif isinstance(subject, torch.nn.Module):
        name, kind = "module", type(subject).__name__
        dtype = next((tensor.dtype for tensor in subject.parameters()), torch.float32)
        preamble = f"{preamble_of(file, [kind])}\n\ntorch.manual_seed({program.seed})\nmodule = {kind}().to({dtype})"
    else:
        name, preamble = subject.__name__, preamble_of(file, [subject.__name__])
    inputs = [_plain_copies(program, tensors_in((call.args, call.kwargs))) for call in calls]
    names = {id(tensor): f"x{at}" for at, tensor in enumerate(tensors_in((calls[-1].args, calls[-1].kwargs)))}
    args = [spell(value, lambda part: names.get(id(part))) for value in calls[-1].args]
    args += [f"{key}={spell(value, lambda part: names.get(id(part)))}" for key, value in calls[-1].kwargs.items()]
    values = [{f"x{at}": tensor for at, tensor in enumerate(tensors)} for tensors in inputs]
    return _sketch(program, [Statement("v0", f"{name}({', '.join(args)})")], ["v0"], values, preamble)


def _plain_copies(program: Program, values: Sequence[Any]) -> Any:
    def plain(tensor: torch.Tensor) -> torch.Tensor:
        return tensor.data.requires_grad_(tensor.requires_grad and program.grad_enabled)

    return eager.map_tensors(plain, copy_inputs(list(values)))


def _sketch(
    program: Program, statements: Sequence[Statement], outputs: Sequence[str], calls: Sequence[Values], preamble: str
) -> Sketch:
    raises = program.raises[0] if isinstance(program.raises, tuple) else program.raises
    return Sketch(
        statements=tuple(statements),
        outputs=tuple(outputs),
        calls=tuple(calls),
        seed=program.seed,
        config=dict(program.config),
        dynamic=program.dynamic,
        backward=program.backward,
        grad_enabled=program.grad_enabled,
        raises=next(base.__name__ for base in raises.__mro__ if hasattr(builtins, base.__name__)) if raises else "",
        rtol=program.rtol,
        atol=program.atol,
        preamble=preamble,
    )
