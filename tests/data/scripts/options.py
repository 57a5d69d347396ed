"""Each way to call torch.compile, with options that show in the emitted code."""

import torch
from torch._inductor import config


@torch.compile(dynamic=True, fullgraph=True)
def decorated(x):
    return x.softmax(-1)


def fixed(x):
    return x.cos() + 1


def patched(x):
    return x.exp() * 2


def broken_in_two(x):
    y = x.sin()
    print("a graph break")
    return y + 1


def never_called(x):
    return x


decorated(torch.randn(5, 18))
decorated(torch.randn(7, 40))
torch.compile(never_called)
torch.compile(fixed, backend="eager")(torch.randn(3))

if __name__ == "__main__":
    for _ in range(50):
        torch.compile(fixed, dynamic=False, options={"cpp.simdlen": 1})(torch.randn(1234, dtype=torch.float64))
    with config.patch({"cpp.min_chunk_size": 1, "cpp.threads": 2}), torch.no_grad():
        torch.compile(patched)(torch.randn(64, requires_grad=True))
    torch.compile(broken_in_two)(torch.randn(9))
    torch.compiler.reset()  # Or else the graphs of the call above would serve.
    torch.compile(broken_in_two, fullgraph=True)(torch.randn(9))
