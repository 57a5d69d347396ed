"""`assay explain --quick` against PyTorch's bisector on one script, and on a fault in one layer of BERT.

    ASSAY_BINARY=.../assay PYTHON_WITH_TORCH bench/explain.py [script] [bert]

Each side runs twice, and the second run counts, so that both have their precompiled headers.
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from measuring import COLUMNS, Cost, measure, measure_assay

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parent / "tests/data/explained"


def bisect() -> None:
    """What a user of the bisector writes for the failing call of infer.py."""
    import torch
    from torch._inductor.compiler_bisector import CompilerBisector

    sys.path.insert(0, str(PROJECT))
    torch.manual_seed(0)
    net, x = __import__("mylib.model").model.Net(buggy=True).eval(), torch.randn(6, 19)

    def passes() -> bool:
        torch.compiler.reset()
        with torch.no_grad():
            compiled: Any = torch.compile(net)
            return torch.allclose(compiled(x), net(x), atol=1e-4)

    print(CompilerBisector.do_bisect(passes))


def answer_in(cost: Cost) -> str:
    found = json.loads(cost.output.splitlines()[-1])
    source = found["source"] or {"file": "?", "line": 0, "module": ""}
    return f"{found['stage']}, {found['operator']}, {Path(source['file']).name}:{source['line']} {source['module']}"


def script(folder: Path) -> None:
    measure_assay("exec", "--out", folder / "script", "--", "python", PROJECT / "infer.py")
    for _ in range(2):
        ours = measure_assay("explain", "infer.Net", "--quick", "--json", "--out", folder / "script")
        env = {"TORCHINDUCTOR_CACHE_DIR": str(folder / "bisector"), "TORCHINDUCTOR_COMPILE_THREADS": "1"}
        theirs = measure([sys.executable, __file__, "bisect"], env=env | {"CONDA_PREFIX": sys.prefix})
    print(f"{'infer.py: explain':<20}{ours.columns()}  {answer_in(ours)}")
    print(f"{'infer.py: bisector':<20}{theirs.columns()}  {theirs.output.splitlines()[-1]}")
    print(f"explain takes {ours.cpu / theirs.cpu:.2f} of the bisector's CPU time")


def bert(folder: Path) -> None:
    measure_assay("run", HERE / "bert_case.py", "--expectations", "none", "--timeout", "600", "--out", folder / "bert")
    cost = measure_assay("explain", "bert", "--quick", "--json", "--timeout", "600", "--out", folder / "bert")
    print(f"{'BERT: explain':<20}{cost.columns()}  {answer_in(cost)}")


if sys.argv[1:] == ["bisect"]:
    bisect()
else:
    print(f"{'':<20}{COLUMNS}")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for part in (script, bert):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part(Path(scratch))
