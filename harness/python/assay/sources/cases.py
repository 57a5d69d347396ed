"""Turns what the `case` decorator defines into a program for one dtype and device."""

import dataclasses
import functools
import inspect
import unittest
from collections.abc import Callable
from typing import Any

import torch

from assay.inputs.copies import copy_inputs, tensors_in
from assay.inputs.layouts import lay_out
from assay.inputs.seeding import seed_generators
from assay.model.errors import CaseError, summarise
from assay.model.program import Call, Program
from assay.model.result import Stage
from assay.protocol.messages import ListedTest
from assay.pytorch import eager
from assay.sources.base import Context, ProgramTest, dtype_name, unmet_need
from assay.sources.definition import Case


class CaseTest(ProgramTest):
    def __init__(self, case: Case, dtype: torch.dtype) -> None:
        self.name, self.dtype, self.line = case.name, dtype_name(dtype), case.line
        self._case = case
        self._dtype = dtype

    def source(self) -> str:
        try:
            return inspect.getsource(self._case.subject)
        except (OSError, TypeError):
            return f"# {self._case.subject!r}\n"

    def describe(self) -> ListedTest:
        return dataclasses.replace(super().describe(), raises=self._case.raises is not None)

    def programs(self, context: Context) -> list[Program]:
        if reason := unmet_need(self._case.needs, context.device):
            raise unittest.SkipTest(reason)
        announce = functools.partial(context.recorder.enter, Stage.INPUTS)
        return [build_program(self._case, self._dtype, context.device, context.seed, announce)]


def build_program(
    case: Case, dtype: torch.dtype, device: str, seed: int, announce: Callable[[str], None] = lambda _size: None
) -> Program:
    """`announce` is told each size before its inputs are made."""
    calls = []
    for size in case.sizes:
        announce(f"n={size}")
        calls.append(_make_call(case, size, dtype, device, seed))
    return Program(
        subject=_make_subject(case, dtype, device, seed),
        calls=calls,
        device=device,
        seed=seed,
        config=case.config,
        dynamic=case.dynamic,
        fullgraph=case.fullgraph,
        backward=case.backward,
        raises=case.raises,
        rtol=case.rtol,
        atol=case.atol,
        grad_enabled=case.backward or any(tensor.requires_grad for tensor in tensors_in(calls[0].args)),
        call_at=lambda size: _make_call(case, size, dtype, device, seed),
    )


def _make_subject(case: Case, dtype: torch.dtype, device: str, seed: int) -> Callable[..., Any]:
    subject = case.subject
    if not isinstance(subject, type):
        return subject
    seed_generators(seed)
    module = _blaming_the_case(f"{subject.__name__}()", "", subject)
    if not isinstance(module, torch.nn.Module):
        raise CaseError(f"{subject.__name__} is a class, but not an nn.Module")
    return module.to(device, dtype if dtype.is_floating_point else None)


def _make_call(case: Case, size: int, dtype: torch.dtype, device: str, seed: int) -> Call:
    label = f"n={size}"
    seed_generators(seed + size)
    made = _blaming_the_case("inputs", label, lambda: case.inputs(size, dtype))
    if not isinstance(made, tuple | list | torch.Tensor):
        raise CaseError(f"inputs must return a tuple of arguments, not {type(made).__name__}", label)
    args = (made,) if isinstance(made, torch.Tensor) else tuple(made)
    args = eager.map_tensors(lambda tensor: lay_out(tensor, case.layout), args)
    args, kwargs = copy_inputs((args, dict(case.kwargs)), device)
    if case.backward and not any(tensor.requires_grad for tensor in tensors_in(args)):
        for tensor in tensors_in(args):
            tensor.requires_grad_(tensor.is_floating_point() or tensor.is_complex())
    return Call(label, args, kwargs)


def _blaming_the_case(what: str, size: str, action: Callable[[], Any]) -> Any:
    try:
        return action()
    except unittest.SkipTest:
        raise
    except Exception as error:
        raise CaseError(f"{what} raised {summarise(error)}", size) from error
