import itertools
import math

import pytest
import torch

from assay.compare.values import Tolerance, differing, excess_on_device

EDGES = [0, -0.0, 1e-40, 1e-7, 1.01e-7, 1, 1 + 1e-6, 1 + 1e-4, -1, 3e38, math.inf, -math.inf, math.nan]


@pytest.mark.parametrize("tolerance", [Tolerance(), Tolerance(1e-5, 1e-6), Tolerance(1.3e-6, 1e-5, 2**-6, 1e-38)])
def test_a_gpu_applies_the_same_rule_as_the_native_code(tolerance):
    actual, expected, slack = torch.tensor(list(itertools.product(EDGES, EDGES, [0, 1e-3, math.nan]))).T
    for extra in (None, slack):
        native = differing(actual, expected, tolerance, extra)
        assert native.any() and not native.all()
        assert torch.equal(excess_on_device(tolerance, actual, expected, extra) > 0, native)
