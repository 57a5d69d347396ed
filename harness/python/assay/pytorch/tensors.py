"""What lies behind a tensor: its memory, or the tensors that it wraps."""

from collections.abc import Iterator

import torch

_PIECE = 1 << 18
# A GPU spends more on starting a kernel than on so few elements.
_PIECE_ON_GPU = 1 << 23


def inner_tensors(tensor: torch.Tensor) -> list[tuple[str, torch.Tensor]]:
    """The parts of a nested tensor or of a subclass that wraps others, by name."""
    if tensor.is_nested and tensor.layout == torch.strided:
        return [(f"unbind()[{at}]", part) for at, part in enumerate(tensor.detach().unbind())]
    if not hasattr(tensor, "__tensor_flatten__"):
        return []
    # A jagged tensor caches its extreme lengths in further tensors, when it is asked for them.
    names = [name for name in tensor.__tensor_flatten__()[0] if not name.endswith("_seqlen_tensor")]
    return [(name, part) for name in names if isinstance(part := getattr(tensor, name), torch.Tensor)]


def is_wrapper(tensor: torch.Tensor) -> bool:
    """Whether it has no elements of its own."""
    return tensor.is_nested or type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__


def has_memory(tensor: torch.Tensor) -> bool:
    """Whether its elements lie in a storage, where its strides say."""
    if is_wrapper(tensor) or torch._C._functorch.is_functorch_wrapped_tensor(tensor):
        return False
    return tensor.layout == torch.strided and not tensor.is_meta and not tensor._is_zerotensor()


def unwrapped(tensor: torch.Tensor) -> torch.Tensor:
    """The same memory as a plain tensor, outside autograd and any `__torch_function__`."""
    with torch._C.DisableTorchFunctionSubclass():
        return tensor.detach()


def storage_id(tensor: torch.Tensor) -> int:
    return int(tensor.untyped_storage()._cdata)


def pieces(*tensors: torch.Tensor) -> Iterator[tuple[torch.Tensor, ...]]:
    """Cuts tensors of one shape alike into views, in the order of their elements, so that temporaries stay small."""
    first, most = tensors[0], _PIECE_ON_GPU if any(tensor.is_cuda for tensor in tensors) else _PIECE
    if first.numel() <= most:
        yield tensors
    elif len(first) == 1:
        yield from pieces(*(tensor[0] for tensor in tensors))
    else:
        rows = max(1, most * len(first) // first.numel())
        for parts in zip(*(tensor.split(rows) for tensor in tensors), strict=True):  # type: ignore[no-untyped-call]
            yield from pieces(*parts)


def have_equal_bits(one: torch.Tensor, other: torch.Tensor) -> bool:
    """Of plain tensors of one dtype and device. Unlike `torch.equal`, it takes a NaN for itself."""
    bits = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}.get(one.element_size())
    if bits and not any(each.is_quantized or each.is_conj() or each.is_neg() for each in (one, other)):
        one, other = one.view(bits), other.view(bits)
    return torch.equal(one, other)
