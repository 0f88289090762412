"""Softmax. Its quantized forms follow gemmlowp's and LiteRT's fixed-point steps, bit for bit."""

import math
from collections.abc import Callable

import numpy as np

from tensormorph.graph import Array
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import indexing, quantization, reductions
from tensormorph.importing.spellings.arithmetic import clamp, extremes, minimum
from tensormorph.importing.spellings.quantization import (
    fixed_point,
    leading_zeros,
    rounding_shift,
    scaled_product,
)
from tensormorph.importing.spellings.tensor import (
    F32,
    I16,
    I32,
    Tensor,
    constant,
    elementwise,
    select,
    widened,
)
from tensormorph.importing.tflite.ops.results import through_floats
from tensormorph.importing.tflite.table import Node, Takes, add_rows, spells

_ONE = 1 << 31
_DISTANCE_BITS = 26  # After the point, in the distance of an input from its row's peak.
_SUM_BITS = 12  # Before the point, in the sum of a row.


def _fixed(value: float, one: int = _ONE) -> int:
    return round(value * one)


def _product(a: Array, b: Array | int) -> Array:
    return (a * b + _ONE // 2) // _ONE


def _shifted(a: Array, bits: int) -> Array:
    """Halves go away from zero."""
    return np.asarray(np.sign(a) * ((np.abs(a) + (1 << bits - 1)) >> bits))


def _exponentials(exponents: Array) -> Array:
    """Of numbers up to zero: a series for the last quarter, and a factor for each higher bit."""
    quarter = 1 << _DISTANCE_BITS - 2
    fraction = (exponents & quarter - 1) - quarter
    x = (fraction << 31 - _DISTANCE_BITS) + _ONE // 8
    square = _product(x, x)
    higher = _product(_shifted(_product(square, square), 2) + _product(square, x), _fixed(1 / 3))
    centre = _fixed(math.exp(-1 / 8))
    y = centre + _product(x + _shifted(higher + square, 1), centre)
    for bit in range(7):
        y = np.where(
            (fraction - exponents) & quarter << bit,
            _product(y, _fixed(math.exp(-(2.0 ** (bit - 2))))),
            y,
        )
    return np.where(exponents == 0, _ONE - 1, y)


def _reciprocal(normalized: Tensor) -> Tensor:
    """Of a number in [1, 2) whose leading one is the sign bit, by three of Newton's steps."""
    half, one = elementwise("logical_right_shift", normalized, 1), _ONE // 4
    x = scaled_product(half, _fixed(-32 / 17, one)) + _fixed(48 / 17, one)
    for _ in range(3):
        x = x + scaled_product(x, one - scaled_product(half, x)) * 4
    return select(x >= _ONE // 2, _ONE - 1, x + x)


def _distances(x: Tensor) -> Tensor:
    """From each row's peak, as numbers from zero down."""
    wide = x.to(I32)
    return wide - reductions.reduce("max", wide, [-1])


def _of_bytes(node: Node, x: Tensor) -> Tensor:
    multiplier, shift = map(
        int, fixed_point(min(node["beta"] * node.steps(0).scale * 2**_DISTANCE_BITS, _ONE - 1))
    )
    if shift > 31:
        raise UnsupportedError("its input's scale is too small")
    exponents = np.arange(-255, 1) << 31 - shift
    table = np.where(
        exponents >= -31 << _DISTANCE_BITS,
        _exponentials(_product(np.maximum(exponents, -_ONE), multiplier)),
        0,
    )
    powers = indexing.take(constant(table, I32), 0, _distances(x) + 255, from_end=False)
    sums = reductions.total(rounding_shift(powers, _SUM_BITS), [-1])
    headroom = leading_zeros(sums)
    shares = scaled_product(powers, _reciprocal(elementwise("logical_left_shift", sums, headroom)))
    bits = _SUM_BITS + 31 - 8 * node.dtype.itemsize - headroom
    y = rounding_shift(shares, minimum(bits, 31)) * (bits < 32).to(I32)
    lowest, highest = extremes(node.dtype)
    return minimum(y + lowest, highest)


def _interpolated(function: Callable[[Array], Array], low: float, x: Tensor) -> Tensor:
    """A function on [low, 0] or [0, 1], from 513 entries that split each gap's error."""
    width = F32.type(abs(low) or 1)
    places = F32.type(low) + np.arange(1025, dtype=F32) * (width / 1024)
    values = function(places) * F32.type(32768)
    rounded = np.floor(values + 0.5)
    error = np.floor((values[2::2] + rounded[:-1:2]) / 2 + 0.5) - rounded[1::2]
    entries = rounded[::2] - np.append(np.trunc(error / 2 + np.copysign(0.5, error)), 0)
    return rounding_shift(
        quantization.interpolate_table(
            quantization.saturate(x, I16), np.clip(entries, *extremes(I16))
        ),
        7,
    )


def _of_words(node: Node, x: Tensor) -> Tensor:
    scale = float(F32.type(node.steps(0).scale) * F32.type(node["beta"])) / (10 / 65535)
    exponents = quantization.rescale(
        clamp(_distances(x), -math.ceil(65536 / scale)), fixed_point(scale), I32
    )
    powers = _interpolated(np.exp, -10, exponents + 32767)
    sums = reductions.total(powers, [-1])
    headroom = leading_zeros(sums)
    normalized = rounding_shift(elementwise("logical_left_shift", sums, headroom - 1), 14)
    inverse = _interpolated(lambda x: 1 / (1 + x), 0, normalized - (3 << 15))
    return clamp(rounding_shift(powers * inverse, 31 - headroom), 0, 32767)


@spells("SOFTMAX", Takes.QUANTIZED)
def _quantized_softmax(node: Node, x: Tensor) -> Tensor:
    return (_of_bytes if x.dtype.itemsize == 1 else _of_words)(node, x)


add_rows(
    Takes.PLAIN,
    {
        "SOFTMAX": lambda n, x: reductions.softmax(
            widened(x) if n["beta"] == 1 else widened(x) * n["beta"], -1
        ),
        "LOG_SOFTMAX": lambda _, x: reductions.log_softmax(widened(x), -1),
    },
)
add_rows(
    Takes.QUANTIZED, {"LOG_SOFTMAX": through_floats(lambda _, x: reductions.log_softmax(x, -1))}
)
