"""Parses an ONNX file without its large tensors, whose bytes then count as external data.

Protobuf would hold them twice: as the file's contents and as fields.
"""

from collections.abc import Iterator
from typing import Any

import onnx
from google.protobuf.message import DecodeError

from tensormorph.support import mapped

LEAST_BYTES = 64 << 10

DEEPEST = 100  # Protobuf's own limit.
_VARINT, _LENGTH = 0, 2
_FIXED_BYTES = {1: 8, 5: 4}
_LONGEST_VARINT = 10
_AS_IN_MEMORY = ("raw_data", "float_data")


def _varint(data: memoryview, position: int) -> tuple[int, int]:
    value = 0
    for index, byte in enumerate(data[position : position + _LONGEST_VARINT]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, position + index + 1
    raise DecodeError("a number is cut short")


def _large_fields(data: memoryview, position: int, end: int) -> Iterator[tuple[int, int, int, int]]:
    """For each: its number, and where its tag, its contents and the next field start."""
    while position < end:
        start = position
        tag, position = _varint(data, position)
        size = _FIXED_BYTES.get(tag & 7, 0)
        if tag & 7 == _VARINT:
            position = _varint(data, position)[1]
        elif tag & 7 == _LENGTH:
            size, position = _varint(data, position)
        elif not size:
            raise DecodeError("a field is of no known kind")
        if position + size > end:
            raise DecodeError("a field is cut short")
        if size >= LEAST_BYTES:
            yield tag >> 3, start, position, position + size
        position += size


def _merge(message: Any, data: memoryview, span: tuple[int, int], name: str, depth: int) -> None:
    copied, end = span
    for number, tag, first, last in _large_fields(data, copied, end):
        field = message.DESCRIPTOR.fields_by_number.get(number)
        is_data = isinstance(message, onnx.TensorProto) and field and field.name in _AS_IN_MEMORY
        if not is_data and not (field and field.message_type and depth < DEEPEST):
            continue
        message.MergeFromString(bytes(data[copied:tag]))
        copied = last
        if is_data:
            for key, value in {"location": name, "offset": first, "length": last - first}.items():
                message.external_data.add(key=key, value=str(value))
            mapped.done_reading(data)
        else:
            inner = getattr(message, field.name)
            inner = inner.add() if hasattr(inner, "add") else inner
            _merge(inner, data, (first, last), name, depth + 1)
    message.MergeFromString(bytes(data[copied:end]))
    if isinstance(message, onnx.TensorProto) and message.external_data and copied != span[0]:
        message.data_location = onnx.TensorProto.EXTERNAL


def parse(data: memoryview, name: str) -> onnx.ModelProto:
    """`name` is that of the file within its folder."""
    model = onnx.ModelProto()
    _merge(model, data, (0, len(data)), name, 0)
    return model
