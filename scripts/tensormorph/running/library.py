"""Loads a compiled library and calls its functions on NumPy arrays."""

import ctypes
import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tensormorph.graph import Array, Type
from tensormorph.graph.interface import Port
from tensormorph.running import signature
from tensormorph.running.signature import Signature
from tensormorph.support import files, targets
from tensormorph.support.errors import TensorMorphError, as_our_errors, first_line

_CACHE_LINE = 64
_SPARE_BITS = {"i4": 4, "i48": 16}


def empty(tensor: Type) -> Array:
    """An array that starts on a cache line, so that timings do not depend on the allocator."""
    raw = np.empty(tensor.nbytes + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + tensor.nbytes].view(tensor.dtype).reshape(tensor.shape)


def _as_array(given: Any) -> Array:
    try:
        return np.asarray(given.detach() if hasattr(given, "detach") else given)
    except (RuntimeError, TypeError, ValueError) as error:
        raise TensorMorphError(f"an input is no array: {first_line(error)}") from error


class CompiledFunction:
    """A function of a compiled library. It may be called from several threads."""

    def __init__(self, library: ctypes.CDLL, description: Signature) -> None:
        self.signature = description
        self.library = library
        self._entry = library[description.symbol]
        self._entry.restype = None
        self._take_error = getattr(library, description.error_symbol, None)
        if self._take_error:
            self._take_error.restype = ctypes.c_char_p

    def __repr__(self) -> str:
        return f"<compiled {self.signature.name}{self.signature.type_text}>"

    @as_our_errors()
    def __call__(self, /, *inputs: Any, **named: Any) -> Any:
        """The output array or, if there is not exactly one, a tuple of them.

        It takes the tensors in order, or the model's own arguments.
        """
        outputs = self.run(self.signature.interface.flatten(inputs, named))
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def run(self, inputs: Sequence[ArrayLike]) -> list[Array]:
        """The list of outputs."""
        outputs = [empty(tensor) for tensor in self.signature.outputs]
        call = self.on_buffers(self.check_inputs(inputs), outputs)
        self._error()  # Unchecked calls may have left one.
        call()
        if error := self._error():
            raise TensorMorphError(f"{self.signature.name}: {error}")
        for tensor, output in zip(self.signature.outputs, outputs, strict=True):
            if spare := _SPARE_BITS.get(tensor.storage):  # The code leaves these bits undefined.
                output[...] = output << spare >> spare
        return list(map(Port.shown, self.signature.interface.outputs, outputs))

    def _error(self) -> str | None:
        message: bytes | None = self._take_error and self._take_error()
        return message.decode(errors="replace") if message else None

    def bind(self, inputs: Sequence[ArrayLike]) -> Callable[[], None]:
        """A call without checks or allocation, on buffers of its own, for timing."""
        buffers = [empty(tensor) for tensor in self.signature.inputs]
        for buffer, array in zip(buffers, self.check_inputs(inputs), strict=True):
            buffer[...] = array
        outputs = [empty(tensor) for tensor in self.signature.outputs]
        return self.on_buffers(buffers, outputs)

    def check_inputs(self, inputs: Sequence[ArrayLike]) -> list[Array]:
        """The inputs as dense arrays, or an error that names the one that does not fit."""
        name, expected = self.signature.name, self.signature.inputs
        if len(inputs) != len(expected):
            wanted = ", ".join(map(str, expected))
            raise TensorMorphError(
                f"{name} takes {len(expected)} input(s) ({wanted}), but got {len(inputs)}"
            )
        ports = self.signature.interface.inputs
        arrays = [port.stored(_as_array(x)) for port, x in zip(ports, inputs, strict=True)]
        for index, (array, tensor) in enumerate(zip(arrays, expected, strict=True)):
            if array.shape != tensor.shape or array.dtype.newbyteorder("=") != tensor.dtype:
                own = "" if ports[index].name == f"input{index}" else f" ({ports[index].name})"
                raise TensorMorphError(
                    f"input {index}{own} of {name} must be {tensor.dtype} of shape {tensor.shape}, "
                    f"but is {array.dtype} of shape {array.shape}"
                )
            arrays[index] = np.require(array, tensor.dtype, ["C_CONTIGUOUS", "ALIGNED"])
        return arrays

    def on_buffers(self, inputs: Sequence[Array], outputs: Sequence[Array]) -> Callable[[], None]:
        """A call on the caller's own dense buffers, which are not checked."""
        types = self.signature.inputs + self.signature.outputs
        arguments = [
            # The pointer that data_as gives keeps its array alive.
            array.ctypes.data_as(ctypes.c_void_p)
            if value.is_tensor
            else np.ctypeslib.as_ctypes_type(array.dtype)(array.item())
            for value, array in zip(types, [*inputs, *outputs], strict=True)
        ]
        return functools.partial(self._entry, *arguments)


def load_all(path: Path | str) -> dict[str, CompiledFunction]:
    """Every function of a library, by its name in the model. The file may then be deleted."""
    with files.scratch_folder() as folder:
        # Given a name that it has seen, dlopen would give the old library, not the recompiled one.
        fresh_name = folder / Path(path).name
        fresh_name.symlink_to(Path(path).resolve())
        try:
            library = ctypes.CDLL(str(fresh_name))
        except OSError as error:
            cause = str(error).removeprefix(f"{fresh_name}: ")
            raise TensorMorphError(f"cannot load {Path(path).name}: {cause}") from error
    try:
        table = ctypes.c_char.in_dll(library, signature.TABLE_SYMBOL)
    except ValueError as error:
        raise TensorMorphError(f"{path} was not compiled by TensorMorph") from error
    signatures, target = signature.from_json(ctypes.string_at(ctypes.addressof(table)))
    targets.check_runs_here(target)
    return {each.name: CompiledFunction(library, each) for each in signatures}


@as_our_errors()
def load(path: Path | str, function: str | None = None) -> CompiledFunction:
    """One function of a library: by default `main`, or else the first."""
    functions = load_all(path)
    if function is None:
        return functions.get("main") or next(iter(functions.values()))
    if function not in functions:
        raise TensorMorphError(f"there is no function {function}, only: {', '.join(functions)}")
    return functions[function]
