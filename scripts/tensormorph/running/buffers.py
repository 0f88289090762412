"""NumPy arrays as the buffers of compiled code."""

import ctypes
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tensormorph.graph import Array, Type
from tensormorph.support.errors import TensorMorphError, first_line

_CACHE_LINE = 64
_BYTE = np.dtype(np.uint8)
_first_byte: Callable[[Any], ctypes.c_char] = ctypes.c_char.from_buffer
_address_of = ctypes.addressof


def address(array: Array) -> int:
    try:
        return _address_of(_first_byte(array))  # A third of the time that `array.ctypes` takes.
    except (BufferError, TypeError, ValueError):  # It is read-only, empty or of an added type.
        return array.ctypes.data


def allocate(shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[Array, int]:
    """An array that starts on a cache line, and its address."""
    raw = np.empty(math.prod(shape) * dtype.itemsize + _CACHE_LINE, _BYTE)
    start = _address_of(_first_byte(raw))
    gap = -start % _CACHE_LINE
    return np.ndarray(shape, dtype, raw, gap), start + gap


def empty(tensor: Type) -> Array:
    """An array that starts on a cache line, so that timings do not depend on the allocator."""
    return allocate(tensor.shape, tensor.dtype)[0]


def as_array(given: Any) -> Array:
    try:
        return np.asarray(given.detach() if hasattr(given, "detach") else given)
    except (RuntimeError, TypeError, ValueError) as error:
        raise TensorMorphError(f"an input is no array: {first_line(error)}") from error
