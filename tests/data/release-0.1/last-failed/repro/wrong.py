# mismatch: output differs in 1 of 1 elements; at [0] eager gives 3 and compiled 2
#
# Expected: 3 in output at [0], as in eager
# Actual:   2
# Versions: PyTorch 2.14.1, Python 3.13.16, g++ (conda-forge gcc 16.2.0-7) 16.2.0; avx2 on linux

import torch


import torch

def wrong(x):
    return x + 1 if torch.compiler.is_compiling() else x + 2


def program(x0):
    v0 = wrong(x0)
    return v0


def inputs(call):
    x0 = torch.tensor([1.0], dtype=torch.float32)
    return (x0,)


def run(function, call):
    arguments = inputs(call)
    outputs = function(*arguments)
    return outputs


torch.set_num_threads(2)
torch.set_grad_enabled(False)
compiled = torch.compile(program, dynamic=False)
actual = run(compiled, 0)
expected = run(program, 0)
print("eager ran")
print("expected:", expected)
print("actual:  ", actual)
torch.testing.assert_close(actual, expected, equal_nan=True)
