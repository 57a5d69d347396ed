"""A program as a script for a bug report, and as a file of cases."""

import contextlib
import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template
from typing import Any

from assay.compare.snapshot import take_snapshot
from assay.inputs.seeding import Generators, seed_generators
from assay.model.result import Aspect, Finding, Kind
from assay.protocol.messages import WriteScript
from assay.pytorch import compiler
from assay.reduce.editable import CACHES, EditableProgram
from assay.reduce.shrinking import Clue
from assay.reduce.stepped import SteppedProgram
from assay.reduce.to_source import inputs_to_source, to_source

_IMPORTS = {
    "base64.": "import base64",
    "math.": "import math",
    "os.": "import os",
    "unittest.": "import unittest",
    "zlib.": "import zlib",
}
_VECTOR_BITS = {"scalar": 1, "avx2": 256, "avx512": 512}
_WIDTH = 116
_CACHES_ON = '\nos.environ.update(TORCHINDUCTOR_FX_GRAPH_CACHE="1", TORCHINDUCTOR_AUTOGRAD_CACHE="1")\n'
_MODULE_STATE = "{name: value.clone() for name, value in module.state_dict().items()}"
# For the aspects that `assert_close` does not see: what `run` returns, and the templates that it needs.
_FACTS = {
    Aspect.STRUCTURE: ("structure(outputs)", ("structure",)),
    Aspect.STRIDES: ("[t.stride() for t in tensors((outputs, arguments))]", ("tensors",)),
    Aspect.REQUIRES_GRAD: ("[t.requires_grad for t in tensors((outputs, arguments))]", ("tensors",)),
    Aspect.ALIASING: ("aliases(tensors((arguments, outputs)))", ("tensors", "aliasing")),
}


def fill_template(name: str, **parts: str) -> str:
    text = Template(Path(__file__).with_name("templates").joinpath(name).read_text()).substitute(parts)
    return re.sub(r"\n{4,}", "\n\n\n", text).strip() + "\n"


def script_of(editable: EditableProgram, request: WriteScript) -> str:
    editable, kind = editable.on(request.device or editable.device).tidied(), request.finding.kind
    config = {compiler.owner_of(name): value for name, value in editable.config.items() if name not in CACHES}
    options = {name: value for (part, name), value in config.items() if part == "inductor"}
    options |= {"cpp.simdlen": _VECTOR_BITS[request.isa]} if request.isa in _VECTOR_BITS else {}
    aspect = request.finding.aspect if kind == Kind.MISMATCH and not editable.raises else None
    # PyTorch alone has one way to give both sides the same draws.
    seeds = aspect not in (None, Aspect.DISTRIBUTION) and _draws_randomly(editable)
    options |= {"fallback_random": True} if seeds else {}
    keywords = {"dynamic": editable.dynamic} | ({"options": options} if options else {})
    # Without it, Dynamo would run in eager what it cannot trace, and what has a size that depends on data.
    keywords |= {"fullgraph": True} if editable.fullgraph else {}
    others = {key: value for key, value in config.items() if key[0] != "inductor"}
    settings = [f"torch._{part}.config.{name} = {to_source(value)}" for (part, name), value in others.items()]
    settings += ["torch._dynamo.config.error_on_recompile = True"] * (kind == Kind.RECOMPILES)
    settings += ["torch.set_grad_enabled(False)"] * (not editable.grad_enabled and bool(options or editable.head()))
    check = "raises" if editable.raises else "differs" if kind == Kind.MISMATCH else "fails"
    result, helpers = _result_to_compare(editable, request.finding), ("tensors",) * (aspect is Aspect.DISTRIBUTION)
    if aspect in _FACTS:
        check, (result, helpers) = "unequal", _FACTS[aspect]
    if isinstance(editable, SteppedProgram) and kind == Kind.MISMATCH:
        check, result, helpers = "unequal", "outputs", ()
    check = "distribution" if aspect is Aspect.DISTRIBUTION else check
    seeding = f"    torch.manual_seed({editable.seed})\n" * seeds
    if result == _MODULE_STATE:
        seeding += "    module.load_state_dict(initial_state)\n"
        settings.append(f"initial_state = {_MODULE_STATE}")
    *earlier, failing = _order_of_calls(editable, request.finding)
    body = fill_template(
        "script.txt",
        preamble=editable.head(),
        program=editable.source("program"),
        inputs=_inputs_function(editable),
        helpers="\n\n".join(fill_template(f"{name}.txt") for name in helpers),
        seeding=seeding,
        backward=_indent(fill_template("backward.txt", seed=str(editable.seed))) if editable.backward else "",
        result=result,
        settings="".join(f"{line}\n" for line in settings),
        keywords=_keywords(keywords),
        check=fill_template(
            f"{check}.txt",
            first="".join(f"run(compiled, {at})\n" for at in earlier),
            call=str(failing),
            tolerances=_tolerances(editable, request.finding),
            what=f"the results differ in {aspect and aspect.value}",
            error=editable.raises,
        ),
    )
    variables = f'\nos.environ.setdefault("CXX", {to_source(request.compiler)})\n' if request.compiler else ""
    variables += _CACHES_ON * bool(CACHES.keys() & editable.config.keys())
    return _comment(request.remarks) + _imports(variables + body, variables) + "\n\n" + body


def case_of(editable: EditableProgram, name: str, remarks: Sequence[str]) -> str:
    editable = editable.tidied()
    keywords: dict[str, Any] = {"sizes": tuple(range(len(editable.calls)))}
    keywords |= {"dynamic": editable.dynamic} if not editable.dynamic else {}
    keywords |= {"fullgraph": False} if not editable.fullgraph else {}
    keywords |= {"backward": True} if editable.backward else {}
    keywords |= {"config": dict(editable.config)} if editable.config else {}
    body = fill_template(
        "case.txt",
        head=editable.head(),
        inputs=_inputs_function(editable),
        keywords=_keywords(keywords),
        program=editable.source(name),
    )
    return f"{_comment(remarks)}{_imports(body)}\nfrom assay import case\n\n\n{body}"


def _order_of_calls(editable: EditableProgram, finding: Finding) -> list[int]:
    """It ends with the one that fails. assay compiles for all calls before it compares one, and a fault may need that.

    A later call's graph may take an earlier call, and what Dynamo drew from `random` goes stale only when it is reused.
    """
    calls = list(range(len(editable.calls)))
    failing = Clue.of(finding).call if finding.size.startswith("call") else calls[-1]
    needs_warm_up = failing < calls[-1] or any(each.name == "random" for each in editable.definitions)
    return [*calls, min(failing, calls[-1])] if needs_warm_up else calls


def _result_to_compare(editable: EditableProgram, finding: Finding) -> str:
    """A variable of `run` in templates/script.txt."""
    if finding.subject.startswith("gradient"):
        return "gradients" if editable.backward else "outputs"
    if not finding.subject.endswith("after the call"):
        return "outputs"
    # A module that could not be traced stands in the preamble under that name.
    is_modules = not finding.subject.startswith("input") and any("module(" in each.line for each in editable.statements)
    return _MODULE_STATE if is_modules else "arguments"


def _draws_randomly(editable: EditableProgram) -> bool:
    program = editable.program()
    seed_generators(program.seed)
    before = Generators.now("cpu")
    with contextlib.suppress(Exception):
        take_snapshot(program, program.calls[-1], seeded=False)
    return "torch" in Generators.now("cpu").moved(before)


def _tolerances(editable: EditableProgram, finding: Finding) -> str:
    """`assert_close` takes both or neither, so the other is that of float32."""
    rtol, atol = editable.rtol, editable.atol
    if rtol is not None or atol is not None:
        return f", rtol={1.3e-6 if rtol is None else rtol}, atol={1e-5 if atol is None else atol}"
    if not (elements := finding.mismatch) or not elements.rtol:
        return ""
    # Its own tolerances would hide a fault in small values, or in the later digits of a float64.
    worst = elements.worst[0]
    apart = abs(complex(worst.actual) - complex(worst.expected))
    is_hidden = math.isfinite(apart) and apart <= 1e-5 + max(elements.rtol, 1e-7) * abs(complex(worst.expected))
    return f", rtol={elements.rtol}, atol={min(elements.atol, apart / 4):.1g}" if is_hidden else ""


def _inputs_function(editable: EditableProgram) -> str:
    blocks = [
        "".join(map(_wrapped, inputs_to_source(call))) + f"return {to_source(tuple(call), _as_names)}\n"
        for call in editable.calls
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
    return ", ".join(f"{name}={to_source(value)}" for name, value in keywords.items())


def _imports(body: str, before_torch: str = "") -> str:
    standard = "".join(f"{line}\n" for use, line in _IMPORTS.items() if re.search(rf"(?<![\w.]){re.escape(use)}", body))
    functional = "import torch.nn.functional as F\n" * bool(re.search(r"\bF\.", body))
    return f"{standard}{before_torch}{chr(10) * bool(standard)}import torch\n{functional}"


def _comment(remarks: Sequence[str]) -> str:
    return "".join(f"# {line}".rstrip() + "\n" for remark in remarks for line in remark.splitlines() or [""]) + "\n"


def _indent(text: str) -> str:
    return textwrap.indent(text, "    ")
