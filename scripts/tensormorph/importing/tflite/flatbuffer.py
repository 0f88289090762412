"""A .tflite file: its tensors' types, quantization and constant values."""

import math
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tensormorph.graph import Array
from tensormorph.graph.types import numpy_type
from tensormorph.importing.refusals import UnsupportedError, check_computed
from tensormorph.importing.spellings.tensor import F64, I8, DType
from tensormorph.support import mapped
from tensormorph.support.errors import TensorMorphError


def names_of(enumeration: type) -> dict[int, str]:
    return {code: name for name, code in vars(enumeration).items() if name.isupper()}


_TYPES = names_of(schema.TensorType)
_OPERATORS = names_of(schema.BuiltinOperator)
_PACKED_BITS = {"INT4": 4, "INT2": 2}


def text(raw: bytes | None) -> str:
    return (raw or b"").decode(errors="replace")


def integers(vector: Any) -> list[int]:
    return [] if vector is None else [int(n) for n in vector]


def dtype_of(tensor: schema.TensorT) -> DType:
    name = _TYPES.get(tensor.type, f"type {tensor.type}")
    if name in _PACKED_BITS:
        return I8
    if (
        not name.startswith(("FLOAT", "INT", "UINT", "BOOL", "BFLOAT", "COMPLEX"))
        or name == "UINT4"
    ):
        raise UnsupportedError(f"tensors of {name} are not supported")
    return numpy_type(name.lower())


@dataclass(frozen=True)
class Quantization:
    scales: Array
    """The file's f32 values, as f64."""
    zeros: Array
    axis: int

    @staticmethod
    def of(tensor: schema.TensorT) -> "Quantization | None":
        given = tensor.quantization
        if given is not None and given.details is not None:
            raise UnsupportedError("blockwise and custom quantization are not supported")
        if (
            given is None
            or given.scale is None
            or not len(given.scale)
            or dtype_of(tensor).kind == "f"
        ):
            return None
        return Quantization(
            np.array(given.scale, F64),
            np.array(integers(given.zeroPoint) or [0]),
            given.quantizedDimension,
        )

    @property
    def scale(self) -> float:
        if len(set(self.scales)) > 1:
            raise UnsupportedError("a tensor has a scale for each channel where one is needed")
        return float(self.scales[0])

    @property
    def zero(self) -> int:
        if len(set(self.zeros)) > 1:
            raise UnsupportedError("a tensor has a zero point for each channel")
        return int(self.zeros[0])

    def spread(self, values: Array, rank: int) -> Array:
        """The scales or zero points, to broadcast against the tensor."""
        return values.reshape(
            [-1 if axis == self.axis else 1 for axis in range(rank)] if len(values) > 1 else ()
        )


def _dense(values: Array, shape: list[int], sparsity: schema.SparsityParametersT) -> Array:
    """Each level of the format lists all indices of its axis, or some for each entry above it."""
    check_computed(math.prod(shape))
    entries = np.zeros((1, 0), int)
    for level in sparsity.dimMetadata:
        if level.format == schema.DimensionType.DENSE:
            counts, indices = level.denseSize, np.tile(np.arange(level.denseSize), len(entries))
        else:
            counts, indices = (
                np.diff(integers(level.arraySegments.values)),
                np.array(integers(level.arrayIndices.values), int),
            )
        entries = np.column_stack([entries.repeat(counts, 0), indices])
    order = integers(sparsity.traversalOrder)
    coordinates = [entries[:, order.index(axis)] for axis in range(len(shape))]
    for block, axis in enumerate(integers(sparsity.blockMap), len(shape)):
        level = order.index(block)
        coordinates[axis] = (
            coordinates[axis] * sparsity.dimMetadata[level].denseSize + entries[:, level]
        )
    dense = np.zeros(shape, values.dtype)
    dense[tuple(coordinates)] = values[: len(entries)]
    return dense


class File:
    def __init__(self, path: Path) -> None:
        self._content = mapped.map_file(path)
        try:
            self.model = schema.ModelT.InitFromPackedBuf(self._content)
            self.graphs: list[schema.SubGraphT] = list(self.model.subgraphs)
            self.graphs[0].tensors[0]
        except (IndexError, TypeError, ValueError, struct.error) as error:
            raise TensorMorphError(f"{path} is a truncated or damaged .tflite file") from error

    def name_of(self, operator: schema.OperatorT) -> str:
        code = self.model.operatorCodes[operator.opcodeIndex]
        number = max(code.builtinCode, code.deprecatedBuiltinCode)
        return text(code.customCode) or _OPERATORS.get(number, f"operator {number}")

    def constant(self, tensor: schema.TensorT) -> Array | None:
        """A variable, such as the state of an LSTM, starts each call at zero."""
        buffer, shape = self.model.buffers[tensor.buffer], integers(tensor.shape)
        if tensor.externalBuffer:
            raise UnsupportedError("its weights are in another file")
        raw = (
            np.frombuffer(self._content, np.uint8, buffer.size, buffer.offset)
            if buffer.offset > 1
            else buffer.data
        )
        if raw is None or not len(raw):
            is_zero = tensor.isVariable or 0 in shape or tensor.sparsity
            return np.broadcast_to(np.zeros((), dtype_of(tensor)), shape) if is_zero else None
        if bits := _PACKED_BITS.get(_TYPES[tensor.type]):
            raw = (raw[:, None] << np.arange(8 - bits, -1, -bits, dtype=np.uint8)).view(
                I8
            ).ravel() >> 8 - bits
        values = np.frombuffer(raw, dtype_of(tensor))
        return (
            _dense(values, shape, tensor.sparsity)
            if tensor.sparsity
            else values[: math.prod(shape)].reshape(shape)
        )


def serialized(model: schema.ModelT) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())
