"""What a file of cases does besides defining them, as text that needs no assay and no neighbour."""

import ast
import tokenize
from collections.abc import Iterable
from pathlib import Path

_DEFINITIONS = ast.FunctionDef | ast.ClassDef
_IMPORTS = ast.Import | ast.ImportFrom


def preamble_of(file: Path, wanted: Iterable[str] = ()) -> str:
    """Keeps what acts as the file is imported, the `wanted` names, and all that those need."""
    statements = _statements(file, {file})
    needed, kept = set(wanted), set[int]()
    while new := {at for at, node in enumerate(statements) if _acts(node) or _defines(node) & needed} - kept:
        kept |= new
        needed.update(*(_mentions(statements[at]) for at in new))
    return ast.unparse(ast.Module([statements[at] for at in sorted(kept)], []))


def _statements(file: Path, seen: set[Path]) -> list[ast.stmt]:
    ours: set[str] = set()
    statements: list[ast.stmt] = []
    for node in _with_names_of_neighbours(_parse(file), file).body:
        module = (node.module or "") if isinstance(node, ast.ImportFrom) else ""
        modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else [module]
        if isinstance(node, _DEFINITIONS):
            node.decorator_list = [mark for mark in node.decorator_list if not _mentions(mark) & ours]
        if any(name.partition(".")[0] == "assay" for name in modules) or _mentions(node) & ours:
            ours |= _defines(node)
        elif module and (neighbour := file.with_name(f"{module}.py")).exists():
            statements += [] if neighbour in seen else _statements(neighbour, seen | {neighbour})
        elif module != "__future__" and not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            statements.append(node)
    return statements


def _parse(file: Path) -> ast.Module:
    with tokenize.open(file) as stream:
        return ast.parse(stream.read())


def _with_names_of_neighbours(tree: ast.Module, file: Path) -> ast.Module:
    """`import helper` and `helper.name` become `from helper import *` and `name`, unless a name would clash."""
    for at, node in enumerate(tree.body):
        if not isinstance(node, ast.Import) or len(node.names) > 1:
            continue
        module, alias = node.names[0].name, node.names[0].asname or node.names[0].name
        if (neighbour := file.with_name(f"{module}.py")).exists():
            theirs = (_defines(part) for part in _parse(neighbour).body if not isinstance(part, _IMPORTS))
            if _bound_in(tree).isdisjoint(set().union(*theirs)):
                tree.body[at] = ast.ImportFrom(module, [ast.alias("*")], 0)
                _Unqualifier(alias).visit(tree)
    return tree


class _Unqualifier(ast.NodeTransformer):
    def __init__(self, module: str) -> None:
        self._module = module

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        is_theirs = isinstance(node.value, ast.Name) and node.value.id == self._module
        return ast.Name(node.attr, node.ctx) if is_theirs else self.generic_visit(node)


def _bound_in(tree: ast.Module) -> set[str]:
    """In any scope."""
    nodes = list(ast.walk(tree))
    arguments = {node.arg for node in nodes if isinstance(node, ast.arg)}
    return arguments.union(*(_defines(node) for node in nodes if isinstance(node, ast.stmt)))


def _defines(node: ast.stmt) -> set[str]:
    if isinstance(node, _DEFINITIONS):
        return {node.name}
    if isinstance(node, _IMPORTS):
        return {(alias.asname or alias.name).partition(".")[0] for alias in node.names}
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store)}


def _acts(node: ast.stmt) -> bool:
    """Whether it may change more than the file's own names."""
    if isinstance(node, _DEFINITIONS):
        return bool(node.decorator_list)
    if isinstance(node, ast.Assign):
        return not all(isinstance(target, ast.Name) for target in node.targets)
    if isinstance(node, ast.If) and "__name__" in _mentions(node.test):
        return False  # It starts the file's own tests.
    return not isinstance(node, _IMPORTS | ast.AnnAssign)


def _mentions(node: ast.AST) -> set[str]:
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}
