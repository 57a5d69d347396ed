"""Orders the samples of an operator so that the first few differ as much as they can."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch

from assay.inputs.copies import tensors_in
from assay.pytorch import eager
from assay.pytorch.op_db import Sample

Feature = tuple[str, str]


def spread(samples: Sequence[Sample], ordinary: int) -> Iterator[int]:
    """The positions of the samples, each adding the most features that those before it lack.

    The first `ordinary` have a loop to run where any has, even if one must come twice. Scalars and
    empty tensors come after them.
    """
    features = [_features(sample) for sample in samples]
    loops = [_loops(sample) for sample in samples]
    seen: set[Feature] = set()
    remaining = set(range(len(samples)))
    with_loop = {at for at in remaining if loops[at]} or set(remaining)

    def take(choices: set[int]) -> int:
        best = max(choices, key=lambda at: (len(features[at] - seen), loops[at], -at))
        seen.update(features[best])
        remaining.discard(best)
        return best

    for _ in range(ordinary):
        yield take(with_loop & remaining or with_loop)
    while remaining:
        yield take(remaining)


def _loops(sample: Sample) -> int:
    """Up to two, an inner and an outer: more cost time and show little."""
    tensors = tensors_in((sample.args, sample.kwargs))
    if not tensors or not all(tensor.numel() for tensor in tensors):
        return 0
    return min(2, sum(extent > 1 for extent in tensors[0].shape))


def _features(sample: Sample) -> set[Feature]:
    # By argument, so that a long list of sizes does not outweigh an option.
    arguments = [*enumerate(sample.args), *sample.kwargs.items()]
    return {(str(name), _kind(value)) for name, value in arguments}


def _kind(value: Any) -> str:
    if isinstance(value, torch.Tensor):
        # Inductor specialises on extents of 0 and 1.
        return f"{value.dtype} {[min(extent, 2) for extent in value.shape]}"
    if isinstance(value, list | tuple):
        return str([_kind(leaf) for _, leaf in eager.named_leaves(list(value))])
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) > 2:
        return f"{type(value).__name__} {'above' if value > 0 else 'below'}"
    return type(value).__name__ if callable(value) else repr(value)
