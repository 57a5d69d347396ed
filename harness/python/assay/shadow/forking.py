"""A copy of the program as it is just before a compiled call, in which eager can do what it likes."""

import contextlib
import ctypes
import fcntl
import functools
import gc
import mmap
import os
import pickle
import posix
import random
import select
import signal
import stat
import sys
import time
import weakref
from collections.abc import Callable
from typing import Any, NoReturn

import torch

from assay.shadow.confinement import Unrepeatable

_MOST_SHARED_MEMORY = 2**30
# A copy that uses no CPU for this long waits for a thread, which a fork does not have.
_MOST_IDLE_SECONDS = 3
_MOST_CPU_SECONDS = 1800
_MREMAP_MAYMOVE_FIXED = 3


class Fork:
    """It answers questions until it is closed, or no longer referred to."""

    def __init__(self, answer: Callable[[Any], Any], restore: Callable[[], None]) -> None:
        """Raises `Unrepeatable` if the copy cannot be made. `restore` undoes what the handlers of a fork do there."""
        (questions, self._questions), (self._answers, answers) = os.pipe(), os.pipe()
        python_random = random.getstate()
        self._pid = _fork()
        if self._pid == 0:
            random.setstate(python_random)  # Python seeds it anew in a child.
            _serve(answer, restore, questions, answers)
        os.close(questions)
        os.close(answers)
        self.close = weakref.finalize(self, _end, os.getpid(), self._pid, (self._questions, self._answers))
        if self._pid < 0:
            raise Unrepeatable("the system could not fork the program")
        # Until then it shares the position in each file with this process, and some memory.
        self._receive()

    def ask(self, question: Any) -> Any:
        data = pickle.dumps(question)
        with contextlib.suppress(BrokenPipeError):
            _send(self._questions, data)
        return self._receive()

    def _receive(self) -> Any:
        waiting = select.poll()
        waiting.register(self._answers, select.POLLIN)
        used, idle_since = 0.0, time.monotonic()
        while not waiting.poll(250):
            is_asleep, now_used = _activity_of(self._pid)
            if not is_asleep or now_used > used:
                used, idle_since = now_used, time.monotonic()
            if time.monotonic() - idle_since > _MOST_IDLE_SECONDS or used > _MOST_CPU_SECONDS:
                self.close()
                raise Unrepeatable("eager waited for another thread or process")
        try:
            succeeded, value = _read(self._answers)
        except EOFError:
            self.close()
            raise Unrepeatable("eager ended its process") from None
        if not succeeded:
            raise Unrepeatable(value)
        return value


def _fork() -> int:
    """`os.fork`, without its warning about threads. To filter that would make other warnings show again."""
    python = ctypes.pythonapi
    python.PyOS_BeforeFork()
    pid: int = python.fork()
    python.PyOS_AfterFork_Child() if pid == 0 else python.PyOS_AfterFork_Parent()
    return pid


def _end(owner: int, pid: int, descriptors: tuple[int, ...]) -> None:
    if posix.getpid() != owner:
        return
    for descriptor in descriptors:
        os.close(descriptor)
    with contextlib.suppress(ChildProcessError):
        # If the program has reaped it, the number may be another's by now.
        if pid > 0 and os.waitpid(pid, os.WNOHANG)[0] == 0:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)


def _activity_of(pid: int) -> tuple[bool, float]:
    """Whether it sleeps, and the CPU seconds that it has used."""
    with open(f"/proc/{pid}/stat") as stream:
        fields = stream.read().rpartition(")")[2].split()
    return fields[0] == "S", (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _send(descriptor: int, data: bytes) -> None:
    with open(descriptor, "wb", closefd=False) as stream:
        stream.write(data)


def _read(descriptor: int) -> Any:
    with open(descriptor, "rb", closefd=False) as stream:
        return pickle.load(stream)


def _serve(answer: Callable[[Any], Any], restore: Callable[[], None], questions: int, answers: int) -> NoReturn:
    """No handler of the program's runs as this process ends, and no buffer is flushed."""
    try:
        step: Callable[[], Any] = functools.partial(_isolate, {questions, answers}, restore)
        while True:
            try:
                reply = pickle.dumps((True, step()))
            except Unrepeatable as error:
                reply = pickle.dumps((False, str(error)))
            except Exception as error:
                reply = pickle.dumps((False, f"assay failed with {error!r:.300}"))
            _send(answers, reply)
            step = functools.partial(answer, _read(questions))
    finally:
        os._exit(0)


def _isolate(kept: set[int], restore: Callable[[], None]) -> None:
    gc.disable()  # A finalizer of the program's may delete a file.
    sys.dont_write_bytecode = True
    sys.settrace(None)
    os.getpid = os.getppid  # The program may have noted its number.
    for number in signal.valid_signals():
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_IGN)
    torch.set_num_threads(1)  # OpenMP's threads are gone.
    _unshare_descriptors(kept)
    _unshare_memory()
    restore()


def _unshare_descriptors(kept: set[int]) -> None:
    """A file that is only read gets a position of its own. All else swallows writes, and fails to be read."""
    null = os.open(os.devnull, os.O_WRONLY)
    for descriptor in set(map(int, os.listdir("/proc/self/fd"))) - kept - {null}:
        try:
            is_file = stat.S_ISREG(os.fstat(descriptor).st_mode)
        except OSError:  # That of the listing.
            continue
        own = null
        if is_file and fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
            with contextlib.suppress(OSError):
                own = os.open(f"/proc/self/fd/{descriptor}", os.O_RDONLY)
                os.lseek(own, os.lseek(descriptor, 0, os.SEEK_CUR), os.SEEK_SET)
        os.dup2(own, descriptor)
        if own != null:
            os.close(own)


def _unshare_memory() -> None:
    """Puts a private copy in the place of shared tensors and mapped files."""
    with open("/proc/self/maps", "rb") as stream:
        lines = [line.split()[:2] for line in stream if b" rw-s " in line]
    ranges = [[int(address, 16) for address in line[0].split(b"-")] for line in lines]
    if sum(end - start for start, end in ranges) > _MOST_SHARED_MEMORY:
        raise Unrepeatable("the program has more than 1 GiB of writable shared memory, which eager might change")
    libc, size, pointer = ctypes.CDLL(None), ctypes.c_size_t, ctypes.c_void_p
    libc.mmap.restype = libc.mremap.restype = pointer
    for start, end in ranges:
        length, flags = size(end - start), mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
        private = pointer(libc.mmap(None, length, mmap.PROT_READ | mmap.PROT_WRITE, flags, -1, ctypes.c_long(0)))
        ctypes.memmove(private, start, end - start)
        if libc.mremap(private, length, length, _MREMAP_MAYMOVE_FIXED, pointer(start)) != start:
            raise Unrepeatable("the program's shared memory could not be copied")
