"""Runs what the `case` decorator defines."""

import inspect
import unittest
from collections.abc import Callable
from typing import Any

import torch

from assay import events
from assay.adapter import eager
from assay.definition import Case
from assay.errors import CaseError, summarise
from assay.execution import seed_generators
from assay.layouts import lay_out
from assay.program import Call, Program
from assay.tensors import copy_inputs, tensors_in
from assay.testable import Setting, Test, dtype_name, unmet_need
from assay.trial import Trial


class CaseTest(Test):
    def __init__(self, case: Case, dtype: torch.dtype) -> None:
        self.name, self.dtype, self.line = case.name, dtype_name(dtype), case.line
        self._case = case
        self._dtype = dtype
        self._trial: Trial | None = None

    def source(self) -> str:
        try:
            return inspect.getsource(self._case.subject)
        except (OSError, TypeError):
            return f"# {self._case.subject!r}\n"

    def prepare(self, setting: Setting) -> None:
        if reason := unmet_need(self._case.needs, setting.device):
            raise unittest.SkipTest(reason)
        self._trial = Trial(self.program(setting.device, setting.seed), setting.loader)

    def rehearse(self) -> None:
        assert self._trial
        self._trial.rehearse()

    def run(self, setting: Setting) -> None:
        if self._trial is None:
            self.prepare(setting)
        assert self._trial
        self._trial.verify()

    def program(self, device: str, seed: int) -> Program:
        case = self._case
        calls = [self._make_call(size, device, seed) for size in case.sizes]
        return Program(
            subject=self._make_subject(device, seed),
            calls=calls,
            device=device,
            seed=seed,
            config=case.config,
            dynamic=case.dynamic,
            backward=case.backward,
            raises=case.raises,
            rtol=case.rtol,
            atol=case.atol,
            grad_enabled=case.backward or any(tensor.requires_grad for tensor in tensors_in(calls[0].args)),
        )

    def _make_subject(self, device: str, seed: int) -> Callable[..., Any]:
        subject = self._case.subject
        if not isinstance(subject, type):
            return subject
        seed_generators(seed)
        module = _blaming_the_case(f"{subject.__name__}()", "", subject)
        if not isinstance(module, torch.nn.Module):
            raise CaseError(f"{subject.__name__} is a class, but not an nn.Module")
        return module.to(device, self._dtype if self._dtype.is_floating_point else None)

    def _make_call(self, size: int, device: str, seed: int) -> Call:
        case, label = self._case, f"n={size}"
        events.enter("inputs", label)
        seed_generators(seed + size)
        made = _blaming_the_case("inputs", label, lambda: case.inputs(size, self._dtype))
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
