"""The convolutions that torch-mlir refuses, spelled with ones that it takes."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

aten = torch.ops.aten

_MOST_GROUPS = 16


def _spread_out(x: Tensor, axis: int, step: int, before: int, after: int) -> Tensor:
    """Put zeros between the elements along an axis, and around them."""
    later = [0, 0] * (x.dim() - 1 - axis)
    x = aten.constant_pad_nd(x.unsqueeze(axis + 1), [*later, 0, step - 1]).flatten(axis, axis + 1)
    return aten.constant_pad_nd(x, [*later, before, after - (step - 1)])


def convolution(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
) -> Any:
    axes = list(range(2, x.dim()))
    ones, zeros = [1] * len(axes), [0] * len(axes)
    if transposed:
        if groups == 1 and set(dilation) == {1}:
            return NotImplemented
        # TOSA's has no groups or dilation. A list of one number stands for every axis.
        lists = (list(each) * len(axes) for each in (stride, padding, dilation, output_padding))
        for axis, step, trim, spacing, extra in zip(axes, *lists, strict=False):
            reach = spacing * (weight.shape[axis] - 1) - trim
            x = _spread_out(x, axis, step, reach, reach + extra)
        filters = weight.unflatten(0, (groups, -1)).transpose(1, 2).flatten(0, 1).flip(axes)
        return aten.convolution(x, filters, bias, ones, zeros, dilation, False, zeros, groups)
    # torch-mlir splits a few groups into convolutions of their own, and none in three dimensions.
    is_depthwise = weight.shape[1] == 1
    most = 1 if len(axes) == 3 else groups if is_depthwise else _MOST_GROUPS
    if groups <= most:
        return NotImplemented
    outputs = most * weight.shape[0] // groups
    inputs, filters = x.split(most * weight.shape[1], 1), weight.split(outputs)
    biases = [None] * len(filters) if bias is None else bias.split(outputs)
    parts = [
        aten.convolution(
            part, w, b, stride, padding, dilation, False, zeros, part.shape[1] // w.shape[1]
        )
        for part, w, b in zip(inputs, filters, biases, strict=True)
    ]
    return torch.cat(parts, 1)


DECOMPOSITIONS: dict[Any, Callable[..., Any]] = {aten.convolution.default: convolution}
