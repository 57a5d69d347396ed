"""Checks that each folder uses only those above it. Run it in the project's top folder."""

import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

CPP_FOLDER = r"harness/\w+|reports|runner"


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


if __name__ == "__main__":
    sys.exit("\n".join(cpp_faults()) or None)
