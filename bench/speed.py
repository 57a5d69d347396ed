"""Times the same cases through assay and through plain `torch.compile`. Start it with `./assay bench`."""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
Job = tuple[list[str], dict[str, str]]


@dataclass(frozen=True)
class Cost:
    cpu: float = 0
    wall: float = 0
    memory: int = 0

    def __add__(self, later: "Cost") -> "Cost":
        return Cost(self.cpu + later.cpu, self.wall + later.wall, max(self.memory, later.memory))


def memory_below(root: int) -> int:
    """The proportional set size of a process's descendants, which counts a shared page once."""
    parents = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            parents[int(process.name)] = int((process / "stat").read_text().rpartition(")")[2].split()[1])
        except (OSError, IndexError):
            continue
    family = {root}
    while children := {pid for pid, parent in parents.items() if parent in family} - family:
        family |= children
    total = 0
    for pid in family - {root}:
        try:
            total += int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) * 1024
        except (OSError, IndexError):
            continue
    return total


def measure(*jobs: Job, statuses: tuple[int, ...] = (0,)) -> Cost:
    """Runs the jobs side by side."""

    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    cpu_before, start, peak = cpu(), time.monotonic(), 0
    with tempfile.TemporaryFile("w+") as log:
        running = [subprocess.Popen(words, env=os.environ | env, stdout=log, stderr=log) for words, env in jobs]
        for process in running:
            while process.returncode is None:
                peak = max(peak, memory_below(os.getpid()))
                try:
                    process.wait(1)
                except subprocess.TimeoutExpired:
                    continue
        if any(process.returncode not in statuses for process in running):
            log.seek(0)
            sys.exit(f"{' '.join(jobs[0][0])} failed:\n{log.read()[-3000:]}")
    return Cost(cpu() - cpu_before, time.monotonic() - start, peak)


def run_plain(tests: list[dict[str, Any]], compiler: str, device: str, processes: int, scratch: Path) -> Cost:
    """With its header precompiled and its probes done, and no kernel cached."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    env = {"TORCHINDUCTOR_CACHE_DIR": str(folder / "inductor"), "PYTHONPATH": str(ROOT / "harness/python")}
    env |= {"OMP_WAIT_POLICY": "passive", "PYTHONDONTWRITEBYTECODE": "1"}
    if device == "cpu":
        # A pool of compile workers costs CPU time, and a graph of one kernel gains nothing from it.
        env |= {"CXX": compiler, "TORCHINDUCTOR_COMPILE_THREADS": "1"}
    if Path(sys.prefix, "conda-meta").is_dir():
        env["CONDA_PREFIX"] = sys.prefix
    words = [sys.executable, str(ROOT / "bench/plain.py"), device]
    measure((words, env))
    for part in range(processes):
        (folder / str(part)).write_text("".join(json.dumps(test) + "\n" for test in tests[part::processes]))
    return measure(*(([*words, str(folder / str(part))], env) for part in range(processes)))


def is_for_plain(result: dict[str, Any]) -> bool:
    """A crash would end the baseline's one process, and it cannot run a test class. assay's time includes both."""
    fatal = {"crash", "timeout", "case-error"} & set(result["failures"])
    poisons_gpu = result["device"] != "cpu" and "raises" in result["source"]
    return not fatal and not poisons_gpu and any(size.startswith("n=") for size in result.get("sizes", ()))


def read_results(out: Path) -> list[dict[str, Any]]:
    results = [json.loads(line) for line in (out / "results.jsonl").read_text().splitlines()]
    for result in results:
        source = out / result.get("folder", "") / "case.py"
        result["source"] = source.read_text() if source.exists() else ""
    return results


def print_table(rows: dict[str, Cost], baseline: Cost) -> None:
    print(f"{'':36}{'CPU s':>8}{'wall s':>8}{'GiB':>6}{'CPU ratio':>11}{'wall ratio':>12}")
    for name, cost in rows.items():
        ratios = f"{baseline.cpu / cost.cpu:>11.2f}{baseline.wall / cost.wall:>12.2f}"
        print(f"{name:36}{cost.cpu:>8.1f}{cost.wall:>8.1f}{cost.memory / 2**30:>6.1f}{ratios}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="assay bench", description=__doc__, allow_abbrev=False)
    parser.epilog = "Other arguments, such as paths, -k, --device and --toolchain, go to `assay run`."
    parser.add_argument("--spread", action="store_true", help="also spread the baseline over all cores")
    options, selection = parser.parse_known_args()

    with tempfile.TemporaryDirectory() as scratch_name:
        scratch = Path(scratch_name)
        out = scratch / "out"
        run = [os.environ["ASSAY_BINARY"], "run", *selection, "--out", str(out)]
        measure((run, {}), statuses=(0, 1))  # Precompiles the headers, and fills the cache.
        cached = measure((run, {}), statuses=(0, 1))
        uncached = measure(([*run, "--no-cache"], {}), statuses=(0, 1))
        results, info = read_results(out), json.loads((out / "run.json").read_text())

        cores = len(os.sched_getaffinity(0))
        plain = dict.fromkeys((1, cores) if options.spread else (1,), Cost())
        for toolchain in info["toolchains"]:
            tests = [result for result in results if result["toolchain"] == toolchain["name"] and is_for_plain(result)]
            for processes in plain:
                plain[processes] += run_plain(
                    tests, toolchain.get("compiler", ""), results[0]["device"], processes, scratch
                )

    names = ", ".join(toolchain["name"] for toolchain in info["toolchains"])
    print(f"PyTorch {info['torch']}, {names}, {cores} cores")
    print(
        f"{len(results)} tests through assay; {sum(map(is_for_plain, results))} of them through plain torch.compile\n"
    )
    rows = {f"plain torch.compile, {count} process{'es' * (count > 1)}": cost for count, cost in plain.items()}
    print_table(rows | {"assay, no kernel cached": uncached, "assay, kernels cached": cached}, plain[1])

    stages: Counter[str] = Counter()
    for result in results:
        stages.update(result["seconds"])
    parts = ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in stages.items())
    rest = uncached.cpu - stages.total()
    print(f"\nassay's CPU seconds with no kernel cached: {parts}, start-up and the rest {rest:.1f}")
    floor = stages["codegen"] + stages["compile"]
    print(f"PyTorch's codegen and the compiler alone would give a CPU ratio of {plain[1].cpu / floor:.2f}")


if __name__ == "__main__":
    main()
