"""How composite PyTorch ops are spelled before torch-mlir sees them.

torch-mlir's own spellings are slow or differ from PyTorch. Several use f64, which TOSA lacks.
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


def group_norm(
    x: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    cudnn_enabled: bool = True,
) -> Tensor:
    groups = x.reshape(x.shape[0], num_groups, -1)
    spread, mean = variance_and_mean(groups, [2], correction=0, keepdim=True)
    y = ((groups - mean) * (spread + eps).rsqrt()).reshape(x.shape)
    per_channel = [-1] + [1] * (x.dim() - 2)
    y = y if weight is None else y * weight.reshape(per_channel)
    return y if bias is None else y + bias.reshape(per_channel)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """One product for all rows. The default repeats the weights for each of the batch."""
    rows, columns = x.reshape(-1, x.shape[-1]), weight.reshape(-1, x.shape[-1]).t()
    y = rows @ columns if bias is None else rows @ columns + bias
    return y.reshape(x.shape[:-1] + weight.shape[:-1])


def relu(x: Tensor) -> Any:
    """The default clamps to the largest finite value, and so loses an infinity."""
    return x.clamp(0, math.inf) if x.is_floating_point() else NotImplemented


def _with_scalar(compare: Callable[[Tensor, Tensor], Tensor]) -> Callable[[Tensor, float], Any]:
    """PyTorch rounds the scalar to the tensor's type. Widening the tensor makes 0.1f != 0.1."""
    return lambda x, y: compare(x, x.new_full((), y)) if x.is_floating_point() else NotImplemented


DECOMPOSITIONS: dict[Any, Callable[..., Any]] = {
    aten.var_mean.correction: variance_and_mean,
    aten.var.correction: variance,
    aten._safe_softmax.default: safe_softmax,
    aten.scaled_dot_product_attention.default: attention,
    aten.group_norm.default: group_norm,
    aten.linear.default: linear,
    aten.relu.default: relu,
    **{
        op.Scalar: _with_scalar(op.Tensor)
        for op in (aten.eq, aten.ne, aten.lt, aten.le, aten.gt, aten.ge)
    },
}
