"""Eager beside one compiled call: it starts from the program's state before the call, and gives the verdict."""

import contextlib
import dataclasses
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from assay.compare.comparison import compare
from assay.compare.differences import Verdict
from assay.compare.draws import Draws
from assay.compare.objects import Walk
from assay.compare.snapshot import Snapshot, snapshot_of
from assay.compare.state import State
from assay.inputs.copies import tensors_in
from assay.inputs.resizing import describe_shapes
from assay.inputs.seeding import Generators
from assay.model.errors import format_traceback, is_out_of_memory, summarise
from assay.model.program import Call, Program
from assay.model.result import Aspect, Finding, Kind
from assay.pytorch import backward, eager, packaging, surroundings
from assay.pytorch.interception import Arguments, Entry, Interception, Keywords
from assay.pytorch.surroundings import Autocast
from assay.shadow.confinement import Confinement, Unrepeatable
from assay.shadow.excuses import excuse
from assay.shadow.streams import Streams
from assay.sources.saved_call import SavedCall, UnderAutocast

_MOST_SAVED_BYTES = 2**30 - 2**26


@dataclass
class Returned:
    """The compiled call returned."""

    actual: Snapshot
    untouched: dict[str, int] = field(default_factory=dict)
    """The ids of those of its values that a fork has too, and that need not be sent there."""


@dataclass
class Raised:
    """The compiled call raised. The verdict has this finding unless eager raises too."""

    finding: Finding
    draws: Draws


@dataclass
class WentBackward:
    cotangents: dict[str, torch.Tensor]
    gradients: dict[str, torch.Tensor | None]
    autocast: Autocast


@dataclass
class Save:
    """The answer is the file of the saved call."""

    folder: str
    test: str
    dtype: str
    backward: bool
    dynamic: bool


Question = Returned | Raised | WentBackward | Save


class _EagerFailed(Exception):
    """Its cause is the program's own error, and no fault of assay's."""


class Reference:
    """Made just before the call. It answers in a fork from that moment, or in the program by way of `rewound`."""

    def __init__(
        self,
        entry: Entry,
        args: Arguments,
        kwargs: Keywords,
        device: str,
        interception: Interception,
        confinement: Confinement,
    ) -> None:
        assert entry.subject
        self._entry = entry
        self._subject = surroundings.without_data_parallel(entry.subject)
        self._args, self._kwargs = args, kwargs
        self._interception = interception
        self._confinement = confinement
        self._began = time.time()
        self._autocast = Autocast.now()
        self._watches_files = False
        self._draws: Draws | None = None
        self._has_other_threads = surroundings.has_threads_of_its_own()
        self.size = describe_shapes(args, kwargs)
        self.state = State(self._subject, args, kwargs)
        self.program = Program(
            self._subject, [], device, grad_enabled=torch.is_grad_enabled(), exported=entry.exported, screened=True
        )
        found = [each for each in Walk().through(self.state.roots) if not each.same_as]
        self.tensors = [each for each in found if isinstance(each.value, torch.Tensor)]
        self._reachable = [each.value for each in found]
        self._streams = Streams(())
        """Those that are the program's own, and no copy in a fork."""
        if any(torch.nn.parameter.is_lazy(each.value) for each in self.tensors):
            raise Unrepeatable("it has a lazy module that has not been called yet")
        given = (tensor for tensor in tensors_in((args, kwargs)) if tensor.grad_fn is not None)
        self._inner_arguments = {id(tensor): tensor for tensor in given}
        self.sources: dict[str, torch.Tensor] = {}
        """What gradients are compared for: leaves, and the arguments that come out of earlier operations."""
        for each in self.tensors:
            if each.value.requires_grad and (each.value.is_leaf or id(each.value) in self._inner_arguments):
                self.sources[each.name + "'" * (each.name in self.sources)] = each.value

    @contextlib.contextmanager
    def rewound(self) -> Iterator[None]:
        """The program's state is that from before the call, and afterwards is again what it is now."""
        now = self.state.again()
        self._watches_files = self._draws is None  # Later runs go the same way.
        self._streams = Streams(self._reachable)
        with backward.versions_kept(each.value for each in self.tensors):
            try:
                self.state.restore()
                yield
            finally:
                now.restore()

    def answer(self, question: Question) -> Any:
        """Raises `Unrepeatable` if eager cannot say."""
        match question:
            case Returned(actual, untouched):
                if untouched:
                    ours = {id(value): value for value in snapshot_of(None, self.state).values.values()}
                    actual.values |= {name: ours[known] for name, known in untouched.items()}
                self._draws = actual.draws
                return self._judge(actual, self._run)
            case Raised(finding, draws):
                with Generators.kept(self.program.device), contextlib.suppress(_EagerFailed):
                    draws.start.put()
                    self._run()
                    return Verdict([finding])
                return Verdict()
            case WentBackward():
                return self._judge_gradients(question)
            case Save():
                return self._save(question)

    def _judge(self, actual: Snapshot, run: Callable[[], Snapshot]) -> Verdict:
        try:
            verdict = compare(self.program, actual, run)
        except _EagerFailed as failed:
            error = failed.__cause__ or failed
            message = f"compiled code raised nothing, but eager raised {summarise(error)}"
            detail, name = format_traceback(error), type(error).__name__
            return Verdict([Finding(Kind.MISMATCH, message, detail=detail, aspect=Aspect.ERROR, error=name)])
        if verdict.findings:
            excuse(verdict, self.program, run, self.state if self._has_other_threads else None)
        return verdict

    @contextlib.contextmanager
    def _in_eager(self) -> Iterator[None]:
        watches_files, self._watches_files = self._watches_files, False
        with self._interception.in_eager(), self._confinement.around_eager(self._began, watches_files):
            try:
                yield
            except OSError as error:
                raise Unrepeatable("it reads from a pipe, a socket or a file that the program has open") from error
            except Exception as error:
                if is_out_of_memory(error):
                    raise Unrepeatable("eager ran out of memory") from error
                raise _EagerFailed from error

    def _call(self, args: Arguments, kwargs: Keywords) -> Any:
        with (
            torch.set_grad_enabled(self.program.grad_enabled),
            self._autocast.again(),
            backward.without_saving_hooks(),
            self._streams.spared((*args, *kwargs.values())) as given,
        ):
            return self._subject(*given[: len(args)], **dict(zip(kwargs, given[len(args) :], strict=True)))

    def _run(self) -> Snapshot:
        try:
            with self._in_eager():
                returned = self._call(self._args, self._kwargs)
            returned = packaging.as_returned(returned) if self._entry.exported else returned
            return snapshot_of(returned, self.state, will_restore=True)
        finally:
            self.state.restore()

    def _judge_gradients(self, seen: WentBackward) -> Verdict:
        nothing = State(None, (), {})
        sources = {name: source for name, source in self.sources.items() if name in seen.gradients}

        def snapshot(gradients: dict[str, torch.Tensor | None]) -> Snapshot:
            # Eager gives None for an unused input where a compiled graph may give zeros.
            zeros = {name: torch.zeros_like(sources[name]) for name in gradients if gradients[name] is None}
            named = {f"gradient of {self._label(name)}": each for name, each in (gradients | zeros).items()}
            return snapshot_of(None, nothing, named, self._draws, will_restore=True)  # type: ignore[arg-type]

        def run() -> Snapshot:
            try:
                return snapshot(self._gradients(sources, seen))
            finally:
                self.state.restore()

        verdict = self._judge(snapshot(seen.gradients), run)
        if failed := next((each for each in verdict.findings if each.aspect == Aspect.ERROR), None):
            raise Unrepeatable(f"eager's backward pass raised {failed.error}")
        verdict.findings = [each for each in verdict.findings if each.subject.startswith("gradient")]
        return verdict

    def _label(self, source: str) -> str:
        is_parameter = isinstance(self.sources[source], torch.nn.Parameter) and source.startswith("self.")
        return f"parameter {source.removeprefix('self.')}" if is_parameter else source

    def _gradients(self, sources: dict[str, torch.Tensor], seen: WentBackward) -> dict[str, torch.Tensor | None]:
        # Arguments are cut off from their history, which is the program's.
        with torch.enable_grad():
            cut = {key: tensor.detach().requires_grad_() for key, tensor in self._inner_arguments.items()}
            copies = {key: tensor.clone() for key, tensor in cut.items()}
        args, kwargs = self._args, self._kwargs
        if copies:
            args, kwargs = eager.map_tensors(lambda tensor: copies.get(id(tensor), tensor), (args, kwargs))
        starts = [cut.get(id(source), source) for source in sources.values()]
        with self._in_eager():
            outputs = outputs_of(self._call(args, kwargs), self._subject, args, kwargs)
            ends = [outputs[name] for name in seen.cotangents]
            with seen.autocast.again(), backward.without_hooks(starts):
                gradients = torch.autograd.grad(ends, starts, list(seen.cotangents.values()), allow_unused=True)
        return dict(zip(sources, gradients, strict=True))

    def _save(self, wanted: Save) -> str:
        if sum(each.value.numel() * each.value.element_size() for each in self.tensors) > _MOST_SAVED_BYTES:
            raise Unrepeatable("its tensors have more than 1 GB")
        options = self._entry.options | {"dynamic": wanted.dynamic}
        program = dataclasses.replace(
            self.program,
            subject=UnderAutocast(self._subject, self._autocast) if self._autocast.dtypes else self._subject,
            calls=[Call(self.size, self._args, self._kwargs)],
            config=surroundings.changed_settings() | self._entry.config,
            dynamic=wanted.dynamic,
            backward=wanted.backward,
            fullgraph=options.get("fullgraph", False),
        )
        folder = Path(tempfile.mkdtemp(dir=wanted.folder))
        return str(SavedCall(program, options).save(folder, wanted.test, wanted.dtype))


def outputs_of(returned: Any, subject: Any, args: Arguments, kwargs: Keywords) -> dict[str, torch.Tensor]:
    """What a gradient can come into: a call may also leave a result in an attribute or an argument."""
    roots = [("output", returned), ("input", (args, kwargs)), ("self", subject)]
    found = (each for each in Walk().through(roots) if isinstance(each.value, torch.Tensor))
    return {each.name: each.value for each in found if each.value.grad_fn is not None}
