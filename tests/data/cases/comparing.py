"""Cases whose compiled form is made to differ from eager, and cases that differ by no fault."""

import torch
from torch.compiler import is_compiling

from assay import case


def matrix(n, dtype):
    return (torch.randn(n, n + 3).to(dtype),)


@case(matrix)
def wrong_last_column(x):
    return torch.cat([x[:, :-1] * 2, x[:, -1:] + (50 if is_compiling() else 0)], 1)


@case(lambda n, dtype: (torch.randn(n), torch.tensor([0, n])), raises=(IndexError, RuntimeError))
def unchecked_index(x, index):
    return x[index.clamp(max=1) if is_compiling() else index]


@case(matrix)
def ok_random(x):
    drawn = torch.rand_like(x), torch.randn_like(x), torch.randint(-9, 2**40, x.shape)
    return drawn, torch.nn.functional.dropout(x, 0.3), x + 1


@case(matrix)
def ok_partly_uninitialised(x):
    out = torch.empty_like(x)
    out[:, :3] = x[:, :3]
    return out


@case(matrix, dynamic=False, sizes=(19,))
def ok_nothing_to_compare(x):
    return torch.empty_like(x)


@case(lambda n, dtype: (base := torch.randn(2 * n), base[3:][::2]))
def ok_aliased_inputs(base, view):
    base.mul_(2)
    return view + 1


@case(matrix, backward=True, sizes=(19, 37))
class OkStateful(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = torch.nn.BatchNorm1d(1)

    def forward(self, x):
        return self.norm(x[:, None])


@case(lambda n, dtype: (torch.randn(n), torch.randint(n, 2 * n, (n,))), raises=(IndexError, RuntimeError))
def ok_checked_index(x, index):
    return x[index]


@case(matrix, config={"cpp.threads": 4, "cpp.min_chunk_size": 1})
def ok_parallel(x):
    return x.amax(), x.flip(1)[x[:, 0].argsort()]


@case(matrix, dynamic=False)
def ok_static(x):
    return x + 1


@case(matrix)
def falls_back(x):
    return x @ x.t()


@case(matrix)
def has_no_loop(x):
    return x[0, 0] + 1


@case(lambda n, dtype: (torch.randn(n, 5),), sizes=(3, 4, 6))
def specialises(x):
    return sum(x.unbind(0))


@case(matrix)
def breaks_the_graph(x):
    torch._dynamo.graph_break()
    return x + 1
