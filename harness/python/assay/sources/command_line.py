"""A test for each of assay's corrections to Inductor's command line, which builds without that correction."""

import ctypes
import subprocess
import tempfile
import unittest
from pathlib import Path

import torch

from assay.model.result import Aspect, Compared, Finding, Kind, Stage
from assay.pytorch.corrections import Correction, command_without
from assay.sources.base import Context, SuiteOptions, Test, unmet_need

_SOURCE = Path(__file__).with_name("thread_numbers.txt")
_THREADS = 2


class CommandLineTest(Test):
    dtype = "float32"
    line = 1

    def __init__(self, correction: Correction) -> None:
        self.name = correction.value
        self._correction = correction

    def source(self) -> str:
        return _SOURCE.read_text()

    def run(self, context: Context) -> None:
        if reason := unmet_need(["cpu"], context.device):
            raise unittest.SkipTest(reason)
        if context.backend.system:
            raise unittest.SkipTest("Inductor builds only for this machine")
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "probe.h" if self._correction is Correction.PRECOMPILING else "probe.cpp")
            source.write_text(self.source())
            if not (found := command_without(self._correction, source)):
                raise unittest.SkipTest(f"PyTorch {torch.__version__} precompiles no header")
            self._build_and_call(context, *found)

    def _build_and_call(self, context: Context, command: list[str], output: Path) -> None:
        context.recorder.enter(Stage.COMPILE)
        built = subprocess.run(command, capture_output=True, text=True, check=False)
        if built.returncode:
            message = next((line for line in built.stderr.splitlines() if "error" in line), "the compiler failed")
            context.recorder.add(Finding(Kind.COMPILE_ERROR, message, detail=f"{' '.join(command)}\n{built.stderr}"))
            return
        if self._correction is Correction.OPENMP:
            context.recorder.enter(Stage.RUN)
            if ctypes.CDLL(str(output)).thread_numbers(_THREADS) != 2**_THREADS - 1:
                message = f"the {_THREADS} threads of a parallel region do not each have a number of their own"
                context.recorder.fail(Kind.MISMATCH, message, aspect=Aspect.VALUES)
        context.recorder.add(Compared("Inductor's own command"))


def assay_tests(_device: str, _options: SuiteOptions) -> list[Test]:
    return [CommandLineTest(correction) for correction in Correction]
