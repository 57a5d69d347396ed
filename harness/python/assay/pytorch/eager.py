"""Eager PyTorch, and the variations of it that tell a fault from rounding and from undefined values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import keystr, tree_flatten_with_path, tree_map, tree_map_only, tree_structure, tree_unflatten

from assay.pytorch.patches import private

_UNINITIALISED = {"empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided"}
_WIDER = {
    **dict.fromkeys((torch.float16, torch.bfloat16, torch.float32), torch.float64),
    torch.complex64: torch.complex128,
}


def map_tensors(function: Callable[[torch.Tensor], Any], tree: Any) -> Any:
    return tree_map_only(torch.Tensor, function, tree)


def named_leaves(tree: Any) -> list[tuple[str, Any]]:
    """The leaves of nested containers, each with its path, such as `[0]['logits']`."""
    return [(keystr(path), leaf) for path, leaf in tree_flatten_with_path(tree)[0]]


def with_leaves(tree: Any, leaves: list[Any]) -> Any:
    return tree_unflatten(leaves, tree_structure(tree))


def base_of(tensor: torch.Tensor) -> torch.Tensor | None:
    return tensor._base


def default_tolerances(dtype: torch.dtype) -> tuple[float, float]:
    """The rtol and atol of `torch.testing.assert_close`."""
    rtol, atol = private("torch.testing._comparison:default_tolerances")(dtype)
    return rtol, atol


def widen(value: Any) -> Any:
    """A floating-point tensor or dtype at double precision; anything else as it is."""
    if isinstance(value, torch.Tensor) and value.dtype in _WIDER:
        return value.to(_WIDER[value.dtype])
    return _WIDER.get(value, value) if isinstance(value, torch.dtype) else value


class _Mode(TorchDispatchMode):
    def __torch_dispatch__(self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        return self.call(func, args, kwargs or {})

    def call(self, operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        raise NotImplementedError


class InDoublePrecision(_Mode):
    """Widens the casts and constants inside a subject too, and passes each new result through `disturb`."""

    def __init__(self, disturb: Callable[[torch.Tensor], torch.Tensor]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._disturb = disturb

    def call(self, operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if operator is torch.ops.aten.view.dtype and (args[1].is_floating_point or args[0].is_floating_point()):
            raise TypeError("the bits of a float have no wider form")
        if operator is torch.ops.aten.lift_fresh.default:
            return widen(args[0])
        if operator.is_view:
            return operator(*args, **kwargs)
        wide_args, wide_kwargs = tree_map(widen, (args, kwargs))
        if not operator._schema.is_mutable:
            return map_tensors(lambda result: self._disturb(widen(result)), operator(*wide_args, **wide_kwargs))
        if args and isinstance(args[0], torch.Tensor) and args[0].dtype in _WIDER:
            raise TypeError("a write to a tensor from outside cannot be widened")
        return operator(*wide_args, **wide_kwargs)


class FillingEmpty(_Mode):
    """Gives uninitialised memory a known value."""

    def __init__(self, value: int) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._value = value

    def call(self, operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        result = operator(*args, **kwargs)
        if operator.overloadpacket.__name__ in _UNINITIALISED and result.layout == torch.strided:
            elements = result.untyped_storage().nbytes() // result.element_size()
            result.as_strided((elements,), (1,), 0).fill_(self._value)
        return result


@dataclass(frozen=True)
class Operation:
    """One call of an ATen operator that has not run yet."""

    operator: Any
    args: Sequence[Any]
    kwargs: dict[str, Any]

    @property
    def name(self) -> str:
        """The same for every overload, and for the in-place form: "add"."""
        name: str = self.operator.overloadpacket.__name__
        return name.strip("_").removeprefix("i") if name.startswith("__") else name.removesuffix("_")

    @property
    def is_view(self) -> bool:
        return bool(self.operator.is_view or torch.Tag.inplace_view in self.operator.tags)

    def arguments(self) -> dict[str, Any]:
        """By the names of the schema, with its defaults."""
        schema = self.operator._schema.arguments
        given = dict(zip((argument.name for argument in schema), self.args, strict=False))
        return {argument.name: argument.default_value for argument in schema} | given | self.kwargs

    def written(self) -> list[torch.Tensor]:
        if not self.operator._schema.is_mutable:
            return []
        names = [a.name for a in self.operator._schema.arguments if a.alias_info and a.alias_info.is_write]
        return [value for name in names if isinstance(value := self.arguments()[name], torch.Tensor)]

    def run(self, convert: Callable[[Any], Any] | None = None) -> Any:
        """`convert` is applied to each argument first."""
        args, kwargs = tree_map(convert, (self.args, self.kwargs)) if convert else (self.args, self.kwargs)
        return self.operator(*args, **kwargs)


class Intercepting(_Mode):
    """Hands each operation to a function, which runs it and returns its result."""

    def __init__(self, perform: Callable[[Operation], Any]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._perform = perform

    def call(self, operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        return self._perform(Operation(operator, args, kwargs))
