"""Sizes that a model computes in floats, as exact arithmetic on integers."""

from fractions import Fraction

import numpy as np

from tensormorph.importing.spellings import conditions, sizes
from tensormorph.importing.spellings.sizes import Size
from tensormorph.importing.spellings.tensor import DType

_LARGEST_DENOMINATOR = 1024
_LARGEST_TRIED = 1 << 18


def is_short(number: float) -> bool:
    """Whether it has so few bits that its product with a size is not rounded."""
    return abs(number) <= 1 << 12 and float(number * _LARGEST_DENOMINATOR).is_integer()


def rounded(fraction: Size, *, upwards: bool = False) -> Size:
    """A quotient of sizes, whose denominator is positive."""
    if not hasattr(fraction, "as_numer_denom"):
        return fraction
    numerator, denominator = map(sizes.simplified, fraction.as_numer_denom())
    return sizes.quotient(numerator + (denominator - 1) * int(upwards), denominator)


def scaled(size: Size, factor: float, real: DType, *, upwards: bool = False) -> Size:
    """size * factor, computed in the type `real` and then rounded to a whole number.

    0.7 is no float, and 90 * 0.7 is just below 63. A size that such a product tips is refused.
    """
    to_whole = np.ceil if upwards else np.floor
    if sizes.is_static(size):
        return int(to_whole(real.type(int(size)) * real.type(factor)))
    p, q = Fraction(float(factor)).limit_denominator(_LARGEST_DENOMINATOR).as_integer_ratio()
    if not is_short(factor):
        tried = np.arange(_LARGEST_TRIED + 1)
        exact = (tried * p + (q - 1) * upwards) // q
        tipped = tried[to_whole(tried.astype(real) * real.type(factor)) != exact]
        message = f"rounding decides the size {size} * {factor:g}: use another, or fix it"
        conditions.require_at_most(
            size, min([_LARGEST_TRIED, *tipped[tipped % q > 0][:1] - 1]), message
        )
        if tipped.size:
            rest = size - sizes.quotient(size, q) * q
            conditions.require(sizes.larger(int(tipped[0]) - size, rest), message)
    return sizes.quotient(size * p + (q - 1) * upwards, q)
