"""Hears of each call of an AOTInductor package, and keeps the exported program that it was made from.

A package is known by its content, since the program may move it.
"""

import contextlib
import copy
import dataclasses
import functools
import os
import sys
import uuid
import weakref
import zipfile
from collections.abc import Callable
from typing import Any

import torch

from assay.pytorch import eager
from assay.pytorch.interception import Entry, Interception, stack_outside_pytorch
from assay.pytorch.patches import Patches, private

_FOREIGN = "its package does not come from aoti_compile_and_package in this process"


@dataclasses.dataclass(frozen=True)
class _Package:
    entry: Entry
    keeps_state: bool = False
    """Its calls write to its buffers, which nobody else can see."""
    is_stand_in: bool = False

    def unrepeatable(self, why: str) -> "_Package":
        return _Package(dataclasses.replace(self.entry, obstacle=why))


class Packaging:
    """Each function of `hooks` is to be called once its module has been imported."""

    def __init__(self, interception: Interception, patches: Patches, may_compile: Callable[[str], bool]) -> None:
        """`may_compile` gets the name of a package that is about to be made. False leaves that program eager."""
        self._interception = interception
        self._patches = patches
        self._may_compile = may_compile
        self._made: dict[Any, _Package] = {}
        self._loaded: weakref.WeakKeyDictionary[Any, _Package] = weakref.WeakKeyDictionary()
        self.hooks = {"torch._inductor": self._hook_making, "torch._inductor.package.package": self._hook_loading}

    def _hook_making(self) -> None:
        make = private("torch._inductor:aoti_compile_and_package")

        @functools.wraps(make)
        def make_and_remember(exported_program: Any, *args: Any, **kwargs: Any) -> Any:
            if not isinstance(exported_program, torch.export.ExportedProgram):
                return make(exported_program, *args, **kwargs)
            entry, path = _entry_of(exported_program, kwargs.get("inductor_configs") or {}), kwargs.get("package_path")
            if self._may_compile(entry.name):
                made = make(exported_program, *args, **kwargs)
                package = _Package(entry, _writes_to_buffers(exported_program))
            else:
                made, package = _write_stand_in(path), _Package(entry, is_stand_in=True)
            self._made[_fingerprint(path or made)] = package
            return made

        self._patches.set(private("torch._inductor"), "aoti_compile_and_package", make_and_remember)

    def _hook_loading(self) -> None:
        module = sys.modules["torch._inductor.package.package"]
        load, kind = module.load_package, module.AOTICompiledModel
        call, load_constants = kind.__call__, kind.load_constants
        foreign = _Package(Entry(None, "package", "package", exported=True, obstacle=_FOREIGN))

        @functools.wraps(load)
        def load_and_recognise(path: Any, *args: Any, **kwargs: Any) -> Any:
            package = self._made.get(_fingerprint(path), foreign)
            if package.is_stand_in and package.entry.subject:
                # Each model that is loaded has buffers of its own.
                entry = dataclasses.replace(package.entry, subject=(own := copy.deepcopy(package.entry.subject)))
                return self._interception.shadow(entry, own, own)
            model = load(path, *args, **kwargs)
            self._loaded[model] = package
            return model

        def call_shadowed(model: Any, *args: Any, **kwargs: Any) -> Any:
            package, compiled = self._loaded.get(model, foreign), functools.partial(call, model)
            if package.keeps_state:
                self._loaded[model] = package.unrepeatable("an earlier call has changed the package's own buffers")
            return self._interception.shadow(package.entry, compiled, compiled)(*args, **kwargs)

        def load_other_constants(model: Any, *args: Any, **kwargs: Any) -> Any:
            self._loaded[model] = self._loaded.get(model, foreign).unrepeatable("its package was given other constants")
            return load_constants(model, *args, **kwargs)

        # The package may have taken the name over already.
        for owner in (module, sys.modules["torch._inductor.package"]):
            self._patches.set(owner, "load_package", load_and_recognise)
        self._patches.set(kind, "__call__", call_shadowed)
        self._patches.set(kind, "load_constants", load_other_constants)


def _entry_of(exported: torch.export.ExportedProgram, config: dict[str, Any]) -> Entry:
    stacks = (node.meta["nn_module_stack"] for node in exported.graph.nodes if node.meta.get("nn_module_stack"))
    name = str(next((next(iter(stack.values()))[1] for stack in stacks), "package")).rpartition(".")[2]
    module = None
    with contextlib.suppress(Exception):
        # A copy, as the package keeps the weights that it was made with.
        module = copy.deepcopy(exported.module())
    return Entry(
        module,
        name,
        (name, "exported"),
        options={"dynamic": bool(exported.range_constraints)},
        config=dict(config),
        exported=True,
        made_at=stack_outside_pytorch(),
        obstacle="" if module else "its exported program cannot be copied",
    )


def as_returned(returned: Any) -> Any:
    """A package gives a tensor where its program gives a number."""
    leaves = (leaf for _, leaf in eager.named_leaves(returned))
    dtypes = {bool: torch.bool, int: torch.int64, float: torch.float64}
    return eager.with_leaves(
        returned,
        [
            torch.tensor(leaf, dtype=dtypes[type(leaf)], device="cpu") if type(leaf) in dtypes else leaf
            for leaf in leaves
        ],
    )


def _writes_to_buffers(exported: torch.export.ExportedProgram) -> bool:
    """Only the functional form of a program says so."""
    try:
        return bool(
            exported.graph_signature.buffers and exported.run_decompositions({}).graph_signature.buffers_to_mutate
        )
    except Exception:
        return True


def _fingerprint(package: Any) -> Any:
    """The checksums that the archive has of its files."""
    try:
        position = package.tell() if hasattr(package, "tell") else None
        with zipfile.ZipFile(package) as archive:
            checksums = tuple(member.CRC for member in archive.infolist())
        if position is not None:
            package.seek(position)
    except (OSError, ValueError, zipfile.BadZipFile):
        return object()
    return checksums


def _write_stand_in(package: Any) -> Any:
    package = package or os.path.join(
        private("torch._inductor.runtime.runtime_utils:cache_dir")(), f"{uuid.uuid4()}.pt2"
    )
    with zipfile.ZipFile(package, "w") as archive:
        archive.writestr("eager", str(uuid.uuid4()))
    return package
