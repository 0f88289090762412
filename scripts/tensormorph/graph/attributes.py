"""Decodes attributes from their text, on demand."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from tensormorph.graph.syntax import split_group, unquote
from tensormorph.graph.types import DTYPES, Array, Type
from tensormorph.support.errors import TensorMorphError

_NUMBER = re.compile(r"(-?\d[\w.+-]*)(?: : (\w+))?")
_ENUM = re.compile(r"#[\w.]+<(?:\w+ )?(\w+)>")
_LITERAL = re.compile(r"[\w.+-]+")
_BLOB_PREFIX = len('"0x') + 8  # A blob's first four bytes give its alignment.
_NARROW_INTEGER_BITS = {"i4": 4, "i48": 48}


def _scalar(literal: str, element: str) -> bool | int | float:
    if literal in ("true", "false"):
        return literal == "true"
    if not Type((), element).is_float:
        return int(literal)
    dtype = DTYPES[element]
    if literal.startswith("0x"):
        return float(np.array(int(literal, 16), f"u{dtype.itemsize}").view(dtype))
    return float(np.array(float(literal)).astype(dtype))


def _from_bytes(raw: bytes, tensor: Type, *, packed_bits: bool) -> Array:
    if tensor.storage == "i1" and packed_bits:
        bits = np.unpackbits(np.frombuffer(raw, np.uint8), bitorder="little")
        return bits[: tensor.size if bits.size >= tensor.size else 1].astype(np.bool_)
    if width := _NARROW_INTEGER_BITS.get(tensor.storage):
        stored = np.frombuffer(raw, np.uint8).reshape(-1, (width + 7) // 8)
        words = np.pad(stored, ((0, 0), (0, 8 - stored.shape[1]))).view("<i8").ravel()
        return np.asarray(words << (64 - width) >> (64 - width), tensor.dtype)
    return np.frombuffer(raw, tensor.dtype, len(raw) // tensor.dtype.itemsize)


def resource_key(text: str) -> str | None:
    """The key of a `dense_resource` attribute's blob; None for any other attribute."""
    return (
        text[len("dense_resource<") : text.rindex("> : ")]
        if text.startswith("dense_resource<")
        else None
    )


def elements(text: str, resources: Mapping[str, str]) -> Array:
    """The values of a `dense` or `dense_resource` attribute, as a read-only array."""
    end = text.rindex("> : ")
    tensor = Type.parse(text[end + len("> : ") :])
    if (key := resource_key(text)) is not None:
        if key not in resources:
            raise TensorMorphError(f"the values of a {tensor} constant are elided")
        values = _from_bytes(
            bytes.fromhex(resources[key][_BLOB_PREFIX:-1]), tensor, packed_bits=False
        )
        if values.size < tensor.size:
            raise TensorMorphError(
                f"the resource {key} holds {values.size} values, too few for {tensor}"
            )
        return values[: tensor.size].reshape(tensor.shape)
    if text.startswith('dense<"0x'):
        values = _from_bytes(
            bytes.fromhex(text[len('dense<"0x') : end - 1]), tensor, packed_bits=True
        )
    elif text.startswith("dense<"):
        literals = _LITERAL.findall(text, len("dense<"), end)
        values = np.array([_scalar(literal, tensor.storage) for literal in literals], tensor.dtype)
    else:
        raise TensorMorphError(f"cannot read the constant {text[:40]}")
    return np.broadcast_to(values.reshape(() if values.size == 1 else tensor.shape), tensor.shape)


def dense(values: Array, tensor: Type) -> str:
    """The text of a `dense` attribute."""
    array = values.astype(tensor.dtype)
    if array.size == 0:
        return f"dense<> : {tensor}"
    if tensor.element == "i1" or tensor.element in _NARROW_INTEGER_BITS:  # MLIR packs these.
        return f"dense<{str(array.tolist()).lower()}> : {tensor}"
    return f'dense<"0x{array.tobytes().hex()}"> : {tensor}'


def decode(text: str, resources: Mapping[str, str]) -> Any:
    """A bool, number, string, list or array. An enum gives its case; all else, its text."""
    if text in ("true", "false", "unit"):
        return text != "false"
    if text.startswith(("dense<", "dense_resource<")):
        return elements(text, resources)
    if text.startswith("array<"):
        element, *literals = _LITERAL.findall(text, len("array<"))
        return [_scalar(literal, element) for literal in literals]
    if text.startswith("["):
        return [decode(item, resources) for item in split_group(text, 0)[0]]
    if text.startswith('"'):
        return unquote(text)
    if number := _NUMBER.fullmatch(text):
        return _scalar(number[1], number[2] or ("f64" if "." in text else "i64"))
    if enum := _ENUM.fullmatch(text):
        return enum[1]
    return text
