"""What the harness asks of a test, whichever way it was written."""

import importlib.util
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import torch

from assay.backends.batched import BatchedBackend
from assay.check import Check
from assay.model.program import Options, Program
from assay.model.recorder import Recorder
from assay.protocol.messages import ListedTest


@dataclass
class SuiteOptions:
    """For the files that make their own tests, through a function `assay_tests(device, options)`."""

    samples: int = 2
    """Of each operator of OpInfo."""
    models: dict[str, Path] = field(default_factory=dict)
    """The folder of each pretrained model."""
    programs: Path = Path()
    """The folder of the programs that `fuzz` and `reduce` work on."""


@dataclass(frozen=True)
class Context:
    """Where and how a test runs."""

    device: str
    seed: int
    backend: BatchedBackend
    options: Options
    hand_over: Callable[[Callable[[], None]], bool] = lambda _finish: False
    """Offers the rest of a check, whose code is generated, to a fork for each toolchain. False if it is declined."""

    @property
    def recorder(self) -> Recorder:
        return self.backend.recorder

    def start_check(self, program: Program) -> Check:
        return Check(program, self.backend, self.options)


class Test(ABC):
    """A case at one dtype."""

    name: str
    dtype: str
    line: int
    may_hand_over = False
    """Whether it seems to use `Context.hand_over`."""
    qualified = ""
    """Another name, for where two files of a run have a test of this one."""

    @abstractmethod
    def source(self) -> str:
        """The text that defines it, for the report."""

    def prepare(self, context: Context) -> None:  # noqa: B027
        """Runs eager, in a worker that other tests share."""

    def generate_code(self) -> None:  # noqa: B027
        """Generates code in that worker. It follows `prepare`."""

    @abstractmethod
    def run(self, context: Context) -> None:
        """Does all that is left, in a fork of that worker. `prepare` need not have been called."""

    def describe(self) -> ListedTest:
        return ListedTest(self.name, self.dtype, self.line)


class ProgramTest(Test):
    """A test that is nothing but its programs."""

    _checks: list[Check] | None = None

    @abstractmethod
    def programs(self, context: Context) -> Iterable[Program]:
        """Makes their subjects and their inputs."""

    def prepare(self, context: Context) -> None:
        self._checks = self._start_checks(context)

    def generate_code(self) -> None:
        for check in self._checks or ():
            check.generate_code()

    def run(self, context: Context) -> None:
        self._checks = self._checks or self._start_checks(context)
        self.generate_code()
        for check in self._checks:
            check.finish()

    def _start_checks(self, context: Context) -> list[Check]:
        return [context.start_check(program) for program in self.programs(context)]


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def unmet_need(needs: Iterable[str], device: str) -> str | None:
    """Why a test with these needs cannot run on the device, if it cannot."""
    for need in needs:
        if need in ("cpu", "cuda", "xpu"):
            if need != device:
                return f"needs --device {need}"
        elif need in ("gpu", "multi-gpu"):
            if device == "cpu":
                return "needs a GPU" if need == "gpu" else "needs several GPUs"
            if need == "multi-gpu" and torch.get_device_module(device).device_count() < 2:
                return "needs several GPUs"
        elif importlib.util.find_spec(need.partition(".")[0]) is None:
            return f"needs {need}, which is not installed"
    return None
