"""Decompositions of the two ops that PyTorch's own transformer layers run without gradients."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, linear, relu

_MASKS_PADDING = 1
"""Such a mask has one row for each sequence."""


def _attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    width: int,
    heads: int,
    weight: Tensor,
    bias: Tensor,
    output_weight: Tensor,
    output_bias: Tensor,
    mask: Tensor | None = None,
    need_weights: bool = True,
    average_attn_weights: bool = True,
    mask_type: int | None = None,
) -> tuple[Tensor, Tensor]:
    parts = map(linear, (query, key, value), weight.split(width), bias.split(width))
    q, k, v = (each.unflatten(2, (heads, width // heads)).transpose(1, 2) for each in parts)
    scores = (q / math.sqrt(width // heads)) @ k.transpose(2, 3)
    if mask is not None:
        # PyTorch adds no float mask here: any number but zero hides its place.
        hidden = mask[:, None, None] if mask_type == _MASKS_PADDING else mask
        scores = scores.masked_fill(hidden != 0, -math.inf)
    shares = scores.softmax(3)
    output = linear((shares @ v).transpose(1, 2).flatten(2), output_weight, output_bias)
    if not need_weights:
        return output, query.new_empty(0)
    return output, shares.mean(1) if average_attn_weights else shares


def _encoder_layer(x: Tensor, width: int, heads: int, *more: Any, **named: Any) -> Tensor:
    projections, (uses_gelu, norm_first, epsilon) = more[:4], more[4:7]
    norms, widening, narrowing = (more[7:9], more[9:11]), more[11:13], more[13:15]
    masking = dict(zip(("mask", "mask_type"), more[15:], strict=False)) | named

    def attend(x: Tensor) -> Tensor:
        return _attention(x, x, x, width, heads, *projections, **masking)[0]

    def feed_forward(x: Tensor) -> Tensor:
        return linear((gelu if uses_gelu else relu)(linear(x, *widening)), *narrowing)

    for block, (scale, shift) in zip((attend, feed_forward), norms, strict=True):
        if norm_first:
            x = x + block(layer_norm(x, [width], scale, shift, epsilon))
        else:
            x = layer_norm(x + block(x), [width], scale, shift, epsilon)
    return x


DECOMPOSITIONS: dict[Any, Callable[..., Any]] = {
    torch.ops.aten._native_multi_head_attention.default: _attention,
    torch.ops.aten._transformer_encoder_layer_fwd.default: _encoder_layer,
}
