"""The other forms of a CPU kernel: OpenMP regions, which small sizes would not get, one thread, and scalar loops."""

import torch
import torch.nn.functional as F
from _inputs import distinct, normal, quarters, sample

from assay import case

PARALLEL = {"cpp.threads": 4, "cpp.min_chunk_size": 1}
ONE_THREAD = {"cpp.threads": 1}
SCALAR = {"cpp.simdlen": 1}


def in_both_forms(inputs, **options):
    """Makes the cases parallel_NAME and scalar_NAME."""

    def register(subject):
        case(inputs, config=PARALLEL, name=f"parallel_{subject.__name__}", **options)(subject)
        return case(inputs, config=SCALAR, name=f"scalar_{subject.__name__}", **options)(subject)

    return register


@in_both_forms(normal("n m", "m"))
def pointwise(x, row):
    return torch.where(x > row, x.sigmoid(), (x * row).tanh())


@in_both_forms(normal("n 7"))
def full_reductions(x):
    return x.sum(), x.amax(), (x > 2).any()


@in_both_forms(normal("n 7"))
def welford(x):
    return torch.var_mean(x)


@in_both_forms(quarters("n 7"))
def argmax(x):
    """Ties fall into different threads' shares, and the first must win."""
    return x.argmax(), x.argmin()


@in_both_forms(normal("n m"), dtypes=(torch.bfloat16,))
def softmax(x):
    return x.softmax(-1)


@in_both_forms(lambda n, dtype: (*quarters("n 9")(n, dtype), torch.randint(3, (n,))))
def atomic_scatter(source, rows):
    return source.new_zeros(3, 9).index_put((rows,), source, accumulate=True)


@case(normal("n m"), config=PARALLEL)
def parallel_transpose(x):
    return x.t().contiguous()


@case(normal("n"), config=PARALLEL, sizes=(130, 2, 3, 17))
def parallel_with_idle_threads(x):
    return x.abs().amin(), x.sum()


@case(distinct("2 n"), config=PARALLEL, sizes=(1000, 1777, 4001))
def parallel_inner_reduction(x):
    return x.amax(1), x.argmax(1)


@case(normal("n m"), config={"cpp.dynamic_threads": True, "cpp.min_chunk_size": 1})
def parallel_with_dynamic_threads(x):
    return x.abs().amax(), x.exp()


@case(
    lambda n, dtype: (sample(dtype, n, 12), torch.arange(1, n + 1)),
    config=PARALLEL,
    raises=(IndexError, RuntimeError),
)
def parallel_device_assert(table, rows):
    return table[rows] + 1


@case(normal("n 9", "n 9"), config=SCALAR)
def scalar_maths(a, b):
    positive = a.abs() + 0.5
    return a.sin(), a.erf(), a.expm1(), positive.log1p(), positive.rsqrt(), positive**b, a.atan2(b), a.floor(), a.sign()


@case(normal("n 9", "9"), config=SCALAR, dtypes=(torch.int8,))
def scalar_integers(a, b):
    return a * b, a // (b | 1), a % (b | 1), a << (b & 3), ~a, a.float()


@case(normal("n m"), config=SCALAR)
def scalar_masked_load(x):
    return F.pad(x, (2, 1), value=3).flip(1)


@case(normal("n m"), config={"cpp.enable_loop_tail_vec": False})
def scalar_tail_after_vectors(x):
    return x.exp(), x.sum(1)


@case(normal("n m", "m"), config=ONE_THREAD, sizes=(700, 901))
def one_thread_pointwise(x, row):
    """At a size that two threads would share."""
    return (x * row).tanh(), x.t().contiguous()


@case(quarters("n 64"), config=ONE_THREAD, sizes=(700, 901))
def one_thread_reductions(x):
    return x.sum(), x.argmax(), torch.var_mean(x)


@case(lambda n, dtype: (*quarters("n 9")(n, dtype), torch.randint(3, (n,))), config=ONE_THREAD)
def one_thread_scatter(source, rows):
    """One thread adds without atomics, and Inductor lowers scatter_add itself."""
    sums = source.new_zeros(3, 9)
    return sums.index_put((rows,), source, accumulate=True), sums.scatter_add(0, rows[:, None].expand(-1, 9), source)
