"""State that a compiled call changes, in a module and beside a function."""

import torch

model = torch.nn.Sequential(torch.nn.Linear(4, 6), torch.nn.BatchNorm1d(6))
compiled = torch.compile(model)
optimiser = torch.optim.SGD(compiled.parameters(), lr=0.1)
for _ in range(2):
    compiled(torch.randn(8, 4)).square().sum().backward()
    optimiser.step()
assert int(model[1].num_batches_tracked) == 2

total = torch.zeros(5)


@torch.compile
def accumulate(x):
    return total.add_(x) * 2


accumulate(torch.ones(5))
accumulate(torch.ones(5))
print("the total is", total.sum().item())
