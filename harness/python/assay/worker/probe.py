"""The test that proves a toolchain, and the first compilations that warm the code generator."""

import warnings

import torch

from assay.model.errors import UserError, summarise
from assay.model.result import Graph
from assay.protocol.messages import Event, KernelEmitted, NeedKernel
from assay.pytorch import compiler, targets
from assay.sources.definition import case

_OPTIONS = {"dynamic": True, "fullgraph": True}


@case(
    lambda n, dtype: (torch.randn(n, n + 3), torch.randn(n + 3)),
    config={"cpp.min_chunk_size": 1},
)
def probe(values: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    """Needs the vector maths library and OpenMP."""
    return (values + bias).tanh().softmax(-1)


class Overheard:
    """A channel that keeps the emitted code to itself."""

    def __init__(self) -> None:
        self.graphs: list[str] = []
        self.kernels: list[str] = []

    def send(self, event: Event) -> None:
        if isinstance(event, Graph):
            self.graphs.append(event.code)
        elif isinstance(event, KernelEmitted):
            self.kernels.append(event.source)

    def ask(self, question: NeedKernel) -> None:
        return None


def warm_up(cxx: str, overheard: Overheard) -> str:
    """Generates code, forward and backward, and returns a kernel's source."""
    inputs = torch.ones(5, 18, requires_grad=True), torch.ones(18)
    try:
        with warnings.catch_warnings(), targets.aimed_at(cxx):
            warnings.simplefilter("ignore")
            compiler.Compiled(probe, _OPTIONS).call(*inputs).sum().backward()
    except Exception as error:
        raise UserError(
            f"torch.compile fails on a simple function: {summarise(error)}",
            "Check the PyTorch installation, and any TORCHINDUCTOR_* and TORCHDYNAMO_* variables.",
        ) from error
    if not overheard.graphs or not overheard.kernels:
        hook = "AsyncCompile.cpp_pybinding" if overheard.graphs else "GraphLowering.save_output_code"
        raise UserError(
            f"torch.compile never called {hook}, which assay hooks",
            "Unset variables such as TORCHDYNAMO_DISABLE, or use a PyTorch that assay supports (docs/setup.md).",
        )
    return overheard.kernels[0]


def prove_gpu(device: str, overheard: Overheard) -> None:
    """Compiles and runs a kernel, so that a broken installation is one error and not a failure of every test."""
    hint = "Check that plain torch.compile works on this device, and any TRITON_* and TORCHINDUCTOR_* variables."
    compiled = compiler.Compiled(lambda x: x.tanh() + 1, _OPTIONS)
    try:
        with warnings.catch_warnings(), compiler.patched({"cpp_wrapper": False}):
            warnings.simplefilter("ignore")
            compiled.call(torch.ones(5, 18, device=device)).cpu()
    except Exception as error:
        raise UserError(f"torch.compile fails on a simple function on {device}: {summarise(error)}", hint) from error
    if not any("triton" in graph for graph in overheard.graphs):
        raise UserError(f"torch.compile emitted no Triton kernel for a simple function on {device}", hint)
