from suite.shared_table import test_failures as shared_failures
from suite.absent import test_failures as absent_failures

raise SystemExit("this file must never be run")

test_failures = {
    #
    # No kernel:
    #
    "test_fft_dynamic_shapes": TestFailure(("cpu", "cuda"), is_skip=True),
    # Its input has
    # one element
    "test_scalar_dynamic_shapes": TestFailure("cpu"),
    "test_scan_dynamic_shapes": TestFailure(
        ("cpu", "mps"),
    ),
    "test_computed_dynamic_shapes": TestFailure(pick_devices()),
    **shared_failures,
    **absent_failures,
}

if TEST_WITH_ROCM:
    test_failures.update({"test_scan_dynamic_shapes": TestFailure(("cuda",), True)})
    # Slow there
    test_failures["test_sort_dynamic_shapes"] = TestFailure(GPU_TYPE)

if is_tuesday():
    test_failures["test_sometimes_dynamic_shapes"] = TestFailure("cpu")
