"""The functions of torch.special, each within its domain."""

import torch
from _inputs import normal, uniform

from assay import case


def pointwise_case(name, inputs):
    function = getattr(torch.special, name)
    case(inputs, name=f"pointwise_{name}")(lambda *arguments: function(*arguments))


def with_degrees(low, high):
    return lambda n, dtype: (*uniform(low, high, "n 9")(n, dtype), torch.randint(6, (n, 9)).to(dtype))


for name in ("airy_ai", "i0e", "i1e", "spherical_bessel_j0"):
    pointwise_case(name, uniform(-4, 4, "n 9"))
for name in ("digamma", "psi"):
    pointwise_case(name, uniform(0.2, 12, "n 9"))
for order in "01":
    pointwise_case(f"modified_bessel_k{order}", uniform(0.2, 6, "n 9"))
    pointwise_case(f"scaled_modified_bessel_k{order}", uniform(0.2, 6, "n 9"))
for name in ("gammainc", "gammaincc"):
    pointwise_case(name, uniform(0.5, 6, "n 9", "n 9"))
pointwise_case("ndtri", uniform(0.02, 0.98, "n 9"))
pointwise_case("zeta", uniform(1.5, 5, "n 9", "n 9"))
for kind in "tuvw":
    pointwise_case(f"chebyshev_polynomial_{kind}", with_degrees(-0.9, 0.9))
    pointwise_case(f"shifted_chebyshev_polynomial_{kind}", with_degrees(0.05, 0.95))
for name in ("hermite_polynomial_h", "hermite_polynomial_he", "laguerre_polynomial_l", "legendre_polynomial_p"):
    pointwise_case(name, with_degrees(-0.9, 0.9))


@case(uniform(0.5, 8, "n 9"))
def pointwise_polygamma(x):
    """Orders 0 and 1 have functions of their own in the emitted code."""
    return torch.special.polygamma(0, x), torch.special.polygamma(1, x), torch.special.polygamma(3, x)


@case(uniform(-0.95, 0.95, "n 9"))
def error_functions(x):
    return x.erf(), x.erfc(), x.erfinv(), torch.special.erfcx(x)


@case(normal("n 9"))
def normal_distribution_function(x):
    return torch.special.ndtr(x), torch.special.log_ndtr(x)


@case(uniform(2.5, 9, "n 9"))
def log_gamma(x):
    return x.lgamma(), torch.special.multigammaln(x, 2)


@case(uniform(0.3, 9, "n 9"))
def bessel_functions(x):
    special = torch.special
    return special.bessel_j0(x), special.bessel_j1(x), special.bessel_y0(x), special.bessel_y1(x)


@case(normal("n 9"))
def modified_bessel_first_kind(x):
    special = torch.special
    return special.i0(x), special.i1(x), special.modified_bessel_i0(x), special.modified_bessel_i1(x)


@case(uniform(0.05, 0.95, "n 9", "n 9"))
def entropy_terms(p, q):
    return torch.special.entr(p), torch.xlogy(p, q), torch.special.xlog1py(p, q), p.logit(), p.sinc()
