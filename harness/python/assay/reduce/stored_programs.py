"""The tests of each program in the store of a `fuzz` or `reduce`: one for each depth, and one that records it."""

import dataclasses
import functools
from pathlib import Path

from assay.check import Check
from assay.explain import traces
from assay.model.program import Options, Program
from assay.model.result import Stage
from assay.protocol.messages import Depth
from assay.pytorch import compiler, hooks, pipeline
from assay.pytorch.patches import Patches
from assay.reduce.editable import CACHES, EditableProgram
from assay.reduce.replay import Replay
from assay.reduce.store import SUFFIX
from assay.sources.base import Context, ProgramTest, SuiteOptions, Test


def assay_tests(device: str, options: SuiteOptions) -> list[Test]:
    paths = list(options.programs.glob(f"*{SUFFIX}"))
    return [*(StoredTest(path, depth, device) for path in paths for depth in Depth), *map(ReplayTest, paths)]


class StoredTest(ProgramTest):
    dtype = "float32"
    line = 1

    def __init__(self, path: Path, depth: Depth, device: str) -> None:
        self.name = f"{path.stem} {depth.value}"
        self._path = path
        self._depth = depth
        # On a GPU, Inductor builds each kernel as it emits it.
        self._runs_kernels = depth in (Depth.KERNELS, Depth.ALL) or (depth is Depth.CODE and device != "cpu")
        self._is_done = False

    def source(self) -> str:
        return ""

    def programs(self, context: Context) -> list[Program]:
        context.recorder.enter(Stage.INPUTS)
        if self._depth is Depth.KERNELS:
            context.backend.proofs = None
        return [EditableProgram.load(self._path).on(context.device).program()]

    def prepare(self, context: Context) -> None:
        """With no kernel to wait for, all is done here."""
        super().prepare(context) if self._runs_kernels else self.run(context)

    def run(self, context: Context) -> None:
        if self._runs_kernels:
            super().run(context)
        elif not self._is_done:
            self._is_done = True
            self._stop_short(self.programs(context)[0], context)

    def _stop_short(self, program: Program, context: Context) -> None:
        program = dataclasses.replace(program, config={k: v for k, v in program.config.items() if k not in CACHES})
        with Patches() as patches:
            if self._depth is Depth.DYNAMO:
                options = {"backend": "eager", "dynamic": program.dynamic, "fullgraph": program.fullgraph}
                compiled = compiler.Compiled(program.subject, options)
                Check(program, context.backend, Options(dry_run=False), compiled).finish()
            elif self._depth is Depth.GRAPH:
                pipeline.stop_before_lowering(patches, functools.partial(traces.run_graph, tracer=None))
                # Without kernels there is no Inductor's generator, whose numbers eager could be given.
                program = dataclasses.replace(program, config={**program.config, "fallback_random": True})
                Check(program, context.backend, Options(dry_run=False)).finish()
            else:
                # The command would build each kernel that it hears of.
                hooks.take_over_kernels(patches, lambda *_source: lambda *_args: None)
                Check(program, context.backend, Options()).generate_code()
                context.backend.proofs = None


class ReplayTest(Test):
    """Writes NAME.cpp beside the program."""

    dtype = "float32"
    line = 1

    def __init__(self, path: Path) -> None:
        self.name = f"{path.stem} replay"
        self._path = path

    def source(self) -> str:
        return ""

    def run(self, context: Context) -> None:
        context.recorder.enter(Stage.CODEGEN)
        Replay(self._path.with_suffix(".cpp"), context.backend).record(EditableProgram.load(self._path).program())
