"""Records a program's kernel calls as a C++ program that needs no Python."""

import ctypes
import math
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from assay.backends import slots
from assay.backends.batched import BatchedBackend
from assay.check import check
from assay.compare.snapshot import take_snapshot
from assay.model.program import Options, Program
from assay.model.result import Mismatch
from assay.protocol.messages import KernelEmitted
from assay.pytorch import compiler
from assay.reduce.writing import fill_template


@dataclass
class _Buffer:
    name: str
    storage: torch.UntypedStorage
    """Held, so that no other gets its address."""
    element: str
    content: bytes | None = None
    """As the program so far leaves it."""

    def read(self) -> bytes:
        return ctypes.string_at(self.storage.data_ptr(), self.storage.nbytes())


class Replay:
    """The file is written before each call, since a kernel may not return."""

    def __init__(self, path: Path, backend: BatchedBackend) -> None:
        self._backend = backend
        self._path = path
        self._kernels: dict[str, str] = {}
        self._buffers: dict[int, _Buffer] = {}
        self._in_use: list[_Buffer] = []
        self._steps: list[str] = []
        backend.before_call, backend.after_call = self._before_call, self._after_call

    def record(self, program: Program) -> None:
        compiled = self._backend.compile(program.subject, {"dynamic": program.dynamic, "fullgraph": True})
        with compiler.patched(program.config):
            actual = [take_snapshot(program, call, compiled.call) for call in program.calls][-1]
        self._backend.before_call = self._backend.after_call = None
        last = program.calls[-1].size
        for finding in check(program, self._backend, Options(dry_run=False)).findings:
            if (
                finding.size == last
                and finding.mismatch
                and self._add_check(actual.values[finding.subject].clone(), finding.mismatch)
            ):
                return

    def _before_call(self, kernel: KernelEmitted, args: Sequence[Any]) -> None:
        name = self._kernels.setdefault(kernel.source, f"kernel{len(self._kernels)}")
        self._in_use = []
        words = [self._argument(argtype, value) for argtype, value in zip(kernel.argtypes, args, strict=True)]
        self._steps.append(f"{name}({', '.join(words)});")
        self._write()

    def _after_call(self) -> None:
        for buffer in self._in_use:
            buffer.content = buffer.read()

    def _argument(self, argtype: str, value: Any) -> str:
        if not slots.is_pointer(argtype):
            return _number(value)
        storage = value.untyped_storage()
        if storage.data_ptr() not in self._buffers:
            name = f"buffer{len(self._buffers)}"
            self._buffers[storage.data_ptr()] = _Buffer(name, storage, argtype.removeprefix("const ").rstrip("*"))
            self._steps.append(f"static char* {name} = allocate({storage.nbytes()});")
        buffer = self._buffers[storage.data_ptr()]
        self._in_use.append(buffer)
        if (content := buffer.read()) != buffer.content:
            buffer.content = content
            rows = textwrap.wrap("".join(f"\\x{byte:02x}" for byte in content), 96)
            text = "".join(f'\n    "{row}"' for row in rows or [""])
            self._steps.append(f"std::memcpy({buffer.name},{text}, {len(content)});")
        return f"reinterpret_cast<{argtype}>({buffer.name} + {value.data_ptr() - storage.data_ptr()})"

    def _add_check(self, tensor: torch.Tensor, elements: Mismatch) -> bool:
        """Returns whether a kernel left that tensor in one of its buffers."""
        content = ctypes.string_at(tensor.data_ptr(), tensor.untyped_storage().nbytes())
        buffer = next((buffer for buffer in reversed(self._buffers.values()) if buffer.content == content), None)
        if buffer is None or tensor.is_complex():
            return False
        worst, is_float = elements.worst[0], tensor.is_floating_point()
        offset = sum(at * stride for at, stride in zip(worst.index, tensor.stride(), strict=True))
        near = f"std::fabs(actual - expected) < {elements.atol} + {elements.rtol} * std::fabs(expected)"
        expected = {"True": 1, "False": 0}.get(worst.expected, worst.expected)
        statement = fill_template(
            "replay_check.txt",
            what=f"{elements.tensor} at {worst.index}",
            type="double" if is_float else "long long",
            format="%.9g" if is_float else "%lld",
            expected=_number(float(expected) if is_float else int(expected)),
            element=buffer.element,
            place=f"{buffer.name} + {offset * tensor.element_size()}",
            agrees="actual == expected" + f" || (std::isnan(actual) && std::isnan(expected)) || {near}" * is_float,
        )
        self._steps.append(statement.strip())
        self._write()
        return True

    def _write(self) -> None:
        kernels = (re.sub(r"\bkernel\(", f"{name}(", source).strip() for source, name in self._kernels.items())
        steps = textwrap.indent("".join(f"{step}\n" for step in self._steps), "  ")
        self._path.write_text(fill_template("replay.txt", kernels="\n\n".join(kernels), steps=steps))


def _number(value: Any) -> str:
    if isinstance(value, float):
        return repr(value) if math.isfinite(value) else str(value).replace("nan", "NAN").replace("inf", "INFINITY")
    return f"{value}LL" if value > -(2**63) else "INT64_MIN"
