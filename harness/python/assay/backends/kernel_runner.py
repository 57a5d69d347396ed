"""Calls kernels that cannot be loaded here, in a process of their toolchain's own.

harness/kernel_runner/main.cpp is the other end, and describes the messages.
"""

import ctypes
import os
import signal
import struct
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from assay.backends import sanitizers, slots
from assay.model.errors import KernelUnavailable
from assay.model.recorder import Recorder
from assay.model.result import Finding, Kind
from assay.protocol.messages import RunnerCommand

_THREW, _NOT_LOADED = 1, 2
_REPORTS_PER_CALL = 3


class KernelRunner:
    """One for each test, which ends with the test's process group."""

    def __init__(self, command: RunnerCommand, recorder: Recorder) -> None:
        self._recorder = recorder
        scratch = tempfile.mkdtemp(dir=command.folder)
        settings = {name: value.replace("{scratch}", scratch) for name, value in command.environment.items()}
        # A file, since a launcher may leave a server behind that would hold a pipe open.
        self._log = Path(scratch, "stderr")
        self._log_read = 0
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                command.words,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=scratch,
                env={**os.environ, "OMP_NUM_THREADS": "2", **settings},
            )

    def call(self, library: str, symbol: str, argtypes: Sequence[str], args: Sequence[Any]) -> None:
        storages, packed = _lay_out(argtypes, args)
        before = [ctypes.string_at(address, size) for address, size in storages.items()]
        try:
            self._send(os.fsencode(library), symbol.encode(), before, packed)
            status, message = self._receive_number(), self._receive_block().decode(errors="replace")
            after = [self._receive_block() for _ in before]
        except (BrokenPipeError, EOFError):
            self._report_death()
        for address, old, new in zip(storages, before, after, strict=True):
            if new != old:  # What a kernel only reads may be mapped read-only.
                ctypes.memmove(address, new, len(old))
        self._report_output()
        if status == _NOT_LOADED:
            self._recorder.fail(Kind.LINK_ERROR, f"the kernel does not load: {message}")
            raise KernelUnavailable
        if status == _THREW:
            raise RuntimeError(message)

    def _send(self, library: bytes, symbol: bytes, buffers: list[bytes], packed: list[bytes]) -> None:
        assert self._process.stdin
        self._process.stdin.writelines([*_block(library), *_block(symbol), _number(len(buffers))])
        for buffer in buffers:
            self._process.stdin.writelines(_block(buffer))
        self._process.stdin.writelines([_number(len(packed)), *packed])
        self._process.stdin.flush()

    def _receive(self, size: int) -> bytes:
        assert self._process.stdout
        received: bytes = self._process.stdout.read(size)
        if len(received) < size:
            raise EOFError
        return received

    def _receive_number(self) -> int:
        return int.from_bytes(self._receive(8), "little")

    def _receive_block(self) -> bytes:
        return self._receive(self._receive_number())

    def _report_output(self) -> tuple[str, list[sanitizers.Report]]:
        """Passes on what the runner has printed since the last call, and reports a sanitizer's part in it."""
        with self._log.open("rb") as log:
            log.seek(self._log_read)
            output = log.read().decode(errors="replace")
            self._log_read = log.tell()
        reports = sanitizers.reports_in(output)
        for report in reports[:_REPORTS_PER_CALL]:
            kind = Kind.CRASH if report.is_signal else Kind.SANITIZER
            self._recorder.add(Finding(kind, report.message, self._recorder.size, report.text))
        if not reports:
            sys.stderr.write(output)
        return output, reports

    def _report_death(self) -> NoReturn:
        """No exception of the case's may stand for it, just as none could for a crash in this process."""
        status = self._process.wait()
        output, reports = self._report_output()
        if not reports or (status < 0 and not reports[-1].is_signal):
            name = _signal_name(-status) if status < 0 else ""
            how = f"was killed by {name}" if name else f"exited with status {status}"
            last_line = output.strip().rpartition("\n")[2].strip()[:200]
            message = f"the driver {how} while running compiled code{f': {last_line}' if last_line else ''}"
            self._recorder.add(Finding(Kind.CRASH, message, self._recorder.size, output[-4000:], signal=name))
        raise KernelUnavailable


def _lay_out(argtypes: Sequence[str], args: Sequence[Any]) -> tuple[dict[int, int], list[bytes]]:
    """The size of each distinct storage, by its address, and the slots. Views of one storage stay views."""
    storages: dict[int, int] = {}
    packed = []
    for argtype, value in zip(argtypes, args, strict=True):
        if slots.is_pointer(argtype) and value.data_ptr():
            storage = value.untyped_storage()
            start = storage.data_ptr()
            storages[start] = max(storages.get(start, 0), storage.nbytes())
            packed.append(_number(list(storages).index(start) + 1) + _number(value.data_ptr() - start))
        else:
            packed.append(_number(0) + slots.pack_one(argtype, value))
    return storages, packed


def _number(value: int) -> bytes:
    return struct.pack("<Q", value)


def _block(content: bytes) -> tuple[bytes, bytes]:
    return _number(len(content)), content


def _signal_name(number: int) -> str:
    return next((known.name for known in signal.Signals if known == number), f"signal {number}")
