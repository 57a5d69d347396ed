"""A sketch as a script for a bug report, and as a file of cases."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any

from assay.hunt.sketch import Sketch
from assay.hunt.spelling import spell, spell_inputs

_IMPORTS = {
    "base64.": "import base64",
    "math.": "import math",
    "os.": "import os",
    "unittest.": "import unittest",
    "zlib.": "import zlib",
}
_VECTOR_BITS = {"scalar": 1, "avx2": 256, "avx512": 512}
_WIDTH = 116


@dataclass(frozen=True)
class Failure:
    """What harness/reduce/repro.cpp says of it."""

    kind: str
    message: str
    remarks: Sequence[str]
    """Lines for the head of the file."""
    compiler: str = ""
    """Only if it is not the one that Inductor picks; and so for `isa`."""
    isa: str = ""


def fill_template(name: str, **parts: str) -> str:
    text = Template(Path(__file__).with_name("templates").joinpath(name).read_text()).substitute(parts)
    return re.sub(r"\n{4,}", "\n\n\n", text).strip() + "\n"


def script_of(sketch: Sketch, failure: Failure) -> str:
    sketch = sketch.tidied()
    options = {name: value for name, value in sketch.config.items() if not name.startswith("dynamo.")}
    options |= {"cpp.simdlen": _VECTOR_BITS[failure.isa]} if failure.isa in _VECTOR_BITS else {}
    keywords = {"dynamic": sketch.dynamic} | ({"options": options} if options else {})
    # Without it, Dynamo would run in eager what it cannot trace.
    keywords |= {"fullgraph": True} if failure.kind in ("codegen-error", "recompiles") else {}
    dynamo = {name: value for name, value in sketch.config.items() if name.startswith("dynamo.")}
    settings = [f"torch._{name.replace('.', '.config.', 1)} = {spell(value)}" for name, value in dynamo.items()]
    settings += ["torch._dynamo.config.error_on_recompile = True"] * (failure.kind == "recompiles")
    settings += ["torch.set_grad_enabled(False)"] * (not sketch.grad_enabled and bool(options or sketch.preamble))
    check = "raises" if sketch.raises else "differs" if failure.kind == "mismatch" else "fails"
    tolerances = "" if sketch.rtol is None and sketch.atol is None else _tolerances(sketch)
    body = fill_template(
        "script.txt",
        preamble=sketch.preamble,
        program=sketch.source("program"),
        inputs=_inputs_function(sketch),
        seeding=f"    torch.manual_seed({sketch.seed})\n" * bool(sketch.config.get("fallback_random")),
        backward=_indent(fill_template("backward.txt", seed=str(sketch.seed))) if sketch.backward else "",
        result=_result_to_compare(sketch, failure),
        settings="".join(f"{line}\n" for line in settings),
        keywords=_keywords(keywords),
        check=fill_template(
            f"{check}.txt",
            first="run(compiled, 0)\n" * (len(sketch.calls) > 1),
            call=str(len(sketch.calls) - 1),
            tolerances=tolerances,
            error=sketch.raises,
        ),
    )
    compiler = f'\nos.environ.setdefault("CXX", {spell(failure.compiler)})\n' if failure.compiler else ""
    return _comment(failure.remarks) + _imports(compiler + body, compiler) + "\n\n" + body


def case_of(sketch: Sketch, name: str, failure: Failure) -> str:
    sketch = sketch.tidied()
    keywords: dict[str, Any] = {"sizes": tuple(range(len(sketch.calls)))}
    keywords |= {"dynamic": False} if not sketch.dynamic else {}
    keywords |= {"backward": True} if sketch.backward else {}
    keywords |= {"config": dict(sketch.config)} if sketch.config else {}
    body = fill_template(
        "case.txt", inputs=_inputs_function(sketch), keywords=_keywords(keywords), program=sketch.source(name)
    )
    return f"{_comment(failure.remarks)}{_imports(body)}\nfrom assay import case\n\n\n{body}"


def _result_to_compare(sketch: Sketch, failure: Failure) -> str:
    """A variable of `run` in templates/script.txt."""
    if "gradient" in failure.message:
        return "gradients" if sketch.backward else "outputs"
    return "arguments" if "after the call" in failure.message else "outputs"


def _tolerances(sketch: Sketch) -> str:
    """`assert_close` takes both or neither, so the other is that of float32."""
    return (
        f", rtol={1.3e-6 if sketch.rtol is None else sketch.rtol}, atol={1e-5 if sketch.atol is None else sketch.atol}"
    )


def _inputs_function(sketch: Sketch) -> str:
    blocks = [
        "".join(map(_wrapped, spell_inputs(call))) + f"return {spell(tuple(call), _as_names)}\n"
        for call in sketch.calls
    ]
    guarded = [f"if call == {at}:\n{_indent(block)}" for at, block in enumerate(blocks[:-1])]
    return f"def inputs(call):\n{_indent(''.join([*guarded, blocks[-1]]))}"


def _as_names(value: Any) -> str | None:
    return value if isinstance(value, str) else None


def _wrapped(assignment: str) -> str:
    """Breaks only inside brackets."""
    head, bracket, rest = assignment.partition("[")
    if len(assignment) <= _WIDTH or not bracket or "]" not in rest:
        return f"{assignment}\n"
    inside, _, tail = rest.rpartition("]")
    return f"{head}[\n{_indent(textwrap.fill(inside, _WIDTH - 8, break_on_hyphens=False))}\n]{tail}\n"


def _keywords(keywords: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={spell(value)}" for name, value in keywords.items())


def _imports(body: str, before_torch: str = "") -> str:
    standard = "".join(f"{line}\n" for use, line in _IMPORTS.items() if re.search(rf"(?<![\w.]){re.escape(use)}", body))
    functional = "import torch.nn.functional as F\n" * bool(re.search(r"\bF\.", body))
    return f"{standard}{before_torch}{chr(10) * bool(standard)}import torch\n{functional}"


def _comment(remarks: Sequence[str]) -> str:
    return "".join(f"# {line}".rstrip() + "\n" for remark in remarks for line in remark.splitlines() or [""]) + "\n"


def _indent(text: str) -> str:
    return textwrap.indent(text, "    ")
