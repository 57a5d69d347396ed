"""The errors that the harness tells apart, and how an exception is put into words."""

import contextlib
import errno
import os
import traceback
from collections.abc import Iterator
from pathlib import Path

_PACKAGE = str(Path(__file__).parents[1])


class UserError(Exception):
    """A wrong call, bad input or a broken environment: it ends the command with status 2."""

    def __init__(self, cause: str, hint: str = "") -> None:
        super().__init__(cause)
        self.hint = hint


class CaseError(Exception):
    """The case itself is wrong. What it raised, if anything, is the `__cause__`."""

    def __init__(self, message: str, size: str = "") -> None:
        super().__init__(message)
        self.size = size


class OutOfMemory(CaseError):
    """assay's own copies or comparisons did not fit, which says nothing about PyTorch."""


class NeedsCompile(Exception):
    """A call fits none of the graphs that are there, and is not worth another."""


class KernelUnavailable(BaseException):
    """A kernel cannot run, for a reason that is already reported. No `except Exception` may hide it."""


def is_out_of_memory(error: BaseException) -> bool:
    """PyTorch's allocator for the CPU raises a plain RuntimeError, with the system's text for the error."""
    is_typed = isinstance(error, MemoryError | OutOfMemory) or type(error).__name__ == "OutOfMemoryError"
    return is_typed or (isinstance(error, RuntimeError) and os.strerror(errno.ENOMEM) in str(error))


@contextlib.contextmanager
def own_work(activity: str) -> Iterator[None]:
    """Turns a lack of memory into `OutOfMemory`."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if is_out_of_memory(error):
            raise OutOfMemory(f"assay itself ran out of memory while {activity}; use smaller inputs") from error
        raise


def summarise(error: BaseException) -> str:
    """One line: the type and the start of the message."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    # A first line such as "backend='inductor' raised:" only announces the second.
    text = " ".join(lines[: 2 if lines and lines[0].endswith(":") else 1])[:400]
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def format_traceback(error: BaseException) -> str:
    """The traceback without the frames of the harness and of `import` that lead to the case."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith((_PACKAGE, "<frozen")):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames or error.__traceback__))[-16000:]
