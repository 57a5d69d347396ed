"""Random numbers. A stand-in draws here as compiled code does; tests/e2e/test_comparison.py has the real kernels."""

import math
import random

import pytest
import torch
import torch.nn.functional as F
from torch._inductor import inductor_prims
from torch.utils.checkpoint import checkpoint

from assay import Aspect
from assay.compare import distribution
from assay.compare.jitter import Jitter
from assay.pytorch import eager, generator

X = torch.linspace(-2, 2, 600).view(20, 30)


def seeds(count):
    return torch.empty(count, dtype=torch.int64).random_(-(2**63), 2**63 - 1).tolist()


def rand(x, seed=None, kind="rand"):
    return generator.draw(kind, seeds(1)[0] if seed is None else seed, x.shape, x.device).float()


def dropout(x, p, seed=None):
    return x * (rand(x, seed) > p) / (1 - p)


def aspects(result):
    return {finding.aspect for finding in result.findings}


def test_philox_gives_its_published_answer():
    """Random123's first vector of known answers: a counter and a key of zeros."""
    assert [int(word) for word in generator._philox(0, torch.zeros(1, dtype=torch.int64))] == [0x6627E8D5, 0xE169C58D]


@pytest.mark.parametrize("divisor", [1, 7, 2**40 + 1, 2**63 - 1, 2**63 + 5])
def test_the_remainder_is_that_of_unsigned_bits(divisor):
    bits = [0, 5, -1, -(2**63), 2**63 - 1, -12345]
    got = generator._remainder(torch.tensor(bits), divisor).tolist()
    assert [each % 2**64 for each in got] == [each % 2**64 % divisor for each in bits]


def test_what_follows_a_draw_is_compared_exactly(check_against):
    def eager(x):
        return F.dropout(x.tanh(), 0.1).square().mean()

    result = check_against(eager, lambda x: dropout(x.tanh(), 0.1).square().mean(), X)
    assert (result.passed, result.unchecked) == (True, [])
    assert aspects(check_against(eager, lambda x: dropout(x.tanh(), 0.1).square().mean() * 1.001, X)) == {Aspect.VALUES}


@pytest.mark.parametrize("scale", [1, 1.01])
def test_a_mask_may_follow_a_layout_that_only_the_compiler_keeps(check_against, scale):
    def compiled(x):
        return (dropout(x.T, 0.5).T * scale).contiguous()

    result = check_against(lambda x: F.dropout(x.contiguous(), 0.5), compiled, X.T)
    assert (result.passed, result.unchecked) == (scale == 1, [])


def test_what_a_draw_overwrites_is_no_noise():
    with eager.Intercepting(Jitter(2)):
        assert set(torch.full((99,), 1e36).bernoulli_(0.5).tolist()) == {0, 1}


def test_a_kernel_may_round_a_normal_draw_in_its_own_way(check_against):
    def compiled(x):
        return (rand(x, kind="randn").nextafter(x * 0) * 20).exp()

    assert check_against(lambda x: (torch.randn_like(x) * 20).exp(), compiled, X).passed


def test_one_random_element_loosens_no_other(check_against):
    def wrong(x):
        return rand(x).index_put((torch.tensor(3), torch.tensor(4)), torch.tensor(0.5))

    assert check_against(torch.rand_like, wrong, X).findings[0].mismatch.count == 1


def test_backward_must_use_the_mask_of_forward(check_against):
    def redrawn(x):
        return dropout(x, 0.4).detach() + dropout(x - x.detach(), 0.4)

    x = X.clone().requires_grad_()
    assert check_against(lambda x: F.dropout(x, 0.4), lambda x: dropout(x, 0.4), x, backward=True).passed
    result = check_against(lambda x: F.dropout(x, 0.4), redrawn, x, backward=True)
    assert [finding.subject for finding in result.findings] == ["gradient of input 0"]


def test_checkpointing_draws_the_same_numbers_again(check_against):
    def eager(x):
        return F.dropout(checkpoint(lambda y: F.dropout(y.sin(), 0.4).cos(), x, use_reentrant=False), 0.1)

    def compiled(x):
        inner, outer = inductor_prims.seeds(2, x.device).tolist()
        return dropout(dropout(x.sin(), 0.4, inner).cos(), 0.1, outer)

    result = check_against(eager, compiled, X.clone().requires_grad_(), backward=True)
    assert (result.findings, result.unchecked) == ([], [])


def test_a_draw_may_be_dropped_only_if_it_is_unused(check_against):
    assert check_against(
        lambda x: [torch.rand_like(x), torch.randn_like(x)][1], lambda x: rand(x, kind="randn"), X
    ).passed
    shared = check_against(lambda x: (torch.rand_like(x), torch.rand_like(x)), lambda x: (y := rand(x), y.clone()), X)
    assert aspects(shared) == {Aspect.VALUES}
    assert Aspect.VALUES in aspects(check_against(lambda x: F.dropout(x, 0.01), torch.clone, X))


@pytest.mark.parametrize("seeds_first", [True, False])
def test_the_draws_of_aten_may_come_before_or_after_the_seeds(check_against, seeds_first):
    def compiled(x):
        seed, order = (seeds(1), torch.randperm(20)) if seeds_first else (torch.randperm(20), seeds(1))[::-1]
        return rand(x, seed[0])[order]

    result = check_against(lambda x: torch.rand_like(x)[torch.randperm(20)], compiled, X)
    assert (result.passed, result.unchecked) == (True, [])


def test_draws_that_cannot_be_matched_are_tested_by_distribution(check_against):
    def eager(x):
        return torch.randn_like(x), x + 1

    def other(scale, shift=1):
        return lambda x: (torch.randn(2, *x.shape)[1] * scale, x + shift)

    result = check_against(eager, other(1), X)
    assert (result.passed, [item.what for item in result.unchecked]) == (True, ["the values of output 0"])
    assert aspects(check_against(eager, other(1.3), X)) == {Aspect.DISTRIBUTION}
    assert aspects(check_against(eager, other(1, 1.001), X)) == {Aspect.VALUES}


def test_a_faulty_decomposition_shows_in_the_distribution(check_against, monkeypatch):
    """Both sides then agree draw for draw."""
    monkeypatch.setattr(generator, "decomposition_of", lambda _: lambda x, **_: torch.rand(x.shape) ** 2)
    assert aspects(check_against(torch.rand_like, lambda x: rand(x) ** 2, X)) == {Aspect.DISTRIBUTION}


def test_successive_calls_must_draw_anew(check_against):
    def shuffled(x, dice=random):
        order = list(range(len(x)))
        dice.shuffle(order)
        return x[order]

    def forked(x):
        with torch.random.fork_rng(devices=[]):
            return rand(x)

    assert check_against(shuffled, shuffled, X).passed
    assert aspects(check_against(shuffled, lambda x: shuffled(x, random.Random(0)), X)) == {Aspect.DISTRIBUTION}
    assert not check_against(shuffled, lambda x: shuffled(x, random.Random(0 * random.random())), X).passed
    assert aspects(check_against(torch.rand_like, forked, X)) == {Aspect.DISTRIBUTION}


def test_the_gap_keeps_the_stated_rate_of_false_alarms():
    """By counting all orders of two samples of 32 that stay below the gap."""
    gap, runs = distribution._least_gap(1000), distribution.RUNS
    paths = {0: 1}
    for _ in range(2 * runs):
        paths = {lead: paths.get(lead - 1, 0) + paths.get(lead + 1, 0) for lead in range(1 - gap, gap)}
    assert 1e-9 < 1000 * (1 - paths[0] / math.comb(2 * runs, runs)) <= distribution.FALSE_ALARMS
