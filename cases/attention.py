"""Attention: the fused operators, the written-out form that Inductor rewrites into them, and what goes around them."""

import torch
import torch.nn.functional as F
from _inputs import normal, sample
from torch.nn.attention import SDPBackend, sdpa_kernel

from assay import case


def merge_heads(x):
    return x.transpose(1, 2).flatten(2)


@case(normal("2 3 n 8", "2 3 m 8", "2 3 m 8"))
def sdpa(query, key, value):
    return merge_heads(F.scaled_dot_product_attention(query * 0.5, key, value))


@case(normal("2 3 n 8", "2 3 m 8", "2 3 m 8", "n k"))
def sdpa_unaligned_mask(query, key, value, bias):
    """The mask's rows have an odd stride, and start at an odd offset."""
    return F.scaled_dot_product_attention(query, key, value, bias[:, 1 : key.shape[2] + 1]) + 1


@case(normal("2 3 n 8", "2 3 n 8", "2 3 n 8"))
def sdpa_causal_decomposed(query, key, value):
    with sdpa_kernel(SDPBackend.MATH):
        return F.scaled_dot_product_attention(query, key, value, is_causal=True)


@case(normal("2 4 n 16", "2 4 m 16", "2 4 m 16"), needs=("gpu",))
def scaled_dot_product_efficient_attention(query, key, value):
    return torch.ops.aten._scaled_dot_product_efficient_attention(query, key, value, None, False)[0] + 1


@case(normal("2 3 n 16", "2 3 m 16", "2 3 m 16"))
def attention_written_out(query, key, value):
    return ((query @ key.transpose(-2, -1)) / 4.0).softmax(-1).matmul(value).tanh()


@case(lambda n, dtype: (sample(dtype, 2, 3, n, n), torch.randint(1, n, (2,))))
def causal_and_padding_mask(scores, lengths):
    position = torch.arange(scores.shape[-1], device=scores.device)
    visible = (position[:, None] >= position) & (position < lengths[:, None, None, None])
    return scores.masked_fill(~visible, -torch.inf).softmax(-1)


@case(normal("3 n n", "3 9"))
def relative_position_bias(scores, table):
    position = torch.arange(scores.shape[-1], device=scores.device)
    return scores + table[:, (position[:, None] - position).clamp(-4, 4) + 4]


@case(normal("2 n 16", "n 8"), dtypes=(torch.bfloat16,))
def rotary_embedding(x, angles):
    first, second = x.chunk(2, -1)
    cos, sin = angles.cos(), angles.sin()
    return torch.cat([first * cos - second * sin, first * sin + second * cos], -1)


@case(lambda n, dtype: (sample(dtype, 2, n, 8), sample(dtype, 2, 1, 8), torch.tensor([n - 4])))
def key_cache_update(cache, key, position):
    cache[:, position] = key
    return (cache * key).sum(-1)
