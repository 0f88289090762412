"""PyTorch's tensors and types in NumPy's terms."""

import contextlib
import functools
from typing import Any

import numpy as np
import torch

from tensormorph.graph import Array
from tensormorph.graph.types import numpy_type
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings.fourier import Complex
from tensormorph.importing.spellings.tensor import DType, Tensor, constant


@functools.cache
def dtype_of(dtype: torch.dtype) -> DType:
    with contextlib.suppress(TypeError):
        if dtype != torch.complex32:
            return numpy_type(str(dtype).removeprefix("torch."))
    raise UnsupportedError(f"the type {dtype} is not supported")


def _bits(itemsize: int) -> str:
    return f"int{8 * itemsize}"


def to_numpy(tensor: torch.Tensor) -> Array:
    if tensor.layout != torch.strided or tensor.is_meta:
        raise UnsupportedError("a tensor is sparse, or has no data")
    tensor, dtype = tensor.detach().cpu().resolve_conj().resolve_neg(), dtype_of(tensor.dtype)
    if dtype.isbuiltin == 1:
        return np.asarray(tensor.numpy())
    return np.asarray(tensor.view(getattr(torch, _bits(dtype.itemsize))).numpy()).view(dtype)


def to_torch(array: Any) -> torch.Tensor:
    if torch.is_tensor(array):
        return array
    array = np.array(array, array.dtype.newbyteorder("="), order="C")
    if array.dtype.isbuiltin == 1:
        return torch.from_numpy(array)
    return torch.from_numpy(array.view(_bits(array.itemsize))).view(
        getattr(torch, array.dtype.name)
    )


def known(tensor: torch.Tensor) -> Tensor | Complex:
    array = to_numpy(tensor)
    if array.dtype.kind == "c":
        return Complex(constant(array.real), constant(array.imag))
    return constant(array)


def depends_on_data(value: Any) -> bool:
    """For a number of PyTorch's, symbolic or not."""
    symbols = value.node.expr.free_symbols if hasattr(value, "node") else ()
    return any(symbol.name.startswith(("u", "zuf")) for symbol in symbols)


def size_of(size: int | torch.SymInt) -> int:
    """For one that is no function of the inputs' shapes. `symbolic` has the others."""
    if not isinstance(size, int):
        raise UnsupportedError("the shape of its result depends on the data")
    return size
