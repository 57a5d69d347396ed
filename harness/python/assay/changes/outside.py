"""Notices what a process takes from outside Python's code: files, folders, libraries and other programs."""

import glob
import inspect
import os
import re
import sys
from collections.abc import Callable, Sequence
from enum import Enum
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

import assay_native
from assay.changes.origins import FOLLOWED_BY_FUNCTION, Origin, Origins, absolute


class Use(Enum):
    FILE = "file"
    FOLDER = "folder"
    PRESENT = "present"
    ABSENT = "absent"
    UNSEEN = "unseen"
    """It comes with a reason, in the place of a path."""


Item = tuple[str, int | Use]
"""A path, with the first line of a function in it, 0 for its top level, or another use of it."""

_STARTS = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn"}
_UNSEEN = {"os.fork": "it forks", "os.forkpty": "it forks", "socket.connect": "it uses the network"}
_UNSEEN |= {"pdb.Pdb": "it stopped in the debugger"}
_READS = {"exec", "open", "os.listdir", "os.scandir", "sqlite3.connect"}
AUDIT_EVENTS = {*_STARTS, *_UNSEEN, *_READS, "os.mkdir", "os.rename"}
_PATH_TYPES = str, Path

# These start compilers, the prover and the kernel runner, which the assay command accounts for.
_BUILDS = re.compile(r"/(torch/_inductor|torch/_dynamo|triton|assay/backends|assay/prove)/")


class Outside:
    def __init__(self, origins: Origins, note: Callable[[Item], None], keep: Callable[[Item], None]) -> None:
        """`note` is for what the current test uses, and `keep` for what stays in the process."""
        self._origins = origins
        self._note = note
        self._keep = keep
        self._libraries: set[bytes] = set()

    def note_start(self) -> None:
        """What Python has read before anybody listened."""
        for name, module in list(sys.modules.items()):
            if isinstance(file := getattr(module, "__file__", None), str) and os.path.isfile(file):
                self._keep((os.path.abspath(file), Use.FILE))
            if "." not in name:
                self.find_spec(name, None)
        for name in ("sitecustomize", "usercustomize"):
            self.find_spec(name, None)
        self._keep((sys.executable, Use.FILE))
        for folder in self._origins.site_folders:
            self._keep((folder, Use.FOLDER if os.path.isdir(folder) else Use.ABSENT))
            for file in glob.glob(os.path.join(glob.escape(folder), "*.pth")):
                self._keep((file, Use.FILE))

    def note_libraries(self) -> None:
        """By the names that they were loaded under, so that a link which leads elsewhere is a change."""
        names = set(assay_native.loaded_libraries())
        for name in names - self._libraries:
            if (path := self._input(name)) and b"/" in name:
                self._keep((path, Use.FILE))
        self._libraries = names

    def find_spec(self, name: str, path: Sequence[str] | None, _target: object = None) -> None:
        """As the first of `sys.meta_path`, this hears where a new file would change what is imported."""
        for folder in sys.path if path is None else path:
            if isinstance(folder, str) and self._origins.of_place(folder + "/") is Origin.USER:
                stem = os.path.join(folder, name.rpartition(".")[2])
                for candidate in filter(None, map(self._input, (stem, stem + ".py"))):
                    self._keep((candidate, Use.PRESENT if os.access(candidate, os.F_OK) else Use.ABSENT))

    def invalidate_caches(self) -> None:
        pass

    def on_audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        # An import raises these two for each module.
        if event == "exec":
            self._on_exec(arguments[0])
            return
        if event == "open" and type(arguments[0]) is str and "/__pycache__/" in arguments[0]:
            return
        caller = sys._getframe().f_back
        if event == "open":
            self._on_open(arguments[0], arguments[2], caller)
        elif event in ("os.listdir", "os.scandir"):
            # `find_spec` tells better what an import looks for.
            if not (caller and "importlib" in caller.f_code.co_filename):
                self._on_listing(arguments[0] or ".")
        elif event == "sqlite3.connect":
            self._on_read(arguments[0], caller)
        elif event in ("os.mkdir", "os.rename"):
            if (path := self._input(arguments[event == "os.rename"])) and not os.access(path, os.F_OK):
                self._origins.note_made(path)
        elif event == "os.fork" and caller and "/assay/prove/" in caller.f_code.co_filename:
            pass  # It only calls a kernel.
        elif event in _UNSEEN:
            self._note((_UNSEEN[event], Use.UNSEEN))
        elif not _BUILDS.search(self._origins.first_outside_standard(caller)):
            self._note(("it starts a program", Use.UNSEEN))

    def spies(self) -> dict[CodeType, Callable[[FrameType], None]]:
        """For functions that raise no audit event: what to do as each starts."""

        def on_question(frame: FrameType) -> None:
            self._on_read(frame.f_locals[frame.f_code.co_varnames[0]], frame)

        asking = os.path.exists, os.path.isfile, os.path.isdir, os.path.getsize, os.path.getmtime, Path.stat
        spies = {function.__code__: on_question for function in asking if hasattr(function, "__code__")}
        return {**spies, inspect.findsource.__code__: self._on_source}

    def _on_exec(self, code: object) -> None:
        if isinstance(code, CodeType) and not code.co_filename.startswith("<"):
            origin = self._origins.of(code.co_filename)
            if origin is not Origin.NONE:
                self._keep((absolute(code.co_filename), 0 if origin in FOLLOWED_BY_FUNCTION else Use.FILE))

    def _on_open(self, name: object, flags: int, caller: FrameType | None) -> None:
        if flags & (os.O_TRUNC | os.O_EXCL):
            if path := self._input(name):
                self._origins.note_made(path)
        elif flags & os.O_ACCMODE != os.O_WRONLY:
            self._on_read(name, caller)

    def _on_read(self, name: object, caller: FrameType | None) -> None:
        """A file whose existence was asked for may be read by native code next, so that counts as reading it."""
        text = str(name) if isinstance(name, _PATH_TYPES) else ""
        if "/__pycache__" in text or (text.endswith(".py") and not self._is_read_as_data(caller)):
            return
        if not (path := self._input(name)):
            return
        if os.path.isfile(path):
            self._note((path, Use.FILE))
        else:
            self._note((path, Use.PRESENT if os.path.exists(path) else Use.ABSENT))

    def _is_read_as_data(self, frame: FrameType | None) -> bool:
        """Python files are also read for imports and tracebacks, and by the harness to see what they are."""
        while frame and self._origins.of(file := frame.f_code.co_filename) is Origin.STANDARD:
            if "importlib._bootstrap" in file or file.endswith(("/linecache.py", "/inspect.py")):
                return False
            frame = frame.f_back
        return frame is not None and self._origins.of(frame.f_code.co_filename) is not Origin.HARNESS

    def _on_listing(self, name: object) -> None:
        if path := self._input(name):
            self._note((path, Use.FOLDER if os.path.isdir(path) else Use.ABSENT))

    def _on_source(self, frame: FrameType) -> None:
        """Triton and TorchScript compile a function's text, and never call it."""
        if self._origins.of(self._origins.first_outside_standard(frame)) is Origin.HARNESS:
            return
        try:
            file = inspect.getfile(frame.f_locals["object"])
        except (TypeError, OSError):
            return
        if self._origins.of(file) in FOLLOWED_BY_FUNCTION:
            self._note((os.path.abspath(file), Use.FILE))

    def _input(self, name: object) -> str:
        """The absolute path, or "" if that is no input of the run."""
        if not isinstance(name, str | bytes | os.PathLike):
            return ""
        try:
            path = os.path.abspath(os.fsdecode(name))
        except (OSError, TypeError):  # The working directory is gone, or the call is about to fail as well.
            return ""
        return path if "\0" not in path and self._origins.is_input(path) else ""
