"""Every operator of PyTorch's `op_db`, at each dtype that it supports."""

import dataclasses
import itertools
import unittest
from collections.abc import Iterator
from typing import Any

import torch

from assay import events
from assay.adapter import eager, op_db
from assay.errors import CaseError, summarise
from assay.execution import observe, seed_generators
from assay.layouts import lay_out
from assay.program import Call, Program
from assay.resizing import describe_shapes
from assay.suites.spread import spread
from assay.tensors import copy_inputs, tensors_in
from assay.testable import Setting, Test, dtype_name
from assay.trial import Trial

_LAYOUTS = ("given", "strided")
_MOST_CANDIDATES = 300

_samples = len(_LAYOUTS)


def preload(samples: int = len(_LAYOUTS)) -> None:
    global _samples
    _samples = samples
    op_db.operators()


def assay_tests(device: str) -> list[Test]:
    # An operator with no dtype on this device stands as one test, which skips.
    return [
        OperatorTest(operator, dtype)
        for operator in op_db.operators()
        for dtype in sorted(operator.dtypes(device) or {torch.float32}, key=str)
    ]


class OperatorTest(Test):
    """The first sample is compiled with its gradients, and every other one with gaps between its elements."""

    line = 1

    def __init__(self, operator: op_db.Operator, dtype: torch.dtype) -> None:
        self.name, self.dtype = f"opinfo.{operator.name}", dtype_name(dtype)
        self._operator = operator
        self._dtype = dtype
        self._programs: list[Program] = []
        self._trials: list[Trial] = []
        self._resized = False

    def source(self) -> str:
        calls = (f"{self._operator.name}({_spell_call(program.calls[0])})\n" for program in self._programs)
        return f"# The entry {self._operator.name} of PyTorch's op_db.\n{''.join(calls)}"

    def prepare(self, setting: Setting) -> None:
        if self._dtype not in self._operator.dtypes(setting.device):
            raise unittest.SkipTest(f"op_db does not offer it on {setting.device}")
        self._programs = list(self._choose_programs(setting))
        events.send("source", text=self.source())
        self._trials = [Trial(program, setting.loader) for program in self._programs]

    def rehearse(self) -> None:
        self._resize()
        for trial in self._trials:
            trial.rehearse()

    def run(self, setting: Setting) -> None:
        if not self._trials:
            self.prepare(setting)
        self._resize()
        for trial in self._trials:
            trial.verify()

    def _resize(self) -> None:
        if not self._resized:
            self._resized = True
            for trial in self._trials:
                trial.derive_sizes()

    def _choose_programs(self, setting: Setting) -> Iterator[Program]:
        """Passes over samples that eager refuses, of which op_db has a few."""
        events.enter("inputs")
        seed_generators(setting.seed, setting.device)
        gradient = self._operator.has_gradient(setting.device, self._dtype)
        samples = list(
            itertools.islice(self._operator.samples(setting.device, self._dtype, gradient), _MOST_CANDIDATES)
        )
        if not samples:
            raise unittest.SkipTest("op_db has no sample for it")
        made = 0
        refusal: Exception | None = None
        for at in spread(samples, len(_LAYOUTS)):
            try:
                program = self._program_of(samples[at], _LAYOUTS[made % len(_LAYOUTS)], gradient and not made, setting)
            except Exception as error:
                refusal = refusal or error
                continue
            yield program
            if (made := made + 1) == _samples:
                return
        if refusal and not made:
            raise CaseError(f"eager refuses every sample: {summarise(refusal)}") from refusal

    def _program_of(self, sample: op_db.Sample, layout: str, backward: bool, setting: Setting) -> Program:
        """Raises what eager raises."""

        def arrange(tensor: torch.Tensor) -> torch.Tensor:
            plain = tensor.detach().requires_grad_(backward and tensor.requires_grad)
            return lay_out(plain, layout) if tensor.layout == torch.strided else plain

        args, kwargs = copy_inputs(eager.map_tensors(arrange, (sample.args, sample.kwargs)))
        call = Call(describe_shapes(args, kwargs), args, kwargs)
        program = Program(
            subject=self._operator.function,
            calls=[call],
            device=setting.device,
            seed=setting.seed,
            backward=backward,
            before_backward=sample.before_backward,
            grad_enabled=backward,
        )
        events.enter("eager", call.size)
        try:
            observe(program, call)
        except CaseError:
            events.note("no output of the first sample has a gradient")
            return dataclasses.replace(program, backward=False)
        return program


def _spell_call(call: Call) -> str:
    return ", ".join([*map(_spell, call.args), *(f"{name}={_spell(value)}" for name, value in call.kwargs.items())])


def _spell(value: Any) -> str:
    if isinstance(value, torch.Tensor):
        strides = f", strides={value.stride()}" if value.layout == torch.strided else ""
        return (
            f"tensor({list(value.shape)}, {dtype_name(value.dtype)}{strides}{', requires_grad' * value.requires_grad})"
        )
    return (
        f"[{', '.join(map(_spell, value))}]" if tensors_in(value) and isinstance(value, list | tuple) else repr(value)
    )
