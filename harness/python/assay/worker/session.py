"""All that the fork server or a worker remembers between requests. A fork starts with a copy of it."""

import contextlib
import functools
import importlib
import os
import sys
import tempfile
import unittest
import warnings
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch

from assay.backends import batched
from assay.backends.batched import BatchedBackend
from assay.backends.device_faults import DeviceFaults
from assay.check import reporting_early_ends
from assay.model.errors import KernelUnavailable, UserError, format_traceback, summarise
from assay.model.program import Call, Options, Program, Wrapper
from assay.model.recorder import Recorder
from assay.model.result import Graph, Stage
from assay.protocol import messages
from assay.protocol.codec import ProtocolError
from assay.protocol.explanation import NextTrial
from assay.protocol.messages import BeginRun, BuiltKernel, Event, Fitness, NeedKernel
from assay.prove.prover import Prover
from assay.pytorch import builder, compiler, hooks, inventory, settings, speedups, targets, triton
from assay.pytorch.patches import Patches
from assay.sources import loading, script_file
from assay.sources.base import Context, SuiteOptions, Test
from assay.sources.suites import packages
from assay.worker import gpu, probe, startup
from assay.worker.channel import CommandChannel
from assay.worker.persistent import PersistentWorker
from assay.worker.shared_state import SharedState, peak_memory
from assay.worker.streams import streams_restored

if TYPE_CHECKING:
    from assay.explain.explainer import Explainer
    from assay.reduce.store import ProgramStore

# Prepared tests keep their tensors. Past this growth a worker takes no more of them.
_MOST_GROWTH = 512 * 2**20


@dataclass
class _OpenFile:
    request: messages.OpenFile
    loaded: loading.LoadedFile
    memory_limit: int
    contexts: dict[Test, Context] = field(default_factory=dict)


class Session:
    def __init__(self, channel: CommandChannel, stopwatch: startup.Stopwatch) -> None:
        self._channel = channel
        self._stopwatch = stopwatch
        self._hooks: Patches | None = None
        self._suites = SuiteOptions()
        self._backend = BatchedBackend(self, {})
        """That of the current test, which hears of all that Inductor does."""

        self._run = BeginRun()
        self._run_patches = Patches()
        self._exercised: dict[str, set[str]] = defaultdict(set)

        self._usual_flags: dict[str, list[str]] = {}
        self._explainer: Explainer | None = None

        self._pid = os.getpid()
        self._files: dict[str, _OpenFile] = {}
        self._file: _OpenFile
        self._persistent: PersistentWorker | None = None

    def answer(self, request: messages.Request[Any]) -> Any:
        if self._pid != os.getpid():
            self._enter_fork()
        match request:
            case messages.ImportCompiler():
                with self._stopwatch.timing("imports"):
                    return hooks.import_compiler()
            case messages.InstallHooks():
                return self._install_hooks()
            case messages.WarmUp(toolchains):
                with self._stopwatch.timing("warm_up"):
                    return self._warm_up(toolchains)
            case messages.TimeStartup():
                return self._stopwatch.read()
            case messages.DescribeGpu(device):
                return gpu.describe(device)
            case messages.LoadGpuCompiler(device, count):
                with self._stopwatch.timing("imports"):
                    return self._load_gpu_compiler(device, count)
            case messages.FindMissingPackages(suite, home):
                return packages.missing(suite, home)
            case messages.LoadSuite():
                return self._load_suite(request)
            case messages.ListInventory():
                return {"lowerings": inventory.lowerings(), "overrides": inventory.overrides()}
            case messages.BeginRun():
                return self._begin_run(request)
            case messages.EndRun():
                return self._begin_run(BeginRun())
            case messages.Collect():
                return self._collect(request)
            case messages.OpenFile():
                return self._open_file(request)
            case messages.PrepareTest(case, dtype):
                return self._prepare(case, dtype)
            case messages.RunTest(case, dtype):
                return self._run_test(case, dtype)
            case messages.GenerateTest(case, dtype):
                return self._generate_test(case, dtype)
            case messages.StartPersistent(device, warm):
                return self._start_persistent(device, warm)
            case messages.RunInPlace(case, dtype, known_faults):
                return self._run_in_place(case, dtype, DeviceFaults(known_faults))
            case messages.Leave():
                os._exit(0)
            case messages.BeginExplaining() | messages.EndTrial():
                return self._next_trial(request)
            case messages.DescribePlainPython():
                return _plain_python()
        return self._answer_about_programs(request)

    def _answer_about_programs(self, request: messages.Request[Any]) -> Any:
        from assay.fuzz.families import draw_program
        from assay.reduce import writing
        from assay.reduce.plain import run_plainly

        store = self._store()
        match request:
            case messages.DrawPrograms():
                return [draw_program(request, number, store) for number in request.numbers]
            case messages.ValidateProgram(name):
                return store.validate(name)
            case messages.ProposeMoves():
                return store.propose(request)
            case messages.WriteScript(name):
                return writing.script_of(store.load(name), request)
            case messages.RunScript(name, script, cache):
                editable = store.load(name)
                self._run_patches.close()
                assert self._hooks is not None
                self._hooks.close()
                return run_plainly(editable, script, cache)
            case messages.WriteCase(name, case, remarks):
                return writing.case_of(store.load(name), case, remarks)
        raise ProtocolError("nothing answers it")

    # The session is its backends' `Channel`, so that it can credit a test with what went into each graph.

    def send(self, event: Event) -> None:
        self._channel.send(event)
        if isinstance(event, Graph):
            while self._exercised:
                group, names = self._exercised.popitem()
                self._channel.send(messages.Exercised(group, sorted(names)))

    def ask(self, question: NeedKernel) -> BuiltKernel | None:
        return self._channel.ask(question)

    # The fork server.

    def _install_hooks(self) -> None:
        if self._hooks is None:
            self._hooks = Patches()
            batched.install_hooks(self._hooks, lambda: self._backend)
            speedups.install(self._hooks)

    @contextlib.contextmanager
    def _overhearing(self) -> Iterator[probe.Overheard]:
        """Code that is generated meanwhile belongs to no test, and its C++ kernels are not built."""
        self._backend = BatchedBackend(overheard := probe.Overheard(), {})
        with self._backend.without_kernels():
            yield overheard

    def _warm_up(self, toolchains: list[messages.Target]) -> messages.Warmed:
        """Runs the code generator once, so that no worker pays for its imports and tables."""
        self._install_hooks()
        with self._overhearing() as overheard:
            source = probe.warm_up(toolchains[0].compiler, overheard)
        flags = self._usual_flags = {}
        for toolchain in toolchains:
            with targets.aimed_at(toolchain.compiler, toolchain.isa, toolchain.system):
                flags[toolchain.name] = targets.kernel_flags(toolchain.compiler)
        startup.freeze_objects()
        return messages.Warmed(targets.picked_isa(), flags, source)

    def _load_gpu_compiler(self, device: str, count: int) -> None:
        """Imports all that a worker will need. To compile anything would start the device."""
        with triton.pretending_devices(device, count):
            self._install_hooks()
            assert self._hooks is not None
            triton.install(self._hooks, lambda stage: self._backend.recorder.advance(stage))
        startup.freeze_objects()

    def _load_suite(self, request: messages.LoadSuite) -> None:
        packages.install(request.suite, request.home)
        importlib.import_module(f"assay.sources.suites.{request.suite}").preload(request, self._suites)

    def _begin_run(self, run: BeginRun) -> None:
        """Whatever the last run changed is undone first."""
        self._run, patches = run, self._run_patches
        patches.close()
        self._suites.programs = Path(run.programs)
        if run.wrapper == Wrapper.CPP:
            builder.use_cpp_wrapper(patches)
        patches.enter_context(settings.applied(settings.parse(run.config)))
        if run.coverage:
            inventory.watch(patches, lambda group, name: self._exercised[group].add(name))
        if run.triton_cache:
            patches.set_variable("TRITON_CACHE_DIR", run.triton_cache)
        if run.programs:
            for module in ("assay.fuzz.families", "assay.reduce.stored_programs"):
                importlib.import_module(module)  # Once, and not in each fork.
            patches.enter_context(warnings.catch_warnings())
            warnings.simplefilter("ignore")

    def _next_trial(self, request: messages.BeginExplaining | messages.EndTrial) -> NextTrial:
        if isinstance(request, messages.BeginExplaining):
            from assay.explain.explainer import Explainer

            self._explainer = Explainer(request, self._usual_flags.get(request.toolchain, []))
        assert self._explainer
        return self._explainer.next_trial(request if isinstance(request, messages.EndTrial) else None)

    def _store(self) -> "ProgramStore":
        from assay.reduce.store import ProgramStore

        return ProgramStore(self._suites.programs)

    # Workers.

    def _enter_fork(self) -> None:
        self._pid = os.getpid()
        if self._run.wrapper != Wrapper.PYTHON:
            # Or else a rerun would take the first attempt's library from Inductor's cache.
            folder = tempfile.mkdtemp(dir=self._run.scratch)
            for variable in ("TORCHINDUCTOR_CACHE_DIR", "TMPDIR"):
                self._run_patches.set_variable(variable, folder)

    def _collect(self, request: messages.Collect) -> messages.Listing:
        file, runner = request.file, script_file.runner_of(request.file)
        if runner == messages.Runner.WORKER:
            return loading.collect(file, lambda: loading.list_tests(file, request.device, self._suites))
        from assay.shadow.listing import list_program

        return replace(loading.collect(file, lambda: list_program(request, runner)), runner=runner)

    def _open_file(self, request: messages.OpenFile) -> bool:
        """Returns whether a persistent worker is still fit for the tests of other files."""
        # The store has new programs each time.
        if request.file in self._files and not self._run.programs:
            self._file = self._files[request.file]
            return True
        state = SharedState(torch) if self._persistent else None
        emitter = request.emitter
        self._run_patches.enter_context(targets.aimed_at(emitter.compiler, emitter.isa, emitter.system))
        self._backend = self._new_backend(request)
        self._backend.recorder.enter(Stage.LOAD)
        with self._reporting():
            compiler.forget_decompositions()
            loaded = loading.LoadedFile(request.file, request.device, self._suites)
            self._file = self._files[request.file] = _OpenFile(request, loaded, peak_memory() + _MOST_GROWTH)
        return state is not None and not state.change()

    def _new_backend(self, request: messages.OpenFile) -> BatchedBackend:
        compilers = {toolchain.name: toolchain.compiler for toolchain in request.toolchains}
        backend = BatchedBackend(self, compilers, self._run.wrapper, request.emitter.system)
        if self._run.prover:
            backend.prove_with(Prover(self._run.prover, self._run.proof_cache))
        return backend

    def _start_test(self, case: str, dtype: str, dry_run: bool) -> tuple[Test, Context]:
        file = self._file
        test = file.loaded.test(case, dtype)
        if test not in file.contexts:
            # By name, so that neither the order of tests nor the selection changes a test's inputs.
            seed = zlib.crc32(f"{file.request.seed} {test.name}".encode())
            backend = self._new_backend(file.request)
            file.contexts[test] = Context(file.request.device, seed, backend, self._options(dry_run))
            self.send(messages.Source(test.source()))
        self._backend = file.contexts[test].backend
        self._exercised.clear()  # It went into a graph that was never emitted.
        return test, file.contexts[test]

    def _options(self, dry_run: bool) -> Options:
        options = Options(self._run.stress, dry_run, static=self._run.static_shapes)
        if not self._run.capture:
            return options
        file = self._file
        has_own_text = not hasattr(file.loaded.module, "assay_tests")
        cases = Path(file.request.file) if has_own_text else None
        store = functools.partial(self._store().capture, self._run.capture, cases)

        def capture(program: Program, call: Call) -> None:
            """The stored program is run without --config, so it takes the settings along."""
            store(replace(program, config={**settings.parse(self._run.config), **program.config}), call)

        return replace(options, capture=capture)

    def _prepare(self, case: str, dtype: str) -> Fitness:
        state = SharedState(self._file.loaded.module)
        prepared = False
        with self._reporting():
            test, context = self._start_test(case, dtype, dry_run=True)
            test.prepare(context)
            prepared = True
        if state.change():
            return Fitness.SPOILED
        if prepared and self._run.wrapper == Wrapper.PYTHON:
            with contextlib.suppress(KernelUnavailable):  # From a case that asks for the C++ wrapper.
                test.generate_code()
        return Fitness.FULL if peak_memory() > self._file.memory_limit else Fitness.READY

    def _run_test(self, case: str, dtype: str, faults: DeviceFaults | None = None, hands_over: bool = False) -> None:
        with self._reporting():
            # A test that was not prepared has no batch to join, and may be one that died in its dry run.
            test, context = self._start_test(case, dtype, dry_run=False)
            context.backend.faults = faults or DeviceFaults()
            if hands_over:
                context = replace(context, hand_over=self._hand_over)
            if self._run.trial:
                assert self._explainer
                self._explainer.run(test, context)
            else:
                test.run(context)

    def _generate_test(self, case: str, dtype: str) -> bool:
        """Declines a method that would most likely stop at a kernel of its own, and have to start over."""
        if not self._file.loaded.test(case, dtype).may_hand_over or self._run.wrapper != Wrapper.PYTHON:
            return False
        self._run_test(case, dtype, hands_over=True)
        return True

    def _hand_over(self, finish: Callable[[], None]) -> bool:
        """The command forks this process while it waits. No thread but this one would live on in a fork."""
        if len(os.listdir("/proc/self/task")) > 1:
            return False
        if self._channel.pause():
            try:
                finish()
            except BaseException:
                self.send(messages.Reply(False))
            else:
                self.send(messages.Reply(True))
            os._exit(0)
        return True

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        """Turns whatever ends a test early into an event."""
        try:
            with streams_restored(), reporting_early_ends(Recorder(self.send)):
                yield
        except unittest.SkipTest as skip:
            self.send(messages.Skipped(str(skip) or "the test skips itself"))
        except UserError:
            raise
        except BaseException as error:
            self.send(messages.Raised(type(error).__name__, summarise(error), format_traceback(error)))

    def _start_persistent(self, device: str, warm: bool) -> None:
        """A `warm` worker has compiled once, so that what PyTorch then sets up is not taken for a test's doing."""
        if device != "cpu":
            gpu.open_context(device)
            if warm:
                with self._overhearing() as overheard:
                    probe.prove_gpu(device, overheard)
        self._persistent = PersistentWorker(device)

    def _run_in_place(self, case: str, dtype: str, faults: DeviceFaults) -> messages.Aftermath:
        assert self._persistent
        state = SharedState(self._file.loaded.module)
        self._run_test(case, dtype, faults=faults)
        return messages.Aftermath(faults.known, self._persistent.why_spent(state))


def _plain_python() -> messages.PythonCommand:
    """How to start a script as a user of this PyTorch would, less what only costs time."""
    environment = {"TORCHINDUCTOR_FX_GRAPH_CACHE": "0", "TORCHINDUCTOR_AUTOGRAD_CACHE": "0"}
    environment["TORCHINDUCTOR_VEC_ISA_OK"] = "1"  # The toolchain is proved already.
    inherited = ("CONDA_PREFIX", "TORCHINDUCTOR_COMPILE_THREADS", "OMP_WAIT_POLICY", "KMP_BLOCKTIME")
    return messages.PythonCommand(
        sys.executable, environment | {n: os.environ[n] for n in inherited if n in os.environ}
    )
