"""Loads a compiled library and calls its functions on NumPy arrays."""

import ctypes
import functools
import itertools
import struct
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from tensormorph.graph import Array, Type
from tensormorph.graph.interface import Port
from tensormorph.running import opening
from tensormorph.running.buffers import address, allocate, as_array, empty
from tensormorph.running.contexts import Contexts
from tensormorph.running.signature import Signature
from tensormorph.support.errors import TensorMorphError, as_our_errors

_SPARE_BITS = {"i4": 4, "i48": 16}
_MOST_PLANS = 1024

Shape = tuple[int, ...]


class _Plan(NamedTuple):
    """What all calls with the same shapes share."""

    input_sizes: bytes
    outputs: list[tuple[Shape, np.dtype[Any]]]


def _packed(shapes: Sequence[Shape]) -> bytes:
    return struct.pack(f"{sum(map(len, shapes))}q", *itertools.chain(*shapes))


class CompiledFunction:
    """A function of a compiled library. It may be called from several threads.

    Stock lowering's libraries, and those of the first release, have no `contexts`.
    """

    def __init__(
        self,
        library: ctypes.CDLL,
        description: Signature,
        contexts: Contexts | None = None,
        index: int = 0,
    ) -> None:
        self.signature = description
        self.library = library
        self._contexts, self._index = contexts, index
        self._take_error = getattr(library, description.error_symbol, None)
        if self._take_error:
            self._take_error.restype = ctypes.c_char_p
        self._plans: dict[tuple[object, ...], _Plan] = {}
        self._pack = struct.Struct(f"{len(description.inputs + description.outputs)}P").pack
        self._are_outputs_final = not any(
            port.dtype or tensor.storage in _SPARE_BITS
            for port, tensor in zip(description.interface.outputs, description.outputs, strict=True)
        )
        interface = description.interface
        self._names = [port.name for port in interface.inputs]
        self._takes_only_tensors = self._names == interface.parameters

    def __repr__(self) -> str:
        return f"<compiled {self.signature.name}{self.signature.type_text}>"

    def __call__(self, /, *inputs: Any, **named: Any) -> Any:
        """The output array or, if there is not exactly one, a tuple of them.

        It takes the tensors in order, or the model's own arguments.
        """
        try:
            outputs = self.run(self._flatten(inputs, named))
        except Exception:
            with as_our_errors():  # Entering it takes a good part of a short call.
                raise
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def _flatten(self, inputs: Sequence[Any], named: dict[str, Any]) -> Sequence[Any]:
        if self._takes_only_tensors and not named:
            return inputs
        if self._takes_only_tensors and list(named) == self._names[len(inputs) :]:
            return (*inputs, *named.values())
        return self.signature.interface.flatten(inputs, named)

    @as_our_errors()
    def reset(self) -> None:
        """Make the state as it was when the library was loaded."""
        if not self._contexts:
            raise TensorMorphError("this library has no contexts to reset: compile it again")
        self._contexts.reset()

    @property
    def target(self) -> str | None:
        """The target whose kernels run, if the library can tell."""
        return self._contexts.target if self._contexts else None

    def set_threads(self, threads: int) -> None:
        """For the later calls of all functions that were loaded with this one."""
        if not self._contexts:
            raise TensorMorphError("this library's threads are fixed: compile it again")
        self._contexts.set_threads(threads)

    def run(self, inputs: Sequence[ArrayLike]) -> list[Array]:
        """The list of outputs."""
        contexts = self._contexts
        outputs = self._run_in_context(contexts, inputs) if contexts else self._run_plainly(inputs)
        if self._are_outputs_final:
            return outputs
        for tensor, output in zip(self.signature.outputs, outputs, strict=True):
            if spare := _SPARE_BITS.get(tensor.storage):  # The code leaves these bits undefined.
                output[...] = output << spare >> spare
        return list(map(Port.shown, self.signature.interface.outputs, outputs))

    def _run_plainly(self, inputs: Sequence[ArrayLike]) -> list[Array]:
        outputs = [empty(tensor) for tensor in self.signature.outputs]
        call = self.on_buffers(self.check_inputs(inputs), outputs)
        self._error()  # Unchecked calls may have left one.
        call()
        if error := self._error():
            raise TensorMorphError(f"{self.signature.name}: {error}")
        return outputs

    def _error(self) -> str | None:
        message: bytes | None = self._take_error and self._take_error()
        return message.decode(errors="replace") if message else None

    def _run_in_context(self, contexts: Contexts, inputs: Sequence[Any]) -> list[Array]:
        """Arrays like those of an earlier call need no second check."""
        key = [
            (x.shape, x.dtype) if type(x) is np.ndarray and x.flags.carray else None for x in inputs
        ]
        if not (plan := self._plans.get(tuple(key))):
            inputs = self.check_inputs(inputs)
            plan = self._plan(inputs)
        outputs, addresses = [], list(map(address, inputs))
        for shape, dtype in plan.outputs:
            output, start = allocate(shape, dtype)
            outputs.append(output)
            addresses.append(start)
        pointers = self._pack(*addresses)
        if problem := contexts.call(contexts.invoke, self._index, plan.input_sizes, pointers):
            raise TensorMorphError(f"{self.signature.name}: {problem}")
        return outputs

    def _plan(self, checked: Sequence[Array]) -> _Plan:
        key = tuple((x.shape, x.dtype) for x in checked)
        if not (plan := self._plans.get(key)):
            shapes = [x.shape for x in checked]
            outputs = [(tensor.shape, tensor.dtype) for tensor in self._output_types(shapes)]
            if len(self._plans) >= _MOST_PLANS:
                self._plans.clear()
            plan = self._plans[key] = _Plan(_packed(shapes), outputs)
        return plan

    def _output_types(self, shapes: Sequence[Shape]) -> list[Type]:
        declared, contexts = self.signature.outputs, self._contexts
        if not contexts or self.signature.is_static:
            return list(declared)
        found = (ctypes.c_int64 * sum(len(tensor.shape) for tensor in declared))()
        if problem := contexts.call(contexts.output_sizes, self._index, _packed(shapes), found):
            raise TensorMorphError(f"{self.signature.name}: {problem}")
        sizes = iter(found)
        return [replace(t, shape=tuple(itertools.islice(sizes, len(t.shape)))) for t in declared]

    def output_types(self, inputs: Sequence[ArrayLike]) -> list[Type]:
        """Those that a call on these inputs would give. Nothing runs."""
        return self._output_types([x.shape for x in self.check_inputs(inputs)])

    def bind(self, inputs: Sequence[ArrayLike]) -> Callable[[], None]:
        """A call without checks or allocation, on buffers of its own, for timing."""
        arrays = self.check_inputs(inputs)
        buffers = [allocate(array.shape, array.dtype)[0] for array in arrays]
        for buffer, array in zip(buffers, arrays, strict=True):
            buffer[...] = array
        return self.on_buffers(buffers, list(map(empty, self.output_types(arrays))))

    def check_inputs(self, inputs: Sequence[ArrayLike]) -> list[Array]:
        """The inputs as dense arrays, or an error that names the one that does not fit."""
        name, expected = self.signature.name, self.signature.inputs
        if len(inputs) != len(expected):
            wanted = ", ".join(map(str, expected))
            raise TensorMorphError(
                f"{name} takes {len(expected)} input(s) ({wanted}), but got {len(inputs)}"
            )
        ports, arrays = self.signature.interface.inputs, []
        for index, (given, tensor) in enumerate(zip(inputs, expected, strict=True)):
            array, dtype = ports[index].stored(as_array(given)), tensor.dtype
            if not tensor.admits(array.shape) or array.dtype.newbyteorder("=") != dtype:
                own = "" if ports[index].name == f"input{index}" else f" ({ports[index].name})"
                shape = str(tensor.shape).replace("-1", "?")
                raise TensorMorphError(
                    f"input {index}{own} of {name} must be {dtype} of shape {shape}, "
                    f"but is {array.dtype} of shape {array.shape}"
                )
            is_ready = array.flags.c_contiguous and array.flags.aligned and array.dtype == dtype
            arrays.append(array if is_ready else np.array(array, dtype, order="C"))
        return arrays

    def on_buffers(self, inputs: Sequence[Array], outputs: Sequence[Array]) -> Callable[[], None]:
        """A call on the caller's own dense buffers, which are not checked."""
        contexts = self._contexts
        if contexts and (contexts.has_state or contexts.threads or not self.signature.is_static):
            return self._in_own_context(contexts, inputs, outputs)
        types = self.signature.inputs + self.signature.outputs
        arguments = [
            # The pointer that data_as gives keeps its array alive.
            array.ctypes.data_as(ctypes.c_void_p)
            if value.is_tensor
            else np.ctypeslib.as_ctypes_type(array.dtype)(array.item())
            for value, array in zip(types, [*inputs, *outputs], strict=True)
        ]
        entry = self.library[self.signature.symbol]
        entry.restype = None
        return functools.partial(entry, *arguments)

    def _in_own_context(
        self, contexts: Contexts, inputs: Sequence[Array], outputs: Sequence[Array]
    ) -> Callable[[], None]:
        shapes, buffers = [x.shape for x in inputs], [*inputs, *outputs]
        self._output_types(shapes)  # With sizes that it refuses, the call would do nothing.
        arguments = self._index, _packed(shapes), self._pack(*map(address, buffers))
        call = functools.partial(contexts.invoke, contexts.for_unchecked_calls(), *arguments)
        vars(call)["keeps_alive"] = contexts, buffers
        return cast(Callable[[], None], call)


def load_all(
    path: Path | str, *, threads: int | None = None, copy: bool = True
) -> dict[str, CompiledFunction]:
    """Every function of a library, by its name in the model. They share a state, which is new.

    The file may then be deleted or overwritten. Without `copy`, it may only be deleted.
    """
    library, signatures = opening.open_library(Path(path), copy=copy)
    contexts = Contexts(library, signatures[0].context) if signatures[0].context else None
    functions = {
        each.name: CompiledFunction(library, each, contexts, index)
        for index, each in enumerate(signatures)
    }
    if threads is not None:
        choose(functions).set_threads(threads)
    return functions


def choose(functions: dict[str, CompiledFunction], name: str | None = None) -> CompiledFunction:
    """By default `main`, or else the first."""
    if name is None:
        return functions.get("main") or next(iter(functions.values()))
    if name not in functions:
        raise TensorMorphError(f"there is no function {name}, only: {', '.join(functions)}")
    return functions[name]


@as_our_errors()
def load(
    path: Path | str, function: str | None = None, *, threads: int | None = None
) -> CompiledFunction:
    """One function of a library. Without `threads`, it uses as many as it was compiled for."""
    return choose(load_all(path, threads=threads), function)
