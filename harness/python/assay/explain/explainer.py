"""The fork server's side of `assay explain`. Each worker that it forks makes the current trial."""

import itertools
from pathlib import Path

from assay.explain.running import TrialRun
from assay.explain.script_run import ScriptRun
from assay.explain.search import Outcome, Search
from assay.explain.trial import Notes
from assay.protocol.explanation import NextTrial
from assay.protocol.messages import BeginExplaining, EndTrial
from assay.pytorch.patches import Patches
from assay.sources.base import Context, Test
from assay.sources.saved_call import SavedCallTest


class Explainer:
    def __init__(self, question: BeginExplaining, usual_flags: list[str]) -> None:
        """`usual_flags` are the C++ compiler's, before a test has changed anything."""
        self._question = question
        self._usual_flags = usual_flags
        self._steps = Search(question).run()
        self._numbers = itertools.count()

    def next_trial(self, ended: EndTrial | None) -> NextTrial:
        try:
            step = self._steps.send(Outcome(ended.findings, ended.sizes, self._notes)) if ended else next(self._steps)
        except StopIteration as end:
            return NextTrial(explanation=end.value)
        title, self._trial = step
        self._folder = Path(self._question.folder, str(next(self._numbers)))
        self._folder.mkdir()
        self._notes: Notes = Notes(self._folder / "notes")
        return NextTrial(title, self._trial.peer, self._trial.own_wrapper)

    def run(self, test: Test, context: Context) -> None:
        run = TrialRun(self._trial, self._notes, context, self._usual_flags)
        with Patches() as patches:
            # What one trial has cached must not serve the next.
            patches.set_variable("TORCHINDUCTOR_CACHE_DIR", str(self._folder))
            if self._trial.in_program and isinstance(test, SavedCallTest):
                script = ScriptRun(run, test.load().program, self._trial.last_call, patches)
                script.run(self._question.program, test.name, self._folder)
            else:
                run.install(patches)
                test.run(run.context)
