"""`--pdb`: stops in Python's debugger, on the terminal of the assay command."""

import builtins
import contextlib
import fcntl
import io
import os
import pdb
import signal
import sys
import termios
import traceback
from abc import ABC, abstractmethod
from dataclasses import replace
from types import FrameType, TracebackType
from typing import Any

from assay.model.result import Finding
from assay.protocol.messages import Debug, Event, Raised
from assay.shadow.channel import Inbox


class Debugger(ABC):
    """Takes the terminal for this process, which is the fork server or a user's program."""

    def __init__(self, request: Debug) -> None:
        self._output = request.output
        self._command = os.getppid()
        self._test = ""
        self._has_stopped_for: set[str] = set()
        self.begin_run(request.expected)
        os.dup2(request.input, 0)
        # The process is not in the foreground, so its own terminal would stop it as it reads from it.
        with contextlib.suppress(OSError):
            fcntl.ioctl(0, termios.TIOCNOTTY)
        # What one process reads ahead, the next would miss.
        stdin: Any = io.TextIOWrapper(io.FileIO(0, closefd=False))  # type: ignore[type-var,unused-ignore]
        stdin._CHUNK_SIZE = 1
        sys.stdin = stdin
        self._take_output()

    def begin_run(self, expected: list[str]) -> None:
        """The tests that are `expected` to fail give no reason to stop."""
        self._has_stopped_for = set(expected)

    def hear(self, event: Event) -> None:
        """Stops at a test's first failure: where the exception was raised, or else where it was found."""
        if not isinstance(event, Finding | Raised) or self._test in self._has_stopped_for:
            return
        self._has_stopped_for.add(self._test)
        what = event.summary if isinstance(event, Raised) else f"{event.kind.value}: {event.message}"
        print(f"\nassay: {self._test}: {what}")
        if error := _first_cause(sys.exc_info()[1]):
            self._stop_at(error)
        else:
            frame = self._place_of_failure([frame for frame, _ in traceback.walk_stack(sys._getframe(1))])
            _Pdb(self._command).interaction(frame, None)

    @abstractmethod
    def _place_of_failure(self, frames: list[FrameType]) -> FrameType:
        """`frames` has the innermost first."""

    def _stop_at(self, error: BaseException) -> None:
        _Pdb(self._command).interaction(None, error.__traceback__)

    def _take_output(self) -> None:
        for descriptor in (1, 2):
            os.dup2(self._output, descriptor)


class WorkerDebugger(Debugger):
    """Is made in the fork server, and serves its forks too."""

    def __init__(self, request: Debug) -> None:
        super().__init__(request)
        self._server = os.getpid()
        self._warm_up_stops: set[tuple[str, int]] = set()
        os.register_at_fork(after_in_child=self._take_output)
        builtins.breakpoint = self._breakpoint

    def begin_test(self, case: str, dtype: str) -> None:
        self._test = f"{case} {dtype}"

    def _place_of_failure(self, frames: list[FrameType]) -> FrameType:
        comparing = [frame for frame in frames if {"actual", "expected"} <= set(frame.f_code.co_varnames)]
        if comparing:
            print("assay: `actual.values` has the compiled code's results, and `expected.values` has eager's")
        return (comparing or frames)[0]

    def _breakpoint(self, *_args: Any, **_kwargs: Any) -> None:
        import torch

        # Dynamo would refuse a case that has one. It has stopped in eager by then.
        if not torch.compiler.is_dynamo_compiling():
            self._stop_in(sys._getframe(1))

    def _stop_in(self, frame: FrameType) -> None:
        if os.getpid() == self._server:
            place = frame.f_code.co_filename, frame.f_lineno
            if place in self._warm_up_stops:
                return
            self._warm_up_stops.add(place)
            print("\nassay: this is the warm-up, which stops once at each breakpoint; `c` goes on to the tests")
        _Pdb(self._command).set_trace(frame)


class ProgramDebugger(Debugger):
    """For a script or pytest. It stands before their `Inbox`. `breakpoint()` breaks a graph, as it does without us."""

    def __init__(self, request: Debug, inbox: Inbox, tests: list[str]) -> None:
        """`tests` are those of the program."""
        super().__init__(replace(request, expected=[each.rpartition(" ")[0] for each in request.expected]))
        self._inbox, self.folder = inbox, inbox.folder
        self._expected = self._has_stopped_for & set(tests)
        sys.excepthook = self._on_uncaught
        sys.breakpointhook = self._breakpoint

    def send(self, test: str, event: Event) -> Any:
        answer = self._inbox.send(test, event)
        self._test = test
        self.hear(event)
        return answer

    def _place_of_failure(self, frames: list[FrameType]) -> FrameType:
        """The program's call, since eager's results are in another process."""
        theirs = (f for f in frames if f.f_globals.get("__name__", "").partition(".")[0] not in ("assay", "torch"))
        return next(theirs, frames[0])

    def _breakpoint(self, *_args: Any, **_kwargs: Any) -> None:
        _Pdb(self._command).set_trace(sys._getframe(1))

    def _on_uncaught(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        """The pytest plugin calls it too, for what fails a test."""
        sys.__excepthook__(kind, error, trace)
        running = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0]
        is_expected = running in self._expected if running else bool(self._expected)
        if trace and not is_expected:
            self._stop_at(_first_cause(error) or error)


class _Pdb(pdb.Pdb):
    def __init__(self, command: int) -> None:
        super().__init__(nosigint=True)
        self._command = command
        self.reset()

    def do_quit(self, arg: str) -> None:
        """q(uit)

        End the run, as Ctrl-C does.
        """
        os.kill(self._command, signal.SIGINT)
        signal.pause()

    do_q = do_exit = do_quit

    def do_EOF(self, arg: str) -> bool | None:
        """EOF

        Go on, since nobody is there to answer.
        """
        self.message("")
        return self.do_continue(arg)


def _first_cause(error: BaseException | None) -> BaseException | None:
    """Dynamo and the harness both wrap what the user wants to see."""
    while error is not None:
        inner = getattr(error, "inner_exception", None) or error.__cause__
        if not isinstance(inner, BaseException) or inner.__traceback__ is None:
            break
        error = inner
    return error
