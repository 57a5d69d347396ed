"""Eager, with each operation done a second time in a wider type.

The program sees only its usual tensors, so its dtypes, its default epsilons and its random numbers stay as they are.
Beside each tensor lies a wide twin. Without noise, the twins hold the result that rounding spoils. With noise, each
operation adds an error to its twin as large as its own arithmetic may make, and the twins show how far that carries.
"""

import contextlib
import math
import re
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import torch

from assay.compare.values import is_inexact
from assay.inputs.seeding import Generators
from assay.pytorch import eager, tensors

_WIDER = {
    **dict.fromkeys((torch.float16, torch.bfloat16), torch.float32),
    **dict.fromkeys((torch.float32, torch.float64), torch.float64),
    **dict.fromkeys((torch.complex64, torch.complex128), torch.complex128),
}


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These hand on their operands' values, or whole numbers, whoever compiles them.
FREE_OF_ROUNDING = _names(
    """abs cat ceil clone constant_pad_nd copysign diag_embed diagonal_backward diagonal_scatter embedding empty
    empty_like empty_strided flip floor gather index index_select neg new_empty new_empty_strided new_ones new_zeros
    nextafter ones ones_like reflection_pad1d reflection_pad2d repeat replication_pad1d replication_pad2d roll
    select_backward select_scatter slice_backward slice_scatter stack tril triu trunc zero zeros zeros_like
    _unsafe_index _unsafe_view"""
)
SELECTING = _names(
    """amax amin aminmax clamp clamp_max clamp_min cummax cummin fmax fmin hardtanh kthvalue masked_fill max maximum
    max_pool2d_with_indices max_pool3d_with_indices median min minimum nan_to_num relu sgn sign sort threshold
    threshold_backward topk where"""
)
_ROUNDING_ONCE = _names("_to_copy add copy div fill full full_like mul new_full reciprocal rsub scalar_tensor sqrt sub")
# Each is a sum of products, whose terms a compiler may round where eager fuses them.
_FUSED = _names("add addcdiv addcmul lerp rsub sub")
# In a wider type these are other functions, or their hidden buffers have another size. cuDNN's attention takes any
# operand for a 16-bit float.
_TIED_TO_DTYPE = _names("nan_to_num nextafter rms_norm rnn mkldnn pack quantize _scaled_mm cudnn_attention")
MATRIX_PRODUCTS = _names("addmm baddbmm bmm mm")
_TF32_UNIT = 1 << 13
# On a GPU these assert that their first operands lie between 0 and a limit, and a failed assert ends the context.
_DOMAINS = {"binary_cross_entropy": (2, 1), "bernoulli": (2, 1), "multinomial": (1, math.inf), "poisson": (1, math.inf)}
# These round the positions at which they sample. Whether eager is lucky there does not change with the operands.
_INTERPOLATING = re.compile("upsample_(linear|bilinear|trilinear|bicubic)")
_MOST_UNITS = 32
# A library's whole recurrent network has approximate activations: cuDNN's LSTM is off by 70 units after five steps.
_UNITS_OF_RNN = 128
_ACCUMULATING = frozenset(("sum", "nansum", "mean", "prod", "cumsum", "cumprod"))
# Whole numbers below this add up without rounding, in any order.
_SMALL_WHOLE = 4096

Convert = Callable[[torch.Tensor], torch.Tensor]


def wider(dtype: torch.dtype) -> torch.dtype:
    return _WIDER.get(dtype, dtype)


def within_domain(operation: eager.Operation) -> eager.Operation:
    """For operands that noise has moved."""
    if operation.name not in _DOMAINS:
        return operation
    count, limit = _DOMAINS[operation.name]
    written = {id(tensor) for tensor in operation.written()}
    checked = {id(each) for each in operation.args[:count] if torch.is_tensor(each) and each.is_floating_point()}
    return operation.converted(lambda value: value.clamp(0, limit) if id(value) in checked - written else value)


def may_use_tf32(operation: eager.Operation) -> bool:
    """Whether a GPU may keep only 11 bits of its float32 operands. By default it may in a convolution."""
    is_convolution = "convolution" in operation.name
    if not (is_convolution or operation.name in MATRIX_PRODUCTS) or operation.device.type != "cuda":
        return False
    flags: Any = torch.backends.cudnn if is_convolution else torch.backends.cuda.matmul
    if not hasattr(torch.backends.cudnn, "conv"):  # Before PyTorch 2.9.
        return bool(flags.allow_tf32)
    return bool((flags.conv if is_convolution else flags).fp32_precision == "tf32")


def in_tf32(tensor: torch.Tensor, lots: "Lots") -> torch.Tensor:
    """Some kernels round to it and others truncate, which is a bias. So this draws lots, and leans away from zero."""
    bits = tensor.float().view(torch.int32)
    kept = bits & -_TF32_UNIT
    moved = torch.empty_like(bits).random_(2 * _TF32_UNIT, generator=lots.on(bits.device)).add_(bits) & -_TF32_UNIT
    return torch.where((kept == bits) | tensor.isnan(), bits, moved).view(torch.float32).to(tensor.dtype)


class Lots:
    """A generator for each device, apart from the program's."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._generators: dict[torch.device, torch.Generator] = {}

    def on(self, device: torch.device) -> torch.Generator:
        if device not in self._generators:
            self._generators[device] = torch.Generator(device).manual_seed(self._seed)
        return self._generators[device]


class WideRun:
    """For `eager.Intercepting`."""

    def __init__(self, noise_seed: int | None = None) -> None:
        self._twins: weakref.WeakKeyDictionary[torch.UntypedStorage, tuple[torch.dtype, torch.Tensor]]
        self._twins = weakref.WeakKeyDictionary()
        self._noise = None if noise_seed is None else _Noise(noise_seed)
        self.operators: set[str] = set()
        self.reached_python = False
        """A twin's value went to Python, through `item`, so the program's own values are changed too."""

    def twin(self, tensor: torch.Tensor) -> torch.Tensor:
        """The tensor itself, if nothing has been rounded on the way to it."""
        if not _is_plain(tensor) or not (found := self._twins.get(tensor.untyped_storage())):
            return tensor
        dtype, flat = found
        fits = len(flat) * dtype.itemsize == tensor.untyped_storage().nbytes()
        if (
            dtype.to_real() != tensor.dtype.to_real()
            or not fits
            or (tensor.is_complex() and len(flat) % 2 > dtype.is_complex)
        ):
            return tensor
        return flat.view(wider(tensor.dtype)).as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())

    def __call__(self, operation: eager.Operation) -> Any:
        self.operators.add(operation.name)
        if operation.is_composite:
            with eager.Intercepting(self):
                return operation.decompose()
        if operation.is_view or "c10d" in operation.namespace or operation.name == "_assert_async":
            return operation.run()
        if operation.name in _ACCUMULATING and operation.kwargs.get("dtype") in _WIDER and not operation.written():
            operation = self._with_floats(operation)
        operands = operation.tensors()
        has_twins = any(self.twin(operand) is not operand for operand in operands)
        if operation.name == "_local_scalar_dense" and has_twins and is_inexact(operands[0]):
            self.reached_python = True
            return self.twin(operands[0]).item()
        is_exact = operation.name in FREE_OF_ROUNDING or operation.name in SELECTING
        if is_exact and not has_twins:
            return operation.run()
        before = self._with_copies_of_written(operation)
        generators = Generators.now(str(operation.device)) if operation.is_random or not operation.is_builtin else None
        result = operation.run()
        outputs = outputs_of(operation, result)
        if has_twins or any(map(is_inexact, outputs)):
            for output, values in zip(outputs, self._wide_outputs(before, outputs, is_exact, generators), strict=True):
                self._store(output, values)
        return result

    def _with_floats(self, operation: eager.Operation) -> eager.Operation:
        """Integers that are summed in a float type get the noise of any other terms."""
        if is_inexact(terms := operation.args[0]):
            return operation
        with eager.Intercepting(self):
            floats = terms.to(operation.kwargs["dtype"])
        return operation.converted(lambda value: floats if value is terms else value)

    def _with_copies_of_written(self, operation: eager.Operation) -> eager.Operation:
        copies = {}
        for tensor in operation.written():
            copies[id(tensor)] = tensor.clone()
            if (twin := self.twin(tensor)) is not tensor:
                self._store(copies[id(tensor)], twin.clone())
        return operation.converted(lambda value: copies.get(id(value), value)) if copies else operation

    def _wide_outputs(
        self, operation: eager.Operation, outputs: list[torch.Tensor], is_exact: bool, generators: Generators | None
    ) -> list[torch.Tensor]:
        is_tied = any(word in operation.name for word in _TIED_TO_DTYPE)
        if not generators and not is_tied and all(map(_is_plain, (*operation.tensors(), *outputs))):
            with contextlib.suppress(Exception):  # Not every operator has a wider kernel.
                return self._in_wider_type(operation, outputs, is_exact)
        values = outputs
        with contextlib.suppress(Exception):
            values = self._in_own_type(operation, outputs, generators)
        if not self._noise or is_exact or operation.only_draws:
            return values
        units = _UNITS_OF_RNN if "rnn" in operation.name else _units(operation, outputs)
        return [self._noise.blurred(value, units) for value in values]

    def _in_wider_type(
        self, operation: eager.Operation, outputs: list[torch.Tensor], is_exact: bool
    ) -> list[torch.Tensor]:
        floats = [tensor for tensor in (*operation.tensors(), *outputs) if tensor.dtype in _WIDER]
        wide = torch.float32 if floats and all(tensor.element_size() == 2 for tensor in floats) else torch.float64
        noise = None if is_exact or not any(output.dtype in _WIDER for output in outputs) else self._noise
        has_alpha = operation.kwargs.get("alpha", 1) != 1
        errors = None
        if noise and (operation.name not in _ROUNDING_ONCE or has_alpha or operation.kwargs.get("rounding_mode")):
            errors = self._own_errors(operation, outputs, wide, noise)
            noise = noise if errors else None
        has_terms = bool(errors) and (
            not operation.is_pointwise or operation.name in _FUSED or "backward" in operation.name
        )
        units = _units(operation, outputs) if has_terms and not operation.is_pointwise else 1

        def operand(tensor: torch.Tensor) -> torch.Tensor:
            if noise and has_terms and tensor.dtype in _WIDER:
                # The terms of a sum are exact, but its partial sums are not, and may be taken in any order.
                twin = _cast(self.twin(tensor), wide, copy=True)
                twin = in_tf32(twin, noise.lots) if tensor.dtype == torch.float32 and may_use_tf32(operation) else twin
                return noise.shaken(twin, units * _summing_epsilon(tensor.dtype))
            return _cast(self.twin(tensor), wide)

        values = _like(outputs, _evaluate(operation, operand, wide))
        if noise:
            # A 16-bit product may be rounded before a bias is added to it.
            has_stages = not operation.is_pointwise and len(floats) - len(outputs) != 1
            for at, (output, value) in enumerate(zip(outputs, values, strict=True)):
                if output.dtype in _WIDER and value is not output:
                    is_coarse = has_stages and (output.element_size() == 2 or len(floats) == len(outputs))
                    noise.add_rounding(
                        value, output.dtype, units, errors[at] if errors else None, bool(errors) and is_coarse
                    )
        if operation.name == "_to_copy" and outputs[0].device.type != "cpu" and not is_inexact(outputs[0]):
            values = [values[0].clamp(outputs[0].min(), outputs[0].max())]  # A bad index would end the GPU's context.
        return values

    def _own_errors(
        self, operation: eager.Operation, outputs: list[torch.Tensor], wide: torch.dtype, noise: "_Noise"
    ) -> list[torch.Tensor] | None:
        """The error of eager's kernel on operands near these, where its luck differs. None if it rounds nothing."""
        # There is nothing wider than float64, so float32 stands in for it.
        is_double = any(output.dtype.to_real() == torch.float64 for output in outputs)
        probes = {}
        for tensor in operation.tensors():
            if tensor.dtype in _WIDER:
                probe = _cast(tensor, torch.float32, copy=True) if is_double else tensor.clone()
                probes[id(tensor)] = noise.shaken(probe, 2 * torch.finfo(probe.dtype).eps, keeps_whole=True)
        rough = _evaluate(operation, lambda t: probes.get(id(t), t), torch.float32 if is_double else None)
        errors = _evaluate(operation, lambda t: _cast(probes.get(id(t), t), wide), wide)
        probes.clear()
        for at, output in enumerate(outputs):
            if output.dtype in _WIDER and errors[at].shape == rough[at].shape == output.shape:
                error = torch.empty_like(output, dtype=torch.float64 if is_double else torch.float32)
                for part, one, other in tensors.pieces(error, errors[at], rough[at]):
                    part.copy_((one - other).abs().nan_to_num_(0, 0, 0) * (2.0**-29 if is_double else 1))
                if _INTERPOLATING.search(operation.name) and error.numel():
                    error = error.amax(tuple(range(2, error.dim())), keepdim=True).expand_as(error)
                errors[at] = error
            else:
                errors[at] = torch.zeros((), device=output.device).expand(output.shape)
        rounds = is_double or any(error.any() for error in errors)
        return errors if rounds else None

    def _in_own_type(
        self, operation: eager.Operation, outputs: list[torch.Tensor], generators: Generators | None
    ) -> list[torch.Tensor]:
        """Carries earlier errors through an operation that cannot be widened."""
        has_twins = any(self.twin(tensor) is not tensor for tensor in operation.tensors())
        if not has_twins or operation.arguments().get("generator") is not None:
            return outputs

        def again(convert: Convert) -> list[torch.Tensor]:
            with Generators.kept(generators.device) if generators else contextlib.nullcontext():
                if generators:
                    generators.put()
                return _like(outputs, _evaluate(operation, convert))

        # A custom operator may have a state of its own, and its drift is no rounding.
        if not operation.is_builtin and not all(map(tensors.have_equal_bits, again(lambda tensor: tensor), outputs)):
            return outputs
        return again(
            lambda tensor: tensor if (twin := self.twin(tensor)) is tensor else torch.empty_like(tensor).copy_(twin)
        )

    def _store(self, tensor: torch.Tensor, values: torch.Tensor) -> None:
        if (
            not _is_plain(tensor)
            or not tensor.numel()
            or any(n > 1 and not s for n, s in zip(tensor.shape, tensor.stride(), strict=True))
        ):
            return
        storage, dtype = tensor.untyped_storage(), wider(tensor.dtype)
        if self.twin(tensor) is tensor:
            self._twins.pop(storage, None)
            if values is tensor or (values.dtype == tensor.dtype and tensors.have_equal_bits(values, tensor)):
                return
            count = storage.nbytes() // tensor.element_size()
            is_whole = values.untyped_storage().nbytes() == count * dtype.itemsize and count == tensor.numel()
            if is_whole and (values.dtype, values.stride()) == (dtype, tensor.stride()):
                self._twins[storage] = tensor.dtype, values.as_strided((count,), (1,), 0)
                return
            self._twins[storage] = tensor.dtype, tensor.as_strided((count,), (1,), 0).to(dtype, copy=True)
        if (twin := self.twin(tensor)) is not tensor:
            twin.copy_(values)


class _Noise:
    def __init__(self, seed: int) -> None:
        self.lots = Lots(seed)

    def shaken(self, values: torch.Tensor, relative: float, keeps_whole: bool = False) -> torch.Tensor:
        """Changes `values`, and returns it."""
        for (part,) in tensors.pieces(values):
            amount = part.abs().nan_to_num_(0, 0, 0)
            if keeps_whole:
                amount.masked_fill_((amount < _SMALL_WHOLE) & (amount == amount.round()), 0)
            self._add(part, amount.mul_(relative))
        return values

    def add_rounding(
        self, values: torch.Tensor, dtype: torch.dtype, units: float, error: torch.Tensor | None, is_coarse: bool
    ) -> None:
        """Moves the wide values that `dtype` cannot hold, and all values by twice eager's own error."""
        limits = torch.finfo(dtype)
        relative = max(limits.eps / 2, units * _summing_epsilon(dtype) * (1 if error is None else 2))
        least = limits.tiny * (limits.eps if dtype == torch.float16 else 1)
        typical = _typical(values) if is_coarse else 0
        # A float64 with few bits was hardly rounded.
        narrow = dtype if limits.bits < 64 else torch.complex64 if dtype.is_complex else torch.float32
        for part, *errors in tensors.pieces(values, *([] if error is None else [error])):
            amount = part.abs().nan_to_num_(0, 0, 0).clamp_(min=typical).mul_(relative).clamp_(min=least)
            amount.masked_fill_(part == part.to(narrow), 0)
            self._add(part, torch.maximum(amount, 2 * errors[0]) if errors else amount)

    def blurred(self, values: torch.Tensor, units: float) -> torch.Tensor:
        """For an operation of which nothing is known."""
        if values.dtype not in _WIDER or not _is_plain(values):
            return values
        wide = values.to(wider(values.dtype), copy=True)
        relative = max(torch.finfo(values.dtype).eps / 2, units * _summing_epsilon(values.dtype))
        typical = _typical(wide)
        for (part,) in tensors.pieces(wide):
            self._add(part, part.abs().nan_to_num_(0, 0, 0).clamp_(min=typical).mul_(relative))
        return wide

    def _add(self, values: torch.Tensor, amount: torch.Tensor) -> None:
        lots = torch.empty_like(values, dtype=torch.complex64 if values.is_complex() else torch.float32)
        moves = lots.uniform_(-math.sqrt(3), math.sqrt(3), generator=self.lots.on(values.device)) * amount
        values.copy_(torch.where(amount > 0, values + moves, values))  # A zero keeps its sign.


def _is_plain(tensor: torch.Tensor) -> bool:
    return tensors.has_memory(tensor) and not (tensor.is_quantized or tensor.is_conj() or tensor.is_neg())


def outputs_of(operation: eager.Operation, result: Any) -> list[torch.Tensor]:
    returned = eager.tensors_of(result)
    return returned + [tensor for tensor in operation.written() if not any(tensor is each for each in returned)]


def _cast(tensor: torch.Tensor, real: torch.dtype, copy: bool = False) -> torch.Tensor:
    return tensor.to(_with_width(tensor.dtype, real), copy=copy) if tensor.dtype in _WIDER else tensor


def _with_width(dtype: torch.dtype, real: torch.dtype) -> torch.dtype:
    return dtype if dtype not in _WIDER else real.to_complex() if dtype.is_complex else real


def _evaluate(operation: eager.Operation, convert: Convert, width: torch.dtype | None = None) -> list[torch.Tensor]:
    """The outputs for converted operands, with all floats that it makes of that width. No operand is written to."""
    written = {id(tensor) for tensor in operation.written()}

    def argument(value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return convert(value).clone() if id(value) in written else convert(value)
        return _with_width(value, width) if width and isinstance(value, torch.dtype) else value

    changed = within_domain(operation.converted(argument))
    with _default_dtype(width or torch.get_default_dtype()):
        outputs = outputs_of(changed, changed.run())
    # Some operators return their operand when they have nothing to do.
    kept = {tensors.storage_id(t) for t in changed.tensors() if _is_plain(t) and not written}
    return [each.clone() if _is_plain(each) and tensors.storage_id(each) in kept else each for each in outputs]


@contextlib.contextmanager
def _default_dtype(dtype: torch.dtype) -> Iterator[None]:
    before = torch.get_default_dtype()
    torch.set_default_dtype(dtype)  # type: ignore[no-untyped-call]
    try:
        yield
    finally:
        torch.set_default_dtype(before)  # type: ignore[no-untyped-call]


def _like(outputs: list[torch.Tensor], values: list[torch.Tensor]) -> list[torch.Tensor]:
    """A shape may depend on the values, as that of `nonzero` does."""
    return [value if value.shape == output.shape else output for output, value in zip(outputs, values, strict=True)]


def _summing_epsilon(dtype: torch.dtype) -> float:
    """Kernels compute 16-bit floats in float32."""
    return min(torch.finfo(dtype).eps, torch.finfo(torch.float32).eps)


def _units(operation: eager.Operation, outputs: list[torch.Tensor]) -> float:
    """The error of a sum grows with the root of its length, which the shapes suggest."""
    operands = [tensor for tensor in operation.tensors() if not tensor.is_nested]
    smallest = min((output.numel() for output in outputs if not output.is_nested and output.numel()), default=1)
    terms = max((max(tensor.numel() // smallest, *tensor.shape, 1) for tensor in operands), default=1)
    return min(1 + math.sqrt(terms) / 4, _MOST_UNITS)


def _typical(values: torch.Tensor) -> float:
    total = sum(float(part.abs().nan_to_num_(0, 0, 0).sum()) for (part,) in tensors.pieces(values))
    return min(total / max(values.numel(), 1), torch.finfo(values.dtype).max)
