"""A test that is one program."""

from abc import abstractmethod

from assay.program import Program
from assay.testable import Setting, Test
from assay.trial import Trial


class TrialTest(Test):
    _trial: Trial | None = None

    @abstractmethod
    def program(self, setting: Setting) -> Program:
        """Makes its subject and its inputs."""

    def prepare(self, setting: Setting) -> None:
        self._trial = Trial(self.program(setting), setting.loader)

    def rehearse(self) -> None:
        assert self._trial
        self._trial.rehearse()

    def run(self, setting: Setting) -> None:
        if self._trial is None:
            self.prepare(setting)
        assert self._trial
        self._trial.verify()
