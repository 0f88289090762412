"""Reductions, sorting, normalizations and resizing."""

import numpy as np

from tensormorph.graph import Array
from tensormorph.importing.spellings import (
    arithmetic,
    fourier,
    movement,
    quantization,
    reductions,
    resampling,
    sorting,
    windows,
)
from tensormorph.importing.spellings.fourier import Complex
from tensormorph.importing.spellings.sizes import static
from tensormorph.importing.spellings.tensor import F32, I32, I64, Tensor, constant, select, widened
from tensormorph.importing.tflite.ops.results import activated, centred, through_floats
from tensormorph.importing.tflite.table import Node, Takes, add_rows, spells

_KINDS = {"SUM": "sum", "REDUCE_PROD": "product"}
_FRACTION_BITS = 10  # Of a place in a quantized image.


def _reduce(node: Node, x: Tensor, _: Tensor) -> Tensor:
    kind = _KINDS.get(node.name, node.name.removeprefix("REDUCE_").lower())
    return reductions.reduce(kind, widened(x), node.numbers(1, "axes"), node["keepDims"])


@spells("MEAN")
def _mean(node: Node, x: Tensor, _: Tensor) -> Tensor:
    axes = node.numbers(1, "axes")
    if x.is_float:
        return reductions.mean(widened(x), axes, node["keepDims"])
    return arithmetic.divide_truncating(
        reductions.total(x.to(I64), axes, node["keepDims"]), reductions.count(x, axes)
    )


@spells("MEAN SUM", Takes.QUANTIZED)
def _quantized_total(node: Node, x: Tensor, _: Tensor) -> Tensor:
    """A mean's division goes into the multiplier, which is not normalized again."""
    axes, result = node.numbers(1, "axes"), node.steps(-1)
    multiplier, shift = map(int, quantization.fixed_point(node.steps(0).scale / result.scale))
    if node.name == "MEAN":
        count = static(reductions.count(x, axes))
        gained = min(count.bit_length() - 1, 32, 62 - shift)
        multiplier, shift = (multiplier << gained) // count, shift + gained
    sums = reductions.total(centred(node, 0), axes, node["keepDims"])
    return quantization.rescale(sums, (multiplier, shift), node.dtype, (0, result.zero))


def _unit_length(_: Node, x: Tensor) -> Tensor:
    return x / arithmetic.maximum(reductions.norm(x, 2, [-1]), 1e-6)


def _response_norm(node: Node, x: Tensor) -> Tensor:
    squares = windows.neighbouring_squares(x, node["radius"], node["radius"])
    return x * arithmetic.power(squares * node["alpha"] + node["bias"], -node["beta"])


def _real_fourier(node: Node, x: Tensor, _: Tensor) -> Complex:
    for axis, length in zip((-2, -1), node.numbers(1, "lengths"), strict=True):
        x = movement.pad_axis(x, axis, 0, length - x.shape[axis])
    return fourier.transform(fourier.transform(x, -1, half=True), -2)


add_rows(
    Takes.PLAIN,
    {
        "SUM REDUCE_PROD REDUCE_ANY REDUCE_ALL": _reduce,
        "CUMSUM": lambda n, x, _: reductions.cumulative(
            "sum", x, n.numbers(1, "axis")[0], exclusive=n["exclusive"], backwards=n["reverse"]
        ),
        "L2_NORMALIZATION": lambda n, x: activated(n, _unit_length(n, x)),
        "LOCAL_RESPONSE_NORMALIZATION": _response_norm,
        "RFFT2D": _real_fourier,
        "BUCKETIZE": lambda n, x: sorting.search_sorted(
            constant(n["boundaries"], "f8"), x.to("f8").reshape(-1), right=True
        ).reshape(*x.shape),
    },
)
add_rows(Takes.QUANTIZED, {"L2_NORMALIZATION": through_floats(_unit_length)})
add_rows(
    Takes.BOTH,
    {
        "REDUCE_MAX REDUCE_MIN": _reduce,
        "ARG_MAX ARG_MIN": lambda n, x, _: reductions.arg_extremum(
            widened(x), n.numbers(1, "axis")[0], largest=n.name == "ARG_MAX", keep=False
        ),
        "TOPK_V2": lambda n, x, _: sorting.sorted_part(
            x, -1, 0, n.numbers(1, "k")[0], descending=True
        ),
    },
)


def _axes(node: Node, x: Tensor) -> list[tuple[int, int, int, int, int]]:
    """Each spatial axis, its old and new size, and the two of them as the scale's fraction."""
    found = []
    for axis, new in enumerate(node.numbers(1, "size"), 1):
        old, corners = static(x.shape[axis]), int(bool(node["alignCorners"]) and new > 1)
        found.append((axis, old, new, old - corners, new - corners))
    return found


def _places(node: Node, new: int, span: int, count: int) -> Array:
    return (np.arange(new, dtype=F32) + 0.5 * bool(node["halfPixelCenters"])) * (
        F32.type(span) / F32.type(count)
    )


@spells("RESIZE_NEAREST_NEIGHBOR", Takes.BOTH)
def _resize_nearest(node: Node, x: Tensor, _: Tensor) -> Tensor:
    rounding = 0.5 * bool(node["alignCorners"])
    taps = {
        axis: resampling.nearest(_places(node, *rest).astype(float) + rounding, old)
        for axis, old, *rest in _axes(node, x)
    }
    return resampling.resample(x, taps)


def _resize_fixed_point(node: Node, x: Tensor) -> Tensor:
    one, y = 1 << _FRACTION_BITS, x.to(I32 if x.dtype.itemsize == 1 else I64)
    for axis, old, new, span, count in _axes(node, x):
        step = (one * span + count // 2) // count
        places = np.arange(new) * step + (step // 2 - one // 2) * bool(node["halfPixelCenters"])
        taps = resampling.linear(places / one, old)
        assert taps.weights is not None
        y = resampling.resample(y, {axis: resampling.Taps(taps.sources, taps.weights * one)})
    size = arithmetic.shift_right(arithmetic.absolute(y) + one * one // 2, 2 * _FRACTION_BITS)
    return select(y < 0, -size, size)


@spells("RESIZE_BILINEAR", Takes.BOTH)
def _resize_bilinear(node: Node, x: Tensor, _: Tensor) -> Tensor:
    if x.dtype.kind == "i":
        return _resize_fixed_point(node, x)
    shift = 0.5 * bool(node["halfPixelCenters"])
    taps = {
        axis: resampling.linear(_places(node, *rest) - shift, old)
        for axis, old, *rest in _axes(node, x)
    }
    if x.is_float:
        return resampling.resample(widened(x), taps)
    return quantization.quantize(
        resampling.resample(x.to(F32), taps), lambda y: arithmetic.floor(y + 0.5), 0, x.dtype
    )
