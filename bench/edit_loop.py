"""`assay bench --loop`: what an edit costs under --changed and --watch, and what recording costs."""

import ast
import itertools
import json
import os
import random
import shutil
import signal
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from measuring import Cost, cpu_of_family, measure, measure_assay, results_in
from overlay import Overlay, first_line, functions_in, with_statement

_LOWERINGS, _OVERRIDES = "_inductor/lowering.py", "_inductor/codegen/cpp.py"
_EDITS = 10

_CASE = """import torch
from assay import case

@case(lambda n, dtype: (torch.randn(n, n + 5),))
def edited(x):
    {name} = x.sin()
    return {name}.sum(-1)
"""
_SCRIPT = """import torch

def edited(x):
    return x.sin().sum(-1)

compiled = torch.compile(edited, dynamic=True, fullgraph=True)
for n in (19, 37, 130):
    x = torch.randn(n, n + 5)
    torch.testing.assert_close(compiled(x), edited(x))
"""


def print_loop(selection: Sequence[str], scratch: Path, run_plain: Callable[[list[dict[str, Any]], str], Cost]) -> None:
    """`run_plain` takes those results that it can through plain torch.compile, with that compiler."""
    overlay = Overlay(scratch / "overlay", [_LOWERINGS, _OVERRIDES])
    out = scratch / "out"

    def run(*options: str) -> float:
        words = *selection, f"--cache-dir={scratch / 'cache'}", f"--out={out}", *options
        return measure_assay("run", *words, env=overlay.variables).cpu

    run()
    results = results_in(out)
    unedited = min(run("--changed") for _ in range(3))
    print(f"{len(results)} tests; with no edit, {sum(result['reused'] for result in results_in(out))} are reused\n")
    costs = []
    base = shutil.copytree(out, scratch / "base")
    for file, name, text in _draw_edits(overlay, base):
        # No kernel comes from the cache, as if the edit had changed them all.
        with overlay.edited(file, text):
            costs.append(run("--changed", "--no-cache"))
            count = sum(not result["reused"] for result in results_in(out))
            print(f"{name:44}{count:>5} rerun{costs[-1]:>8.1f} CPU s", flush=True)
        shutil.rmtree(out)
        shutil.copytree(base, out)

    compiler = json.loads((out / "run.json").read_text())["toolchains"][0]["compiler"]
    plain = run_plain(results, compiler).cpu
    imports = [_import_time(module) for module in ("torch", "torch._inductor.compile_fx")]
    watched, script = _edit_under_watch(scratch), _plain_script(scratch, compiler)
    print(f"\n{'CPU s':44}{'assay':>8}{'baseline':>10}{'ratio':>8}")
    for name, ours, theirs in [
        (f"an edit to Inductor, median of {len(costs)}", statistics.median(costs), plain),
        ("no edit, against importing torch", unedited, imports[0]),
        ("no edit, against importing Inductor too", unedited, imports[1]),
        ("an edit to a case under --watch", watched, script),
    ]:
        print(f"{name:44}{ours:>8.2f}{theirs:>10.2f}{theirs / ours:>8.1f}")
    print(f"\nRecording adds {_cost_of_recording(selection, scratch, overlay):.1%} to a run with its kernels cached.")


def _draw_edits(overlay: Overlay, out: Path) -> Iterator[tuple[str, str, str]]:
    """Lowerings and overrides in turn, drawn from those that some test has entered."""
    record = [json.loads(line) for line in (out / ".dependencies.jsonl").read_text().splitlines()[1:]]
    draw = random.Random(0)
    for file in (_LOWERINGS, _OVERRIDES):
        source = overlay.read(file)
        entered = {line for entry in record if entry[:2] == ["code", str(overlay.package / file)] for line in entry[3]}
        candidates = [
            (name, function)
            for name, function in functions_in(source).items()
            if first_line(function) in entered
            and not function.name.startswith("__")
            and (
                name.startswith(("CppOverrides.", "CppVecOverrides."))
                or any("register_lowering" in ast.unparse(decorator) for decorator in function.decorator_list)
            )
        ]
        for name, function in draw.sample(candidates, min(_EDITS // 2, len(candidates))):
            yield file, name, with_statement(source, function, "_edited = True")


def _import_time(module: str) -> float:
    return min(measure([sys.executable, "-c", f"import os, {module}; os._exit(0)"]).cpu for _ in range(3))


def _edit_under_watch(scratch: Path) -> float:
    """The median of five edits, each of which renames a variable."""
    file = scratch / "watched/case.py"
    file.parent.mkdir()
    file.write_text(_CASE.format(name="first"))
    options = "--watch", "--expectations=none", f"--cache-dir={scratch / 'cache'}", f"--out={scratch / 'watch'}"
    words = os.environ["ASSAY_BINARY"], "run", str(file), *options
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        assert process.stdout
        totals = []
        for number in range(6):
            if number:
                file.write_text(_CASE.format(name=f"value{number}"))
            if not any(line.startswith("Watching") for line in process.stdout):
                sys.exit("assay run --watch has ended")
            assert not results_in(scratch / "watch")[0]["reused"]
            totals.append(cpu_of_family(process.pid))
        process.send_signal(signal.SIGINT)
    return statistics.median(later - earlier for earlier, later in itertools.pairwise(totals))


def _plain_script(scratch: Path, compiler: str) -> float:
    """With all of Inductor's caches warm."""
    script = scratch / "script.py"
    script.write_text(_SCRIPT)
    variables = {"TORCHINDUCTOR_CACHE_DIR": str(scratch / "inductor"), "TORCHINDUCTOR_COMPILE_THREADS": "1"}
    variables |= {"CXX": compiler, "OMP_WAIT_POLICY": "passive"}
    if Path(sys.prefix, "conda-meta").is_dir():
        variables["CONDA_PREFIX"] = sys.prefix
    return min(measure([sys.executable, str(script)], env=variables).cpu for _ in range(3))


def _cost_of_recording(selection: Sequence[str], scratch: Path, overlay: Overlay) -> float:
    """Both runs share one core at the same time, so that the machine's drift slows them alike."""
    words = ["taskset", "-c", str(min(os.sched_getaffinity(0))), os.environ["ASSAY_BINARY"], "run", *selection]
    words.append(f"--cache-dir={scratch / 'cache'}")
    runs = [["env", f"ASSAY_RECORD={flag}", *words, f"--out={scratch / flag}"] for flag in "01"]
    measure(*runs, env=overlay.variables, statuses=(0, 1))
    without, recorded = (json.loads((scratch / flag / "run.json").read_text())["cpu_seconds"] for flag in "01")
    return float(recorded / without - 1)
