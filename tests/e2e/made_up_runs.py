"""Runs that the tests of reports make up, so that they need no PyTorch."""

import json
import shutil
from pathlib import Path

GRAPH = Path(__file__).parent.parent / "data" / "report" / "graph0.py"
GCC, CLANG = "gcc-12.2", "clang-19.1"
MARKUP = "</script><script>window.hit=1</script><img src=x onerror=window.hit=1>\"'`|&amp;]]>{page}\\"
AWKWARD = f"{MARKUP}\x1b[31m\x00\x07"


def result(case, toolchain=GCC, failures=(), **fields):
    dtype = fields.get("dtype", "float32")
    return {
        "case": case,
        "dtype": dtype,
        "device": "cpu",
        "toolchain": toolchain,
        "failures": list(failures),
        "verdict": "fail" if failures else "pass",
        "family": "pointwise",
        "reached": "ran",
        "rerun": f"assay run -k {case} --toolchain {toolchain}",
        "seconds": {"eager": 0.01, "codegen": 0.3, "compile": 0.2, "run": 0.02},
        "folder": f"tests/{case}-{dtype}",
        "code": ["graph0.py"],
        "loops": [
            {"file": "graph0.py", "line": line, "bound": bound, "class": name}
            for line, bound, name in [(10, "ks0", "symbolic"), (12, "4L", "static"), (17, "ks1", "data-dependent")]
        ],
        **fields,
    }


def failure(case, kind, message, toolchain=GCC, finding=None, **fields):
    findings = [{"kind": kind, "message": message, **(finding or {})}]
    return result(case, toolchain, [kind], findings=findings, **fields)


def write_run(folder, results, **info):
    folder.mkdir(parents=True)
    (folder / "results.jsonl").write_text("".join(json.dumps(line) + "\n" for line in results))
    toolchains = [
        {"name": name, "compiler": "c++", "version": f"{name} (release)", "isa": "avx2", "flags": ["-O3", "-fopenmp"]}
        for name in dict.fromkeys(line["toolchain"] for line in results)
    ]
    info = {"format": 1, "torch": "2.14.1", "state": "complete", "toolchains": toolchains, **info}
    (folder / "run.json").write_text(json.dumps(info))
    for line in results:
        test = folder / line["folder"]
        test.mkdir(parents=True, exist_ok=True)
        shutil.copy(GRAPH, test)
        (test / "case.py").write_text(f"def {line['case']}(x):\n    return -x\n")
    return folder


def compile_error(case, name):
    message = f"'{name}' was not declared in this scope"
    detail = f"graph0.py:17:56: error: {message}\ngraph0.py:8:17: note: in this function"
    return failure(case, "compile-error", message, finding={"detail": detail}, reached="emitted")


def mixed_results():
    """On gcc, 47 of 52 tests are unexpected, from 8 causes. On clang, 42 tests pass."""
    mismatch = {
        "tensor": "output 0",
        "shape": [2, 5],
        "count": 2,
        "worst": [{"index": [1, 4], "expected": "0.25", "actual": "7.5"}],
        "map": ["....x", "....x"],
    }
    entry = {"file": "base.txt", "line": 7, "text": "sorted cpu xfail no-kernel", "reason": "falls back to ATen"}
    stack = "#0 0x1 in load vec.h:3\n#1 0x2 in kernel graph0.py:14\n#2 0x3 in outer graph0.py:22"
    return [
        *(compile_error(f"undeclared_{at}", f"tmp{at}") for at in range(40)),
        *(result(f"undeclared_{at}", CLANG) for at in range(40)),
        failure("tail", "mismatch", "2 of 10 differ", finding={"mismatch": mismatch}, dtype="bfloat16"),
        failure("pooled", "recompiles", "compiled again", finding={"detail": "x.size()[0] == 19"}, family="pooling"),
        failure("overrun", "sanitizer", "heap-buffer-overflow", finding={"detail": stack}),
        failure("typo", "case-error", "NameError: name 'trch' is not defined"),
        failure("headless", "compile-error", "omp.h: No such file or directory"),
        failure("hang", "timeout", "ran out of 120 s"),
        failure("sorted", "no-kernel", "all fell back to ATen", verdict="xfail", entry=entry),
        result("fixed", verdict="xpass", entry=entry),
        result("on_gpu", device="cuda"),
        result("left_out", verdict="skip", skip_reason="needs a GPU", reached=""),
        result("unrun", reached="compiled"),
        result("agreed"),
        result("agreed", CLANG),
        result("left_out", CLANG),
    ]


def write_awkward_run(folder):
    """Each text that a report shows holds markup, control characters and, in files, invalid UTF-8."""
    texts = dict.fromkeys(["family", "file", "rerun", "dtype", "reached"], AWKWARD)
    entry = {"file": AWKWARD, "line": 1, "text": AWKWARD, "reason": AWKWARD}
    finding = {"detail": f"graph0.py:1: error: {AWKWARD}", "size": AWKWARD}
    results = [
        failure(AWKWARD, "compile-error", AWKWARD, AWKWARD, finding, entry=entry, folder="t", **texts),
        result("skipped", AWKWARD, verdict="skip", skip_reason=AWKWARD, folder="t"),
    ]
    write_run(folder, results, torch=AWKWARD, command=["assay", AWKWARD])
    for name in ["case.py", "graph0.py", "log.txt", "compile.sh"]:
        (folder / "t" / name).write_bytes(AWKWARD.encode() + b"\xff\xc3\n")
    return folder
