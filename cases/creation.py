"""Tensors made from nothing: ranges, fills, constants and uninitialised memory."""

import torch
from _inputs import normal

from assay import case


@case(normal("n m"))
def arange1(x):
    """In floating point, viewed as a matrix."""
    return x + torch.arange(x.numel(), dtype=x.dtype, device=x.device).view(x.shape)


@case(normal("n 8"), dtypes=(torch.int64,))
def arange2(x):
    """Of a constant length, broadcast over the rows."""
    return x * torch.arange(8, device=x.device)


@case(normal("n"))
def arange3(x):
    """With a start and a step."""
    return x + torch.arange(5, 5 + 3 * x.shape[0], 3, device=x.device)


@case(normal("n"))
def arange4(x):
    """Counting down."""
    return x - torch.arange(x.shape[0], 0, -1, dtype=torch.int32, device=x.device)


@case(normal("n"))
def arange5(x):
    """With a fractional step."""
    return torch.arange(0, x.shape[0], 0.25, device=x.device)


@case(normal("n"))
def arange6(x):
    """Past the range of 32 bits."""
    return torch.arange(2**40, 2**40 + x.shape[0], device=x.device) * 3


@case(normal("n"))
def linspace1(x):
    return x + torch.linspace(-1, 2, x.shape[0], device=x.device)


@case(normal("n"))
def linspace2(x):
    """One point, which is the start."""
    return x + torch.linspace(3, 9, 1, device=x.device)


@case(normal("n"))
def linspace3(x):
    """No points."""
    return torch.cat([torch.linspace(3, 9, 0, device=x.device), x + 1])


@case(normal("n 7"))
def logspace(x):
    return x * torch.logspace(-1, 1, 7, device=x.device)


@case(normal("n m"))
def zeros(x):
    return torch.zeros(x.shape[1], 3, device=x.device), torch.zeros_like(x, dtype=torch.int16)


@case(normal("n m"))
def new_ones(x):
    return x.new_ones(x.shape[1], x.shape[0]), x.new_ones(x.shape[0], dtype=torch.bool)


@case(normal("n m"))
def full_boolean(x):
    return torch.full(x.shape, True, device=x.device), torch.full_like(x, False, dtype=torch.bool)


@case(normal("n m"))
def full_of_extremes(x):
    lowest = torch.iinfo(torch.int64).min
    return torch.full_like(x, -torch.inf), torch.full_like(x, torch.nan), torch.full_like(x, lowest, dtype=torch.int64)


@case(normal("n"))
def full_of_size(x):
    return torch.full((x.shape[0], 3), x.shape[0], device=x.device)


@case(normal("n m"))
def eye(x):
    return x - torch.eye(*x.shape, device=x.device)


@case(normal("n 3"))
def tensor2(x):
    """A constant short enough to be written into the kernel."""
    return x * torch.tensor([1.5, -2.0, 4.0], device=x.device)


@case(normal("n 2 6"))
def tensor3(x):
    """A constant that is kept as a buffer."""
    return x + torch.tensor([[3, 1, 4, 1, 5, 9], [2, 7, 1, 8, 2, 8]], device=x.device)


@case(normal("n"))
def constant_beside_input(x):
    """Nothing that is computed depends on the size."""
    return x.view(-1, 1), torch.arange(24, device=x.device) * 2


@case(normal("n m"))
def empty1(x):
    return torch.empty(x.shape, device=x.device)


@case(normal("n m"))
def empty2(x):
    """Filled piece by piece, so that nothing uninitialised is left."""
    result = torch.empty_like(x)
    result[:, :4] = 1
    result[:, 4:] = x[:, 4:]
    return result


@case(normal("n m"))
def empty_strided(x):
    return torch.empty_strided(x.shape, (1, x.shape[0]), device=x.device).copy_(x)


@case(normal("n m"))
def new_empty(x):
    return x.new_empty(x.shape[1], 3).fill_(2)


@case(normal("n m"))
def new_empty_strided(x):
    return x.new_empty_strided((x.shape[0], 4), (8, 2))


@case(normal("n m"), needs=("gpu",))
def to_device(x):
    return ((x + 1).cpu() * 2).to(x.device) - x


@case(normal("n 4"))
def to_device_constant(x):
    return x + torch.tensor([4.0, 3.0, 2.0, 1.0]).to(x.device) * torch.arange(4).to(x.device)
