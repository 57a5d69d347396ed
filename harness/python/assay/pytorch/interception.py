"""Hears of each call of compiled code in a user's program, and changes nothing in how it is compiled.

All ways into Dynamo end in one method, which wraps a function: `torch.compile` as a call or a decorator,
`Module.compile`, and the copy of a compiled module. The wrapper that it returns is wrapped once more here.
"""

import contextlib
import functools
import inspect
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any, Protocol

import torch

from assay.pytorch.patches import Patches, private

_TORCH = os.path.dirname(torch.__file__) + os.sep
_ASSAY = os.path.dirname(os.path.dirname(__file__)) + os.sep
# The frames between a user's line and the first frame that Dynamo compiles.
_PLUMBING = (
    _ASSAY,
    *(_TORCH + name for name in ("_dynamo/", "__init__.py", "nn/modules/module.py", "_compile.py", "compiler/")),
)

Arguments = tuple[Any, ...]
Keywords = dict[str, Any]


@dataclass(eq=False)
class Entry:
    """A way into compiled code: what `torch.compile` returned, or a loaded AOTInductor package."""

    subject: Callable[..., Any] | None
    """What does the same in eager, if that is known."""
    name: str
    identity: Any
    """Equal for the same code under the same options."""
    backend: str = ""
    """Empty for Inductor."""
    options: dict[str, Any] = field(default_factory=dict)
    """Those of `torch.compile`, but for Inductor's settings."""
    config: dict[str, Any] = field(default_factory=dict)
    exported: bool = False
    made_at: list[tuple[str, int]] = field(default_factory=list)
    obstacle: str = ""
    """Why eager cannot repeat its calls, if it cannot."""


class Listener(Protocol):
    def call(self, entry: Entry, compiled: Callable[..., Any], args: Arguments, kwargs: Keywords) -> Any:
        """Makes the call. It does not hear of the compiled calls inside it."""

    def compiling(self, nothing_has_run: bool) -> None:
        """Dynamo is about to compile a frame, which is the call's first if `nothing_has_run`."""

    def graph_broke(self, file: str, line: int, reason: str) -> None: ...

    def recompiled(self, code: CodeType, guard: str) -> None: ...

    def gave_up(self, code: CodeType) -> None:
        """The frame has met the recompile limit."""

    def emitted(self, code: str) -> None: ...

    def backward_ended(self, to_all_leaves: bool) -> None: ...


class _Thread(threading.local):
    is_inside = False
    is_eager = False
    is_compiling = False


class Interception:
    """Each function of `hooks` is to be called once its module has been imported."""

    def __init__(self, listener: Listener, patches: Patches) -> None:
        self._listener = listener
        self._patches = patches
        self._thread = _Thread()
        self.hooks: dict[str, Callable[[], None]] = {
            "torch._dynamo": self._hook_dynamo,
            "torch._inductor.graph": self._hook_graphs,
        }

    @contextlib.contextmanager
    def in_eager(self) -> Iterator[None]:
        """On this thread, compiled callables are the plain ones."""
        thread = self._thread
        before, thread.is_inside, thread.is_eager = (thread.is_inside, thread.is_eager), True, True
        try:
            yield
        finally:
            thread.is_inside, thread.is_eager = before

    def _hook_dynamo(self) -> None:
        context = private("torch._dynamo.eval_frame:_TorchDynamoContext")
        optimizing = private("torch._dynamo.eval_frame:OptimizeContext")
        innermost, wrap = private("torch._dynamo.eval_frame:innermost_fn"), context.__call__

        def wrap_and_shadow(self_: Any, function: Any) -> Any:
            compiled = wrap(self_, function)
            if not isinstance(self_, optimizing) or self_.export or not inspect.isfunction(compiled):
                return compiled
            if _is_pytorchs_own_use():
                return compiled
            plain = innermost(function)
            shadowed = functools.update_wrapper(self.shadow(_entry_of(self_, plain), compiled, plain), compiled)
            vars(shadowed).update(vars(compiled), _torchdynamo_wrapper_id=id(shadowed))
            return shadowed

        self._patches.set(context, "__call__", wrap_and_shadow)
        self._hook_frames()
        self._hook_backward()

    def shadow(self, entry: Entry, compiled: Callable[..., Any], plain: Callable[..., Any]) -> Callable[..., Any]:
        """What the program calls in the place of `compiled`. Eager calls `plain`."""
        thread, listener, set_eval_frame = self._thread, self._listener, _set_eval_frame()

        # Until it is known that Dynamo is not watching, this may call no Python function of ours.
        def shadowed(*args: Any, **kwargs: Any) -> Any:
            if (prior := set_eval_frame(None)) is not None or thread.is_inside:
                set_eval_frame(prior)
                return (plain if thread.is_eager else compiled)(*args, **kwargs)
            if _is_no_real_call():
                return compiled(*args, **kwargs)
            thread.is_inside = True
            try:
                return listener.call(entry, compiled, args, kwargs)
            finally:
                thread.is_inside = False

        _hide_from_dynamo(shadowed)
        return shadowed

    def _hook_frames(self) -> None:
        frames = private("torch._dynamo.convert_frame")
        breaks, failures = (private(f"torch._dynamo.utils:{n}") for n in ("graph_break_reasons", "guard_failures"))
        convert = frames.ConvertFrameAssert.__call__
        limit = "exceeds_recompile_limit" if hasattr(frames, "exceeds_recompile_limit") else "exceeds_cache_size_limit"
        exceeds, exceeded = private(f"torch._dynamo.convert_frame:{limit}"), []

        def note_limit(*args: Any, **kwargs: Any) -> Any:
            answer = exceeds(*args, **kwargs)
            exceeded.append(answer[0])
            return answer

        def convert_and_tell(self_: Any, frame: Any, *args: Any, **kwargs: Any) -> Any:
            if not self._thread.is_inside or self._thread.is_eager or self._thread.is_compiling:
                return convert(self_, frame, *args, **kwargs)
            code = frame.f_code
            self._listener.compiling(_has_nothing_run(code))
            known_breaks, known_failures = len(breaks), len(failures.get(code, ()))
            exceeded.clear()
            self._thread.is_compiling = True
            try:
                return convert(self_, frame, *args, **kwargs)
            finally:
                self._thread.is_compiling = False
                for found in breaks[known_breaks:]:
                    place = next((f for f in reversed(found.user_stack) if not f.filename.startswith(_TORCH)), None)
                    if place:
                        self._listener.graph_broke(place.filename, place.lineno, _first_line(found.reason))
                if any(exceeded):
                    self._listener.gave_up(code)
                else:
                    for failure in failures.get(code, [])[known_failures:][:1]:
                        self._listener.recompiled(code, re.sub(r"^\d+/\d+: ", "", _first_line(failure)))

        self._patches.set(frames, limit, note_limit)
        self._patches.set(frames.ConvertFrameAssert, "__call__", convert_and_tell)

    def _hook_backward(self) -> None:
        run, set_eval_frame = private("torch.autograd:_engine_run_backward"), _set_eval_frame()
        thread, listener = self._thread, self._listener

        def run_and_tell(*args: Any, **kwargs: Any) -> Any:
            result = run(*args, **kwargs)
            if not (thread.is_eager or thread.is_compiling) and torch._C._current_graph_task_id() == -1:
                prior = set_eval_frame(None)
                try:
                    listener.backward_ended(to_all_leaves=not (args[4] if len(args) > 4 else kwargs.get("inputs")))
                finally:
                    set_eval_frame(prior)
            return result

        _hide_from_dynamo(run_and_tell)
        self._patches.set(torch.autograd, "_engine_run_backward", run_and_tell)

    def _hook_graphs(self) -> None:
        lowering = private("torch._inductor.graph:GraphLowering")
        self._patches.set(lowering, "save_output_code", staticmethod(self._listener.emitted))


def _hide_from_dynamo(function: Callable[..., Any]) -> None:
    """Dynamo will not compile its frames. It still may those of the functions that it calls."""
    private("torch._dynamo.eval_frame:skip_code")(function.__code__)


def unseen_by_dynamo(function: Callable[..., None]) -> Callable[..., None]:
    """For a hook that may fire inside a compiled call. Dynamo compiles nothing that the hook runs."""
    set_eval_frame = _set_eval_frame()

    def unseen(*args: Any) -> None:
        prior = set_eval_frame(None)
        try:
            function(*args)
        finally:
            set_eval_frame(prior)

    _hide_from_dynamo(unseen)
    return unseen


def plain_callable(value: Any) -> Any:
    """What a compiled function or module stands for; anything else as it is."""
    if isinstance(value, private("torch._dynamo.eval_frame:OptimizedModule")):
        return value._orig_mod
    is_compiled = inspect.isfunction(value) and hasattr(value, "_torchdynamo_orig_callable")
    return _subject_of(private("torch._dynamo.eval_frame:innermost_fn")(value)) if is_compiled else value


def stack_outside_pytorch() -> list[tuple[str, int]]:
    """Files and lines, the innermost first."""
    frames = ((frame.f_code.co_filename, frame.f_lineno) for frame in _frames())
    return [(file, line) for file, line in frames if not file.startswith((_TORCH, _ASSAY))]


def storage_of(tensor: torch.Tensor) -> int:
    """Equal for tensors that share memory."""
    return int(torch._C._storage_address(tensor))  # type: ignore[attr-defined]


def is_refusal(error: BaseException) -> bool:
    """Whether Dynamo refused a call as the program asked it to, such as at a graph break under `fullgraph`."""
    errors = private("torch._dynamo.exc")
    return isinstance(
        error, (errors.Unsupported, errors.UserError, errors.RecompileError, errors.FailOnRecompileLimitHit)
    )


def is_compiler_error(error: BaseException) -> bool:
    """Whether it is the C++ compiler that failed, or is missing."""
    errors = sys.modules.get("torch._inductor.exc")
    cause = getattr(error, "inner_exception", error)
    return errors is not None and isinstance(cause, (errors.CppCompileError, errors.InvalidCxxCompiler))


def _set_eval_frame() -> Callable[[Any], Any]:
    return private("torch._C._dynamo.eval_frame:set_eval_frame")  # type: ignore[no-any-return]


def _frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def _is_pytorchs_own_use() -> bool:
    """`torch.cond` and `flex_attention` go through Dynamo even in eager."""
    files = (frame.f_code.co_filename for frame in _frames())
    user = next((file for file in files if not file.startswith(_PLUMBING)), "")
    return user.startswith(_TORCH) and not user.startswith(_TORCH + "serialization")


def _is_no_real_call() -> bool:
    """Whether a tracer makes the call, or the program has switched compiling off."""
    dynamo = torch._dynamo
    return bool(
        dynamo.config.disable
        or dynamo.eval_frame._stance.stance == "force_eager"
        or torch._C._is_tracing()
        or torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.FAKE)
        or torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.PROXY)
    )


def _has_nothing_run(code: CodeType) -> bool:
    """Whether the frame that is about to be compiled is the first of the user's in this call."""
    codes = [code]
    for frame in _frames():
        if frame.f_code.co_name == "shadowed" and frame.f_code.co_filename == __file__:
            break
        if not frame.f_code.co_filename.startswith((*_PLUMBING, contextlib.__file__)):
            return False
        codes.append(frame.f_code)
    return not any(each.co_name.startswith("torch_dynamo_resume") for each in codes)


def _first_line(reason: Any) -> str:
    return str(reason).strip().partition("\n")[0].partition("  #")[0].strip()[:200]


def _subject_of(function: Callable[..., Any]) -> Callable[..., Any]:
    """A module comes to Dynamo as one of its private methods, or inside a function of PyTorch's."""
    owner = getattr(function, "__self__", None)
    if isinstance(owner, torch.nn.Module) and function.__name__ in ("_call_impl", "_wrapped_call_impl", "__call__"):
        return owner
    if getattr(function, "__code__", None) and function.__code__.co_filename == _TORCH + "_dynamo/external_utils.py":
        return getattr(function, "__wrapped__", function)
    return function


def _entry_of(context: Any, function: Callable[..., Any]) -> Entry:
    chain = [context.callback]
    for _ in range(8):
        names = ("_torchdynamo_orig_backend", "_torchdynamo_orig_callable")
        chain += [inner for name in names if (inner := getattr(chain[-1], "__dict__", {}).get(name))][:1]
    backend = chain[-1]
    name = str(getattr(backend, "compiler_name", None) or getattr(backend, "__name__", type(backend).__name__))
    options = {"dynamic": context._dynamic, "fullgraph": type(chain[1]).__name__ == "ConvertFrameAssert"}
    config = dict(getattr(backend, "config", {})) if name == "inductor" else {}
    subject = _subject_of(function)
    code = type(subject) if isinstance(subject, torch.nn.Module) else getattr(subject, "__code__", subject)
    identity = (code if isinstance(code, CodeType | type) else _name_of(subject), name, repr((options, config)))
    if name != "inductor":
        options["backend"] = getattr(backend, "compiler_fn", backend)
    tag = "" if name == "inductor" else re.sub(r"\W+", "_", name.partition(" ")[0], flags=re.ASCII).strip("_").lower()
    return Entry(subject, _name_of(subject), identity, tag, options, config, made_at=stack_outside_pytorch())


def _name_of(subject: Callable[..., Any]) -> str:
    subject = subject.func if isinstance(subject, functools.partial) else subject
    return str(getattr(subject, "__name__", type(subject).__name__)).strip("<>")
