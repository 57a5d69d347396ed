"""Whose a Python file is, which decides how closely its use is followed."""

import importlib.machinery
import importlib.util
import os
import site
import sysconfig
from enum import Enum
from pathlib import Path
from types import FrameType


class Origin(Enum):
    NONE = "none"
    """It is no file, or the run has made it."""
    STANDARD = "standard"
    INSTALLED = "installed"
    HARNESS = "harness"
    PYTORCH = "pytorch"
    USER = "user"


FOLLOWED_BY_FUNCTION = Origin.PYTORCH, Origin.USER
"""The other files count as a whole."""


def absolute(file: str) -> str:
    """Quicker than `os.path.abspath`, as it tidies nothing."""
    return file if file.startswith("/") else os.path.abspath(file)


class Origins:
    def __init__(self, cache: str) -> None:
        self.site_folders = [*site.getsitepackages(), site.getusersitepackages()]
        # The path first, since a user's import hook may serve only its first caller.
        torch = importlib.machinery.PathFinder.find_spec("torch") or importlib.util.find_spec("torch")
        folders = [
            (str(Path(__file__).parents[1]), Origin.HARNESS),
            *((folder, Origin.PYTORCH) for folder in (torch and torch.submodule_search_locations) or ()),
            *((folder, Origin.INSTALLED) for folder in self.site_folders),
            (sysconfig.get_path("stdlib"), Origin.STANDARD),
        ]
        self._folders = [(os.path.join(folder, ""), origin) for folder, origin in folders]
        self._no_inputs = ("/proc/", "/sys/", os.path.join(cache, ""))
        self._made: set[str] = set()
        self._known: dict[str, Origin] = {}

    def of(self, file: str) -> Origin:
        """`file` is the `co_filename` of some code."""
        if (origin := self._known.get(file)) is None:
            if file.startswith("<frozen"):
                origin = Origin.STANDARD
            elif file.startswith("<"):
                origin = Origin.NONE
            else:
                origin = self.of_place(file)
                is_plain = origin is not Origin.USER and file.endswith(".py")
                if not is_plain and not (os.path.isfile(file) and self.is_input(absolute(file))):
                    origin = Origin.NONE
            self._known[file] = origin
        return origin

    def of_place(self, path: str) -> Origin:
        for folder, origin in self._folders:
            if path.startswith(folder):
                return origin
        return Origin.USER

    def first_outside_standard(self, frame: FrameType | None) -> str:
        """The file of the code that the standard library is working for."""
        while frame and self.of(frame.f_code.co_filename) is Origin.STANDARD:
            frame = frame.f_back
        return frame.f_code.co_filename if frame else ""

    def note_made(self, path: str) -> None:
        """This process makes that file or folder from nothing."""
        self._made.add(path)

    def is_input(self, path: str) -> bool:
        is_device = path.startswith("/dev/") and not path.startswith("/dev/shm/")
        if is_device or os.path.join(path, "").startswith(self._no_inputs):
            return False
        while path and path not in self._made:
            path = path.rpartition("/")[0]
        return not path
