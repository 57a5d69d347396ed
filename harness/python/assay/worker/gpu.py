"""Finds a GPU and makes ready for it, through PyTorch's device interface. Only workers touch the device."""

import gc
import importlib
import os
from typing import Any

import torch

from assay.model.errors import UserError, summarise
from assay.protocol.messages import GpuDescription
from assay.pytorch.surroundings import gpu_architecture


def describe(device: str) -> GpuDescription:
    """In a worker: the device and its compiler, or what is `missing` and its `hint`."""
    module = torch.get_device_module(device)
    runtime, version = _runtime(device)
    if not version:
        return GpuDescription(
            missing=f"PyTorch {torch.__version__} was built without {runtime}",
            hint=f"Point ASSAY_PYTHON at a Python whose PyTorch has {runtime}.",
        )
    if not module.is_available():
        return GpuDescription(
            missing=f"PyTorch {torch.__version__} finds no {device} device",
            hint="Check the driver, and any variable that ends in _VISIBLE_DEVICES.",
        )
    try:
        triton = importlib.import_module("triton")
    except ImportError as error:
        raise UserError(
            f"Inductor needs Triton on a GPU: {summarise(error)}", "Install this PyTorch's Triton."
        ) from error
    properties = module.get_device_properties()
    return GpuDescription(
        name=properties.name,
        architecture=gpu_architecture(device),
        count=module.device_count(),
        free_memory=_free_memory(module, properties),
        runtime=f"{runtime} {version}",
        rocm=runtime == "ROCm",
        triton=triton.__version__,
        folder=os.path.dirname(triton.__file__ or ""),
    )


def _runtime(device: str) -> tuple[str, str | None]:
    if device == "xpu":
        return "SYCL", getattr(torch.version, "xpu", None)
    return ("ROCm", torch.version.hip) if torch.version.hip else ("CUDA", torch.version.cuda)


def _free_memory(module: Any, properties: Any) -> int:
    try:
        return int(module.mem_get_info()[0])
    except (AttributeError, RuntimeError):  # Some of Intel's devices cannot tell.
        return int(properties.total_memory)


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


def memory_held(device: str, ample: int) -> int:
    """What the allocator holds on the device. Past `ample`, it first gives back what it can."""
    module = torch.get_device_module(device)
    if module.memory_reserved() > ample:
        gc.collect()
        module.empty_cache()
    return int(module.memory_reserved())
