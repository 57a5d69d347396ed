"""What a file of cases does besides defining them, as text that needs no assay and no neighbour."""

import ast
import tokenize
from collections.abc import Iterable
from pathlib import Path

_DEFINITIONS = ast.FunctionDef | ast.ClassDef


def preamble_of(file: Path, wanted: Iterable[str] = ()) -> str:
    """Keeps what acts as the file is imported, the `wanted` names, and all that those need."""
    statements = _statements(file, {file})
    needed, kept = set(wanted), set[int]()
    while new := {at for at, node in enumerate(statements) if _acts(node) or _defines(node) & needed} - kept:
        kept |= new
        needed.update(*(_mentions(statements[at]) for at in new))
    return ast.unparse(ast.Module([statements[at] for at in sorted(kept)], []))


def _statements(file: Path, seen: set[Path]) -> list[ast.stmt]:
    with tokenize.open(file) as stream:
        body = ast.parse(stream.read()).body
    ours: set[str] = set()
    statements: list[ast.stmt] = []
    for node in body:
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


def _defines(node: ast.stmt) -> set[str]:
    if isinstance(node, _DEFINITIONS):
        return {node.name}
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).partition(".")[0] for alias in node.names}
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store)}


def _acts(node: ast.stmt) -> bool:
    """Whether it may change more than the file's own names."""
    if isinstance(node, _DEFINITIONS):
        return bool(node.decorator_list)
    if isinstance(node, ast.Assign):
        return not all(isinstance(target, ast.Name) for target in node.targets)
    return not isinstance(node, ast.Import | ast.ImportFrom | ast.AnnAssign)


def _mentions(node: ast.AST) -> set[str]:
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}
