"""Walks a TFLite graph, and spells each operator through the tables."""

from collections.abc import Sequence
from typing import Any

from ai_edge_litert import schema_py_generated as schema

from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings.tensor import Tensor, constant
from tensormorph.importing.tflite import ops
from tensormorph.importing.tflite.flatbuffer import File, dtype_of, integers, text
from tensormorph.importing.tflite.table import ROWS, Node, Takes
from tensormorph.importing.tflite.variables import Variables
from tensormorph.importing.writer import UNKNOWN, Writer, placeholder

assert ops  # Importing it fills the tables.

_DEEPEST_CALL = 64


class Reader:
    def __init__(self, file: File, writer: Writer) -> None:
        self.file, self.writer, self.depth = file, writer, 0
        self.variables = Variables(writer)

    def read(self, index: int, inputs: Sequence[Any]) -> list[Any]:
        graph = self.file.graphs[index]
        values = dict(zip(integers(graph.inputs), inputs, strict=True))
        for operator in graph.operators or ():
            name, outputs = self.file.name_of(operator), integers(operator.outputs)
            place = self.writer.program.place = (
                text(graph.tensors[outputs[0]].name) if outputs else name
            )
            results = None
            with self.writer.refusals.collecting(name, place):
                results = self._spell(name, graph, operator, values)
            values.update(
                zip(
                    outputs,
                    results or [self._stand_in(graph.tensors[n]) for n in outputs],
                    strict=False,
                )
            )
        with self.writer.refusals.collecting("an output", text(graph.name)):
            return [self._value(graph, n, values) for n in integers(graph.outputs)]
        return [UNKNOWN] * len(graph.outputs)

    def _call(self, index: int, inputs: Sequence[Any]) -> list[Any]:
        if self.depth == _DEEPEST_CALL:
            raise UnsupportedError(f"graphs are nested past the limit of {_DEEPEST_CALL}")
        self.depth += 1
        try:
            with self.variables.in_subgraph():
                return self.read(index, inputs)
        finally:
            self.depth -= 1

    @staticmethod
    def _stand_in(tensor: schema.TensorT) -> Any:
        try:
            return placeholder(integers(tensor.shape), dtype_of(tensor))
        except UnsupportedError:
            return UNKNOWN

    def _value(self, graph: schema.SubGraphT, index: int, values: dict[int, Any]) -> Any:
        if index >= 0 and index not in values:
            if (array := self.file.constant(graph.tensors[index])) is None:
                raise UnsupportedError(f"nothing gives {text(graph.tensors[index].name)} a value")
            values[index] = constant(array)
        return values.get(index)

    def _spell(
        self, name: str, graph: schema.SubGraphT, operator: schema.OperatorT, values: dict[int, Any]
    ) -> list[Any]:
        if not any((name, form) in ROWS for form in Takes.BOTH):
            raise UnsupportedError("")
        inputs = [self._value(graph, index, values) for index in integers(operator.inputs)]
        node = Node(name, self.file, graph, operator, inputs, self._call, self.variables)
        if any(x is UNKNOWN for x in inputs):
            return []
        # Some converters leave scales on indices, sizes and booleans.
        narrow = [
            i
            for i, x in enumerate(inputs)
            if isinstance(x, Tensor) and x.dtype.kind in "iu" and x.dtype.itemsize <= 2
        ]
        has_floats = any(isinstance(x, Tensor) and x.is_float for x in inputs)
        form = (
            Takes.QUANTIZED
            if not has_floats and any(map(node.quantization, narrow[:1]))
            else Takes.PLAIN
        )
        if (name, form) not in ROWS:
            raise UnsupportedError(f"its {str(form.name).lower()} form is not supported")
        found = ROWS[name, form](node, *inputs)
        results = list(found) if isinstance(found, list | tuple) else [found]
        return [
            x.to(dtype_of(graph.tensors[index])) if isinstance(x, Tensor) else x
            for x, index in zip(results, integers(operator.outputs), strict=True)
        ]
