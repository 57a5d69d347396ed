"""The backend under which Inductor builds and loads the kernels itself, as it does for any user."""

import contextlib
import dataclasses
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol

from assay.backends.device_faults import DeviceFaults
from assay.model.errors import KernelUnavailable
from assay.model.program import Program, Wrapper
from assay.model.recorder import Recorder
from assay.model.result import Finding, Graph, Kind, Stage, Unchecked
from assay.prove.prover import Proofs, Prover
from assay.pytorch import ahead_of_time, builder, compiler, hooks, shapes
from assay.pytorch.facts import GraphFacts
from assay.pytorch.patches import Patches

_UNRESOLVED = re.compile(r"(?:undefined reference to [`']|undefined symbol: )([^'\n]+)")


class Compiled(Protocol):
    @property
    def call(self) -> Callable[..., Any]: ...

    def failed_guards(self) -> list[str]: ...


class InductorBackend:
    """Compiles the programs of one test. Other backends derive from it."""

    def __init__(self, wrapper: Wrapper = Wrapper.PYTHON, recorder: Recorder | None = None) -> None:
        self.wrapper = wrapper
        self.recorder = recorder or Recorder()
        self.faults = DeviceFaults()
        self.graphs = 0
        self.proofs: Proofs | None = None
        self.traced_inputs: list[Any] = []
        """Of the last graph that Dynamo made."""

    @contextlib.contextmanager
    def hooked(self) -> Iterator[None]:
        """While this lasts, the backend hears of what Inductor does."""
        with Patches() as patches:
            # The assay command refuses to run under it. Here, eager would be compared with itself.
            patches.set_variable("TORCHDYNAMO_DISABLE", None)
            hooks.watch_graphs(patches, self.on_graph)
            builder.watch(patches, lambda: self)
            if self.wrapper == Wrapper.CPP:
                builder.use_cpp_wrapper(patches)
            yield

    def dry_run(self, program: Program) -> contextlib.AbstractContextManager[None] | None:
        """A context in which no kernel of the program is built or run, if the backend has one."""
        return None

    def adapt(self, program: Program) -> Program:
        """The program as far as this backend can take it."""
        if self.wrapper != Wrapper.AOTI:
            return program
        if program.backward:
            self.recorder.add(Unchecked("the gradients", "AOTInductor is for inference"))
        return dataclasses.replace(program, backward=False, grad_enabled=False, exported=True)

    def compile(self, subject: Callable[..., Any], options: Mapping[str, Any]) -> Compiled:
        """`options` are those of `torch.compile`."""
        if self.wrapper == Wrapper.AOTI:
            return ahead_of_time.Exported(subject, options, self._add_graph, self)
        return compiler.Compiled(subject, options)

    def on_graph(self, code: str) -> None:
        """A graph that came through `torch.compile`."""
        if self.wrapper == Wrapper.AOTI:
            self.recorder.note("the test calls torch.compile itself, and that went through the Python wrapper")
        self._add_graph(code, shapes.traced_inputs(), is_current=True)

    def _add_graph(self, code: str, traced_inputs: list[Any], is_current: bool = False) -> None:
        """`is_current` says that Inductor is still at work on the graph."""
        self.graphs += 1
        self.traced_inputs = traced_inputs or self.traced_inputs
        facts = GraphFacts(code) if self.proofs and is_current else None
        self.recorder.add(Graph(code, facts.text if facts else ""))
        if self.proofs and facts:
            self.proofs.prove(code, facts, f"graph{self.graphs - 1}.py")

    def prove_with(self, prover: Prover) -> None:
        """From now on, each graph's kernels are proved."""
        self.proofs = Proofs(prover, self.recorder.add)

    def confirm_refutations(self) -> None:
        if self.proofs:
            self.proofs.confirm()

    # What follows is `builder.Listener`.

    def building(self) -> None:
        pass

    def built(self, cpu_seconds: float) -> None:
        pass

    def refused(self, output: str) -> None:
        if unresolved := _UNRESOLVED.search(output):
            kind, message = Kind.LINK_ERROR, f"undefined symbol {unresolved[1]}"
        elif (error := re.search(r"error: (.*)", output)) and not re.match(r"ld returned|linker command", error[1]):
            kind, message = Kind.COMPILE_ERROR, error[1]
        else:
            kind, message = Kind.LINK_ERROR, "the wrapper does not link or load"
        self.recorder.add(Finding(kind, message, detail=output))
        raise KernelUnavailable

    def calling(self) -> None:
        self.recorder.advance(Stage.RUN)
