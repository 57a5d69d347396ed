"""Tells a plain script and a file of pytest's from a file of cases and from a helper, without running any."""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

from assay.protocol.messages import Runner

# Other modules that have a `compile`.
_NOT_PYTORCH = {"re", "regex", "builtins", "py_compile", "re2"}
_COMPILING = {"compile", "aoti_compile_and_package"}
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def runner_of(file: str) -> Runner:
    path = Path(file)
    nodes = _nodes(path)
    if not nodes or _is_for_workers(nodes):
        return Runner.WORKER
    if path.name == "conftest.py" or _has_pytests_tests(path, nodes):
        return Runner.PYTEST
    if any(map(_is_test_class, nodes)):
        return Runner.WORKER
    own_and_imported = list(_with_neighbours(path, path.parent, set()))
    if "assay" in _imports(own_and_imported):
        return Runner.WORKER
    is_pytests = _lies_among_pytests_files(path)
    if any(map(_names_compile, nodes if is_pytests else own_and_imported)):
        return Runner.SCRIPT
    return Runner.PYTEST if is_pytests else Runner.WORKER


def only_serves_pytest(file: str) -> bool:
    """For a file of pytest's: whether it is a conftest.py or a helper."""
    path = Path(file)
    return path.name == "conftest.py" or not (_is_named_for_pytest(path) or _has_pytests_tests(path, _nodes(path)))


def is_imported_by_neighbour(file: str) -> bool:
    path = Path(file)
    return any(path.stem in imported_modules(other) for other in path.parent.glob("*.py") if other != path)


def imported_modules(path: Path) -> set[str]:
    """The top-level modules that a file imports, anywhere in it."""
    return _imports(_nodes(path))


def compiles_itself(file: str) -> bool:
    nodes = _nodes(Path(file))
    return "torch" in _imports(nodes) and any(map(_names_compile, nodes))


def starts_processes(file: str) -> bool:
    modules = _dotted_imports(_nodes(Path(file)))
    return any(part in ("multiprocessing", "subprocess", "concurrent") for name in modules for part in name.split("."))


def _nodes(path: Path) -> list[ast.AST]:
    """The module first. Empty for a file that cannot be parsed: importing it says why."""
    try:
        return list(ast.walk(ast.parse(path.read_bytes())))
    except (OSError, SyntaxError, ValueError, RecursionError):
        return []


def _with_neighbours(path: Path, root: Path, seen: set[Path]) -> Iterator[ast.AST]:
    if path not in seen:
        seen.add(path)
        nodes = _nodes(path)
        yield from nodes
        for name in _dotted_imports(nodes):
            if name.partition(".")[0] not in sys.stdlib_module_names:
                stem = root.joinpath(*name.split("."))
                for neighbour in (stem.with_suffix(".py"), stem / "__init__.py"):
                    yield from _with_neighbours(neighbour, root, seen)


def _dotted_imports(nodes: list[ast.AST]) -> set[str]:
    """With what is taken from a module, as that may be a module too."""
    modules = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module:
            modules |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return modules


def _imports(nodes: list[ast.AST]) -> set[str]:
    return {module.partition(".")[0] for module in _dotted_imports(nodes)}


def _is_for_workers(nodes: list[ast.AST]) -> bool:
    """Whether it has cases, or test classes in the style of Inductor's own."""
    called = {ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)}
    return "assay" in _imports(nodes) or "self.common" in called or any(c.endswith("copy_tests") for c in called)


def _is_test_class(node: ast.AST) -> bool:
    """A module with a `test_step` is none, and neither is a `string.Template`."""
    if not isinstance(node, ast.ClassDef):
        return False
    bases = [ast.unparse(base) for base in node.bases]
    if any(base.endswith(("TestCase", "Template")) and base not in ("string.Template", "Template") for base in bases):
        return True
    methods = {item.name for item in node.body if isinstance(item, ast.FunctionDef)}
    is_model = "forward" in methods or any(base.endswith("Module") for base in bases)
    return any(name.startswith("test_") for name in methods) and not is_model


def _is_named_for_pytest(path: Path) -> bool:
    return path.stem.startswith("test_") or path.stem.endswith("_test")


def _lies_among_pytests_files(path: Path) -> bool:
    return path.with_name("conftest.py").exists()


def _has_pytests_tests(path: Path, nodes: list[ast.AST]) -> bool:
    """A file that calls its own test functions is a script, and one with only unittest's classes is unittest's."""
    if not nodes or not (_is_named_for_pytest(path) or "pytest" in _imports(nodes)):
        return False
    body: list[ast.stmt] = nodes[0].body  # type: ignore[attr-defined]
    functions = {node.name for node in body if isinstance(node, _FUNCTIONS) and node.name.startswith("test")}
    at_top = [part for node in body if not isinstance(node, (*_FUNCTIONS, ast.ClassDef)) for part in ast.walk(node)]
    if any(isinstance(part, ast.Call) and ast.unparse(part.func) in functions for part in at_top):
        return "pytest" in _imports(nodes)
    classes = [node for node in body if isinstance(node, ast.ClassDef) and node.name.startswith("Test")]
    return bool(functions) or not all(map(_leans_on_unittest, classes))


def _leans_on_unittest(node: ast.ClassDef) -> bool:
    used = (ast.unparse(part) for part in ast.walk(node) if isinstance(part, ast.Attribute))
    is_derived = any(ast.unparse(base).endswith(("TestCase", "Template")) for base in node.bases)
    return is_derived or any(name.startswith("self.assert") for name in used)


def _names_compile(node: ast.AST) -> bool:
    if isinstance(node, ast.ImportFrom):
        return (node.module or "").startswith("torch") and any(alias.name in _COMPILING for alias in node.names)
    # Any owner, for `import torch as t` and `model.compile()`.
    return isinstance(node, ast.Attribute) and node.attr in _COMPILING and ast.unparse(node.value) not in _NOT_PYTORCH
