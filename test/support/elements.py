"""TOSA's element types. The interpreter holds every value as float64, int64 or bool."""

from functools import cache

import ml_dtypes
import numpy as np

from tensormorph.graph import DTYPES, Type

FLOATS = {name: dtype for name, dtype in DTYPES.items() if Type((), name).is_float}


@cache
def float_info(element):
    """The type's spacing at one, its smallest positive value and its largest finite value."""
    info = ml_dtypes.finfo(FLOATS[element])
    return float(info.eps), float(info.smallest_subnormal), float(info.max)


@cache
def width(element):
    return 64 if element == "index" else int(element.lstrip("sui"))


@cache
def limits(element):
    """The lowest and the highest value."""
    if element in FLOATS:
        return -np.inf, np.inf
    if element.startswith("ui"):
        return 0, (1 << width(element)) - 1
    return -(1 << width(element) - 1), (1 << width(element) - 1) - 1


def unsigned(values, element):
    """The same bits, read as unsigned."""
    return values & ((1 << width(element)) - 1)


def saturate(values, element):
    return np.clip(values, *limits(element))


def narrow(values, element):
    """Rounds floats to the type and wraps integers around it."""
    values = np.asarray(values)
    if element in FLOATS:
        return values.astype(FLOATS[element]).astype(np.float64)
    if element == "i1":
        return values.astype(bool)
    values = values.astype(np.int64)
    if width(element) == 64:
        return values
    lowest = limits(element)[0]
    return np.asarray(unsigned(values - lowest, element) + lowest)
