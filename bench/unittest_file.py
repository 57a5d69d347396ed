"""Times the tests of one file through assay and through the file's own runner: `./assay bench --unittest FILE`."""

import json
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from measuring import Cost, measure, measure_assay

_METHODS = """
import json, sys
from assay.sources.base import SuiteOptions
from assay.sources.loading import LoadedFile
loaded = LoadedFile(sys.argv[1], "cpu", SuiteOptions())
tests = [loaded.test(json.loads(line)["case"], "float32") for line in open(sys.argv[2])]
open(sys.argv[3], "w").write(" ".join(f"{test.owner.__name__}.{test.method_name}" for test in tests))
"""


def time_both(file: Path, selection: list[str], scratch: Path, env: Mapping[str, str]) -> dict[str, Cost]:
    """Neither side finds a kernel cached. assay's headers are precompiled and PyTorch's probes are done before."""
    out, methods = scratch / "out", scratch / "methods"
    options = [f"--out={out}", "--no-cache"]
    measure_assay("run", Path(__file__).parents[1] / "harness/python/assay/worker/probe.py", *options)
    ours = measure_assay("run", file, *selection, *options)
    results = out / "results.jsonl"
    verdicts = Counter(json.loads(line)["verdict"] for line in results.read_text().splitlines())

    env = {**env, "CXX": json.loads((out / "run.json").read_text())["toolchains"][0]["compiler"]}
    measure([sys.executable, "-c", _METHODS, str(file), str(results), str(methods)], env=env)
    measure([sys.executable, "-c", "import torch._inductor.cpu_vec_isa as isa; isa.pick_vec_isa()"], env=env)
    theirs = measure([sys.executable, str(file), *methods.read_text().split()], env=env, statuses=(0, 1))
    print(f"assay: {', '.join(f'{count} {verdict}' for verdict, count in verdicts.most_common())}")
    print(
        "its own runner:", *(line for line in theirs.output.splitlines() if line.startswith(("Ran ", "OK", "FAILED")))
    )
    return {"the file's own runner": theirs, "assay, no kernel cached": ours}
