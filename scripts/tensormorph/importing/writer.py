"""The function that a reader writes: its inputs and outputs, and the way to MLIR bytecode."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tensormorph.graph import element_of, interface
from tensormorph.graph.interface import Interface, Port
from tensormorph.graph.syntax import quote
from tensormorph.importing.refusals import Refusals, UnsupportedError
from tensormorph.importing.spellings import sizes
from tensormorph.importing.spellings.fourier import Complex
from tensormorph.importing.spellings.program import Program, Value, is_packed, signless, tensor_type
from tensormorph.importing.spellings.sizes import Size
from tensormorph.importing.spellings.tensor import DType, Tensor, op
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


class Writer:
    def __init__(self, refusals: Refusals) -> None:
        self.program = Program()
        self.refusals = refusals
        self.interface = Interface()
        self._results: list[Value] = []

    def parameter(self, path: interface.Path) -> None:
        if path[0] not in self.interface.parameters:
            self.interface.parameters.append(str(path[0]))

    def input(self, path: interface.Path, shape: Sequence[Size], dtype: DType) -> Tensor:
        """Complex numbers come as a last axis of two."""
        self.parameter(path)
        is_complex = dtype.kind == "c"
        self.interface.inputs.append(
            Port(path, dtype.name if is_complex or is_packed(dtype) else None)
        )
        if is_complex:
            shape, dtype = (*shape, 2), np.finfo(dtype).dtype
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

    def text(self, name: str, weights: WeightsFile) -> str:
        limits = self.program.index_limits
        inputs = [
            replace(port, limit=limits.get(i)) for i, port in enumerate(self.interface.inputs)
        ]
        described = replace(self.interface, inputs=inputs, quantizes=self.program.quantizes)
        attributes = {interface.ATTRIBUTE: quote(json.dumps(described.to_data()))}
        return self.program.finish(name, self._results, attributes, weights)


def save(functions: Mapping[str, Writer], output: Path, passes: Sequence[str] = ()) -> None:
    declarations = sorted(
        {each for writer in functions.values() for each in writer.program.declarations}
    )
    with weights_beside(output) as weights:
        texts = [writer.text(name, weights) for name, writer in functions.items()]
        texts += [f"func.func private {each}" for each in declarations]
        loading = toolchain.pass_with_options("tensormorph-load-weights", {"file": weights.path})
        flags = ["--emit-bytecode"]
        toolchain.run_pipeline("\n".join(texts), [loading, *passes], output, flags=flags)
