"""Plants small changes in the kernels of bundled cases, and counts how many the comparison catches.

    bench/python mutants.py [CASES] [MUTANTS_PER_CASE] [SEED]

Whether a mutant changes a result is judged without the comparison and without eager: its results are set against
those of the kernel that it was made from.
"""

import dataclasses
import functools
import io
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from assay.backends.batched import BatchedBackend, install_hooks
from assay.check import Check
from assay.compare.snapshot import take_snapshot
from assay.model.program import Options, Program
from assay.model.result import Finding, Kind
from assay.protocol.messages import BuiltKernel, Event, KernelEmitted, NeedKernel
from assay.pytorch import compiler
from assay.pytorch.patches import Patches
from assay.sources.cases import build_program
from assay.sources.definition import Case, cases_of
from assay.worker.startup import name_conda_prefix

CASES = Path(__file__).parents[1] / "cases"
COMPILER = os.environ.get("CXX", "g++")
# A change is beyond rounding if it is this large beside the element, or beside the tensor's RMS where that is more.
BEYOND_ROUNDING = {torch.bfloat16: 2**-5, torch.float16: 2**-8, torch.float32: 2**-16, torch.float64: 2**-20}
SECONDS_PER_MUTANT = 10

Change = tuple[str, str | Callable[[re.Match[str]], str]]
CHANGES: dict[str, list[Change]] = {
    "operator": [
        (r"(= \w*tmp\w+) \+ (tmp\w+;)", r"\1 - \2"),
        (r"(= \w*tmp\w+) [-*] (tmp\w+;)", r"\1 + \2"),
        (r"(= \w*tmp\w+) / (tmp\w+;)", r"\1 * \2"),
        (r"(tmp\d+) ([<>]) (tmp\d+)", r"\1 \2= \3"),
        (r"(tmp\d+) ([<>])= (tmp\d+)", r"\1 \2 \3"),
        (r"vec::maximum\(", "vec::minimum("),
        (r"\bmax_propagate_nan\(", "min_propagate_nan("),
        (r"\.exp\(\)", ".exp2()"),
        (r"\.(sin|erf|log1p)\(\)", ".tanh()"),
    ],
    "constant": [
        (
            r"(static_cast<(?:float|double)>\()(-?\d+\.\d+(?:e-?\d+)?)\)",
            lambda m: f"{m[1]}{float(m[2]) * 1.1 or 0.01})",
        ),
        (
            r"(static_cast<(?:float|double)>\()(-?\d+\.\d+(?:e-?\d+)?)\)",
            lambda m: f"{m[1]}{float(m[2]) * 1.001 or 1e-4})",
        ),
        (r"(= static_cast<u?int\d+_t>\()(-?\d+)\)", lambda m: f"{m[1]}{int(m[2]) + 1})"),
    ],
    "index": [
        (r"(ptr\d+(?:\[| \+ )static_cast<int64_t>\([^;]*?)\b(x\d(?:_tail)?)\b", r"\1(\2/2)"),
        (r"(in_ptr\d+(?:\[| \+ )static_cast<int64_t>\([^;]*?)\b(ks\d)\*", r"\1(\2-1)*"),
    ],
    "bound": [
        (r"(for ?\(int64_t \w+ ?= ?)static_cast<int64_t>\(0L\)", r"\g<1>1L"),
        (r"(for ?\(int64_t \w+ ?=[^;]*; ?\w+)( ?<)", r"\1+1\2"),
    ],
    "mask": [
        (r"(loadu\([^;]*, static_cast<int64_t>\()(ks\d)", r"\1-1L + \2"),
        (r"(store\([^;]*, static_cast<int64_t>\()(ks\d)", r"\1-1L + \2"),
        (r"(C10_UNLIKELY\(x\d) >=", r"\1 >"),
        (r"= (tmp\d+) \? ", r"= !\1 ? "),
        (r"(blendv\()(tmp\d+), (tmp\d+)", r"\1\3, \2"),
        (r"(tmp\d+) & (tmp\d+)", r"\1 | \2"),
    ],
}


@dataclasses.dataclass
class Variant:
    """A kernel, as emitted or with one change."""

    kernel: KernelEmitted
    source: str
    kind: str = ""
    line: str = ""
    symbol: str = ""


class Subject:
    """One test. It stands in for the assay command, and hands out whichever variants are chosen."""

    def __init__(self, case: Case, dtype: torch.dtype, library: Path) -> None:
        self.name = f"{case.name} [{str(dtype).removeprefix('torch.')}]"
        self.program: Program = build_program(case, dtype, "cpu", seed=0)
        self.backend = BatchedBackend(self, {"": COMPILER})
        self.originals: dict[str, Variant] = {}
        self.mutants: list[Variant] = []
        self._library = library
        self._chosen: dict[str, Variant] = {}
        self._findings: list[Finding] = []

    def send(self, event: Event) -> None:
        if isinstance(event, KernelEmitted):
            self.originals.setdefault(event.key, Variant(event, event.source))
        elif isinstance(event, Finding) and event.kind != Kind.RECOMPILES:
            self._findings.append(event)

    def ask(self, question: NeedKernel) -> BuiltKernel:
        return BuiltKernel(str(self._library), (self.originals | self._chosen)[question.key].symbol, None)

    def generate_code(self) -> None:
        self._compiled = self.backend.compile(
            self.program.subject, {"dynamic": self.program.dynamic, "fullgraph": True}
        )
        self._check = Check(self.program, self.backend, Options(), self._compiled)
        self._check.generate_code()

    def results(self) -> list[torch.Tensor]:
        with compiler.patched(self.program.config):
            seen = [take_snapshot(self.program, call, self._compiled.call) for call in self.program.calls]
        return [value.detach() for each in seen for value in each.values.values() if isinstance(value, torch.Tensor)]

    def is_sound(self) -> bool:
        self._check.finish()
        return not self._findings

    def judge(self, mutant: Variant, original: list[torch.Tensor]) -> str:
        self._chosen = {mutant.kernel.key: mutant}
        change = max(map(size_of_change, self.results(), original), default=0)
        return f"{['same', 'rounding', 'beyond'][change]} {'passed' if self.is_sound() else 'caught'}"


def size_of_change(one: torch.Tensor, other: torch.Tensor) -> int:
    """0 for none, 1 for one within rounding, and 2 for a larger one."""
    if one.shape != other.shape:
        return 2
    same = (one == other) | ((one != one) & (other != other))
    if same.all() or one.dtype not in BEYOND_ROUNDING:
        return 0 if same.all() else 2
    sizes = other.double().abs().nan_to_num(0, 0, 0)
    allowed = BEYOND_ROUNDING[one.dtype] * sizes.clamp(min=float(sizes.square().mean().sqrt()))
    return 1 if (same | ((one.double() - other.double()).abs() <= allowed)).all() else 2


def mutants_of(original: Variant, kind: str) -> Iterator[Variant]:
    for pattern, replacement in CHANGES[kind]:
        for match in re.finditer(pattern, source := original.source):
            changed = source[: match.start()] + (
                replacement(match) if callable(replacement) else match.expand(replacement)
            )
            line = changed.rpartition("\n")[2] + source[match.end() :].partition("\n")[0]
            yield Variant(original.kernel, changed + source[match.end() :], kind, line.strip())


def build(variants: list[Variant], library: Path) -> set[str]:
    """All in one file, and without optimisation. Returns the symbols of those that do not compile."""
    refused: set[str] = set()
    flags = [flag for flag in variants[0].kernel.flags[""] if not re.match(r"-O|-g|-W(?!l)", flag)]
    includes = dict.fromkeys(line for each in variants for line in re.findall(r"(?m)^#include.*\n", each.source))
    while True:
        source = library.with_suffix(".cpp")
        source.write_text("".join([*includes, *(with_entry(each) for each in variants if each.symbol not in refused)]))
        built = subprocess.run(
            [COMPILER, source, "-o", library, "-w", *flags], capture_output=True, text=True, check=False
        )
        if not built.returncode:
            return refused
        if not (blamed := set(re.findall(r"(?m)^(variant\d+):\d+", built.stderr)) - refused):
            sys.exit(built.stderr[-4000:])
        refused |= blamed


def with_entry(variant: Variant) -> str:
    name = variant.symbol
    body = re.sub(r"\bkernel\(", f"{name}_body(", re.sub(r"(?m)^#include.*", "", variant.source))
    slots = ", ".join(f"*({slot_type(kind)}*)(slots + {8 * at})" for at, kind in enumerate(variant.kernel.argtypes))
    call = f'try {{ {name}_body({slots}); }} catch (...) {{ return "the kernel threw"; }} return nullptr;'
    return (
        f'#line 1 "{name}"\nnamespace in_{name} {{ {body}\nextern "C" const char* {name}(char* slots) {{ {call} }} }}\n'
    )


def slot_type(argtype: str) -> str:
    return argtype if argtype.endswith("*") else "double" if argtype.endswith(("float", "double")) else "int64_t"


def in_fork(work: Callable[[], Any]) -> Any:
    """What `work` returns, or None if it raises, dies or hangs."""
    read, write = os.pipe()
    if not (child := os.fork()):
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            signal.alarm(SECONDS_PER_MUTANT)
            with os.fdopen(write, "wb") as pipe:
                torch.save(work(), pipe)
            os._exit(0)
        finally:
            os._exit(1)
    os.close(write)
    with os.fdopen(read, "rb") as pipe:
        answer = io.BytesIO(pipe.read())
    return None if os.waitpid(child, 0)[1] else torch.load(answer)


def bundled_tests() -> Iterator[tuple[Case, torch.dtype]]:
    sys.path.append(str(CASES))
    for file in sorted(CASES.glob("[a-z]*.py")):
        module = sys.modules[f"cases_{file.stem}"] = ModuleType(f"cases_{file.stem}")
        exec(compile(file.read_text(), file, "exec"), vars(module))
        plain = (case for case in cases_of(module) if not (case.raises or case.needs or case.config))
        yield from ((case, dtype) for case in plain for dtype in case.dtypes)


def main(cases: int = 90, per_case: int = 10, seed: int = 0) -> None:
    name_conda_prefix()
    torch.set_num_threads(1)
    dice, subjects = random.Random(seed), []
    outcomes: Counter[tuple[str, str]] = Counter()
    with tempfile.TemporaryDirectory() as folder, Patches() as patches:
        library = Path(folder, "mutants.so")
        patches.set_variable("TORCHINDUCTOR_CACHE_DIR", folder)
        install_hooks(patches, lambda: subject.backend)
        for case, dtype in dice.sample(list(bundled_tests()), cases):
            subjects.append(subject := Subject(case, dtype, library))
            subject.generate_code()
            by_kind = [[m for each in subject.originals.values() for m in mutants_of(each, kind)] for kind in CHANGES]
            drawn = [dice.sample(mutants, min(len(mutants), per_case)) for mutants in by_kind]
            subject.mutants = [each[at] for at in range(per_case) for each in drawn if at < len(each)][:per_case]
        variants = [variant for each in subjects for variant in (*each.originals.values(), *each.mutants)]
        for at, variant in enumerate(variants):
            variant.symbol = f"variant{at}"
        refused = build(variants, library)
        for subject in subjects:
            if (original := in_fork(lambda: subject.results() if subject.is_sound() else None)) is None:  # noqa: B023
                print(f"left out, as it fails unchanged: {subject.name}")
                continue
            for mutant in (each for each in subject.mutants if each.symbol not in refused):
                outcome = in_fork(functools.partial(subject.judge, mutant, original)) or "died caught"
                outcomes[mutant.kind, outcome] += 1
                if outcome == "beyond passed":
                    print(f"survivor in {subject.name}: {mutant.line}", flush=True)
    report(outcomes)


def report(outcomes: Counter[tuple[str, str]]) -> None:
    print("| change | planted | same results | within rounding (caught) | dies or raises | beyond rounding | caught |")
    print("|---|---|---|---|---|---|---|")
    for kind in (*CHANGES, "all"):

        def count(start: str, kind: str = kind) -> int:
            return sum(
                n for (each, outcome), n in outcomes.items() if kind in (each, "all") and outcome.startswith(start)
            )

        cells = count(""), count("same"), f"{count('rounding')} ({count('rounding caught')})", count("died")
        print(f"| {kind} | {' | '.join(map(str, cells))} | {count('beyond')} | {count('beyond caught')} |")
    print(f"{count('beyond caught') / max(count('beyond'), 1):.1%} caught; {count('same caught')} false alarms")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
