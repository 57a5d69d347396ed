"""Picks the Python that is to be Dask's client. Called in the fork server."""

import importlib.util
import os
import shutil
import sys
from pathlib import Path

from assay.model.errors import UserError
from assay.protocol.messages import DaskPython
from assay.sources.suites import packages


def find(home: str) -> DaskPython | None:
    """The `python`, and the `path` that it needs beyond its own; or None if Dask has to be installed.

    A client should match its cluster, so a Dask of the user's comes before one of ours.
    """
    if named := os.environ.get("ASSAY_DASK_PYTHON"):
        if not (python := shutil.which(named)):
            raise UserError(
                f"ASSAY_DASK_PYTHON names {named!r}, which is not a program",
                "Point it at a Python that has `distributed`, or unset it.",
            )
        return DaskPython(os.path.abspath(python), [])
    if importlib.util.find_spec("distributed"):
        return DaskPython(sys.executable, [])
    if python := _python_of_dask_command():
        return DaskPython(python, [])
    return None if packages.missing("dask", home) else install(home)


def install(home: str) -> DaskPython:
    known = len(sys.path)
    packages.install("dask", home)
    return DaskPython(sys.executable, sys.path[known:])


def _python_of_dask_command() -> str | None:
    """That of the environment whose `dask` is on PATH."""
    command = shutil.which("dask")
    if not command:
        return None
    folder = Path(command).resolve().parent
    has_distributed = any(folder.parent.glob("lib/python*/site-packages/distributed"))
    return shutil.which("python", path=folder) if has_distributed else None
