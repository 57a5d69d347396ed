"""Runs one task of tests on a Dask worker.

This file is uploaded on its own, so a worker needs neither the package nor the client's version of Python.
"""

import ctypes
import io
import os
import re
import shutil
import signal
import subprocess
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from distributed import get_worker

_PR_SET_PDEATHSIG = 1


def run(order: dict[str, Any], task: dict[str, Any], bundle: bytes) -> dict[str, Any]:
    """Returns the `worker`, and either the run's folder as an `archive` or the `error` that stopped it.

    Raises where another try may help.
    """
    worker = get_worker()
    found = _find_assay(order)
    if not found:
        return {
            "worker": worker.address,
            "error": f"there is no assay: {order['program']} does not exist there, and none is on PATH\n"
            "  Install assay on each worker, or name it in ASSAY_WORKER_COMMAND in the worker's environment.",
        }
    program, environment = found
    with tempfile.TemporaryDirectory(prefix="assay-", dir=worker.local_directory) as name:
        scratch = Path(name).resolve()
        # The client's file system in small, so that relative paths mean what they mean there.
        root = str(scratch / "root")
        zipfile.ZipFile(io.BytesIO(bundle)).extractall(root)
        os.makedirs(root + order["cwd"], exist_ok=True)
        (scratch / "tests.jsonl").write_text(task["tests"], encoding="utf-8")
        # The client has applied its defaults, and the worker's have no say.
        (scratch / "assay.toml").touch()
        environment["ASSAY_CONFIG"] = str(scratch / "assay.toml")
        tables = [f"--expectations={root}{table}" for table in order["tables"]] or ["--expectations=none"]
        words = [program, "run", *(root + file for file in task["files"]), *task["suites"], *tables]
        words += [*order["options"], "--jobs=1", f"--only={scratch}/tests.jsonl", f"--out={scratch}/out"]
        status, complaint = _run_while_wanted(words, root + order["cwd"], environment)
        if status in (0, 1):
            return {"worker": worker.address, "archive": _pack(scratch / "out", root)}
        if status == 2:
            return {"worker": worker.address, "error": complaint.replace(root, "").rpartition("assay: error: ")[2]}
        raise RuntimeError(f"assay ended with status {status} on the worker {worker.address}\n{complaint}")


def _find_assay(order: dict[str, Any]) -> tuple[str, dict[str, str]] | None:
    # The client's settings are the only ones: Dask's nanny, for one, sets numbers of threads for its own sake.
    replaced = re.compile(f"MALLOC_TRIM_THRESHOLD_|{order['setting_names']}")
    environment = {name: value for name, value in os.environ.items() if not replaced.fullmatch(name)}
    environment |= order["settings"]
    named = os.environ.get("ASSAY_WORKER_COMMAND")
    if not named and shutil.which(order["program"]):
        # The same installation, as on one machine or under a shared home: so the same places too.
        return order["program"], order["places"] | environment
    program = shutil.which(named or "assay")
    return (os.path.abspath(program), environment) if program else None


def _run_while_wanted(words: list[str], folder: str, environment: dict[str, str]) -> tuple[int, str]:
    """Returns the exit status and the end of stderr. The process ends with the worker, and with the client."""
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    prctl = ctypes.CDLL(None).prctl
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            words,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL)),
        ) as process,
    ):
        while process.returncode is None:
            try:
                process.wait(0.5)
            except subprocess.TimeoutExpired:
                # Dask cannot stop a thread, so it only marks the task.
                if task.state == "cancelled":
                    process.terminate()
        errors.seek(0)
        return process.returncode, errors.read()[-4000:].decode(errors="replace").strip()


def _pack(out: Path, root: str) -> bytes:
    """Each path in the files becomes the client's again."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in out.rglob("*"):
            name = file.relative_to(out)
            if file.is_file() and name.parts[0] != "report":
                archive.writestr(str(name), file.read_bytes().replace(os.fsencode(root), b""))
    return packed.getvalue()
