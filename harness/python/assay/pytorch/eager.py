"""Eager PyTorch, and the variations of it that tell a fault from rounding and from undefined values."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from torch.utils._pytree import (
    keystr,
    tree_flatten_with_path,
    tree_map_only,
    tree_structure,
    tree_unflatten,
)

from assay.pytorch.patches import private

UNINITIALISED = {"empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided"}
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


def unobserved() -> contextlib.AbstractContextManager[Any]:
    """assay's own operations, which none of these modes should see."""
    return _disable_current_modes() if torch._C._len_torch_dispatch_stack() else contextlib.nullcontext()  # type: ignore[no-untyped-call]


class _Mode(TorchDispatchMode):
    supports_higher_order_operators = True

    def __torch_dispatch__(self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        if not isinstance(func, torch._ops.OpOverload):
            return self.call_higher_order(func, args, kwargs or {})
        # A subclass goes first, and the mode then sees what it does with its parts.
        if any(hasattr(kind, "__tensor_flatten__") for kind in types):
            return NotImplemented
        return self.call(func, args, kwargs or {})

    def call(self, operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        raise NotImplementedError

    def call_higher_order(self, operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """The mode stays on inside the functions that such an operator takes, such as the branches of `cond`."""

        def observed(function: Any) -> Any:
            def call(*args: Any, **kwargs: Any) -> Any:
                with self:
                    return function(*args, **kwargs)

            is_body = operator.name() in ("cond", "while_loop") and callable(function)
            return call if is_body else function

        return operator(*map(observed, args), **kwargs)


class FillingEmpty(_Mode):
    """Gives uninitialised memory a known value."""

    def __init__(self, value: float) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._value = value

    def call(self, operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        result = operator(*args, **kwargs)
        if operator.overloadpacket.__name__ in UNINITIALISED and result.layout == torch.strided:
            takes_any = (result.is_floating_point() or result.is_complex()) and result.element_size() > 1
            elements = result.untyped_storage().nbytes() // result.element_size()
            result.as_strided((elements,), (1,), 0).fill_(self._value if takes_any else 3 * bool(self._value))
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
        return _name_of(self.operator)

    @property
    def is_view(self) -> bool:
        return bool(self.operator.is_view or torch.Tag.inplace_view in self.operator.tags)

    @property
    def namespace(self) -> str:
        return str(self.operator.namespace)

    @property
    def is_builtin(self) -> bool:
        return self.namespace in ("aten", "prims")

    @property
    def is_pointwise(self) -> bool:
        return torch.Tag.pointwise in self.operator.tags or self.name.startswith("_foreach")

    @property
    def is_random(self) -> bool:
        """Whether this very call draws: attention without dropout does not."""
        if torch.Tag.nondeterministic_seeded not in self.operator.tags:
            return False
        given = self.arguments()
        if "dropout" in self.name and given.get("p") in (0, 1):
            return False
        return (
            given.get("dropout_p", given.get("dropout")) != 0 and given.get("train", given.get("training")) is not False
        )

    @property
    def only_draws(self) -> bool:
        """Whether it draws, and is no attention."""
        return self.is_random and "dropout_p" not in self.arguments()

    @property
    def is_composite(self) -> bool:
        """Whether it is made of other operations. A mode sees such a one in inference mode, and under another mode."""
        return _is_composite(self.operator)

    @property
    def device(self) -> torch.device:
        return torch.device(self.kwargs.get("device") or next((tensor.device for tensor in self.tensors()), "cpu"))

    def decompose(self) -> Any:
        return self.operator._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, *self.args, **self.kwargs)

    def tensors(self) -> list[torch.Tensor]:
        return tensors_of([*self.args, *self.kwargs.values()])

    def arguments(self) -> dict[str, Any]:
        """By the names of the schema, with its defaults."""
        schema = self.operator._schema.arguments
        given = dict(zip((argument.name for argument in schema), self.args, strict=False))
        return {argument.name: argument.default_value for argument in schema} | given | self.kwargs

    def written(self) -> list[torch.Tensor]:
        # Its schema does not say that batch norm updates its statistics.
        names = ["running_mean", "running_var"] if self.name in ("native_batch_norm", "cudnn_batch_norm") else []
        if self.operator._schema.is_mutable:
            names += [a.name for a in self.operator._schema.arguments if a.alias_info and a.alias_info.is_write]
        return tensors_of([self.arguments()[name] for name in names])

    def converted(self, convert: Callable[[Any], Any]) -> "Operation":
        """With `convert` applied to each argument."""

        def each(value: Any) -> Any:
            return [convert(item) for item in value] if isinstance(value, list | tuple) else convert(value)

        return Operation(self.operator, [*map(each, self.args)], {key: each(item) for key, item in self.kwargs.items()})

    def run(self, convert: Callable[[Any], Any] | None = None) -> Any:
        """`convert` is applied to each argument first."""
        operation = self.converted(convert) if convert else self
        return self.operator(*operation.args, **operation.kwargs)


def tensors_of(value: Any) -> list[torch.Tensor]:
    """Of an operator's arguments or results. It runs for each operation, and pytree takes ten times as long."""
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in tensors_of(item)]
    return [value] if isinstance(value, torch.Tensor) else []


@functools.cache
def _name_of(operator: Any) -> str:
    name: str = operator.overloadpacket.__name__
    return name.strip("_").removeprefix("i") if name.startswith("__") else name.removesuffix("_")


@functools.cache
def _is_composite(operator: Any) -> bool:
    has = functools.partial(torch._C._dispatch_has_kernel_for_dispatch_key, operator.name())
    return torch._C._dispatch_has_kernel(operator.name()) and has("CompositeImplicitAutograd") and not has("CPU")


class Intercepting(_Mode):
    """Hands each operation to a function, which runs it and returns its result."""

    def __init__(self, perform: Callable[[Operation], Any]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._perform = perform

    def call(self, operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        return self._perform(Operation(operator, args, kwargs))
