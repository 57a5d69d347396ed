"""Faults in how Dynamo reads Python, which assay has found. docs/findings.md explains them."""

import collections
import copy
import random

import torch

from assay import case


def given(*makers, dynamic=False, **options):
    """A case whose arguments are a tensor and what the makers return."""
    return case(
        lambda n, dtype: (torch.randn(n), *(make() for make in makers)), sizes=(19,), dynamic=dynamic, **options
    )


@torch.compiler.disable(recursive=False)
def twice(step, x, make, edit=None):
    """It is not compiled, but `step` is. So both calls get the same object, and the second goes through guards."""
    state = make()
    first = step(x, state)
    if edit:
        edit(state)
    return first, step(x, state)


@given(lambda: collections.deque([1, 2, 3], maxlen=3))
def bounded_deque(x, recent):
    """A deque that comes from outside must keep its bound."""
    recent.append(4)
    return x * len(recent)


@given(collections.deque, fullgraph=False)
def empty_deque(x, waiting):
    """To pop from it must raise an IndexError that the function can catch."""
    try:
        return x * waiting.popleft()
    except IndexError:
        return x + 1


@given(lambda: collections.OrderedDict(a=1, b=2))
def moved_to_front(x, cache):
    """The new order must reach the caller."""
    cache.move_to_end("b", last=False)
    return x + 1, cache


@given(fullgraph=False)
def reordered_between_calls(x):
    """A new order of an OrderedDict must fail a guard."""
    return twice(
        lambda x, table: (x + 1, list(table | {"c": 3})),
        x,
        lambda: collections.OrderedDict(a=1, b=2),
        lambda table: table.move_to_end("a"),
    )


@given(lambda: collections.Counter(a=2), fullgraph=False)
def copied_counter(x, counts):
    """The copy must hold the counts."""
    return x + 1, copy.copy(counts)


@given(lambda: {"a": 1, "b": 2}, fullgraph=False)
def update_from_own_values(x, table):
    """A view of a dict must give each value as it is when it is reached."""
    table.update(zip("bc", table.values()))  # noqa: B905
    return x + 1


@given(lambda: (2, 3, 4, 5), dynamic=True, fullgraph=False)
def index_from_the_end(x, items):
    """A negative start counts from the end, also among symbolic integers."""
    try:
        return x + 1, items.index(4, -2)
    except ValueError:
        return x + 1, -1


@given(fullgraph=False)
def iterator_argument(x):
    """What the first call takes from an iterator must be gone at the second."""
    return twice(lambda x, items: x + sum(items), x, lambda: iter((1, 2, 3)))


@given(fullgraph=False)
def own_random_generator(x):
    """The second call must draw the next number of a random.Random (pytorch#145445)."""
    return twice(lambda x, dice: (x + 1, dice.randint(0, 999)), x, lambda: random.Random(1))


@given(lambda: 5, fullgraph=False)
def format_with_a_width(x, count):
    """`format` must apply its specification."""
    return x + 1, format(count, ">5")


@given(fullgraph=False)
def text_of_os_error(x):
    """An OSError puts its number before its text."""
    return x + 1, str(OSError(2, "gone"))


@given(lambda: 7, dynamic=True, fullgraph=False)
def larger_of_int_and_float(x, count):
    """`max` must return the integer itself, and no float."""
    return x + 1, max(0.5, count)


@given(fullgraph=False)
def larger_of_tensor_and_number(x):
    """`max` must return the number where that is larger, and no tensor."""
    return x + 1, max(x[0], 9)


@given(lambda: 4, dynamic=True, fullgraph=False)
def padded_to_a_symbolic_width(x, width):
    """A method of a string must take a symbolic integer."""
    return x + 1, "7".zfill(width)


class Residue:
    def __init__(self, value):
        self.value = value

    def __eq__(self, other):
        return self.value % 3 == other.value % 3


@given(lambda: 4, lambda: 5, dynamic=True, fullgraph=False)
def unequal_by_a_symbolic_field(x, first, second):
    """`!=` must negate what `__eq__` gives, though that is symbolic."""
    return x + 1, Residue(first) != Residue(second)
