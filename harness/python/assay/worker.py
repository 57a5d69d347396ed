"""What a worker is asked to do: open one file, prepare its tests, and run them in forks of itself."""

import contextlib
import resource
import unittest
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from assay import events, loading, wrappers
from assay.adapter import targets
from assay.device_context import ContextLost
from assay.errors import CaseError, KernelUnavailable, UserError, format_traceback, summarise
from assay.kernels import Loader
from assay.script_file import is_script
from assay.script_test import ScriptTest
from assay.shared_state import SharedState
from assay.testable import Setting, Test

# Prepared tests keep their tensors. Past this growth a worker takes no more of them.
_MOST_GROWTH_KIB = 512 * 1024


@dataclass
class _OpenFile:
    module: ModuleType
    tests: dict[tuple[str, str], Test]
    device: str
    seed: int
    compilers: dict[str, str]
    memory_limit_kib: int
    script: str | None = None
    """A script is not imported, since each of its tests runs it from the top."""
    settings: dict[Test, Setting] = field(default_factory=dict)

    def start(self, case: str, dtype: str) -> tuple[Test, Setting]:
        if self.script:
            self.tests.setdefault((case, dtype), ScriptTest(self.script, case, dtype))
        test = self.tests.get((case, dtype))
        if test is None:
            raise CaseError("the file no longer defines this test; it must define the same ones on every import")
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
        script = file if is_script(file) else None
        module = ModuleType("script") if script else loading.import_file(file)
        tests = {(test.name, test.dtype): test for test in loading.tests_of(module, device)}
        _file = _OpenFile(module, tests, device, seed, compilers, _peak_memory_kib() + _MOST_GROWTH_KIB, script)
        _opened[file] = _file


def open_module() -> ModuleType:
    return _file.module


def prepare(case: str, dtype: str) -> str:
    """Returns the state of the worker: "ready", "full", or "spoiled" for every test that it holds."""
    state = SharedState(_file.module)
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
    return "full" if _peak_memory_kib() > _file.memory_limit_kib else "ready"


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


def _peak_memory_kib() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
