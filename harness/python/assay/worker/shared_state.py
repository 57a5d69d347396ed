"""Notices a case that changes what later cases in the same worker would see."""

import itertools
import operator
import os
import resource
from collections.abc import Mapping
from types import ModuleType
from typing import Any

import torch

from assay.pytorch import compiler


class SharedState:
    def __init__(self, cases: ModuleType) -> None:
        namespaces = (cases, torch, torch.Tensor, torch.nn.functional)
        self._tables: list[Mapping[Any, Any]] = [*map(vars, namespaces), *compiler.registries()]
        self._entries = [dict(table) for table in self._tables]
        self._settings = compiler.settings_snapshot()
        self._modes = _modes()

    def change(self) -> str:
        """Names something that has changed, if anything has."""
        # New entries are harmless, and lazy imports add many.
        for table, entries in zip(self._tables, self._entries, strict=True):
            if _begins_with(table, entries):
                continue
            for key in itertools.compress(entries, map(operator.is_not, map(table.get, entries), entries.values())):
                return str(key)
        if (settings := compiler.settings_snapshot()) != self._settings:
            named = zip(compiler.setting_names(), self._settings, settings, strict=True)
            return next(name for name, old, new in named if old is not new and old != new)
        return "" if self._modes == _modes() else "the environment or a global mode"


def peak_memory() -> int:
    """Of this process, in bytes."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def _begins_with(table: Mapping[Any, Any], entries: Mapping[Any, Any]) -> bool:
    """By position, since to look an operator up would hash it, and that runs Python."""
    same_keys, same_values = map(operator.is_, table, entries), map(operator.is_, table.values(), entries.values())
    return len(table) >= len(entries) and all(same_keys) and all(same_values)


def _modes() -> tuple[Any, ...]:
    return (
        os.getcwd(),
        dict(os.environ),
        torch.get_default_dtype(),
        torch.get_default_device(),
        torch.get_num_threads(),
        torch.get_float32_matmul_precision(),
        torch.is_grad_enabled(),
        torch.is_inference_mode_enabled(),
        [torch.is_autocast_enabled(device) for device in ("cpu", "cuda", "xpu")],
        torch.are_deterministic_algorithms_enabled(),
        torch.backends.mkldnn.enabled,
        _gpu_switches(),
        float("5e-324") * 1.0 == 0,  # Whether denormals are flushed.
    )


def _gpu_switches() -> tuple[bool, ...]:
    cuda, cudnn = torch.backends.cuda, torch.backends.cudnn
    attention = (cuda.flash_sdp_enabled(), cuda.mem_efficient_sdp_enabled(), cuda.math_sdp_enabled())
    try:
        return (*attention, cudnn.enabled, cudnn.benchmark, cudnn.deterministic, cudnn.allow_tf32)
    except RuntimeError:  # allow_tf32 refuses to answer once its successor has been set.
        return attention
