"""Checks inside a program. Most faults are planted in a backend, so that no kernel is built."""

import copy
import dataclasses
import logging.handlers
import queue
import random
import subprocess
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from torch._dynamo.backends.common import aot_autograd
from torch.utils.checkpoint import checkpoint

from assay.model.result import Aspect, Compared, Finding, Kind, Note, Unchecked
from assay.protocol import messages
from assay.shadow import calls
from assay.shadow.sampling import Sampler, Signature
from assay.shadow.session import Shadow
from assay.sources.saved_call import SavedCallTest


class Heard:
    def __init__(self, folder):
        self.folder = str(folder)
        self.events = defaultdict(list)

    def send(self, test, event):
        self.events[test.removeprefix("test_shadow.")].append(event)

    def of(self, kind):
        return [event for events in self.events.values() for event in events if isinstance(event, kind)]

    @property
    def outcome(self):
        """The calls compared, what differs, and why anything was left out."""
        differing = [(each.aspect, each.subject) for each in self.of(Finding)]
        return len(self.of(Compared)), differing, [each.why for each in self.of(Unchecked)]


@pytest.fixture
def heard(tmp_path_factory, monkeypatch):
    monkeypatch.setattr("assay.shadow.sampling._FREE_SECONDS", 1e9)
    torch._dynamo.reset()
    shadow = Shadow(messages.ShadowSettings(), inbox := Heard(tmp_path_factory.mktemp("inbox")))
    shadow.install()
    yield inbox
    shadow.uninstall()
    torch._dynamo.reset()


@pytest.fixture(params=["fork", "in place"])
def either_way(request, monkeypatch):
    """The second is how a GPU's calls are checked."""
    if request.param == "in place":
        monkeypatch.setattr(calls, "can_fork", lambda reference: False)
    return request.param


def off_by_one(graph, _inputs):
    return lambda *values: [output + 1 for output in graph(*values)]


def _doubled(graph, _inputs):
    return lambda *values: [None if output is None else output * 2 for output in graph(*values)]


def wrong_backward(graph, inputs):
    return aot_autograd(fw_compiler=lambda forward, _: forward, bw_compiler=_doubled)(graph, inputs)


def plain(function):
    return torch.compile(function, backend="eager")


def test_a_wrong_result_is_found_and_the_program_still_gets_it(heard, either_way):
    x = torch.zeros(3)
    assert torch.compile(torch.sin, backend=off_by_one)(x).tolist() == [1, 1, 1]
    assert heard.outcome == (1, [(Aspect.VALUES, "output")], [])
    (subject,) = heard.of(messages.Subject)
    assert list(heard.events) == ["sin.off_by_one"] and subject.backend == "off_by_one"
    assert "backend=off_by_one)(x)" in Path(subject.file).read_text().splitlines()[subject.line - 1]


def test_each_way_to_compile_is_seen_once(heard):
    @torch.compile(backend="eager")
    def inner(x):
        return x + 1

    def outer(x):
        print(end="")
        return inner(x) * 2

    x, in_place = torch.ones(2), torch.nn.Tanh()
    in_place.compile(backend="eager")
    in_place(x)
    copy.deepcopy(plain(torch.nn.Linear(2, 2)))(x)
    plain(outer)(x)
    torch.cond(x.sum() > 0, torch.sin, torch.cos, (x,))
    assert list(heard.events) == ["Tanh.eager", "Linear.eager", "outer.eager"]
    assert heard.outcome == (3, [], [])


def _train(backend):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(4, 6), torch.nn.BatchNorm1d(6), torch.nn.Dropout(0.3))
    before, optimiser = torch.nn.Linear(4, 4), torch.optim.SGD(model.parameters(), lr=0.1)
    fired = []
    model[0].weight.register_hook(lambda gradient: fired.append(1) or gradient * 3)
    compiled = torch.compile(model, backend=backend)
    for _ in range(2):
        with torch.autocast("cpu", torch.bfloat16):
            loss = compiled(before(torch.randn(8, 4))).square().sum()
        loss.backward()
        optimiser.step()
    return [*model.state_dict().values(), before.weight.grad, torch.rand(1), torch.tensor(len(fired))]


@pytest.fixture(scope="module")
def trained_alone():
    return _train("aot_eager")


def test_training_raises_no_alarm_and_ends_with_the_same_bits(trained_alone, heard, either_way):
    assert all(map(torch.equal, _train("aot_eager"), trained_alone))
    assert heard.outcome == (2, [], [])


def test_a_wrong_gradient_is_found_in_the_programs_own_backward_pass(heard, either_way):
    layer = torch.nn.Linear(3, 2, bias=False)
    output = torch.compile(layer, backend=wrong_backward)(torch.randn(4, 3))
    assert heard.outcome == (1, [], [])
    output.sum().backward()
    assert heard.outcome == (1, [(Aspect.VALUES, "gradient of parameter weight")], [])


def test_gradients_go_through_graph_breaks_and_results_left_in_attributes(heard, either_way):
    class Routed(torch.nn.Linear):
        def forward(self, x):
            scores = super().forward(x).tanh()
            self.balance = scores.mean(0).square().sum()
            print(end="")
            return scores, scores.exp().sum()

    layer = Routed(3, 3)
    scores, loss = torch.compile(layer, backend="aot_eager")(torch.randn(5, 3) @ layer.weight)
    torch.autograd.grad(loss + scores[0, 1] + layer.balance, layer.bias)
    assert heard.outcome == (1, [], [])
    assert any("gradients were compared" in note.text for note in heard.of(Note))


@pytest.mark.parametrize("reentrant", [False, True])
def test_a_compiled_block_may_be_inside_a_checkpoint(heard, either_way, reentrant):
    block = torch.compile(
        torch.nn.Sequential(torch.nn.Linear(3, 2, bias=False), torch.nn.Tanh()), backend=wrong_backward
    )
    checkpoint(block, torch.randn(4, 3, requires_grad=True), use_reentrant=reentrant).sum().backward()
    _, differing, unchecked = heard.outcome
    assert sorted(subject for _, subject in differing) == ["gradient of input 0", "gradient of parameter 0.weight"]
    assert not unchecked


def test_a_lazy_module_is_compared_from_its_second_call_and_a_dataclass_whole(heard, either_way):
    layer, result = (
        torch.nn.LazyLinear(2),
        dataclasses.make_dataclass("Result", ["y"], namespace={"__module__": __name__}),
    )
    compiled = plain(lambda x: result(layer(x)))
    for _ in range(2):
        compiled(torch.ones(3))
    assert heard.outcome == (1, [], ["it has a lazy module that has not been called yet"])


def test_eagers_side_effects_do_not_reach_the_program(heard, either_way, tmp_path, capfd):
    logger = logging.Logger("program")
    logger.addHandler(logged := logging.handlers.BufferingHandler(9))
    journal, total, shared = [], torch.zeros(2), torch.zeros(2).share_memory_()

    def step(x):
        journal.append(random.random())
        total.add_(x)
        shared.add_(x)
        print("said")
        logger.warning("logged")
        with open(tmp_path / "log", "a") as stream:
            stream.write("line\n")
        torch.save(total * 0, tmp_path / "saved.pt")
        return total * 2

    random.seed(1)
    plain(step)(torch.ones(2))
    assert heard.outcome == (1, [], [])
    assert journal == [random.Random(1).random()] and total.tolist() == shared.tolist() == [1, 1]
    assert (capfd.readouterr().out, (tmp_path / "log").read_text(), len(logged.buffer)) == ("said\n", "line\n", 1)


def test_a_file_that_the_program_has_open_is_used_once(heard, either_way, tmp_path):
    (tmp_path / "in").write_text("1\n2\n3\n")
    with open(tmp_path / "in", "rb", buffering=0) as numbers, open(tmp_path / "out", "wb", buffering=0) as log:

        def step(x):
            log.write(b"step")
            return x * int(numbers.readline())

        assert plain(step)(torch.ones(1)).item() == 1
        assert numbers.readline() == b"2\n"
    assert (tmp_path / "out").read_text() == "step"
    left_out = (0, [], ["it uses a file or socket that the program has open"])
    assert heard.outcome == ((1, [], []) if either_way == "fork" else left_out)


def test_other_strides_in_every_call_hide_neither_a_later_value_nor_a_gradient(heard):
    def by_columns(tensor):
        return tensor.t().contiguous().t()

    def wrong_when_large(graph, _inputs):
        return lambda *values: [by_columns(output + (len(output) > 6)) for output in graph(*values)]

    def wrong_gradients(graph, inputs):
        compiled = wrong_backward(graph, inputs)
        return lambda *values: [by_columns(output) for output in compiled(*values)]

    compiled = torch.compile(lambda x: x.sin(), backend=wrong_when_large, dynamic=True)
    for rows in range(3, 8):
        compiled(torch.ones(rows, 2))
    assert [aspect for aspect, _ in heard.outcome[1]] == [Aspect.STRIDES, Aspect.VALUES]
    torch.compile(lambda x: x.cos(), backend=wrong_gradients)(torch.ones(3, 2, requires_grad=True)).sum().backward()
    assert heard.outcome[1][2:] == [(Aspect.STRIDES, "output"), (Aspect.VALUES, "gradient of input 0")]


def test_an_iterator_of_the_programs_advances_once(heard, either_way):
    scales = (scale for scale in range(1, 9))
    assert plain(lambda x: x * next(scales))(torch.ones(1)).item() == 1 and next(scales) == 2
    assert heard.outcome == (
        (1, [], []) if either_way == "fork" else (0, [], ["it uses an iterator or a queue of the program's"])
    )


@pytest.mark.parametrize("kept_in", [list, tuple])
def test_a_loop_over_an_iterator_and_a_put_to_a_queue_happen_once(heard, either_way, kept_in):
    holder, sent = kept_in([iter(range(1, 9))]), queue.Queue()

    def take(x):
        for scale in holder[0]:
            return x * scale
        return x

    def send(x, to):
        to.put(1)
        return x + 1

    assert plain(take)(torch.ones(1)).item() == 1 and next(holder[0]) == 2
    plain(send)(torch.ones(1), to=sent)
    assert sent.qsize() == 1 and type(holder[0]) is type(iter(range(1)))


def test_an_iterator_that_a_call_leaves_alone_does_not_keep_it_from_being_compared(heard, either_way):
    model = torch.nn.Linear(2, 2)
    model.batches, model.inbox = iter(range(3)), queue.SimpleQueue()
    plain(model)(torch.ones(2))
    assert heard.outcome == (1, [], []) and list(model.batches) == [0, 1, 2]


def test_what_cannot_be_repeated_is_listed_and_happens_once(heard, either_way, tmp_path):
    def step(x):
        subprocess.run(["sh", "-c", "echo ran >> log"], cwd=tmp_path, check=True)
        return x + 1

    plain(step)(torch.ones(1))
    assert heard.outcome == (0, [], ["it starts or signals a program"])
    assert (tmp_path / "log").read_text() == "ran\n"


def test_a_call_that_waits_for_a_thread_does_not_hang(heard, monkeypatch):
    monkeypatch.setattr("assay.shadow.forking._MOST_IDLE_SECONDS", 0.3)
    answered = threading.Event()

    def step(x):
        answered.wait()
        return x + 1

    threading.Timer(0.5, answered.set).start()
    plain(step)(torch.ones(1))
    assert heard.outcome == (0, [], ["eager waited for another thread or process"])


def test_a_time_that_the_call_notes_is_no_mismatch(heard, either_way):
    times = {}

    def step(x):
        times["last"] = time.perf_counter_ns()
        return x + 1

    plain(step)(torch.ones(1))
    assert heard.outcome == (1, [], ["eager itself gives another each time"])


def test_only_the_strides_of_a_lone_cat_are_excused(heard, either_way):
    def by_columns(graph, _inputs):
        return lambda *values: [output.T.contiguous().T for output in graph(*values)]

    def step(cache, keys):
        return torch.cat([cache, keys]), torch.cat([keys, keys])

    torch.compile(step, backend=by_columns)(torch.tensor([]), torch.ones(3, 2).T)
    compared, differing, (why,) = heard.outcome
    assert (compared, differing) == (1, [(Aspect.STRIDES, "output 1")]) and "`cat` of one tensor" in why


def test_calls_on_threads_are_compared(heard, either_way):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(torch.compile(torch.cos, backend=off_by_one), torch.ones(3, 2)))
    assert heard.outcome == (3, [(Aspect.VALUES, "output")] * 3, [])
    assert {subject.file for subject in heard.of(messages.Subject)} == {__file__}


def test_an_error_counts_only_if_one_side_has_it(heard, either_way):
    def broken(_graph, _inputs):
        return lambda *values: 1 / 0

    with pytest.raises(IndexError):
        plain(lambda x, at: x[at])(torch.ones(2), torch.tensor([5]))
    with pytest.raises(torch._dynamo.exc.Unsupported):
        torch.compile(lambda x: print(x), backend="eager", fullgraph=True)(torch.ones(2))
    assert heard.outcome[:2] == (1, [])
    with pytest.raises(ZeroDivisionError):
        torch.compile(torch.exp, backend=broken)(torch.ones(2))
    assert [(each.kind, each.aspect) for each in heard.of(Finding)] == [(Kind.MISMATCH, Aspect.ERROR)]


def test_a_late_call_is_compared_if_it_is_new_in_any_way(heard, either_way):
    mode = {"scale": 2}
    compiled, x, y = plain(lambda a, b, n: a * b * n * mode["scale"]), torch.ones(4), torch.ones(8)
    for _ in range(16):
        compiled(x, y[:4], 1)
    assert len(heard.of(Compared)) == 6
    for new in ((y[1:5], y[:4], 1), (x, y[::2], 1), (x, y[:4], 2), (x[:3], y[:3], 1)):
        compiled(*new)
    mode["scale"] = 2.5
    compiled(x, y[:4], 1)
    assert heard.outcome == (11, [], [])
    assert sum(each.count for each in heard.of(messages.Called)) == 21


def test_ever_fewer_calls_are_picked_but_never_none():
    sampler = Sampler(time.monotonic())
    picked = [call for call in range(1, 100_001) if sampler.wants(Signature(0, 0))]
    assert picked[:5] == [1, 2, 3, 4, 8] and sum(call <= 200 for call in picked) == 13
    assert any(1000 <= call < 1100 for call in picked) and picked[-1] > 99_000 and len(picked) < 250


def test_routine_checks_wait_while_they_cost_too_much():
    sampler = Sampler(time.monotonic())
    sampler.seconds_spent = 1e6
    assert [call for call in range(1, 2001) if sampler.wants(Signature(0, 0))] == [1, 2, 3, 256, 1024]
    assert sampler.wants(Signature(0, 1))
    sampler.began -= 1e8
    assert sampler.wants(Signature(0, 0))


def test_quick_checks_never_wait():
    sampler, picked = Sampler(time.monotonic()), 0
    for _ in range(200):
        picked += sampler.wants(Signature(0, 0))
        sampler.seconds_spent = 0.19 * picked
    assert picked == 13


def test_breaks_and_recompilations_are_advice(heard):
    def tagged(x, tag):
        y = x * len(tag)
        print(end="")
        return y + 1

    compiled = plain(tagged)
    with torch._dynamo.config.patch(cache_size_limit=2):
        for tag in ("a", "bb", "ccc"):
            compiled(torch.ones(2), tag)
    broke, again, limit = (each.text for each in heard.of(messages.Advice))
    assert f"test_shadow.py:{tagged.__code__.co_firstlineno + 2}" in broke
    assert "tag" in again.partition("guard failed")[2] and "recompile limit" in limit
    assert heard.outcome == (3, [], [])


def test_the_saved_call_starts_from_the_state_before_it(heard, either_way):
    class Counting(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.turns = 0

        def forward(self, x):
            self.turns += 1
            return helper(x) * self.turns

    helper = plain(lambda x: x + OFFSET)
    torch.compile(Counting(), backend=off_by_one)(torch.ones(2))
    (saved,) = heard.of(messages.SavedCall)
    loaded = SavedCallTest(Path(saved.file).with_suffix(".pt"), "", "", []).load()
    (call,) = loaded.program.calls
    assert loaded.program.subject(*call.args).tolist() == [6, 6]
    assert loaded.options["backend"].__name__ == "off_by_one"
    compiled = torch.compile(lambda x: loaded.program.subject(x), backend="eager", fullgraph=True)
    assert compiled(*call.args).tolist() == [12, 12]


OFFSET = 5
