"""Runs what the `case` decorator defines."""

import functools
import inspect
import unittest
from typing import Any

import torch

from assay import events
from assay.case_program import build_program
from assay.definition import Case
from assay.program import Program
from assay.testable import Setting, dtype_name, unmet_need
from assay.trial_test import TrialTest


class CaseTest(TrialTest):
    def __init__(self, case: Case, dtype: torch.dtype) -> None:
        self.name, self.dtype, self.line = case.name, dtype_name(dtype), case.line
        self._case = case
        self._dtype = dtype

    def source(self) -> str:
        try:
            return inspect.getsource(self._case.subject)
        except (OSError, TypeError):
            return f"# {self._case.subject!r}\n"

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"raises": self._case.raises is not None}

    def program(self, setting: Setting) -> Program:
        if reason := unmet_need(self._case.needs, setting.device):
            raise unittest.SkipTest(reason)
        announce = functools.partial(events.enter, "inputs")
        return build_program(self._case, self._dtype, setting.device, setting.seed, announce)
