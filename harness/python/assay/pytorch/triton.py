"""Watches Inductor hand kernels to Triton and launch them."""

import contextlib
import functools
import importlib
import traceback
from collections.abc import Callable, Iterator
from typing import Any

import torch

from assay.model.errors import summarise
from assay.model.result import Stage
from assay.pytorch.patches import Patches, private

# What a first compilation would import, in each worker anew. Not every version has them all.
_LAZY_IMPORTS = (
    "torch._inductor.compile_fx",
    "torch._inductor.codegen.cuda_combined_scheduling",
    "torch._inductor.codegen.cpp",
    "torch._inductor.codegen.cpp_wrapper_gpu",
    "torch._inductor.codegen.wrapper_fxir",
    "torch._inductor.runtime.triton_helpers",
    "torch._dynamo.backends.inductor",
    "triton.compiler",
)

SETTINGS = {
    # As in PyTorch's own suite. Timing two block sizes for each kernel takes longer than all else.
    "triton.autotune_pointwise": False,
    # Inductor pads a matrix product where that times faster, so a test would have a kernel in some runs only.
    "shape_padding": False,
    # What was fastest in an earlier run must not decide this one.
    "autotune_local_cache": False,
}


def install(patches: Patches, on_stage: Callable[[Stage], None]) -> None:
    for setting, value in SETTINGS.items():
        group, _, name = setting.rpartition(".")
        patches.replace(f"torch._inductor.config:{group}".removesuffix(":"), name, value)
    hand_over = private("torch._inductor.async_compile:AsyncCompile.triton")
    launch = private("torch._inductor.runtime.triton_heuristics:CachingAutotuner.run")

    def compile_with_triton(*args: Any, **kwargs: Any) -> Any:
        on_stage(Stage.COMPILE)
        try:
            return hand_over(*args, **kwargs)
        finally:
            on_stage(Stage.CODEGEN)

    @functools.wraps(launch)
    def run(*args: Any, **kwargs: Any) -> Any:
        on_stage(Stage.RUN)
        return launch(*args, **kwargs)

    patches.replace("torch._inductor.async_compile:AsyncCompile", "triton", compile_with_triton)
    patches.replace("torch._inductor.runtime.triton_heuristics:CachingAutotuner", "run", run)
    for module in _LAZY_IMPORTS:
        with contextlib.suppress(ModuleNotFoundError):
            importlib.import_module(module)
    # Triton hashes its whole library, once in a process.
    with contextlib.suppress(ImportError, AttributeError):
        importlib.import_module("torch._inductor.runtime.triton_compat").triton_key()


@contextlib.contextmanager
def pretending_devices(device: str, count: int) -> Iterator[None]:
    """Even to count the devices starts the driver, and no fork could then use it."""
    with Patches() as patches:
        patches.set(torch.get_device_module(device), "is_available", lambda: True)
        patches.set(torch.get_device_module(device), "device_count", lambda: count)
        yield


def refusal(error: BaseException) -> str | None:
    """Why Triton refused a kernel, if that is what an error of Inductor's comes from."""
    inner: BaseException = getattr(error, "inner_exception", error)
    frames = (frame for each in (error, inner) for frame, _ in traceback.walk_tb(each.__traceback__))
    if not any(frame.f_code.co_name == "compile_with_triton" for frame in frames):
        return None
    while inner.__cause__:
        inner = inner.__cause__
    return str(getattr(inner, "error_message", None) or summarise(inner)).splitlines()[0]
