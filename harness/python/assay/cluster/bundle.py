"""Finds the files that a run needs on a worker, and packs them under their absolute paths."""

import io
import os
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from assay.model.errors import UserError
from assay.sources.script_file import imported_modules

_MOST_BYTES = 64 * 2**20


def needed_files(case_files: Iterable[str], folders: Iterable[str], out: str) -> set[Path]:
    """The case files, the modules beside them that they import, and all that the named folders hold."""
    found: set[Path] = set()
    for file in map(Path, case_files):
        _follow_imports(file, file.parent, found)
    for folder in folders:
        found.update(_files_below(Path(folder), Path(out)))
    return found


def pack(files: Iterable[Path]) -> bytes:
    sizes = {file: file.stat().st_size for file in sorted(files)}
    if sum(sizes.values()) > _MOST_BYTES:
        raise UserError(
            f"the files to send to the workers have more than {_MOST_BYTES // 2**20} MiB; "
            f"the largest is {max(sizes, key=sizes.__getitem__)}",
            "Name the case files instead of their folder, or move the large files out of it.",
        )
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sizes:
            archive.writestr(str(file.relative_to(file.anchor)), file.read_bytes())
    return packed.getvalue()


def _follow_imports(file: Path, folder: Path, found: set[Path]) -> None:
    if file in found or not file.is_file():
        return
    found.add(file)
    for name in imported_modules(file):
        # A package goes as a whole, which covers its relative imports.
        for module in (folder / f"{name}.py", *(folder / name).rglob("*.py")):
            _follow_imports(module, folder, found)


def _files_below(top: Path, out: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(top):
        here = Path(folder)
        is_run_or_environment = here == out or {"results.jsonl", "pyvenv.cfg"} & set(names)
        if is_run_or_environment and here != top:
            subfolders.clear()
            continue
        subfolders[:] = [name for name in subfolders if not name.startswith(".") and name != "__pycache__"]
        yield from (here / name for name in names if not name.startswith(".") and (here / name).is_file())
