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
from types import FrameType
from typing import Any

from assay.model.result import Finding
from assay.protocol.messages import Debug, Event, Raised


class Debugger:
    """Is made in the fork server, and serves its forks too."""

    def __init__(self, request: Debug) -> None:
        self._request = request
        self._command = os.getppid()
        self._server = os.getpid()
        self._warm_up_stops: set[tuple[str, int]] = set()
        self._test = ""
        self._has_stopped_for: set[str] = set()
        self._take_terminal()
        builtins.breakpoint = self._breakpoint

    def begin_run(self, expected: list[str]) -> None:
        """The tests that are `expected` to fail give no reason to stop."""
        self._has_stopped_for = set(expected)

    def begin_test(self, case: str, dtype: str) -> None:
        self._test = f"{case} {dtype}"

    def hear(self, event: Event) -> None:
        """Stops at a test's first failure: where the exception was raised, or else where it was found."""
        if not isinstance(event, Finding | Raised) or self._test in self._has_stopped_for:
            return
        self._has_stopped_for.add(self._test)
        what = event.summary if isinstance(event, Raised) else f"{event.kind.value}: {event.message}"
        print(f"\nassay: {self._test}: {what}")
        session = _Pdb(self._command)
        session.reset()
        if error := _first_cause(sys.exc_info()[1]):
            session.interaction(None, error.__traceback__)
            return
        frames = [frame for frame, _ in traceback.walk_stack(sys._getframe(1))]
        comparing = [frame for frame in frames if {"actual", "expected"} <= set(frame.f_code.co_varnames)]
        if comparing:
            print("assay: `actual.values` has the compiled code's results, and `expected.values` has eager's")
        session.interaction((comparing or frames)[0], None)

    def _take_terminal(self) -> None:
        os.dup2(self._request.input, 0)
        # Workers are not in the foreground, so their own terminal would stop them as they read from it.
        with contextlib.suppress(OSError):
            fcntl.ioctl(0, termios.TIOCNOTTY)
        # What one process reads ahead, the next would miss.
        stdin: Any = io.TextIOWrapper(io.FileIO(0, closefd=False))  # type: ignore[type-var,unused-ignore]
        stdin._CHUNK_SIZE = 1
        sys.stdin = stdin
        self._take_output()
        os.register_at_fork(after_in_child=self._take_output)

    def _take_output(self) -> None:
        for descriptor in (1, 2):
            os.dup2(self._request.output, descriptor)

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


class _Pdb(pdb.Pdb):
    def __init__(self, command: int) -> None:
        super().__init__(nosigint=True)
        self._command = command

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
