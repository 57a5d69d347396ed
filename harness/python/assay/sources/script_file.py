"""Tells a plain script from a file of cases, and from a helper, without running any of them."""

import ast
from collections.abc import Iterator
from pathlib import Path

# Other modules that have a `compile`.
_NOT_PYTORCH = {"re", "regex", "builtins", "py_compile", "re2"}


def is_script(file: str) -> bool:
    """Whether it defines no case or test class, and it or a neighbour that it imports calls `torch.compile`."""
    nodes = _nodes(Path(file))
    if any(map(_defines_tests, nodes)):
        return False
    own_and_imported = list(_with_neighbours(Path(file), set()))
    return any(map(_names_compile, own_and_imported)) and "assay" not in _imports(own_and_imported)


def is_imported_by_neighbour(file: str) -> bool:
    path = Path(file)
    return any(path.stem in imported_modules(other) for other in path.parent.glob("*.py") if other != path)


def imported_modules(path: Path) -> set[str]:
    """The top-level modules that a file imports, anywhere in it."""
    return _imports(_nodes(path))


def _nodes(path: Path) -> list[ast.AST]:
    """Empty for a file that cannot be parsed. Importing it says why."""
    try:
        return list(ast.walk(ast.parse(path.read_bytes())))
    except (OSError, SyntaxError, ValueError, RecursionError):
        return []


def _with_neighbours(path: Path, seen: set[Path]) -> Iterator[ast.AST]:
    if path not in seen:
        seen.add(path)
        nodes = _nodes(path)
        yield from nodes
        for name in _imports(nodes):
            yield from _with_neighbours(path.with_name(f"{name}.py"), seen)


def _imports(nodes: list[ast.AST]) -> set[str]:
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
    return {module.partition(".")[0] for module in modules}


def _defines_tests(node: ast.AST) -> bool:
    if isinstance(node, ast.ClassDef):
        has_test = any(isinstance(item, ast.FunctionDef) and item.name.startswith("test_") for item in node.body)
        return has_test or any(ast.unparse(base).endswith(("TestCase", "Template")) for base in node.bases)
    return isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "copy_tests"


def _names_compile(node: ast.AST) -> bool:
    if isinstance(node, ast.ImportFrom):
        return node.module == "torch" and any(alias.name == "compile" for alias in node.names)
    # Any owner, for `import torch as t` and `model.compile()`.
    return isinstance(node, ast.Attribute) and node.attr == "compile" and ast.unparse(node.value) not in _NOT_PYTORCH
