"""The script that `reduce` writes shows each aspect of a mismatch with PyTorch alone."""

import dataclasses

import pytest
import torch

from assay import Aspect
from assay.protocol.messages import WriteScript
from assay.reduce.editable import EditableProgram
from assay.reduce.statement import Statement
from assay.reduce.writing import script_of


@pytest.mark.parametrize(
    ("aspect", "right", "wrong"),
    [
        (Aspect.VALUES, "x0 * 1e-7", "x0 * -1e-7"),
        (Aspect.VALUES, "F.dropout(x0, 0.5)", "F.dropout(x0, 0.5) * 2"),
        (Aspect.DTYPE, "x0 + 1", "x0.double() + 1"),
        (Aspect.STRUCTURE, "(x0 + 1, x0 + 2)", "[x0 + 1, x0 + 2]"),
        (Aspect.STRIDES, "x0.t() + 1", "x0.t().contiguous() + 1"),
        (Aspect.ALIASING, "x0.clone()", "x0.view_as(x0)"),
        (Aspect.ALIASING, "x0", "x0.view_as(x0)"),
        (Aspect.REQUIRES_GRAD, "(x0 + 1).requires_grad_()", "x0 + 1"),
        (Aspect.STATE, "x0.add_(1).clone()", "x0 + 1"),
        (Aspect.DISTRIBUTION, "torch.rand_like(x0)", "torch.rand_like(x0) ** 2"),
    ],
)
def test_the_script_fails_with_the_fault_and_passes_without(check_against, monkeypatch, aspect, right, wrong):
    values = torch.linspace(1, 2, 60).view(6, 10)
    editables = [EditableProgram((Statement("v0", text),), ("v0",), ({"x0": values},), 0) for text in (right, wrong)]
    eager, faulty = (editable.program().subject for editable in editables)
    finding = dataclasses.replace(check_against(eager, faulty, values).findings[0], aspect=aspect)
    blank = {field.name: "" for field in dataclasses.fields(WriteScript)}
    script = script_of(editables[0], WriteScript(**blank | {"finding": finding, "remarks": []}))
    assert "assay" not in script
    monkeypatch.setattr(torch, "set_num_threads", lambda _: None)

    def run_with(compiled):
        monkeypatch.setattr(torch, "compile", lambda *_, **__: compiled)
        with torch.enable_grad():
            exec(script, {})

    run_with(eager)
    with pytest.raises(AssertionError):
        run_with(faulty)
