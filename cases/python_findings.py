"""Faults in how Dynamo reads Python, which assay has found. docs/findings.md explains them."""

import collections
import copy
import enum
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


class History(list):
    def __len__(self):
        return 1


@given(fullgraph=False)
def grown_subclass_of_list(x):
    """A new item must fail a guard, whatever the subclass gives as its length."""
    return twice(lambda x, items: (x + 1, list(items)), x, lambda: History([1, 2]), lambda items: items.append(3))


@given(fullgraph=False)
def text_of_a_changed_dict(x):
    """A new key must fail a guard, also where the dict is only printed."""
    return twice(
        lambda x, table: (x + 1, repr(table)), x, lambda: collections.OrderedDict(a=1), lambda table: table.update(b=2)
    )


held = None


@torch.compiler.disable(recursive=False)
def while_held_changes(step, x):
    global held
    held = x
    first = step(x)
    held = x + 3
    return first, step(x)


@given(fullgraph=False)
def global_that_was_the_argument(x):
    """Once a global is no longer the same tensor as the argument, the graph that took them for one must not run."""
    return while_held_changes(lambda x: held * 2 + x, x)


@given(lambda: {1, 2}, lambda: {2}, fullgraph=False)
def set_reduced_in_place(x, waiting, done):
    """`-=` must change the caller's set."""
    waiting -= done
    return x + 1


@given(lambda: [1, 2], fullgraph=False)
def reversed_before_a_write(x, items):
    """`reversed` must read each item only when it is reached."""
    backwards = reversed(items)
    items[0] = 8
    return x + 1, list(backwards)


@given(lambda: collections.deque([1, 2, 3]), fullgraph=False)
def before_the_start_of_a_deque(x, recent):
    """An index below minus the length must raise, and not wrap around twice."""
    try:
        return x * recent[-5]
    except IndexError:
        return x + 1


@given(lambda: 2.5, dynamic=True, fullgraph=False)
def formatted_symbolic_number(x, loss):
    """An f-string must apply its specification to a symbolic number."""
    return x + 1, f"{loss:.1f}"


@given(dict, fullgraph=False)
def deleted_missing_key(x, table):
    """To delete a missing integer key must raise a KeyError that the function can catch."""
    try:
        del table[1]
    except KeyError:
        return x + 1
    return x


class Sides:
    def __iter__(self):
        return iter((2, 3))


@given(Sides, fullgraph=False)
def list_of_an_iterable(x, sides):
    """`list` must take an object that has `__iter__` but no `__len__`."""
    return x + 1, list(sides)


class Level(enum.IntEnum):
    LOW = 0


@given(fullgraph=False)
def unknown_member_of_an_enum(x):
    """It must raise a ValueError that the function can catch."""
    try:
        return x * Level(3)
    except ValueError:
        return x + 1


class Slotted:
    __slots__ = ("value",)

    def __init__(self, value=4):
        self.value = value


@given(Slotted, fullgraph=False)
def deep_copy_with_slots(x, original):
    """The copy must have the values of the slots."""
    return x + 1, copy.deepcopy(original)


@given(lambda: 3, dynamic=True, fullgraph=False)
def symbolic_number_and_enum(x, step):
    """A symbolic integer must equal the member of an IntEnum that has its value."""
    return x + 1 if step - 3 == Level.LOW else x - 1


def count_if_known(x, counts):
    try:
        counts["a"] += 1
    except KeyError:
        return x
    return x + 1


@given(fullgraph=False)
def key_that_was_missing(x):
    """A key that raised a KeyError in the first call must be found once it is there."""
    return twice(lambda x, counts: count_if_known(x * 2, counts), x, dict, lambda counts: counts.update(a=1))
