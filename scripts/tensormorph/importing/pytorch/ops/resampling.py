"""Interpolation and grid sampling. PyTorch finds the place of each sample in the tensor's type."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from tensormorph.importing.pytorch.table import Op, Operands, spells
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import resampling
from tensormorph.importing.spellings.movement import channels_first, channels_last
from tensormorph.importing.spellings.resampling import Taps
from tensormorph.importing.spellings.sizes import is_static, static
from tensormorph.importing.spellings.tensor import Tensor


def _axes(op: Op, x: Tensor, factors: Sequence[Any]) -> list[tuple[int, int, int, float | None]]:
    """Each axis with its old and new size, and the factor if the user gave one."""
    if op.node.target._overloadname == "vec":
        factors = factors[0] or [None] * (x.rank - 2)
    return [(a, static(x.shape[a]), static(op.out.shape[a]), f) for a, f in enumerate(factors, 2)]


@spells("upsample_nearest1d upsample_nearest2d upsample_nearest3d", Operands.AS_GIVEN)
@spells(
    "_upsample_nearest_exact1d _upsample_nearest_exact2d _upsample_nearest_exact3d",
    Operands.AS_GIVEN,
)
def _nearest(op: Op, x: Tensor, size: Any, *factors: Any) -> Tensor:
    """PyTorch's kernels for each size and layout round differently, so it is shown a ramp."""
    traced, taps = op.traced(0), {}
    shape = [1 if axis == 0 and not is_static(n) else static(n) for axis, n in enumerate(x.shape)]
    order = (
        sorted(range(x.rank), key=lambda axis: -traced.stride(axis))
        if is_static(*x.shape)
        else range(x.rank)
    )
    for axis, old, _, _ in _axes(op, x, factors):
        ramp = torch.empty_permuted(shape, list(order))
        ramp.movedim(axis, -1).copy_(torch.arange(old))
        sources = op.node.target(ramp, size, *factors).movedim(axis, -1).flatten(0, -2)[0]
        taps[axis] = resampling.nearest(sources.numpy(), old)
    return resampling.resample(x, taps)


def _smooth_taps(
    name: str, real: Any, old: int, new: int, factor: float | None, aligned: bool
) -> Taps:
    step = real(1 / factor) if factor else real(old) / real(new)
    step = (real(old - 1) / real(new - 1) if new > 1 else real(0)) if aligned else step
    outputs = np.arange(new, dtype=real)
    if name.endswith("_aa"):
        kernel, radius = (
            (resampling.cubic_kernel(-0.5), 2)
            if "cubic" in name
            else (resampling.triangle_kernel, 1)
        )
        places = (outputs + 0.5) * step - 0.5
        return resampling.filtered(
            places, old, kernel, radius, stretch=max(step, 1), drop_outside=True
        )
    places = outputs * step if aligned else (outputs + 0.5) * step - 0.5
    if "cubic" in name:
        return resampling.filtered(places, old, resampling.cubic_kernel(-0.75), 2)
    return resampling.linear(outputs if old == new else places, old)


@spells("upsample_linear1d upsample_bilinear2d upsample_trilinear3d upsample_bicubic2d")
@spells("_upsample_bilinear2d_aa _upsample_bicubic2d_aa")
def _smooth(op: Op, x: Tensor, _: Any, aligned: bool, *factors: Any) -> Tensor:
    if not x.is_float:
        raise UnsupportedError("integer images are rounded by the processor's own code: use floats")
    taps = {
        axis: _smooth_taps(op.name, x.dtype.type, old, new, factor, aligned)
        for axis, old, new, factor in _axes(op, x, factors)
    }
    return resampling.resample(x, taps)


@spells("grid_sampler_2d grid_sampler_3d")
def _grid_sample(_: Op, x: Tensor, grid: Tensor, mode: int, padding: int, aligned: bool) -> Tensor:
    options = ("linear", "nearest", "cubic")[mode], ("zeros", "border", "reflection")[padding]
    return channels_first(resampling.grid_sample(channels_last(x), grid, *options, aligned))
