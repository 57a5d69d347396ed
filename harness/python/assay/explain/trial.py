"""One more run of a failing test with something changed, and what its worker sees."""

import pickle
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any, TypeVar

from assay.protocol.explanation import CompilerStage, Culprit, UserLine
from assay.pytorch.lowered import NodeName
from assay.pytorch.origins import Origin

Note = TypeVar("Note")


class Level(Enum):
    """How far the compiler gets. What it has made by then runs in eager."""

    EAGER = "not at all"
    DYNAMO = "Dynamo's graph"
    GRAPH = "the graph after AOTAutograd, the decompositions and the passes"
    KERNELS = "all the way"


@dataclass(frozen=True)
class Trial:
    level: Level = Level.KERNELS
    rewrites: int | None = None
    """Only this many decompositions and passes are applied."""
    settings: dict[str, Any] = field(default_factory=dict)
    unscheduled: bool = False
    apart: tuple[NodeName, ...] = ()
    in_eager: tuple[NodeName, ...] = ()
    excluded: UserLine | None = None
    """The function around that line is not compiled."""
    usual_tolerances: bool = False
    """The test's own tolerances give way to all that rounding can explain."""
    usual_flags: bool = False
    peer: int | None = None
    own_wrapper: bool = False
    caches: bool = True
    """False turns off those that the test would have had."""
    in_program: bool = False
    """The script runs, in place of the saved copy of its call."""
    last_call: str = ""
    """The size of the call after which it is stopped."""
    watch_kernels: bool = False
    trace: str | None = None
    """The size of the call whose values are noted."""
    trace_subject: bool = False
    """They are those of the subject in eager, and nothing is compared."""


@dataclass(frozen=True)
class Captured:
    """A graph of Dynamo's."""

    backend: str
    size: str
    operators: tuple[Origin, ...]
    calls: tuple[str, ...]
    """Each operator with its constant arguments."""


@dataclass(frozen=True)
class Raised:
    """An exception has left a part of the compiler."""

    stage: CompilerStage | None
    origins: tuple[Origin, ...]
    culprit: Culprit | None = None


@dataclass(frozen=True)
class Circumstances:
    """What makes a further trial worth its time."""

    cache_hits: int = 0
    has_unusual_flags: bool = False
    states_tolerance: bool = False


class Notes:
    """A file to which a worker adds each thing as it sees it, so that a crash loses nothing."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def add(self, note: Any) -> None:
        with self._path.open("ab") as stream:
            stream.write(pickle.dumps(note))

    def of(self, kind: type[Note]) -> list[Note]:
        """Only for a file that this command's workers have written: it holds pickles."""
        notes = []
        try:
            with self._path.open("rb") as stream:
                while True:
                    notes.append(pickle.load(stream))
        except (FileNotFoundError, EOFError, pickle.UnpicklingError):
            return [note for note in notes if isinstance(note, kind)]
