"""A program that calls one compiled function several times, and edits Python state between the calls."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, partial

from assay.reduce.editable import EditableProgram, function_source
from assay.reduce.statement import Statement, needed

_SHOW = "@torch.compiler.disable\ndef show(*values):\n    return repr(values)"
_NUMBERS = ("int", "float", "bool")
_USUAL_TYPES = (*_NUMBERS, "str", "list", "tuple", "dict", "Tensor")
# A template holds these around what it is about.
_USUAL_OPERATIONS = {"", "try", "type", "getitem", "list"}


class Reach(Enum):
    """How the compiled function gets at the state."""

    ARGUMENT = "argument"
    CLOSURE = "nonlocal"
    GLOBAL = "global"


@dataclass(frozen=True)
class SteppedProgram(EditableProgram):
    """Its statements are the function `step`, which an uncompiled driver calls.

    The driver makes the state, and returns as text what each step gave and left. So the program depends on nothing
    but its inputs, and a case or a script needs no way to put state back.
    """

    state: tuple[Statement, ...] = ()
    shown: tuple[str, ...] = ()
    """The names of the state whose `repr` tells its value."""
    edits: tuple[Statement, ...] = ()
    """A further step follows each."""
    reach: Reach = Reach.ARGUMENT

    def source(self, name: str) -> str:
        return function_source(name, self.calls[0], [f"return steps({', '.join(self.calls[0])})"])

    def head(self) -> str:
        return "\n\n\n".join(filter(None, [super().head(), _SHOW, self.listing()]))

    def listing(self) -> str:
        names = [each.name for each in self.state]
        parameters = [*self.calls[0], *(names if self.reach is Reach.ARGUMENT else ())]
        declaration = [f"{self.reach.value} {', '.join(names)}"] if names and self.reach is not Reach.ARGUMENT else []
        # Dynamo would run a function in eager that has nothing for a graph.
        returned = f"return {', '.join([f'{parameters[0]} + 1', *self.outputs])}"
        step = function_source("step", parameters, [*declaration, *(each.line for each in self.statements), returned])
        shown = ", ".join([f"step({', '.join(parameters)})", *self.shown])
        lines = [*(declaration if self.reach is Reach.GLOBAL else ()), *(each.line for each in self.state)]
        lines += ["random.seed(0)"] * any(each.name == "random" for each in self.definitions)
        lines += [f"\n{step}", f"seen = [show({shown})]"]
        lines += [line for edit in self.edits for line in (edit.line, f"seen.append(show({shown}))")]
        driver = function_source("steps", self.calls[0], [*lines, "return seen"])
        return f"@torch.compiler.disable(recursive=False)\n{driver}"

    def features(self) -> dict[str, str]:
        """Each operation, with the types of the state that it uses."""
        acting = (each for each in (*self.statements, *self.edits) if each.code != "pass")
        return {each.name: f"{each.operator or 'read'}({', '.join(self._types_in(each))})" for each in acting}

    def clue(self) -> str:
        """An edit that a failure needs has got past a guard, unless it only made a number symbolic.

        Otherwise Dynamo's model of something is wrong: of the first unusual type, or else of the operations.
        """
        for edit in self.edits:
            if kinds := [kind for kind in self._types_in(edit) if kind not in _NUMBERS]:
                return f"the guards of {kinds[0]} against {edit.operator or 'assignment'}"
        unusual = [kind for each in self.statements for kind in self._types_in(each) if kind not in _USUAL_TYPES]
        operations = {name for each in self.statements for name in each.operator.split(".")} - _USUAL_OPERATIONS
        subject = unusual[0] if unusual else ", ".join(sorted(operations))
        return subject and f"the model of {subject}"

    def _types_in(self, statement: Statement) -> list[str]:
        return list(dict.fromkeys(self._types[name] for name in statement.uses if name in self._types))

    @cached_property
    def _types(self) -> dict[str, str]:
        """Of each part of the state. All iterators count as one type."""
        scope = self.scope(self.calls[0])
        for each in self.state:
            exec(each.line, scope)
        kinds = {each.name: type(scope[each.name]) for each in self.state}
        return {name: "iterator" if hasattr(kind, "__next__") else kind.__name__ for name, kind in kinds.items()}

    def pruned(self) -> "SteppedProgram":
        """Any statement may act on the state, so only state and definitions go."""
        state = needed(self.state, "\n".join(each.code for each in (*self.statements, *self.edits)))
        text = "\n".join(each.code for each in (*state, *self.statements, *self.edits))
        shown = tuple(each.name for each in state if each.name in self.shown)
        return self.but(state=state, shown=shown, definitions=needed(self.definitions, text))

    def tidied(self) -> "SteppedProgram":
        return self

    def moves(self) -> Iterator[tuple[str, Callable[[], EditableProgram]]]:
        """The ways to make it smaller, the boldest first."""
        if self.edits:
            yield "one step", partial(self.but, edits=())
        for each in self.statements if len(self.statements) > 2 else ():
            text = f"{each.name} {each.code}"
            yield f"only {each.name}", partial(self._with, [*needed(self.statements, text)])
        for each in reversed(self.statements) if len(self.statements) > 1 else ():
            yield f"no {each.name}", partial(self._with, [other for other in self.statements if other is not each])
        for edit in self.edits:
            yield f"no {edit.name}", partial(self.but, edits=tuple(other for other in self.edits if other is not edit))
            idle = tuple(Statement(edit.name, "pass", True) if other is edit else other for other in self.edits)
            yield f"nothing for {edit.name}", partial(self.but, edits=idle)
        if self.dynamic:
            yield "static", partial(self.but, dynamic=None)

    def _with(self, statements: Sequence[Statement]) -> "SteppedProgram":
        names = [each.name for each in statements]
        return self.but(statements=tuple(statements), outputs=tuple(name for name in self.outputs if name in names))
