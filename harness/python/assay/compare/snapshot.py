"""Makes one call of a program, eager or compiled, and gathers all that it can be seen to do."""

import copy
import dataclasses
import enum
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import torch

from assay.compare.aliasing import Placement
from assay.compare.draws import Draws
from assay.compare.objects import MOST_OBJECTS, Found, Walk, has_attributes, is_array, is_code, is_plain_value
from assay.compare.state import State
from assay.inputs.copies import copy_inputs, tensors_in
from assay.inputs.seeding import seed_generators
from assay.inputs.undefined import UndefinedDetector
from assay.model.errors import CaseError, own_work
from assay.model.program import Call, Program
from assay.model.result import Unchecked
from assay.pytorch import eager, tensors

_AFTER = " after the call"


class NoGradient(CaseError):
    """Gradients were asked for, and there are none."""


@dataclass
class Snapshot:
    """Outputs, gradients and the state after a call, each under a name for people, such as "output 0['logits']"."""

    types: dict[str, str] = field(default_factory=dict)
    """Of everything, containers too."""
    values: dict[str, Any] = field(default_factory=dict)
    """Tensors, numbers, strings and the like."""
    placements: dict[str, Placement] = field(default_factory=dict)
    requires_grad: dict[str, bool] = field(default_factory=dict)
    same_as: dict[str, str] = field(default_factory=dict)
    """For an object with several names, the first one."""
    state: set[str] = field(default_factory=set)
    """The names that are neither outputs nor gradients."""
    untouched: set[str] = field(default_factory=set)
    """The tensors of the state that have their old values."""
    unchecked: list[Unchecked] = field(default_factory=list)
    draws: Draws | None = None


def take_snapshot(
    program: Program,
    call: Call,
    function: Callable[..., Any] | None = None,
    *,
    arguments: tuple[Any, Any] | None = None,
    seeded: bool = True,
    restore: bool = True,
) -> Snapshot:
    """Calls `function` (by default the subject).

    Args:
        arguments: the args and kwargs to use, in place of a fresh copy of the call's.
        seeded: whether the random number generators first get the program's seed.
        restore: whether the arguments, and all that the subject reaches, are put back afterwards.
    """
    with own_work("copying the inputs"), eager.unobserved():
        given = (call.args, call.kwargs)
        args, kwargs = arguments or copy_inputs(given)
        pairs = () if arguments else zip(tensors_in((args, kwargs)), tensors_in(given), strict=True)
        state = State(program.subject, args, kwargs, {id(copied): original for copied, original in pairs})
    if seeded:
        seed_generators(program.seed, program.device)
    try:
        with torch.set_grad_enabled(program.grad_enabled):
            returned = (function or program.subject)(*args, **kwargs)
        gradients = {}
        if program.backward:
            ends = program.before_backward(returned) if program.before_backward else returned
            gradients = gradients_of(ends, state, program.seed)
        # Kernels run behind the program, and a fault would otherwise be blamed on whatever comes next.
        torch.get_device_module(program.device).synchronize()
        with own_work("recording the results"):
            return snapshot_of(returned, state, gradients, will_restore=restore)
    finally:
        if restore:
            state.restore()


def snapshot_of(
    returned: Any,
    state: State,
    gradients: Mapping[str, torch.Tensor] | None = None,
    draws: Draws | None = None,
    *,
    will_restore: bool = False,
) -> Snapshot:
    """What a call has done, given the state from before it.

    Args:
        will_restore: nothing but `state.restore` will write to the tensors, so that few need be copied.
    """
    recording, walk = _Recording(state, will_restore), Walk()
    for found in walk.through(state.roots):
        recording.add(found, is_state=True)
    for found in walk.through([("output", returned)], enters_code=False):
        recording.add(found, is_state=False)
    for name, gradient in (gradients or {}).items():
        for found in Walk().through([(name, gradient)]):
            recording.add_gradient(found)
    if not walk.is_whole:
        recording.seen.unchecked.append(Unchecked("part of the state", f"it has over {MOST_OBJECTS} objects"))
    recording.seen.draws = draws
    return recording.seen


def gradients_of(returned: Any, state: State, seed: int, retain_graph: bool = False) -> dict[str, torch.Tensor]:
    """Of the arguments and of what the subject reaches, for random weights on the outputs."""
    names = _names_of_module(state.subject)
    outputs = [found for found in Walk().through([("output", returned)], enters_code=False) if found.needs_gradient]
    sources = state.needing_gradients
    if not outputs or not sources:
        raise NoGradient("backward=True, but no output depends on anything that requires a gradient")
    ends = [found.value.values() if found.value.is_nested else found.value for found in outputs]
    with eager.unobserved():
        generator = torch.Generator().manual_seed(seed)
        weights = [_weights(end, generator) for end in ends]
    starts = [found.value for found in sources]
    gradients = torch.autograd.grad(ends, starts, weights, retain_graph=retain_graph, allow_unused=True)
    # Eager gives None for an unused input where a compiled graph may give zeros.
    return {
        f"gradient of {names.get(id(found.value), found.name)}": torch.zeros_like(found.value) if each is None else each
        for found, each in zip(sources, gradients, strict=True)
    }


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


class _Recording:
    def __init__(self, state: State, will_restore: bool) -> None:
        self.seen = Snapshot()
        self._state = state
        self._will_restore = will_restore
        self._restored = state.changed_storages() if will_restore else set()
        self._module_names = _names_of_module(state.subject)
        self._names: dict[str, str] = {}

    def add(self, found: Found, is_state: bool) -> None:
        seen, value = self.seen, found.value
        if is_state and is_code(value):
            return
        name = self._name(found, is_state)
        seen.types[name] = _type_of(value, is_state)
        if is_state:
            seen.state.add(name)
        if found.same_as in self._names and _has_identity(value):
            seen.same_as[name] = self._names[found.same_as]
        if isinstance(value, torch.Tensor):
            seen.requires_grad[name] = value.requires_grad
            if tensors.has_memory(value):
                seen.placements[name] = Placement.of(value)
            self._add_tensor(name, value)
        elif is_array(value):
            seen.values[name] = torch.as_tensor(value.copy())
        elif isinstance(value, set | frozenset):
            seen.values[name] = sorted(repr(item) for item in value if is_plain_value(item))
        elif is_state and isinstance(value, dict):
            seen.values[name] = _order_of(value)
        elif is_plain_value(value):
            seen.values[name] = repr(value) if isinstance(value, enum.Enum) else value
        elif isinstance(value, type):
            seen.values[name] = value.__qualname__
        elif not (is_state or _has_identity(value) or isinstance(value, tuple)):
            seen.unchecked.append(Unchecked(name, f"assay cannot look into a {type(value).__name__}"))

    def add_gradient(self, found: Found) -> None:
        self.seen.types[found.name] = "Tensor"
        self._add_tensor(found.name, found.value)

    def _name(self, found: Found, is_state: bool) -> str:
        name = found.name if found.same_as else self._module_names.get(id(found.value), found.name)
        name += _AFTER * is_state
        while name in self.seen.types:  # Two functions may each have a variable of one name.
            name += "'"
        if not found.same_as:
            self._names[found.name] = name
        return name

    def _add_tensor(self, name: str, tensor: torch.Tensor) -> None:
        if tensors.is_wrapper(tensor):
            if not tensors.inner_tensors(tensor):
                self.seen.unchecked.append(Unchecked(name, f"a {type(tensor).__name__} does not name its parts"))
        elif self.seen.same_as.get(name) in self.seen.values:
            self.seen.values[name] = self.seen.values[self.seen.same_as[name]]
        elif (before := self._state.before(tensor)) is not None:
            self.seen.untouched.add(name)
            self.seen.values[name] = tensor if self._will_restore and not self._state.is_copy(tensor) else before
        else:
            stays = (
                self._will_restore and tensors.has_memory(tensor) and tensors.storage_id(tensor) not in self._restored
            )
            self.seen.values[name] = tensors.unwrapped(tensor) if stays else tensors.unwrapped(tensor).clone()


def _has_identity(value: Any) -> bool:
    return isinstance(value, torch.Tensor | list | dict | set) or has_attributes(value)


def _type_of(value: Any, is_state: bool) -> str:
    name = type(value).__name__
    if isinstance(value, dict) and not is_state:
        return f"{name} with the keys {[key for key in value if is_plain_value(key)]}"
    if isinstance(value, torch.Tensor) and value.layout != torch.strided:
        return f"{name} of layout {value.layout}"
    if isinstance(value, torch.Tensor) and tensors.is_wrapper(value) and not value.is_nested:
        return f"{name} of {value.dtype} and shape {list(value.shape)}"
    return name


def _order_of(table: dict[Any, Any]) -> str:
    keys = repr([key for key in table if is_plain_value(key)])
    return f"ordered as {keys}" if len(keys) < 200 else f"in an order with the checksum {zlib.crc32(keys.encode())}"


def _names_of_module(subject: Any) -> dict[int, str]:
    if not isinstance(subject, torch.nn.Module):
        return {}
    names = {id(tensor): f"buffer {name}" for name, tensor in subject.named_buffers()}
    return names | {id(tensor): f"parameter {name}" for name, tensor in subject.named_parameters()}


def _weights(output: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
    """Random, since ones would hide a gradient that sums to a constant; and exact in every float type."""
    whole = torch.randint(-64, 65, output.shape, generator=generator, dtype=torch.int8)
    weights = whole.to(output.device, torch.half).div_(32).to(output.dtype)  # Not every dtype can divide.
    return torch.empty_like(output.detach()).copy_(weights) if tensors.is_wrapper(output) else weights
