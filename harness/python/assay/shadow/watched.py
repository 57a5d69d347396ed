"""One test of a user's program: a compiled callable, or under pytest one of pytest's tests."""

import contextlib
import dataclasses
import platform
import sys
import time
import tokenize
from typing import TYPE_CHECKING, NamedTuple

import torch

from assay.model.program import Wrapper
from assay.model.recorder import Recorder
from assay.model.result import Aspect, Graph, Note, Stage, Unchecked
from assay.protocol.messages import Advice, Called, ShadowSettings, Source, Subject
from assay.pytorch import surroundings
from assay.pytorch.interception import Entry
from assay.shadow.channel import Inbox, TestChannel
from assay.shadow.sampling import Sampler

if TYPE_CHECKING:
    from assay.prove.prover import Proofs

_MOST_OF_A_KIND = 12
_MOST_GRAPHS = 200
# Later calls are counted in bunches, as a message takes longer than many a call.
_COUNTED_SINGLY = 64
_SECONDS_BETWEEN_COUNTS = 0.2


class Place(NamedTuple):
    file: str
    line: int


class WatchedTest:
    def __init__(self, name: str, inbox: Inbox, began: float, settings: ShadowSettings) -> None:
        self.name = name
        self.channel = TestChannel(inbox, name)
        self.recorder = Recorder(self.channel.send)
        self.sampler = Sampler(began)
        self.subject: Subject | None = None
        self.failed_calls = 0
        self.failed_aspects: set[Aspect | None] = set()
        self._told: set[Advice | Note | Unchecked] = set()
        self.proofs: Proofs | None = None
        self._settings = settings
        self._graphs = 0
        self._uncounted = 0
        self._counted_at = 0.0

    def begin(self, entry: Entry, place: Place, dtype: str, device: str) -> None:
        is_cpp = not entry.backend and surroundings.uses_cpp_wrapper(entry.config)
        wrapper = Wrapper.AOTI if entry.exported else Wrapper.CPP if is_cpp else Wrapper.PYTHON
        versions = str(torch.__version__), platform.python_version()
        self.subject = Subject(*place, dtype, device, entry.backend, wrapper, "", "", *versions)
        self.describe_toolchain()
        self.channel.send(self.subject)
        with contextlib.suppress(OSError, SyntaxError, UnicodeError), tokenize.open(place.file) as stream:
            self.channel.send(Source(stream.read()))

    def describe_toolchain(self) -> None:
        """Some of it is known only once Inductor has compiled."""
        subject = self.subject
        if subject is None or subject.backend or subject.isa:
            return
        if subject.device == "cpu":
            self.subject = dataclasses.replace(
                subject, compiler=surroundings.cpp_compiler(), isa=surroundings.vector_isa()
            )
        elif triton := sys.modules.get("triton"):
            version = ".".join(triton.__version__.split(".")[:2])
            self.subject = dataclasses.replace(
                subject, compiler=f"triton-{version}-{surroundings.gpu_architecture(subject.device)}"
            )
        if self.subject and self.subject != subject:
            self.channel.send(self.subject)

    def count_call(self, at_once: bool) -> None:
        self._uncounted += 1
        is_late = time.monotonic() - self._counted_at > _SECONDS_BETWEEN_COUNTS
        if at_once or is_late or self.sampler.calls <= _COUNTED_SINGLY:
            self.send_count()

    def send_count(self) -> None:
        count, self._uncounted, self._counted_at = self._uncounted, 0, time.monotonic()
        if count:
            self.channel.send(Called(count))

    def enter_fork(self) -> None:
        self._uncounted, self.sampler = 0, Sampler(self.sampler.began)

    def leave_call(self) -> None:
        """From here on, a death is the program's own."""
        self.recorder.advance(Stage.EAGER)

    def advise(self, text: str, always: bool = False) -> None:
        if always or sum(isinstance(each, Advice) for each in self._told) < _MOST_OF_A_KIND:
            self._tell(Advice(text))

    def note(self, text: str) -> None:
        if sum(isinstance(each, Note) for each in self._told) < _MOST_OF_A_KIND:
            self._tell(Note(text))

    def leave_unchecked(self, what: str, why: str) -> None:
        self._tell(Unchecked(what, why))

    def add_graph(self, code: str) -> None:
        self._graphs += 1
        if self._graphs > _MOST_GRAPHS:
            return
        if not self._settings.prover:
            self.recorder.add(Graph(code))
            return
        # Not with PyTorch, as these import sympy.
        from assay.prove.prover import Proofs, Prover
        from assay.pytorch.facts import GraphFacts

        facts = GraphFacts(code)
        self.recorder.add(Graph(code, facts.text))
        self.proofs = self.proofs or Proofs(
            Prover(self._settings.prover, self._settings.proof_cache), self.recorder.add
        )
        self.proofs.prove(code, facts, f"graph{self._graphs - 1}.py")

    def _tell(self, event: Advice | Note | Unchecked) -> None:
        if event not in self._told:
            self._told.add(event)
            self.channel.send(event)
