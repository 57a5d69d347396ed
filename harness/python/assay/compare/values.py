"""Tensors of any dtype, layout and device as flat float64, and how far two of them are apart."""

from typing import Any

import torch

import assay_native


def as_tensor(value: Any) -> torch.Tensor:
    """A Python float gets the tolerance of float32, since it most often comes from `item()`."""
    return value if isinstance(value, torch.Tensor) else torch.tensor(value)


def flat_doubles(tensor: torch.Tensor) -> torch.Tensor:
    """A complex tensor gives its magnitudes."""
    dense = _dense(tensor)
    return (dense.abs() if dense.is_complex() else dense).double().contiguous().view(-1)


def measure_excess(actual: torch.Tensor, expected: torch.Tensor, rtol: float, atol: float) -> torch.Tensor | None:
    """None if the tensors agree. Otherwise flat: 0 where they agree, and more the further they are apart."""
    if expected.is_meta:
        return None
    actual, expected = _dense(actual), _dense(expected)
    if expected.is_complex():
        close = torch.isclose(actual.to(torch.complex128), expected.to(torch.complex128), rtol, atol, equal_nan=True)
        return _excess_where(~close, actual - expected)
    if not expected.is_floating_point():
        # Compared as they are, since float64 cannot tell large integers apart.
        return (
            None
            if torch.equal(actual, expected)
            else _excess_where(actual != expected, actual.double() - expected.double())
        )
    ours, theirs = flat_doubles(actual), flat_doubles(expected)
    excess = torch.empty_like(ours)
    count = assay_native.measure_excess(ours.data_ptr(), theirs.data_ptr(), excess.data_ptr(), len(ours), rtol, atol)
    return excess if count else None


def _excess_where(differs: torch.Tensor, difference: torch.Tensor) -> torch.Tensor | None:
    if not differs.any():
        return None
    return flat_doubles(torch.where(differs, 1 + difference.abs().nan_to_num(torch.inf), 0))


def _dense(tensor: torch.Tensor) -> torch.Tensor:
    if tensor.is_quantized:
        return tensor.dequantize().cpu()
    return tensor.to_dense().cpu()
