"""Cases that misbehave, between cases that do not."""

import ctypes
import os
import subprocess
import sys
import time
import unittest
from pathlib import Path

import torch

from assay import case

SCRATCH = Path(os.environ.get("HOSTILE_SCRATCH", "."))


def doing(name, action=lambda: None, **options):
    def inputs(n, dtype):
        action()
        return (torch.randn(n),)

    def subject(x):
        assert x.dtype == torch.float32
        return x.sin() + 1

    case(inputs, name=name, **options)(subject)


def flood():
    while True:
        sys.stdout.write("x" * 100_000)


def fail_once():
    if not (SCRATCH / "failed").exists():
        (SCRATCH / "failed").touch()
        os.abort()


def leave_a_process():
    stray = subprocess.Popen(["sleep", "300"], start_new_session=True)
    (SCRATCH / "stray").write_text(str(stray.pid))


def skip():
    raise unittest.SkipTest("not today")


doing("sound_first")
doing("segfaults", lambda: ctypes.string_at(0))
doing("aborts", os.abort)
doing("exits", lambda: os._exit(0))
doing("calls_exit", lambda: sys.exit(3))
doing("sound_between")
doing("hangs", lambda: time.sleep(600))
doing("floods", flood)
doing("raises", lambda: 1 / 0)
doing("fails_once", fail_once)
doing("leaves_a_process", leave_a_process)
doing("prints", lambda: print("said by the case"))
doing("skips", skip)
doing("unmet_need", needs=("a_module_that_is_not_there",))
doing("unknown_setting", config={"cpp.simdlne": 1})
doing("raises_nothing", raises=IndexError)
doing("changes_default_dtype", lambda: torch.set_default_dtype(torch.float64))
doing("patches_torch", lambda: setattr(torch, "randn", lambda n: torch.ones(n, dtype=torch.int8)))
doing("odd/name 'é' " + "long" * 80)
doing("sound_last")
