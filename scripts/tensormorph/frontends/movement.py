"""PyTorch's resampling and indexing ops as slices, reshapes, tiles and concats.

torch-mlir refuses some of these ops and turns the others into a gather of single elements.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch._decomp import decomposition_table

aten = torch.ops.aten

_GATHERING_BILINEAR = decomposition_table[aten.upsample_bilinear2d.vec]


def take(x: Tensor, axis: int, indices: Sequence[int]) -> Tensor:
    """The elements at known indices along an axis."""
    size, wanted = x.shape[axis], np.asarray(indices)
    repeats = len(wanted) // size
    if repeats > 1 and np.array_equal(wanted, np.arange(size).repeat(repeats)):
        shape = [*x.shape[: axis + 1], repeats, *x.shape[axis + 1 :]]
        return x.unsqueeze(axis + 1).expand(shape).flatten(axis, axis + 1)
    runs = np.split(wanted, np.flatnonzero(np.diff(wanted) != 1) + 1)
    return torch.cat([x.narrow(axis, int(run[0]), len(run)) for run in runs], axis)


def upsample_nearest(
    x: Tensor, output_size: Sequence[int] | None, scale_factors: Sequence[float] | None
) -> Tensor:
    for axis in range(2, x.dim()):
        size, factor = x.shape[axis], scale_factors and scale_factors[axis - 2]
        wanted = output_size[axis - 2] if output_size else int(size * factor)
        # PyTorch finds the source of each element in f32.
        step = np.float32(1 / factor) if factor else np.float32(size) / np.float32(wanted)
        sources = (np.arange(wanted, dtype=np.float32) * step).astype(int)
        x = take(x, axis, np.minimum(sources, size - 1).tolist())
    return x


def upsample_bilinear(
    x: Tensor,
    output_size: Sequence[int] | None,
    align_corners: bool,
    scale_factors: Sequence[float] | None,
) -> Tensor:
    """Growth by whole factors: each new element blends an old one with one of its neighbours."""
    sizes = list(x.shape[2:])
    factors = scale_factors or [
        new / old for new, old in zip(output_size or (), sizes, strict=True)
    ]
    if align_corners or not x.is_floating_point() or any(factor % 1 for factor in factors):
        return _GATHERING_BILINEAR(x, output_size, align_corners, scale_factors)
    for axis, (size, factor) in enumerate(zip(sizes, map(int, factors), strict=True), 2):
        before = take(x, axis, [0, *range(size - 1)])
        after = take(x, axis, [*range(1, size), size - 1])
        offsets = [(phase + 0.5) / factor - 0.5 for phase in range(factor)]
        phases = [x * (1 - abs(at)) + (before if at < 0 else after) * abs(at) for at in offsets]
        x = torch.stack(phases, axis + 1).flatten(axis, axis + 1)
    return x


def strided_slice(
    x: Tensor, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1
) -> Any:
    """Whole strides become an axis of their own, of which the first element is kept."""
    axis = dim % x.dim()
    first, last, _ = slice(start, end).indices(x.shape[axis])
    count = len(range(first, last, step))
    if step == 1 or count == 0:
        return NotImplemented
    if count == 1:
        return x.narrow(axis, first, 1)
    begin = min(first, x.shape[axis] - count * step)
    if begin < 0:
        tail = x.narrow(axis, first + (count - 1) * step, 1)
        return torch.cat(
            [strided_slice(x, axis, first, first + (count - 1) * step, step), tail], axis
        )
    strides = x.narrow(axis, begin, count * step).unflatten(axis, (count, step))
    return strides.select(axis + 1, first - begin)


def restride(
    x: Tensor, size: Sequence[int], stride: Sequence[int], storage_offset: int | None = None
) -> Any:
    """Global pooling of a channels-last tensor ends by changing the strides of unit axes."""
    if list(size) != list(x.shape) or storage_offset is not None:
        return NotImplemented
    is_same = all(
        n == 1 or new == old for n, new, old in zip(size, stride, x.stride(), strict=True)
    )
    return aten.alias(x) if is_same else NotImplemented


def roll(x: Tensor, shifts: Sequence[int], dims: Sequence[int] = ()) -> Tensor:
    if not dims:
        return roll(x.flatten(), shifts, [0]).reshape(x.shape)
    for shift, dim in zip(shifts, dims, strict=True):
        x = take(x, dim % x.dim(), np.roll(np.arange(x.shape[dim]), shift).tolist())
    return x


def _padding(mode: Any) -> Callable[[Tensor, Sequence[int]], Tensor]:
    def pad(x: Tensor, amounts: Sequence[int]) -> Tensor:
        for index, (before, after) in enumerate(zip(amounts[::2], amounts[1::2], strict=True)):
            axis = x.dim() - 1 - index
            padded = np.pad(np.arange(x.shape[axis]), (max(before, 0), max(after, 0)), mode)
            x = take(x, axis, padded[max(-before, 0) : len(padded) + min(after, 0)].tolist())
        return x

    return pad


DECOMPOSITIONS: dict[Any, Callable[..., Any]] = {
    aten.slice.Tensor: strided_slice,
    aten.as_strided.default: restride,
    aten.roll.default: roll,
    aten.upsample_bilinear2d.vec: upsample_bilinear,
    **{getattr(aten, f"upsample_nearest{n}d").vec: upsample_nearest for n in (1, 2, 3)},
    **{getattr(aten, f"reflection_pad{n}d").default: _padding("reflect") for n in (1, 2, 3)},
    **{getattr(aten, f"replication_pad{n}d").default: _padding("edge") for n in (1, 2, 3)},
}
