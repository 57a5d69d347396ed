"""Lets the real code generator run, hears of what it emits, and can take over where it starts a compiler."""

import functools
import os
from collections.abc import Callable, Sequence
from typing import Any

import torch

from assay.pytorch import corrections
from assay.pytorch.patches import Patches, private

KernelLoader = Callable[[Sequence[str], str], Callable[..., None]]
"""Gets a C++ kernel's argument types and source, and returns what calls it."""

# A byte that makes a huge number in every type.
_POISON = 0x7B
_SKIPPING_CODEGEN = (
    ("_inductor", "fx_graph_cache"),
    ("_inductor", "fx_graph_remote_cache"),
    ("_functorch", "enable_autograd_cache"),
    ("_functorch", "enable_remote_autograd_cache"),
    ("_dynamo", "disable"),
    ("_dynamo", "suppress_errors"),
)


def import_compiler() -> None:
    private("torch._inductor.compile_fx")


def watch_graphs(patches: Patches, on_graph: Callable[[str], None]) -> None:
    """Makes each compilation generate code, and hands that code to `on_graph`."""
    # On a hit in one of these caches, no code would be generated. Nor would any with Dynamo switched off.
    for module, name in _SKIPPING_CODEGEN:
        _switch_off(patches, f"torch.{module}.config", name)
    patches.replace("torch._dynamo.config", "cache_size_limit", 256)
    _listen(patches, on_graph)
    private("torch._dynamo.utils:guard_failures")
    for name in ("_empty_strided_cpu", "_empty_strided_cuda"):
        patches.replace("torch._C._dynamo.guards", name, _poisoning(private(f"torch._C._dynamo.guards:{name}")))


def _switch_off(patches: Patches, module: str, name: str) -> None:
    """A variable such as TORCHINDUCTOR_FX_GRAPH_CACHE beats an assignment, so what it set is taken away."""
    entry = private(f"{module}:_config")[name]
    patches.set(entry, "env_value_force", private("torch.utils._config_module:_UNSET_SENTINEL"))
    patches.replace(module, name, False)


def _listen(patches: Patches, on_graph: Callable[[str], None]) -> None:
    """Inductor has one slot for a listener, which a test takes when it calls `run_and_get_code`."""
    owner = "torch._inductor.graph:GraphLowering"
    compile_to_module = private(f"{owner}.compile_to_module")

    def compile_heard(graph: Any) -> Any:
        theirs = private(owner).save_output_code

        def tell_both(code: str) -> None:
            on_graph(code)
            theirs(code)

        with Patches() as both:
            if theirs is not on_graph:
                both.replace(owner, "save_output_code", staticmethod(tell_both if theirs else on_graph))
            return compile_to_module(graph)

    patches.replace(owner, "save_output_code", staticmethod(on_graph))
    patches.replace(owner, "compile_to_module", compile_heard)


def take_over_kernels(patches: Patches, load_kernel: KernelLoader, threads: int | None = 2) -> None:
    """Inductor then compiles no C++ kernel of a Python wrapper itself.

    Args:
        threads: fixed, so that every machine gets the same kernels; and above 1, so that some are parallel.
            None leaves the number to the program.
    """

    def load(_self: Any, argtypes: Sequence[str], source_code: str) -> Callable[..., None]:
        return load_kernel(argtypes, source_code)

    patches.replace("torch._inductor.async_compile:AsyncCompile", "cpp_pybinding", load)
    # Inductor's probes fall back to scalar code in silence. assay proves each toolchain itself.
    patches.replace("torch._inductor.config:cpp", "vec_isa_ok", True)
    if threads:
        patches.replace("torch._inductor.config:cpp", "threads", threads)
    corrections.tell_clang_from_gcc(patches)
    # Older versions copy their header into the cache folder, which PyTorch's TestCase makes anew for each test.
    if prefix_path := getattr(private("torch._inductor.codecache"), "cpp_prefix_path", None):
        patches.replace("torch._inductor.codecache", "cpp_prefix_path", functools.partial(str, prefix_path()))
    patches.replace("torch._inductor.codecache", "write", _writing_whole(private("torch._inductor.codecache:write")))


def _writing_whole(write: Callable[..., tuple[str, str]]) -> Callable[..., tuple[str, str]]:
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
