"""`assay bench --soundness`: whether --changed picks each test that an edit to PyTorch changes."""

import ast
import functools
import json
import random
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from measuring import measure_assay, results_in
from overlay import Overlay, first_line, functions_in, with_statement

# With the number of functions to draw from each.
_AREAS = {
    "lowering": (4, ["_inductor/lowering.py", "_inductor/ir.py"]),
    "decomposition": (4, ["_inductor/decomposition.py", "_decomp/decompositions.py", "_refs/__init__.py"]),
    "pass": (3, [f"_inductor/fx_passes/{name}.py" for name in ("post_grad", "joint_graph", "reinplace")]),
    "scheduler": (3, ["_inductor/scheduler.py"]),
    "codegen": (4, [f"_inductor/codegen/{name}.py" for name in ("cpp", "cpp_utils", "common", "wrapper")]),
    "behind a cache": (4, ["_meta_registrations.py", "_subclasses/fake_impls.py"]),
    "cached": (4, ["_inductor/sizevars.py", "fx/experimental/symbolic_shapes.py", "_dynamo/variables/torch.py"]),
}
_FILES = [file for _, files in _AREAS.values() for file in files]
# Each is added to the end of its file.
_AT_TOP_LEVEL = {
    "_inductor/lowering.py": "make_fallback(aten.sum, warn=False)",
    "_inductor/decomposition.py": "remove_decompositions(decompositions, [aten.gelu])",
    "_inductor/scheduler.py": "Scheduler.can_fuse = lambda *args, **kwargs: False",
    "_inductor/codegen/cpp.py": "CppVecOverrides.abs = staticmethod(lambda x: f'{x}.abs().abs()')",
}

Test = tuple[str, str]
Function = tuple[str, int]
Edit = tuple[str, str, Callable[[str], str]]
"""A title, a file, and what makes its new text of the old."""


def print_soundness(selection: Sequence[str], scratch: Path) -> None:
    """Exits with status 1 if a test was missed."""
    overlay = Overlay(scratch / "overlay", _FILES)

    def run(name: str, *options: str) -> Path:
        out = scratch / name
        words = *selection, "--no-prove", f"--cache-dir={scratch / 'cache'}", f"--out={out}", *options
        measure_assay("run", *words, env=overlay.variables)
        return out

    base = run("base")
    before = _outcomes(base)
    shared, recorded = _functions_of_tests(base)
    # A test that has a process to itself finds no cache that another has filled.
    _, alone = _functions_of_tests(run("alone", "--no-batch"))
    lacking = {function for test, functions in alone.items() for function in functions - recorded[test] - shared}
    count = sum(map(len, alone.values()))
    print(f"{len(before)} tests. Alone they enter {count} functions beyond the warm-up's; together they lack:")
    print("\n".join(f"  {file}:{line}" for file, line in sorted(lacking)) or "  none")

    print(f"\n{'':76}{'changed':>8}{'picked':>8}{'missed':>8}")
    missed: set[Test] = set()
    edits = _draw_edits(overlay, set().union(*alone.values()) - shared) + _edits_at_top_level()
    for title, file, change in edits:
        shutil.rmtree(scratch / "changed", ignore_errors=True)
        shutil.copytree(base, scratch / "changed")
        with overlay.edited(file, change(overlay.read(file))):
            out = run("changed", "--changed")
            picked = {(result["case"], result["dtype"]) for result in results_in(out) if not result["reused"]}
            after = _outcomes(out if len(picked) == len(before) else run("whole"))
        changed = {test for test in before if after[test] != before[test]}
        missed |= changed - picked
        print(f"{title:76.76}{len(changed):>8}{len(picked):>8}{len(changed - picked):>8}", flush=True)
    print(f"\n{len(edits)} edits; {len(missed)} tests were missed")
    if missed or lacking:
        sys.exit(1)


def _draw_edits(overlay: Overlay, entered: set[Function]) -> list[Edit]:
    """A function is made to raise. No cache keeps an error, so each test that needs the function then shows it.

    The warm-up's functions are left out: an edit to one reruns everything, which cannot miss.
    """
    draw = random.Random(0)
    edits: list[Edit] = []
    for area, (count, files) in _AREAS.items():
        candidates = [
            (file, name)
            for file in (_FILES if area == "cached" else files)
            for name, function in functions_in(overlay.read(file)).items()
            if (str(overlay.package / file), first_line(function)) in entered
            and (area == "cached") == any("cache" in ast.unparse(each) for each in function.decorator_list)
        ]
        for file, name in draw.sample(candidates, min(count, len(candidates))):
            edits.append((f"{area}: {Path(file).name}: {name}", file, functools.partial(_raising_in, name)))
    return edits


def _raising_in(name: str, source: str) -> str:
    return with_statement(source, functions_in(source)[name], "raise RuntimeError('edited')")


def _edits_at_top_level() -> list[Edit]:
    return [
        (f"top level: {Path(file).name}: {statement}", file, functools.partial("{1}\n{0}\n".format, statement))
        for file, statement in _AT_TOP_LEVEL.items()
    ]


def _outcomes(out: Path) -> dict[Test, Any]:
    """Less the first line of each graph, which numbers it among those of its worker."""
    return {
        (result["case"], result["dtype"]): (
            result["failures"],
            [(out / result["folder"] / name).read_text().partition("\n")[2] for name in result.get("code", ())],
        )
        for result in results_in(out)
    }


def _functions_of_tests(out: Path) -> tuple[set[Function], dict[Test, set[Function]]]:
    """Those of the fork server, and those of each test; less those of the files that count as a whole."""
    lines = [json.loads(line) for line in (out / ".dependencies.jsonl").read_text().splitlines()[1:]]
    dependencies = [line for line in lines if line[0] not in ("group", "test")]

    whole = {line[1] for line in dependencies if line[0] == "file"}

    def functions(numbers: list[int]) -> set[Function]:
        used = [dependencies[number] for number in numbers]
        return {(path, line) for _, path, _, first_lines in used for line in first_lines if path not in whole}

    shared = functions([number for line in lines if line[0] == "group" for number in line[1]])
    return shared, {(line[2], line[3]): functions(line[5]) for line in lines if line[0] == "test"}
