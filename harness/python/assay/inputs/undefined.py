"""The places where eager promises no result, so that a difference there is no fault.

docs/stress.md lists them.
"""

import math
from collections.abc import Callable
from typing import Any

import torch

from assay.inputs.copies import tensors_in
from assay.pytorch.eager import Operation

Arguments = dict[str, Any]
Rule = Callable[[Operation, Arguments], bool]

_WRAPS_UNDEFINED = (torch.int32, torch.int64)
_WANT_FINITE = ("linalg_", "cholesky", "grid_sampler", "histc", "fractional_max_pool", "roi_")
_LARGEST_COUNT = 2**20


class Undefined(Exception):
    """Its text completes "eager leaves ... open"."""


class UndefinedDetector:
    """For `eager.Intercepting`: raises `Undefined` in place of such an operation, which may well kill the process."""

    def __init__(self) -> None:
        self.largest = 0
        """The number of elements of the largest tensor so far."""

    def __call__(self, operation: Operation) -> Any:
        arguments = operation.arguments()
        for place, names, applies in _RULES:
            if (not names or operation.name in names) and applies(operation, arguments):
                raise Undefined(place)
        result = operation.run()
        self.largest = max([self.largest, *(tensor.numel() for tensor in tensors_in((operation.args, result)))])
        return result


def _is_integer(value: Any) -> bool:
    dtype = value.dtype if isinstance(value, torch.Tensor) else value
    return isinstance(dtype, torch.dtype) and not (dtype.is_floating_point or dtype.is_complex or dtype == torch.bool)


def _is_float(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.is_floating_point()


def _has_nan(value: Any) -> bool:
    return _is_float(value) and bool(value.float().isnan().any())


def _addresses(tensor: torch.Tensor) -> torch.Tensor:
    """Where each element starts in its storage, in bytes."""
    places = torch.tensor(tensor.storage_offset())
    for extent, stride in zip(tensor.shape, tensor.stride(), strict=True):
        places = places[..., None] + torch.arange(extent) * stride
    return places * tensor.element_size()


def _overlaps(operation: Operation, arguments: Arguments) -> bool:
    for target in () if operation.is_view else operation.written():
        if target.layout != torch.strided or not target.numel():
            continue
        if not target.is_contiguous() and len(_addresses(target).unique()) < target.numel():
            return True
        for other in tensors_in([value for name, value in arguments.items() if name != "self"]):
            if other.layout != torch.strided or other.untyped_storage() is not target.untyped_storage():
                continue
            if other is target and "out" in arguments:
                continue
            ours, theirs = _addresses(target), _addresses(other)
            width = max(target.element_size(), other.element_size())
            is_pointwise = operation.name == "copy" or torch.Tag.pointwise in operation.operator.tags
            in_step = is_pointwise and torch.equal(ours, theirs)
            if not in_step and torch.isin(ours // width, theirs // width).any():
                return True
    return False


def _casts_out_of_range(operation: Operation, arguments: Arguments) -> bool:
    if operation.name.startswith(("quantize", "fake_quantize")):  # These clamp all else.
        return any(map(_has_nan, tensors_in(arguments)))
    source, dtype = arguments.get("self"), arguments.get("dtype")
    if operation.name in ("copy", "fill", "slice_scatter", "select_scatter", "diagonal_scatter"):
        source, dtype = arguments.get("src", arguments.get("value")), arguments["self"].dtype
    elif operation.is_view or operation.name.endswith("_like") or operation.name.startswith("new_"):
        return False
    if source is None or dtype is None or not (_is_float(source) and _is_integer(dtype)):
        return False
    whole, limits = source.double().trunc(), torch.iinfo(dtype)
    return not ((whole >= limits.min) & (whole < float(limits.max + 1))).all()


def _traps(_: Operation, arguments: Arguments) -> bool:
    dividend, divisor = arguments["self"], arguments["other"]
    dtype = torch.result_type(dividend, divisor)
    if not _is_integer(dtype) or arguments.get("rounding_mode", "given") is None:
        return False
    dividend, divisor = (torch.as_tensor(value).cpu().to(dtype) for value in (dividend, divisor))
    overflows = (dividend == torch.iinfo(dtype).min) & (divisor == -1) & dtype.is_signed
    return bool((overflows | (divisor == 0)).any())


def _negates_lowest(_: Operation, arguments: Arguments) -> bool:
    signed = (tensor for tensor in tensors_in(arguments) if _is_integer(tensor) and tensor.dtype.is_signed)
    return any((tensor == torch.iinfo(tensor.dtype).min).any() for tensor in signed)


def _overflows(operation: Operation, arguments: Arguments) -> bool:
    """Narrower types are computed as `int` and then wrap, which C++ defines."""
    operands = [value for value in arguments.values() if isinstance(value, torch.Tensor)]
    if not any(map(_is_integer, operands)) or any(map(_is_float, operands)):
        return False
    dtype = operation.run(lambda value: value.clone() if isinstance(value, torch.Tensor) else value).dtype
    if dtype not in _WRAPS_UNDEFINED:
        return False

    def in_float(value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            # A sum may be taken in any order.
            return value.double().abs() if operation.name in ("sum", "mm", "bmm", "dot") else value.double()
        return torch.float64 if isinstance(value, torch.dtype) else value

    return not (operation.run(in_float).abs() <= min(torch.iinfo(dtype).max, 2**63 - 2**12)).all()


def _leaves_range_midway(_: Operation, arguments: Arguments) -> bool:
    factors = arguments["self"]
    if not _is_float(factors):
        return False
    logs = factors.double().abs().log().nan_to_num(0, 0, 0)
    ups, downs = (part.sum(arguments.get("dim")) for part in (logs.clamp(min=0), logs.clamp(max=0).neg()))
    return bool((torch.maximum(ups, downs) > -math.log(torch.finfo(factors.dtype).tiny)).any())


def _shifts_backward(_: Operation, arguments: Arguments) -> bool:
    return bool((torch.as_tensor(arguments["other"]) < 0).any())


def _has_ties(_: Operation, arguments: Arguments) -> bool:
    values = arguments["self"]
    if arguments.get("stable") or "dim" not in arguments or not values.dim():
        return False
    ordered = values.double().nan_to_num(1e300).sort(arguments["dim"]).values
    return arguments.get("sorted") is False or bool((ordered.diff(dim=arguments["dim"]) == 0).any())


def _writes_twice(operation: Operation, arguments: Arguments) -> bool:
    if arguments.get("accumulate") or "reduce" in arguments or "value" in arguments:
        return False
    target = arguments["self"]
    writes, one = torch.zeros(target.shape, device=target.device), torch.ones((), device=target.device)
    if "indices" in arguments:
        if arguments["values"].numel() == 1:
            return False
        torch.ops.aten.index_put_(writes, arguments["indices"], one, True)
    elif operation.name == "scatter":
        writes.scatter_add_(arguments["dim"], arguments["index"], one.expand(arguments["index"].shape))
    elif operation.name == "index_copy":
        writes.index_add_(arguments["dim"], arguments["index"], one.expand(arguments["source"].shape))
    else:
        writes.put_(arguments["index"], one.expand(arguments["index"].shape), True)
    return bool((writes > 1).any())


def _unpools_twice(_: Operation, arguments: Arguments) -> bool:
    places = arguments["indices"].flatten(-len(arguments["output_size"]))
    return bool((places.sort().values.diff() == 0).any())


def _points_outside_window(operation: Operation, arguments: Arguments) -> bool:
    """The gradient of a max pooling may rely on its indices being those of the pooling."""
    indices, kernel = arguments["indices"], arguments["kernel_size"]
    rank = 3 if "3d" in operation.name else 2
    settings = (kernel, arguments["stride"] or kernel, arguments["padding"], arguments["dilation"])
    rest = indices
    for dim in range(-1, -rank - 1, -1):
        size, stride, padding, dilation = (each[max(dim, -len(each))] for each in settings)
        extent = arguments["self"].shape[dim]
        starts = torch.arange(indices.shape[dim], device=indices.device) * stride - padding
        offsets = rest % extent - starts.view(-1, *[1] * (-dim - 1))
        if ((offsets < 0) | (offsets >= size * dilation) | (offsets % dilation != 0)).any():
            return True
        rest = rest // extent
    return bool(rest.any())


def _breaks_promise(_: Operation, arguments: Arguments) -> bool:
    """Eager clamps the indices. So one more place in each dimension catches those that are too large."""
    shape, indices = list(arguments["self"].shape), list(arguments["indices"])
    indexed = [dim for dim, index in enumerate(indices) if index is not None]
    beyond = torch.ones([size + (dim in indexed) for dim, size in enumerate(shape)], device=arguments["self"].device)
    beyond[tuple(map(slice, shape))] = 0
    for dim in indexed:
        index = indices[dim] + shape[dim] * (indices[dim] < 0)
        indices[dim] = index.masked_fill(index < 0, shape[dim])
    return bool(torch.ops.aten._unsafe_masked_index(beyond, arguments["mask"], indices, 0).any())


def _searches_disorder(_: Operation, arguments: Arguments) -> bool:
    boundaries = arguments["boundaries" if "boundaries" in arguments else "sorted_sequence"]
    if arguments.get("sorter") is not None:
        boundaries = boundaries.gather(-1, arguments["sorter"])
    return _has_nan(boundaries) or bool((boundaries[..., 1:] < boundaries[..., :-1]).any())


def _reads_bits_of_nan(operation: Operation, arguments: Arguments) -> bool:
    if operation.name == "view" and "dtype" not in arguments:
        return False
    return _has_nan(arguments["other" if operation.name == "copysign" else "self"])


def _factors_non_finite(operation: Operation, arguments: Arguments) -> bool:
    if not operation.name.lstrip("_").startswith(_WANT_FINITE):
        return False
    floats = (tensor for tensor in tensors_in(arguments) if _is_float(tensor))
    return operation.name != "linalg_vector_norm" and not all(tensor.isfinite().all() for tensor in floats)


def _counts_too_far(_: Operation, arguments: Arguments) -> bool:
    integers = (tensor for tensor in tensors_in(arguments) if _is_integer(tensor))
    return any((tensor.double().abs() > _LARGEST_COUNT).any() for tensor in integers)


def _has_endless_degree(operation: Operation, arguments: Arguments) -> bool:
    return (
        "polynomial" in operation.name and not (torch.as_tensor(arguments["n"]).double().abs() < _LARGEST_COUNT).all()
    )


_ARITHMETIC = "add sub rsub mul neg abs pow sum prod cumsum cumprod mm bmm dot addcmul"
_MAX_POOLING = "max_pool2d_with_indices max_pool3d_with_indices adaptive_max_pool2d adaptive_max_pool3d"
_RULES: list[tuple[str, frozenset[str], Rule]] = [
    (place, frozenset(names.split()), rule)
    for place, names, rule in (
        ("a write that overlaps what it reads or writes", "", _overlaps),
        ("a cast of a float that the integer cannot hold", "", _casts_out_of_range),
        ("an integer division by 0, or of the lowest by -1", "div floor_divide remainder fmod", _traps),
        ("an overflow of int32 or int64", _ARITHMETIC, _overflows),
        ("a common divisor of the lowest integer", "gcd lcm", _negates_lowest),
        ("a running mean over an infinity", "var_mean std_mean", lambda _, arguments: arguments["self"].isinf().any()),
        ("a polynomial of endless degree", "", _has_endless_degree),
        ("a product that some order takes out of range", "prod", _leaves_range_midway),
        ("a shift by a negative count", "lshift rshift bitwise_left_shift bitwise_right_shift", _shifts_backward),
        ("the order of ties", "sort topk kthvalue median nanmedian mode", _has_ties),
        (
            "two writes to one place",
            "index_put _index_put_impl _unsafe_index_put scatter index_copy put",
            _writes_twice,
        ),
        ("two writes to one place", "max_unpool2d max_unpool3d", _unpools_twice),
        ("which NaN of a window is its maximum", _MAX_POOLING, lambda _, arguments: _has_nan(arguments["self"])),
        (
            "a pooling index outside its window",
            "max_pool2d_with_indices_backward max_pool3d_with_indices_backward",
            _points_outside_window,
        ),
        (
            "an index out of range that nothing checks",
            "_unsafe_masked_index _unsafe_masked_index_put_accumulate",
            _breaks_promise,
        ),
        ("a search in what is not sorted", "bucketize searchsorted", _searches_disorder),
        ("the sign and the bits of a NaN", "copysign signbit view", _reads_bits_of_nan),
        ("a factorisation or a position that is not finite", "", _factors_non_finite),
        (
            "a size or a count beyond memory",
            "_local_scalar_dense repeat_interleave bincount _embedding_bag _embedding_bag_forward_only",
            _counts_too_far,
        ),
    )
]
