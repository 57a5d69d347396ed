"""Copies of inputs that a compiler cannot tell from the originals."""

from collections import Counter
from typing import Any

import torch

from assay.pytorch import eager


def tensors_in(tree: Any) -> list[torch.Tensor]:
    return [leaf for _, leaf in eager.named_leaves(tree) if isinstance(leaf, torch.Tensor)]


def copy_inputs(tree: Any, device: str | None = None) -> Any:
    """Copies each tensor with its strides, its offset and the memory that it shares with the others.

    They go to `device`; by default each stays where it is.
    """
    return eager.map_tensors(_Copier(tensors_in(tree), device).copy, tree)


def _is_plain(tensor: torch.Tensor) -> bool:
    exotic = tensor.is_quantized or tensor.is_nested or tensor.is_meta or tensor.is_conj() or tensor.is_neg()
    return type(tensor) in (torch.Tensor, torch.nn.Parameter) and tensor.layout == torch.strided and not exotic


def _address(tensor: torch.Tensor) -> int:
    return tensor.untyped_storage().data_ptr()


class _Copier:
    def __init__(self, tensors: list[torch.Tensor], device: str | None) -> None:
        self._device = device
        distinct = {id(tensor): tensor for tensor in tensors if _is_plain(tensor)}
        self._users = Counter(_address(tensor) for tensor in distinct.values())
        self._storages: dict[int, torch.UntypedStorage] = {}
        self._copies: dict[int, torch.Tensor] = {}

    def copy(self, tensor: torch.Tensor) -> torch.Tensor:
        if id(tensor) not in self._copies:
            self._copies[id(tensor)] = self._make_copy(tensor)
        return self._copies[id(tensor)]

    def _make_copy(self, tensor: torch.Tensor) -> torch.Tensor:
        if not _is_plain(tensor):
            moved = tensor.detach().to(self._device or tensor.device, copy=True)
            return moved.requires_grad_(tensor.requires_grad)
        shared = self._users[_address(tensor)] > 1
        base = eager.base_of(tensor)
        if shared and base is not None and (base.dtype, base.requires_grad) == (tensor.dtype, tensor.requires_grad):
            # Autograd and the compiler know aliases by their common base.
            return self.copy(base).as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())
        storage = self._copy_storage(tensor)
        copy = torch.empty(0, dtype=tensor.dtype, device=storage.device)
        copy.set_(storage, tensor.storage_offset(), tensor.shape, tensor.stride())
        if isinstance(tensor, torch.nn.Parameter):
            return torch.nn.Parameter(copy, tensor.requires_grad)
        # Such as the marks of `mark_dynamic` and `mark_static`.
        vars(copy).update(vars(tensor))
        copy.requires_grad_(tensor.requires_grad)
        # Autograd allows a write to a tensor that is no leaf, so the copy must not become one.
        return copy.clone() if not tensor.is_leaf and base is None and not shared else copy

    def _copy_storage(self, tensor: torch.Tensor) -> torch.UntypedStorage:
        key = _address(tensor)
        if key not in self._storages or not key:
            whole = torch.empty(0, dtype=torch.uint8, device=tensor.device).set_(tensor.untyped_storage())
            self._storages[key] = whole.to(self._device or tensor.device, copy=True).untyped_storage()
        return self._storages[key]
