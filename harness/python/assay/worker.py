"""What a worker is asked to do: open one file, prepare its tests, and run them in forks of itself."""

import contextlib
import resource
import unittest
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from assay import events, wrappers
from assay.adapter import targets
from assay.device_context import ContextLost
from assay.errors import CaseError, KernelUnavailable, UserError, format_traceback, summarise
from assay.kernels import Loader
from assay.loading import LoadedFile
from assay.shared_state import SharedState
from assay.testable import Setting, Test

# Prepared tests keep their tensors. Past this growth a worker takes no more of them.
_MOST_GROWTH = 512 * 2**20


@dataclass
class _OpenFile:
    loaded: LoadedFile
    device: str
    seed: int
    compilers: dict[str, str]
    memory_limit: int
    settings: dict[Test, Setting] = field(default_factory=dict)

    def start(self, case: str, dtype: str) -> tuple[Test, Setting]:
        test = self.loaded.test(case, dtype)
        if test not in self.settings:
            # By name, so that neither the order of tests nor the selection changes a test's inputs.
            seed = zlib.crc32(f"{self.seed} {case}".encode())
            self.settings[test] = Setting(self.device, seed, Loader(self.compilers))
            events.send("source", text=test.source())
        self.settings[test].loader.activate()
        return test, self.settings[test]


_file: _OpenFile
_opened: dict[str, _OpenFile] = {}
_target = contextlib.ExitStack()


def usual_flags(toolchain: dict[str, Any]) -> list[str]:
    with targets.aimed_at(toolchain["compiler"], toolchain["isa"], toolchain["system"]):
        return targets.kernel_flags(toolchain["compiler"])


def open_file(file: str, device: str, seed: int, emitter: dict[str, Any], toolchains: list[dict[str, Any]]) -> None:
    """Code is emitted for `emitter`, and serves all the toolchains."""
    global _file
    if file in _opened:
        _file = _opened[file]
        return
    _target.enter_context(targets.aimed_at(emitter["compiler"], emitter["isa"], emitter["system"]))
    compilers = {toolchain["name"]: toolchain["compiler"] for toolchain in toolchains}
    events.enter("load")
    with _reporting():
        Loader(compilers).activate()
        loaded = LoadedFile(file, device)
        _file = _opened[file] = _OpenFile(loaded, device, seed, compilers, peak_memory() + _MOST_GROWTH)


def current_file() -> LoadedFile:
    return _file.loaded


def peak_memory() -> int:
    """Of this process, in bytes."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def prepare(case: str, dtype: str) -> str:
    """Returns the state of the worker: "ready", "full", or "spoiled" for every test that it holds."""
    state = SharedState(_file.loaded.module)
    prepared = False
    with _reporting():
        test, setting = _file.start(case, dtype)
        test.prepare(setting)
        prepared = True
    if state.change():
        return "spoiled"
    if prepared and wrappers.can_rehearse():
        with contextlib.suppress(KernelUnavailable):  # From a case that asks for the C++ wrapper.
            test.rehearse()
    return "full" if peak_memory() > _file.memory_limit else "ready"


def run(case: str, dtype: str) -> None:
    with _reporting():
        test, setting = _file.start(case, dtype)
        test.run(setting)


@contextlib.contextmanager
def _reporting() -> Iterator[None]:
    """Turns whatever ends a test early into an event."""
    try:
        yield
    except (KernelUnavailable, ContextLost):
        pass
    except unittest.SkipTest as skip:
        events.send("skip", reason=str(skip) or "the test skips itself")
    except CaseError as error:
        events.fail("case-error", str(error), error.size, error.__cause__)
    except UserError:
        raise
    except BaseException as error:
        events.send("raised", message=f"raised {summarise(error)}", detail=format_traceback(error))
