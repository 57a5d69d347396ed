"""Tests that the proofs are sound: planted_faults.py RUN PROVER COUNT [SEED].

It plants COUNT off-by-one faults in the kernels of a run whose proofs all hold, compiles them together, and calls
each through its graph's own wrapper, with every buffer poisoned and beside a guard page. A fault that hits a guard
page must not have its `bounds` proved. One whose results depend on the poison must not have `coverage` proved too.
Run it with the Python that has PyTorch.
"""

import collections
import ctypes
import dataclasses
import json
import mmap
import os
import random
import re
import resource
import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import torch
from torch._inductor.async_compile import AsyncCompile
from torch.utils._pytree import tree_leaves

KERNEL = re.compile(r"(?s)(\w+) = async_compile\.cpp_pybinding\(\[[^\n]*r'''(.*?)'''\)")
MARGIN = 64 * mmap.PAGESIZE
FAULTS_PER_FILE = 100
SAME, VALUES, POISON, RAISED = 10, 11, 12, 13


@dataclasses.dataclass
class Fault:
    graph: Path
    kernel: str
    source: str
    line: str
    code: str


def edits_of(source):
    """Each limit, start, index and count stands in a cast."""
    for cast in re.finditer(r"static_cast<int64_t>\(", source):
        before = source[source.rfind("\n", 0, cast.start()) : cast.start()]
        # Neither a step, which could become 0, nor a template's argument, which might not compile.
        if not before.endswith("+=") and not re.search(r"transpose_mxn<[^>]*(int64_t>[^>]*)*$", before):
            yield from ((cast.end(), cast.end(), change) for change in ("1L + ", "-1L + "))
    for sign in re.finditer(r"(?<=[\w)] )(<|>=)(?= tmp| ks)|(?<=[\w)] )(<|>=)(?= static)|(?<=\d)<(?=static)", source):
        yield sign.start(), sign.end(), "<=" if sign[0] == "<" else ">"


def prove(prover, code, graph):
    request = json.dumps({"code": code, "facts": graph.with_suffix(".facts").read_text()})
    lines = subprocess.run([prover], input=request, capture_output=True, text=True, check=True).stdout.splitlines()
    return {(proof["kernel"], proof["property"]): proof["outcome"] for proof in (json.loads(n)["proof"] for n in lines)}


def draw_faults(run, count, draw):
    graphs = set()
    for result in map(json.loads, (run / "results.jsonl").read_text().splitlines()):
        for name in result.get("code", []) if not result["failures"] else ():
            outcomes = [proof["outcome"] for proof in result.get("proofs", []) if proof["file"] == name]
            # With one kernel in a graph, nothing else must be compiled. A small one compiles quickly.
            if outcomes == ["proved"] * 4 and (path := run / result["folder"] / name).stat().st_size < 20_000:
                graphs.add(path)
    faults, graphs = {}, draw.sample(sorted(graphs), min(len(graphs), count // 4))
    for _ in range(20 * count):
        graph = draw.choice(graphs)
        code = graph.read_text()
        name, source = KERNEL.search(code).groups()
        if len(faults) < count and (edits := list(edits_of(source))):
            start, end, text = draw.choice(edits)
            changed = source[:start] + text + source[end:]
            line = changed[changed.rfind("\n", 0, start) : changed.find("\n", start)].strip()
            faults[graph, changed] = Fault(graph, name, changed, line, code.replace(source, changed))
    return list(faults.values())


def build(sources, script, folder):
    """A function for each source, with the flags of the run."""
    words = next(shlex.split(line) for line in script.read_text().splitlines() if "-fopenmp" in line)
    flags = [word for word in words[1:] if re.match("-[DIfm]|-std|-isystem|CPU_|TORCH_|C10_|STANDALONE", word)]
    libraries = [f"-L{Path(torch.__file__).parent / 'lib'}", f"-L{sys.prefix}/lib", "-ltorch_cpu", "-lc10"]
    functions = []
    for first in range(0, len(sources), FAULTS_PER_FILE):
        part = dict(enumerate(sources[first : first + FAULTS_PER_FILE]))
        unit = folder / f"kernels{first}.cpp"
        # Each include but the first is dropped, since older versions of the header have no guard.
        texts = [re.sub("#include.*", "", text) if number else text for number, text in part.items()]
        unit.write_text("".join(re.sub(r"\bkernel\(", f"kernel{n}(", text) for n, text in enumerate(texts)))
        library = unit.with_suffix(".so")
        subprocess.run([words[0], *flags, "-O0", "-w", "-shared", unit, "-o", library, *libraries], check=True)
        functions += [ctypes.CDLL(str(library))[f"kernel{number}"] for number in part]
    return functions


class Wrapper:
    """A graph's own Python, with buffers that end, or else begin, at a guard page."""

    def __init__(self, graph):
        self.function, self.poison, self.at_end = None, 0, True
        self.names = {"__name__": "graph"}
        with mock.patch.object(AsyncCompile, "cpp_pybinding", lambda _, types, source: self.bind(types)):
            exec(graph.read_text(), self.names)
        self.names["empty_strided_cpu"] = self.allocate
        torch.manual_seed(0)
        self.inputs = self.names["get_args"]()

    def bind(self, types):
        def convert(ctype, value):
            if ctype.endswith("*"):
                return ctypes.c_void_p(value.data_ptr())
            return {"float": ctypes.c_float, "double": ctypes.c_double}.get(ctype.split()[-1], ctypes.c_int64)(value)

        return lambda *values: self.function(*map(convert, types, values))

    def allocate(self, sizes, strides, dtype):
        size = torch.empty_strided(sizes, strides, dtype=dtype, device="meta").untyped_storage().nbytes()
        inner = -(-size // mmap.PAGESIZE) * mmap.PAGESIZE
        memory = mmap.mmap(-1, inner + 2 * MARGIN)
        start = MARGIN + (inner - size if self.at_end else 0)
        whole = torch.frombuffer(memory, dtype=torch.uint8)
        whole[MARGIN : MARGIN + inner] = self.poison
        for offset in (0, MARGIN + inner):
            assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(whole.data_ptr() + offset), MARGIN, 0) == 0
        storage = torch.frombuffer(memory, dtype=torch.uint8, offset=start, count=max(size, dtype.itemsize))
        return storage.view(dtype).as_strided(sizes, strides)

    def place(self, value):
        if not isinstance(value, torch.Tensor):
            return value
        copy = self.allocate(value.shape, value.stride(), value.dtype)
        ctypes.memmove(copy.data_ptr(), value.data_ptr(), value.untyped_storage().nbytes() if value.numel() else 0)
        return copy

    def call(self, function, poison, at_end):
        self.function, self.poison, self.at_end = function, poison, at_end
        torch.manual_seed(0)
        inputs = [self.place(value) for value in self.inputs]
        outputs = self.names["call"](list(inputs))
        tensors = [leaf for leaf in tree_leaves([outputs, inputs]) if isinstance(leaf, torch.Tensor)]
        return [tensor.flatten().contiguous().view(torch.uint8).tolist() for tensor in tensors if tensor.numel()]

    def observe(self, function, original):
        """What calling a kernel shows: one of the four constants, or minus a signal."""
        if pid := os.fork():
            return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            signal.alarm(60)
            first, second, third = (self.call(function, *how) for how in ((1, True), (2, False), (1, False)))
            os._exit(POISON if first == third != second else SAME if first == self.call(original, 1, True) else VALUES)
        finally:
            os._exit(RAISED)


def main(run, prover, count, seed=0):
    torch.set_num_threads(1)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faults = draw_faults(Path(run), int(count), random.Random(int(seed)))
    graphs = sorted({fault.graph for fault in faults})
    sources = [KERNEL.search(graph.read_text())[2] for graph in graphs] + [fault.source for fault in faults]
    with tempfile.TemporaryDirectory() as folder:
        functions = build(sources, next(graphs[0].parent.glob("compile-*.sh")), Path(folder))
    counts, unsound = collections.Counter(), 0
    for graph, original in zip(graphs, functions, strict=False):
        try:
            wrapper = Wrapper(graph)
        except NameError:  # Inductor's `get_args` may use a symbol that it does not define.
            continue
        # Such a graph needs its constants or real indices, or returns what comes from `empty`.
        is_usable = wrapper.observe(original, original) == SAME
        for fault, function in zip(faults, functions[len(graphs) :], strict=True):
            if fault.graph != graph or not is_usable:
                continue
            seen = wrapper.observe(function, original)
            outcomes = prove(prover, fault.code, graph)
            bearing = {-signal.SIGSEGV: ["bounds"], POISON: ["bounds", "coverage"]}.get(seen)
            relevant = {outcomes[fault.kernel, name] for name in bearing or ["bounds", "coverage", "race"]}
            outcome = next(each for each in ("refuted", "unknown", "proved") if each in relevant)
            effects = {-signal.SIGSEGV: "guard page", POISON: "poison", VALUES: "other values", SAME: "nothing"}
            counts[effects.get(seen, "an error"), outcome] += 1
            if bearing and outcome == "proved":
                unsound += 1
                print(f"UNSOUND: {graph}: {effects[seen]}: {fault.line}")
    print(f"{'it showed as':<14}{'refuted':>9}{'unknown':>9}{'proved':>9}")
    for effect in ("guard page", "poison", "other values", "an error", "nothing"):
        print(f"{effect:<14}" + "".join(f"{counts[effect, each]:>9}" for each in ("refuted", "unknown", "proved")))
    return 1 if unsound else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
