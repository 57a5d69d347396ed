"""Notices a case that changes what later cases in the same worker would see."""

import os
from collections.abc import Mapping
from types import ModuleType
from typing import Any

import torch

from assay.adapter import compiler


class SharedState:
    def __init__(self, cases: ModuleType) -> None:
        namespaces = (cases, torch, torch.Tensor, torch.nn.functional)
        self._tables: list[Mapping[Any, Any]] = [*map(vars, namespaces), *compiler.registries()]
        self._entries = [dict(table) for table in self._tables]
        self._settings = compiler.settings_snapshot()
        self._modes = _modes()

    def has_changed(self) -> bool:
        # New entries are harmless, and lazy imports add many.
        replaced = any(
            table.get(key) is not value
            for table, entries in zip(self._tables, self._entries, strict=True)
            for key, value in entries.items()
        )
        settings = zip(self._settings, compiler.settings_snapshot(), strict=True)
        return replaced or self._modes != _modes() or any(old is not new for old, new in settings)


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
        torch.is_autocast_enabled("cpu"),
        torch.are_deterministic_algorithms_enabled(),
        torch.backends.mkldnn.enabled,
        float("5e-324") * 1.0 == 0,  # Whether denormals are flushed.
    )
