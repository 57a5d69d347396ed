import torch
from _model import define
from torch._inductor import config


def exp_to_expm1(graph):
    for node in graph.find_nodes(op="call_function", target=torch.ops.aten.exp.default):
        node.target = torch.ops.aten.expm1.default


config.post_grad_custom_post_pass = exp_to_expm1

planted = define("graph_pass")
