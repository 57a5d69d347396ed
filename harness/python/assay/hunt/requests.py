"""What harness/reduce/fuzz_session.hpp asks for. Sketches are files, known by their names.

Eager may kill its process, so all but `work_in` and `watch` are called in a fork.
"""

import os
import sys
import uuid
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from assay.hunt import capture, shrinking, writing
from assay.hunt.features import features_of, settings_of
from assay.hunt.generation import draw_sketch
from assay.hunt.simplifying import input_moves
from assay.hunt.sketch import Sketch
from assay.program import Call, Program
from assay.trial import Trial

Description = dict[str, Any]

_folder = Path()


def path_of(name: str) -> Path:
    return _folder / f"{name}.sketch"


def work_in(folder: str) -> dict[str, Any]:
    """Returns how to start a script as a user of this PyTorch would, less what only costs time."""
    global _folder
    _folder = Path(folder)
    warnings.simplefilter("ignore")
    environment = {"TORCHINDUCTOR_FX_GRAPH_CACHE": "0", "TORCHINDUCTOR_AUTOGRAD_CACHE": "0"}
    environment["TORCHINDUCTOR_VEC_ISA_OK"] = "1"  # The toolchain is proved already.
    inherited = ("CONDA_PREFIX", "TORCHINDUCTOR_COMPILE_THREADS", "OMP_WAIT_POLICY", "KMP_BLOCKTIME")
    return {
        "python": sys.executable,
        "environment": environment | {n: os.environ[n] for n in inherited if n in os.environ},
    }


def draw(seed: int, numbers: Sequence[int], merits: Mapping[str, float]) -> list[Description]:
    return [_store(draw_sketch(seed, number, merits), f"program{number}") for number in numbers]


def focus(name: str, size: str) -> list[Description]:
    """The sketch with only the call that failed, and then with the one that compiled it too."""
    sketch = Sketch.load(path_of(name)).but(compiles_once=False)
    at = int(size.removeprefix("call ") or 0)
    histories = [(at,), (0, at)] if at else [(0,)]
    return [_store(sketch.but(calls=tuple(sketch.calls[at] for at in history))) for history in histories]


def watch(size: str | None, config: Mapping[str, Any]) -> None:
    """Until `size` is None, a test stores sketches of that call, or of its first for "", and compiles nothing."""

    def onlooker(program: Program, call: Call) -> None:
        if call.size == size or (not size and call is program.calls[0]):
            for sketch in capture.sketches_of(program, call):
                name = f"captured{len(list(_folder.glob('captured*'))):04}"
                sketch.but(config={**sketch.config, **config}).save(path_of(name))

    Trial.onlooker = None if size is None else onlooker


def captured() -> list[str]:
    return sorted(path.stem for path in _folder.glob("captured*"))


def describe_if_valid(name: str) -> list[Description]:
    sketch = Sketch.load(path_of(name))
    path_of(name).unlink()
    return [_store(sketch)] if sketch.is_valid(defined=False) else []


def propose(name: str, stage: str, clue: Mapping[str, Any], tried: Sequence[str], count: int) -> list[Description]:
    """The next moves that eager accepts, each with the `marks` by which to know that it was tried.

    The file "move" names the one at hand, in case eager dies of it.
    """
    sketch = Sketch.load(path_of(name))
    defined = sketch.is_valid()
    proposals: list[Description] = []
    seen = {*tried, _outline(sketch)}
    for move, make in {"operators": shrinking.operator_moves, "inputs": input_moves}[stage](
        sketch, shrinking.Clue(**clue)
    ):
        if move in seen:
            continue
        (_folder / "move").write_text(move)
        try:
            smaller = make().pruned()
        except Exception:
            continue
        marks = [move, _outline(smaller)] if stage == "operators" else [move]
        if smaller.statements and seen.isdisjoint(marks) and smaller.is_valid(defined):
            seen.update(marks)
            proposals.append(_store(smaller) | {"marks": marks})
            if len(proposals) == count:
                break
    return proposals


def without(name: str, features: Sequence[str]) -> list[Description]:
    """The sketch with inputs in the place of those operators, if that is a program."""
    sketch = Sketch.load(path_of(name))
    try:
        rest = shrinking.without(sketch, [at for at, found in features_of(sketch).items() if found in features])
    except ValueError:
        return []
    used = {name for statement in rest.statements for name in statement.uses}
    ends = [statement.name for statement in rest.statements if not statement.is_write and statement.name not in used]
    rest = rest.but(outputs=tuple(dict.fromkeys((*rest.outputs, *ends)))).pruned()
    return [_store(rest)] if rest.statements and rest.is_valid() else []


def script(name: str, failure: Mapping[str, Any]) -> str:
    return writing.script_of(Sketch.load(path_of(name)), writing.Failure(**failure))


def case_file(name: str, case: str, failure: Mapping[str, Any]) -> str:
    return writing.case_of(Sketch.load(path_of(name)), case, writing.Failure(**failure))


def _outline(sketch: Sketch) -> str:
    """Equal for the results of two moves that come to the same."""
    return f"{sketch.source('program')}{settings_of(sketch)}"


def _store(sketch: Sketch, name: str = "") -> Description:
    name = name or f"sketch_{uuid.uuid4().hex}"
    sketch.save(path_of(name))
    return {
        "name": name,
        "operators": list(features_of(sketch).values()),
        "settings": settings_of(sketch),
        "source": sketch.source("program"),
    }
