"""Resize, and the ops that sample an image at computed places."""

from typing import Any

import numpy as np

from tensormorph.graph import Array
from tensormorph.importing.onnx.table import Node, spells
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import (
    arithmetic,
    indexing,
    movement,
    reductions,
    resampling,
    rounded_sizes,
    variable_resampling,
)
from tensormorph.importing.spellings.conditions import greatest_of
from tensormorph.importing.spellings.movement import along, channels_first, channels_last
from tensormorph.importing.spellings.resampling import Taps
from tensormorph.importing.spellings.sizes import Size, is_static, normalized, static
from tensormorph.importing.spellings.tensor import F32, I64, Operand, Tensor, constant, select

# A function, and what is added before it.
_ROUNDINGS = {
    "floor": ("floor", 0),
    "ceil": ("ceil", 0),
    "round_prefer_floor": ("ceil", -0.5),
    "round_prefer_ceil": ("floor", 0.5),
}


def _places(mode: str, old: int, new: int, scale: np.float32, crop: Any) -> Array:
    """In f32, as ONNX Runtime finds them."""
    x = np.arange(new, dtype=F32)
    if mode == "tf_crop_and_resize":
        along_crop = (
            x * (crop[1] - crop[0]) * (old - 1) / (new - 1)
            if new > 1
            else x + (crop[1] - crop[0]) * (old - 1) / 2
        )
        return np.asarray(crop[0] * (old - 1) + along_crop)
    centred = (x + 0.5) / scale - 0.5
    places: Array = {
        "half_pixel": centred,
        "half_pixel_symmetric": centred + old / 2 * (1 - new / (scale * old)),
        "pytorch_half_pixel": centred * (new > 1),
        "align_corners": x * (old - 1) / max(new - 1, 1),
        "asymmetric": x / scale,
        "tf_half_pixel_for_nn": (x + 0.5) / scale,
    }[mode]
    return places


def _taps(node: Node, places: Array, old: int, scale: np.float32) -> Taps:
    if node["mode"] == "nearest":
        rounding, shift = _ROUNDINGS[node["nearest_mode"]]
        return resampling.nearest(getattr(np, rounding)(places + shift), old)
    stretch = max(1 / float(scale), 1) if node["antialias"] else 1
    if node["mode"] == "linear" and stretch == 1:
        return resampling.linear(places, old)
    is_cubic = node["mode"] == "cubic"
    kernel = (
        resampling.cubic_kernel(node["cubic_coeff_a"]) if is_cubic else resampling.triangle_kernel
    )
    return resampling.filtered(
        places, old, kernel, 1 + is_cubic, stretch=stretch, drop_outside=node["exclude_outside"]
    )


def _variable_places(mode: str, old: Size, new: Size, scale: Tensor) -> Tensor:
    x = movement.iota(new, F32)
    centred = (x + 0.5) / scale - 0.5
    places = {
        "half_pixel": centred,
        "half_pixel_symmetric": centred + constant(old, F32) * 0.5 * (1 - new / (scale * old)),
        "pytorch_half_pixel": select(constant(new, I64) > 1, centred, 0),
        "align_corners": x * (old - 1) / greatest_of(new - 1, 1),
        "asymmetric": x / scale,
        "tf_half_pixel_for_nn": (x + 0.5) / scale,
    }
    return places[mode]


def _samples_centres(node: Node, factor: int) -> bool:
    """Whether enlarging by this factor takes the samples of `variable_resampling.enlarged`."""
    old, scale = 5, F32.type(factor)
    places = _places(node["coordinate_transformation_mode"], old, old * factor, scale, None)
    if node["mode"] == "nearest":
        return np.array_equal(
            _taps(node, places, old, scale).sources[:, 0], np.arange(old).repeat(factor)
        )
    return node["mode"] == "linear" and np.array_equal(
        places, _places("half_pixel", old, old * factor, scale, None)
    )


def _variable_resize(node: Node, x: Tensor, axes: list[tuple[int, Size, Any]]) -> Tensor:
    """Each axis comes with its new size, and its scale unless that follows from the sizes."""
    mode = node["coordinate_transformation_mode"]
    if mode == "tf_crop_and_resize" or node["antialias"] or node["exclude_outside"]:
        static(sum(x.shape[axis] + new for axis, new, _ in axes))
    factors = {
        axis: factor
        for axis, new, scale in axes
        if (factor := variable_resampling.whole_factor(x.shape[axis], new))
        and scale in (None, factor)
        and mode != "align_corners"
        and _samples_centres(node, factor)
    }
    is_smooth = node["mode"] != "nearest"
    if len(factors) == len(axes) and (
        y := variable_resampling.enlarged(x, factors, smooth=is_smooth)
    ):
        return y
    for axis, new, given in reversed(axes):
        old = x.shape[axis]
        scale = constant(new, F32) / old if given is None else constant(given, F32)
        places = _variable_places(mode, old, new, scale)
        if node["mode"] == "linear":
            x = variable_resampling.linear(x, axis, places)
        elif is_smooth:
            x = variable_resampling.cubic(x, axis, places, node["cubic_coeff_a"])
        else:
            rounding, shift = _ROUNDINGS[node["nearest_mode"]]
            x = variable_resampling.nearest(x, axis, getattr(arithmetic, rounding)(places + shift))
    return x


def _sizes_and_scales(node: Node, old: list[Any]) -> tuple[list[Any], list[Any]]:
    if scales := node.numbers(2, "scales"):
        return [rounded_sizes.scaled(n, s, F32) for n, s in zip(old, scales, strict=True)], scales
    new = node.numbers(3, "sizes")
    scales = [
        1 if a == b else F32.type(a) / F32.type(b) if is_static(a, b) else None
        for a, b in zip(new, old, strict=True)
    ]
    if policy := {"not_larger": min, "not_smaller": max}.get(node["keep_aspect_ratio_policy"]):
        static(sum(old) + sum(new))
        return [int(policy(scales) * n + 0.5) for n in old], [policy(scales)] * len(old)
    return new, scales


@spells("Resize")
def _resize(node: Node, x: Tensor, *_: Any) -> Tensor:
    axes = [normalized(axis, x.rank) for axis in node["axes"] or range(x.rank)]
    mode, taps, outside = node["coordinate_transformation_mode"], {}, constant(False)
    crops = np.reshape(
        node.numbers(1, "roi") if mode == "tf_crop_and_resize" else [0, 1] * len(axes), (2, -1)
    ).T.astype(F32)
    if not x.is_float and node["mode"] != "nearest":
        raise UnsupportedError("it interpolates integers, whose rounding ONNX leaves open")
    wanted = list(zip(axes, *_sizes_and_scales(node, [x.shape[a] for a in axes]), strict=True))
    changed = [(axis, new, scale) for axis, new, scale in wanted if scale != 1]
    if not all(is_static(x.shape[axis], new) for axis, new, _ in changed):
        return _variable_resize(node, x, changed)
    for (axis, new, scale), crop in zip(wanted, crops, strict=True):
        is_cropped = mode == "tf_crop_and_resize" and crop.tolist() != [0, 1]
        if scale != 1 or is_cropped:
            old = static(x.shape[axis])
            places = _places(mode, old, new, F32.type(scale), crop)
            taps[axis] = _taps(node, places, old, F32.type(scale))
            if is_cropped:
                outside = outside | along(constant((places < 0) | (places > old - 1)), axis, x.rank)
    y = resampling.resample(x, taps)
    return select(outside, node["extrapolation_value"], y) if outside.rank else y


@spells("GridSample")
def _grid_sample(node: Node, x: Tensor, grid: Tensor) -> Tensor:
    options = node["mode"].removeprefix("bi"), node["padding_mode"], node["align_corners"]
    return channels_first(
        resampling.grid_sample(channels_last(x).to(grid.dtype), grid, *options)
    ).to(x.dtype)


def _region_taps(
    node: Node, start: Tensor, end: Tensor, bins: int, size: int
) -> list[tuple[Tensor, Operand]]:
    """Two neighbours for each sample, as [regions, samples]. Past the edge they weigh 0."""
    is_centred = node["coordinate_transformation_mode"] == "half_pixel"
    length = (end - start) * node["spatial_scale"]
    length = length if is_centred else arithmetic.maximum(length, 1)
    samples = bins * node["sampling_ratio"]
    places = (
        start * node["spatial_scale"]
        - 0.5 * is_centred
        + length * ((np.arange(samples) + 0.5) / samples)
    )
    counts, places = (
        ((places >= -1) & (places <= size)).to(start.dtype),
        arithmetic.clamp(places, 0, size - 1),
    )
    below = arithmetic.floor(places)
    return [(below, (1 - (places - below)) * counts), (below + 1, (places - below) * counts)]


@spells("RoiAlign")
def _align_regions(node: Node, x: Tensor, regions: Tensor, images: Tensor) -> Tensor:
    ratio, bins = node["sampling_ratio"], (node["output_height"], node["output_width"])
    if ratio <= 0 or node["mode"] != "avg":
        raise UnsupportedError("only an average over a fixed sampling_ratio is supported")
    left, top, right, bottom = movement.chunks(regions, 1, 4)
    rows, columns = (
        _region_taps(node, *edges, count, static(size))
        for edges, count, size in zip(
            ((top, bottom), (left, right)), bins, x.shape[2:], strict=True
        )
    )
    checked = indexing.take(movement.iota(x.shape[0], x.dtype), 0, images, from_end=False)
    axes: list[list[tuple[Tensor, Operand]]] = [
        [(checked.reshape(1, -1, 1, 1), 1)],
        [
            (movement.unsqueeze(place, 0, 3), movement.unsqueeze(weight, 0, 3))
            for place, weight in rows
        ],
        [
            (movement.unsqueeze(place, 0, 2), movement.unsqueeze(weight, 0, 2))
            for place, weight in columns
        ],
    ]
    y = resampling.sample(movement.unsqueeze(channels_last(x), 0), axes)
    return channels_first(
        reductions.mean(y.reshape(-1, bins[0], ratio, bins[1], ratio, x.shape[1]), [2, 4], False)
    )
