"""The function that a reader writes: its inputs and outputs, and the way to MLIR bytecode."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tensormorph.graph import Array, element_of, interface
from tensormorph.graph import sizes as variable_sizes
from tensormorph.graph.interface import Interface, Port
from tensormorph.graph.sizes import Axis, VariableSize
from tensormorph.graph.syntax import quote
from tensormorph.importing.refusals import Refusals, UnsupportedError
from tensormorph.importing.spellings import sizes
from tensormorph.importing.spellings.fourier import Complex
from tensormorph.importing.spellings.program import Program, Value, is_packed, signless, tensor_type
from tensormorph.importing.spellings.sizes import Size
from tensormorph.importing.spellings.tensor import DType, Tensor, constant, op
from tensormorph.importing.weights import WeightsFile, weights_beside
from tensormorph.support import toolchain

UNKNOWN: Any = object()
"""Stands for the result of an op that was refused, if not even its shape is known."""


def placeholder(shape: Sequence[Size], dtype: DType) -> Tensor | Complex:
    """Stands for the result of an op that was refused, so that the ops after it can be tried."""
    if dtype.kind == "c":
        part = Tensor(tuple(shape), np.finfo(dtype).dtype, "%refused")
        return Complex(part, part)
    return Tensor(tuple(shape), dtype, "%refused")


def check_shape(found: Tensor, declared: Sequence[Size | None]) -> None:
    """A spelling that disagrees with the source on the shape would have wrong values too."""
    pairs = zip(found.shape, declared, strict=False)
    differ = any(b is not None and sizes.is_static(a, b) and a != b for a, b in pairs)
    if differ or found.rank != len(declared):
        raise UnsupportedError(f"its result would be {found.shape}, not {tuple(declared)}")


def _outer_element(dtype: DType) -> str:
    return "ui8" if is_packed(dtype) else element_of(dtype)


def _variable_name(name: str) -> str:
    """Variables and functions share one table of symbols."""
    return f"state.{name}"


class Writer:
    def __init__(self, refusals: Refusals) -> None:
        self.program = Program()
        self.refusals = refusals
        self.interface = Interface()
        self._results: list[Value] = []

    def parameter(self, path: interface.Path) -> None:
        if path[0] not in self.interface.parameters:
            self.interface.parameters.append(str(path[0]))

    def _describe_axes(self, shape: Sequence[Size]) -> None:
        """Of the last input. One that is no a * s + b gets a size of its own."""
        number = len(self.interface.inputs) - 1
        for index, length in enumerate(shape):
            if sizes.is_static(length):
                continue
            symbol, scale, offset = sizes.linear_form(length) or (None, 1, 0)
            if not (size := self.program.ranges.get(symbol)):
                typical = length.subs({s: each.typical for s, each in self.program.ranges.items()})
                name = f"{self.interface.inputs[number].name}_{index}"
                typical = max(int(typical), 1) if sizes.is_static(typical) else 1
                size, scale, offset = VariableSize(name, typical=typical), 1, 0
            if size not in self.interface.sizes:
                self.interface.sizes.append(size)
            self.interface.axes.append(Axis(number, index, size.name, scale, offset))

    def input(self, path: interface.Path, shape: Sequence[Size], dtype: DType) -> Tensor:
        """Complex numbers come as a last axis of two."""
        self.parameter(path)
        is_complex = dtype.kind == "c"
        self.interface.inputs.append(
            Port(path, dtype.name if is_complex or is_packed(dtype) else None)
        )
        if is_complex:
            shape, dtype = (*shape, 2), np.finfo(dtype).dtype
        self._describe_axes(shape)
        argument = self.program.argument(shape, _outer_element(dtype))
        x = Tensor(tuple(shape), dtype, argument.name)
        if _outer_element(dtype) != signless(dtype) or x.size == 0:
            x = op("tensor.bitcast", [argument], shape, dtype)
        return replace(x, origin=len(self.interface.inputs) - 1)

    def output(self, name: str, x: Tensor | Complex) -> None:
        shown = None
        if isinstance(x, Complex):
            x = x.pairs()
            shown = np.result_type(x.dtype, np.complex64).name
        value, element = x.ssa, _outer_element(x.dtype)
        if element != signless(x.dtype):
            value = self.program.emit("tensor.bitcast", [value], tensor_type(x.shape, element))
        self.interface.outputs.append(Port([name], x.dtype.name if is_packed(x.dtype) else shown))
        self._results.append(value)

    def read_state(self, name: str, initial: Array) -> Tensor | Complex:
        """A tensor that lasts from call to call, as it is when the call starts."""
        if initial.dtype.kind == "c":
            pairs = self.read_state(name, np.stack([initial.real, initial.imag], -1))
            assert isinstance(pairs, Tensor)
            return Complex.from_pairs(pairs)
        if initial.size == 0:
            return constant(initial)
        value = self.program.read_variable(_variable_name(name), initial)
        return Tensor(initial.shape, initial.dtype, value.name)

    def write_state(self, name: str, x: Tensor | Complex, initial: Array) -> None:
        """What the next call finds."""
        parts = x.pairs() if isinstance(x, Complex) else x
        dtype = np.finfo(initial.dtype).dtype if isinstance(x, Complex) else initial.dtype
        if parts.shape != (*initial.shape, *[2] * isinstance(x, Complex)):
            raise UnsupportedError(f"its shape would change from {initial.shape} to {parts.shape}")
        if initial.size:
            self.program.write_variable(_variable_name(name), parts.to(dtype).ssa)

    def text(self, name: str, weights: WeightsFile) -> str:
        limits = self.program.index_limits
        inputs = [
            replace(port, limit=limits.get(i)) for i, port in enumerate(self.interface.inputs)
        ]
        described = replace(self.interface, inputs=inputs, quantizes=self.program.quantizes)
        attributes = {interface.ATTRIBUTE: quote(json.dumps(described.to_data()))}
        if described.axes:
            text = variable_sizes.attribute_text(described.sizes, described.axes)
            attributes[variable_sizes.ATTRIBUTE] = text
        return self.program.finish(name, self._results, attributes, weights)


def save(functions: Mapping[str, Writer], output: Path, passes: Sequence[str] = ()) -> None:
    declarations = sorted(
        {each for writer in functions.values() for each in writer.program.declarations}
    )
    variables = dict(
        entry for writer in functions.values() for entry in writer.program.variables.items()
    )
    with weights_beside(output) as weights:
        texts = list(variables.values())
        texts += [writer.text(name, weights) for name, writer in functions.items()]
        texts += [f"func.func private {each}" for each in declarations]
        loading = toolchain.pass_with_options("tensormorph-load-weights", {"file": weights.path})
        flags = ["--emit-bytecode"]
        toolchain.run_pipeline("\n".join(texts), [loading, *passes], output, flags=flags)
