"""What the fuzzer draws, and how such a program is stored, shrunk and written out."""

import dataclasses
import random
import re
from pathlib import Path

import pytest
import torch

from assay import Aspect, Kind
from assay.fuzz import python_state
from assay.fuzz.families import draw_program
from assay.fuzz.grammar import read_grammar
from assay.model.result import Finding
from assay.protocol.messages import DrawPrograms, Family, ProposeMoves, ShrinkStep, WriteScript
from assay.reduce.editable import EditableProgram
from assay.reduce.statement import Statement
from assay.reduce.stepped import Reach, SteppedProgram
from assay.reduce.store import ProgramStore
from assay.reduce.writing import case_of, script_of

PARENTS = [str(Path(__file__).parents[2] / "cases" / "findings.py")]
WRONG = Finding(Kind.MISMATCH, "differs", "call 0", aspect=Aspect.VALUES)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("family", Family)
def test_a_program_depends_on_its_number_alone_and_its_case_runs_in_eager(family, tmp_path):
    store, request = ProgramStore(tmp_path), DrawPrograms(5, [], [family], PARENTS)
    numbers = range(2 if family is Family.MUTANTS else 8)
    drawn = [draw_program(request, number, store) for number in numbers]
    assert len({each.program.source for each in drawn}) > len(drawn) // 2
    assert draw_program(request, 1, store) == drawn[1]
    for each in drawn:
        editable, scope = store.load(each.program.name), {}
        assert editable.is_valid(), each.program.source
        exec(case_of(editable, "found", []), scope)
        scope["found"](*scope["inputs"](0))


@pytest.mark.parametrize("name", ["operators", "aliasing", "indexing", "python", "sequences", "patterns", "training"])
def test_each_template_gives_python(name):
    grammar, rng = read_grammar(name), random.Random(0)
    made = [templates for title, templates in grammar.lists.items() if not title.startswith("$")]
    for template in (template for templates in (*grammar.groups, *made) for template in templates):
        for _ in range(12):
            code = grammar.fill(template, rng, lambda hole: f"{hole}_", {"x": "x"})
            compile(code.replace("`", ""), template, "exec")


def test_inputs_that_share_memory_keep_a_common_base_in_the_store_and_in_the_script(tmp_path):
    base = torch.arange(6.0)
    call = {"x0": base[1:], "x1": base[:-1], "x2": torch.ones(5)}
    editable = EditableProgram((Statement("v0", "x0 + x1 + x2 + x3"),), ("v0",), (call | {"x3": call["x0"]},), 0)
    store, scope = ProgramStore(tmp_path), {}
    loaded = store.load(store.add(editable).name)
    exec(case_of(loaded, "found", []), scope)
    for x0, x1, x2, x3 in (loaded.calls[0].values(), scope["inputs"](0)):
        assert x0._base is x1._base is not None
        assert x2._base is not x0._base
        assert x3 is x0


def stepped(reach):
    return SteppedProgram(
        statements=(Statement("v0", "s0.pop()"), Statement("v1", "s1 += 1", is_write=True), Statement("v2", "s1 * 2")),
        outputs=("v0", "v2"),
        calls=({"x0": torch.ones(1)},),
        seed=0,
        dynamic=None,
        fullgraph=False,
        state=(Statement("s0", "[1, 2]"), Statement("s1", "4")),
        shown=("s0",),
        edits=(Statement("e0", "s0.append(7)", is_write=True),),
        reach=reach,
    )


def test_a_failure_points_at_inputs_that_overlap_or_at_an_operator_that_sees_storage():
    def clue(code, *calls):
        return EditableProgram((Statement("v0", code),), ("v0",), calls, 0).clue()

    base = torch.ones(4)
    apart, shared = {"x0": base, "x1": base + 1}, {"x0": base, "x1": base[:]}
    assert clue("x0 + x1", apart) == ""
    assert clue("x0 + x1", shared) == "inputs that share memory"
    assert clue("x0 + x1", apart, shared) == "the guards on inputs that share memory"
    assert clue("x0.as_strided((2,), (2,)) + 1", apart) == "the storage that as_strided sees"


@pytest.mark.parametrize("loop", ["for item in s0: s0.append(1)", "try:\n while s0: pass\nexcept Exception: pass"])
def test_a_statement_that_does_not_end_is_refused(loop):
    with pytest.raises(RuntimeError):
        python_state._run(stepped(Reach.ARGUMENT).but(statements=(Statement("v0", loop, True),)))


def test_a_failure_points_at_a_guard_a_type_or_a_function():
    program = stepped(Reach.ARGUMENT)
    assert program.clue() == "the guards of list against append"
    assert program.but(edits=(Statement("e0", "s1 += 1", is_write=True),)).clue() == "the model of add_, mul, pop"
    state = (Statement("s0", "bytearray(2)"), Statement("s1", "4"))
    assert program.but(edits=(), state=state).clue() == "the model of bytearray"


@pytest.mark.parametrize("reach", Reach)
def test_only_the_step_is_compiled_and_it_meets_the_edited_state(reach):
    runs = []

    def backend(graph, _inputs):
        return lambda *inputs: runs.append(graph) or graph(*inputs)

    subject = stepped(reach).program().subject
    second = 10 if reach is Reach.ARGUMENT else 12
    expected = ["((tensor([2.]), 2, 10), [1])", f"((tensor([2.]), 7, {second}), [1])"]
    assert subject(torch.ones(1)) == torch.compile(subject, backend=backend)(torch.ones(1)) == expected
    assert len(runs) == 2


@torch.enable_grad()  # The script turns gradients off for its whole process.
def test_a_stepped_program_shrinks_with_its_state_and_its_script_shows_a_stale_step(tmp_path, monkeypatch):
    store = ProgramStore(tmp_path)
    name = store.add(stepped(Reach.CLOSURE)).name
    smaller = store.propose(ProposeMoves(name, ShrinkStep.OPERATORS, WRONG, [], 99))
    assert ["pop(list)", "append(list)"] in [each.operators for each in smaller]
    assert all(("s1 = 4" in each.source) == any("(int)" in name for name in each.operators) for each in smaller)

    blank = {field.name: "" for field in dataclasses.fields(WriteScript)}
    script = script_of(store.load(name), WriteScript(**blank | {"finding": WRONG, "remarks": []}))
    monkeypatch.setattr(torch, "set_num_threads", lambda _: None)
    monkeypatch.setattr(torch, "compile", lambda function, **_: function)
    exec(script, {})
    monkeypatch.setattr(torch, "compile", lambda function, **_: lambda x: [function(x)[0]] * 2)
    with pytest.raises(AssertionError):
        exec(script, {})


def test_calls_that_do_not_bear_on_a_failure_go_first(tmp_path):
    calls = tuple({"x0": torch.ones(size)} for size in (1, 2, 3, 4))
    store = ProgramStore(tmp_path)
    name = store.add(EditableProgram((Statement("v0", "x0 + 1"),), ("v0",), calls, 0)).name
    smaller = store.propose(ProposeMoves(name, ShrinkStep.OPERATORS, dataclasses.replace(WRONG, size="call 2"), [], 3))
    assert [[len(call["x0"]) for call in store.load(each.name).calls] for each in smaller] == [[3], [1, 3], [1, 2, 3]]


@pytest.mark.parametrize(("failing", "order"), [("call 1", ["0", "1"]), ("call 0", ["0", "1", "0"])])
def test_a_script_compiles_for_every_call_before_it_checks_the_failing_one(failing, order):
    calls = tuple({"x0": torch.ones(size)} for size in (2, 3))
    blank = {field.name: "" for field in dataclasses.fields(WriteScript)}
    request = WriteScript(**blank | {"finding": dataclasses.replace(WRONG, size=failing), "remarks": []})
    script = script_of(EditableProgram((Statement("v0", "x0 + 1"),), ("v0",), calls, 0), request)
    assert re.findall(r"run\(compiled, (\d)", script) == order and "fullgraph=True" in script
