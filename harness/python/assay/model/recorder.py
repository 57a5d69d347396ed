"""Passes on each step of a test as it happens, so that a crash loses none of the earlier ones."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator

from assay.model.errors import format_traceback
from assay.model.result import Aspect, Entered, Finding, Kind, Note, Stage, Step

Listener = Callable[[Step], None]


class Recorder:
    def __init__(self, *listeners: Listener) -> None:
        self._listeners = list(listeners)
        self.stage = Stage.LOAD
        self.size = ""

    @contextlib.contextmanager
    def also_to(self, listener: Listener) -> Iterator[None]:
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.pop()

    def add(self, step: Step) -> None:
        for listener in self._listeners:
            listener(step)

    def enter(self, stage: Stage, size: str = "") -> None:
        self.stage, self.size = stage, size
        self.add(Entered(stage, size))

    def advance(self, stage: Stage) -> None:
        """Enters a stage of the same call, unless it is the current one."""
        if stage != self.stage:
            self.enter(stage, self.size)

    def note(self, text: str) -> None:
        self.add(Note(text))

    def fail(
        self,
        kind: Kind,
        message: str,
        size: str = "",
        error: BaseException | None = None,
        aspect: Aspect | None = None,
    ) -> None:
        finding = Finding(kind, message, size, aspect=aspect)
        if error is not None:
            finding = dataclasses.replace(finding, detail=format_traceback(error), error=type(error).__name__)
        self.add(finding)
