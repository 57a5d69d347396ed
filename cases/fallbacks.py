"""Operators that Inductor hands to ATen, complex ones above all, and the kernels on either side of them."""

import torch
from _inputs import normal, sample, uniform

from assay import case


def complex_pair(n, dtype):
    return tuple(torch.view_as_complex(sample(dtype, n, 6, 2)).clone() for _ in range(2))


@case(normal("3 n"))
def fft_real_input(x):
    return torch.fft.fft(x * 0.5)


@case(normal("3 n"))
def fft_real_input_real_output(x):
    return torch.fft.rfft(x).real * 2


@case(complex_pair)
def complex_fallback(a, b):
    return a * b.exp()


@case(complex_pair)
def complex_add(a, b):
    """The one complex operator that is rewritten into a kernel on the real parts."""
    return a + b


@case(uniform(0.1, 3, "n m", "n m"))
def polar(radius, angle):
    return torch.view_as_real(torch.polar(radius, angle)) + 1


@case(normal("n 4 4", "n 4 2"))
def linear_solve_between_kernels(a, b):
    dominant = a.tanh() + 6 * torch.eye(4, device=a.device)
    return torch.linalg.solve_triangular(dominant, b, upper=True).exp()
