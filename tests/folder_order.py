"""Checks that each folder uses only those above it. Run it in the project's top folder."""

import ast
import importlib.util
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

CPP_FOLDER = r"harness/\w+|reports|runner"
PACKAGE = Path("harness/python/assay")
# The package's own __init__.py is last: it gathers the public names.
PYTHON_ORDER = (
    *("model", "protocol", "pytorch", "inputs", "compare", "prove", "backends", "check", "sources", "shadow"),
    *("explain", "reduce", "fuzz", "cluster", "changes", "worker", "__init__"),
)


def faults(file: Path, user: str, uses: Iterator[tuple[int, str]], order: Sequence[str], source: str) -> Iterator[str]:
    """`uses` gives each line of the file that uses a folder, and `source` says where the order is written."""
    if user not in order:
        yield f"{file}: {user} has no place in the order of folders; give it one in {source}"
        return
    allowed = order[: order.index(user) + 1]
    for line, used in uses:
        if used not in allowed:
            yield f"{file}:{line}: {user} uses {used}, which is not above it in {source}"


def includes(file: Path) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if named := re.match(r'\s*#\s*include\s*["<](.+?)[">]', line):
            beside = file.parent / named[1]
            path = beside.resolve().relative_to(Path.cwd()).as_posix() if beside.is_file() else named[1]
            if folder := re.match(f"({CPP_FOLDER}|tests|bench)/", path):
                yield number, folder[1]


def cpp_faults() -> Iterator[str]:
    declared = re.sub("#.*", "", Path("CMakeLists.txt").read_text())
    order = re.findall(rf"\b(?:assay_library\(|add_subdirectory\(|add_executable\(.* )({CPP_FOLDER})\b", declared)
    for top in ("harness", "reports", "runner"):
        for file in sorted(Path(top).rglob("*.[ch]pp")):
            folder = "/".join(file.parts[:2]) if top == "harness" else top
            yield from faults(file, folder, includes(file), order, "CMakeLists.txt")


def imports(file: Path) -> Iterator[tuple[int, str]]:
    """Those inside functions too, and modules that are named to `import_module`."""
    package = ".".join(file.relative_to(PACKAGE.parent).parts[:-1])
    for node in ast.walk(ast.parse(file.read_text())):
        match node:
            case ast.Import(names=names):
                modules = [alias.name for alias in names]
            case ast.ImportFrom(module=module, names=names, level=level):
                parent = importlib.util.resolve_name("." * level + (module or ""), package)
                modules = [f"{parent}.{alias.name}" for alias in names]
            case ast.Call(func=function, args=[first, *_]) if ast.unparse(function).endswith("import_module"):
                modules = re.findall(r"^f?'([\w.]+)", ast.unparse(first))
            case _:
                continue
        for top, _, rest in (module.partition(".") for module in modules):
            if top == PACKAGE.name:
                part = rest.partition(".")[0]
                yield node.lineno, part if part in PYTHON_ORDER else "__init__"


def python_faults() -> Iterator[str]:
    for file in sorted(PACKAGE.rglob("*.py")):
        part = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        yield from faults(file, part, imports(file), PYTHON_ORDER, "tests/folder_order.py")


if __name__ == "__main__":
    sys.exit("\n".join([*cpp_faults(), *python_faults()]) or None)
