"""Keeps what eager does beside a compiled call from reaching files, sockets and other programs.

Printing, logging and writing to a new file are swallowed. Any other way out ends the eager run, and the call
is listed as not compared.
"""

import builtins
import contextlib
import io
import logging
import os
import socket
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any, NoReturn

from assay.pytorch import interception, surroundings
from assay.pytorch.patches import Patches

_CHANGES_FILES = ("remove", "rename", "rmdir", "mkdir", "link", "symlink", "truncate", "chmod", "chown", "utime")
_STARTS_PROGRAMS = ("system", "fork", "forkpty", "exec", "posix_spawn", "kill", "killpg")
_EVENTS = {f"os.{name}": "it changes files" for name in _CHANGES_FILES} | {"sqlite3.connect": "it opens a database"}
_EVENTS |= {f"os.{name}": "it starts or signals a program" for name in _STARTS_PROGRAMS}
_EVENTS |= {"subprocess.Popen": "it starts or signals a program", "builtins.input": "it reads from the terminal"}
_EVENTS |= {f"socket.{name}": "it uses the network" for name in ("connect", "bind", "sendto", "sendmsg")}
_EVENTS |= {"builtins.breakpoint": "it starts a debugger"}
_HARMLESS = {"fileno", "flush", "isatty", "tell", "readable", "writable", "seekable"}
# The clock of files is coarser than that of `time`.
_TICK = 0.02


class Unrepeatable(BaseException):
    """Eager cannot repeat the call. No `except Exception` of the program may hide that."""


def _refuse(why: str) -> NoReturn:
    raise Unrepeatable(why)


def _refuse_collective() -> NoReturn:
    _refuse("it communicates with other ranks")


class Confinement:
    """One serves a whole process, as an audit hook cannot be removed."""

    def __init__(self, writable: str = "") -> None:
        """Files in the folder `writable` may be changed."""
        self._writable = writable and os.path.realpath(writable) + os.sep
        self._thread = 0
        self._since = 0.0
        self._is_hooked = False

    def _applies(self) -> bool:
        return threading.get_ident() == self._thread

    def _may_change(self, *paths: Any) -> bool:
        named = [os.fsdecode(path) for path in paths if isinstance(path, str | bytes | os.PathLike)]
        return bool(self._writable and named) and all(os.path.realpath(p).startswith(self._writable) for p in named)

    @contextlib.contextmanager
    def around_eager(self, call_began: float, watch_open_files: bool) -> Iterator[None]:
        """Other threads go on as they were.

        Args:
            watch_open_files: for a process whose descriptors are the program's own. It is slow.
        """
        if not self._is_hooked:
            self._is_hooked = True
            sys.addaudithook(interception.unseen_by_dynamo(self._audit))
        with Patches() as patches:
            self._swallow_output(patches)
            surroundings.confine_pytorch(patches, self._applies, _refuse_collective)
            patches.enter_context(surroundings.refusing_collectives(_refuse_collective))
            if watch_open_files:
                self._watch_open_files(patches)
            self._thread, self._since = threading.get_ident(), call_began - _TICK
            try:
                yield
            finally:
                self._thread = 0

    def _swallow_output(self, patches: Patches) -> None:
        real_open, real_sleep, handle = builtins.open, time.sleep, logging.Logger.handle

        def open_elsewhere(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
            is_new = not isinstance(file, int) and "+" not in mode and set(mode) & set("wax")
            if self._applies() and is_new and not self._may_change(file):
                file, mode = os.devnull, mode.replace("x", "w")
            return real_open(file, mode, *args, **kwargs)

        patches.set(builtins, "open", open_elsewhere)
        patches.set(io, "open", open_elsewhere)
        patches.set(time, "sleep", lambda seconds: real_sleep(0 if self._applies() else seconds))
        patches.set(logging.Logger, "handle", lambda logger, record: self._applies() or handle(logger, record))
        for name in ("stdout", "stderr"):
            patches.set(sys, name, _Muted(getattr(sys, name), self))

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._thread or not self._applies():
            return
        if event == "open" or event in _EVENTS:
            path = (
                os.fsdecode(arguments[0]) if arguments and isinstance(arguments[0], str | bytes | os.PathLike) else ""
            )
            if "__pycache__" in path or path == os.devnull or (event == "os.mkdir" and os.path.isdir(path)):
                return
            if event == "open" and self._may_change(path):
                return
            if event.removeprefix("os.") in _CHANGES_FILES and self._may_change(*arguments):
                return
            if event != "open":
                _refuse(_EVENTS[event])
            if path and arguments[2] & (os.O_WRONLY | os.O_RDWR):
                _refuse("it changes files")
            if path and not path.endswith(".py") and os.path.isfile(path) and os.stat(path).st_mtime >= self._since:
                _refuse("it reads a file that has changed since the call began")

    def _watch_open_files(self, patches: Patches) -> None:
        known = {int(name) for name in os.listdir("/proc/self/fd") if os.path.exists(f"/proc/self/fd/{name}")}

        def watch(_frame: Any, event: str, function: Any) -> None:
            if event != "c_call" or not self._applies():
                return
            owner = getattr(function, "__self__", None)
            if isinstance(owner, io.IOBase | socket.SocketType) and function.__name__ not in _HARMLESS:
                with contextlib.suppress(OSError, ValueError):
                    if owner.fileno() in known:
                        _refuse("it uses a file or socket that the program has open")
            elif function is os.write or function is os.read:
                _refuse("it uses a file or socket that the program has open")

        patches.callback(sys.setprofile, sys.getprofile())
        sys.setprofile(watch)


class _Muted:
    """A stream to which eager's thread writes nothing."""

    def __init__(self, stream: Any, confinement: Confinement) -> None:
        self._stream = stream
        self._confinement = confinement

    def write(self, text: str) -> Any:
        return len(text) if self._confinement._applies() else self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
