"""Keeps what one test does to stdout and stderr from the tests that follow it in the same process."""

import contextlib
import io
import os
import sys
from collections.abc import Iterator


@contextlib.contextmanager
def streams_restored() -> Iterator[None]:
    with _restored("stdout", 1), _restored("stderr", 2):
        yield


@contextlib.contextmanager
def _restored(name: str, descriptor: int) -> Iterator[None]:
    stream, saved = getattr(sys, name), os.dup(descriptor)
    try:
        yield
    finally:
        # First, since a stream that is dropped may close the descriptor.
        setattr(sys, name, stream)
        os.dup2(saved, descriptor)
        os.close(saved)
        try:
            stream.write("")
        except ValueError:  # It is closed or detached.
            file = io.FileIO(descriptor, "w", closefd=False)
            stream = io.TextIOWrapper(file, "utf-8", "backslashreplace", write_through=True)
            setattr(sys, name, stream)
            setattr(sys, f"__{name}__", stream)
