"""What a check learns. harness/model/result.hpp stores the same facts, and docs/results.md describes them."""

from dataclasses import dataclass, field
from enum import Enum


class Kind(str, Enum):
    NO_KERNEL = "no-kernel"
    NO_LOOP = "no-loop"
    STATIC_LOOP = "static-loop"
    RECOMPILES = "recompiles"
    CODEGEN_ERROR = "codegen-error"
    COMPILE_ERROR = "compile-error"
    LINK_ERROR = "link-error"
    CRASH = "crash"
    TIMEOUT = "timeout"
    MISMATCH = "mismatch"
    SANITIZER = "sanitizer"
    UNSAFE = "unsafe"
    CASE_ERROR = "case-error"


class Aspect(str, Enum):
    """What differs in a mismatch."""

    VALUES = "values"
    DTYPE = "dtype"
    SHAPE = "shape"
    STRUCTURE = "structure"
    STRIDES = "strides"
    ALIASING = "aliasing"
    REQUIRES_GRAD = "requires-grad"
    STATE = "state"
    DISTRIBUTION = "distribution"
    ERROR = "error"
    ASSERTION = "assertion"


class Stage(str, Enum):
    """What a test is doing. It decides whose fault it is if the process dies."""

    LOAD = "load"
    INPUTS = "inputs"
    EAGER = "eager"
    CODEGEN = "codegen"
    DRY_RUN = "dry-run"
    COMPILE = "compile"
    RUN = "run"
    COMPARE = "compare"


@dataclass(frozen=True)
class Difference:
    """One element that differs. Values are text, because JSON has no NaN and no exact int64."""

    index: list[int] = field(default_factory=list)
    expected: str = ""
    actual: str = ""


@dataclass(frozen=True)
class Mismatch:
    """The elements of a tensor that differ."""

    tensor: str
    count: int
    rtol: float
    atol: float
    shape: list[int] = field(default_factory=list)
    worst: list[Difference] = field(default_factory=list)
    map: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Finding:
    """One failure. The message is for people; every fact that a program needs has a field."""

    kind: Kind
    message: str
    size: str = ""
    """The call that failed, such as "n=37"."""
    detail: str = ""
    mismatch: Mismatch | None = None
    aspect: Aspect | None = None
    subject: str = ""
    """The value that a mismatch concerns: "output 0", "gradient of input 1"."""
    error: str = ""
    """The type of the exception, if one was raised."""
    signal: str = ""
    file: str = ""
    """The emitted graph that `line` points into."""
    line: int = 0


@dataclass(frozen=True)
class Unchecked:
    """Something that was not compared with eager."""

    what: str
    why: str


@dataclass(frozen=True)
class Note:
    text: str


@dataclass(frozen=True)
class Compared:
    """A call has been compared with eager, whatever came of it."""

    size: str
    refused: bool = False
    """Tracing gave the expected error, so no code was made."""


@dataclass(frozen=True)
class Graph:
    """A graph as Inductor emitted it, with its kernels inside."""

    code: str
    facts: str = ""
    """What the proofs need to know beside the code."""


@dataclass(frozen=True)
class Proof:
    """One property of one kernel, for all sizes that its graph's guards admit. docs/proofs.md has the fields."""

    kernel: str
    property: str
    outcome: str
    file: str = ""
    line: int = 0
    reason: str = ""
    assumptions: list[str] = field(default_factory=list)
    sizes: dict[str, int] = field(default_factory=dict)
    buffer: str = ""
    tried: bool = False
    confirmed: bool = False
    confirmation: str = ""


@dataclass(frozen=True)
class Proved:
    """It replaces an earlier one about the same kernel and property."""

    proof: Proof
    script: str = ""
    """Shows a confirmed refutation, with nothing but PyTorch."""


@dataclass(frozen=True)
class Dynamic:
    """The test's code is meant to serve every shape."""


@dataclass(frozen=True)
class Entered:
    stage: Stage
    size: str


Step = Finding | Unchecked | Note | Compared | Graph | Proved | Dynamic | Entered


@dataclass
class Result:
    findings: list[Finding] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    sizes: list[str] = field(default_factory=list)
    """The calls that were compared."""
    graphs: list[Graph] = field(default_factory=list)
    proofs: list[Proof] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return bool(self.sizes) and not self.findings

    def add(self, step: Step) -> None:
        match step:
            case Finding() if step not in self.findings:
                self.findings.append(step)
            case Unchecked() if step not in self.unchecked:
                self.unchecked.append(step)
            case Note(text) if text not in self.notes:
                self.notes.append(text)
            case Compared(size):
                self.sizes.append(size)
            case Graph():
                self.graphs.append(step)
            case Proved(proof):
                key = proof.file, proof.kernel, proof.property
                self.proofs = [each for each in self.proofs if (each.file, each.kernel, each.property) != key] + [proof]
