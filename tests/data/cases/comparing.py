"""Cases whose compiled form is made to differ from eager, and cases that differ by no fault."""

import torch
from torch.compiler import is_compiling

from assay import case


def matrix(n, dtype):
    return (torch.randn(n, n + 3).to(dtype),)


def halves(n, dtype):
    return (torch.randint(-9, 9, (n, 8)) + 0.5,)


@case(matrix, dtypes=(torch.float32, torch.bfloat16, torch.float64))
def slightly_off(x):
    error = {torch.float32: 1e-4, torch.bfloat16: 0.1, torch.float64: 1e-6}[x.dtype]
    return x * (1 + error) if is_compiling() else x * 1


@case(matrix)
def wrong_last_column(x):
    return torch.cat([x[:, :-1] * 2, x[:, -1:] + (50 if is_compiling() else 0)], 1)


@case(matrix, dtypes=(torch.float32, torch.bfloat16))
def sum_one_short(x):
    return (x[:, :-1] if is_compiling() else x).sum(1)


@case(halves)
def wrong_at_ties(x):
    return (x + 0.5).floor() if is_compiling() else x.round()


@case(matrix)
def wrong_dtype(x):
    return (x + 1).double() if is_compiling() else x + 1


@case(matrix)
def wrong_shape(x):
    return (x + 1).unsqueeze(0) if is_compiling() else x + 1


@case(matrix)
def wrong_structure(x):
    return (x + 1, x + 2) if is_compiling() else x + 1


@case(matrix)
def lost_nan(x):
    return x.log().nan_to_num() if is_compiling() else x.log()


@case(lambda n, dtype: (torch.full((n,), 2**60),), dtypes=(torch.int64,))
def off_by_one_in_int64(x):
    return x + (2 if is_compiling() else 1)


@case(matrix)
def lost_mutation(x):
    return x + 1 if is_compiling() else x.add_(1)


@case(matrix, backward=True)
def wrong_gradient(x):
    return x * x.detach() if is_compiling() else x * x


@case(matrix)
class WrongBuffer(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("calls", torch.zeros(()))

    def forward(self, x):
        self.calls += 2 if is_compiling() else 1
        return x + 1


@case(matrix)
def random_out_of_range(x):
    return torch.rand_like(x) * (100 if is_compiling() else 1)


@case(lambda n, dtype: (torch.randn(n), torch.tensor([0, n])), raises=(IndexError, RuntimeError))
def unchecked_index(x, index):
    return x[index.clamp(max=1) if is_compiling() else index]


@case(lambda n, dtype: (torch.randn(n, 3000),), sizes=(19, 37))
def ok_long_sum(x):
    return (x * 100).t().contiguous().sum(0), (x * 100).sum(1)


@case(matrix, dtypes=(torch.bfloat16, torch.float16))
def ok_fused_in_low_precision(x):
    return (x * 30 + 100) - 100, (x * 1.7 > x + 0.3)


@case(matrix)
def ok_random(x):
    return torch.rand_like(x), torch.nn.functional.dropout(x, 0.3), x + 1


@case(matrix)
def ok_partly_uninitialised(x):
    out = torch.empty_like(x)
    out[:, :3] = x[:, :3]
    return out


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
