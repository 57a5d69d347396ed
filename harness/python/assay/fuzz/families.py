"""The families of programs: what each starts from, and which templates it grows by. None knows a particular fault."""

import functools
import itertools
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from assay.fuzz.draft import grow
from assay.fuzz.grammar import read_grammar
from assay.fuzz.operands import EXACT, FLOATS, MIXED, Shape
from assay.fuzz.python_state import draw_stepped
from assay.inputs.copies import copy_inputs
from assay.inputs.edges import EDGES, put_edges
from assay.inputs.layouts import LAYOUTS, lay_out
from assay.model.errors import UserError
from assay.protocol.messages import Depth, DrawnProgram, DrawPrograms, Family
from assay.pytorch import compiler
from assay.reduce.capture import editable_programs_of
from assay.reduce.editable import CACHES, EditableProgram, Values
from assay.reduce.store import ProgramStore
from assay.sources.cases import build_program
from assay.sources.definition import Case, cases_of
from assay.sources.loading import import_file

_MOST_DRAFTS = 200
_EXTENTS = (2, 3, 4, 5, 6, 7, 8, 9, 11, 13, 16, 17, 19, 23, 32, 33, 35, 48, 67)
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
# They decide what the backward pass keeps, and what it computes again.
_PARTITIONER: dict[str, tuple[Any, ...]] = {
    "functorch.activation_memory_budget": (0.0, 0.5),
    "functorch.aggressive_recomputation": (True,),
    "functorch.cse": (False,),
    "functorch.recompute_views": (True,),
}
_VIEWS: tuple[Callable[[torch.Tensor], torch.Tensor], ...] = (
    lambda base: base,
    lambda base: base[:],
    lambda base: base.t(),
    lambda base: base[1:],
    lambda base: base[:-1],
    lambda base: base[:, 1:],
    lambda base: base[:, ::2],
    lambda base: base[0],
    lambda base: base[:, -1],
    lambda base: base.diagonal(),
    lambda base: base.view(-1),
)

Draw = Callable[[random.Random, Sequence[str]], EditableProgram | None]
"""Gets the files whose cases may be mutated. It gives None if the draft came to nothing."""


def _operators(rng: random.Random, _: Sequence[str]) -> EditableProgram | None:
    dynamic, backward = rng.random() < 0.3, rng.random() < 0.15
    tensors = FLOATS if backward else MIXED
    calls = [{"x0": x} for x in tensors.draw(rng, _shapes(rng, dynamic))]
    config = _some_of(_SETTINGS, rng.choices((0, 1, 3), (7, 2, 1))[0], rng)
    start = _start(rng, calls, dynamic=dynamic, backward=backward, config=config, compiles_once=True)
    return _with_edges(grow(start, read_grammar("operators"), rng.randint(1, 4), tensors, rng), rng)


def _aliasing(rng: random.Random, _: Sequence[str]) -> EditableProgram | None:
    side = rng.choice((3, 4, 4, 6, 9, 18))
    base, other = EXACT.draw(rng, [(side, side)] * 2, layout="given")
    call = {"x0": base, "x1": other}
    if rng.random() < 0.4:
        call = {f"x{at}": rng.choice(_VIEWS)(base) for at in range(rng.choice((2, 2, 3)))}
    start = _start(rng, [call], dynamic=rng.random() < 0.1)
    program = grow(start, read_grammar("aliasing"), rng.randint(2, 6), EXACT, rng)
    return program if program and any(statement.is_write for statement in program.statements) else None


def _indexing(rng: random.Random, _: Sequence[str]) -> EditableProgram | None:
    first = rng.sample(range(5, 42), rng.choice((1, 1, 2, 2)))
    shapes = [tuple(first), *(tuple(rng.randint(4, 70) for _ in first) for _ in range(3))]
    start = _start(rng, [{"x0": x} for x in EXACT.draw(rng, shapes)], dynamic=True, compiles_once=True)
    return grow(start, read_grammar("indexing"), rng.randint(1, 3), EXACT, rng)


def _sequences(rng: random.Random, _: Sequence[str]) -> EditableProgram | None:
    """Each call differs from the one before in one or two ways, so that each guard is needed alone."""
    choices: dict[str, Sequence[Any]] = {
        "rows": (1, 2, 3, 4, 6),
        "columns": (1, 3, 4, 6, 9),
        "layout": list(LAYOUTS),
        "sharing": ("apart", "apart", "same", "view", "shifted", "halves"),
        "n": (0, 1, 2, 3, 5, -1, -3),
        "f": (0.0, 1.0, 0.5, 2.0, -1.5, 0.25, 3.0, 0.1),
    }
    facts = {name: rng.choice(values) for name, values in choices.items()}
    changing, calls = rng.sample(list(choices), 2), []
    for _step in range(rng.choice((2, 3, 3, 4))):
        rows, columns = facts["rows"], facts["columns"]
        base, other = EXACT.draw(rng, [(2 * rows, columns), (rows, columns)], torch.float32, "given")
        x0 = lay_out(base[:rows], facts["layout"])
        shared = {"apart": other, "same": x0, "view": x0[:], "shifted": base[1 : rows + 1], "halves": base[rows:]}
        calls.append({"n0": facts["n"], "f0": facts["f"], "x1": shared[facts["sharing"]], "x0": x0})
        for name in changing[: rng.randint(1, 2)]:
            facts[name] = rng.choice([value for value in choices[name] if value != facts[name]])
    start = _start(rng, calls, dynamic=rng.choice((None, None, True)), config=CACHES)
    return grow(start, read_grammar("sequences"), rng.randint(1, 3), EXACT, rng)


def _patterns(rng: random.Random, _: Sequence[str]) -> EditableProgram | None:
    side, backward = rng.choice((2, 4, 8)), rng.random() < 0.1
    # Equal extents let a wrong dimension or a missing transpose go unnoticed by the shapes.
    shape = tuple(rng.choice((side, side, side, 1, 3)) for _ in range(rng.choice((2, 2, 3, 4, 4))))
    tensors = FLOATS if backward or rng.random() < 0.7 else MIXED
    start = _start(rng, [{"x0": tensors.draw(rng, [shape])[0]}], dynamic=rng.random() < 0.1, backward=backward)
    return _with_edges(grow(start, read_grammar("patterns"), rng.randint(1, 2), tensors, rng), rng)


def _training(rng: random.Random, _: Sequence[str]) -> EditableProgram | None:
    shape = tuple(rng.choices((2, 3, 4, 8, 9), k=rng.choice((1, 2, 2, 3))))
    calls = [{"x0": FLOATS.draw(rng, [shape], torch.float32)[0]}]
    start = _start(rng, calls, dynamic=False, backward=True, config=_some_of(_PARTITIONER, rng.randint(0, 1), rng))
    return grow(start, read_grammar("training"), rng.randint(1, 3), FLOATS, rng)


def _mutants(rng: random.Random, parents: Sequence[str]) -> EditableProgram | None:
    """A case with another dtype or layout, or with a statement more."""
    case = rng.choice(_cases_in(rng.choice(parents)))
    if case.raises:
        return None
    program = build_program(case, rng.choice(case.dtypes), "cpu", rng.getrandbits(31))
    parent = next(editable_programs_of(program, program.calls[0], None))
    tensors = [value for value in parent.calls[0].values() if isinstance(value, torch.Tensor)]
    if len(parent.statements) > 8 or sum(map(torch.numel, tensors)) > 10_000:
        return None
    old, new, layout = rng.choice(tensors).dtype, MIXED.pick_dtype(rng), rng.choice(list(LAYOUTS))

    def change(value: Any) -> Any:
        if not isinstance(value, torch.Tensor) or value.dtype != old:
            return value
        return lay_out(value.detach().to(new), layout).requires_grad_(value.requires_grad)

    calls = ({name: change(value) for name, value in parent.calls[0].items()},) if rng.random() < 0.7 else parent.calls
    start = parent.but(calls=calls, dynamic=rng.random() < 0.3, compiles_once=True, rtol=None, atol=None)
    grammar = read_grammar(rng.choice(("operators", "aliasing")))
    return _with_edges(grow(start, grammar, rng.randint(calls is parent.calls, 1), MIXED, rng), rng)


@dataclass(frozen=True)
class _Recipe:
    draw: Draw
    weight: int
    screen: Depth
    """How far a program goes that has nothing new."""
    pairs: bool = False
    """Its faults lie between operators, so each pair of neighbours is a feature."""


_RECIPES = {
    Family.OPERATORS: _Recipe(_operators, 16, Depth.GRAPH),
    Family.ALIASING: _Recipe(_aliasing, 14, Depth.GRAPH, pairs=True),
    Family.INDEXING: _Recipe(_indexing, 4, Depth.CODE, pairs=True),
    Family.PYTHON: _Recipe(lambda rng, _: draw_stepped(rng), 50, Depth.DYNAMO),
    Family.SEQUENCES: _Recipe(_sequences, 4, Depth.GRAPH),
    Family.PATTERNS: _Recipe(_patterns, 7, Depth.GRAPH),
    Family.TRAINING: _Recipe(_training, 3, Depth.GRAPH),
    Family.MUTANTS: _Recipe(_mutants, 2, Depth.GRAPH),
}


def draw_program(request: DrawPrograms, number: int, store: ProgramStore) -> DrawnProgram:
    rng = random.Random(f"{request.seed} {number}")
    family = rng.choices(request.families, [_RECIPES[family].weight for family in request.families])[0]
    recipe, failure = _RECIPES[family], None
    for _ in range(_MOST_DRAFTS):
        torch.manual_seed(rng.getrandbits(31))
        random.seed(rng.getrandbits(31))
        try:
            editable = recipe.draw(rng, request.parents)
        except Exception as error:  # Eager refuses much of what is drawn.
            editable, failure = None, error
        if editable:
            stored = store.add(editable, f"program{number}")
            # What Python does has no bearing on a kernel.
            features = [] if family is Family.PYTHON else [*stored.operators]
            features += [f"{a} {b}" for a, b in itertools.pairwise(stored.operators) if recipe.pairs]
            return DrawnProgram(stored, family, recipe.screen, [f"{family.value} {each}" for each in features])
    raise UserError(
        f"no program of the family {family.value} could be drawn ({failure!r})", "Leave it out of --family."
    )


def _start(rng: random.Random, calls: Sequence[Values], backward: bool = False, **options: Any) -> EditableProgram:
    for call in calls if backward else ():
        call["x0"].requires_grad_()
    seed = rng.getrandbits(31)
    return EditableProgram((), (), tuple(calls), seed, backward=backward, grad_enabled=backward, **options)


def _some_of(settings: dict[str, tuple[Any, ...]], count: int, rng: random.Random) -> dict[str, Any]:
    names = rng.sample(list(settings), count)
    return {name: rng.choice(settings[name]) for name in names if name in compiler.setting_names()}


def _shapes(rng: random.Random, dynamic: bool) -> list[Shape]:
    rank = rng.choices(range(5), (1, 6, 12, 8, 4))[0]
    while math.prod(shape := rng.choices(_EXTENTS, k=rank)) > 2000:
        pass
    if rank and rng.random() < 0.15:
        shape[rng.randrange(rank)] = rng.choice((1, 1, 1, 0))
    if 1 <= rank <= 2 and rng.random() < 0.06:  # Long enough for threads.
        shape = [min(extent, 4) for extent in shape]
        shape[rng.randrange(rank)] = rng.choice((1025, 4099, 8193))
    step = rng.choice((1, 3, 4, 8))
    later = [extent + step if extent > 1 else extent for extent in shape]
    return [tuple(shape), tuple(later)] if dynamic else [tuple(shape)]


def _with_edges(program: EditableProgram | None, rng: random.Random) -> EditableProgram | None:
    """With further calls like the first, whose values lie at the edges of their dtypes."""
    if not program:
        return None
    harder = []
    for edge in rng.sample(EDGES, 3):
        call: Values = copy_inputs(program.calls[0])
        generator = torch.Generator().manual_seed(rng.getrandbits(32))
        tensors = [value for name, value in call.items() if isinstance(value, torch.Tensor) and name[0] != "i"]
        changed = [put_edges(tensor, edge, generator) for tensor in tensors]
        if any(changed) and program.but(calls=(call,)).is_valid():
            harder.append(call)
    return program.but(calls=(*program.calls, *harder), compiles_once=True)


@functools.cache
def _cases_in(file: str) -> list[Case]:
    return cases_of(import_file(file))
