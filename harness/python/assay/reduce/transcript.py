"""Turns a graph of Dynamo's back into lines of Python."""

import operator
from typing import Any

import torch
from torch.fx import Node

from assay.pytorch import graphs
from assay.reduce.editable import Values
from assay.reduce.statement import Statement, is_write
from assay.reduce.to_source import NoSource, to_source

_INFIX = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**", "matmul": "@"}
_INFIX |= {"and": "&", "or": "|", "xor": "^", "lshift": "<<", "rshift": ">>"}
_INFIX |= {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
_PREFIX = {"neg": "-", "pos": "+", "invert": "~", "not": "not "}


class Transcript:
    def __init__(self, traced: graphs.Traced) -> None:
        """Raises `NoSource` for what is no plain call, such as a graph inside the graph."""
        self.statements: list[Statement] = []
        self.calls: list[Values] = [{} for _ in traced.calls]
        self.outputs: list[str] = []
        self._names: dict[Node, str] = {}
        placeholders = [node for node in traced.graph.nodes if node.op == "placeholder"]
        for at, node in enumerate(placeholders):
            self._names[node] = f"x{at}"
        for at, node in enumerate(placeholders):
            if source := graphs.size_source(node, placeholders):
                self.statements.append(Statement(f"x{at}", self._names[source[0]] + source[1]))
            else:
                for call, values in zip(self.calls, traced.calls, strict=True):
                    call[f"x{at}"] = values[at]
        for node in traced.graph.nodes:
            if node.op == "output":
                self.outputs = [self._names[output] for output in node.all_input_nodes]
            elif node.op != "placeholder":
                self._add(node)

    def _add(self, node: Node) -> None:
        name, code = f"v{len(self.statements)}", self._code(node)
        in_place = is_write(code) or node.kwargs.get("inplace")
        written = node.kwargs.get("out", node.args[0] if in_place and node.args else None)
        if isinstance(written, Node):
            self._names[node] = self._names[written]
            self.statements.append(Statement(name, code, is_write=True))
        else:
            self._names[node] = name
            acts = not node.users and not isinstance(node.meta.get("example_value"), torch.Tensor | torch.SymInt)
            self.statements.append(Statement(name, code, is_write=bool(in_place or acts)))

    def _code(self, node: Node) -> str:
        args = [
            *map(self._to_text, node.args),
            *(f"{key}={self._to_text(value)}" for key, value in node.kwargs.items()),
        ]
        if node.op == "call_method":
            return f"{args[0]}.{node.target}({', '.join(args[1:])})"
        if node.op != "call_function":
            raise NoSource(f"{node.op} {node.target}")
        name = getattr(node.target, "__name__", "")
        if node.target is getattr and len(args) == 2:
            return f"{args[0]}.{node.args[1]}"
        if getattr(operator, name, None) is not node.target:
            return f"{to_source(node.target)}({', '.join(args)})"
        name, args = name.rstrip("_"), [f"({text})" if text.startswith("-") else text for text in args]
        if name in ("getitem", "setitem"):
            return f"{args[0]}[{self._subscript(node.args[1])}]" + (f" = {args[2]}" if name == "setitem" else "")
        if name in _INFIX or name in _PREFIX:
            return f"{args[0]} {_INFIX[name]} {args[1]}" if name in _INFIX else _PREFIX[name] + args[0]
        if name[1:] in _INFIX:
            in_place = isinstance(node.meta.get("example_value"), torch.Tensor)
            return f"{args[0]} {_INFIX[name[1:]]}{'=' * in_place} {args[1]}"
        return f"{name}({', '.join(args)})" if name == "abs" else f"{args[0]}.__{name}__({', '.join(args[1:])})"

    def _subscript(self, index: Any) -> str:
        if isinstance(index, tuple) and index:
            return ", ".join(map(self._subscript, index)) + "," * (len(index) == 1)
        if isinstance(index, slice):
            parts = ["" if part is None else self._to_text(part) for part in (index.start, index.stop, index.step)]
            return ":".join(parts).removesuffix(":")
        return self._to_text(index)

    def _to_text(self, value: Any) -> str:
        return to_source(value, lambda part: self._names[part] if isinstance(part, Node) else None)
