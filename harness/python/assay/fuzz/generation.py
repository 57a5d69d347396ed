"""Draws programs that eager accepts and defines. It knows of no particular fault."""

import contextlib
import functools
import math
import random
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from assay.fuzz.operands import Operands, Shape, pick_dtype, random_tensors
from assay.inputs.copies import copy_inputs
from assay.inputs.edges import EDGES, put_edges
from assay.inputs.undefined import UndefinedDetector
from assay.pytorch import compiler, eager
from assay.reduce.editable import MODULES, EditableProgram, Values
from assay.reduce.features import feature_of
from assay.reduce.statement import Statement, is_write

FEWEST_OPERATORS, MOST_OPERATORS = 2, 12

_EXTENTS = (2, 3, 4, 5, 6, 7, 8, 9, 11, 13, 16, 17, 19, 23, 32, 33, 35, 48, 67)
_MOST_ELEMENTS = 60_000
_MOST_FAMILIES = 100
_TRIES_IN_A_FAMILY = 6
_SETTINGS: dict[str, tuple[Any, ...]] = {
    "aggressive_fusion": (True,),
    "allow_buffer_reuse": (False,),
    "cpp.dynamic_threads": (True,),
    "cpp.enable_loop_tail_vec": (False,),
    "cpp.enable_tiling_heuristics": (False,),
    "cpp.fallback_scatter_reduce_sum": (False,),
    "cpp.max_horizontal_fusion_size": (1,),
    "cpp.min_chunk_size": (1,),
    "cpp.threads": (1, 3),
    "emulate_precision_casts": (True,),
    "inplace_buffers": (False,),
    "joint_graph_constant_folding": (False,),
    "max_fusion_size": (1,),
    "pattern_matcher": (False,),
    "pick_loop_orders": (False,),
    "realize_opcount_threshold": (1,),
    "realize_reads_threshold": (1,),
    "unroll_reductions_threshold": (1, 40),
}


def draw_program(seed: int, number: int, merits: Mapping[str, float]) -> EditableProgram:
    """`merits` says from 0 to 1 how often a feature has led to something new. One that it lacks has 1."""
    rng = random.Random(f"{seed} {number}")
    while True:
        if editable := _Draft(rng, merits).finish():
            return editable


@functools.cache
def _families() -> dict[tuple[str, ...], int]:
    text = re.sub(r"(?m)^#.*", "", Path(__file__).with_name("operators.txt").read_text())
    found = re.findall(r"(?m)^\[\w+ (\d+)\]\n((?:.+\n)+)", text)
    return {tuple(lines.splitlines()): int(weight) for weight, lines in found}


class _Draft:
    def __init__(self, rng: random.Random, merits: Mapping[str, float]) -> None:
        self._rng = rng
        self._merits = merits
        self._dynamic = rng.random() < 0.8
        self._backward = rng.random() < 0.2
        self._statements: list[Statement] = []
        first = random_tensors(rng, self._draw_shapes(), torch.float32 if self._backward else pick_dtype(rng))
        self._calls = [{"x0": self._as_input(tensor)} for tensor in first]
        self._scopes = [{**MODULES, **copy_inputs(call)} for call in self._calls]

    def finish(self) -> EditableProgram | None:
        length = self._rng.randint(FEWEST_OPERATORS, MOST_OPERATORS)
        for _ in range(_MOST_FAMILIES):
            self._try_family()
            if len(self._statements) == length:
                break
        editable = EditableProgram(
            statements=tuple(self._statements),
            outputs=self._choose_outputs(),
            calls=tuple(self._calls),
            seed=self._rng.getrandbits(31),
            config=self._draw_settings(),
            dynamic=self._dynamic,
            backward=self._backward,
            grad_enabled=self._backward,
            compiles_once=True,
        )
        # Under watch, eager takes another way through a few operators, and accepts more.
        if len(self._statements) < length or not (editable.is_valid() and editable.is_valid(defined=False)):
            return None
        harder = [call for edge in EDGES if (call := self._with_edges(edge)) and editable.but(calls=(call,)).is_valid()]
        return editable.but(calls=(*editable.calls, *harder))

    def _draw_shapes(self) -> list[Shape]:
        rng = self._rng
        rank = rng.choices(range(5), (1, 6, 12, 8, 2))[0]
        while math.prod(shape := rng.choices(_EXTENTS, k=rank)) > 3000:
            pass
        if rank and rng.random() < 0.1:
            shape[rng.randrange(rank)] = 1
        if 1 <= rank <= 2 and rng.random() < 0.06:  # Long enough for threads.
            shape = [min(extent, 4) for extent in shape]
            shape[rng.randrange(rank)] = rng.choice((1025, 4099, 8193))
        step = rng.choice((1, 3, 4, 8))
        later = [extent + step if extent > 1 else 1 for extent in shape]
        return [tuple(shape), tuple(later)] if self._dynamic else [tuple(shape)]

    def _as_input(self, tensor: torch.Tensor) -> torch.Tensor:
        return tensor.requires_grad_(self._backward and tensor.is_floating_point())

    def _try_family(self) -> None:
        """Several templates get a try, or else those that fit every tensor would crowd out the others."""
        families = _families()
        templates = self._rng.choices(list(families), list(families.values()))[0]
        for _ in range(_TRIES_IN_A_FAMILY):
            with contextlib.suppress(Exception):
                if self._try_statement(self._rng.choice(templates)):
                    return

    def _try_statement(self, template: str) -> bool:
        """Returns whether it was added, and raises what eager raises."""
        rng = self._rng
        tensors = [name for name, value in self._scopes[0].items() if isinstance(value, torch.Tensor)]
        tensors = [name for name in tensors if not name.startswith("i")]
        x = tensors[-1] if rng.random() < 0.6 else rng.choice(tensors)
        operands = Operands(rng, self._scopes, tensors, x)
        code = re.sub(r"\{([^{}]*)\}", lambda found: rng.choice(found[1].split("|")), template)
        code = re.sub(r"\$(\w)", lambda found: operands.fill(found[1]), code)
        code = re.sub(r"`([^`]*)`", lambda found: operands.like(found[1]), code)
        statement = Statement(f"v{len(self._statements)}", code, is_write(code))

        added = [{name: self._as_input(values[at]) for name, values in operands.inputs.items()} for at in self._each()]
        calls = [self._calls[at] | added[at] for at in self._each()]
        if statement.is_write:  # One that fails may have done half its work, so it gets values of its own.
            scopes = [_run([*self._statements, statement], {**MODULES, **copy_inputs(call)}) for call in calls]
        else:
            scopes = [_run([statement], self._scopes[at] | copy_inputs(added[at])) for at in self._each()]
            if not all(_is_worth_having(scope[statement.name]) for scope in scopes):
                return False
        if rng.random() >= self._merits.get(feature_of(statement, _values_in(scopes[0])), 1):
            return False
        self._statements.append(statement)
        self._calls, self._scopes = calls, scopes
        return True

    def _each(self) -> range:
        return range(len(self._calls))

    def _choose_outputs(self) -> tuple[str, ...]:
        """All that nothing uses, and a few more: an output keeps a value from being fused away."""
        used = {name for statement in self._statements for name in statement.uses}
        values = [statement.name for statement in self._statements if not statement.is_write]
        return tuple(name for name in values if name not in used or name == values[-1] or self._rng.random() < 0.1)

    def _draw_settings(self) -> dict[str, Any]:
        names = self._rng.sample(list(_SETTINGS), self._rng.choices((0, 1, 3), (5, 3, 2))[0])
        drawn = {name: self._rng.choice(_SETTINGS[name]) for name in names}
        return {name: value for name, value in drawn.items() if name in compiler.setting_names()}

    def _with_edges(self, edge: str) -> Values | None:
        call: Values = copy_inputs(self._calls[0])
        generator = torch.Generator().manual_seed(self._rng.getrandbits(32))
        changed = [put_edges(tensor, edge, generator) for name, tensor in call.items() if not name.startswith("i")]
        return call if any(changed) else None


def _run(statements: list[Statement], scope: Values) -> Values:
    with eager.Intercepting(UndefinedDetector()):
        for statement in statements:
            exec(statement.line, scope)
    return scope


def _values_in(scope: Values) -> Values:
    return {name: value for name, value in scope.items() if name not in MODULES}


def _is_worth_having(value: Any) -> bool:
    if not isinstance(value, torch.Tensor) or value.is_complex() or value.dim() > 5:
        return False
    if not 0 < value.numel() <= _MOST_ELEMENTS:
        return False
    # Other bytes than 0 and 1 are no booleans.
    return bool(value.view(torch.uint8).max() <= 1) if value.dtype == torch.bool else bool(value.isfinite().any())
