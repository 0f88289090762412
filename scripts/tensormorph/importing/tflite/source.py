"""A .tflite file as a source: its signatures, and LiteRT as its reference."""

import importlib.metadata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tensormorph.graph import Array
from tensormorph.graph.sizes import name_by_place
from tensormorph.importing.source import DeclaredShape, Request, Source
from tensormorph.importing.spellings.fourier import Complex
from tensormorph.importing.tflite import litert
from tensormorph.importing.tflite.flatbuffer import File, dtype_of, integers, text
from tensormorph.importing.tflite.reader import Reader
from tensormorph.importing.writer import UNKNOWN, Writer
from tensormorph.support.errors import TensorMorphError

# The first has none. That of the second leaves out a neighbour, unlike the kernel that users run.
_WITHOUT_REFERENCE_KERNEL = ("Convolution2DTransposeBias", "LOCAL_RESPONSE_NORMALIZATION")


class TfliteSource(Source):
    """One signature of the file, or its first graph if it has none."""

    keeps_infinities = False  # The reference kernels clamp to finite values, and XNNPACK does not.

    def __init__(self, path: Path, file: File, request: Request, signature: Any) -> None:
        self.name, self.files, self._file, self._signature = str(path), [path], file, signature
        # LiteRT takes a batch of 1 unless it is told otherwise.
        self._request = replace(request, default_batch=1) if request.needs_static else request
        self._index = signature.subgraphIndex if signature else 0
        self._graph = file.graphs[self._index]
        self._inputs, self._outputs = (self._names(ports) for ports in ("inputs", "outputs"))
        names = {file.name_of(op) for graph in file.graphs for op in graph.operators or ()}
        self._has_reference_kernels = names.isdisjoint(_WITHOUT_REFERENCE_KERNEL)

    def _names(self, ports: str) -> list[str]:
        given = {
            port.tensorIndex: text(port.name)
            for port in getattr(self._signature, ports, None) or ()
        }
        indices = integers(getattr(self._graph, ports))
        names = [given.get(n) or text(self._graph.tensors[n].name) for n in indices]
        is_usable = all(names) and (len(set(names)) == len(names) or ports == "outputs")
        return names if is_usable else [f"{ports[:-1]}{index}" for index in range(len(names))]

    def _declared_shape(self, name: str, index: int) -> DeclaredShape:
        tensor = self._graph.tensors[index]
        shape = integers(tensor.shapeSignature) or integers(tensor.shape)
        return [n if n >= 0 else name_by_place(name, axis) for axis, n in enumerate(shape)]

    def write(self, writer: Writer) -> None:
        ports = dict(zip(self._inputs, integers(self._graph.inputs), strict=True))
        shapes = self._request.shapes(
            {name: self._declared_shape(name, n) for name, n in ports.items()}, vary_unasked=False
        )
        inputs = []
        for (name, index), shape in zip(ports.items(), shapes, strict=True):
            inputs.append(UNKNOWN)
            with writer.refusals.collecting("an input", name):
                dtype = dtype_of(self._graph.tensors[index])
                x = writer.input([name], shape, dtype)
                inputs[-1] = Complex.from_pairs(x) if dtype.kind == "c" else x
        reader = Reader(self._file, writer)
        results = reader.read(self._index, inputs)
        reader.variables.store()
        for name, result in zip(
            self._outputs, results if not writer.refusals else (), strict=False
        ):
            writer.output(name, result)

    def examples(self) -> list[Array] | None:
        return [np.asarray(x) for x in self._request.examples(self._inputs)] or None

    @property
    def reference(self) -> str:
        kernels = "reference" if self._has_reference_kernels else "default"
        return f"LiteRT {importlib.metadata.version('ai-edge-litert')} ({kernels} kernels)"

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        return self.run_in_turn([inputs])

    def run_in_turn(self, calls: Sequence[Sequence[Array]]) -> list[Array]:
        signature = self._index and (
            text(self._signature.signatureKey),
            self._inputs,
            self._outputs,
        )
        return litert.run_in_turn(
            self.files[0].read_bytes(),
            calls,
            reference_kernels=self._has_reference_kernels,
            signature=signature,
        )


def open_sources(path: Path, request: Request) -> dict[str, Source]:
    """A lone signature is called `main`. Several have their graphs' names, or else their keys."""
    file = File(path)
    by_key = {text(each.signatureKey): each for each in file.model.signatureDefs or ()}
    named = {text(file.graphs[each.subgraphIndex].name): each for each in by_key.values()}
    if len(by_key) <= 1:
        named = {"main": next(iter(by_key.values()), None)}
    elif "" in named or len(named) < len(by_key):
        named = by_key
    if (chosen := request.function) is not None:
        if chosen not in (known := by_key | named):
            raise TensorMorphError(f"the model has no signature {chosen}, only: {', '.join(known)}")
        named = {chosen: known[chosen]}
    return {name: TfliteSource(path, file, request, each) for name, each in named.items()}
