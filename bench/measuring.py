"""What a command costs: CPU time, wall time and peak memory, with all the processes that it starts."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_SECONDS_BETWEEN_SAMPLES = 2


@dataclass(frozen=True)
class Cost:
    cpu: float = 0
    wall: float = 0
    memory: int = 0
    output: str = ""

    def __add__(self, later: "Cost") -> "Cost":
        return Cost(self.cpu + later.cpu, self.wall + later.wall, max(self.memory, later.memory))

    def columns(self) -> str:
        return f"{self.cpu:>8.1f}{self.wall:>8.1f}{self.memory / 2**30:>6.2f}"


COLUMNS = f"{'CPU s':>8}{'wall s':>8}{'GiB':>6}"


def measure(*commands: Sequence[str], env: Mapping[str, str] | None = None, statuses: Container[int] = (0,)) -> Cost:
    """Runs the commands side by side, and exits if one fails. Several threads may measure at once."""
    start = time.monotonic()
    cpu, peak, sampled = 0.0, 0, start
    with tempfile.TemporaryFile("a+") as log:
        settings = {**os.environ, **(env or {})}
        processes = [subprocess.Popen(words, env=settings, stdout=log, stderr=log) for words in commands]
        while running := [process for process in processes if process.returncode is None]:
            time.sleep(0.1)
            if time.monotonic() - sampled >= _SECONDS_BETWEEN_SAMPLES:
                peak, sampled = max(peak, _memory_of({process.pid for process in running})), time.monotonic()
            for process in running:
                ended, status, usage = os.wait4(process.pid, os.WNOHANG)
                if ended:
                    process.returncode = os.waitstatus_to_exitcode(status)
                    cpu += usage.ru_utime + usage.ru_stime
        log.seek(0)
        output = log.read()
    if any(process.returncode not in statuses for process in processes):
        sys.exit(f"{' '.join(commands[0])} failed:\n{output[-3000:]}")
    return Cost(cpu, time.monotonic() - start, peak, output)


def measure_assay(*arguments: str | Path, env: Mapping[str, str] | None = None) -> Cost:
    return measure([os.environ["ASSAY_BINARY"], *map(str, arguments)], env=env, statuses=(0, 1))


def results_in(out: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (out / "results.jsonl").read_text().splitlines()]


def cpu_of_family(root: int) -> float:
    """The CPU time so far of a running process and its descendants, with those that have ended."""
    ticks = sum(int(count) for fields in _family_of({root}).values() for count in fields[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def _family_of(roots: set[int]) -> dict[int, list[str]]:
    """Processes and their descendants, each with the fields of /proc/PID/stat that follow its name."""
    stats = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            stats[int(process.name)] = (process / "stat").read_text().rpartition(")")[2].split()
        except OSError:
            continue
    family = roots & stats.keys()
    while children := {pid for pid, fields in stats.items() if fields and int(fields[1]) in family} - family:
        family |= children
    return {pid: stats[pid] for pid in family}


def _memory_of(roots: set[int]) -> int:
    """The proportional set size of processes and their descendants, which counts a shared page once."""
    total = 0
    for pid in _family_of(roots):
        try:
            total += int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) * 1024
        except (OSError, IndexError):
            continue
    return total
