"""Inputs for a model: seeded, or from the user's NumPy files."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tensormorph.graph import Array, Module, Type
from tensormorph.graph.interface import Port, in_order
from tensormorph.support.errors import TensorMorphError

_WIDE_INTEGER_LIMIT = 100


def integer_limit(module: Module) -> int:
    """A bound for wide integer inputs, which are often indices: below every table's length."""
    lookups = [op for op in module.walk() if op.name in ("tosa.gather", "tosa.scatter")]
    lengths = [op.operands[0].type.shape[1] for op in lookups if op.operands[0].type.is_static]
    return min([_WIDE_INTEGER_LIMIT, *lengths])


def seeded(types: Sequence[Type], seed: int = 0, limit: int = _WIDE_INTEGER_LIMIT) -> list[Array]:
    """Standard normal floats; narrow integers from their whole range, wider ones in [0, limit)."""
    generator = np.random.default_rng(seed)
    arrays = []
    values: Array
    for tensor in types:
        if tensor.is_float:
            values = generator.standard_normal(tensor.shape)
        elif tensor.storage in ("i1", "i4"):
            low, high = (0, 2) if tensor.storage == "i1" else (-7, 8)
            values = generator.integers(low, high, tensor.shape)
        elif tensor.dtype.itemsize <= 2:
            bounds = np.iinfo(tensor.dtype)
            values = generator.integers(bounds.min, bounds.max + 1, tensor.shape)
        else:
            values = generator.integers(0, limit, tensor.shape)
        arrays.append(np.asarray(values).astype(tensor.dtype))
    return arrays


def _in_argument_order(names: list[str]) -> list[str]:
    """Names such as arr_0 or input1 go by their number; any others, as they were saved."""
    numbered = [re.fullmatch(r"(?:arr|arg|in|input|x)?_?(\d+)", name) for name in names]
    numbers = {match[0]: int(match[1]) for match in numbered if match}
    return sorted(names, key=numbers.__getitem__) if len(numbers) == len(names) else names


def read(path: Path) -> list[Array]:
    """The arrays in a .npy or .npz file."""
    return [array for _, array in read_named(path)]


def read_named(path: Path) -> list[tuple[str, Array]]:
    """A .npy file's array has the name of the file."""
    try:
        loaded = np.load(path)
        if isinstance(loaded, np.ndarray):
            return [(path.stem, loaded)]
        with loaded:
            return [(name, np.asarray(loaded[name])) for name in _in_argument_order(loaded.files)]
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        raise TensorMorphError(
            f"{path} is not a complete .npy or .npz file of numbers: write it with numpy.save"
        ) from error


def _converted(array: Array, tensor: Type, origin: str) -> Array:
    """Floats may round, since NumPy saves doubles by default. Any other change is an error."""
    if not tensor.admits(array.shape):
        raise TensorMorphError(f"{origin} has shape {array.shape}, but the model takes {tensor}")
    if array.dtype.kind == "V" and array.itemsize == tensor.dtype.itemsize and tensor.is_float:
        return array.view(tensor.dtype)  # How NumPy saves bfloat16.
    if array.dtype.kind in "biuf":
        with np.errstate(all="ignore"):
            converted = array.astype(tensor.dtype)
        rounded = tensor.is_float and np.array_equal(np.isinf(converted), np.isinf(array))
        if rounded or np.array_equal(converted, array):
            return converted
    raise TensorMorphError(f"{origin} holds {array.dtype} values that do not fit {tensor}")


def from_files(
    paths: Sequence[Path], types: Sequence[Type], ports: Sequence[Port] = ()
) -> list[Array]:
    """The arrays in .npy and .npz files as the model's inputs: by name, or else in order."""
    named = [(name, (array, path)) for path in paths for name, array in read_named(path)]
    found = in_order(
        [item for _, item in named], [name for name, _ in named], [port.name for port in ports]
    )
    if len(found) == len(ports):
        found = [
            (port.stored(array), path) for port, (array, path) in zip(ports, found, strict=True)
        ]
    if len(found) != len(types):
        raise TensorMorphError(
            f"the model takes {len(types)} input(s) ({', '.join(map(str, types))}), but "
            f"{', '.join(map(str, paths))} gave {len(found)} array(s)"
        )
    return [
        _converted(array, tensor, f"input {index}, from {path},")
        for index, ((array, path), tensor) in enumerate(zip(found, types, strict=True))
    ]
