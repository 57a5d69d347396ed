"""A report of two faults, which are planted in Inductor here: a wrong value and an abort."""

import os

import helper
import torch
from torch._inductor.codegen.cpp import CppVecOverrides

CppVecOverrides.tanh = staticmethod(lambda x: f"{x}.sin()")
CppVecOverrides.cosh = staticmethod(lambda x: os.abort())


def wrong(x):
    return x.tanh()


def aborts(x):
    return x.cosh()


def refuses(x):
    return x[torch.tensor(99)]


def main():
    x = torch.randn(64)
    torch.compile(aborts)(x)
    torch.testing.assert_close(torch.compile(wrong)(x), wrong(x))
    helper.doubled(x)
    try:
        torch.compile(refuses)(x)
    except IndexError:
        print("as it should")


if __name__ == "__main__":
    main()
