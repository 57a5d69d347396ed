"""Finds a GPU and makes ready for it, through PyTorch's device interface. Only workers touch the device."""

import gc
import importlib
import os
import warnings
from typing import Any
from unittest import mock

import torch

from assay import events, startup
from assay.errors import UserError, summarise

_HINT = "Check that plain torch.compile works on this device, and any TRITON_* and TORCHINDUCTOR_* variables."


def describe(device: str) -> dict[str, Any]:
    """In a worker: the device and its compiler, or what is `missing` and its `hint`."""
    module = torch.get_device_module(device)
    runtime, version = _runtime(device)
    if not version:
        return {
            "missing": f"PyTorch {torch.__version__} was built without {runtime}",
            "hint": f"Point ASSAY_PYTHON at a Python whose PyTorch has {runtime}.",
        }
    if not module.is_available():
        return {
            "missing": f"PyTorch {torch.__version__} finds no {device} device",
            "hint": "Check the driver, and any variable that ends in _VISIBLE_DEVICES.",
        }
    try:
        triton = importlib.import_module("triton")
    except ImportError as error:
        raise UserError(
            f"Inductor needs Triton on a GPU: {summarise(error)}", "Install this PyTorch's Triton."
        ) from error
    properties = module.get_device_properties()
    return {
        "name": properties.name,
        "architecture": _architecture(device, properties),
        "count": module.device_count(),
        "free_memory": _free_memory(module, properties),
        "runtime": f"{runtime} {version}",
        "rocm": runtime == "ROCm",
        "triton": triton.__version__,
        "folder": os.path.dirname(triton.__file__ or ""),
    }


def _runtime(device: str) -> tuple[str, str | None]:
    if device == "xpu":
        return "SYCL", getattr(torch.version, "xpu", None)
    return ("ROCm", torch.version.hip) if torch.version.hip else ("CUDA", torch.version.cuda)


def _architecture(device: str, properties: Any) -> str:
    if device == "xpu":
        return f"xe{getattr(properties, 'architecture', 0):x}"
    if torch.version.hip:
        return str(properties.gcnArchName).partition(":")[0]
    return f"sm{properties.major}{properties.minor}"


def _free_memory(module: Any, properties: Any) -> int:
    try:
        return int(module.mem_get_info()[0])
    except (AttributeError, RuntimeError):  # Some of Intel's devices cannot tell.
        return int(properties.total_memory)


@startup.timed("import")
def load_compiler(device: str, count: int) -> None:
    """In the host: imports all that a worker will need. To compile anything would start the device."""
    from assay.adapter import hooks, triton

    module = torch.get_device_module(device)
    # Even to count the devices starts the driver, and no fork could then use it.
    with (
        mock.patch.object(module, "is_available", lambda: True),
        mock.patch.object(module, "device_count", lambda: count),
    ):
        hooks.install()
        triton.install(events.advance)
    startup.freeze_objects()


def keep_kernels_in(folder: str) -> None:
    os.environ["TRITON_CACHE_DIR"] = folder


def open_context(device: str) -> None:
    try:
        torch.zeros(1, device=device)
    except Exception as error:
        raise UserError(
            f"a worker cannot use the {device} device: {summarise(error)}",
            "Each job needs a context and some memory on it: lower -j, or free the device.",
        ) from error
    # With TF32, eager's float32 convolutions have ten bits, and differ by the layout that each side picks.
    torch.backends.cudnn.allow_tf32 = False


def prove(device: str) -> None:
    """Compiles and runs a kernel, so that a broken installation is one error and not a failure of every test."""
    from assay.adapter import compiler, hooks

    graphs: list[str] = []
    hooks.listen(graphs.append, lambda *_: lambda *_: None)
    compiled = compiler.Compiled(lambda x: x.tanh() + 1, {"dynamic": True, "fullgraph": True})
    try:
        with warnings.catch_warnings(), compiler.patched({"cpp_wrapper": False}):
            warnings.simplefilter("ignore")
            compiled.call(torch.ones(5, 18, device=device)).cpu()
    except Exception as error:
        raise UserError(f"torch.compile fails on a simple function on {device}: {summarise(error)}", _HINT) from error
    if not any("triton" in graph for graph in graphs):
        raise UserError(f"torch.compile emitted no Triton kernel for a simple function on {device}", _HINT)


def memory_held(device: str, ample: int) -> int:
    """What the allocator holds on the device. Past `ample`, it first gives back what it can."""
    module = torch.get_device_module(device)
    if module.memory_reserved() > ample:
        gc.collect()
        module.empty_cache()
    return int(module.memory_reserved())
