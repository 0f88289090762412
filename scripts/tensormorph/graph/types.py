"""MLIR types, and the NumPy types that hold their elements."""

import functools
import importlib
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tensormorph.support.errors import TensorMorphError

Array = NDArray[Any]

DYNAMIC = -1

_NUMPY_NAMES = {
    "i1": "bool",
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "bf16": "bfloat16",
    "f8E4M3FN": "float8_e4m3fn",
    "f8E5M2": "float8_e5m2",
    # Types without a twin in NumPy are held in the next wider one.
    "i4": "int8",
    "i48": "int64",
    "index": "int64",
    **{f"si{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
}

_TENSOR = re.compile(r"tensor<(\*x|(?:(?:\d+|\?)x)*)(.*)>", re.DOTALL)
_QUANTIZED = re.compile(r"!quant\.\w+<([iu])(\d+)")


def numpy_type(name: str) -> np.dtype[Any]:
    """Imports ml_dtypes only for a type that needs it, since that takes most of a second."""
    if name not in np.sctypeDict:
        importlib.import_module("ml_dtypes")  # Registers its types with NumPy.
    return np.dtype(name)


class _Dtypes(Mapping[str, np.dtype[Any]]):
    def __getitem__(self, element: str) -> np.dtype[Any]:
        return numpy_type(_NUMPY_NAMES[element])

    def __iter__(self) -> Iterator[str]:
        return iter(_NUMPY_NAMES)

    def __len__(self) -> int:
        return len(_NUMPY_NAMES)


DTYPES = _Dtypes()
"""The NumPy type for each of MLIR's element types."""


def element_of(dtype: DTypeLike) -> str:
    """MLIR's name for a NumPy type."""
    for name, candidate in DTYPES.items():
        if candidate == np.dtype(dtype):
            return name
    raise TensorMorphError(f"TOSA has no element type for NumPy's {np.dtype(dtype)}")


@dataclass(frozen=True)
class Type:
    """A tensor type or, if not `is_tensor`, any other type, which `element` then spells whole."""

    shape: tuple[int, ...]
    element: str
    is_tensor: bool = True
    is_ranked: bool = True

    @staticmethod
    def tensor(shape: Iterable[int], element: str = "f32") -> "Type":
        return Type(tuple(int(extent) for extent in shape), element)

    @staticmethod
    @functools.lru_cache(maxsize=4096)
    def parse(text: str) -> "Type":
        tensor = _TENSOR.fullmatch(text)
        if not tensor:
            return Type((), text, is_tensor=False)
        if tensor[1] == "*x":
            return Type((), tensor[2], is_ranked=False)
        return Type(
            tuple(
                DYNAMIC if extent == "?" else int(extent) for extent in tensor[1].split("x")[:-1]
            ),
            tensor[2],
        )

    def __str__(self) -> str:
        if not self.is_tensor:
            return self.element
        extents = "".join("?x" if extent == DYNAMIC else f"{extent}x" for extent in self.shape)
        return f"tensor<{extents if self.is_ranked else '*x'}{self.element}>"

    @property
    def storage(self) -> str:
        """The element type, with a quantized one replaced by the integer that stores it."""
        quantized = _QUANTIZED.match(self.element)
        return (
            f"{'ui' if quantized[1] == 'u' else 'i'}{quantized[2]}" if quantized else self.element
        )

    @property
    def dtype(self) -> np.dtype[Any]:
        if self.storage not in DTYPES:
            raise TensorMorphError(f"the element type {self.element} is not supported")
        return DTYPES[self.storage]

    @property
    def is_float(self) -> bool:
        return self.storage.startswith(("f", "bf"))

    @property
    def is_static(self) -> bool:
        return self.is_ranked and DYNAMIC not in self.shape

    def admits(self, shape: Sequence[int]) -> bool:
        """Whether a tensor of this type can have that shape."""
        pairs = zip(self.shape, shape, strict=False)
        return len(shape) == len(self.shape) and all(own in (DYNAMIC, n) for own, n in pairs)

    @property
    def size(self) -> int:
        """The number of elements, counting a dynamic dimension as 1."""
        return abs(math.prod(self.shape))

    @property
    def nbytes(self) -> int:
        """The bytes in memory, counting a dynamic dimension as 1; 0 if the type holds no data."""
        return self.size * self.dtype.itemsize if self.storage in DTYPES else 0
