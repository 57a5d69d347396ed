"""Computes what Inductor's loops mean, with eager's operators, before any scheduling or code generation.

A wrong kernel whose loops mean the right value has a right lowering. Each loop variable is a tensor along
a dimension of its own, so one pass through a loop's body computes all its iterations.
"""

import contextlib
import functools
import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import sympy
import torch
from torch import Tensor

from assay.pytorch.lowered import Lowered, LoweredGraph
from assay.pytorch.patches import private

_MOST_ITERATIONS = 2**26

_SYMPY: dict[str, Callable[..., Tensor]] = {
    "Add": lambda *terms: functools.reduce(operator.add, terms),
    "Mul": lambda *factors: functools.reduce(operator.mul, factors),
    "Min": lambda *values: functools.reduce(torch.minimum, values),
    "Max": lambda *values: functools.reduce(torch.maximum, values),
    "ModularIndexing": lambda value, divisor, modulus: value // divisor % modulus,
    "CeilDiv": lambda value, divisor: -(-value // divisor),
    "Identity": lambda value: value,
    "Abs": torch.abs,
    "Where": torch.where,
    "ToFloat": Tensor.double,
    **dict.fromkeys(("FloorDiv", "CleanDiv"), operator.floordiv),
    **dict.fromkeys(("Mod", "PythonMod"), operator.mod),
    **dict.fromkeys(("floor", "FloorToInt"), lambda value: value.floor().long()),
    **dict.fromkeys(("ceiling", "CeilToInt"), lambda value: value.ceil().long()),
    **dict.fromkeys(("IntTrueDiv", "FloatTrueDiv"), lambda value, divisor: value.double() / divisor),
    **dict.fromkeys(("Pow", "PowByNatural"), operator.pow),
}
_OPERATORS: dict[str, Callable[..., Any]] = {
    "truediv": operator.truediv,
    "int_truediv": operator.truediv,
    "div_rn": operator.truediv,
    "floordiv": operator.floordiv,
    "truncdiv": functools.partial(torch.div, rounding_mode="trunc"),
    "mod": torch.fmod,
    "and_": operator.and_,
    "or_": operator.or_,
    "xor": operator.xor,
    "lshift": operator.lshift,
    "rshift": operator.rshift,
    "identity": lambda value: value,
    "fma": lambda a, b, c: a * b + c,
    "mul_rn": operator.mul,
    "where": lambda condition, a, b: torch.where(condition.bool(), a, b),
    "check_bounds": lambda *_args, **_kwargs: None,
    "device_assert_async": lambda *_args: None,
}


class Unreadable(Exception):
    """The loops use something that has no meaning here."""


def _computed_in(dtype: torch.dtype) -> torch.dtype:
    """Kernels keep narrow floats in float32 until they store them."""
    return torch.float32 if dtype in (torch.float16, torch.bfloat16) else dtype


class LoopMachine:
    """Runs a graph's operations in the order of their lowering."""

    def __init__(self, graph: LoweredGraph, sizes: Mapping[str, int], known: Callable[[str], Tensor | None]) -> None:
        """`known` gives the values of an input, or of a buffer that need not or cannot be computed here."""
        self._lowering = graph.lowering
        self._ir = private("torch._inductor.ir")
        self._sizes = sizes
        self._known = known
        self._memory: dict[str, Tensor] = {}
        self._lost: set[str] = set()
        self._done = 0

    def value_of(self, lowered: Lowered) -> Tensor:
        """Nodes must come in the graph's order. Raises `Unreadable`."""
        self._run_up_to(lowered.operations)
        return self._read(lowered.content)

    def value_stored_in(self, name: str) -> Tensor | None:
        """If that buffer's loop is yet to come: Inductor stores a value only once it has to."""
        buffer = self._lowering.get_buffer(name)
        for at, operation in enumerate(self._lowering.operations):
            if at >= self._done and operation is buffer:
                self._run_up_to(at + 1)
                return self._read(buffer)
        return None

    def _run_up_to(self, end: int) -> None:
        for operation in self._lowering.operations[self._done : end]:
            self._run(operation)
        self._done = max(self._done, end)

    def _read(self, content: Any) -> Tensor:
        if not isinstance(content, self._ir.Pointwise | self._ir.Buffer | self._ir.BaseView):
            raise Unreadable("it is no tensor")
        with self._inside(content.get_size(), ()) as body:
            if isinstance(content, self._ir.Buffer):
                value = body.load(content.get_name(), content.get_layout().as_fixed().make_indexer()(body.outer))
            else:
                value = content.make_loader()(body.outer)
            return body.whole(getattr(value, "value", value)).to(content.get_dtype())

    def _run(self, operation: Any) -> None:
        written = [name for output in operation.get_outputs() for name in output.get_mutation_names()]
        if not isinstance(operation, self._ir.ComputedBuffer):
            self._lost.update(written)
        elif written or self._known(operation.get_name()) is None:
            try:
                with self._inside(operation.data.ranges, operation.data.get_reduction_size()) as body:
                    operation.get_store_function()(body.outer, *[body.inner] * bool(operation.get_reduction_type()))
            except Unreadable:
                self._lost.update(written or [operation.get_name()])

    @contextlib.contextmanager
    def _inside(self, outer: Sequence[Any], inner: Sequence[Any]) -> Iterator["_Body"]:
        handlers = private("torch._inductor.virtualized:V")
        try:
            body = _Body(self, [*map(self.size, outer)], [*map(self.size, inner)])
            with (
                handlers.set_graph_handler(self._lowering),
                handlers.set_ops_handler(body),
                _indexing_allowed(self._ir.FlexibleLayout),
            ):
                yield body
        except Unreadable:
            raise
        except Exception as error:
            raise Unreadable(repr(error)[:200]) from error

    def with_sizes(self, expression: Any) -> Any:
        expression = sympy.sympify(expression)
        known = (symbol for symbol in expression.free_symbols if symbol.name in self._sizes)
        return expression.xreplace({symbol: sympy.Integer(self._sizes[symbol.name]) for symbol in known})

    def size(self, expression: Any) -> int:
        return int(self.with_sizes(expression))

    def memory_of(self, name: str) -> Tensor:
        """Flat, and from the address that the buffer's indices count from."""
        if name in self._lost:
            raise Unreadable(f"{name} comes from what cannot be computed")
        if name not in self._memory:
            self._memory[name] = self._allocate(name)
        return self._memory[name]

    def _allocate(self, name: str) -> Tensor:
        buffer = self._lowering.get_buffer(name)
        layout, values = buffer.get_layout(), self._known(name)
        if isinstance(layout, self._ir.MutationLayoutSHOULDREMOVE):
            return self.memory_of(layout.get_buffer().get_name())
        if viewed := self._viewed_as_bits(buffer):
            return self.memory_of(viewed.get_name())[self.size(viewed.get_layout().offset) :].view(layout.dtype)
        if buffer.is_extern() and not self._lowering.mutated_buffers.isdisjoint(buffer.get_inputs_that_alias_output()):
            raise Unreadable(f"{name} is eager's view of memory that is written to")
        if isinstance(layout, self._ir.NonOwningLayout):
            view = layout.view
            memory = self.memory_of(view.get_name())[self.size(view.get_layout().offset) :]
        elif values is None and not isinstance(buffer, self._ir.ComputedBuffer | self._ir.ConcatKernel):
            raise Unreadable(f"the values of {name} are not known")
        else:
            extent = sum(
                (self.size(n) - 1) * self.size(step) for n, step in zip(layout.size, layout.stride, strict=True)
            )
            memory = torch.zeros(max(0, extent) + self.size(layout.offset) + 1, dtype=layout.dtype)
        if values is not None:
            shape, strides = [*map(self.size, layout.size)], [*map(self.size, layout.stride)]
            places = torch.arange(len(memory)).as_strided(shape, strides, self.size(layout.offset))
            memory[places] = values.detach().cpu().reshape(shape)
        return memory

    def _viewed_as_bits(self, buffer: Any) -> Any:
        """What eager's `view(dtype)` was given, if the buffer is its result. The two share their memory."""
        kernel = buffer.inputs[0] if isinstance(buffer, self._ir.MultiOutput) else buffer
        is_view = getattr(kernel, "op_overload", None) is torch.ops.aten.view.dtype
        return kernel.inputs[0] if is_view and buffer.get_layout().offset == 0 else None


@contextlib.contextmanager
def _indexing_allowed(layout: Any) -> Iterator[None]:
    before, layout.allow_indexing = layout.allow_indexing, True
    try:
        yield
    finally:
        layout.allow_indexing = before


class _Body:
    """Inductor calls its methods, one for each operation in a loop's body."""

    def __init__(self, machine: LoopMachine, outer: list[int], inner: list[int]) -> None:
        self._machine = machine
        self._shape, self._kept = [*outer, *inner], outer
        if math.prod(self._shape) > _MOST_ITERATIONS:
            raise Unreadable("the loop is too long")
        self._symbols: dict[sympy.Symbol, Tensor] = {}
        self._mask = torch.tensor(True)
        variables = [
            self._name(torch.arange(extent).view(-1, *[1] * (len(self._shape) - at - 1)))
            for at, extent in enumerate(self._shape)
        ]
        self.outer, self.inner = variables[: len(outer)], variables[len(outer) :]

    def _name(self, values: Tensor) -> sympy.Symbol:
        symbol = sympy.Symbol(f"i{len(self._symbols)}", integer=True, nonnegative=True)
        self._symbols[symbol] = values
        return symbol

    def _evaluate(self, expression: Any) -> Tensor:
        if expression in self._symbols:
            return self._symbols[expression]
        if expression.is_number:
            return torch.tensor(int(expression)) if expression.is_Integer else torch.tensor(float(expression)).double()
        return _SYMPY[type(expression).__name__](*map(self._evaluate, expression.args))

    def _index(self, expression: Any) -> Tensor:
        return self._evaluate(self._machine.with_sizes(expression))

    def whole(self, value: Tensor) -> Tensor:
        return value.expand(self._shape)

    def _rows(self, value: Tensor) -> Tensor:
        """With the inner loops as the last dimension."""
        return self.whole(value).reshape(*self._kept, math.prod(self._shape[len(self._kept) :]))

    def __getattr__(self, name: str) -> Callable[..., Any]:
        function = _OPERATORS.get(name) or getattr(torch, name, None) or getattr(torch.special, name, None)
        if function is None or name.startswith("rand"):
            raise Unreadable(f"it uses {name}")
        return function

    def constant(self, value: Any, dtype: torch.dtype) -> Tensor:
        if isinstance(value, sympy.Basic):
            return self.index_expr(value, dtype)
        return torch.tensor(value, dtype=torch.float64 if isinstance(value, float) else None).to(_computed_in(dtype))

    def index_expr(self, expression: Any, dtype: torch.dtype) -> Tensor:
        return self._index(expression).to(_computed_in(dtype))

    value_expr = index_expr

    def to_dtype(
        self, value: Tensor, dtype: torch.dtype, src_dtype: Any = None, use_compute_types: bool = True
    ) -> Tensor:
        return value.to(_computed_in(dtype) if use_compute_types else dtype)

    def to_dtype_bitcast(self, value: Tensor, dtype: torch.dtype, src_dtype: torch.dtype) -> Tensor:
        return value.to(src_dtype).view(dtype).to(_computed_in(dtype))

    def indirect_indexing(self, value: Tensor, size: Any, check: bool = True, wrap_neg: bool = True) -> sympy.Symbol:
        return self._name(torch.where((value < 0) & wrap_neg, value + self._machine.size(size), value).long())

    def masked(self, mask: Tensor, body: Callable[[], Any], other: Any) -> Tensor:
        outer, self._mask = self._mask, self._mask & mask.bool()
        value = body()
        self._mask, value = outer, getattr(value, "value", value)
        return torch.where(mask.bool(), value, self.constant(other, value.dtype))

    def load(self, name: str, index: Any) -> Tensor:
        memory = self._machine.memory_of(name)
        return memory[torch.where(self._mask, self._index(index), 0)].to(_computed_in(memory.dtype))

    def store(self, name: str, index: Any, value: Tensor, mode: str | None = None) -> None:
        memory = self._machine.memory_of(name)
        places, value = torch.broadcast_tensors(self._index(index), value.to(memory.dtype))
        if mode:
            places, value = self.whole(places), self.whole(value)
        memory.index_put_((places.flatten(),), value.flatten(), accumulate=bool(mode))

    def store_reduction(self, name: str, index: Any, value: Tensor) -> None:
        self.store(name, index, value.view(*self._kept, *[1] * len(self.inner)))

    def reduction(self, dtype: torch.dtype, _src_dtype: torch.dtype, kind: str, value: Any) -> Any:
        if isinstance(value, tuple):
            if kind not in ("argmax", "argmin"):
                raise Unreadable(f"it uses {kind}")
            places = getattr(self._rows(value[0]), kind)(-1, keepdim=True)
            indices = value[1] if isinstance(value[1], Tensor) else self._index(value[1])
            return self._rows(indices).gather(-1, places).squeeze(-1)
        rows = self._rows(value)
        if kind == "welford_reduce":
            mean = rows.mean(-1)
            return mean, (rows - mean[..., None]).square().sum(-1), torch.full_like(mean, rows.shape[-1])
        if kind == "online_softmax_reduce":
            return rows.amax(-1), (rows - rows.amax(-1, keepdim=True)).exp().sum(-1)
        if kind in ("argmax_with_value", "argmin_with_value"):
            return tuple(getattr(rows, kind[3:6])(-1))
        return getattr(rows, {"max": "amax", "min": "amin"}.get(kind, kind))(-1).to(_computed_in(dtype))

    def scan(self, _dtypes: Any, combine: Callable[..., Any], values: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        items = list(zip(*(self._rows(value).unbind(-1) for value in values), strict=True))
        for at in range(1, len(items)):
            items[at] = tuple(getattr(part, "value", part) for part in combine(items[at - 1], items[at]))
        return tuple(torch.stack(parts, -1).view(self._shape) for parts in zip(*items, strict=True))

    def sort(self, _dtypes: Any, values: tuple[Tensor, ...], _stable: bool, descending: bool) -> tuple[Tensor, ...]:
        order = self._rows(values[0]).argsort(dim=-1, descending=descending, stable=True)
        return tuple(self._rows(value).gather(-1, order).view(self._shape) for value in values)
