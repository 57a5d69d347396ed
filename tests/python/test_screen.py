"""A large call of many operations is told from a fault without wide runs. The screen itself fails nothing."""

import queue

import pytest
import torch
import torch.nn.functional as F

from assay import Aspect
from assay.compare import screen, tolerating, wide_run
from assay.compare.wide_run import WideRun
from assay.pytorch import eager

WEIGHTS = torch.randn(25, 64, 64, generator=torch.Generator().manual_seed(0)).bfloat16() / 8
ROWS = torch.randn(48, 64, generator=torch.Generator().manual_seed(1)).bfloat16()
# Noise differs from row to row, as in the gradient of an embedding.
SCALES = torch.logspace(-4, 0, 48)[:, None].bfloat16()


def deep(x):
    for weight in WEIGHTS:
        x = x + F.gelu(x @ weight.to(x.dtype)) / 4
    return x * SCALES, x.float().square().mean()


def fused(x, fault=lambda y: y):
    y, loss = deep(x.float())
    return fault(y).bfloat16(), loss


@pytest.fixture(autouse=True)
def wide_runs(monkeypatch):
    made = []
    monkeypatch.setattr(screen, "_LEAST_ELEMENTS", 1000)
    monkeypatch.setattr(tolerating, "_NOISY_RUNS", (1, 2))
    monkeypatch.setattr(tolerating, "WideRun", lambda *seed: made.append(seed) or WideRun(*seed))
    return made


def test_rounding_needs_no_wide_run(check_against, wide_runs):
    assert not check_against(deep, fused, ROWS, screened=True).findings
    assert not wide_runs


def test_only_a_program_that_asks_is_screened(check_against, wide_runs):
    check_against(deep, fused, ROWS)
    assert wide_runs


def _one_element(y):
    y[3, 5] += y[3].std()
    return y


@pytest.mark.parametrize("fault", [lambda y: y * 1.2, _one_element, lambda y: y.index_fill(0, torch.tensor(0), 0)])
def test_a_fault_is_left_to_the_wide_runs(check_against, fault):
    findings = check_against(deep, lambda x: fused(x, fault), ROWS, screened=True).findings
    assert [(each.aspect, each.subject) for each in findings] == [(Aspect.VALUES, "output 0")]


def test_a_small_error_in_all_elements_is_no_noise():
    expected, apart, noise = torch.randn(3, 64, 64, generator=torch.Generator().manual_seed(0))
    assert screen.explained(expected + apart / 200, expected, expected + noise / 100).all()
    assert not screen.explained(expected + 0.03, expected, expected + noise / 100).any()


def test_an_element_that_is_small_by_nature_does_not_get_the_noise_of_its_row():
    scores, apart, noise = torch.randn(3, 64, 64, generator=torch.Generator().manual_seed(0))
    expected, actual, dithered = ((scores * 4 + error / 100).softmax(1) for error in (0, apart / 2, noise))
    assert screen.explained(actual, expected, dithered).all()
    actual[5, tiny := int(expected[5].argsort()[3])] *= 3
    assert (~screen.explained(actual, expected, dithered)).nonzero().tolist() == [[5, tiny]]


def test_an_outlier_is_noise_only_if_the_run_has_such_outliers():
    expected, apart, noise = torch.randn(3, 4096, generator=torch.Generator().manual_seed(0))
    apart[3] = 15
    assert screen.explained(expected + apart / 100, expected, expected + noise / 100).sum() == 4095
    noise[9], expected[9] = 12, expected[3]
    assert screen.explained(expected + apart / 100, expected, expected + noise / 100).all()


def test_a_row_that_the_run_spared_gets_the_usual_relative_error():
    expected, apart, noise = torch.randn(3, 64, 64, generator=torch.Generator().manual_seed(0))
    noise[:2] = 0
    expected[1] /= 1000
    near = screen.explained(expected + apart / 200, expected, expected + noise / 100)
    assert near[0].all() and near[1].sum() < 8


def test_a_call_of_few_operations_is_not_screened(check_against):
    x = torch.logspace(-9, 0, 2000)
    assert check_against(torch.expm1, lambda x: x.exp() - 1, x, screened=True).findings


def test_dither_makes_no_bad_index_or_probability(check_against, wide_runs):
    seen = queue.SimpleQueue()  # A list would be part of the state.

    def subject(x):
        almost = torch.full((999,), 1 - 2.0**-24) * 1
        seen.put((int(((almost * 1024).floor()).long().max()), float(almost.max())))
        return deep(x)

    assert not check_against(subject, fused, ROWS, screened=True).findings
    assert not wide_runs and {seen.get() for _ in range(seen.qsize())} == {(1023, 1 - 2.0**-24), (1023, 1)}


def _truncated(x):
    return (x.view(torch.int32) & -(1 << 13)).view(torch.float32)


@pytest.mark.parametrize("is_allowed", [False, True])
def test_a_kernel_may_truncate_to_tf32_where_that_is_allowed(check_against, monkeypatch, is_allowed):
    monkeypatch.setattr(wide_run, "may_use_tf32", lambda operation: is_allowed and operation.name == "mm")
    weight = WEIGHTS[0].float().abs() * 1.001

    def subject(x):
        return (x @ weight).mean(0)

    result = check_against(subject, lambda x: (_truncated(x) @ _truncated(weight)).mean(0), ROWS.float().exp())
    assert bool(result.findings) != is_allowed


def test_a_dithered_run_shows_the_bias_of_eagers_own_kernel():
    def stagnating(operation):
        """As a kernel that adds in 16 bits."""
        if operation.name != "mm":
            return operation.run()
        return sum(column[:, None] * row for column, row in zip(operation.args[0].T, operation.args[1], strict=True))

    row = torch.tensor([[1] + [2**-9] * 128]).bfloat16()
    with eager.Intercepting(stagnating):
        plain = row @ torch.ones_like(row).T
        with eager.Intercepting(screen._Dither(0, [])):
            dithered = row @ torch.ones_like(row).T
    assert (plain.item(), dithered.item()) == (1, pytest.approx(1.25, abs=0.01))


def test_a_noisy_twin_stays_a_probability():
    """On a GPU the loss would assert. Here it would raise, and the operation would then get no twin of its own."""
    with eager.Intercepting(run := WideRun(0)):
        run._in_own_type = lambda *_: pytest.fail("the wide operation raised")
        loss = F.binary_cross_entropy(torch.linspace(5, 16, 99).sigmoid(), torch.ones(99))
    assert run.twin(loss).dtype == torch.float64
