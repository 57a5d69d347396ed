test_failures = {
    "test_rnn_dynamic_shapes": TestFailure(["xpu"]),  # Not ported
}
