"""Reads the files in templates/, and fills their templates. templates/README.txt describes them."""

import ast
import functools
import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from assay.reduce.statement import Statement

_FOLDER = Path(__file__).with_name("templates")
_CHOICE = re.compile(r"\{([^{}]*\|[^{}]*)\}")


@dataclass(frozen=True)
class Grammar:
    groups: dict[tuple[str, ...], int] = field(default_factory=dict)
    """The templates of statements, in groups with a weight."""
    lists: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The sections without a weight, by their titles."""

    def pick_group(self, rng: random.Random) -> tuple[str, ...]:
        return rng.choices(list(self.groups), list(self.groups.values()))[0]

    def fill(self, template: str, rng: random.Random, draw: Callable[[str], str], filled: dict[str, str]) -> str:
        """`draw` gives the text of a hole that the file does not list. The same hole gets the same text."""

        def text_of(hole: re.Match[str]) -> str:
            name, kind = hole[1], hole[1].rstrip("0123456789")
            if name not in filled:
                listed, inner = self.lists.get(f"${kind}"), filled if name == kind else {"x": filled["x"]}
                filled[name] = self.fill(rng.choice(listed), rng, draw, inner) if listed else draw(name)
            return filled[name]

        while _CHOICE.search(template):
            template = _CHOICE.sub(lambda found: rng.choice(found[1].split("|")), template)
        return re.sub(r"\$([a-z]+\d?)", text_of, template)


@functools.cache
def read_grammar(*names: str) -> Grammar:
    grammar = Grammar()
    for name in names:
        text = re.sub(r"(?m)^#.*\n", "", (_FOLDER / f"{name}.txt").read_text())
        for title, weight, body in re.findall(r"(?m)^\[([^]\d]+?)(?: (\d+))?\]\n((?:.+\n)+)", text):
            templates = tuple(each.replace("\n. ", "\n") for each in re.split(r"\n(?!\. )", body.rstrip()))
            if weight:
                grammar.groups[templates] = int(weight)
            else:
                grammar.lists[title] = templates
    return grammar


@functools.cache
def definitions() -> tuple[Statement, ...]:
    """The imports, functions and classes that templates may name."""
    blocks = re.split(r"\n\n\n|\n(?=import )", (_FOLDER / "definitions.txt").read_text().strip())
    nodes = [ast.parse(block).body[0] for block in blocks]
    names = [node.names[0].name if isinstance(node, ast.Import) else vars(node)["name"] for node in nodes]
    return tuple(Statement(name, block, is_block=True) for name, block in zip(names, blocks, strict=True))
