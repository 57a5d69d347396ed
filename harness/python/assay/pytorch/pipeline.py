"""Cuts `torch.compile` short after one of its stages, and switches its graph rewrites off one by one.

PyTorch's bisector counts decompositions and passes at the same places. It sees no single pattern and no
user's line, and it starts each stage's trials from the top, so only its switch for lowerings is used.
"""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.fx import GraphModule, Node

from assay.protocol.explanation import CompilerStage, Culprit
from assay.pytorch import compiler, origins, targets
from assay.pytorch.origins import Origin
from assay.pytorch.patches import Patches, private

_COMPILE_FX = "torch._inductor.compile_fx"
_PATTERNS = "torch._inductor.pattern_matcher"
_GROUPS = {
    "pre_grad_passes": "torch._inductor.fx_passes.pre_grad",
    "joint_graph_passes": "torch._inductor.fx_passes.joint_graph",
    "post_grad_passes": "torch._inductor.fx_passes.post_grad",
}

Runner = Callable[[GraphModule, Sequence[Any], bool], Any]
"""Runs a graph in eager, given its inputs and whether it is a backward graph."""


def watch_backend(patches: Patches, on_graph: Callable[[GraphModule, str], None], run: Runner | None = None) -> None:
    """`on_graph` gets each graph of Dynamo's and its backend's name. `run`, if given, replaces that backend."""
    owner = private("torch._dynamo.output_graph:OutputGraph")
    call_backend = private("torch._dynamo.output_graph:OutputGraph.call_user_compiler")

    def call(output: Any, graph: GraphModule, *args: Any, **kwargs: Any) -> Any:
        backend = output.compiler_fn
        name = next(
            filter(None, (getattr(backend, n, "") for n in ("_compiler_name", "compiler_name", "__name__"))), ""
        )
        on_graph(graph, str(name))
        if run:
            output.compiler_fn = lambda module, *_args, **_kwargs: lambda *inputs: run(module, inputs, False)
        try:
            return call_backend(output, graph, *args, **kwargs)
        finally:
            output.compiler_fn = backend

    patches.set(owner, "call_user_compiler", call)


def force_settings(patches: Patches, settings: Mapping[str, Any]) -> None:
    """They hold even where a test or a call of `torch.compile` has its own."""

    def under_settings(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            with compiler.patched(settings):
                return function(*args, **kwargs)

        return call

    patches.enter_context(compiler.patched(settings))
    for name in ("compile_fx", "_compile_fx_inner"):
        patches.replace(_COMPILE_FX, name, under_settings(private(f"{_COMPILE_FX}:{name}")))


def be_as_in_a_program(patches: Patches) -> None:
    """The caches are on, and the compiler's flags are asked for anew, as the program may change how they are made."""
    targets.forget_flags()
    compiler.forget_decompositions()
    patches.replace("torch._inductor.config", "fx_graph_cache", True)
    patches.replace("torch._functorch.config", "enable_autograd_cache", True)


def turn_off_caches(patches: Patches) -> None:
    patches.replace("torch._functorch.config", "enable_autograd_cache", False)
    force_settings(patches, {"fx_graph_cache": False, "force_disable_caches": True})


def count_cache_hits() -> int:
    counters = private("torch._dynamo.utils:counters")
    return int(counters["inductor"]["fxgraph_cache_hit"] + counters["aot_autograd"]["autograd_cache_hit"])


class _Unlowered(BaseException):
    """Carries a graph out of Inductor, past its `except Exception`."""


def stop_before_lowering(patches: Patches, run: Runner) -> None:
    """Each graph goes through AOTAutograd and all passes, and is then given to `run`."""
    compile_inner = private(f"{_COMPILE_FX}:_compile_fx_inner")

    def refuse(lowering: Any, *_args: Any) -> None:
        raise _Unlowered(lowering.module)

    @functools.wraps(compile_inner)
    def compile_or_stop(*args: Any, **kwargs: Any) -> Any:
        try:
            return compile_inner(*args, **kwargs)
        except _Unlowered as stop:
            graph = stop.args[0]

        def call(inputs: list[Any]) -> Any:
            return run(graph, list(inputs), bool(kwargs.get("is_backward")))

        vars(call)["_boxed_call"] = True
        return call

    patches.replace("torch._inductor.graph:GraphLowering", "run", refuse)
    patches.replace(_COMPILE_FX, "_compile_fx_inner", compile_or_stop)
    # What these two leave in a graph means something only to a lowering.
    patches.replace(f"{_PATTERNS}:LoweringPatternEntry", "apply", lambda *_args: None)
    patches.replace(_GROUPS["joint_graph_passes"], "replace_random_passes", lambda *_args: 0)


@dataclass(frozen=True)
class Rewrite:
    """One use of a decomposition, a pass or a pattern that changed a graph."""

    number: int
    stage: CompilerStage
    culprit: Culprit
    within: tuple[str, ...]
    """The names of the passes that it is a part of, the outermost first, and then its own."""
    touched: tuple[Origin, ...]
    """The operators that it replaced or changed."""


class Rewrites:
    """Numbers the rewrites as they start, and leaves out all from a given number on.

    The parts of a pass start after it. So a pass is first in effect alone, and then with more and more of them.
    """

    def __init__(self, patches: Patches, limit: int | None, on_rewrite: Callable[[Rewrite], None]) -> None:
        self._limit = limit
        self._on_rewrite = on_rewrite
        self._numbers = itertools.count()
        self._within: list[str] = []
        self._hook_decompositions(patches)
        for name, module in _GROUPS.items():
            self._hook_group(patches, name, origins.definition_of(name, private(f"{module}:{name}")))
        for method in ("apply_gm_pass", "apply_graph_pass"):
            self._hook_passes(patches, method)
        for kind in ("GraphPatternEntry", "ReplacementPatternEntry"):
            self._hook_patterns(patches, kind)

    def _next_number(self) -> int | None:
        number = next(self._numbers)
        return number if self._limit is None or number < self._limit else None

    def _hook_decompositions(self, patches: Patches) -> None:
        tracing = private("torch.fx.experimental.proxy_tensor")
        decompose = private("torch.fx.experimental.proxy_tensor:maybe_handle_decomp")

        def maybe_decompose(mode: Any, operator: Any, *args: Any) -> Any:
            table = getattr(mode, "decomposition_table", None) or getattr(tracing, "CURRENT_DECOMPOSITION_TABLE", {})
            if self._within or operator not in table:
                return decompose(mode, operator, *args)
            if (number := self._next_number()) is None:
                return NotImplemented
            name, meta, result = origins.operator_name(operator), torch.fx.traceback.get_current_meta(), None
            origin = Origin(name, origins.line_of(meta), torch._C._current_autograd_node() is not None)
            try:
                return (result := decompose(mode, operator, *args))
            finally:
                if result is not NotImplemented:
                    culprit = origins.definition_of(f"the decomposition of {name}", table[operator])
                    self._on_rewrite(Rewrite(number, CompilerStage.DECOMPOSITION, culprit, (), (origin,)))

        patches.set(tracing, "maybe_handle_decomp", maybe_decompose)

    def _hook_group(self, patches: Patches, name: str, usual: Culprit) -> None:
        run_group = private(f"{_COMPILE_FX}:_recursive_{name}")
        # Either may have been replaced, and then the replacement is where to look.
        found = [origins.definition_of(name, each) for each in (run_group, private(f"{_COMPILE_FX}:{name}"))]
        culprit = next((each for each in found if not each.file.startswith(torch.__path__[0])), usual)

        def run(module: GraphModule, *args: Any, **kwargs: Any) -> Any:
            if (number := self._next_number()) is None:
                return module
            with self._changing(number, culprit, name, module.graph, always=True):
                return run_group(module, *args, **kwargs)

        patches.replace(_COMPILE_FX, f"_recursive_{name}", run)

    def _hook_passes(self, patches: Patches, method: str) -> None:
        owner = "torch.fx.passes.graph_transform_observer:GraphTransformObserver"
        apply = private(f"{owner}.{method}")

        def run(observer: Any, function: Any) -> Any:
            name = observer.passname
            # Earlier passes count on this one to put their nodes in order.
            if name == "stable_sort" or not self._within:
                return apply(observer, function)
            if (number := self._next_number()) is None:
                return None
            with self._changing(number, origins.definition_of(f"the pass {name}", function), name, observer.gm.graph):
                return apply(observer, function)

        patches.replace(owner, method, run)

    def _hook_patterns(self, patches: Patches, kind: str) -> None:
        apply = private(f"{_PATTERNS}:{kind}.apply")

        def run(entry: Any, match: Any, *args: Any) -> Any:
            if (number := self._next_number()) is None:
                return None
            function = _function_of(entry)
            name = getattr(entry, "pattern_name", None) or getattr(function, "__name__", "without a name")
            touched = tuple(map(origins.origin_of, match.nodes))
            culprit = origins.definition_of(f"the pattern {name}", function)
            self._on_rewrite(Rewrite(number, CompilerStage.PASS, culprit, (*self._within, "pattern"), touched))
            return apply(entry, match, *args)

        patches.replace(f"{_PATTERNS}:{kind}", "apply", run)

    @contextlib.contextmanager
    def _changing(
        self, number: int, culprit: Culprit, name: str, graph: torch.fx.Graph, always: bool = False
    ) -> Iterator[None]:
        """It counts if the graph changes or it raises, or `always` for one that may return another graph."""
        before, counts = [(node, node.target, node.args, node.kwargs) for node in graph.nodes], True
        self._within.append(name)
        try:
            yield
            counts = always or [entry[0] for entry in before] != list(graph.nodes)
        finally:
            left = set(graph.nodes)
            gone = [(node, target) for node, target, _, _ in before if node not in left or node.target != target]
            edited = [(n, t) for n, t, args, kwargs in before if n.args is not args or n.kwargs is not kwargs]
            if counts or gone or edited:
                touched = (
                    Origin(origins.operator_name(target), found.line, found.backward)
                    for node, target in gone or edited
                    if (found := origins.origin_of(node)).line
                )
                self._on_rewrite(Rewrite(number, CompilerStage.PASS, culprit, tuple(self._within), tuple(touched)))
            self._within.pop()


def _function_of(entry: Any) -> Any:
    """A pattern's handler, or the replacement that its check closes over."""
    if handler := getattr(entry, "handler", None):
        return handler
    check = entry.extra_check
    cells = dict(zip(check.__code__.co_freevars, check.__closure__ or (), strict=True))
    return cells["replace_fn"].cell_contents if "replace_fn" in cells else check


def leave_unscheduled(patches: Patches) -> None:
    """Nothing is fused or reordered, and no buffer is used twice."""
    owner = "torch._inductor.scheduler:Scheduler"
    compute_last_usage = private(f"{owner}.compute_last_usage")

    def restore_order(scheduler: Any) -> None:
        operations = private("torch._inductor.virtualized:V").graph.operations
        places = {operation.get_operation_name(): at for at, operation in enumerate(operations)}
        scheduler.nodes.sort(key=lambda node: max(places.get(name, 0) for name in node.get_operation_names()))
        compute_last_usage(scheduler)

    patches.replace(owner, "fuse_nodes", lambda _scheduler, nodes: nodes)
    patches.replace(owner, "compute_last_usage", restore_order)
    patches.replace(owner, "free_buffers", lambda scheduler: scheduler.buffer_names_to_free.clear())
    force_settings(patches, {"allow_buffer_reuse": False, "inplace_buffers": False, "reorder_for_peak_memory": False})


def watch_errors(patches: Patches, on_error: Callable[[CompilerStage, list[Node]], None]) -> None:
    """Says which part of Inductor's scheduler an exception leaves, and which nodes it was at."""
    owner = "torch._inductor.scheduler:Scheduler"

    def watch(method: str, stage: CompilerStage) -> None:
        real = private(f"{owner}.{method}")

        def call(scheduler: Any, *args: Any, **kwargs: Any) -> Any:
            try:
                return real(scheduler, *args, **kwargs)
            except Exception:
                current = getattr(scheduler, "current_node", None)
                parts = [part.node for part in current.get_nodes()] if current else []
                on_error(stage, [node for part in parts if part for node in part.origins])
                raise

        patches.replace(owner, method, call)

    watch("__init__", CompilerStage.SCHEDULING)
    watch("codegen", CompilerStage.CODEGEN)
