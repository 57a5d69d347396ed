"""Dynamo and Inductor as a caller sees them: settings, recompilations and errors."""

import contextlib
import copy
import itertools
import re
import traceback
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch

from assay.model.errors import NeedsCompile, summarise
from assay.pytorch.patches import private

_PREFIXED = ("dynamo", "functorch")
_serial = itertools.count()


class Compiled:
    """`torch.compile` of a subject, which shares nothing with other compilations of that subject."""

    def __init__(self, subject: Callable[..., Any], options: Mapping[str, Any]) -> None:
        def call(*args: Any, **kwargs: Any) -> Any:
            return subject(*args, **kwargs)

        # Dynamo keeps graphs on the code object, and what it learned of sizes under the code's name.
        self._code = call.__code__ = call.__code__.replace(co_name=f"call_{next(_serial)}")
        self.call: Callable[..., Any] = torch.compile(call, **options)

    def failed_guards(self) -> list[str]:
        """A reason for each earlier graph that a call could not use."""
        reasons = private("torch._dynamo.utils:guard_failures").get(self._code, [])
        return [re.sub(r"^\d+/\d+: ", "", str(reason)) for reason in reasons]


@contextlib.contextmanager
def patched(settings: Mapping[str, Any]) -> Iterator[None]:
    """Patches Inductor's settings, and for names that start with `dynamo.` or `functorch.` those of that part."""
    parts: dict[str, dict[str, Any]] = {"inductor": {}}
    for name, value in settings.items():
        part, setting = owner_of(name)
        parts.setdefault(part, {})[setting] = value
    with contextlib.ExitStack() as stack:
        for part, changes in parts.items():
            stack.enter_context(private(f"torch._{part}.config").patch(changes))
        yield


def owner_of(setting: str) -> tuple[str, str]:
    """The part of the compiler whose `config` holds a setting, and its name there."""
    part, _, name = setting.partition(".")
    return (part, name) if part in _PREFIXED else ("inductor", setting)


@contextlib.contextmanager
def only_known_graphs() -> Iterator[None]:
    """A call that would compile again raises `NeedsCompile` instead."""
    try:
        with patched({"dynamo.error_on_recompile": True}):
            yield
    except private("torch._dynamo.exc:RecompileError") as error:
        raise NeedsCompile from error


@contextlib.contextmanager
def uncounted() -> Iterator[None]:
    """What compiles meanwhile leaves no trace in the counters, which a test may go on to read."""
    metrics, counters = vars(private("torch._inductor.metrics")), private("torch._dynamo.utils:counters")
    numbers = {name: copy.copy(value) for name, value in metrics.items() if isinstance(value, int | list)}
    counts = {group: counter.copy() for group, counter in counters.items()}
    try:
        yield
    finally:
        metrics.update(numbers)
        counters.clear()
        counters.update(counts)


def setting(name: str) -> Any:
    return private(f"torch._inductor.config:{name}")


def setting_names() -> list[str]:
    return [
        *private("torch._inductor.config")._config,
        *(f"{part}.{name}" for part in _PREFIXED for name in private(f"torch._{part}.config")._config),
    ]


def settings_snapshot() -> list[Any]:
    modules = [private(f"torch._{part}.config") for part in ("inductor", *_PREFIXED)]
    unset = private("torch.utils._config_module:_UNSET_SENTINEL")
    return [_value(entry, unset) for module in modules for entry in module._config.values()]


def _value(entry: Any, unset: Any) -> Any:
    """A patch that has ended may leave the default behind as an override."""
    override = entry.user_override
    override = override.get() if type(override).__name__ == "ContextVar" else override
    value = getattr(entry, "env_value_default", unset) if override is unset else override
    return entry.default if value is unset else value


def registries() -> list[Mapping[Any, Any]]:
    """The tables through which a case could change how later cases compile."""
    return [
        private("torch._inductor.lowering:lowerings"),
        private("torch._inductor.decomposition:decompositions"),
        vars(private("torch._inductor.codegen.cpp:CppOverrides")),
        vars(private("torch._inductor.codegen.cpp:CppVecOverrides")),
        vars(private("torch._inductor.codegen.triton:TritonOverrides")),
    ]


def forget_decompositions() -> None:
    """Inductor copies their table at its first compilation. One that a file adds after the warm-up would be missed."""
    private("torch._inductor.decomposition:fast_random_decomps.cache_clear")()


def is_codegen_error(error: BaseException) -> bool:
    """Whether Dynamo or Inductor raised it, rather than the code that they made."""
    if isinstance(error, private("torch._dynamo.exc:TorchDynamoException")):
        return True
    # A backward graph is compiled at its first use, and some versions wrap no error from there.
    compiling = {"compile_fx_inner", "_compile_fx_inner", "compile_inner"}
    compiling |= {"_export", "aoti_compile_and_package"}
    return any(frame.f_code.co_name in compiling for frame, _ in traceback.walk_tb(error.__traceback__))


def passed_through_compiled_code(error: BaseException) -> bool:
    files = (frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__))
    return any(file.endswith("_dynamo/eval_frame.py") for file in files)


def is_traced_error(error: BaseException, eager: BaseException) -> bool:
    """Whether tracing met the error that eager gave, and so refused the call before any code was made."""
    if isinstance(error, private("torch._dynamo.exc:TorchRuntimeError")):
        return True
    if type(error) is type(eager) and summarise(error) == summarise(eager):
        return True
    return isinstance(error, private("torch._dynamo.exc:Unsupported")) and repr(eager)[:60] in str(error)


def module_behind(subject: Callable[..., Any]) -> Callable[..., Any]:
    """`Module.compile` hands over a private method. This gives its module, and any other subject as it is."""
    is_such = getattr(subject, "__func__", None) is torch.nn.Module._call_impl
    return subject.__self__ if is_such else subject  # type: ignore[attr-defined]


def reset() -> None:
    private("torch._dynamo:reset")()
    reset_counters()


def reset_counters() -> None:
    private("torch._inductor.metrics:reset")()
