"""The memory layouts that a case can be templated over. Each keeps a tensor's shape and values."""

from collections.abc import Callable

import torch


def _transposed(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.mT.contiguous().mT if tensor.dim() >= 2 else tensor


def _strided(tensor: torch.Tensor) -> torch.Tensor:
    return torch.stack([tensor, torch.ones_like(tensor)], -1)[..., 0]


def _offset(tensor: torch.Tensor) -> torch.Tensor:
    return torch.cat([tensor.new_ones(3), tensor.flatten()])[3:].view(tensor.shape)


def _channels_last(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.movedim(1, -1).contiguous().movedim(-1, 1) if tensor.dim() >= 3 else tensor


LAYOUTS: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    "given": lambda tensor: tensor,
    "transposed": _transposed,
    "strided": _strided,
    "offset": _offset,
    "channels_last": _channels_last,
}


def lay_out(tensor: torch.Tensor, layout: str) -> torch.Tensor:
    if layout == "given":
        return tensor
    # Detached, so that the result is no view: Dynamo guards on the base of a view as well.
    return LAYOUTS[layout](tensor.detach()).detach().requires_grad_(tensor.requires_grad)
