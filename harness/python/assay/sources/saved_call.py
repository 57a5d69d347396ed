"""A copy of a failing call in a user's program, as a test that a worker can run without that program."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from assay.check import Check
from assay.model.errors import CaseError, summarise
from assay.model.program import Program
from assay.model.result import Stage
from assay.pytorch.surroundings import Autocast
from assay.sources import pickling
from assay.sources.base import Context, SuiteOptions, Test

_DATA = "saved_call.pt"
_FILE = '''"""A call that failed in a program. `assay run` on this file makes it again, from the pickle beside it."""

from assay.sources.saved_call import tests_of

assay_tests = tests_of(__file__, {name!r}, {dtype!r}, {paths!r})
'''


@dataclass
class SavedCall:
    program: Program
    options: dict[str, Any]
    """Those of `torch.compile`."""

    def save(self, folder: Path, name: str, dtype: str) -> Path:
        """Returns the file of the test."""
        torch.save(self, folder / _DATA, pickle_module=pickling, pickle_protocol=4)
        ours = str(Path(__file__).parents[2])
        paths = [
            os.path.abspath(path) for path in sys.path if path != ours and not path.startswith(sys.base_prefix + "/lib")
        ]
        file = folder / "saved_call.py"
        file.write_text(_FILE.format(name=name, dtype=dtype, paths=paths), encoding="utf-8")
        return file


class UnderAutocast(torch.nn.Module):
    """A subject with the autocast that the program had around it."""

    def __init__(self, subject: Callable[..., Any], autocast: Autocast) -> None:
        super().__init__()
        self.subject = subject
        self.device, self.dtype = autocast.dtypes[-1]

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        with torch.autocast(self.device, self.dtype):
            return self.subject(*args, **kwargs)


class SavedCallTest(Test):
    line = 1

    def __init__(self, data: Path, name: str, dtype: str, paths: list[str]) -> None:
        """`paths` are the folders that the program imported from."""
        self.name, self.dtype = name, dtype
        self._data = data
        self._paths = paths

    def source(self) -> str:
        return ""

    def load(self) -> SavedCall:
        sys.dont_write_bytecode = True
        sys.path += [path for path in self._paths if path not in sys.path]
        try:
            saved: SavedCall = torch.load(self._data, weights_only=False)
        except Exception as error:
            raise CaseError(f"the saved call does not load: {summarise(error)}") from error
        return saved

    def run(self, context: Context) -> None:
        context.recorder.enter(Stage.INPUTS)
        saved = self.load()
        compiled = context.backend.compile(saved.program.subject, saved.options)
        Check(saved.program, context.backend, context.options, compiled).finish()


def tests_of(file: str, name: str, dtype: str, paths: list[str]) -> Callable[[str, SuiteOptions], list[Test]]:
    return lambda _device, _options: [SavedCallTest(Path(file).with_name(_DATA), name, dtype, paths)]
