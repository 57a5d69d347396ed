"""BERT's encoder at its base size, with a wrong lowering in one of its twelve layers."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import nn
from torch._inductor.lowering import lowerings
from torch._inductor.virtualized import V

from assay import case

WIDTH, HEADS, LAYERS, FAULTY_LAYER = 768, 12, 12, 7


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.projections, self.merge = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.first_norm, self.second_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)

    def forward(self, x: torch.Tensor) -> Any:
        query, key, value = self.projections(x).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        attended = F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        x = self.first_norm(x + self.merge(attended))
        hidden = F.gelu(self.up(x))
        return self.second_norm(x + self.down(hidden))


@case(lambda n, _dtype: (torch.randint(1000, (1, n)),), name="bert", sizes=(32,), dynamic=False)
class Bert(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.words, self.places, self.norm = nn.Embedding(1000, WIDTH), nn.Embedding(512, WIDTH), nn.LayerNorm(WIDTH)
        self.layers = nn.Sequential(*(Layer() for _ in range(LAYERS)))

    def forward(self, tokens: torch.Tensor) -> Any:
        return self.layers(self.norm(self.words(tokens) + self.places.weight[: tokens.shape[1]]))


right_erf = lowerings[torch.ops.aten.erf.default]


def erf(x: Any) -> Any:
    paths = (path for path, _ in V.graph.current_node.meta["nn_module_stack"].values())
    return lowerings[torch.ops.aten.tanh.default](x) if any(str(FAULTY_LAYER) in p for p in paths) else right_erf(x)


lowerings[torch.ops.aten.erf.default] = erf
