"""Makes one call of a program, eager or compiled, and gathers all that it can be seen to do."""

import copy
import dataclasses
from collections.abc import Callable
from typing import Any

import torch

from assay.inputs.copies import copy_inputs, tensors_in
from assay.inputs.seeding import seed_generators
from assay.inputs.undefined import UndefinedDetector
from assay.model.errors import CaseError
from assay.model.program import Call, Program
from assay.pytorch import eager

Snapshot = dict[str, Any]
"""Outputs, inputs and buffers after the call, and gradients, each under a name for people."""


def take_snapshot(
    program: Program,
    call: Call,
    function: Callable[..., Any] | None = None,
    *,
    arguments: tuple[Any, Any] | None = None,
    seed_offset: int = 0,
) -> Snapshot:
    """Calls `function` (by default the subject), and leaves the subject as it found it.

    Args:
        arguments: the args and kwargs to use up, in place of a fresh copy of the call's.
    """
    args, kwargs = arguments or copy_inputs((call.args, call.kwargs))
    module = program.subject if isinstance(program.subject, torch.nn.Module) else torch.nn.Module()
    inputs = _tensors("input", args) | _tensors("input", kwargs)
    restore = _remember(module)
    seed_generators(program.seed + seed_offset, program.device)
    try:
        with torch.set_grad_enabled(program.grad_enabled):
            returned = (function or program.subject)(*args, **kwargs)
        seen = {_name("output", path): leaf for path, leaf in eager.named_leaves(returned)}
        if program.exact_stride:
            seen |= {f"the stride of {name}": str(out.stride()) for name, out in _tensors("output", returned).items()}
        if program.backward:
            returned = program.before_backward(returned) if program.before_backward else returned
            parameters = {f"parameter {name}": value for name, value in module.named_parameters()}
            seen |= _gradients(tensors_in(returned), inputs | parameters, program.seed)
        seen |= {f"{name} after the call": tensor for name, tensor in inputs.items()}
        seen |= {f"buffer {name} after the call": buffer for name, buffer in module.named_buffers()}
        # Kernels run behind the program, and a fault would otherwise be blamed on whatever comes next.
        torch.get_device_module(program.device).synchronize()
        # Cloned, since an output may be a view of a buffer that is about to be restored.
        return {name: v.detach().clone() if isinstance(v, torch.Tensor) else v for name, v in seen.items()}
    finally:
        restore()


def largest_defined(program: Program, call: Call) -> int:
    """The elements of the call's largest tensor. Raises `Undefined`, or what eager raises."""
    if program.device != "cpu":  # A GPU would not raise at a bad index, but lose its context.
        is_module = isinstance(program.subject, torch.nn.Module)
        subject = copy.deepcopy(program.subject).cpu() if is_module else program.subject  # type: ignore[attr-defined]
        program = dataclasses.replace(program, subject=subject, device="cpu")
    detector, arguments = UndefinedDetector(), copy_inputs((call.args, call.kwargs), "cpu")
    with eager.Intercepting(detector):
        take_snapshot(program, call, arguments=arguments)
    return detector.largest


def _name(role: str, path: str) -> str:
    """("output", "[0][1]") reads "output 0[1]"."""
    return f"{role} {path[1:].replace(']', '', 1) if path.startswith('[') else path.lstrip('.')}".strip()


def _tensors(role: str, tree: Any) -> dict[str, torch.Tensor]:
    return {_name(role, path): leaf for path, leaf in eager.named_leaves(tree) if isinstance(leaf, torch.Tensor)}


def _gradients(outputs: list[torch.Tensor], sources: dict[str, torch.Tensor], seed: int) -> Snapshot:
    outputs = [output for output in outputs if output.requires_grad]
    sources = {name: source for name, source in sources.items() if source.requires_grad}
    if not outputs or not sources:
        raise CaseError("backward=True, but no output depends on anything that requires a gradient")
    # Random, since ones would hide a gradient that sums to a constant; and exact in every float type.
    generator = torch.Generator().manual_seed(seed)
    weights = [(torch.randint(-64, 65, out.shape, generator=generator) / 32).to(out) for out in outputs]
    gradients = torch.autograd.grad(outputs, list(sources.values()), weights, allow_unused=True)
    # Eager gives None for an unused input where a compiled graph may give zeros.
    return {
        f"gradient of {name}": torch.zeros_like(source) if gradient is None else gradient
        for (name, source), gradient in zip(sources.items(), gradients, strict=True)
    }


def _remember(module: torch.nn.Module) -> Callable[[], None]:
    """Returns a function that puts a module's attributes, buffers and parameters back."""
    tables = [vars(part) for part in module.modules()]
    tables += [value for table in tables for value in table.values() if isinstance(value, dict)]
    saved_tables = [(table, dict(table)) for table in tables]
    saved_tensors = [(tensor, tensor.detach().clone()) for tensor in (*module.buffers(), *module.parameters())]

    def restore() -> None:
        for table, saved in saved_tables:
            table.clear()
            table.update(saved)
        for tensor, values in saved_tensors:
            # An expanded buffer cannot be written to, and so has not changed.
            if tensor.layout != torch.strided or 0 not in tensor.stride():
                tensor.data.copy_(values)

    return restore
