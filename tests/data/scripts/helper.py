"""Its neighbour imports it, so a run of the folder leaves its main alone."""

import torch


@torch.compile
def doubled(x):
    return x * 2


if __name__ == "__main__":
    doubled(torch.randn(4))
