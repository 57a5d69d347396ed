"""Times the same cases through assay and through plain `torch.compile`. Start it with `./assay bench`."""

import argparse
import json
import os
import shlex
import sys
import tempfile
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edit_loop import print_loop
from growth import print_growth
from measuring import COLUMNS, Cost, measure, measure_assay, results_in
from soundness import print_soundness
from unittest_file import time_both

ROOT = Path(__file__).resolve().parent.parent
_PACKAGES = f"{ROOT}/harness/python:{Path(os.environ.get('ASSAY_HOST', '')).parent.parent}/lib/assay"
ONE_TEST = ROOT / "harness/python/assay/worker/probe.py"
IMPORT = "import os, torch._inductor.compile_fx; os._exit(0)"  # Python's own exit would add a second.
CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Run:
    """One `assay run`."""

    cost: Cost
    info: dict[str, Any]
    results: list[dict[str, Any]]

    def stages(self) -> dict[str, float]:
        seconds: Counter[str] = Counter()
        for result in self.results:
            seconds.update(result["seconds"])
        return dict(seconds)


@dataclass(frozen=True)
class Bench:
    scratch: Path
    device: str

    def run_assay(self, toolchains: list[str], *arguments: str | Path) -> Run:
        out = Path(tempfile.mkdtemp(dir=self.scratch))
        options = [f"--device={self.device}", f"--cache-dir={self.scratch / 'cache'}", f"--out={out}"]
        cost = measure_assay("run", *arguments, *options, *(f"--toolchain={name}" for name in toolchains))
        return Run(cost, json.loads((out / "run.json").read_text()), results_in(out))

    def run_plain(self, tests: list[dict[str, Any]], compiler: str, processes: int) -> Cost:
        """With its header precompiled and its probes done, and no kernel cached."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        env = plain_environment(folder, self.device)
        if self.device == "cpu":
            env |= select_compiler(Path(compiler), folder)
        words = [sys.executable, str(ROOT / "bench/plain.py"), self.device]
        measure(words, env=env)
        for part in range(processes):
            (folder / str(part)).write_text("".join(json.dumps(test) + "\n" for test in tests[part::processes]))
        return measure(*([*words, str(folder / str(part))] for part in range(processes)), env=env)


def plain_environment(folder: Path, device: str) -> dict[str, str]:
    env = {"TORCHINDUCTOR_CACHE_DIR": str(folder / "inductor"), "PYTHONPATH": _PACKAGES}
    env |= {"OMP_WAIT_POLICY": "passive", "PYTHONDONTWRITEBYTECODE": "1"}
    if Path(sys.prefix, "conda-meta").is_dir():
        env["CONDA_PREFIX"] = sys.prefix  # conda's PyTorch 2.6 finds its headers by it.
    # A pool of compile workers costs CPU time, and a graph of one kernel gains nothing from it.
    return env | ({"TORCHINDUCTOR_COMPILE_THREADS": "1"} if device == "cpu" else {})


def select_compiler(compiler: Path, folder: Path) -> dict[str, str]:
    """The variables that make Inductor use this compiler.

    Inductor precompiles its header without -c, which conda's clang refuses, as its own settings add linker flags.
    So clang runs through a script in `folder`.
    """
    if "clang" not in compiler.name:
        return {"CXX": str(compiler)}
    script = folder / compiler.name
    script.write_text(
        f'#!/bin/sh\ncase " $* " in *" c++-header "*) set -- "$@" -c ;; esac\nexec {shlex.quote(str(compiler))} "$@"\n'
    )
    script.chmod(0o755)
    # By its name alone: Inductor keeps a precompiled header for each command line, and never removes one.
    return {"CXX": compiler.name, "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


def is_for_plain(result: dict[str, Any]) -> bool:
    """A crash would end the baseline's one process, and it cannot run a test class or a header probe."""
    fatal = {"crash", "timeout", "case-error"} & set(result["failures"])
    return not fatal and any(size.startswith("n=") for size in result.get("sizes", ()))


def print_ratios(rows: dict[str, Cost]) -> None:
    """Against the first row."""
    baseline = next(iter(rows.values()))
    print(f"\n{'':44}{COLUMNS}{'CPU ratio':>11}{'wall ratio':>12}{'cores busy':>12}")
    for name, cost in rows.items():
        ratios = f"{baseline.cpu / cost.cpu:>11.2f}{baseline.wall / cost.wall:>12.2f}"
        print(f"{name:44}{cost.columns()}{ratios}{cost.cpu / cost.wall / CORES:>12.0%}")


def print_profile(runs: dict[str, tuple[Run, Cost]]) -> None:
    """Each run comes with its baseline. The floor is the ratio that codegen and the compiler alone would give."""
    heads = "".join(f"{head:>11}" for head in ("import", "warm-up", "codegen", "compiler", "eager, run"))
    print(f"\n{'CPU s':20}{heads}{'harness':>15}{'floor':>7}")
    for name, (run, baseline) in runs.items():
        stages = run.stages()
        codegen, compiler = stages["codegen"], stages["compile"]
        startup = run.info["import_seconds"], run.info["warm_up_seconds"]
        parts = *startup, codegen, compiler, stages["eager"] + stages["run"]
        rest = run.cost.cpu - sum(parts)
        shares = "".join(f"{part:>11.1f}" for part in parts) + f"{rest:>7.1f} ({rest / run.cost.cpu:>5.1%})"
        print(f"{name:20}{shares}{baseline.cpu / (codegen + compiler):>7.2f}")


def compare(bench: Bench, options: argparse.Namespace, selection: list[str]) -> None:
    only = [f"--only={options.only}"] if options.only else []
    toolchains = [name for name in options.toolchain.split(",") if name]
    # This precompiles the headers.
    described = bench.run_assay(toolchains, ONE_TEST).info["toolchains"]
    first = [described[0]["preset"]] if toolchains else []
    uncached = bench.run_assay(first, *selection, *only)
    tests = list(filter(is_for_plain, uncached.results))
    if not tests:
        sys.exit("none of these tests can go through plain torch.compile; select cases that pass")
    (bench.scratch / "tests.jsonl").write_text("".join(json.dumps(test) + "\n" for test in tests))
    selection = [*selection, f"--only={bench.scratch / 'tests.jsonl'}"]
    left_out = len(uncached.results) - len(tests)
    if left_out:
        uncached = bench.run_assay(first, *selection, "--no-cache")

    with ThreadPoolExecutor(2 if options.at_once else 1) as pool:
        plain = [
            pool.submit(bench.run_plain, tests, toolchain.get("compiler", ""), 1)
            for toolchain in (described[:1] if options.one_baseline else described)
        ]
        spread: Future[Cost] | None = None
        if options.spread:
            spread = pool.submit(bench.run_plain, tests, described[0].get("compiler", ""), CORES)
        cached = pool.submit(bench.run_assay, first, *selection)
        several = pool.submit(bench.run_assay, toolchains, *selection, "--no-cache") if len(described) > 1 else None
    # The best of three, since their small difference is what counts.
    one_test = min(bench.run_assay(first, ONE_TEST).cost.cpu for _ in range(3))
    importing = min(measure([sys.executable, "-c", IMPORT]).cpu for _ in range(3))

    baseline = plain[0].result()
    count = sum(line.endswith((" matches", " differs")) for line in baseline.output.splitlines())
    names = ", ".join(toolchain["name"] for toolchain in described)
    print(f"PyTorch {uncached.info['torch']}, {names}; {CORES} cores, load average {os.getloadavg()[1]:.1f}")
    print(f"{len(tests)} tests through assay and {count} through plain torch.compile; {left_out} left out of both")
    rows = {"plain torch.compile, one process": baseline}
    rows |= {f"plain torch.compile, {CORES} processes": spread.result()} if spread else {}
    print_ratios(rows | {"assay, no kernel cached": uncached.cost, "assay, kernels cached": cached.result().cost})
    profile = {"no kernel cached": (uncached, baseline), "kernels cached": (cached.result(), baseline)}
    if several:
        total = sum([baseline] * len(described) if options.one_baseline else [run.result() for run in plain], Cost())
        how = f"one run times {len(described)}" if options.one_baseline else f"{len(described)} toolchains"
        print_ratios({f"plain torch.compile, {how}": total, "assay, all toolchains": several.result().cost})
        profile["all toolchains"] = several.result(), total
    print_profile(profile)
    print(f"\nOne cached test takes {one_test:.1f} CPU s; importing PyTorch with Inductor takes {importing:.1f}.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="assay bench", description=__doc__, allow_abbrev=False)
    parser.epilog = "Other arguments, such as paths, -k and -j, go to `assay run`."
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--toolchain", default="", metavar="LIST", help="the first is measured alone, and then all")
    parser.add_argument("--only", metavar="FILE", help="only the tests that it lists, as for `assay run`")
    parser.add_argument("--spread", action="store_true", help="also spread the baseline over all cores")
    parser.add_argument("--one-baseline", action="store_true", help="count the first toolchain's baseline for each")
    parser.add_argument("--at-once", action="store_true", help="overlap the runs, which spoils the wall times")
    parser.add_argument("--growth", action="store_true", help="instead, run 40 and then 400 generated cases")
    parser.add_argument("--loop", action="store_true", help="instead, time edits under --changed and --watch")
    parser.add_argument("--soundness", action="store_true", help="instead, check what --changed picks after edits")
    parser.add_argument("--unittest", metavar="FILE", type=Path, help="instead, time it against `python FILE`")
    options, selection = parser.parse_known_args()
    passed_on = [*selection, *(f"--{name}={value}" for name in ("toolchain", "only") if (value := vars(options)[name]))]
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options.device)
        if options.growth:
            print_growth(passed_on, bench.scratch)
        elif options.loop:
            print_loop(passed_on, bench.scratch, lambda ran, cxx: bench.run_plain([*filter(is_for_plain, ran)], cxx, 1))
        elif options.soundness:
            print_soundness(passed_on, bench.scratch)
        elif options.unittest:
            print_ratios(time_both(options.unittest, passed_on, bench.scratch, plain_environment(bench.scratch, "cpu")))
        else:
            compare(bench, options, selection)


if __name__ == "__main__":
    main()
