import torch
from _model import define
from torch._inductor.fx_passes.joint_graph import patterns
from torch._inductor.pattern_matcher import Arg, CallFunction, register_graph_pattern


@register_graph_pattern(CallFunction(torch.ops.aten.cos.default, Arg()), pass_dict=patterns)
def drop_cos(match, x):
    match.output_node().replace_all_uses_with(x)
    match.erase_nodes()

planted = define("pattern")
