"""Spares PyTorch's compiler work that cannot change what it emits."""

import ctypes
import functools
import inspect
import os
import sys
from collections.abc import Callable
from typing import Any

import sympy
import torch

from assay.model.errors import UserError
from assay.pytorch import polynomials
from assay.pytorch.patches import Patches, private

_MOST_REMEMBERED = 8192


def install(patches: Patches) -> None:
    if os.environ.get("ASSAY_SAVINGS") == "0":
        return
    _shorten_simplify(patches)
    # After each graph Dynamo flushes the processor's caches to time the guards for a log, and collects garbage.
    _wrap(patches, "torch._dynamo.guards", "profile_guard_manager", lambda _real: lambda *_args: 0.0)
    _wrap(patches, "torch._dynamo.config", "run_gc_after_compile", lambda _real: False)
    _wrap(patches, "torch._dynamo.convert_frame", "_compile", _without_frame_hook)
    _wrap(patches, "torch._inductor.dtype_propagation:DtypePropagationOpsHandler", "__init__", _while_rules_change)
    _wrap(patches, "torch._decomp.decompositions_for_rng:PhiloxState", "reset", _on_real_tensors)
    if "TORCH_LOGS" not in os.environ:
        # Dynamo tokenises a whole file to name a function in a log line, and does so with the log off too.
        _wrap(patches, "torch._dynamo.symbolic_convert", "get_funcname", lambda _real: lambda *_args: None)
    torch.overrides.get_overridable_functions()  # type: ignore[no-untyped-call]  # Cached, and not in each fork.


def _wrap(patches: Patches, owner: str, attribute: str, wrapper: Callable[[Any], Any]) -> None:
    """A PyTorch that lacks the name only goes without the speed-up."""
    try:
        real = getattr(private(owner), attribute)
    except (UserError, AttributeError):
        return
    patches.replace(owner, attribute, wrapper(real))


def _shorten_simplify(patches: Patches) -> None:
    """Inductor simplifies the same indices in kernel after kernel, and most of them to no effect."""
    real = sympy.simplify
    parameters = inspect.signature(real).parameters.values()
    defaults = {
        parameter.name: parameter.default for parameter in parameters if parameter.default is not parameter.empty
    }
    is_proven = sympy.__version__.startswith(polynomials.PROVEN_ON)

    @functools.lru_cache(_MOST_REMEMBERED, typed=True)
    def remembered(expr: sympy.Basic) -> Any:
        answer = polynomials.plain_answer(expr) if is_proven else None
        return real(expr) if answer is None else answer

    def simplify(expr: Any, *args: Any, **kwargs: Any) -> Any:
        is_plain = isinstance(expr, sympy.Basic) and not args and kwargs in ({}, defaults)
        return remembered(expr) if is_plain else real(expr, *args, **kwargs)

    real(sympy.Symbol("x") + 1)  # Its first call imports much, which no worker should have to.
    # The second is how it calls itself.
    for module in (sympy, sys.modules[real.__module__]):
        patches.set(module, "simplify", simplify)


def _without_frame_hook(compile_frame: Callable[..., Any]) -> Callable[..., Any]:
    """Dynamo's hook (PEP 523) passes every frame on while Dynamo compiles, but CPython inlines no call under one.

    A `torch.compile` within the compilation sets the hook again by itself.
    """
    pointer = ctypes.c_void_p
    try:
        interpreter = ctypes.PYFUNCTYPE(pointer)(("PyInterpreterState_Get", ctypes.pythonapi))()
        get_hook = ctypes.PYFUNCTYPE(pointer, pointer)(("_PyInterpreterState_GetEvalFrameFunc", ctypes.pythonapi))
        set_hook = ctypes.PYFUNCTYPE(None, pointer, pointer)(("_PyInterpreterState_SetEvalFrameFunc", ctypes.pythonapi))
    except AttributeError:
        return compile_frame
    no_hook = get_hook(interpreter)

    @functools.wraps(compile_frame)
    def compile_unhooked(*args: Any, **kwargs: Any) -> Any:
        # The hook serves all threads.
        if len(sys._current_frames()) > 1:
            return compile_frame(*args, **kwargs)
        hook = get_hook(interpreter)
        set_hook(interpreter, no_hook)
        try:
            return compile_frame(*args, **kwargs)
        finally:
            set_hook(interpreter, hook)

    return compile_unhooked


def _while_rules_change(initialise: Callable[..., None]) -> Callable[..., None]:
    """The handler is a singleton, yet it is filled from the same tables again for every operation."""
    filled: list[Any] = []

    def initialise_once(handler: Any, *args: Any, **kwargs: Any) -> None:
        rules = vars(sys.modules["torch._inductor.utils"]).get("op_dtype_propagation_rules")
        if args or kwargs or rules is None or filled != [handler, rules]:
            initialise(handler, *args, **kwargs)
            filled[:] = handler, dict(rules or {})

    return initialise_once


def _on_real_tensors(reset: Callable[[Any], None]) -> Callable[[Any], None]:
    """Each graph makes a dozen empty placeholders, which are slow as fake tensors and which few graphs read."""
    settings = private("torch._functorch.config")

    def reset_quickly(state: Any) -> None:
        if getattr(settings, "functionalize_rng_ops", True):
            return reset(state)
        with torch._C._DisableTorchDispatch():
            return reset(state)

    return reset_quickly
