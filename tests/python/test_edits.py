import random

import pytest

from assay.changes.edits import compare

SOURCE = '''
LIMIT = 3

@register(lambda: "key")
def outer(x, scale=2):
    """Scales."""
    def inner(index):
        return index * scale
    return inner(x)

class Printer:
    prefix = "p"

    def add(self, a):
        return a + 1

pair = (lambda: "left", lambda: "right")
'''
ALL = {"the top level", "<lambda>", "outer", "outer.inner", "Printer.add"}


def changed(before, after):
    return {edit.name for edit in compare(before.encode(), after.encode()) if edit.changed}


@pytest.mark.parametrize(
    ("old", "new", "names"),
    [
        ("index * scale", "index + scale", {"outer.inner"}),
        ("inner(x)", "inner(-x)", {"outer", "outer.inner"}),
        ("inner(index)", "inner(index, more=1)", {"outer", "outer.inner"}),
        ("a + 1", "a + 1.0", {"Printer.add"}),
        ('"right"', '"wrong"', {"<lambda>"}),
        ("LIMIT = 3", "LIMIT = 4", ALL),
        ("scale=2", "scale=3", ALL),
        ("@register", "@other", ALL),
        ("Scales.", "Multiplies.", ALL),
        ('prefix = "p"', 'prefix = "q"', ALL),
        ("return a + 1", "yield a + 1", ALL),
        ("return a + 1", "return a +", ALL),
        ("return a + 1", "nonlocal nothing", ALL),
        ("return a + 1", "return (a + 1)  # One more.", set()),
    ],
)
def test_an_edit_counts_for_the_scope_that_holds_it(old, new, names):
    assert changed(SOURCE, SOURCE.replace(old, new)) == names


def test_blank_lines_and_comments_only_move_functions():
    draw = random.Random(1)
    lines = SOURCE.splitlines()
    for _ in range(50):
        added = [draw.choice([[], [], [""], ["# why", ""]]) for _ in lines]
        after = [line for more, own in zip(added, lines, strict=True) for line in (*more, own)]
        for edit in compare(SOURCE.encode(), "\r\n".join(after).encode("utf-8-sig")):
            assert not edit.changed
            assert edit.line == 0 or after[edit.new_line - 1] == lines[edit.line - 1]


def test_the_lines_are_those_that_python_gives_the_code():
    def first_lines(code):
        own = [code.co_firstlineno] if code.co_name not in ("<module>", "Printer") else []
        return own + [line for inner in code.co_consts if hasattr(inner, "co_name") for line in first_lines(inner)]

    edits = compare(SOURCE.encode(), SOURCE.encode())
    assert {edit.line for edit in edits} == {0, *first_lines(compile(SOURCE, "", "exec"))}
