"""Helpers for the tests that hunt a fault which is planted in PyTorch."""

import ast

from runs import CASES

FAULTY = {"PYTHONPATH": str(CASES.parent / "faulty_torch")}


def statements_of(path, function="program"):
    (found,) = (node for node in ast.parse(path.read_text()).body if getattr(node, "name", "") == function)
    return [ast.unparse(statement) for statement in found.body[:-1]]
