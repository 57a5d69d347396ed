"""Finds the functions that an edit to a Python file has changed.

A function's body belongs to the function. All that can be read without calling it belongs to the scope around it:
its decorators, signature, defaults and docstring. So does a class body. Comments and layout belong to nothing.
"""

import ast
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from assay.protocol.messages import FunctionEdit

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


@dataclass
class _Scope:
    name: str
    line: int
    text: str
    """Its syntax tree, without the bodies of the functions in it."""
    inner: list["_Scope"]


def compare_files(before: str, after: str) -> list[FunctionEdit]:
    return compare(Path(before).read_bytes(), Path(after).read_bytes())


def compare(before: bytes, after: bytes) -> list[FunctionEdit]:
    """An entry for the top level, and for each line on which a function of `before` starts."""
    old, new = _outline(before), _outline(after)
    if old is None:
        return [FunctionEdit("the top level", 0, 0, True)]
    by_line = defaultdict(list)
    for edit in _pair(old, new):
        by_line[edit.line].append(edit)
    # A code object is known by its line alone, so lambdas that share one share their fate.
    return [
        FunctionEdit(edits[0].name, line, edits[0].new_line, _have_changed(edits)) for line, edits in by_line.items()
    ]


def _have_changed(edits: list[FunctionEdit]) -> bool:
    return any(edit.changed or edit.new_line != edits[0].new_line for edit in edits)


def _pair(old: _Scope, new: _Scope | None) -> Iterator[FunctionEdit]:
    """Only in a scope that is unchanged do the functions correspond."""
    same = new if new is not None and new.text == old.text else None
    yield FunctionEdit(old.name, old.line, same.line if same else 0, same is None)
    for at, inner in enumerate(old.inner):
        yield from _pair(inner, same.inner[at] if same else None)


def _outline(source: bytes) -> _Scope | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source)
            # Some errors, such as a stray `nonlocal`, stop the import although they lie in a function.
            compile(tree, "", "exec", dont_inherit=True)
        return _scope("the top level", 0, tree, "")
    except (SyntaxError, ValueError, RecursionError):
        return None


def _scope(name: str, line: int, body: ast.AST, prefix: str) -> _Scope:
    inner = []
    for function, qualifier in list(_functions_in(body, prefix)):
        own_name = qualifier + getattr(function, "name", "<lambda>")
        first_line = min(node.lineno for node in (function, *getattr(function, "decorator_list", ())))
        inner.append(_scope(own_name, first_line, _cut_body(function), own_name + "."))
    return _Scope(name, line, ast.dump(body), inner)


def _functions_in(node: ast.AST, prefix: str) -> Iterator[tuple[_Function, str]]:
    """Not those in the bodies of others."""
    if isinstance(node, _Function):
        yield node, prefix
    elif isinstance(node, ast.ClassDef):
        prefix += node.name + "."
    for field, value in ast.iter_fields(node):
        if field == "body" and isinstance(node, _Function):
            continue
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST):
                yield from _functions_in(child, prefix)


def _cut_body(function: _Function) -> ast.AST:
    """Leaves in its place what `inspect` could tell of it."""
    if isinstance(function, ast.Lambda):
        expression, function.body = function.body, ast.Constant(None)
        return ast.Expression(expression)
    body = ast.Module(function.body, [])
    yields = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(body))
    function.body = [ast.Expr(ast.Constant(repr((ast.get_docstring(function, clean=False), yields))))]
    return body
