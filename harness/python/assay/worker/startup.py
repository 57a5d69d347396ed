"""Makes the fork server a warm, single-threaded parent that is safe to fork."""

import contextlib
import gc
import os
import platform
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from assay.model.errors import UserError, summarise
from assay.protocol.messages import StartupSeconds, Versions


class Stopwatch:
    """The CPU time that each part of the start has taken."""

    def __init__(self) -> None:
        self._seconds = {"imports": 0.0, "warm_up": 0.0}

    @contextlib.contextmanager
    def timing(self, part: Literal["imports", "warm_up"]) -> Iterator[None]:
        started = time.process_time()
        yield
        self._seconds[part] += time.process_time() - started

    def read(self) -> StartupSeconds:
        return StartupSeconds(**self._seconds)


def import_pytorch(device: str, scratch: str) -> Versions:
    """`scratch` is where Inductor may write."""
    gc.disable()
    _set_environment(device, scratch)
    try:
        import torch
    except Exception as error:
        raise UserError(
            f"{sys.executable} cannot import PyTorch: {summarise(error)}",
            "Install PyTorch for that Python, or unset ASSAY_PYTHON and let a checkout's ./assay install one.",
        ) from error
    # libgomp deadlocks in a child once its parent has run a parallel region.
    torch.set_num_threads(1)
    _keep_threads_across_forks()
    if device == "cpu":
        # Autograd counts devices at its first use, and starts a thread for each. Later, a CUDA build
        # with no GPU would count the stand-ins that fake tensors register.
        torch.ones((), requires_grad=True).backward()
    return Versions(str(torch.__version__), platform.python_version())


def _keep_threads_across_forks() -> None:
    """LLVM's OpenMP starts anew in a child, with a thread for each core."""
    import torch

    threads = 1

    def note() -> None:
        nonlocal threads
        threads = torch.get_num_threads()

    def restore() -> None:
        if torch.get_num_threads() != threads:
            torch.set_num_threads(threads)

    os.register_at_fork(before=note, after_in_child=restore)


def freeze_objects() -> None:
    """A worker's collector then leaves them alone, and so does not copy their pages."""
    gc.freeze()
    gc.set_threshold(100_000, 20, 100)
    gc.enable()


def name_conda_prefix() -> None:
    """conda's PyTorch finds its headers by it."""
    if Path(sys.prefix, "conda-meta").is_dir():
        os.environ["CONDA_PREFIX"] = sys.prefix


def _set_environment(device: str, scratch: str) -> None:
    os.environ.update(TORCHINDUCTOR_CACHE_DIR=scratch, TORCHINDUCTOR_COMPILE_THREADS="1")
    # Threads that spin while they wait would take the cores from other workers.
    os.environ.update(OMP_WAIT_POLICY="passive", KMP_BLOCKTIME="0", OPENBLAS_NUM_THREADS="1")
    # sympy remembers 1,000 results of each function, which is too few for a worker with many tests.
    os.environ.setdefault("SYMPY_CACHE_SIZE", "20000")
    if device == "cpu":
        # With a GPU in sight, autograd starts threads and CUDA, and neither survives a fork.
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    name_conda_prefix()
