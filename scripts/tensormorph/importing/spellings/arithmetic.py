"""Elementwise arithmetic whose rounding, sign or edge cases need care."""

import math
from typing import Any

import numpy as np

from tensormorph.graph.builder import scalar
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import sizes
from tensormorph.importing.spellings.program import signless
from tensormorph.importing.spellings.tensor import (
    BOOL,
    F32,
    I8,
    I32,
    I64,
    DType,
    Operand,
    Tensor,
    constant,
    elementwise,
    evaluated,
    full,
    is_float,
    like,
    op,
    ordered,
    select,
    unordered,
    upstream,
)

_IGNORE_NAN = {"nan_mode": "#tosa.nan_mode<IGNORE>"}


def extremes(dtype: DType) -> tuple[Any, Any]:
    """The lowest and the highest value."""
    if is_float(dtype):
        return -math.inf, math.inf
    return (False, True) if dtype == BOOL else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def _extremum(name: str, a: Tensor, b: Operand, ignore_nan: bool) -> Tensor:
    evaluate = getattr(np, f"f{name[:3]}" if ignore_nan else name)
    attributes = _IGNORE_NAN if ignore_nan and a.is_float else {}
    found = elementwise(
        name, ordered(a), ordered(like(b, a)), evaluate=evaluate, dtype=None, **attributes
    )
    return unordered(found, a.dtype)


def maximum(a: Tensor, b: Operand, *, ignore_nan: bool = False) -> Tensor:
    return _extremum("maximum", a, b, ignore_nan)


def minimum(a: Tensor, b: Operand, *, ignore_nan: bool = False) -> Tensor:
    return _extremum("minimum", a, b, ignore_nan)


def clamp(x: Tensor, low: Operand = None, high: Operand = None) -> Tensor:
    """A missing bound is no bound, not the largest finite value. Crossed bounds give `high`."""
    bounds = (
        [
            like(each, x)
            for each in (-math.inf if low is None else low, math.inf if high is None else high)
        ]
        if x.dtype == F32
        else []
    )
    numbers = [each.value.item() for each in bounds if each.value is not None and each.rank == 0]
    if len(numbers) == 2 and numbers[0] <= numbers[1] and x.value is None:
        low_text, high_text = (scalar(each, signless(x.dtype)) for each in numbers)
        return op("tosa.clamp", [x], x.shape, x.dtype, min_val=low_text, max_val=high_text)
    x = x if low is None else maximum(x, low)
    return x if high is None else minimum(x, high)


def absolute(x: Tensor) -> Tensor:
    return x if x.dtype.kind in "ub" else elementwise("abs", x, evaluate=np.abs)


def sign(x: Tensor) -> Tensor:
    """0 for NaN."""
    return x if x.dtype == BOOL else (x > 0).to(x.dtype) - (x < 0).to(x.dtype)


def is_nan(x: Tensor) -> Tensor:
    return ~x.equals(x)


def is_inf(x: Tensor) -> Tensor:
    return absolute(x).equals(math.inf) if x.is_float else full(x.shape, False, BOOL)


def sign_bit(x: Tensor) -> Tensor:
    return (x.view(f"i{x.dtype.itemsize}") if x.is_float else x) < 0


def copy_sign(a: Operand, b: Tensor) -> Tensor:
    return upstream("math.copysign", a, b)


def floor(x: Tensor) -> Tensor:
    return elementwise("floor", x, evaluate=np.floor) if x.is_float else x


def ceil(x: Tensor) -> Tensor:
    return elementwise("ceil", x, evaluate=np.ceil) if x.is_float else x


def truncate(x: Tensor) -> Tensor:
    return upstream("math.trunc", x, evaluate=np.trunc) if x.is_float else x


def round_even(x: Tensor) -> Tensor:
    return upstream("math.roundeven", x, evaluate=np.rint) if x.is_float else x


def round_away(x: Tensor) -> Tensor:
    """Halves go away from zero, as in C's round. Adding 0.5 would take 0.49999997 to 1."""
    if x.dtype == F32:
        nearly_half = constant(0.5 - 2.0**-25, F32)
        return truncate(x + select(x < 0, -nearly_half, nearly_half))
    whole = truncate(x)
    return whole + select(absolute(x - whole) >= 0.5, sign(x), 0)


def divide_truncating(a: Tensor, b: Operand) -> Tensor:
    """Integer division by zero is an error at run time."""
    b = like(b, a)
    if a.is_float:
        return truncate(a / b)
    are_numbers = all(x.value is not None and x.value.dtype != object for x in (a, b))
    if are_numbers and b.known("divisor").all():
        shape = sizes.broadcast_shapes(a.shape, b.shape)
        if found := evaluated(
            lambda x, y: (x - np.where(x < 0, -(-x % abs(y)), x % abs(y))) // y,
            [a, b],
            shape,
            a.dtype,
        ):
            return found
    if a.dtype == np.uint64:
        one = divide_truncating(b.view(I64), b.view(I64)).view(a.dtype)  # Reports a zero.
        return upstream("arith.divui", a, maximum(b, 1)) * one
    wide = I64 if a.dtype in (I64, np.uint32) else I32
    return elementwise("intdiv", a.to(wide), b.to(wide)).to(a.dtype)


def fmod(a: Tensor, b: Operand) -> Tensor:
    """The remainder with the sign of the dividend."""
    return upstream("arith.remf", a, b) if a.is_float else a - divide_truncating(a, b) * b


def _rounded_up(rest: Tensor, b: Tensor) -> Tensor:
    """Whether the truncated quotient lies above the true one."""
    return ~rest.equals(0) & ((rest < 0) ^ (b < 0))


def remainder(a: Tensor, b: Operand) -> Tensor:
    """The remainder with the sign of the divisor."""
    rest = fmod(a, b)
    return select(_rounded_up(rest, like(b, a)), rest + b, rest)


def divide_flooring(a: Tensor, b: Operand) -> Tensor:
    """Python's //. For floats that is not floor(a / b), which gives 10 for 1 // 0.1."""
    b = like(b, a)
    if not a.is_float:
        quotient = divide_truncating(a, b)
        return quotient - _rounded_up(a - quotient * b, b).to(a.dtype)
    rest = fmod(a, b)
    quotient = round_even((a - rest) / b - _rounded_up(rest, b).to(a.dtype))
    return select(b.equals(0), a / b, quotient)


def power(a: Tensor, b: Operand) -> Tensor:
    """Integers wrap around. Their negative powers are truncated: 0, except for 1 and -1."""
    b = like(b, a)
    if a.is_float:
        return elementwise("pow", a, b, evaluate=np.power)
    known = b.value is not None and b.value.dtype != object and b.size and b.value.min() >= 0
    bits = int(b.known("").max()).bit_length() if known else 8 * a.dtype.itemsize
    result, square = constant(1, a.dtype).broadcast(sizes.broadcast_shapes(a.shape, b.shape)), a
    for bit in range(bits):
        result = select((b & (1 << bit)).equals(0), result, result * square)
        square = square * square
    return result if known else select((b < 0) & ~absolute(a).equals(1), 0, result)


def shift_left(x: Tensor, amount: Operand) -> Tensor:
    """Gives 0 past the width, where the instruction's result is undefined."""
    amount, last = like(amount, x), 8 * x.dtype.itemsize - 1
    shifted = elementwise("logical_left_shift", x, amount & last)
    return select((amount & ~like(last, x)).equals(0), shifted, 0)


def shift_right(x: Tensor, amount: Operand) -> Tensor:
    """Signed types shift their sign in. Past the width, only that is left."""
    amount, last = like(amount, x), 8 * x.dtype.itemsize - 1
    inside = (amount & ~like(last, x)).equals(0)
    if x.dtype.kind == "u":
        return select(inside, elementwise("logical_right_shift", x, amount & last), 0)
    return elementwise("arithmetic_right_shift", x, select(inside, amount, last), round="false")


def next_after(a: Tensor, b: Tensor) -> Tensor:
    bits = a.view(f"i{a.dtype.itemsize}")
    stepped = select((a < b) ^ (a < 0), bits + 1, bits - 1).view(a.dtype)
    least = copy_sign(constant(1, bits.dtype).view(a.dtype), b)
    stepped = select(a.equals(b), b, select(a.equals(0), least, stepped))
    return select(is_nan(a) | is_nan(b), math.nan, stepped)


def fraction_and_exponent(x: Tensor) -> tuple[Tensor, Tensor]:
    """C's frexp."""
    info, lift = np.finfo(x.dtype), 64
    is_subnormal = absolute(x) < info.smallest_normal
    bits = select(is_subnormal, x * 2.0**lift, x).view(f"i{x.dtype.itemsize}")
    field, half = (1 << info.nexp) - 1, info.maxexp - 2
    exponent = (shift_right(bits, info.nmant) & field) - half - is_subnormal.to(bits.dtype) * lift
    fraction = (bits & ~(field << info.nmant) | half << info.nmant).view(x.dtype)
    is_special = x.equals(0) | is_inf(x) | is_nan(x)
    return select(is_special, x, fraction), select(is_special, 0, exponent)


def reinterpret(x: Tensor, dtype: DType) -> Tensor:
    """The same bytes as another type. A boolean is a byte of 0 or 1."""
    if x.dtype.itemsize != dtype.itemsize:
        raise UnsupportedError("the two types differ in width")
    x = x.to(I8) if x.dtype == BOOL else x
    return x.view(I8).to(BOOL) if dtype == BOOL else x.view(dtype)
