import pytest
from runs import CASES, Run

OUTCOMES = {
    "keywords": ("pass", []),
    "two_calls": ("pass", []),
    "wrong_beyond_its_shape": ("fail", ["mismatch"]),
    "one_shape_only": ("fail", ["static-loop"]),
    "writes_to_distinct_rows": ("pass", []),
    "gradient": ("fail", ["mismatch"]),
    "patched": ("pass", []),
    "flip_dim_0": ("pass", []),
    "flip_dim_1": ("pass", []),
    "own_assertion": ("pass", []),
    "own_assertion_fails": ("fail", ["mismatch"]),
    "expects_an_error": ("pass", []),
    "wrong_in_eager": ("fail", ["case-error"]),
    "skipped": ("skip", []),
    "marked": ("xfail", ["no-kernel"]),
    "marked_but_wrong": ("wrong-failure", ["mismatch"]),
}


@pytest.fixture(scope="module")
def run(assay, tmp_path_factory):
    return Run(assay, tmp_path_factory.mktemp("templates") / "out", CASES / "templates", "-j", 1)


def test_each_test_comes_once(run):
    assert sorted(result["case"] for result in run.results) == sorted(OUTCOMES)


@pytest.mark.parametrize("name", OUTCOMES)
def test_outcome(run, name):
    assert (run.one(name)["verdict"], run.one(name)["failures"]) == OUTCOMES[name]


def test_two_further_shapes_are_derived_for_each_call(run):
    assert run.one("keywords")["sizes"] == ["8x12", "13x17", "27x35"]
    assert len(run.one("two_calls")["sizes"]) == 6
    assert [finding["size"] for finding in run.one("wrong_beyond_its_shape")["findings"]] == ["21", "43"]


def test_it_says_when_none_could_be(run):
    assert run.one("one_shape_only")["notes"] == [
        "specialised to a constant: dimension 0 of input 0 (12)",
        "no further shape could be derived from 12",
    ]


def test_a_patched_setting_reaches_the_code_generator(run):
    assert "Vectorized" not in run.read(run.one("patched"), "graph0.py")
