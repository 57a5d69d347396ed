"""The settings that turn off one part of Inductor each, the narrowest first. Not every version has them all."""

from collections.abc import Sequence
from typing import Any

Settings = dict[str, Any]

SCHEDULING: list[tuple[str, Settings]] = [
    ("reuse of a kernel's input for its output", {"inplace_buffers": False}),
    ("buffer reuse", {"allow_buffer_reuse": False}),
    ("reordering for peak memory", {"reorder_for_peak_memory": False}),
    ("fusion", {"max_fusion_size": 1}),
    ("custom pass before fusion", {"_pre_fusion_custom_pass": None}),
    ("custom pass after fusion", {"_post_fusion_custom_pass": None}),
]
CACHES: list[Settings] = [{"fx_graph_cache": False}, {"force_disable_caches": True}]
FLAGS: list[Settings] = [{"cpp.enable_unsafe_math_opt_flag": False}, {"cpp.enable_floating_point_contract_flag": "off"}]
ROUNDING: list[Settings] = [{"emulate_precision_casts": True}]

_CPP: list[tuple[str, Settings]] = [
    ("vectorisation", {"cpp.simdlen": 1}),
    ("threads", {"cpp.threads": 1}),
]
_TRITON: list[tuple[str, Settings]] = [
    ("tiling", {"triton.max_tiles": 1}),
    ("persistent reductions", {"triton.persistent_reductions": False}),
    ("split reductions", {"split_reductions": False}),
    ("CUDA graphs", {"triton.cudagraphs": False}),
]
_PASSES: dict[str, Settings] = {
    "constant_fold_uniform_value": {"joint_graph_constant_folding": False},
    "reorder_for_locality": {"reorder_for_locality": False},
    "pattern": {"pattern_matcher": False},
}


def of_codegen(on_cpu: bool) -> list[tuple[str, Settings]]:
    return _CPP if on_cpu else _TRITON


def against_pass(within: Sequence[str]) -> list[Settings]:
    """`within` names a group of passes, and then maybe a pass in it, and then maybe "pattern"."""
    own = [_PASSES.get(name, {name: None}) for name in within[1:2]]
    by_name: list[Settings] = [{"disabled_passes": name} for name in within[1:2]]
    return [*own, *by_name, *([_PASSES["pattern"]] if within else []), *({f"use_{name}": False} for name in within[:1])]


def to_source(settings: Settings) -> str:
    return "; ".join(f"torch._inductor.config.{name} = {value!r}" for name, value in settings.items())
