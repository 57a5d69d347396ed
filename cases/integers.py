"""Integer and boolean arithmetic: wrapping, division, bits."""

import torch
from _inputs import full_range, nonzero, normal, sample

from assay import case


@case(full_range("n m", "m"), dtypes=(torch.int8, torch.int16))
def wrapping_arithmetic(a, b):
    return a + b, a - b, a * b, -a


@case(normal("n m", "m"), dtypes=(torch.int32,))
def integer_arithmetic(a, b):
    return a * b - 7, a.abs(), a.sign(), a.maximum(b), a.clamp(-9, 9), a.relu()


@case(nonzero("n m", "m"), dtypes=(torch.int8, torch.int64))
def integer_division(a, b):
    return a // b, a.div(b, rounding_mode="trunc"), a % b, a.fmod(b)


@case(normal("n m"), dtypes=(torch.int32,))
def integer_division_by_constant(x):
    return x // 4, x // -3, x % 8, x % -5


@case(normal("n m"), dtypes=(torch.int64,))
def integer_power(x):
    return x**2, x**5, 2 ** (x.abs() % 9)


@case(nonzero("n m", "m"), dtypes=(torch.int32,))
def common_divisors(a, b):
    return torch.gcd(a, b) + torch.lcm(a, b)


@case(full_range("n m", "m"), dtypes=(torch.uint8, torch.int64))
def bitwise(a, b):
    return a & b, a | b, a ^ b, ~a


@case(lambda n, dtype: (sample(dtype, n, 11), torch.randint(7, (11,), dtype=dtype)), dtypes=(torch.int32,))
def shifts(value, places):
    return value << places, value >> places, value >> 2


@case(normal("n m", "m"), dtypes=(torch.bool, torch.float32))
def logical(a, b):
    return a.logical_and(b), a.logical_or(b), a.logical_xor(b), a.logical_not()


@case(normal("n m", "n m", "m"), dtypes=(torch.bool,))
def boolean_arithmetic(a, b, c):
    return a + b, a * b, (a ^ c) | ~b, torch.where(c, a, b), a.maximum(c)


@case(full_range("n m", "m"), dtypes=(torch.uint8, torch.int64))
def compare_full_range(a, b):
    """Neither a signed comparison of bytes nor a detour through float gets these right."""
    return a < b, a >= 200, a == a - 1


@case(full_range("n 6"), dtypes=(torch.uint8,))
def unpack_nibbles(packed):
    return torch.stack([packed & 15, packed >> 4], -1).flatten(1).float() - 8


@case(lambda n, dtype: (torch.randint(2**31, (n, 5)),), dtypes=(torch.int64,))
def multiplicative_hash(keys):
    return ((keys * 2654435761) >> 13 ^ keys) % 1009


@case(lambda n, dtype: (torch.randint(60000, (n, 5), dtype=torch.int32),), dtypes=(torch.int32,))
def uint(x):
    return x.to(torch.uint8), x.to(torch.uint16), x.to(torch.uint32).float(), x.to(torch.uint64)
