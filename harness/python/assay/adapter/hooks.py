"""Lets the real code generator run, and takes over where it hands its output to a compiler."""

import functools
import os
from collections.abc import Callable, Sequence
from typing import Any

import torch

from assay.adapter import savings
from assay.adapter.lookup import private, replace

GraphListener = Callable[[str], None]
KernelLoader = Callable[[Sequence[str], str], Callable[..., None]]

# A byte that makes a huge number in every type.
_POISON = 0x7B

_graph_listener: GraphListener
_kernel_loader: KernelLoader


def import_compiler() -> None:
    private("torch._inductor.compile_fx")


def install() -> None:
    # On a hit in either cache, no code would be generated.
    replace("torch._inductor.config", "fx_graph_cache", False)
    replace("torch._functorch.config", "enable_autograd_cache", False)
    # Inductor's probes fall back to scalar code in silence. assay proves each toolchain itself.
    replace("torch._inductor.config:cpp", "vec_isa_ok", True)
    # Fixed, so that every machine gets the same kernels; and above 1, so that some are parallel.
    replace("torch._inductor.config:cpp", "threads", 2)
    replace("torch._dynamo.config", "cache_size_limit", 256)
    replace("torch._dynamo.config", "suppress_errors", False)
    replace("torch._inductor.graph:GraphLowering", "save_output_code", staticmethod(_on_graph))
    replace("torch._inductor.async_compile:AsyncCompile", "cpp_pybinding", _load_kernel)
    private("torch._dynamo.utils:guard_failures")
    for allocator in ("_empty_strided_cpu", "_empty_strided_cuda"):
        replace("torch._C._dynamo.guards", allocator, _poisoning(private(f"torch._C._dynamo.guards:{allocator}")))
    # PyTorch 2.6 finds "g++" in "clang++", and so gives clang a flag that makes it refuse every kernel.
    is_gcc, is_clang = (private(f"torch._inductor.cpp_builder:{name}") for name in ("_is_gcc", "_is_clang"))
    replace("torch._inductor.cpp_builder", "_is_gcc", lambda compiler: is_gcc(compiler) and not is_clang(compiler))
    # Older versions copy their header into the cache folder, which PyTorch's TestCase makes anew for each test.
    if prefix_path := getattr(private("torch._inductor.codecache"), "cpp_prefix_path", None):
        replace("torch._inductor.codecache", "cpp_prefix_path", functools.partial(str, prefix_path()))
    replace("torch._inductor.codecache", "write", _mending(private("torch._inductor.codecache:write")))
    savings.install()


def listen(on_graph: GraphListener, load_kernel: KernelLoader) -> None:
    """`on_graph` gets each graph's code. `load_kernel` gets a C++ kernel's argument types and source."""
    global _graph_listener, _kernel_loader
    _graph_listener, _kernel_loader = on_graph, load_kernel


def _mending(write: Callable[..., tuple[str, str]]) -> Callable[..., tuple[str, str]]:
    """Inductor takes any file in its cache folder that has the right name, even one that was cut short."""

    def write_whole(content: str | bytes, *args: Any, **kwargs: Any) -> tuple[str, str]:
        key, path = write(content, *args, **kwargs)
        text = content.strip()
        if os.path.getsize(path) < len(text.encode() if isinstance(text, str) else text):
            private("torch._inductor.codecache:write_atomic")(path, content)
        return key, path

    return write_whole


def _poisoning(allocate: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
    """Fresh memory may still hold what eager computed there, which would hide an element that is never written."""

    def allocate_poisoned(*args: Any) -> torch.Tensor:
        buffer = allocate(*args)
        buffer.untyped_storage().fill_(_POISON)  # type: ignore[attr-defined]
        return buffer

    return allocate_poisoned


def _on_graph(code: str) -> None:
    _graph_listener(code)


def _load_kernel(_self: Any, argtypes: Sequence[str], source_code: str) -> Callable[..., None]:
    return _kernel_loader(argtypes, source_code)
