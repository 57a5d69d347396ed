"""A class for each message. harness/protocol/{events,requests}.hpp have its twin, and explain it."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Generic, TypeVar, get_args

from assay.model.program import Wrapper
from assay.model.result import Finding, Kind, Step
from assay.protocol.explanation import NextTrial, Peer

VERSION = 1

Answer = TypeVar("Answer")


class Request(Generic[Answer]):
    """From the assay command. It is answered by any number of events, of which the last is `Reply` or `Failed`."""

    @classmethod
    def reply_type(cls) -> Any:
        return get_args(cls.__orig_bases__[0])[0]  # type: ignore[attr-defined]


# Events, beside the steps of `model.result`.


@dataclass(frozen=True)
class Source:
    text: str


@dataclass(frozen=True)
class DynamicCall:
    size: str
    graphs: list[str]
    refused: bool = False


@dataclass(frozen=True)
class Paused:
    pass


@dataclass(frozen=True)
class KernelEmitted:
    key: str
    argtypes: list[str]
    source: str
    flags: dict[str, list[str]]
    only_headers: bool = False


@dataclass(frozen=True)
class RunnerCommand:
    words: list[str]
    environment: dict[str, str]
    folder: str


@dataclass(frozen=True)
class BuiltKernel:
    library: str
    symbol: str
    runner: RunnerCommand | None


@dataclass(frozen=True)
class NeedKernel:
    key: str


@dataclass(frozen=True)
class BuildStarted:
    pass


@dataclass(frozen=True)
class BuildEnded:
    seconds: float


@dataclass(frozen=True)
class Exercised:
    group: str
    names: list[str]


@dataclass(frozen=True)
class Used:
    functions: dict[str, list[int]] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    probed: dict[str, bool] = field(default_factory=dict)
    unseen: str = ""
    complete: bool = False


@dataclass(frozen=True)
class Skipped:
    reason: str


@dataclass(frozen=True)
class Raised:
    error: str
    summary: str
    traceback: str


@dataclass(frozen=True)
class Subject:
    file: str
    line: int
    dtype: str
    device: str
    backend: str
    wrapper: Wrapper
    compiler: str
    isa: str
    torch: str
    python: str


@dataclass(frozen=True)
class Called:
    count: int


@dataclass(frozen=True)
class Advice:
    text: str


@dataclass(frozen=True)
class SavedCall:
    file: str


@dataclass(frozen=True)
class TestEnded:
    failure: Finding | None = None
    marked_xfail: bool = False


@dataclass(frozen=True)
class Reply:
    value: Any


@dataclass(frozen=True)
class Failed:
    cause: str
    hint: str


Event = (
    Step
    | Source
    | DynamicCall
    | Paused
    | KernelEmitted
    | NeedKernel
    | BuildStarted
    | BuildEnded
    | Exercised
    | Used
    | Skipped
    | Raised
    | Subject
    | Called
    | Advice
    | SavedCall
    | TestEnded
    | Reply
    | Failed
)


# Starting the fork server.


@dataclass(frozen=True)
class Hello(Request[str]):
    version: int


@dataclass(frozen=True)
class Versions:
    torch: str
    python: str


@dataclass(frozen=True)
class ImportPyTorch(Request[Versions]):
    device: str
    scratch: str


@dataclass(frozen=True)
class ImportCompiler(Request[None]):
    pass


@dataclass(frozen=True)
class InstallHooks(Request[None]):
    pass


@dataclass(frozen=True)
class Target:
    name: str
    compiler: str
    isa: str
    system: str


@dataclass(frozen=True)
class Warmed:
    isa: str
    flags: dict[str, list[str]]
    source: str


@dataclass(frozen=True)
class WarmUp(Request[Warmed]):
    toolchains: list[Target]


@dataclass(frozen=True)
class StartupSeconds:
    imports: float
    warm_up: float


@dataclass(frozen=True)
class TimeStartup(Request[StartupSeconds]):
    pass


@dataclass(frozen=True)
class GpuDescription:
    missing: str = ""
    hint: str = ""
    name: str = ""
    architecture: str = ""
    count: int = 0
    free_memory: int = 0
    runtime: str = ""
    rocm: bool = False
    triton: str = ""
    folder: str = ""


@dataclass(frozen=True)
class DescribeGpu(Request[GpuDescription]):
    device: str


@dataclass(frozen=True)
class LoadGpuCompiler(Request[None]):
    device: str
    count: int


@dataclass(frozen=True)
class FindMissingPackages(Request[list[str]]):
    suite: str
    home: str


@dataclass(frozen=True)
class LoadSuite(Request[None]):
    suite: str
    home: str
    samples: int
    models: list[str]


# Runs and tests.


@dataclass(frozen=True)
class CaptureCall:
    size: str
    cpp_wrapper: bool


@dataclass(frozen=True)
class BeginRun(Request[None]):
    wrapper: Wrapper = Wrapper.PYTHON
    stress: bool = False
    coverage: bool = False
    scratch: str = ""
    triton_cache: str = ""
    programs: str = ""
    capture: CaptureCall | None = None
    static_shapes: bool = False
    config: list[str] = field(default_factory=list)
    prover: str = ""
    proof_cache: str = ""
    trial: bool = False


@dataclass(frozen=True)
class EndRun(Request[None]):
    pass


@dataclass(frozen=True)
class ListInventory(Request[dict[str, dict[str, str]]]):
    pass


@dataclass(frozen=True)
class ListedTest:
    case_name: str
    dtype: str
    line: int
    raises: bool = False
    marked_xfail: list[Kind] = field(default_factory=list)
    file: str = ""
    qualified: str = ""


class Runner(str, Enum):
    WORKER = "worker"
    SCRIPT = "script"
    PYTEST = "pytest"


@dataclass(frozen=True)
class Listing:
    tests: list[ListedTest] = field(default_factory=list)
    skip_reason: str = ""
    failure: Finding | None = None
    depends: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    runner: Runner = Runner.WORKER


@dataclass(frozen=True)
class Collect(Request[Listing]):
    file: str
    device: str
    named: bool
    home: str


@dataclass(frozen=True)
class OpenFile(Request[bool]):
    file: str
    device: str
    seed: int
    emitter: Target
    toolchains: list[Target]


class Fitness(str, Enum):
    READY = "ready"
    FULL = "full"
    SPOILED = "spoiled"


@dataclass(frozen=True)
class PrepareTest(Request[Fitness]):
    case_name: str
    dtype: str


@dataclass(frozen=True)
class RunTest(Request[None]):
    case_name: str
    dtype: str


@dataclass(frozen=True)
class GenerateTest(Request[bool]):
    case_name: str
    dtype: str


@dataclass(frozen=True)
class StartPersistent(Request[None]):
    device: str
    warm: bool


@dataclass(frozen=True)
class Aftermath:
    faults: dict[str, str]
    spent: str


@dataclass(frozen=True)
class RunInPlace(Request[Aftermath]):
    case_name: str
    dtype: str
    faults: dict[str, str]


@dataclass(frozen=True)
class Leave(Request[None]):
    pass


# Users' programs.


@dataclass(frozen=True)
class ProgramPython:
    python: str
    environment: dict[str, str]
    hook: str
    packages: list[str]
    pytest: list[str]


@dataclass(frozen=True)
class DescribeProgramPython(Request[ProgramPython]):
    home: str


@dataclass(frozen=True)
class Debug(Request[None]):
    input: int
    output: int
    expected: list[str]


@dataclass(frozen=True)
class ShadowSettings:
    packages: list[str] = field(default_factory=list)
    extra_paths: list[str] = field(default_factory=list)
    every_call: bool = False
    device: str = ""
    runner: Runner = Runner.WORKER
    file: str = ""
    tests: list[str] = field(default_factory=list)
    eager: list[str] = field(default_factory=list)
    all_eager: bool = False
    seed: int = 0
    toolchain: Target | None = None
    config: list[str] = field(default_factory=list)
    prover: str = ""
    proof_cache: str = ""
    debug: Debug | None = None


# Fuzzing and reducing.


@dataclass(frozen=True)
class PythonCommand:
    python: str
    environment: dict[str, str]


@dataclass(frozen=True)
class DescribePlainPython(Request[PythonCommand]):
    pass


@dataclass(frozen=True)
class StoredProgram:
    name: str
    operators: list[str]
    settings: list[str]
    source: str
    marks: list[str] = field(default_factory=list)
    clue: str = ""


class Depth(str, Enum):
    DYNAMO = "dynamo"
    GRAPH = "graph"
    CODE = "code"
    KERNELS = "kernels"
    ALL = "all"


class Family(str, Enum):
    OPERATORS = "operators"
    ALIASING = "aliasing"
    INDEXING = "indexing"
    PYTHON = "python"
    SEQUENCES = "sequences"
    PATTERNS = "patterns"
    TRAINING = "training"
    MUTANTS = "mutants"


@dataclass(frozen=True)
class DrawnProgram:
    program: StoredProgram
    family: Family
    screen: Depth
    features: list[str]


@dataclass(frozen=True)
class DrawPrograms(Request[list[DrawnProgram]]):
    seed: int
    numbers: list[int]
    families: list[Family]
    parents: list[str]


@dataclass(frozen=True)
class ValidateProgram(Request[list[StoredProgram]]):
    name: str


class ShrinkStep(str, Enum):
    OPERATORS = "operators"
    INPUTS = "inputs"


@dataclass(frozen=True)
class ProposeMoves(Request[list[StoredProgram]]):
    name: str
    step: ShrinkStep
    finding: Finding
    tried: list[str]
    count: int


@dataclass(frozen=True)
class WriteScript(Request[str]):
    name: str
    finding: Finding
    remarks: list[str]
    compiler: str
    isa: str
    device: str


@dataclass(frozen=True)
class RunScript(Request[bool]):
    name: str
    script: str
    cache: str


@dataclass(frozen=True)
class WriteCase(Request[str]):
    name: str
    case_name: str
    remarks: list[str]


# Explaining.


@dataclass(frozen=True)
class BeginExplaining(Request[NextTrial]):
    finding: Finding
    device: str
    wrapper: Wrapper
    toolchain: str
    peers: list[Peer]
    program: list[str]
    quick: bool
    folder: str


@dataclass(frozen=True)
class EndTrial(Request[NextTrial]):
    findings: list[Finding]
    sizes: list[str]


# Other commands.


@dataclass(frozen=True)
class DaskPython:
    python: str
    path: list[str]


@dataclass(frozen=True)
class FindDask(Request[DaskPython | None]):
    home: str
    install: bool


@dataclass(frozen=True)
class UpstreamEntry:
    name: str
    rocm: bool
    devices: list[str]
    skip: bool
    reason: str
    place: str


@dataclass(frozen=True)
class CarriedLine:
    text: str
    place: str


@dataclass(frozen=True)
class UpstreamTable:
    entries: list[UpstreamEntry]
    carried: list[CarriedLine]
    warnings: list[str]


@dataclass(frozen=True)
class ReadUpstreamTable(Request[UpstreamTable]):
    path: str


# The edit loop.


@dataclass(frozen=True)
class ListUsed(Request[Used]):
    pass


@dataclass(frozen=True)
class FunctionEdit:
    name: str
    line: int
    new_line: int
    changed: bool


@dataclass(frozen=True)
class CompareSources(Request[list[FunctionEdit]]):
    before: str
    after: str


EVENTS: tuple[type, ...] = get_args(Event)
REQUESTS: tuple[type[Request[Any]], ...] = tuple(Request.__subclasses__())
