"""Derives further calls from the one call of a test, by resizing along its symbolic dimensions."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import sympy
import torch

from assay.inputs.copies import tensors_in
from assay.inputs.resampling import resample
from assay.model.errors import CaseError
from assay.model.program import Call
from assay.pytorch import eager
from assay.pytorch.shapes import SymbolicInput, SymbolicShapes

Sizes = dict[sympy.Symbol, int]
Outcome = TypeVar("Outcome")

# For each further call, the changes to try in turn. An odd step makes a vector tail; a multiple
# keeps a size divisible.
_CHANGES: tuple[tuple[Callable[[int], int], ...], ...] = (
    (lambda size: size + 5, lambda size: size * 2, lambda size: max(size - 1, 2)),
    (lambda size: size * 2 + 11, lambda size: size * 3, lambda size: size + 2, lambda size: max(size // 2, 2)),
)
# The same for inputs that are large. Their short dimensions still grow, where the whole gets smaller.
_SHRINKINGS: tuple[tuple[Callable[[int], int], ...], ...] = (
    (
        lambda size: size + 1 if size < 8 else max(size // 3 | 1, 7),
        lambda size: size // 2 if size >= 8 else size,
        lambda size: max(size - 1, 2),
    ),
    (
        lambda size: size + 2 if size < 8 else max(size // 5 + 2, 6),
        lambda size: size // 4 if size >= 16 else size,
        lambda size: max(size - 2, 2),
    ),
)
_ALWAYS_SMALL_ENOUGH = 200_000
_MOST_GROWTH = 4


def describe_shapes(args: Any, kwargs: Any) -> str:
    shapes = ["x".join(map(str, tensor.shape)) or "scalar" for tensor in tensors_in((args, kwargs))]
    return ", ".join(shapes[:4]) + (", ..." if len(shapes) > 4 else "") or "no tensors"


def derive_calls(
    call: Call, shapes: SymbolicShapes, run_eager: Callable[[Call], Outcome], seed: int
) -> list[tuple[Call, Outcome]]:
    """Up to two calls with other shapes, each with what eager gave. A CaseError rules a shape out."""
    resizer = _Resizer(call, shapes, seed)
    symbols = sorted(resizer.resizable, key=str)
    is_large = _elements(call) > _ALWAYS_SMALL_ENOUGH
    seen = [resizer.values]
    calls = []

    def attempt(sizes: Sizes) -> tuple[Call, Outcome] | None:
        broken = [guard for guard in shapes.guards if _is_false(guard, sizes)]
        if (
            sizes in seen
            or resizer.collapses(sizes)
            or any(map(_rules_out_one, broken))
            or not (resized := resizer.resize(sizes, smaller=is_large))
        ):
            return None
        if broken and all(_holds_only_for_tiny(guard, resizer.values, sizes) for guard in broken):
            resized = dataclasses.replace(resized, outgrows_first=True)
        try:
            return resized, run_eager(resized)
        except CaseError:
            return None

    for changes in (_SHRINKINGS if is_large else _CHANGES) if symbols else ():
        if found := next(_valid_calls(resizer.values, symbols, changes, attempt), None):
            seen.append(found[0])
            calls.append(found[1])
    return calls


def constant_dimensions(call: Call, shapes: SymbolicShapes) -> list[str]:
    """Those that the compiler fixed, other than the sizes 0 and 1, which it always does."""
    found = []
    for path, leaf in eager.named_leaves((call.args, call.kwargs)):
        if (symbolic := shapes.arguments.get(path)) and symbolic.strides is not None:
            name = path[4:].replace("]", "", 1)
            found += [
                f"dimension {dim} of input {name} ({extent})"
                for dim, (size, extent) in enumerate(zip(symbolic.sizes, leaf.shape, strict=True))
                if size.is_Integer and extent > 1
            ]
    return found


def _elements(call: Call) -> int:
    return sum(tensor.numel() for tensor in tensors_in((call.args, call.kwargs)))


def _is_false(guard: sympy.Basic, sizes: Sizes) -> bool:
    try:
        return guard.xreplace({symbol: sympy.Integer(size) for symbol, size in sizes.items()}) is sympy.false
    except (ArithmeticError, AssertionError, TypeError):  # PyTorch's functions refuse some arguments, such as `// 0`.
        return False


def _rules_out_one(guard: sympy.Basic) -> bool:
    """Every graph is only for the sizes above 1, inner ones too. To break that would be assay's own doing."""
    return isinstance(guard, sympy.Ne) and any(side in (0, 1) for side in guard.args) and not _is_remainder(guard)


def _is_remainder(guard: sympy.Basic) -> bool:
    return any(type(side).__name__.endswith("Mod") for side in guard.args)


def _holds_only_for_tiny(guard: sympy.Basic, own: Sizes, sizes: Sizes) -> bool:
    """Whether it is there only because a size of the test is 2, as when half of that is 1."""
    tiny = [symbol for symbol in guard.free_symbols if own.get(symbol) == 2]
    if _is_false(guard, sizes | dict.fromkeys(tiny, 2)):
        return False
    return all(_is_false(guard, sizes | dict.fromkeys(tiny, size)) for size in (*range(16, 32), 64, 1024))


def calls_at(call: Call, shapes: SymbolicShapes, size: int, seed: int) -> Iterator[Call]:
    """Calls that each have one symbolic dimension at that size, the innermost first."""
    resizer = _Resizer(call, shapes, seed)
    for symbol in reversed(resizer.values):
        if symbol in resizer.resizable and (resized := resizer.resize(resizer.values | {symbol: size})):
            yield resized


def _valid_calls(
    original: Sizes,
    symbols: list[sympy.Symbol],
    changes: Sequence[Callable[[int], int]],
    attempt: Callable[[Sizes], tuple[Call, Outcome] | None],
) -> Iterator[tuple[Sizes, tuple[Call, Outcome]]]:
    """Changes all symbols at once or, where that is not valid, as many as can be."""
    for change in changes:
        sizes = original | {symbol: change(original[symbol]) for symbol in symbols}
        if call := attempt(sizes):
            yield sizes, call
        sizes, call = original, None
        for symbol in symbols if len(symbols) > 1 else ():
            more = sizes | {symbol: change(original[symbol])}
            if valid := attempt(more):
                sizes, call = more, valid
        if call:
            yield sizes, call


class _Resizer:
    def __init__(self, call: Call, shapes: SymbolicShapes, seed: int) -> None:
        self._call = call
        self._seed = seed
        leaves = eager.named_leaves((call.args, call.kwargs))
        self._leaves = [(leaf, shapes.arguments.get(path)) for path, leaf in leaves]
        self.values: Sizes = {}
        self.resizable: set[sympy.Symbol] = set()
        self._spacings: set[sympy.Symbol] = set()
        for leaf, symbolic in self._leaves:
            if symbolic:
                self._learn(leaf, symbolic)
        self._spacings -= self.resizable
        self.resizable -= shapes.pinned
        tensors = {id(tensor): tensor for tensor in tensors_in((call.args, call.kwargs))}
        addresses = [
            t.untyped_storage().data_ptr() for t in tensors.values() if t.layout == torch.strided and t.numel()
        ]
        if len(set(addresses)) < len(addresses):
            self.resizable.clear()  # How two views overlap is part of the test, and would be lost.

    def _learn(self, leaf: Any, symbolic: SymbolicInput) -> None:
        if symbolic.strides is None:
            self.values |= _bare_symbols(symbolic.sizes, [leaf])
            return
        sizes, strides = _bare_symbols(symbolic.sizes, leaf.shape), _bare_symbols(symbolic.strides, leaf.stride())
        self.values |= sizes | strides
        self.resizable |= sizes.keys()
        self._spacings |= strides.keys()

    def resize(self, sizes: Sizes, smaller: bool = False) -> Call | None:
        """None if the sizes make no call, or with `smaller` none that has fewer elements."""
        if smaller and self._elements_at(sizes) >= self._elements_at(self.values):
            return None
        # A stride that is a symbol of its own leaves gaps, and must grow for the rows to stay apart.
        growth = math.prod(-(-sizes[symbol] // self.values[symbol]) for symbol in self.resizable)
        sizes = sizes | {symbol: self.values[symbol] * growth for symbol in self._spacings}
        generator = torch.Generator().manual_seed(self._seed)
        made: dict[int, Any] = {}
        leaves = []
        for leaf, symbolic in self._leaves:
            if symbolic and symbolic.strides is None:
                # An integer follows a size that it was found to equal, but no stride.
                follows = symbolic.sizes[0].free_symbols & self.resizable
                leaves.append((_evaluate(symbolic.sizes, sizes) or [leaf])[0] if follows else leaf)
                continue
            if symbolic and id(leaf) not in made:
                made[id(leaf)] = _resize_tensor(leaf, symbolic, sizes, generator)
                if made[id(leaf)] is None:
                    return None
            leaves.append(made.get(id(leaf), leaf))
        args, kwargs = eager.with_leaves((self._call.args, self._call.kwargs), leaves)
        return Call(describe_shapes(args, kwargs), args, kwargs, invented=True)

    def collapses(self, sizes: Sizes) -> bool:
        """Whether a size that follows from others, such as `8 - s0`, falls to 0 or 1, for which no graph is."""
        following = [size for _, each in self._leaves if each and each.strides for size in each.sizes if size.args]
        return any(extent < 2 for extent in _evaluate(following, sizes) or ())

    def _elements_at(self, sizes: Sizes) -> int:
        tensors = (symbolic for _, symbolic in self._leaves if symbolic and symbolic.strides is not None)
        return sum(math.prod(_evaluate(tensor.sizes, sizes) or ()) for tensor in tensors)


def _bare_symbols(expressions: Sequence[sympy.Expr], values: Sequence[int]) -> Sizes:
    return {expression: value for expression, value in zip(expressions, values, strict=True) if expression.is_Symbol}


def _evaluate(expressions: Sequence[sympy.Expr], sizes: Sizes) -> list[int] | None:
    values = [expression.subs(sizes) for expression in expressions]
    return [int(value) for value in values] if all(value.is_Integer and value >= 0 for value in values) else None


def _resize_tensor(
    tensor: torch.Tensor, symbolic: SymbolicInput, sizes: Sizes, generator: torch.Generator
) -> torch.Tensor | None:
    shape, strides = _evaluate(symbolic.sizes, sizes), _evaluate(symbolic.strides or [], sizes)
    if shape is None or strides is None:
        return None
    if (tuple(shape), tuple(strides)) == (tensor.shape, tensor.stride()):
        return tensor
    # An expanded dimension holds one value.
    stored = [extent if stride else min(extent, 1) for extent, stride in zip(shape, strides, strict=True)]
    span = 1
    for stride, extent in sorted(zip(strides, stored, strict=True)):
        if extent > 1 and stride < span:
            return None
        span += stride * max(extent - 1, 0)
    if math.prod(shape) > max(_ALWAYS_SMALL_ENOUGH, _MOST_GROWTH * tensor.numel()) or span > 2**26:
        return None
    offset = int(tensor.storage_offset())
    memory = torch.zeros(offset + span, dtype=tensor.dtype, device=tensor.device)
    memory.as_strided(stored, strides, offset).copy_(resample(tensor, stored, generator))
    return memory.as_strided(shape, strides, offset).detach().requires_grad_(tensor.requires_grad)
