"""Inductor's lowerings and C++ operator overrides: which there are, and when one is used."""

import functools
import inspect
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch

from assay.pytorch.patches import Patches, private

_CPP = "torch._inductor.codegen.cpp"
_FOR_GPUS = (
    "symm_mem.",
    "aten._sparse_semi_structured_mm",
    "aten._scaled_grouped_mm",
    "higher_order.flex_attention_backward",
    "higher_order.flex_gemm",
    "higher_order.inline_asm_elementwise",
    "higher_order.triton_kernel_wrapper_mutation",
    "prims.inductor_cvt_e8m0_rceil",
)


def lowerings() -> dict[str, str]:
    """Each operator that has a lowering other than a fallback, with why the CPU cannot reach it, or ""."""
    targets = defaultdict(list)
    for target in private("torch._inductor.lowering:lowerings"):
        if _is_lowered(target):
            targets[_name_of(target)].append(target)
    return {name: _why_out_of_reach(name, found) for name, found in targets.items()}


def overrides() -> dict[str, str]:
    """The same for the operations of `CppOverrides`. The scalar and the vector form count as one."""
    return dict.fromkeys(_operations(private(f"{_CPP}:CppOverrides")), "")


def watch(patches: Patches, on_use: Callable[[str, str], None]) -> None:
    """`on_use` gets "lowerings" or "overrides", and a name."""
    graph = "torch._inductor.graph:GraphLowering"
    call_function = private(f"{graph}.call_function")

    def lower(self: Any, target: Any, args: Any, kwargs: Any) -> Any:
        if _is_lowered(target):
            on_use("lowerings", _name_of(target))
        return call_function(self, target, args, kwargs)

    def watched(name: str, operation: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(operation)
        def emit(*args: Any, **kwargs: Any) -> Any:
            on_use("overrides", name)
            return operation(*args, **kwargs)

        return emit

    patches.replace(graph, "call_function", lower)
    for owner in (private(f"{_CPP}:CppOverrides"), private(f"{_CPP}:CppVecOverrides")):
        for name, operation in _operations(owner).items():
            patches.set(owner, name, staticmethod(watched(name, operation)))


def _operations(owner: type) -> dict[str, Callable[..., Any]]:
    members = vars(owner).items()
    return {name: m.__func__ for name, m in members if isinstance(m, staticmethod) and not name.startswith("_")}


def _is_lowered(target: Any) -> bool:
    module = private("torch._inductor.lowering")
    lowering = module.lowerings.get(target)
    return lowering is not None and not getattr(lowering, "_is_fallback_handler", False)


def _name_of(target: Any) -> str:
    """The overloads of an operator count as one."""
    operator = getattr(target, "overloadpacket", target)
    if isinstance(operator, torch._ops.OpOverloadPacket):
        return str(operator)
    owner = "higher_order" if isinstance(operator, torch._ops.HigherOrderOperator) else "python"
    return f"{owner}.{getattr(operator, '__name__', operator)}"


def _why_out_of_reach(name: str, targets: list[Any]) -> str:
    if name.startswith(_FOR_GPUS):
        return "they need a GPU"
    overloads = [target for target in targets if _can_be_in_a_graph(target)]
    if overloads and all(map(_is_always_decomposed, overloads)):
        return "a decomposition always replaces them first"
    if overloads and all(target._schema.is_mutable for target in overloads) and name not in _kept_in_place():
        return "functionalisation replaces them first"
    return ""


def _can_be_in_a_graph(target: Any) -> bool:
    """Not TorchScript's own overloads, nor those with `out`, which no lowering accepts."""
    if not isinstance(target, torch._ops.OpOverload) or not torch._C._dispatch_has_kernel(target.name()):
        return False
    return not any(argument.is_out for argument in target._schema.arguments)


def _is_always_decomposed(target: Any) -> bool:
    if torch._C._dispatch_has_kernel_for_dispatch_key(target.name(), "CompositeImplicitAutograd"):
        return True
    decomposition = private("torch._inductor.decomposition:select_decomp_table")().get(target)
    code = getattr(inspect.unwrap(decomposition), "__code__", None) if decomposition else None
    return code is not None and "NotImplemented" not in code.co_names


@functools.cache
def _kept_in_place() -> set[str]:
    """Those that functionalisation adds for a mutated input, and those that a later pass brings back."""
    reinplace = private("torch._inductor.fx_passes.reinplace")
    restored = [*reinplace.inplaceable_ops.values(), *reinplace.inplaceable_foreach_ops.values()]
    added = {"aten.copy_", "aten.set_", "fsdp.copy_", "mkldnn._convolution_pointwise_", "onednn.qconv2d_pointwise"}
    return added | {_name_of(entry.inplace_op) for entry in restored}
