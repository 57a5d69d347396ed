from pathlib import Path

import pytest

from assay.sources.upstream_table import read

TABLE = Path(__file__).parents[1] / "data/templates/table/table.py"


def test_add_test_failures_joins_the_devices_of_both_tables():
    table = read(str(TABLE))
    assert {entry.name: (entry.devices, entry.skip) for entry in table.entries if not entry.rocm} == {
        "test_alpha_dynamic_shapes": (["cpu", "cuda"], False),
        "test_mac_dynamic_shapes": (["mps"], False),
        "test_gamma_dynamic_shapes": (["cpu"], True),
        "test_beta_dynamic_shapes": (["cuda"], False),
    }
    assert table.warnings == []


@pytest.mark.parametrize(
    "change",
    [
        "merge(test_failures, others)",
        "kept = merge(into=test_failures)",
        "add_test_failures(test_failures, unknown)",
        "if SOMETHING:\n    add_test_failures(test_failures, others)",
        "test_failures['test_a'].is_skip = True",
        "alias = test_failures\nalias.update(make())",
    ],
)
def test_a_change_that_cannot_be_followed_is_named(tmp_path, change):
    file = tmp_path / "table.py"
    file.write_text(
        f"test_failures = {{'test_a': TestFailure('cpu')}}\ncopy_tests(A, B, 'cpu', test_failures)\n{change}"
    )
    (warning,) = set(read(str(file)).warnings)
    assert "left out" in warning and "copy_tests" not in warning
