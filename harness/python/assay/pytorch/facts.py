"""What a graph's text does not say, and the proofs need. docs/proofs.md describes the format."""

import itertools
import re
from collections.abc import Iterator, Mapping
from typing import Any

import sympy
import torch

from assay.model.errors import summarise
from assay.pytorch.patches import private

_SYMBOL = re.compile(r"\b[su]\d+\b")

# The operators whose lowerings index without a check.
_TRUSTING = re.compile("unsafe|pool|upsample")
_PROMISING = re.compile("_unsafe_(masked_)?index")


class GraphFacts:
    """Of the graph that Inductor is handing over at this moment."""

    def __init__(self, code: str) -> None:
        self._graph = private("torch._inductor.virtualized:V").graph
        try:
            self._shapes = shapes = self._graph.sizevars.shape_env
            self._examples = shapes.backed_var_to_val if hasattr(shapes, "backed_var_to_val") else shapes.var_to_val
            self._guards = list(dict.fromkeys(shapes.replace(guard.expr) for guard in shapes.guards))
            lines = [*self._assumptions(), *self._rows_apart(), *self._buffers(), *self._target(code)]
            self.text = "\n".join([*self._symbols(code + "\n".join(lines)), *lines]) + "\n"
        except Exception as error:
            # Raised here, it would pass for a fault of the code generator's.
            is_cached = not hasattr(self._graph, "sizevars")
            self.text = f"missing({'the graph came from a cache' if is_cached else summarise(error)[:200]!r})\n"
        del self._graph

    def admits(self, sizes: Mapping[str, int]) -> bool:
        """Asks the guards themselves, with those that came later, as when a backward pass was compiled."""
        shapes = self._shapes
        values = {symbol: sympy.Integer(sizes[symbol.name]) for symbol in shapes.var_to_range if symbol.name in sizes}
        conditions = [guard.expr for guard in shapes.guards]
        conditions += [check.expr for checks in shapes.deferred_runtime_asserts.values() for check in checks]
        conditions += [sympy.Eq(symbol, shapes.replace(symbol)) for symbol in values]
        try:
            return all(value in shapes.var_to_range[symbol] for symbol, value in values.items()) and not any(
                shapes.replace(condition).xreplace(values) == sympy.false for condition in conditions
            )
        except ZeroDivisionError:
            return False

    def _source(self, expression: Any) -> str:
        try:
            return str(
                private("torch._inductor.codegen.wrapper:pexpr")(self._shapes.replace(sympy.sympify(expression)))
            )
        except Exception:
            return "unprintable"  # A name that the prover does not know has any value.

    def _symbols(self, text: str) -> Iterator[str]:
        shapes, names = self._shapes, set(_SYMBOL.findall(text))
        used = [symbol for symbol in shapes.var_to_range if symbol.name in names]
        solved = self._solved_guards()
        values = {symbol: shapes.replace(symbol).xreplace(solved) for symbol in used}
        replaced = {symbol: value for symbol, value in values.items() if value != symbol}
        free = {*used, *(symbol for value in replaced.values() for symbol in value.free_symbols)} - set(replaced)
        for symbol in sorted(free, key=str):
            limits = shapes.var_to_range[symbol]
            numbers = [int(n) if isinstance(n, sympy.Integer) else None for n in (limits.lower, limits.upper)]
            example = self._examples.get(symbol) if symbol.name.startswith("s") else None
            yield f"symbol({symbol}, {numbers[0]}, {numbers[1]}, {example})"
        for symbol, value in replaced.items():
            yield f"define({symbol}, {self._source(value)})"
            limits = shapes.var_to_range[symbol]
            for sign, limit in ((">=", limits.lower), ("<=", limits.upper)) if symbol in solved else ():
                if isinstance(limit, sympy.Integer):
                    yield f"assume({symbol} {sign} {limit})"

    def _solved_guards(self) -> dict[sympy.Symbol, sympy.Expr]:
        """A reshape leaves guards such as `s0 == s1*s1`. Z3 gets lost in those, and never sees one that defines s0."""
        solved: dict[sympy.Symbol, sympy.Expr] = {}
        for guard in self._guards:
            sides = [side.xreplace(solved) for side in guard.args] if isinstance(guard, sympy.Eq) else []
            for symbol, value in itertools.permutations(sides, 2):
                if symbol.is_Symbol and symbol not in value.free_symbols and _is_integer_polynomial(value):
                    solved = {other: each.xreplace({symbol: value}) for other, each in solved.items()} | {symbol: value}
                    break
        return solved

    def _assumptions(self) -> Iterator[str]:
        for guard in self._guards:
            if any(symbol.is_integer for symbol in guard.free_symbols):
                yield f"assume({self._source(guard)})"

    def _rows_apart(self) -> Iterator[str]:
        """No guard keeps a strided input from overlapping itself, but eager defines no write to one that does."""
        for name in self._graph.mutated_inputs:
            layout = getattr(self._graph.graph_inputs_original.get(name), "layout", None)
            dims = [sympy.sympify(each) for each in zip(layout.stride, layout.size, strict=True)] if layout else []
            dims = [dim for dim in dims if dim[1] != 1]
            if any(dim.xreplace(self._examples).free_symbols for dim in dims):
                continue
            span = sympy.Integer(1)
            for stride, size in sorted(dims, key=lambda dim: int(dim[0].xreplace(self._examples))):
                gap = sympy.expand(stride - span)
                if gap.free_symbols and gap.xreplace(self._examples) >= 0:
                    yield f"assume({self._source(gap)} >= 0)"
                span += stride * (size - 1)

    def _buffers(self) -> Iterator[str]:
        graph, ir = self._graph, private("torch._inductor.ir")
        for name, tensor in graph.constants.items():
            if tensor.layout == torch.strided:
                yield self._buffer(name, tensor.shape, tensor.stride(), tensor.dtype)
        produced = {each.get_name(): each for each in graph.buffers if isinstance(each, ir.ExternKernel)}
        for name, buffer in {**graph.graph_inputs_original, **produced}.items():
            if isinstance(layout := getattr(buffer, "layout", None), ir.FixedLayout):
                yield self._buffer(name, layout.size, layout.stride, layout.dtype)
        for name, buffer in produced.items():
            yield from (f"alias({name}, {other})" for other in buffer.get_inputs_that_alias_output())
        for buffer in graph.buffers:
            if isinstance(buffer, ir.ComputedBuffer) and buffer.is_no_op():
                yield f"empty({buffer.get_name()})"

        nodes = list(graph.module.graph.nodes)
        for node in nodes:
            if "as_strided" in str(node.target):
                while node.op == "call_function" and node.args and isinstance(node.args[0], torch.fx.Node):
                    node = node.args[0]
                if node.op == "placeholder":
                    yield f"view({node.target})"
        checks = private("torch._inductor.config").assert_indirect_indexing
        if not checks or any(node.op == "call_function" and _TRUSTING.search(str(node.target)) for node in nodes):
            yield "trusts_indices()"
        # Decompositions use these operators too, and their indices are Inductor's own business.
        stacks = (node.meta.get(key) for node in nodes for key in ("source_fn_stack", "fwd_source_fn_stack"))
        if any(stack and _PROMISING.search(str(stack[-1][1])) for stack in stacks):
            yield "promises_indices()"

    def _buffer(self, name: str, sizes: Any, strides: Any, dtype: torch.dtype) -> str:
        size, stride = (", ".join(map(self._source, each)) for each in (sizes, strides))
        return f"buffer({name}, [{size}], [{stride}], {dtype.itemsize})"

    def _target(self, code: str) -> Iterator[str]:
        if "at::vec::" in code:
            yield f"vector_bytes({private('torch._inductor.cpu_vec_isa:pick_vec_isa')().bit_width() // 8})"
        if "@triton" in code:
            blocks = private("torch._inductor.runtime.hints:TRITON_MAX_BLOCK")
            yield from (f"block({prefix}BLOCK, {size})" for prefix, size in blocks.items())


def _is_integer_polynomial(value: sympy.Expr) -> bool:
    return bool(value.is_integer and value.is_polynomial() and not value.atoms(sympy.Function))
