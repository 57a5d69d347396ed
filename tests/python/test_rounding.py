"""Rounding is tolerated as far as eager's arithmetic explains it, and no further."""

import pytest
import torch
import torch.nn.functional as F

from assay import Aspect

bf16 = torch.bfloat16


def normal(*shape, dtype=torch.float32):
    return torch.randn(shape or (37, 40), generator=torch.Generator().manual_seed(0)).to(dtype)


def fused(function):
    """As a kernel computes 16-bit floats."""
    return lambda x: function(x.float()).to(x.dtype)


def norm(x):
    return F.layer_norm(x, x.shape[-1:])


def naive_variance(x):
    return (x * x).mean(1) - x.mean(1) ** 2


def enlarged(x):
    return F.interpolate(x, 3001, mode="linear", align_corners=True)


def enlarged_by_hand(x, shift=0):
    last = x.shape[-1] - 1
    places = (torch.arange(3001) / 3000 * last + shift).clamp(max=last)
    return x[..., places.long()].lerp(x[..., (places.long() + 1).clamp(max=last)], places.frac())


MIXED = torch.logspace(-9, 0, 200)
HALVES = torch.arange(-9, 9) + 0.5

# Eager, what stands for the compiled code, and the input.
FAULTS = {
    "slightly off": (lambda x: x * 1, lambda x: x * 1.0001, normal()),
    "slightly off in bfloat16": (lambda x: x * 1.1, lambda x: x * 1.16, normal(dtype=bf16)),
    "slightly off in float64": (lambda x: x * 1, lambda x: x * (1 + 1e-6), normal(dtype=torch.float64)),
    "float64 through float32": (lambda x: x.double().sin(), lambda x: x.sin().double(), normal()),
    "a Python float through float32": (lambda x: 0.1, lambda x: float(torch.tensor(0.1)), normal()),
    "positions a little off": (enlarged, lambda x: enlarged_by_hand(x, 1e-2), normal(1, 8, 1900)),
    "a sum is one short": (lambda x: x.sum(1), lambda x: x[:, :-1].sum(1), normal(dtype=bf16)),
    "a tie goes the other way": (torch.round, lambda x: (x + 0.5).floor(), HALVES),
    "an exact product is no tie": (lambda x: (x * 2).floor(), lambda x: (x * 2 - 1e-5).floor(), HALVES),
    "a NaN is lost": (torch.log, lambda x: x.log().nan_to_num(), normal()),
    "an infinity stays": (lambda x: (x / 0).nan_to_num(), lambda x: x / 0, normal()),
    "a large integer": (lambda x: x + 1, lambda x: x + 2, torch.full((3,), 2**60)),
    "layer norm far from zero": (norm, lambda x: norm(x) * 0.9, (normal() + 100).to(bf16)),
    "the same in float32": (norm, lambda x: norm(x) * 0.99, normal() + 1000),
    "the default epsilon": (lambda x: F.rms_norm(x, [40]), lambda x: F.rms_norm(x, [40], eps=0.0), normal() * 1e-4),
    "tiny with the wrong sign": (lambda x: x * 1e-6, lambda x: x * -1e-6, normal()),
    "tiny and a little off": (lambda x: x * 1e-20, lambda x: x * 1.001e-20, normal()),
    "one tiny among large": (lambda x: x * 2, lambda x: torch.where(x < 1e-8, -x, x) * 2, MIXED),
    "expm1": (torch.expm1, lambda x: x.exp() - 1, MIXED),
    "log1p": (torch.log1p, lambda x: (1 + x).log(), MIXED),
    "softplus": (F.softplus, lambda x: (1 + x.exp()).log(), torch.linspace(-30, 5, 99)),
    "erfc": (torch.erfc, lambda x: 1 - x.erf(), torch.linspace(-1, 6, 99)),
    "variance": (lambda x: x.var(1, correction=0), naive_variance, normal() + 1000),
    "float32 beside bfloat16": (
        lambda x: (x.to(bf16) * 3, x.sin()),
        lambda x: (x.to(bf16) * 3, x.sin() * 1.001),
        normal(),
    ),
    "float32 through bfloat16": (lambda x: x.sin() * 2, lambda x: x.to(bf16).sin().float() * 2, normal()),
    "an integer far from where rounding puts it": (
        lambda x: (x * 300.3).long(),
        lambda x: (x * 300.3).long() * 2,
        (normal().abs() + 2).to(bf16),
    ),
    "a huge Python float": (lambda x: 1e100, lambda x: 1e200, normal()),
    "a close Python float": (lambda x: 0.1, lambda x: 0.1000005, normal()),
    "a complex number": (lambda x: x * 1j, lambda x: x * 1.001j, normal()),
}
SOUND = {
    "another order": (lambda x: x.sum(1), lambda x: x.flip(1).cumsum(1)[:, -1].contiguous(), normal(19, 3000) * 100),
    "a true cancellation": (lambda x: (x - x.mean()).sum(), lambda x: (x.t() - x.sum() / 1480).sum(0).sum(), normal()),
    "the same in float64": (lambda x: (x * 1e9 + 0.1) - x * 1e9 - 0.1, torch.zeros_like, normal(dtype=torch.float64)),
    "an identity": (lambda x: x.sin() ** 2 + x.cos() ** 2 - 1, lambda x: 1 - x.cos() ** 2 - x.sin() ** 2, normal()),
    "fused in 16 bits": (lambda x: x * 30 + 100 - 100, fused(lambda x: x * 30 + 100 - 100), normal(dtype=bf16)),
    "partly fused": (
        lambda x: (x * 3.3 + 7).sin(),
        lambda x: fused(lambda y: (y + 7).sin())(x * 3.3),
        normal(dtype=bf16),
    ),
    "a fused comparison": (
        lambda x: x * 1.7 > x + 0.3,
        lambda x: x.float() * 1.7 > x.float() + 0.3,
        normal(99, 99, dtype=bf16),
    ),
    "16 bits on the way": (lambda x: (x.to(bf16) * 1.1).float().sin(), lambda x: (x * 1.1).sin(), normal()),
    "eager cancels too": (F.gelu, lambda x: x * (0.5 + 0.5 * (x / 2**0.5).erf()), normal() * 3),
    "layer norm far from zero": (norm, lambda x: norm(x.double()).float(), normal() + 1000),
    "an overflow that fusion avoids": (lambda x: x * 6e4 / 6e4, torch.clone, normal(dtype=torch.float16)),
    "positions rounded otherwise": (enlarged, enlarged_by_hand, normal(1, 8, 1900)),
    "item": (lambda x: (x - x.mean()).sum().item(), lambda x: 0.0, normal()),
    "in place": (lambda x: x.mul_(30).add_(100).sub_(100), lambda x: x.mul_(30), normal(dtype=bf16)),
    "complex": (lambda x: x * (1 + 1j) + 1e3 - 1e3, lambda x: x * (1 + 1j), normal()),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_no_rounding(check_against, name):
    assert [finding.aspect for finding in check_against(*FAULTS[name]).findings] == [Aspect.VALUES]


@pytest.mark.parametrize("name", SOUND)
def test_rounding_is_no_fault(check_against, name):
    result = check_against(*SOUND[name])
    assert result.passed, result.findings
    assert not [note for note in result.notes if "raised" in note]


def test_a_tolerated_difference_is_noted(check_against):
    assert "by rounding alone" in check_against(*SOUND["fused in 16 bits"]).notes[0]


def test_inference_mode_keeps_the_default_epsilon(check_against):
    with torch.inference_mode():
        assert not check_against(*FAULTS["the default epsilon"], grad_enabled=False).passed
        assert check_against(*SOUND["fused in 16 bits"], grad_enabled=False).passed


def test_a_stated_tolerance_stands(check_against):
    assert check_against(*FAULTS["tiny with the wrong sign"], rtol=0, atol=1e-4).passed
    assert not check_against(*SOUND["partly fused"], rtol=0, atol=1e-9).passed


def test_the_map_shows_where_a_large_tensor_differs(check_against):
    (finding,) = check_against(
        torch.clone, lambda x: x.index_fill(0, torch.tensor(599), 2), torch.ones(600, 1000)
    ).findings
    assert (finding.mismatch.count, finding.mismatch.worst[0].index[0]) == (1000, 599)
    assert finding.mismatch.map == ["." * 64] * 31 + ["x" * 64]


def partly_filled(value):
    def function(x):
        out = torch.empty_like(x) if value is None else torch.full_like(x, value)
        out[:, :3] = x[:, :3]
        return out

    return function


def test_only_what_empty_reaches_is_left_out(check_against):
    result = check_against(partly_filled(None), partly_filled(1e36), normal())
    assert result.passed
    assert [item.what for item in result.unchecked] == ["elements of output"]
    (finding,) = check_against(partly_filled(None), lambda x: partly_filled(1e36)(x + 1), normal()).findings
    assert finding.mismatch.count == 37 * 3


def test_a_state_that_drifts_hides_nothing(check_against):
    steps = iter(range(1000))
    result = check_against(lambda x: torch.empty_like(x).copy_(x) + next(steps), lambda x: x + 0.5, normal())
    assert [finding.mismatch.count for finding in result.findings] == [37 * 40]


def test_a_call_of_which_nothing_was_compared_is_no_pass(check_against):
    result = check_against(torch.empty_like, lambda x: x + 1e36, normal())
    assert (result.passed, result.findings, len(result.unchecked)) == (False, [], 1)


@pytest.mark.parametrize(("error", "passes"), [(0, True), (2.0**32, False)])
def test_integers_that_are_summed_as_floats_may_be_added_in_any_order(check_against, error, passes):
    generator = torch.Generator().manual_seed(0)
    half = torch.randint(-(2**40), 2**40, (2000,), generator=generator)
    terms = torch.cat([half, -half[torch.randperm(2000, generator=generator)]])

    def in_order(x):
        return torch.tensor(x.float().numpy().cumsum()[-1] + error)

    result = check_against(lambda x: x.sum(0, dtype=torch.float32), in_order, terms)
    assert result.passed == passes and bool(result.notes) == passes
