"""The test that proves a toolchain, and warms the code generator."""

from collections.abc import Callable, Sequence

import torch

from assay.adapter import compiler, hooks, targets
from assay.definition import case
from assay.errors import UserError, summarise


@case(
    lambda n, dtype: (torch.randn(n, n + 3), torch.randn(n + 3)),
    config={"cpp.min_chunk_size": 1},
)
def probe(values: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    """Needs the vector maths library and OpenMP."""
    return (values + bias).tanh().softmax(-1)


def warm_up(cxx: str) -> str:
    """Generates code, forward and backward, and returns a kernel's source."""
    graphs: list[str] = []
    sources: list[str] = []

    def load_kernel(_argtypes: Sequence[str], source: str) -> Callable[..., None]:
        sources.append(source)
        return lambda *_args: None

    hooks.listen(graphs.append, load_kernel)
    inputs = torch.ones(5, 18, requires_grad=True), torch.ones(18)
    try:
        with targets.aimed_at(cxx):
            compiler.Compiled(probe, {"dynamic": True, "fullgraph": True}).call(*inputs).sum().backward()
    except Exception as error:
        raise UserError(
            f"torch.compile fails on a simple function: {summarise(error)}",
            "Check the PyTorch installation, and any TORCHINDUCTOR_* and TORCHDYNAMO_* variables.",
        ) from error
    if not graphs or not sources:
        hook = "AsyncCompile.cpp_pybinding" if graphs else "GraphLowering.save_output_code"
        raise UserError(
            f"torch.compile never called {hook}, which assay hooks",
            "Unset variables such as TORCHDYNAMO_DISABLE, or use a PyTorch that assay supports (docs/setup.md).",
        )
    return sources[0]
