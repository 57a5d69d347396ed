"""Every operator of PyTorch's `op_db`, at each dtype that it supports."""

import dataclasses
import itertools
import unittest
from collections.abc import Iterator
from typing import Any

import torch

from assay.compare.snapshot import take_snapshot
from assay.inputs.copies import copy_inputs, tensors_in
from assay.inputs.layouts import lay_out
from assay.inputs.resizing import describe_shapes
from assay.inputs.seeding import seed_generators
from assay.model.errors import CaseError, summarise
from assay.model.program import Call, Program
from assay.model.result import Stage
from assay.protocol.messages import LoadSuite, Source
from assay.pytorch import eager, op_db
from assay.sources.base import Context, ProgramTest, SuiteOptions, Test, dtype_name
from assay.sources.suites.spread import spread

_LAYOUTS = ("given", "strided")
_MOST_CANDIDATES = 300


def preload(request: LoadSuite, options: SuiteOptions) -> None:
    options.samples = request.samples
    op_db.operators()


def assay_tests(device: str, options: SuiteOptions) -> list[Test]:
    # An operator with no dtype on this device stands as one test, which skips.
    return [
        OperatorTest(operator, dtype, options.samples)
        for operator in op_db.operators()
        for dtype in sorted(operator.dtypes(device) or {torch.float32}, key=str)
    ]


class OperatorTest(ProgramTest):
    """The first sample is compiled with its gradients, and every other one with gaps between its elements."""

    line = 1

    def __init__(self, operator: op_db.Operator, dtype: torch.dtype, samples: int) -> None:
        self.name, self.dtype = f"opinfo.{operator.name}", dtype_name(dtype)
        self._operator = operator
        self._dtype = dtype
        self._programs: list[Program] = []
        self._samples = samples

    def source(self) -> str:
        calls = (f"{self._operator.name}({_call_to_text(program.calls[0])})\n" for program in self._programs)
        return f"# The entry {self._operator.name} of PyTorch's op_db.\n{''.join(calls)}"

    def programs(self, context: Context) -> list[Program]:
        if self._dtype not in self._operator.dtypes(context.device):
            raise unittest.SkipTest(f"op_db does not offer it on {context.device}")
        self._programs = list(self._choose_programs(context))
        context.backend.channel.send(Source(self.source()))
        return self._programs

    def _choose_programs(self, context: Context) -> Iterator[Program]:
        """Passes over samples that eager refuses, of which op_db has a few."""
        context.recorder.enter(Stage.INPUTS)
        seed_generators(context.seed, context.device)
        gradient = self._operator.has_gradient(context.device, self._dtype)
        samples = list(
            itertools.islice(self._operator.samples(context.device, self._dtype, gradient), _MOST_CANDIDATES)
        )
        if not samples:
            raise unittest.SkipTest("op_db has no sample for it")
        made = 0
        refusal: Exception | None = None
        for at in spread(samples, len(_LAYOUTS)):
            try:
                program = self._program_of(samples[at], _LAYOUTS[made % len(_LAYOUTS)], gradient and not made, context)
            except Exception as error:
                refusal = refusal or error
                continue
            yield program
            if (made := made + 1) == self._samples:
                return
        if refusal and not made:
            raise CaseError(f"eager refuses every sample: {summarise(refusal)}") from refusal

    def _program_of(self, sample: op_db.Sample, layout: str, backward: bool, context: Context) -> Program:
        """Raises what eager raises."""

        def arrange(tensor: torch.Tensor) -> torch.Tensor:
            plain = tensor.detach().requires_grad_(backward and tensor.requires_grad)
            return lay_out(plain, layout) if tensor.layout == torch.strided else plain

        args, kwargs = copy_inputs(eager.map_tensors(arrange, (sample.args, sample.kwargs)))
        call = Call(describe_shapes(args, kwargs), args, kwargs)
        program = Program(
            subject=self._operator.function,
            calls=[call],
            device=context.device,
            seed=context.seed,
            backward=backward,
            before_backward=sample.before_backward,
            grad_enabled=backward,
            derive_shapes=True,
        )
        context.recorder.enter(Stage.EAGER, call.size)
        try:
            take_snapshot(program, call)
        except CaseError:
            context.recorder.note("no output of the first sample has a gradient")
            return dataclasses.replace(program, backward=False)
        return program


def _call_to_text(call: Call) -> str:
    return ", ".join([*map(_to_text, call.args), *(f"{name}={_to_text(value)}" for name, value in call.kwargs.items())])


def _to_text(value: Any) -> str:
    if isinstance(value, torch.Tensor):
        strides = f", strides={value.stride()}" if value.layout == torch.strided else ""
        return (
            f"tensor({list(value.shape)}, {dtype_name(value.dtype)}{strides}{', requires_grad' * value.requires_grad})"
        )
    return (
        f"[{', '.join(map(_to_text, value))}]" if tensors_in(value) and isinstance(value, list | tuple) else repr(value)
    )
