"""Between floats and their quantized forms, and from one scale to another."""

import importlib
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from tensormorph.graph import Array
from tensormorph.importing.spellings import indexing
from tensormorph.importing.spellings.arithmetic import clamp, extremes, is_nan, shift_right
from tensormorph.importing.spellings.program import current
from tensormorph.importing.spellings.sizes import broadcast_shapes
from tensormorph.importing.spellings.tensor import (
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    DType,
    Operand,
    Tensor,
    constant,
    elementwise,
    like,
    op,
    ordered,
    select,
    unordered,
)


def quantize(
    x: Tensor,
    to_steps: Callable[[Tensor], Tensor],
    zero: Operand,
    dtype: DType,
    low: Operand = None,
    high: Operand = None,
) -> Tensor:
    """`to_steps` scales and rounds as the framework does. Then the zero point, and saturation."""
    current().quantizes |= x.value is None and x.origin is None
    steps = to_steps(x)
    steps = steps.to(F64) if dtype.itemsize > 2 else steps
    zero = zero.to(steps.dtype) if isinstance(zero, Tensor) else zero
    if dtype.itemsize == 1:  # As signed bytes, which the products take. This cast saturates.
        lift = 128 * (dtype == np.uint8)
        bounds = (None if each is None else each - lift for each in (low, high))
        whole = steps + (zero - lift)
        whole = whole if low is None and high is None else clamp(whole, *bounds)
        return unordered(op("tosa.cast", [whole], whole.shape, I8), dtype)
    lowest, highest = extremes(dtype)
    whole = clamp(steps + zero, lowest if low is None else low, highest if high is None else high)
    return op("tosa.cast", [whole], whole.shape, I64 if dtype.itemsize > 2 else I32).to(dtype)


def _flipped(values: Array) -> Array:
    return np.asarray(values ^ 128).view(I8)


def _signed(x: Tensor) -> Tensor:
    """uint8 less 128."""
    return ordered(x) if x.value is None else constant(current().derived(_flipped, x.value))


def dequantize(x: Tensor, scale: Operand, zero: Operand = 0) -> Tensor:
    wide = I32 if x.dtype.itemsize <= 2 else I64
    zero = zero.to(wide) if isinstance(zero, Tensor) else constant(zero, wide)
    if x.dtype == np.uint8:
        x, zero = _signed(x), zero - 128
    centred = x if zero.value is not None and not zero.value.any() else x.to(wide) - zero
    return centred.to(F32) * scale


def as_signed(x: Tensor, zero: int) -> tuple[Tensor, int]:
    """uint8 values as int8 ones that stand for the same numbers, with their zero point."""
    return (_signed(x), zero - 128) if x.dtype == np.uint8 else (x, zero)


def fixed_point(scale: ArrayLike, *, above: bool = False) -> tuple[Array, Array]:
    """A 31-bit multiplier, and the shift to the right that follows it.

    One just `above` the scale makes halves round away from zero.
    """
    fraction, exponent = np.frexp(np.asarray(scale, F64))
    multiplier = np.floor(fraction * 2**31 + (1 if above else 0.5)).astype(I64)
    carries = multiplier == 2**31
    multiplier, shift = multiplier >> carries, 31 - exponent - carries
    return np.where(shift > 62, 0, multiplier), np.minimum(shift, 62)


def rescale(
    x: Tensor,
    factor: tuple[ArrayLike, ArrayLike],
    dtype: DType,
    zeros: tuple[int, int] = (0, 0),
    *,
    twice: bool = True,
) -> Tensor:
    """(x - zeros[0]) * factor + zeros[1], saturated. A vector of factors runs along the last axis.

    With `twice` it rounds as gemmlowp does: after the multiplier, and again after the shift.
    """
    multipliers, shifts = map(np.ravel, factor)
    x, before = as_signed(x, zeros[0])
    if before and x.dtype != I8:  # TOSA has zero points only for i8.
        x, before = x.to(I32) - before, 0
    stored, after = (I8, zeros[1] - 128) if dtype == np.uint8 else (dtype, zeros[1])
    if after and stored != I8:
        return saturate(rescale(x, factor, I32, (before, 0), twice=twice) + after, dtype)
    operands = constant(multipliers, I32), constant(shifts, I8), constant([before], x.dtype)
    y = op(
        "tosa.rescale",
        [x, *operands, constant([after], stored)],
        x.shape,
        stored,
        scale32="true",
        rounding_mode=f"#tosa.rounding_mode<{'DOUBLE' if twice else 'SINGLE'}_ROUND>",
        per_channel=str(len(shifts) > 1).lower(),
        input_unsigned="false",
        output_unsigned="false",
    )
    return y.view(dtype) ^ 128 if dtype == np.uint8 else y


def scaled_product(a: Tensor, b: Operand) -> Tensor:
    """Of two i32 fractions, rounded."""
    b = like(b, a).with_rank(a.rank)
    return op("tosa.mul", [a, b, constant([31], I8)], broadcast_shapes(a.shape, b.shape), I32)


def rounding_shift(x: Tensor, amount: Operand) -> Tensor:
    """To the right, by less than the width. Halves round up."""
    return elementwise("arithmetic_right_shift", x, amount, round="true")


def leading_zeros(x: Tensor) -> Tensor:
    return elementwise("clz", x)


def saturate(x: Tensor, dtype: DType) -> Tensor:
    return clamp(x, *extremes(dtype)).to(dtype)


def look_up(x: Tensor, function: Callable[[Array], Array], dtype: DType) -> Tensor:
    """A function of an integer of 8 or 16 bits, from a table of all its values."""
    lowest, highest = extremes(x.dtype)
    table = np.asarray(function(np.arange(lowest, highest + 1))).astype(dtype)
    if x.dtype.itemsize == 1 and dtype.itemsize == 1:
        entries = constant(table.view(I8))
        return op("tosa.table", [ordered(x), entries], x.shape, I8).view(dtype)
    return indexing.take(constant(table), 0, x.to(I32) - lowest, from_end=False)


def interpolate_table(x: Tensor, table: Array) -> Tensor:
    """i16 values between 513 entries, with 7 more bits of fraction."""
    return op("tosa.table", [x, constant(table, I16)], x.shape, I32)


def unpacked(x: Tensor) -> Tensor:
    """The values of an 8-bit or narrower type, as i8 or f32."""
    wide = F32 if x.is_float else I8
    if x.value is not None:
        return constant(x.value.astype(wide))
    return look_up(x.view(np.uint8), lambda bits: bits.astype(np.uint8).view(x.dtype), wide)


def packed_range(dtype: DType) -> tuple[int, int]:
    bounds = importlib.import_module("ml_dtypes").iinfo(dtype)
    return bounds.min, bounds.max


def packed(x: Tensor, dtype: DType, *, saturating: bool) -> Tensor:
    """To an 8-bit or narrower type, as ml_dtypes converts.

    Integers wrap, floats round to nearest even, and a float past an integer type's range gives 0.
    """
    if "float" not in dtype.name:
        low, high = packed_range(dtype)
        x = select((x > low - 1) & (x < high + 1), x, 0) if x.is_float else x
        return (x.to(I8) & high - low).view(dtype)
    x, info = x.to(F32), importlib.import_module("ml_dtypes").finfo(dtype)
    largest, sign = float(info.max), 1 << info.bits - 1

    def code(value: float) -> int:
        return int(np.array(value).astype(dtype).view(np.uint8))

    bits = x.view(I32) & 0x7FFFFFFF
    dropped = 23 - info.nmant
    rounded = bits + ((1 << dropped - 1) - 1) + (shift_right(bits, dropped) & 1)
    normal = shift_right(rounded, dropped) - ((126 + info.minexp) << info.nmant)
    size = bits.view(F32)
    steps = op("tosa.cast", [size * (1 / float(info.smallest_subnormal))], x.shape, I32)
    magnitude = select(size < float(info.smallest_normal), steps, normal)
    overflow = code(largest if saturating else math.inf)
    magnitude = select(magnitude > code(largest), overflow, magnitude)
    has_sign = (x.view(I32) < 0) & (like(code(-0.0) != 0, size < 0) | (magnitude > 0))
    return (
        select(is_nan(x), code(math.nan), select(has_sign, magnitude | sign, magnitude))
        .to(I8)
        .view(dtype)
    )
