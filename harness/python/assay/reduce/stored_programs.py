"""A test for each program in the store of a `fuzz` or `reduce`."""

from pathlib import Path

from assay.model.program import Program
from assay.model.result import Stage
from assay.reduce.editable import EditableProgram
from assay.reduce.replay import Replay
from assay.reduce.store import SUFFIX
from assay.sources.base import Context, ProgramTest, SuiteOptions, Test


def assay_tests(_device: str, options: SuiteOptions) -> list[Test]:
    paths = list(options.programs.glob(f"*{SUFFIX}"))
    return [*map(StoredTest, paths), *map(ReplayTest, paths)]


class StoredTest(ProgramTest):
    dtype = "float32"
    line = 1

    def __init__(self, path: Path) -> None:
        self.name = path.stem
        self._path = path

    def source(self) -> str:
        return ""

    def programs(self, context: Context) -> list[Program]:
        context.recorder.enter(Stage.INPUTS)
        return [EditableProgram.load(self._path).program()]


class ReplayTest(Test):
    """Writes NAME.cpp beside the program."""

    dtype = "float32"
    line = 1

    def __init__(self, path: Path) -> None:
        self.name = f"{path.stem} replay"
        self._path = path

    def source(self) -> str:
        return ""

    def run(self, context: Context) -> None:
        context.recorder.enter(Stage.CODEGEN)
        Replay(self._path.with_suffix(".cpp"), context.backend).record(EditableProgram.load(self._path).program())
