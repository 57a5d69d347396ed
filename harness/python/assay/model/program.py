"""What every kind of test comes down to: something to compile, and the calls to make."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

Raises = type[BaseException] | tuple[type[BaseException], ...]


@dataclass(frozen=True)
class Call:
    """Arguments on the test's device. They are copied for each use, and never change."""

    size: str
    args: tuple[Any, ...]
    kwargs: Mapping[str, Any] = field(default_factory=dict)
    invented: bool = False
    """assay chose the values, so nobody has kept them away from where rounding decides a result."""
    optional: bool = False
    """It is left out if it would compile again."""
    outgrows_first: bool = False
    """The first call's graph holds only for sizes as small as its own, so this one may compile once more."""


@dataclass(frozen=True)
class Program:
    """`assay.case` explains the fields that it shares."""

    subject: Callable[..., Any]
    calls: list[Call]
    device: str = "cpu"
    seed: int = 0
    config: Mapping[str, Any] = field(default_factory=dict)
    dynamic: bool | None = True
    backward: bool = False
    raises: Raises | None = None
    rtol: float | None = None
    atol: float | None = None
    grad_enabled: bool = True
    fullgraph: bool = True
    gradient_rtol: float | None = None
    gradient_atol: float | None = None
    exact_dtype: bool = True
    exact_stride: bool = False
    compare_values: bool = True
    exported: bool = False
    """It runs without Python, so only its outputs, arguments and buffers can be seen to change."""
    screened: bool = False
    """If the call is large, rounding is first told from a fault in the cheap way of `compare.screen`."""
    before_backward: Callable[[Any], Any] | None = None
    """Turns the outputs into what the gradients are taken of."""
    call_at: Callable[[int], Call] | None = None
    """Makes the call of any size, where the test says how."""
    derive_shapes: bool = False
    """Further calls are made from the first, by resizing the dimensions that the compiler kept symbolic."""
    reraises: bool = False
    """What the compiled side raises at the first call goes to the caller, who may expect it."""


class Wrapper(str, Enum):
    """What calls a graph's kernels: Inductor's Python wrapper, its C++ wrapper, or an AOTInductor library."""

    PYTHON = "python"
    CPP = "cpp"
    AOTI = "aoti"


@dataclass(frozen=True)
class Options:
    """How to check a program."""

    stress: bool = False
    """Also call the compiled code with values and sizes at the edges."""
    dry_run: bool = True
    """Generate all code before any kernel runs, where the backend can."""
    capture: Callable[[Program, Call], None] | None = None
    """If set, it gets each call, and none is compared."""
    static: bool = False
    """Compile for static shapes, whatever the program says."""
