"""All that a caller can see of a call, besides the values of its outputs."""

import collections
import dataclasses
import random

import pytest
import torch
from torch.testing._internal.two_tensor import TwoTensor

from assay import Aspect, Kind
from assay.compare import snapshot
from assay.compare.aliasing import Placement

Pair = collections.namedtuple("Pair", "first second")
calls_so_far = 0


@dataclasses.dataclass(slots=True)
class Box:
    count: int = 0
    rows: list = dataclasses.field(default_factory=list)


def matrix():
    return torch.arange(12.0).view(3, 4)


def aspects(result):
    return [finding.aspect for finding in result.findings]


def test_the_order_of_a_dict_is_part_of_its_state(check_against):
    table = collections.OrderedDict(a=1, b=2)
    assert check_against(lambda d: d.move_to_end("a"), lambda d: d.move_to_end("a"), table).passed
    assert aspects(check_against(lambda d: d.move_to_end("a"), lambda d: None, table)) == [Aspect.STATE]


def twice(y, second):
    return y, second(y)


@pytest.mark.parametrize(
    ("eager", "compiled", "aspect"),
    [
        (lambda x: x + 1, lambda x: (x + 1).double(), Aspect.DTYPE),
        (lambda x: x + 1, lambda x: (x + 1)[None], Aspect.SHAPE),
        (lambda x: (x + 1,), lambda x: [x + 1], Aspect.STRUCTURE),
        (lambda x: Pair(x + 1, 2), lambda x: (x + 1, 2), Aspect.STRUCTURE),
        (lambda x: {"a": 1, "b": x + 1}, lambda x: {"b": x + 1, "a": 1}, Aspect.STRUCTURE),
        (lambda x: (x + 1, 2), lambda x: (x + 1, 2, 3), Aspect.STRUCTURE),
        (lambda x: (x + 1, 2), lambda x: (x + 1, 2.0), Aspect.STRUCTURE),
        (lambda x: Box(1, [x + 1]), lambda x: Box(1, [x + 2]), Aspect.VALUES),
        (lambda x: x.t() + 1, lambda x: (x.t() + 1).contiguous(), Aspect.STRIDES),
        (lambda x: x.sum().expand(3), lambda x: x.sum().repeat(3), Aspect.STRIDES),
        (torch.clone, lambda x: x, Aspect.ALIASING),
        (torch.clone, lambda x: x.view_as(x), Aspect.ALIASING),
        (lambda x: x, lambda x: x.view_as(x), Aspect.ALIASING),
        (lambda x: x[1], lambda x: x[1].clone(), Aspect.ALIASING),
        (lambda x: twice(x + 1, torch.clone), lambda x: twice(x + 1, lambda y: y), Aspect.ALIASING),
        (lambda x: twice(x + 1, lambda y: y[2]), lambda x: twice(x + 1, lambda y: y[2].clone()), Aspect.ALIASING),
        (lambda x: twice([1], list), lambda x: twice([1], lambda y: y), Aspect.ALIASING),
        (lambda x: (x + 1).requires_grad_(), lambda x: x + 1, Aspect.REQUIRES_GRAD),
        (lambda x: x.add_(1) * 1, lambda x: x + 1, Aspect.STATE),
        (lambda x: x + 1, lambda x: x.add_(1) * 1, Aspect.STATE),
        (lambda x: setattr(x, "seen", 1), lambda x: None, Aspect.STATE),
        (lambda x: x.unsqueeze_(0).sum(), torch.sum, Aspect.STATE),
    ],
)
def test_each_difference_has_its_aspect(check_against, eager, compiled, aspect):
    assert set(aspects(check_against(eager, compiled, matrix()))) == {aspect}
    assert check_against(eager, eager, matrix()).passed


def test_strides_behind_a_write_through_a_view_are_unchecked(check_against):
    def eager(x):
        return x.t().add_(1) * 2, matrix().t() * 2

    result = check_against(eager, lambda x: tuple(each.contiguous() for each in eager(x)), matrix())
    assert [finding.subject for finding in result.findings] == ["output 1"]
    assert [item.what for item in result.unchecked] == ["the strides of output 0"]


def test_what_no_caller_can_see_is_no_difference(check_against):
    assert check_against(lambda x: x[:1] + 1, lambda x: (x[0] + 1).as_strided((1, 4), (77, 1)), matrix()).passed

    def apart(x):
        return tuple((x + 1)[:, at] for at in (0, 1))

    assert check_against(apart, lambda x: (x + 1).unbind(1)[:2], matrix()).passed


@pytest.mark.parametrize(
    ("change", "subject"),
    [
        (lambda box, table, rows: setattr(box, "count", box.count + 1), "input 0.count after the call"),
        (lambda box, table, rows: box.rows.append(torch.ones(2)), "input 0.rows[0] after the call"),
        (lambda box, table, rows: table.update(seen=2), "input 1['seen'] after the call"),
        (lambda box, table, rows: rows.pop(), "input 2[1] after the call"),
    ],
)
def test_python_arguments_are_compared_and_put_back(check_against, change, subject):
    arguments = Box(), {"seen": 1}, [1, 2]
    (finding,) = check_against(lambda *args: [change(*args), 0][1], lambda *args: 0, *arguments).findings
    assert (finding.aspect, finding.subject) == (Aspect.STATE, subject)
    assert check_against(change, change, *arguments).passed
    assert arguments == (Box(), {"seen": 1}, [1, 2])


def test_what_a_subject_closes_over_is_the_same_for_each_run(check_against):
    total, steps, dice, generator = torch.zeros(4), 0, random.Random(1), torch.Generator()

    class Tally:
        calls = 0

    def step(x, by=1):
        global calls_so_far
        nonlocal steps
        steps, calls_so_far, Tally.calls = steps + 1, calls_so_far + 1, Tally.calls + by
        return total.add_(x[0]) * steps * calls_so_far * dice.random() + torch.rand(4, generator=generator)

    assert check_against(step, step, matrix()).passed
    assert (total.tolist(), steps, calls_so_far, Tally.calls) == ([0] * 4, 0, 0, 0)
    assert [each.subject for each in check_against(step, lambda x: step(x, 2), matrix()).findings] == [
        "Tally.calls after the call"
    ]


class Counting(torch.nn.Linear):
    def __init__(self):
        super().__init__(4, 2)
        self.register_buffer("seen", torch.zeros(()))
        self.steps = 0

    def forward(self, x, also=None):
        self.seen += 1
        self.steps += 1
        result = super().forward(x).detach()
        if also:
            also(self)
        return result


@pytest.mark.parametrize(
    ("also", "subject"),
    [
        (lambda module: module.weight.data.mul_(2), "parameter weight after the call"),
        (lambda module: module.seen.add_(1), "buffer seen after the call"),
        (lambda module: setattr(module, "steps", 7), "self.steps after the call"),
        (lambda module: module.eval(), "self.training after the call"),
        (lambda module: module.bias.sum().backward(), "self.bias.grad after the call"),
    ],
)
def test_a_modules_state_is_compared_and_put_back(check_against, also, subject):
    module = Counting()
    (finding,) = check_against(module, lambda x: module(x, also), matrix()).findings
    assert (finding.aspect, finding.subject) == (Aspect.STATE, subject)
    assert check_against(module, module, matrix()).passed
    assert (module.steps, module.training, module.bias.grad, float(module.seen)) == (0, True, None, 0)


@pytest.mark.parametrize(
    "make",
    [
        lambda: TwoTensor(matrix(), matrix() + 1),
        lambda: torch.nested.nested_tensor([matrix(), matrix()[:2]], layout=torch.jagged),
        lambda: torch.nested.nested_tensor([matrix(), matrix()[:2]]),
        lambda: matrix().to_sparse(),
    ],
)
def test_other_kinds_of_tensor(check_against, make):
    assert check_against(lambda x: x * 2, lambda x: x + x, make()).passed
    assert set(aspects(check_against(lambda x: x * 2, lambda x: x * 3, make()))) == {Aspect.VALUES}


def test_a_result_that_the_call_stores_is_no_source_of_gradients(check_against):
    kept = []

    def eager(x):
        kept.append(x.sin())
        return kept[0] * 2

    def compiled(x):
        kept.append(x.sin())
        return x.sin() * 2

    assert check_against(eager, compiled, matrix().requires_grad_(), backward=True).passed


def test_a_subclass_must_keep_its_type(check_against):
    assert Aspect.STRUCTURE in aspects(check_against(lambda x: x * 2, lambda x: x.a * 2, TwoTensor(matrix(), matrix())))


def test_an_output_that_cannot_be_read_is_unchecked(check_against):
    result = check_against(lambda x: (x + 1, object()), lambda x: (x + 1, object()), matrix())
    assert (result.passed, [item.what for item in result.unchecked]) == (True, ["output 1"])


def test_assays_own_lack_of_memory_is_no_crash(check_against, monkeypatch):
    real, calls = snapshot.snapshot_of, []

    def greedy(*args, **kwargs):
        calls.append(1)
        return torch.empty(2**60, dtype=torch.uint8) if len(calls) > 1 else real(*args, **kwargs)

    monkeypatch.setattr(snapshot, "snapshot_of", greedy)
    (finding,) = check_against(torch.sin, torch.sin, matrix()).findings
    assert (finding.kind, finding.message.startswith("assay itself ran out of memory")) == (Kind.CASE_ERROR, True)


@pytest.mark.parametrize(
    ("strides", "is_padding"),
    [
        ((512 * 50264, 50264, 1), True),
        ((512 * 50258, 50258, 1), False),
        ((1, 8, 4096), False),
        ((2**26, 2**17, 1), False),
    ],
)
def test_only_rows_that_are_rounded_up_count_as_padded(strides, is_padding):
    dense = Placement(0, 0, (8, 512, 50257), (512 * 50257, 50257, 1), 2)
    assert Placement(1, 0, dense.shape, strides, 2).pads(dense) == is_padding
