"""What the harness asks of a test, whichever way it was written."""

import importlib.util
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import torch

from assay.kernels import Loader


@dataclass(frozen=True)
class Setting:
    """Where and how a test runs."""

    device: str
    seed: int
    loader: Loader


class Test(ABC):
    """A case at one dtype."""

    name: str
    dtype: str
    line: int

    @abstractmethod
    def source(self) -> str:
        """The text that defines it, for the report."""

    def prepare(self, setting: Setting) -> None:  # noqa: B027
        """Runs eager and makes ready to generate code, in a worker that other tests share."""

    def rehearse(self) -> None:  # noqa: B027
        """Generates code in that worker. It follows `prepare`."""

    @abstractmethod
    def run(self, setting: Setting) -> None:
        """Does all that is left, in a process of its own. `prepare` need not have been called."""

    def describe(self) -> dict[str, Any]:
        return {"case": self.name, "dtype": self.dtype, "line": self.line}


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
