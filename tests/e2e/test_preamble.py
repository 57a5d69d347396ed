"""A repro holds what it needs of the modules beside a file of cases."""

import runpy
from pathlib import Path

import pytest

PREAMBLE = Path(__file__).parents[2] / "harness/python/assay/reduce/preamble.py"
HELPER = "import math\nFACTOR = 3\ndef scale(x): return math.floor(x * FACTOR)\ndef unused(): pass\n"


def preamble(folder, cases):
    (folder / "helper.py").write_text(HELPER)
    (folder / "cases.py").write_text(f"import math\n{cases}")
    return runpy.run_path(str(PREAMBLE))["preamble_of"](folder / "cases.py", ["subject"])


@pytest.mark.parametrize(
    ("statement", "name"),
    [("from helper import scale", "scale"), ("import helper", "helper.scale"), ("import helper as h", "h.scale")],
)
def test_a_neighbour_is_written_in(tmp_path, statement, name):
    text = preamble(tmp_path, f"{statement}\ndef subject(x): return {name}(x) + 1\n")
    assert ("helper" in text, "unused" in text) == (False, False)
    names = {}
    exec(text, names)
    assert names["subject"](2.5) == 8


def test_a_neighbour_whose_names_would_clash_stays_an_import(tmp_path):
    text = preamble(tmp_path, "import helper\ndef subject(x, scale=2): return helper.scale(x) * scale\n")
    assert ("import helper" in text, "helper.scale(x)" in text) == (True, True)
