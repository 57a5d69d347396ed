"""Imports transformers and timm."""

import importlib
import importlib.machinery
import importlib.util
import sys
from types import ModuleType
from typing import Any

from assay.model.errors import UserError, summarise


def library(name: str) -> Any:
    try:
        return _timm() if name == "timm" else importlib.import_module(name)
    except Exception as error:
        raise UserError(
            f"{name} does not import beside this PyTorch: {summarise(error)}",
            f"Install a version of {name.partition('.')[0]} that suits it, or unset ASSAY_PYTHON and ASSAY_TORCH.",
        ) from error


def _timm() -> ModuleType:
    """timm imports torchvision to load pictures. Each torchvision fits one PyTorch, and no model needs it."""
    if "timm" in sys.modules or importlib.util.find_spec("torchvision"):
        return importlib.import_module("timm")
    finder: Any = _AbsentTorchvision()
    sys.meta_path.append(finder)
    try:
        return importlib.import_module("timm")
    finally:
        sys.meta_path.remove(finder)
        for name in [name for name in sys.modules if name.partition(".")[0] == "torchvision"]:
            del sys.modules[name]


class _Absent(type):
    """A class that can be imported and named, but not used."""

    def __getattr__(cls, name: str) -> Any:
        return _absent(name)

    def __call__(cls, *_args: Any, **_kwargs: Any) -> Any:
        raise ImportError(f"{cls.__name__} needs torchvision, which is not installed")


def _absent(name: str) -> type:
    if name.startswith("__"):
        raise AttributeError(name)
    return _Absent(name, (), {})


class _AbsentTorchvision:
    def find_spec(self, name: str, *_where: Any) -> importlib.machinery.ModuleSpec | None:
        loader: Any = self
        is_ours = name.partition(".")[0] == "torchvision"
        return importlib.machinery.ModuleSpec(name, loader, is_package=True) if is_ours else None

    def create_module(self, _spec: Any) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = _absent
