"""What `assay explain` learns. harness/protocol/explanation.hpp is the other side, and explains the fields."""

from dataclasses import dataclass, field
from enum import Enum


class CompilerStage(str, Enum):
    DYNAMO = "dynamo"
    AUTOGRAD = "autograd"
    DECOMPOSITION = "decomposition"
    PASS = "pass"
    LOWERING = "lowering"
    SCHEDULING = "scheduling"
    CODEGEN = "codegen"
    TOOLCHAIN = "toolchain"
    CACHE = "cache"


@dataclass(frozen=True)
class UserLine:
    file: str
    line: int
    text: str
    function: str
    module: str


@dataclass(frozen=True)
class Culprit:
    name: str
    file: str = ""
    line: int = 0


@dataclass(frozen=True)
class KernelError:
    kernel: str
    compiled: float
    eager: float


@dataclass
class Explanation:
    reproduced: bool = False
    summary: str = ""
    stage: CompilerStage | None = None
    culprit: Culprit | None = None
    operator_name: str | None = None
    kernel: str | None = None
    kernel_code: str = ""
    kernel_lines: list[int] = field(default_factory=list)
    difference: str = ""
    source: UserLine | None = None
    backward: bool = False
    workaround: str | None = None
    rounding: bool = False
    errors: list[KernelError] = field(default_factory=list)
    trials: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Peer:
    name: str
    compiler: str
    same_family: bool


@dataclass(frozen=True)
class NextTrial:
    title: str = ""
    peer: int | None = None
    own_wrapper: bool = False
    explanation: Explanation | None = None
