"""A test for each sketch in the folder that `requests.work_in` names."""

from assay import events
from assay.hunt import requests
from assay.hunt.replay import Replay
from assay.hunt.sketch import Sketch
from assay.program import Program
from assay.testable import Setting, Test
from assay.trial_test import TrialTest


def assay_tests(_device: str) -> list[Test]:
    names = [path.stem for path in requests.path_of("*").parent.glob("*.sketch")]
    return [*map(SketchTest, names), *map(ReplayTest, names)]


class SketchTest(TrialTest):
    dtype = "float32"
    line = 1

    def __init__(self, name: str) -> None:
        self.name = name

    def source(self) -> str:
        return ""

    def program(self, setting: Setting) -> Program:
        events.enter("inputs")
        return Sketch.load(requests.path_of(self.name)).program()


class ReplayTest(Test):
    """Writes NAME.cpp beside the sketch."""

    dtype = "float32"
    line = 1

    def __init__(self, name: str) -> None:
        self.name = f"{name} replay"
        self._path = requests.path_of(name)

    def source(self) -> str:
        return ""

    def run(self, setting: Setting) -> None:
        events.enter("codegen")
        Replay(self._path.with_suffix(".cpp"), setting.loader).record(Sketch.load(self._path))
