import pytest
from runs import CASES, Run

PLANTED = {
    "loses_nan": "n=37 with NaN",
    "turns_infinity": "n=37 with infinities",
    "trips_on_negative_zero": "n=37 with zeros",
    "flushes_denormals": "n=37 with denormals",
    "trips_on_the_lowest": "n=37 with integer limits",
    "trips_on_ties": "n=37 with ties",
    "skips_whole_vectors": "n=32",
    "skips_long_rows": "n=8193",
}


@pytest.fixture(scope="module")
def run(assay, tmp_path_factory):
    table = "".join(f"{name} stress xfail mismatch\n" for name in PLANTED)
    return Run(assay, tmp_path_factory.mktemp("stress") / "out", CASES / "stressed.py", "--stress", table=table)


@pytest.mark.parametrize(("name", "size"), PLANTED.items())
def test_a_fault_at_an_edge_shows_there_and_at_no_ordinary_size(run, name, size):
    result = run.one(name)
    assert result["verdict"] == "xfail"
    assert result["findings"][0]["size"] == size
    assert "--stress" in result["rerun"]


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("ok_signed_overflow", "an overflow of int32 or int64"),
        ("ok_cast", "a cast of a float that the integer cannot hold"),
        ("ok_division", "an integer division by 0, or of the lowest by -1"),
        ("ok_put", "two writes to one place"),
    ],
)
def test_what_eager_leaves_open_is_kept_out_of(run, name, place):
    result = run.one(name)
    assert result["verdict"] == "pass"
    assert place in " ".join(result["notes"])
    assert len(result["sizes"]) > 20


def test_rounding_that_a_floor_amplifies_is_no_fault(run):
    result = run.one("ok_rounding_under_a_floor")
    assert result["verdict"] == "pass"
    assert {"what": "elements of output", "why": "rounding decides them"} in result["unchecked"]


def test_nothing_is_compiled_again(run):
    result = run.one("ok_with_a_guard")
    assert result["verdict"] == "pass"
    assert len(result["code"]) == 1
    assert "n=9" not in result["sizes"]
    assert "n=15" in result["sizes"]
    assert "6 would have compiled again" in " ".join(result["notes"])
