"""Notes what a file looks at while it is imported, since that may decide which tests it defines."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from assay.pytorch.patches import Patches

_COMPILER = ("torch._inductor", "torch._dynamo")


@dataclass
class Dependencies:
    paths: set[str] = field(default_factory=set)
    """Files and folders, some of which may not exist."""
    variables: set[str] = field(default_factory=set)
    is_complete: bool = True
    """False once it has done what cannot be watched, such as start a program."""

    def add_path(self, path: object) -> None:
        if isinstance(path, str | bytes | os.PathLike):
            self.paths.add(text := os.fsdecode(path))
            self.is_complete &= os.path.isabs(text)  # The next command may start in another folder.


@contextlib.contextmanager
def watching() -> Iterator[Dependencies]:
    """For a process that ends soon, since an audit hook cannot be removed."""
    found, known, is_watching = Dependencies(), set(sys.modules), True
    named: set[str] = set()

    def audit(event: str, args: tuple[Any, ...]) -> None:
        if not is_watching:
            return
        if event in ("os.listdir", "os.scandir") or (event == "open" and not args[2] & os.O_CREAT):
            if not sys._getframe(1).f_code.co_filename.startswith("<frozen importlib"):
                found.add_path("." if args[0] is None else args[0])
        elif event == "exec":
            named.update(_parts_of_compiler(args[0].co_names))
        elif event in ("subprocess.Popen", "os.system", "os.posix_spawn", "socket.connect"):
            found.is_complete = False

    def noting(note: Callable[..., None], real: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            note(*args[:2])
            return real(*args, **kwargs)

        return call

    sys.addaudithook(audit)
    environment = type(os.environ)
    with Patches() as patches:
        for owner, name, note in (
            (os, "stat", lambda path=None: found.add_path(path)),
            (environment, "__getitem__", lambda _, name: found.variables.add(os.fsdecode(name))),
            (environment, "__iter__", lambda _: setattr(found, "is_complete", False)),
        ):
            patches.set(owner, name, noting(note, getattr(owner, name)))
        try:
            yield found
        finally:
            is_watching = False
    modules = (sys.modules.get(name) for name in (sys.modules.keys() - known) | named)
    imported = (vars(module).get("__file__") for module in modules if module)
    # An import that failed may succeed once one of the folders has gained a file.
    found.paths.update(path for path in (*imported, *map(os.path.abspath, sys.path)) if isinstance(path, str))


def _parts_of_compiler(names: tuple[str, ...]) -> Iterator[str]:
    """Those that a module's top level may name. They are loaded already, and it may make tests from their tables."""
    for name in names:
        if (package := name if name.startswith("torch.") else f"torch.{name}").startswith(_COMPILER):
            yield from (package, *(f"{package}.{part}" for part in names))
