"""Tests whether two programs give random results of one distribution.

Each side runs 32 times. Every statistic of a result then has two samples, which a Kolmogorov-Smirnov test compares.
It assumes nothing of the distribution, and the runs are independent, so its rate of false alarms is exact.
"""

import math
from collections.abc import Iterator, Mapping, Sequence

import torch

from assay.compare.values import flat_doubles, sample_of

RUNS = 32
# For all statistics of a call together. A test may check ten calls, and stay below one in a million.
FALSE_ALARMS = 1e-7
_ELEMENTS = 128
_POOL = 1 << 16
_QUANTILES = (0, 0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 1)
_NAMES = (
    *("mean", "mean magnitude", "mean step between neighbours", "mean step between rows", "share of zeros"),
    *(f"{quantile:.0%} quantile" for quantile in _QUANTILES),
)
# Rounding shifts a statistic that hardly varies, and that is no difference.
_SLACK = 2.0**-5

Statistics = Mapping[str, torch.Tensor]
"""Of one run, by the name of the result."""


def statistics_of(tensor: torch.Tensor) -> torch.Tensor:
    """Those that `_NAMES` names, and then some elements."""
    pool = _finite(sample_of(tensor, _POOL))
    head = _finite(flat_doubles(tensor.reshape(-1)[:_POOL]))
    row = min(tensor.shape[-1] if tensor.dim() else 1, len(head) - 1)
    steps = [(head[lag:] - head[: len(head) - lag]).abs().mean() for lag in (min(1, row), row)]
    ordered = pool.sort().values[[round(quantile * (len(pool) - 1)) for quantile in _QUANTILES]]
    whole = torch.stack([pool.mean(), pool.abs().mean(), *steps, (pool == 0).double().mean()])
    return torch.cat([whole, ordered, _finite(sample_of(tensor, _ELEMENTS))])


def differences(
    actual: Sequence[Statistics], expected: Sequence[Statistics], rounding: Statistics
) -> Iterator[tuple[str, str]]:
    """The name of each result that differs, and how. `rounding` is how far equal draws left the statistics apart."""
    lengths = {name: len(statistics) for name, statistics in expected[0].items()}
    names = [
        name
        for name, length in lengths.items()
        if all(len(run.get(name, ())) == length for run in (*actual, *expected))
    ]
    least = _least_gap(sum(lengths[name] for name in names))
    for name in names:
        ours, theirs = (torch.stack([run[name] for run in runs], 1).sort().values for runs in (actual, expected))
        middle = theirs[:, RUNS // 2]
        slack = _SLACK * (middle.abs() + middle[1])
        slack[_NAMES.index("share of zeros")] = _SLACK
        if len(rounding.get(name, ())) == len(slack):
            slack += 4 * rounding[name]
        gaps = torch.maximum(_lead(ours, theirs, slack), _lead(theirs, ours, slack))
        if gaps.max() >= least:
            at = int(gaps.argmax())
            what = _NAMES[at] if at < len(_NAMES) else "value at one place"
            yield name, f"its {what} is typically {float(ours[at, RUNS // 2]):.4g}, and eager's {float(middle[at]):.4g}"


def _lead(one: torch.Tensor, other: torch.Tensor, slack: torch.Tensor) -> torch.Tensor:
    """For each row, by how many more of `one`'s values than of `other`'s lie below some point."""
    below = torch.searchsorted(other, one + slack[:, None], right=True)
    return (torch.arange(1, RUNS + 1) - below).amax(1)


def _least_gap(statistics: int) -> int:
    """Two samples of n reach a gap of k with a chance of at most 2 C(2n, n - k) / C(2n, n) (Gnedenko and Korolyuk)."""
    chances = ((gap, 2 * math.comb(2 * RUNS, RUNS - gap) / math.comb(2 * RUNS, RUNS)) for gap in range(RUNS + 1))
    return next(gap for gap, chance in chances if chance * statistics <= FALSE_ALARMS)


def _finite(values: torch.Tensor) -> torch.Tensor:
    return values.nan_to_num(2e100).clamp(-2e100, 2e100)
