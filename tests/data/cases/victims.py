"""Cases whose processes are killed. They keep their notes in $VICTIMS_SCRATCH."""

import os
import signal
import subprocess
from pathlib import Path

import torch

from assay import case

SCRATCH = Path(os.environ["VICTIMS_SCRATCH"])


def doing(name, action=lambda: None, subject=lambda x: x + 1):
    def inputs(n, dtype):
        action()
        return (torch.randn(n),)

    case(inputs, name=name)(subject)


def kill_once(name, process):
    if not (SCRATCH / name).exists():
        (SCRATCH / name).touch()
        os.kill(process(), signal.SIGKILL)


def eat_memory():
    """It stops at 2 GiB, so that the machine is safe where the limit fails."""
    return [b"x" * 2**24 for _ in range(128)]


def leave_a_process():
    if not (SCRATCH / "stray").exists():
        (SCRATCH / "stray").write_text(str(subprocess.Popen(["sleep", "600"], start_new_session=True).pid))


doing("bystander")
doing("eats_memory", eat_memory)
doing("worker_is_killed", lambda: kill_once("worker", os.getpid))
doing("host_is_killed", lambda: kill_once("host", os.getppid))
# tests/data/mortal_compiler.sh knows these kernels by their constants.
doing("compiler_is_killed", subject=lambda x: x + 71001)
doing("compiler_stalls", leave_a_process, lambda x: x + 71002)
doing("'$(touch hit)' \"`touch hit`\"; é")
