"""The `case` decorator, and what it records."""

import inspect
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from types import FrameType, ModuleType
from typing import Any, TypeVar

import torch

from assay.inputs.layouts import LAYOUTS
from assay.model.program import Raises

Subject = TypeVar("Subject", bound=Callable[..., Any])

_REGISTRY = "__assay_cases__"
_PROBES = "__assay_header_probes__"


@dataclass(frozen=True)
class Case:
    """One case in one layout. `case` explains the fields."""

    name: str
    subject: Callable[..., Any]
    inputs: Callable[[int, torch.dtype], Any]
    dtypes: tuple[torch.dtype, ...]
    sizes: tuple[int, ...]
    kwargs: Mapping[str, Any]
    config: Mapping[str, Any]
    dynamic: bool | None
    fullgraph: bool
    backward: bool
    raises: Raises | None
    rtol: float | None
    atol: float | None
    layout: str
    needs: tuple[str, ...]
    line: int


def case(
    inputs: Callable[[int, torch.dtype], Any],
    *,
    dtypes: Iterable[torch.dtype] = (torch.float32,),
    sizes: Iterable[int] = (19, 37, 130),
    kwargs: Mapping[str, Any] | None = None,
    config: Mapping[str, Any] | None = None,
    dynamic: bool | None = True,
    fullgraph: bool = True,
    backward: bool = False,
    raises: Raises | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    layouts: Iterable[str] = ("given",),
    needs: Iterable[str] = (),
    name: str | None = None,
) -> Callable[[Subject], Subject]:
    """Makes a case of a function, or of an `nn.Module` class that takes no arguments.

    Args:
        inputs: returns the arguments for a size and a dtype. It is called with a seeded generator.
        dtypes: each is a test of its own.
        sizes: the case compiles at the first, and is compared with eager at each.
        kwargs: keyword arguments for every call.
        config: Inductor's settings to patch. A name that starts with `dynamo.` is Dynamo's.
        dynamic: if false, compiles for each size and drops the checks for dynamic code. None drops them too, and
            leaves it to Dynamo, which makes a size symbolic once it has changed.
        fullgraph: if false, the subject may break the graph.
        backward: also compares the gradients of inputs and parameters that require one.
        raises: the error that eager and compiled must both give.
        rtol: replaces the relative tolerance of `torch.testing` for floating-point results.
        atol: replaces the absolute one.
        layouts: each but "given" makes a further case, NAME_LAYOUT, with its inputs laid out so.
        needs: the case is a skip without these: a device's name, "gpu", "multi-gpu" or a module.
        name: replaces the subject's name, for cases that a loop makes.
    """
    if not callable(inputs) or not _takes_two_arguments(inputs):
        raise TypeError("case() takes a function of (n, dtype) that returns the arguments: @case(lambda n, dtype: ...)")
    dtypes = _tuple_of(torch.dtype, dtypes, "dtypes")
    sizes = _tuple_of(int, sizes, "sizes")
    layouts = _tuple_of(str, layouts, "layouts")
    needs = _tuple_of(str, needs, "needs") if needs else ()
    if unknown := set(layouts) - set(LAYOUTS):
        raise ValueError(f"unknown layout {unknown.pop()!r}; choose from {', '.join(LAYOUTS)}")
    if raises is not None and not all(
        isinstance(error, type) and issubclass(error, BaseException)
        for error in (raises if isinstance(raises, tuple) else (raises,))
    ):
        raise TypeError(f"raises must be an exception class, such as IndexError, not {raises!r}")
    module = _defining_module()
    line = module.f_lineno

    def register(subject: Subject) -> Subject:
        stem = name or subject.__name__
        module.f_globals.setdefault(_REGISTRY, []).extend(
            Case(
                name=stem if layout == "given" else f"{stem}_{layout}",
                subject=subject,
                inputs=inputs,
                dtypes=tuple(dict.fromkeys(dtypes)),
                sizes=tuple(sizes),
                kwargs=dict(kwargs or {}),
                config=dict(config or {}),
                dynamic=dynamic,
                fullgraph=fullgraph,
                backward=backward,
                raises=raises,
                rtol=rtol,
                atol=atol,
                layout=layout,
                needs=tuple(needs),
                line=line,
            )
            for layout in layouts
        )
        return subject

    return register


@dataclass(frozen=True)
class HeaderProbe:
    name: str
    header: str
    needs_python: bool
    line: int


def header_probe(name: str, header: str, *, needs_python: bool = False) -> None:
    """Makes a test that one of PyTorch's headers compiles on each toolchain, with Inductor's flags.

    Args:
        name: the test's name, as tables and results know it.
        header: as it stands between the brackets of an #include.
        needs_python: it includes Python.h. That is configured for this system, so the test is a skip on Windows.
    """
    if not isinstance(name, str) or not isinstance(header, str) or not re.fullmatch(r"[\w./+-]+", header):
        raise TypeError('header_probe() takes a name and a path: header_probe("header_half", "c10/util/Half.h")')
    module = _defining_module()
    module.f_globals.setdefault(_PROBES, []).append(HeaderProbe(name, header, needs_python, module.f_lineno))


def header_probes_of(module: ModuleType) -> list[HeaderProbe]:
    return list(vars(module).get(_PROBES, ()))


def cases_of(module: ModuleType) -> list[Case]:
    """The cases that a module's own top level made: not those of the modules that it imports."""
    return list(vars(module).get(_REGISTRY, ()))


def _defining_module() -> FrameType:
    frame = sys._getframe(1)
    while frame.f_code.co_name != "<module>" and frame.f_back:
        frame = frame.f_back
    return frame


def _takes_two_arguments(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind(0, 0)
    except TypeError:
        return False
    return True


def _tuple_of(kind: type, given: Any, option: str) -> tuple[Any, ...]:
    items = tuple(given) if isinstance(given, Iterable) and not isinstance(given, kind) else (given,)
    if not items or not all(isinstance(item, kind) for item in items):
        raise TypeError(f"{option} must hold one or more of {kind.__name__}, not {given!r}")
    return items
