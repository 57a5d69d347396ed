"""Where the events of a program's tests go. harness/shadow/inbox.hpp is the other side."""

import contextlib
import json
import os
import socket
import time
from typing import Any, Protocol

from assay.protocol import codec
from assay.protocol.messages import BuiltKernel, Event, NeedKernel


class Inbox(Protocol):
    folder: str
    """Where a failing call may be saved, or empty."""

    def send(self, test: str, event: Event) -> Any:
        """Returns the answer, if the event is a question."""


class CommandInbox:
    """That of the assay command."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def send(self, test: str, event: Event) -> Any:
        envelope = codec.encode_message(event) | {"test": test, "clock": time.process_time()}
        line = json.dumps(envelope, ensure_ascii=False).encode(errors="replace") + b"\n"
        # A process that has outlived the command goes on as it would have.
        with contextlib.suppress(FileNotFoundError, ConnectionError), contextlib.ExitStack() as stack:
            # By way of a descriptor, since a socket's path may have only 107 bytes.
            stack.callback(os.close, place := os.open(self.folder, os.O_PATH))
            # The plain type, as test suites patch `socket.socket` to forbid the network.
            connection = stack.enter_context(contextlib.closing(socket.SocketType(socket.AF_UNIX)))
            connection.settimeout(None)
            connection.connect(f"/proc/self/fd/{place}/socket")
            connection.sendall(line, socket.MSG_NOSIGNAL)
            if isinstance(event, NeedKernel):
                return json.loads(b"".join(iter(lambda: connection.recv(65536), b"")) or "null")
        return None


class TestChannel:
    """One test's line to an inbox."""

    def __init__(self, inbox: Inbox, test: str) -> None:
        self._inbox = inbox
        self._test = test

    def send(self, event: Event) -> None:
        self._inbox.send(self._test, event)

    def ask(self, question: NeedKernel) -> BuiltKernel | None:
        built: BuiltKernel | None = codec.decode(BuiltKernel | None, self._inbox.send(self._test, question))
        return built
