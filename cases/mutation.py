"""In-place operators and aliasing: writes must land, in order, and reach every alias and nothing else."""

import torch
from _inputs import normal, sample, uniform

from assay import case


@case(normal("n m", "m"))
def inplace_add(x, row):
    return x.add_(row, alpha=2)


@case(normal("n m"), layouts=("transposed", "strided"))
def inplace_chain(x):
    x.mul_(3).sub_(1).relu_().sigmoid_()


@case(normal("n m", "m"), dtypes=(torch.int32,))
def inplace_bitwise(x, row):
    x ^= row
    x &= 0x3F
    x <<= 2
    x |= 1


@case(normal("n m"))
def input_mutation1(x):
    """Read before and after the write."""
    before = x + 1
    x.mul_(2)
    return before, x + 1


@case(normal("n 8"))
def input_mutation2(x):
    """Written through a view of another shape."""
    x.view(-1, 2, 4)[:, 1].neg_()
    return x.sum(1)


@case(normal("n m", "n m"))
def input_mutation3(a, b):
    """Two inputs trade their values."""
    kept = a.clone()
    a.copy_(b)
    b.copy_(kept)


@case(normal("n m"))
def input_mutation4(x):
    """Written with a reduction of itself."""
    return x.sub_(x.amax(1, keepdim=True)).exp_()


@case(normal("n m"))
def slice_mutation2(x):
    """The slice that is written overlaps the one that was read."""
    x[:, 1:] = x[:, :-1] * 2
    x[0] = 0


@case(normal("n n"))
def add_own_transpose(x):
    x.copy_(x + x.t())


@case(normal("n n"))
def write_diagonal(x):
    x.diagonal().add_(5)
    return x * 2


@case(normal("n m"))
def view_sees_later_write(x):
    result = x.sin()
    row = result[2]
    result.add_(1)
    return row * 2, result


@case(normal("n m"))
def clone_does_not_see_write(x):
    kept = x.clone()
    x.zero_()
    return kept


@case(lambda n, dtype: (x := sample(dtype, n, 6), x))
def same_input_twice(a, b):
    a.add_(1)
    return a * b


@case(lambda n, dtype: (base := sample(dtype, n, 6), base[1:]))
def overlapping_inputs(whole, part):
    part.mul_(2)
    return whole + 1


@case(normal("n 8", "8 8"))
def aliased_buffer_reuse(x, weight):
    """A buffer must not be reused while a view of it is still to be read."""
    first = x @ weight
    view = first[:, :4]
    second = (first + 1) @ weight
    return view * second[:, 4:]


@case(normal("n m", "n m"))
def mutations_loop_fusion(a, b):
    a.add_(b)
    total = a.sum(0)
    b.mul_(a)
    a.sub_(total)
    return total


@case(lambda n, dtype: (sample(dtype, n, 0),))
def zero_element_mutation(x):
    return x.add_(1)


@case(lambda n, dtype: (sample(dtype, n, 7), sample(torch.int16, 7)))
def copy_casts_and_broadcasts(x, row):
    x.copy_(row)


@case(normal("n m", "n m"))
def out_argument(x, out):
    torch.mul(x, 3, out=out)
    return out + x


@case(normal("n m"))
def metadata_mutation(x):
    return (x + 1).t_().unsqueeze_(0).mul_(2)


@case(uniform(0.5, 2, "n 5", "m", "n 5", "m", "n 5", "m"))
def optimiser_step(weight, bias, weight_grad, bias_grad, weight_moment, bias_moment):
    grads, moments = [weight_grad, bias_grad], [weight_moment, bias_moment]
    torch._foreach_mul_(moments, 0.9)
    torch._foreach_addcmul_(moments, grads, grads, value=0.1)
    torch._foreach_addcdiv_([weight, bias], grads, torch._foreach_sqrt(moments), value=-0.01)
