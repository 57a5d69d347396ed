"""Answers the requests of the assay command, in the fork server and in its workers."""

import json
import os
import platform
import signal
import sys
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import assay_native
from assay.changes import edits
from assay.cluster import interpreter
from assay.model.errors import UserError, summarise
from assay.protocol import codec, messages
from assay.sources import upstream_table
from assay.sources.suites import packages
from assay.worker import startup
from assay.worker.channel import CommandChannel
from assay.worker.recording import Recording

if TYPE_CHECKING:
    from assay.shadow.debugger import WorkerDebugger
    from assay.worker.session import Session


def serve() -> NoReturn:
    sys.argv[:] = [""]
    _restore_users_variables()
    # Python would turn these into exceptions, which a case could catch.
    for number in (signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    assay_native.serve(Dispatcher(CommandChannel()).handle)


def _restore_users_variables() -> None:
    """The assay command overrides some for this interpreter alone."""
    for variable, value in json.loads(os.environ.pop("ASSAY_USERS_VARIABLES", "{}")).items():
        if value:
            os.environ[variable] = value
        else:
            del os.environ[variable]


def _program_python(home: str) -> messages.ProgramPython:
    startup.name_conda_prefix()
    package = Path(__file__).resolve().parents[1]
    return messages.ProgramPython(
        python=sys.executable,
        environment={name: os.environ[name] for name in ("CONDA_PREFIX",) if name in os.environ},
        hook=str(package / "shadow" / "hook"),
        packages=[str(package.parent), str(Path(assay_native.__file__).parent)],
        pytest=packages.folders("pytest", home),
    )


class Dispatcher:
    """Until `ImportPyTorch` has made the session, it imports nothing that needs PyTorch."""

    def __init__(self, channel: CommandChannel) -> None:
        self._channel = channel
        self._stopwatch = startup.Stopwatch()
        self._session: Session | None = None
        self._debugger: WorkerDebugger | None = None
        self._recording: Recording | None = None
        self._set_up: dict[str, Any] = {}
        """The answers to the requests that prepare the fork server, which --watch repeats for each run."""

    def handle(self, line: str) -> None:
        envelope = json.loads(line)
        try:
            value = self._answer(codec.decode_message(messages.REQUESTS, envelope))
        except UserError as error:
            self._channel.send(messages.Failed(str(error), error.hint))
        except Exception as error:
            cause = f"the request {envelope.get('type')} failed: {summarise(error)}"
            self._channel.send(messages.Failed(cause, traceback.format_exc()))
        else:
            self._channel.send(messages.Reply(value))

    def _answer(self, request: messages.Request[Any]) -> Any:
        match request:
            case messages.Hello(messages.VERSION):
                return f"{platform.python_version()} ({sys.executable})"
            case messages.Hello(version):
                raise UserError(
                    f"the command speaks protocol {version}, but {Path(__file__).parents[1]} {messages.VERSION}",
                    "They are of two versions of assay. Install it again.",
                )
            case messages.ImportPyTorch(device, scratch):
                with self._stopwatch.timing("imports"):
                    self._recording = Recording(self._channel, scratch)
                    versions = startup.import_pytorch(device, scratch)
                    from assay.worker.session import Session

                self._session = Session(self._channel, self._stopwatch)
                return versions
            case messages.Debug():
                from assay.shadow.debugger import WorkerDebugger

                if self._debugger is None:
                    self._debugger = WorkerDebugger(request)
                    self._channel.after_send = self._debugger.hear
                return self._debugger.begin_run(request.expected)
            case messages.CompareSources(before, after):
                return edits.compare_files(before, after)
            case messages.FindDask(home, install):
                return interpreter.install(home) if install else interpreter.find(home)
            case messages.DescribeProgramPython(home):
                return _program_python(home)
            case messages.ReadUpstreamTable(path):
                return upstream_table.read(path)
        if self._session is None or self._recording is None:
            raise codec.ProtocolError("it came before ImportPyTorch")
        return self._answer_with_pytorch(request, self._session, self._recording)

    def _answer_with_pytorch(self, request: messages.Request[Any], session: "Session", recording: Recording) -> Any:
        if isinstance(request, messages.WarmUp):
            session.answer(messages.ImportCompiler())
        recording.follow_dynamo()
        if isinstance(request, messages.ListUsed):
            return recording.of_server()
        if isinstance(request, messages.WarmUp | messages.LoadGpuCompiler):
            if repr(request) not in self._set_up:
                self._set_up[repr(request)] = session.answer(request)
            return self._set_up[repr(request)]
        if not (test := _test_of(request)):
            return session.answer(request)
        if self._debugger:
            self._debugger.begin_test(*test)
        with recording.of_test(test):
            return session.answer(request)


def _test_of(request: messages.Request[Any]) -> tuple[str, str] | None:
    """The case and the dtype, if the request has a test do some of its work."""
    fields = vars(request)
    return (fields["case_name"], fields["dtype"]) if {"case_name", "dtype"} <= fields.keys() else None
