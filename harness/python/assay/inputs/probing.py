"""Tries eager at a shape that assay has made up, where that might end the process."""

import os
import re
import resource
from collections.abc import Callable

# ATen's private operators, and those of other libraries, often trust their caller to have checked the sizes.
_TRUSTING_OPERATOR = re.compile(r"= torch\.ops\.(?!aten\.[a-z]|inductor\.|prims\.)")


def calls_trusting_operator(graph: str) -> bool:
    return bool(_TRUSTING_OPERATOR.search(graph))


def survives(action: Callable[[], object]) -> bool:
    """Whether a fork gets through it without a signal. An exception is no death."""
    if len(os.listdir("/proc/self/task")) > 1:
        return True  # A fork could wait for ever on a thread that it lacks.
    if not (child := os.fork()):
        try:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            action()
        finally:
            os._exit(0)
    return not os.WIFSIGNALED(os.waitpid(child, 0)[1])
