"""A PyTorch that may be edited, made of links to the installed one, which is never written to."""

import ast
import contextlib
import importlib.util
import os
from collections.abc import Iterable, Iterator
from pathlib import Path


class Overlay:
    def __init__(self, folder: Path, editable: Iterable[str], installed: Path | None = None) -> None:
        """The `editable` files, named from the top of the package, are copies. By default it is this Python's."""
        if installed is None:
            spec = importlib.util.find_spec("torch")
            assert spec and spec.origin
            installed = Path(spec.origin).parent
        self.package = folder / "torch"
        folder.mkdir(parents=True)
        self.package.symlink_to(installed)
        for name in editable:
            path = self.package
            for part in Path(name).parts:
                _make_own_folder(path)
                path /= part
            content = path.read_bytes()
            path.unlink()
            path.write_bytes(content)
        self.variables = {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))}

    def read(self, name: str) -> str:
        return (self.package / name).read_text()

    @contextlib.contextmanager
    def edited(self, name: str, text: str) -> Iterator[None]:
        file = self.package / name
        assert file.resolve().is_relative_to(self.package.resolve()) and not self.package.is_symlink()
        original = file.read_text()
        file.write_text(text)
        try:
            yield
        finally:
            file.write_text(original)


def _make_own_folder(path: Path) -> None:
    if not path.is_symlink():
        return
    target = path.readlink()
    path.unlink()
    path.mkdir()
    for entry in target.iterdir():
        if entry.name != "__pycache__":
            (path / entry.name).symlink_to(entry)


def functions_in(source: str) -> dict[str, ast.FunctionDef]:
    """Those at the top level and in its classes, by their qualified names."""
    found: dict[str, ast.FunctionDef] = {}
    for node in ast.parse(source).body:
        prefix, members = (node.name + ".", node.body) if isinstance(node, ast.ClassDef) else ("", [node])
        found |= {prefix + member.name: member for member in members if isinstance(member, ast.FunctionDef)}
    return found


def first_line(node: ast.stmt) -> int:
    parts: list[ast.stmt | ast.expr] = [node, *getattr(node, "decorator_list", ())]
    return min(part.lineno for part in parts)


def with_statement(source: str, function: ast.FunctionDef, statement: str) -> str:
    """The source with a line added at the start of the function, after its docstring."""
    first = function.body[1 if ast.get_docstring(function) and len(function.body) > 1 else 0]
    lines = source.splitlines(keepends=True)
    lines.insert(first_line(first) - 1, f"{' ' * first.col_offset}{statement}\n")
    return "".join(lines)
