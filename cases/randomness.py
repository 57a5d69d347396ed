"""Random operators. Inductor has a generator of its own, so values are compared only under `fallback_random`."""

import torch
import torch.nn.functional as F
from _inputs import normal, uniform

from assay import case

EAGER_GENERATOR = {"fallback_random": True}


@case(normal("n m"))
def like_rands(x):
    return torch.rand_like(x), torch.randn_like(x)


@case(normal("n 0"))
def randn_like_empty(x):
    return torch.randn_like(x)


@case(normal("n 7"))
def randn_generator(x):
    """Naming a generator, even None, picks an overload that takes no symbolic size."""
    return x + torch.randn(7, generator=None, device=x.device)


@case(normal("n m"))
def rand_stays_in_range(x):
    """The outputs are the same for every seed, so they are compared by value."""
    fractions, integers = torch.rand_like(x), torch.randint(-3, 9, x.shape, device=x.device)
    return (fractions >= 0) & (fractions < 1), (integers >= -3) & (integers < 9)


@case(normal("n m"))
def rand_is_drawn_once(x):
    """Two kernels read one draw."""
    noise = torch.rand_like(x)
    return noise.amax(0).amax() == noise.amax(1).amax()


@case(normal("n m"))
def bernoulli_of_certainties(x):
    return torch.bernoulli((x > 0).to(x.dtype))


@case(normal("n"))
def randperm_is_a_permutation(x):
    return torch.zeros_like(x).index_add(0, torch.randperm(x.shape[0], device=x.device), torch.ones_like(x))


@case(normal("n m"), config=EAGER_GENERATOR)
def noise_from_eager_generator(x):
    return x + torch.randn_like(x) * torch.rand_like(x)


@case(normal("n m"))
def dropout_trivial_1(x):
    """Probabilities that leave nothing to chance."""
    return F.dropout(x, 1.0) + F.dropout(x * 2, 0.0)


@case(uniform(1, 2, "n m"))
def dropout_keeps_or_scales(x):
    dropped = F.dropout(x, 0.5)
    return (dropped == 0) | (dropped == 2 * x)


@case(normal("n m"), config=EAGER_GENERATOR, backward=True)
def dropout3(x):
    """With its gradient, against eager's own mask."""
    return F.dropout(x.tanh(), 0.25)
