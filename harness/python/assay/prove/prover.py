"""Takes graphs to the program assay-prove, and its refutations to the real kernels."""

import contextlib
import dataclasses
import hashlib
import inspect
import json
import os
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assay.model.result import Finding, Kind, Proof, Proved, Step
from assay.prove import experiment
from assay.prove.experiment import Experiment, Kernel
from assay.pytorch.facts import GraphFacts
from assay.pytorch.patches import private

Loader = Callable[[Sequence[str], str], Kernel]


class CannotRun(Exception):
    """From a `Loader` whose kernels cannot be called in a fork of this process. Its text says why."""


@dataclass(frozen=True)
class Prover:
    """The solver runs in a process of its own, so that it can neither crash a test nor slow assay's start."""

    program: str
    cache: str = ""
    """A folder for earlier answers."""

    def prove(self, code: str, facts: str) -> list[tuple[Proof, Any]]:
        """Each proof, and the plan of an experiment that could confirm it."""
        if "@triton.jit" not in code and 'extern "C"' not in code:
            return []
        status = os.stat(self.program)
        # The first line counts the graphs of the process.
        text = code.partition("\n")[2] if code.startswith("# AOT ID") else "\0" + code
        key = hashlib.sha1(repr((status.st_mtime_ns, status.st_size, text, facts)).encode(), usedforsecurity=False)
        entry = Path(self.cache, key.hexdigest())
        if self.cache:
            with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
                os.utime(entry)
                return _read(json.loads(entry.read_bytes()))
        request = json.dumps({"code": code, "facts": facts}).encode()
        answer = subprocess.run([self.program], input=request, capture_output=True, check=False)
        # Each proof is first said to be unknown, so a prover that dies has still named them all.
        lines = [json.loads(line) for line in answer.stdout.split(b"\n")[:-1]]
        reports = list({(line["proof"]["kernel"], line["proof"]["property"]): line for line in lines}.values())
        if answer.returncode != 0 and not reports:
            cause = answer.stderr.decode(errors="replace").strip()[:200] or f"status {answer.returncode}"
            return [(Proof("all kernels", "bounds", "unknown", reason=f"the prover's failure: {cause}"), None)]
        if self.cache and answer.returncode == 0:
            with contextlib.suppress(OSError):
                entry.parent.mkdir(parents=True, exist_ok=True)
                entry.write_text(json.dumps(reports))  # One that is cut short is no JSON, and so a miss.
        return _read(reports)


def _read(reports: Any) -> list[tuple[Proof, Any]]:
    return [(Proof(**report["proof"]), report["experiment"]) for report in reports]


class Proofs:
    """Those of one test. A refutation waits for `confirm`, since no kernel is built when its graph is emitted."""

    def __init__(self, prover: Prover, add: Callable[[Step], None]) -> None:
        self._prover = prover
        self._add = add
        self._waiting: list[tuple[Proof, Any, GraphFacts]] = []

    def prove(self, code: str, facts: GraphFacts, file: str) -> None:
        """`file` is the name under which the graph is stored."""
        for proof, plan in self._prover.prove(code, facts.text):
            proof = dataclasses.replace(proof, file=file)
            if proof.outcome == "refuted":
                proof = dataclasses.replace(proof, confirmation="the kernel was not run")
                self._waiting.append((proof, plan, facts))
            self._add(Proved(proof))

    def confirm(self, load: Loader | None = None) -> None:
        """Runs the kernel of each refutation so far. By default Inductor builds it, as it did for the graph."""
        waiting, self._waiting = self._waiting, []
        unsafe = set()
        for proof, plan, facts in waiting:
            if not facts.admits(proof.sizes):
                reason = f"a later guard, which rules out the sizes at which it {proof.reason}"
                self._add(Proved(dataclasses.replace(proof, outcome="unknown", reason=reason, sizes={})))
            elif (proof.file, proof.kernel) in unsafe:
                self._add(Proved(dataclasses.replace(proof, confirmation="the kernel is unsafe already")))
            elif plan and self._run(proof, plan, load or _load_by_inductor):
                unsafe.add((proof.file, proof.kernel))

    def _run(self, proof: Proof, plan: Any, load: Loader) -> bool:
        try:
            sizes = [(abs(plan["element"]) + each["elements"]) * each["element_bytes"] for each in plan["buffers"]]
            if sum(sizes) > experiment.MOST_BYTES:
                raise CannotRun("its buffers are too large to try")
            seen = getattr(Experiment(plan, load), proof.property)()
        except CannotRun as reason:
            self._add(Proved(dataclasses.replace(proof, confirmation=str(reason))))
            return False
        if not seen:
            self._add(Proved(dataclasses.replace(proof, tried=True, confirmation="running the kernel did not show it")))
            return False
        at = ", ".join(f"{symbol}={size}" for symbol, size in proof.sizes.items())
        self._add(
            Proved(dataclasses.replace(proof, tried=True, confirmed=True, confirmation=seen), _script(proof, plan, at))
        )
        message = f"{proof.property}: {proof.kernel} {proof.reason}"
        self._add(Finding(Kind.UNSAFE, message, at, seen, subject=proof.property, file=proof.file, line=proof.line))
        return True


def _load_by_inductor(types: Sequence[str], source: str) -> Kernel:
    kernel: Kernel = private("torch._inductor.codecache:CppPythonBindingsCodeCache").load_pybinding(types, source)
    return kernel


def _script(proof: Proof, plan: Any, sizes: str) -> str:
    """One that repeats the experiment with nothing but PyTorch."""
    sources = [(f'PLAN["calls"][{index}]["source"]', call["source"]) for index, call in enumerate(plan["calls"])]
    sources += [('PLAN["backwards"]', plan["backwards"])] if "backwards" in plan else []
    bare = {**plan, "calls": [{**call, "source": None} for call in plan["calls"]]}
    bare.pop("backwards", None)
    return (Path(__file__).with_name("script.txt").read_text()).format(
        experiment=inspect.getsource(experiment),
        sizes=sizes or "its only sizes",
        plan=repr(bare),
        # As in the wrapper, where no source holds three quotes.
        sources="".join(f"{target} = r'''{source}'''\n" for target, source in sources),
        property=proof.property,
        reason=f"{proof.kernel} {proof.reason}",
    )
