"""Runs a user's script or pytest test again, for a failure that the saved copy of its call does not show.

Such a failure needs what the script did before: an earlier compilation, a cache, or a change to PyTorch. The script
is confined as eager is in `assay exec`, so it writes no file of the user's and starts no program.
"""

import contextlib
import importlib
import runpy
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from types import CodeType
from typing import Any

import torch

from assay.check import Check
from assay.explain.kernels import Given
from assay.explain.running import TrialRun
from assay.inputs.resizing import describe_shapes
from assay.inputs.seeding import Generators, seed_generators
from assay.model.errors import CaseError
from assay.model.program import Call, Program
from assay.model.result import Result, Stage
from assay.pytorch import pipeline
from assay.pytorch.interception import Arguments, Entry, Interception, Keywords
from assay.pytorch.patches import Patches
from assay.shadow.confinement import Confinement, Unrepeatable

_MOST_CHECKED_CALLS = 200


class _Finished(BaseException):
    """The failing call has been made."""


class ScriptRun:
    """The `Listener` of its interception. It checks each compiled call whose arguments have the failing shapes."""

    def __init__(self, run: TrialRun, failing: Program, last_call: str, patches: Patches) -> None:
        """`last_call` is the size of the call to stop after. Without one, that is the first that fails."""
        self._run = run
        self._failing = failing
        self._last_call = last_call
        self._patches = patches
        self._confined = contextlib.ExitStack()
        self._test = ""
        self._calls = self._checked = 0
        self._is_finished = False

    def run(self, program: Sequence[str], test: str, folder: Path) -> None:
        """`program` is the file and its arguments. It may write in `folder`, which it gets as its temporary one."""
        patches, context, self._test = self._patches, self._run.context, test
        self._confinement, self._began = Confinement(writable=str(folder)), time.time()
        patches.set(tempfile, "tempdir", str(folder))
        patches.set(sys, "argv", list(program))
        patches.set(sys, "path", [str(Path(program[0]).parent), *sys.path])
        sys.dont_write_bytecode = True
        pipeline.be_as_in_a_program(patches)
        Interception(self, patches).hooks["torch._dynamo"]()
        context.recorder.enter(Stage.EAGER)
        seed_generators(context.seed, context.device)
        try:
            with self._confined:
                self._confine()
                if "::" in test:
                    node = f"{program[0]}::{test.partition('::')[2]}"
                    importlib.import_module("pytest").main([node, "-qs", "-p", "no:cacheprovider", "-p", "no:logging"])
                else:
                    runpy.run_path(program[0], run_name="__main__")
        except (_Finished, SystemExit):
            pass
        except (Unrepeatable, Exception):
            traceback.print_exc()

    def _confine(self) -> None:
        self._confined.enter_context(self._confinement.around_eager(self._began, watch_open_files=False))

    def call(self, entry: Entry, compiled: Callable[..., Any], args: Arguments, kwargs: Keywords) -> Any:
        if self._is_finished:
            raise _Finished
        self._confined.close()  # Inductor asks the C++ compiler for its version.
        try:
            if not self._calls:
                self._run.install(self._patches)
            self._calls += 1
            shapes = describe_shapes(args, kwargs)
            size = f"call {self._calls}: {shapes}"
            self._run.context.recorder.enter(Stage.RUN, size)
            compiled = self._run.in_place_of(compiled, entry.subject or compiled, self._patches)
            is_wanted = size == self._last_call if self._last_call else self._may_be_failing(entry, shapes)
            if entry.subject and is_wanted:
                has_failed = self._fails(entry.subject, compiled, Call(size, args, kwargs))
                if has_failed or self._last_call or self._checked == _MOST_CHECKED_CALLS:
                    self._is_finished = True
                    raise _Finished
            return compiled(*args, **kwargs)
        finally:
            self._confine()

    def _may_be_failing(self, entry: Entry, shapes: str) -> bool:
        """A script's test is named after what it calls, and another of its functions may be wrong as well."""
        is_named = "::" in self._test or f".{entry.name}." in f"{self._test}."
        return is_named and shapes == self._failing.calls[0].size

    def _fails(self, subject: Callable[..., Any], compiled: Callable[..., Any], call: Call) -> bool:
        self._checked += 1
        context, result, has_gradients = self._run.context, Result(), torch.is_grad_enabled()
        with context.recorder.also_to(result.add), Generators.kept(context.device):
            for backward in dict.fromkeys((self._failing.backward and has_gradients, False)):
                program = Program(
                    subject, [call], context.device, dynamic=False, backward=backward, grad_enabled=has_gradients
                )
                with contextlib.suppress(CaseError):
                    Check(program, context.backend, context.options, Given(compiled)).finish()
                    break
        return bool(result.findings)

    def compiling(self, nothing_has_run: bool) -> None: ...

    def packaging(self, name: str) -> bool:
        return True

    def graph_broke(self, file: str, line: int, reason: str) -> None: ...

    def recompiled(self, code: CodeType, guard: str) -> None: ...

    def gave_up(self, code: CodeType) -> None: ...

    def emitted(self, code: str) -> None: ...

    def backward_ended(self, to_all_leaves: bool) -> None: ...
