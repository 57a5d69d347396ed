"""AOTInductor behind the interface of `compiler.Compiled`: export, compile, load and call."""

from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

import torch

from assay.model.errors import NeedsCompile
from assay.pytorch import compiler, eager
from assay.pytorch.builder import Listener
from assay.pytorch.patches import Patches, private

GraphListener = Callable[[str, list[Any]], None]
"""Gets the code, and the inputs as `shapes.traced_inputs` would give them."""

_SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)


class Exported:
    """A library checks none of its guards, so this does, and makes a new one where Dynamo would."""

    def __init__(
        self, subject: Callable[..., Any], options: Mapping[str, Any], on_graph: GraphListener, listener: Listener
    ) -> None:
        self._subject = subject
        self._dynamic = bool(options.get("dynamic"))
        self._settings = dict(options.get("options") or {})
        if mode := options.get("mode"):
            self._settings |= private("torch._inductor:list_mode_options")(mode)
        self._on_graph = on_graph
        self._listener = listener
        self._libraries: list[_Library] = []
        self._failed_guards: list[str] = []

    def failed_guards(self) -> list[str]:
        return self._failed_guards

    def call(self, *args: Any, **kwargs: Any) -> Any:
        inputs = _Inputs(self._subject, args, kwargs)
        reasons = [library.why_not(inputs) for library in self._libraries]
        if all(reasons):
            if reasons and private("torch._dynamo.config:error_on_recompile"):
                raise NeedsCompile
            self._failed_guards += reasons
            library = _Library(inputs, self._dynamic)
            library.build(self._settings, self._on_graph, self._listener)
            self._libraries.append(library)
        else:
            library = self._libraries[reasons.index("")]
        self._listener.calling()
        return library.call(inputs)


class _Inputs:
    """A library takes tensors alone. It keeps its own copy of a buffer, so buffers are passed in too."""

    def __init__(self, subject: Callable[..., Any], args: Any, kwargs: Any) -> None:
        self.subject = subject
        self.tree = (args, kwargs)
        self.leaves = eager.named_leaves(self.tree)
        self.arguments = {path: leaf for path, leaf in self.leaves if isinstance(leaf, torch.Tensor)}
        self.constants = repr([(path, None if path in self.arguments else leaf) for path, leaf in self.leaves])
        is_live = isinstance(subject, torch.nn.Module) and not compiler.setting("freezing")
        self.buffers = dict(subject.named_buffers()) if is_live else {}  # type: ignore[attr-defined]
        self.tensors = (*self.arguments.values(), *self.buffers.values())


class _Flat(torch.nn.Module):
    """The subject from tensors to tensors."""

    def __init__(self, inputs: _Inputs, on_return: Callable[[Any], None]) -> None:
        super().__init__()
        self.subject = inputs.subject
        self.inputs = inputs
        self.on_return = on_return

    def forward(self, tensors: tuple[torch.Tensor, ...]) -> list[torch.Tensor]:
        inputs, given = self.inputs, iter(tensors)
        leaves = [next(given) if path in inputs.arguments else leaf for path, leaf in inputs.leaves]
        args, kwargs = eager.with_leaves(inputs.tree, leaves)
        if buffers := dict(zip(inputs.buffers, given, strict=True)):
            returned = torch.func.functional_call(self.subject, buffers, args, kwargs)  # type: ignore[arg-type]
        else:
            returned = self.subject(*args, **kwargs)
        self.on_return(returned)
        return [_as_tensor(leaf) for _, leaf in eager.named_leaves(returned) if _varies(leaf)]


class _Library:
    def __init__(self, inputs: _Inputs, dynamic: bool) -> None:
        self._inputs = inputs
        self._dynamic = dynamic
        self._returned: Any = None

    def build(self, settings: dict[str, Any], on_graph: GraphListener, listener: Listener) -> None:
        inputs = self._inputs
        free = torch.export.Dim.AUTO if self._dynamic else None
        shapes = [dict.fromkeys(range(tensor.dim()), free) for tensor in inputs.arguments.values()]
        shapes += [{} for _ in inputs.buffers]
        module = _Flat(inputs, lambda returned: setattr(self, "_returned", returned))
        examples = tuple(tensor.detach() for tensor in inputs.tensors)
        program = torch.export.export(module, (examples,), dynamic_shapes=(tuple(shapes),), strict=False)
        placeholders = {node.name: node.meta["val"] for node in program.graph.find_nodes(op="placeholder")}
        self._fakes = [placeholders[name] for name in program.graph_signature.user_inputs]
        traced = [
            SimpleNamespace(fake=fake, source=SimpleNamespace(name=f"L['{'kw' * (path[1] == '1')}args']{path[3:]}"))
            for path, fake in zip(inputs.arguments, self._fakes, strict=False)
        ]
        graph = "torch._inductor.graph:GraphLowering"
        generate = private(f"{graph}.codegen_with_cpp_wrapper")

        def generate_and_report(lowering: Any) -> Any:
            pieces = generate(lowering)
            texts = (getattr(piece, "value", piece) for piece in pieces)
            on_graph("\n".join(text for text in texts if isinstance(text, str)), traced)
            return pieces

        with Patches() as patches:
            patches.replace(graph, "codegen_with_cpp_wrapper", generate_and_report)
            package = private("torch._inductor:aoti_compile_and_package")(program, inductor_configs=dict(settings))
        try:
            self._model = private("torch._inductor:aoti_load_package")(package)
        except RuntimeError as error:
            listener.refused(str(error))
            raise

    def why_not(self, inputs: _Inputs) -> str:
        """Why it cannot take these inputs, or "" if it can."""
        if inputs.constants != self._inputs.constants:
            return "an argument that is no tensor has changed, and AOTInductor takes it for a constant"
        pairs = list(zip(self._fakes, inputs.tensors, strict=True))
        if any((fake.dtype, fake.dim()) != (tensor.dtype, tensor.dim()) for fake, tensor in pairs):
            return "the dtype or rank of an argument has changed"
        guards = pairs[0][0].fake_mode.shape_env if pairs else None
        if guards and not guards.evaluate_guards_for_args(self._fakes, inputs.tensors, ignore_static=False):
            return f"the export holds for {', '.join(str(list(fake.shape)) for fake in self._fakes)} under its guards"
        return ""

    def call(self, inputs: _Inputs) -> Any:
        outputs = iter(self._model(inputs.tensors))

        def actual(traced: Any) -> Any:
            if isinstance(traced, _SYMBOLIC):
                return next(outputs).item()
            return next(outputs) if _varies(traced) else traced

        return eager.with_leaves(self._returned, [actual(leaf) for _, leaf in eager.named_leaves(self._returned)])


def _varies(value: Any) -> bool:
    return isinstance(value, (torch.Tensor, *_SYMBOLIC))


def _as_tensor(value: Any) -> torch.Tensor:
    if isinstance(value, torch.Tensor):
        return value
    dtype = {torch.SymInt: torch.int64, torch.SymFloat: torch.float64, torch.SymBool: torch.bool}[type(value)]
    return torch.scalar_tensor(value, dtype=dtype)
