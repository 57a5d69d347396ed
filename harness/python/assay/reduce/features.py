"""The words by which programs are told apart: each operator, with the kinds of its operands."""

from typing import Any

import torch

from assay.inputs.copies import tensors_in
from assay.reduce.editable import EditableProgram, Values
from assay.reduce.statement import Statement
from assay.reduce.stepped import SteppedProgram


def feature_of(statement: Statement, values: Values) -> str:
    """ "amin(int8)". It is empty for what is no operator: arithmetic on sizes, or an item of a tuple."""
    operands = [values[name] for name in statement.uses if name in values]
    gives_tensors = statement.is_write or statement.name not in values or tensors_in(values[statement.name])
    if not gives_tensors or (statement.operator == "getitem" and operands and isinstance(operands[0], tuple | list)):
        return ""
    return f"{statement.operator}({', '.join(dict.fromkeys(map(_kind_of, tensors_in(operands))))})"


def features_of(editable: EditableProgram) -> dict[str, str]:
    """By the name of each statement that is an operator."""
    if isinstance(editable, SteppedProgram):
        return editable.features()
    values = editable.trace(editable.calls[0])
    found = {statement.name: feature_of(statement, values) for statement in editable.statements}
    return {name: feature for name, feature in found.items() if feature}


def settings_of(editable: EditableProgram) -> list[str]:
    settings = [f"{name}={value}" for name, value in editable.config.items()]
    return [*settings, *["backward"] * editable.backward, f"dynamic={editable.dynamic}"]


def _kind_of(tensor: Any) -> str:
    """Dtypes that Inductor treats alike count as one."""
    dtype: torch.dtype = tensor.dtype
    if dtype == torch.bool:
        return "bool"
    if dtype.is_complex:
        return "complex"
    if dtype.is_floating_point:
        return "float" if dtype.itemsize > 2 else "half"
    return "int" if dtype.itemsize > 2 else "narrow int"
