"""Helpers for the tests that explain a fault which is planted in one stage of the compiler."""

import json
import re

from runs import CASES

STAGES = CASES.with_name("stages")


def line_marked(name, file="_model.py"):
    lines = (STAGES / file).read_text().splitlines()
    (number,) = (at for at, line in enumerate(lines, 1) if re.search(rf"  # (\w+, )*{name}\b", line))
    return number


def explain(assay, name, out, *options, **keywords):
    process = assay("explain", name, "--json", "--out", out, *options, **keywords)
    assert process.returncode == 0, process.stdout + process.stderr
    return json.loads(process.stdout)
