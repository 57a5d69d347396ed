"""Makes a trial in a worker: changes the compiler as the trial says, runs the test, and notes what it sees."""

import contextlib
import dataclasses
import functools
import gc
import inspect
import os
import traceback
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.fx import GraphModule, Node

from assay.compare.snapshot import take_snapshot
from assay.explain import kernels, traces
from assay.explain.launches import Launch, WatchedCall
from assay.explain.trial import Captured, Circumstances, Level, Notes, Raised, Trial
from assay.model.program import Call, Program
from assay.model.result import Compared, Finding, Kind, Step
from assay.protocol.explanation import CompilerStage, UserLine
from assay.pytorch import lowered, origins, pipeline, shapes
from assay.pytorch.lowered import LoweredGraph, Wrapper
from assay.pytorch.patches import Patches
from assay.sources.base import Context

_MOST_WATCHED_CALLS = 64
_TOLERANCES = ("rtol", "atol", "gradient_rtol", "gradient_atol")


class TrialRun:
    """Its hooks go on top of any that the test's file has planted, and its worker runs nothing else."""

    def __init__(self, trial: Trial, notes: Notes, context: Context, usual_flags: Sequence[str]) -> None:
        self._trial = trial
        self._notes = notes
        self._backend = context.backend
        self._usual_flags = list(usual_flags)
        self._tracer = traces.Tracer(notes.add)
        self._watched: deque[WatchedCall] = deque(maxlen=_MOST_WATCHED_CALLS)
        self._has_examined = False
        options = dataclasses.replace(context.options, capture=self._trace_subject if trial.trace_subject else None)
        self.context = dataclasses.replace(context, options=options)

    def install(self, patches: Patches) -> None:
        trial = self._trial
        pipeline.watch_backend(patches, self._on_graph, self._run_graph if trial.level == Level.DYNAMO else None)
        pipeline.force_settings(
            patches, trial.settings | ({"dynamo.disable": True} if trial.level == Level.EAGER else {})
        )
        if not trial.caches or trial.level != Level.KERNELS:
            pipeline.turn_off_caches(patches)
        if trial.level == Level.GRAPH:
            pipeline.stop_before_lowering(patches, self._run_graph)
            pipeline.Rewrites(patches, trial.rewrites, self._notes.add)
        if trial.level == Level.KERNELS:
            lowered.watch_lowering(patches, self._on_lowering_error, self._watching, trial.apart, trial.in_eager)
            pipeline.watch_errors(patches, self._on_scheduler_error)
        if trial.unscheduled:
            pipeline.leave_unscheduled(patches)
        self._adapt_backend(patches)
        patches.enter_context(self._backend.recorder.also_to(self._on_step))

    def in_place_of(
        self, compiled: Callable[..., Any], subject: Callable[..., Any], patches: Patches
    ) -> Callable[..., Any]:
        """What to call for code that a script has compiled itself."""
        plain = exclude(self._trial.excluded, subject, patches) if self._trial.excluded else subject
        return _NotingErrors(kernels.Given(compiled if plain is subject else plain), self._notes).call

    def _adapt_backend(self, patches: Patches) -> None:
        trial, backend = self._trial, self._backend
        adapt, compile_, kernel_flags = backend.adapt, backend.compile, backend.kernel_flags

        def adapt_further(program: Program) -> Program:
            if any(getattr(program, name) is not None for name in _TOLERANCES):
                self._notes.add(Circumstances(states_tolerance=True))
            if trial.usual_tolerances:
                program = dataclasses.replace(program, **dict.fromkeys(_TOLERANCES))  # type: ignore[arg-type]
            return adapt(program)

        def compile_otherwise(subject: Callable[..., Any], options: Mapping[str, Any]) -> Any:
            if trial.excluded:
                subject, options = exclude(trial.excluded, subject, patches), {**options, "fullgraph": False}
            compiled = compile_(subject, options)
            return _NotingErrors(compiled, self._notes)

        def flags() -> dict[str, list[str]]:
            found = kernel_flags()
            if trial.peer is None and self._usual_flags and self._usual_flags not in found.values():
                self._notes.add(Circumstances(has_unusual_flags=True))
            return dict.fromkeys(found, self._usual_flags) if trial.usual_flags else found

        for name, method in (("adapt", adapt_further), ("compile", compile_otherwise), ("kernel_flags", flags)):
            patches.set(backend, name, method)

    def _on_graph(self, module: GraphModule, backend: str) -> None:
        # Further shapes are derived from these, and Inductor may never be reached.
        self._backend.traced_inputs = shapes.traced_inputs() or self._backend.traced_inputs
        nodes = [node for node in module.graph.nodes if node.op.startswith("call_")]
        calls = (f"{node.target} {torch.fx.map_arg((node.args, node.kwargs), lambda _: None)}" for node in nodes)
        self._notes.add(
            Captured(backend, self._backend.recorder.size, tuple(map(origins.origin_of, nodes)), tuple(calls))
        )

    def _run_graph(self, module: GraphModule, inputs: Sequence[Any], backward: bool) -> Any:
        is_traced = self._trial.trace in ("", self._backend.recorder.size) and not self._trial.trace_subject
        return traces.run_graph(module, inputs, backward, self._tracer if is_traced else None)

    def _trace_subject(self, program: Program, call: Call) -> None:
        if self._trial.trace in ("", call.size):
            with contextlib.suppress(Exception):
                take_snapshot(program, call, traces.traced_subject(program.subject, self._tracer))

    def _on_lowering_error(self, graph: LoweredGraph, node: Node) -> None:
        self._notes.add(Raised(CompilerStage.LOWERING, (graph.origin_of(node),), lowered.lowering_of(node)))

    def _on_scheduler_error(self, stage: CompilerStage, nodes: list[Node]) -> None:
        self._notes.add(Raised(stage, tuple(origins.origin_of(node) for node in nodes if node.op == "call_function")))

    def _watching(self, graph: LoweredGraph, wrapper: Wrapper) -> Wrapper:
        def on_launch(call: WatchedCall, launch: Launch | None, buffers: list[str]) -> None:
            if not launch:
                self._notes.add(kernels.Launched())
                return
            suspects = tuple(kernels.suspect_of(graph, node) for node in graph.nodes_behind(buffers))
            self._notes.add(kernels.Launched(launch.kernel, call.code_of(launch), suspects))

        def watch(inputs: list[Any]) -> Any:
            if self._has_examined:
                return wrapper(inputs)
            call = WatchedCall(graph)
            outputs = call.run(wrapper, inputs, functools.partial(on_launch, call))
            self._watched.append(call)
            return outputs

        return watch if self._trial.watch_kernels else wrapper

    def _on_step(self, step: Step) -> None:
        if isinstance(step, Compared):
            self._watched.clear()
        if not isinstance(step, Finding):
            return
        self._notes.add(Circumstances(cache_hits=pipeline.count_cache_hits()))
        if step.kind == Kind.MISMATCH and not self._has_examined:
            self._has_examined = True
            with torch.autocast(self.context.device, enabled=False):
                self._examine()

    def _examine(self) -> None:
        # A call that is made again to derive shapes has nothing new.
        for call in {(each.graph.number, *each.sizes.values()): each for each in self._watched}.values():
            try:
                found = kernels.examine(call)
            except Exception:
                found = kernels.RightKernels(all_compared=False, trouble=traceback.format_exc(-3))
            self._notes.add(found)
            if isinstance(found, kernels.WrongKernel):
                return


class _NotingErrors:
    """Compiled code that notes the user's line at which Dynamo raises."""

    def __init__(self, compiled: Any, notes: Notes) -> None:
        self._compiled = compiled
        self._notes = notes
        self.failed_guards = compiled.failed_guards

    def call(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return self._compiled.call(*args, **kwargs)
        except Exception as error:
            frames = ((f.filename, f.lineno, f.name) for f in getattr(error, "real_stack", None) or ())
            if line := origins.innermost_line(frames):
                self._notes.add(Raised(None, (origins.Origin("", line),)))
            raise


def exclude(place: UserLine, subject: Callable[..., Any], patches: Patches) -> Callable[..., Any]:
    """Does what `@torch.compiler.disable` above the function around that line would. Returns the subject."""

    def is_there(value: Any) -> bool:
        code = value.__code__ if type(value) is type(exclude) else None
        if not code or code.co_name != place.function or os.path.abspath(code.co_filename) != place.file:
            return False
        return any(line == place.line for _, _, line in code.co_lines())

    objects = gc.get_objects()
    for function in filter(is_there, objects):
        classes = (each for each in objects if issubclass(type(each), type))
        for owner in (owner for owner in classes if vars(owner).get(place.function) is function):
            patches.set(owner, place.function, torch.compiler.disable(function))
        if function.__globals__.get(place.function) is function:
            patches.callback(function.__globals__.__setitem__, place.function, function)
            function.__globals__[place.function] = torch.compiler.disable(function)
    return torch.compiler.disable(subject) if inspect.isfunction(subject) and is_there(subject) else subject  # type: ignore[no-any-return]
