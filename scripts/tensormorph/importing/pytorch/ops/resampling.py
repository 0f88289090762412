"""Interpolation and grid sampling. PyTorch finds the place of each sample in the tensor's type."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from tensormorph.importing.pytorch.table import Op, Operands, spells
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import conditions, movement, resampling, variable_resampling
from tensormorph.importing.spellings.arithmetic import floor
from tensormorph.importing.spellings.movement import channels_first, channels_last
from tensormorph.importing.spellings.resampling import Taps
from tensormorph.importing.spellings.sizes import Size, is_static, static
from tensormorph.importing.spellings.tensor import F32, I64, DType, Tensor, constant, select

Axis = tuple[int, Size, Size, float | None]
"""With its old and new size, and the factor if the user gave one."""


def _axes(op: Op, x: Tensor, factors: Sequence[Any]) -> list[Axis]:
    if op.node.target._overloadname == "vec":
        factors = factors[0] or [None] * (x.rank - 2)
    if any(isinstance(factor, Tensor) for factor in factors):
        raise UnsupportedError("its scale factors must be constant")
    return [(a, x.shape[a], op.out.shape[a], f) for a, f in enumerate(factors, 2)]


def _is_variable(op: Op, x: Tensor) -> bool:
    return not is_static(*x.shape[2:], *op.out.shape[2:])


def _enlarged(x: Tensor, axes: list[Axis], *, smooth: bool) -> Tensor | None:
    factors = {}
    for axis, old, new, given in axes:
        if not (factor := variable_resampling.whole_factor(old, new)) or given not in (
            None,
            factor,
        ):
            return None
        factors[axis] = factor
    return variable_resampling.enlarged(x, factors, smooth=smooth)


def _step(old: Size, new: Size, factor: float | None, real: DType) -> Tensor:
    return constant(1 / factor, real) if factor else constant(old, real) / constant(new, real)


def _variable_nearest(op: Op, x: Tensor, axes: list[Axis]) -> Tensor:
    if found := _enlarged(x, axes, smooth=False):
        return found
    for axis, old, new, factor in axes:
        # Some kernels ignore the factor if the size stays or doubles, and others do not.
        for ratio in (1, 2) if factor and factor not in (1, 2) else ():
            is_safe = conditions.greatest_of(
                conditions.equal(old, 1), 1 - conditions.equal(new, ratio * old)
            )
            conditions.require(is_safe, f"PyTorch's kernels disagree on scaling {old} by {factor}")
        doubled = movement.iota(new) * 2 + ("exact" in op.name)
        places = doubled.to(F32) * (_step(old, new, factor, F32) * 0.5)
        x = variable_resampling.nearest(x, axis, floor(places))
    return x


def _variable_smooth(op: Op, x: Tensor, axes: list[Axis], aligned: bool) -> Tensor:
    if op.name.endswith("_aa"):
        static(sum(old + new for _, old, new, _ in axes))
    is_cubic = "cubic" in op.name
    if not aligned and not is_cubic and (found := _enlarged(x, axes, smooth=True)):
        return found
    for axis, old, new, factor in reversed(axes):
        outputs = movement.iota(new, x.dtype)
        if aligned:
            places = outputs * _step(old - 1, conditions.greatest_of(new - 1, 1), None, x.dtype)
        else:
            places = (outputs + 0.5) * _step(old, new, factor, x.dtype) - 0.5
        if is_cubic:
            x = variable_resampling.cubic(x, axis, places, -0.75)
        else:
            places = select(constant(old, I64).equals(new), outputs, places) if factor else places
            x = variable_resampling.linear(x, axis, places)
    return x


@spells("upsample_nearest1d upsample_nearest2d upsample_nearest3d", Operands.AS_GIVEN)
@spells(
    "_upsample_nearest_exact1d _upsample_nearest_exact2d _upsample_nearest_exact3d",
    Operands.AS_GIVEN,
)
def _nearest(op: Op, x: Tensor, size: Any, *factors: Any) -> Tensor:
    """PyTorch's kernels for each size and layout round differently, so it is shown a ramp."""
    if _is_variable(op, x):
        return _variable_nearest(op, x, _axes(op, x, factors))
    traced, taps = op.traced(0), {}
    shape = [1 if axis == 0 and not is_static(n) else static(n) for axis, n in enumerate(x.shape)]
    order = (
        sorted(range(x.rank), key=lambda axis: -traced.stride(axis))
        if all(isinstance(stride, int) for stride in traced.stride())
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
    if _is_variable(op, x):
        return _variable_smooth(op, x, _axes(op, x, factors), aligned)
    taps = {
        axis: _smooth_taps(op.name, x.dtype.type, old, new, factor, aligned)
        for axis, old, new, factor in _axes(op, x, factors)
    }
    return resampling.resample(x, taps)


@spells("grid_sampler_2d grid_sampler_3d")
def _grid_sample(_: Op, x: Tensor, grid: Tensor, mode: int, padding: int, aligned: bool) -> Tensor:
    options = ("linear", "nearest", "cubic")[mode], ("zeros", "border", "reflection")[padding]
    return channels_first(resampling.grid_sample(channels_last(x), grid, *options, aligned))
