import os

import pytest
import torch


def doubled(x):
    return x * 2


@pytest.mark.parametrize("size", [2, 5])
def test_right(size):
    assert len(torch.compile(doubled, backend="eager")(torch.ones(size))) == size


class TestWrong:
    def test_unnoticed(self, wrong):
        wrong(torch.ones(3))

    @pytest.mark.xfail(reason="planted")
    def test_known(self, wrong):
        assert wrong(torch.zeros(1)) == 0


def test_fails_only_when_compiled():
    journal = []
    torch.compile(doubled, backend=lambda graph, _: journal.append("compiled") or graph)(torch.ones(2))
    assert not journal


def test_fails_anyway():
    assert torch.compile(doubled, backend="eager")(torch.ones(1)) == 3


def test_compiles_nothing():
    assert doubled(1) == 2


@pytest.mark.skip(reason="not today")
def test_skipped():
    pass


def test_dies():
    torch.compile(torch.cos, backend=lambda graph, _: os.abort())(torch.ones(2))


def test_after_the_death():
    torch.compile(torch.exp, backend="eager")(torch.ones(2))
