"""The programs that `fuzz` and `reduce` work on. They are files, which the assay command knows by their names.

Eager may kill its process, so the assay command makes each of these requests in a fork.
"""

import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from assay.model.program import Call, Program
from assay.protocol.messages import CaptureCall, ProposeMoves, ShrinkStep, StoredProgram
from assay.reduce import capture, shrinking
from assay.reduce.editable import EditableProgram
from assay.reduce.features import features_of, settings_of
from assay.reduce.shrinking import Clue
from assay.reduce.simplifying import input_moves
from assay.reduce.stepped import SteppedProgram

SUFFIX = ".program"


class ProgramStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def load(self, name: str) -> EditableProgram:
        return EditableProgram.load(self._path_of(name))

    def add(self, editable: EditableProgram, name: str = "", marks: Sequence[str] = ()) -> StoredProgram:
        name = name or f"program_{uuid.uuid4().hex}"
        editable.save(self._path_of(name))
        operators = list(features_of(editable).values())
        return StoredProgram(name, operators, settings_of(editable), editable.listing(), list(marks), editable.clue())

    def capture(self, wanted: CaptureCall, cases: Path | None, program: Program, call: Call) -> None:
        """Stores copies of the call as capturedNNNN, if it is the wanted one. `cases` is the file of a case."""
        if call.size == wanted.size or (not wanted.size and call is program.calls[0]):
            for editable in capture.editable_programs_of(program, call, cases):
                config = {**editable.config, **({"cpp_wrapper": True} if wanted.cpp_wrapper else {})}
                name = f"captured{len(list(self._folder.glob('captured*'))):04}"
                editable.but(config=config).save(self._path_of(name))

    def validate(self, name: str) -> list[StoredProgram]:
        """Takes a captured program out, and stores it anew if eager accepts it."""
        editable = self.load(name)
        self._path_of(name).unlink()
        return [self.add(editable)] if editable.is_valid(defined=False) else []

    def propose(self, request: ProposeMoves) -> list[StoredProgram]:
        """The next moves that eager accepts, each with the `marks` by which to know that it was tried.

        The file NAME.move names the one at hand, in case eager dies of it.
        """
        editable = self.load(request.name)
        defined = editable.is_valid()
        of_operators = request.step == ShrinkStep.OPERATORS
        if isinstance(editable, SteppedProgram):
            moves = editable.moves() if of_operators else iter(())
        else:
            moves = (shrinking.operator_moves if of_operators else input_moves)(editable, Clue.of(request.finding))
        proposals: list[StoredProgram] = []
        seen = {*request.tried, _outline(editable)}
        for move, make in moves:
            if move in seen:
                continue
            (self._folder / f"{request.name}.move").write_text(move)
            try:
                smaller = make().pruned()
            except Exception:
                continue
            marks = [move, _outline(smaller)] if of_operators else [move]
            if smaller.statements and seen.isdisjoint(marks) and smaller.is_valid(defined):
                seen.update(marks)
                proposals.append(self.add(smaller, marks=marks))
                if len(proposals) == request.count:
                    break
        return proposals

    def _path_of(self, name: str) -> Path:
        return self._folder / f"{name}{SUFFIX}"


def _outline(editable: EditableProgram) -> str:
    """Equal for the results of two moves that come to the same."""
    return (
        f"{editable.listing()}{settings_of(editable)}{[list(map(_shape_of, call.values())) for call in editable.calls]}"
    )


def _shape_of(value: Any) -> Any:
    return (value.shape, value.dtype) if isinstance(value, torch.Tensor) else value
