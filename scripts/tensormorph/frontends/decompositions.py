"""How composite PyTorch ops are spelled before torch-mlir sees them.

torch-mlir's own spellings compute variances and softmax's guard in f64, which TOSA does not have.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

aten = torch.ops.aten


def variance_and_mean(
    x: Tensor,
    dim: Sequence[int] | None = None,
    *,
    correction: float | None = None,
    keepdim: bool = False,
) -> tuple[Tensor, Tensor]:
    axes = list(dim or range(x.dim()))
    count = math.prod(x.shape[axis] for axis in axes)
    wide = x.to(torch.promote_types(x.dtype, torch.float32))
    mean = wide.mean(axes, keepdim=True)
    centred = wide - mean
    squares = (centred * centred).sum(axes, keepdim=True)
    freedom = count - (1 if correction is None else correction)
    variance = squares * (1 / freedom if freedom > 0 else math.inf)
    if not keepdim:
        variance, mean = variance.squeeze(axes), mean.squeeze(axes)
    return variance.to(x.dtype), mean.to(x.dtype)


def variance(x: Tensor, dim: Sequence[int] | None = None, **options: Any) -> Tensor:
    return variance_and_mean(x, dim, **options)[0]


def safe_softmax(x: Tensor, dim: int, dtype: torch.dtype | None = None) -> Tensor:
    """Softmax that gives zeros for a row of -inf, at the cost of two ops on each row's totals.

    Any other row has a finite peak and a sum of at least 1, so neither bound changes it.
    """
    x = x.to(dtype or x.dtype)
    peak = torch.maximum(x.amax(dim, keepdim=True), x.new_full((), torch.finfo(x.dtype).min))
    powers = (x - peak).exp()
    return powers * torch.maximum(powers.sum(dim, keepdim=True), x.new_ones(())).reciprocal()


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """Scale and mask follow the first product, where a kernel applies them in registers."""
    if dropout_p:
        raise ValueError("attention with dropout is random: export the module in eval() mode")
    dtype = query.dtype
    query, key, value = (
        t.to(torch.promote_types(dtype, torch.float32)) for t in (query, key, value)
    )
    if enable_gqa:
        key, value = (
            t.unsqueeze(-3)
            .expand(*t.shape[:-2], query.shape[-3] // t.shape[-3], -1, -1)
            .flatten(-4, -3)
            for t in (key, value)
        )
    scores = query @ key.transpose(-2, -1) * (query.shape[-1] ** -0.5 if scale is None else scale)
    if is_causal:
        rows, columns = scores.shape[-2:]
        attn_mask = torch.arange(rows).unsqueeze(1) >= torch.arange(columns)
    if attn_mask is not None:
        if attn_mask.dtype == torch.bool:
            attn_mask = torch.where(attn_mask, scores.new_zeros(()), scores.new_full((), -math.inf))
        scores = scores + attn_mask
    return (safe_softmax(scores, -1) @ value).to(dtype)


DECOMPOSITIONS: dict[Any, Callable[..., Any]] = {
    aten.var_mean.correction: variance_and_mean,
    aten.var.correction: variance,
    aten._safe_softmax.default: safe_softmax,
    aten.scaled_dot_product_attention.default: attention,
}
