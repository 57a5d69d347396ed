"""Values as Python text that needs only PyTorch."""

import base64
import builtins
import ctypes
import math
import zlib
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import torch

from assay.pytorch import graphs

_MOST_LITERALS = 1200
_FEW_ELEMENTS = 4
_NAMESPACES: dict[str, Any] = {
    "torch.": torch,
    "F.": torch.nn.functional,
    "torch.special.": torch.special,
    "torch.linalg.": torch.linalg,
    "torch.fft.": torch.fft,
    "torch.Tensor.": torch.Tensor,
    "math.": math,
    "": builtins,
}
_FORMULAS = (
    "torch.ones({shape}, dtype={dtype})",
    "(torch.arange({count}) % 7 + 1).reshape({shape}).to({dtype})",
    "(torch.arange({count}) * 37 % 101 - 50).reshape({shape}).to({dtype})",
    "torch.randn({shape}, generator=torch.Generator().manual_seed(0)).to({dtype})",
)


class NoSource(Exception):
    """No text stands for this value."""


def to_source(value: Any, otherwise: Callable[[Any], str | None] = lambda _: None) -> str:
    """`otherwise` is asked first about each part of it."""
    if text := otherwise(value):
        return text
    if isinstance(value, float) and not math.isfinite(value):
        return {"nan": "torch.nan", "inf": "torch.inf", "-inf": "-torch.inf"}[str(value)]
    if isinstance(value, complex):
        return f"complex({to_source(value.real)}, {to_source(value.imag)})"
    if value is None or isinstance(value, bool | int | float | str | torch.dtype | torch.layout | torch.memory_format):
        return repr(value)
    if value is ...:
        return "..."
    if isinstance(value, torch.device):
        return repr(str(value))
    if isinstance(value, slice):
        return f"slice({', '.join(to_source(part, otherwise) for part in (value.start, value.stop, value.step))})"
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{to_source(key)}: {to_source(item, otherwise)}' for key, item in value.items())}}}"
    if isinstance(value, list | tuple):
        items = ", ".join(to_source(item, otherwise) for item in value)
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    return _public_name(value)


def _public_name(value: Any) -> str:
    if path := graphs.operator_path(value):
        return path
    for prefix, namespace in _NAMESPACES.items():
        known = dir(namespace) if namespace is torch.Tensor else list(vars(namespace))
        for name in sorted(known, key=lambda name: name != getattr(value, "__name__", "")):
            if getattr(namespace, name, None) is value:
                return prefix + name
    raise NoSource(repr(value)[:200])


def formulas_for(tensor: torch.Tensor) -> list[tuple[str, torch.Tensor]]:
    """Short ways to fill a tensor of its shape and dtype, each with what it gives."""
    shape = to_source(tuple(tensor.shape))
    texts = [formula.format(shape=shape, count=tensor.numel(), dtype=tensor.dtype) for formula in _FORMULAS]
    return [(text, eval(text, {"torch": torch})) for text in texts]


def inputs_to_source(inputs: Mapping[str, Any]) -> list[str]:
    """Assignments that give each tensor its values, its strides and the memory that it shares."""
    tensors = [value for value in inputs.values() if isinstance(value, torch.Tensor)]
    if any(tensor.layout != torch.strided or tensor.is_quantized or tensor.is_nested for tensor in tensors):
        raise NoSource("a sparse, nested or quantized tensor")
    distinct = {id(tensor): tensor for tensor in tensors}.values()
    users = Counter(tensor.untyped_storage().data_ptr() for tensor in distinct if tensor.numel())
    first_names: dict[int, str] = {}
    memories: dict[int, str] = {}
    lines = []
    for name, value in inputs.items():
        if not isinstance(value, torch.Tensor):
            lines.append(f"{name} = {to_source(value)}")
            continue
        if first_names.setdefault(id(value), name) != name:
            lines.append(f"{name} = {first_names[id(value)]}")
            continue
        tensor, address = value.detach(), value.untyped_storage().data_ptr()
        strides = f"{tuple(tensor.shape)}, {tensor.stride()}"
        if users[address] > 1 or tensor.storage_offset() or (0 in tensor.stride() and tensor.numel()):
            if address not in memories:
                memories[address] = f"memory{len(memories)}"
                whole = torch.empty(0, dtype=tensor.dtype, device=tensor.device).set_(tensor.untyped_storage())
                lines.append(f"{memories[address]} = {_values_to_source(whole)}")
            text = f"{memories[address]}.as_strided({strides}, {tensor.storage_offset()})"
            text += ".detach()" * (users[address] == 1)
        elif tensor.stride() == torch.empty(tensor.shape, device="meta").stride():
            text = _values_to_source(tensor)
        else:
            device = f", device={tensor.device.type!r}" * (not tensor.is_cpu)
            text = (
                f"torch.empty_strided({strides}, dtype={tensor.dtype}{device}).copy_({_values_to_source(tensor.cpu())})"
            )
        lines.append(f"{name} = {text}{'.requires_grad_()' * value.requires_grad}")
    return lines


def _values_to_source(tensor: torch.Tensor) -> str:
    if not tensor.is_cpu:
        return f"{_values_to_source(tensor.cpu())}.to({tensor.device.type!r})"
    shape, dtype = to_source(tuple(tensor.shape)), tensor.dtype
    if not tensor.numel():
        return f"torch.empty({shape}, dtype={dtype})"
    if tensor.numel() > _FEW_ELEMENTS:
        for text, values in formulas_for(tensor):
            if bytes_of(values) == bytes_of(tensor):
                return text
    if tensor.numel() <= _MOST_LITERALS:
        return f"torch.tensor({to_source(tensor.tolist(), lambda item: _shortest(item, dtype))}, dtype={dtype})"
    packed = base64.b64encode(zlib.compress(bytes_of(tensor))).decode()
    return f'torch.frombuffer(bytearray(zlib.decompress(base64.b64decode("{packed}"))), dtype={dtype}).view({shape})'


def _shortest(value: Any, dtype: torch.dtype) -> str | None:
    """The fewest digits that give a float back."""
    if not isinstance(value, float) or not math.isfinite(value):
        return None
    candidates = [float(f"{value:.{digits}g}") for digits in range(1, 18)]
    return repr(candidates[torch.tensor(candidates, dtype=dtype).tolist().index(value)])


def bytes_of(tensor: torch.Tensor) -> bytes:
    """Its elements in order."""
    dense = tensor.detach().resolve_conj().resolve_neg().cpu().contiguous()
    return ctypes.string_at(dense.data_ptr(), dense.numel() * dense.element_size())
