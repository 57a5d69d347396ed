"""All that a call can change: its arguments, and whatever its subject reaches. It can be put back."""

import contextlib
import functools
import operator
import random
import types
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch

from assay.compare.objects import Found, Parts, Variables, Walk, attributes_of, has_attributes, is_array
from assay.pytorch import eager, tensors

Undo = Callable[[], Any]


class State:
    """Made before the call."""

    def __init__(
        self,
        subject: Any,
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        originals: Mapping[int, torch.Tensor] | None = None,
    ) -> None:
        """`originals` has, by the id of each argument that is a mere copy, the tensor that it was copied from."""
        self.subject = subject
        self.arguments: Parts = [("input", tuple(args)), *((f"input {name!r}", arg) for name, arg in kwargs.items())]
        self.roots: Parts = [*self.arguments, ("self", subject)]
        self._originals = originals or {}
        self._saved: dict[int, _SavedTensor] = {}
        self._objects: list[Any] = []
        self._undo: list[Undo] = []
        self.needing_gradients: list[Found] = []
        with eager.unobserved():
            for found in Walk().through(self.roots):
                self.needing_gradients += [found] * found.needs_gradient
                if not found.same_as and id(found.value) not in self._originals:
                    self._save(found.value)

    def again(self) -> "State":
        """The same objects as they are now, for coming back after `restore`. It copies only what has changed."""
        now = State(None, (), {})
        with eager.unobserved():
            for value in self._objects:
                now._save(value, self.before(value) if isinstance(value, torch.Tensor) else None)
        return now

    def before(self, tensor: torch.Tensor) -> torch.Tensor | None:
        """The values that a tensor had before the call, if it still has them."""
        saved = self._saved.get(id(tensor))
        values = saved.values if saved else self._originals.get(id(tensor))
        return values if values is not None and _is_unchanged(tensor, values) else None

    def is_copy(self, tensor: torch.Tensor) -> bool:
        return id(tensor) in self._originals

    def changed_storages(self) -> set[int]:
        """The memory that `restore` would write to."""
        changed = (saved.alias for saved in self._saved.values() if not _is_unchanged(saved.alias, saved.values))
        return {tensors.storage_id(tensor) for tensor in changed if tensors.has_memory(tensor)}

    def restore(self) -> None:
        """Touches only what has changed, since Dynamo's guards notice any write to a dict."""
        with eager.unobserved():
            for undo in self._undo:
                undo()

    def _save(self, value: Any, copy: torch.Tensor | None = None) -> None:
        self._objects.append(value)
        if not isinstance(value, torch.Tensor):
            self._undo += _undoers(value)
            return
        self._undo.append(functools.partial(_put_public, vars(value), dict(vars(value))))
        if value.is_leaf:
            self._undo.append(functools.partial(_put_gradient, value, value.grad, value.requires_grad))
        if not (tensors.is_wrapper(value) or value.is_meta or torch.nn.parameter.is_lazy(value)):
            self._saved[id(value)] = _SavedTensor(value, copy)
            self._undo.append(self._saved[id(value)].restore)


class _SavedTensor:
    def __init__(self, tensor: torch.Tensor, copy: torch.Tensor | None) -> None:
        self._tensor = tensor
        self.alias = tensors.unwrapped(tensor)
        self.values = self.alias.clone() if copy is None else copy

    def restore(self) -> None:
        tensor, alias = self._tensor, self.alias
        with torch.inference_mode(tensor.is_inference()):
            if tensors.has_memory(alias) and _place(tensor) != _place(alias):
                tensor.data = alias
            if not _is_unchanged(alias, self.values):
                # An expanded tensor takes no write, but its first slice does.
                strides = alias.stride() if tensors.has_memory(alias) else ()
                once = tuple(slice(None if stride else 1) for stride in strides)
                (alias.data[once] if once else tensor.data).copy_(self.values[once] if once else self.values)


def _place(tensor: torch.Tensor) -> tuple[Any, ...]:
    return tensors.storage_id(tensor), tensor.storage_offset(), tensor.shape, tensor.stride(), tensor.dtype


def _is_unchanged(tensor: torch.Tensor, values: torch.Tensor) -> bool:
    if not tensors.has_memory(tensor) or (tensor.dtype, tensor.device) != (values.dtype, values.device):
        return False
    with eager.unobserved():
        return tensors.have_equal_bits(tensors.unwrapped(tensor), values)


def _put_gradient(tensor: torch.Tensor, gradient: torch.Tensor | None, requires_grad: bool) -> None:
    if tensor.is_leaf and (tensor.grad is not gradient or tensor.requires_grad != requires_grad):
        tensor.requires_grad_(requires_grad).grad = gradient


def _undoers(value: Any) -> Iterator[Undo]:
    match value:
        case dict():
            yield functools.partial(_put_items, value, dict(value))
        case list() | deque() | set() | bytearray():
            yield functools.partial(_put_elements, value, list(value))
        case random.SystemRandom():
            pass
        case random.Random():
            yield functools.partial(value.setstate, value.getstate())
        case torch.Generator():
            yield functools.partial(value.set_state, value.get_state())
        case types.CellType() if value != types.CellType():
            yield functools.partial(setattr, value, "cell_contents", value.cell_contents)
        case Variables():
            yield functools.partial(_put_variables, value, {n: value.table[n] for n in value.names if n in value.table})
        case types.FunctionType():
            yield functools.partial(_put_public, vars(value), dict(vars(value)))
        case type():
            yield functools.partial(_put_attributes, value, dict(vars(value)))
        case _ if is_array(value):
            if value.ndim and value.flags.writeable:
                yield functools.partial(value.__setitem__, ..., value.copy())
        case _ if type(value).__module__.startswith("numpy.random"):
            if hasattr(value, "bit_generator"):
                yield functools.partial(setattr, value.bit_generator, "state", value.bit_generator.state)
            elif hasattr(value, "set_state"):
                yield functools.partial(value.set_state, value.get_state())
        case torch.nn.Module():
            for table in (vars(value), *(item for item in vars(value).values() if isinstance(item, dict))):
                yield functools.partial(_put_items, table, dict(table))
        case _ if has_attributes(value):
            yield functools.partial(_put_attributes, value, attributes_of(value))


def _are_same(now: Any, before: Any) -> bool:
    return len(now) == len(before) and all(map(operator.is_, now, before))


def _put_items(table: dict[Any, Any], items: dict[Any, Any]) -> None:
    if not (_are_same(table, items) and _are_same(table.values(), items.values())):
        table.clear()
        for key, item in items.items():
            table[key] = item


def _put_public(table: dict[str, Any], items: dict[str, Any]) -> None:
    """The other attributes of a tensor or a function are PyTorch's."""
    _put_variables(Variables(table, [name for name in {*table, *items} if not name.startswith("_")]), items)


def _put_elements(container: Any, elements: list[Any]) -> None:
    if not _are_same(container, elements):
        container.clear()
        (container.update if isinstance(container, set) else container.extend)(elements)


def _put_variables(variables: Variables, items: dict[str, Any]) -> None:
    for name in variables.names:
        if name not in items:
            variables.table.pop(name, None)
        elif name not in variables.table or variables.table[name] is not items[name]:
            variables.table[name] = items[name]


def _put_attributes(owner: Any, attributes: dict[str, Any]) -> None:
    """Past the owner's own `__setattr__`, which may refuse."""
    base: Any = type if isinstance(owner, type) else object
    now = dict(vars(owner)) if isinstance(owner, type) else attributes_of(owner)
    with contextlib.suppress(TypeError):  # A class that is built in has not changed.
        for name in now.keys() - attributes.keys():
            if not name.startswith("__"):
                base.__delattr__(owner, name)
        for name, value in attributes.items():
            if name not in now or now[name] is not value:
                base.__setattr__(owner, name, value)
