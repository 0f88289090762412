"""A node as its spelling sees it, and the table that the modules in ops/ fill."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import onnx

from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import sizes
from tensormorph.importing.spellings.tensor import DType

Spelling = TypeVar("Spelling", bound=Callable[..., Any])


def dtype_of(code: int) -> DType:
    if code in (onnx.TensorProto.UNDEFINED, onnx.TensorProto.STRING):
        raise UnsupportedError("only tensors of numbers are supported")
    return np.dtype(onnx.helper.tensor_dtype_to_np_dtype(code))


@dataclass(frozen=True)
class Subgraph:
    """It is called as a function from its inputs to its outputs."""

    proto: onnx.GraphProto
    outer: Mapping[str, Any]
    read: Callable[..., list[Any]]

    def __call__(self, *inputs: Any) -> list[Any]:
        return self.read(*inputs)


@dataclass(frozen=True)
class Node:
    kind: str
    opset: int
    inputs: Sequence[Any]
    """Tensors, lists for sequences, and None where an optional one is left out."""
    attributes: Mapping[str, Any]
    """With the schema's defaults. A graph is a `Subgraph`."""
    outputs: int

    def __getitem__(self, name: str) -> Any:
        return self.attributes.get(name)

    def input(self, index: int) -> Any:
        return self.inputs[index] if index < len(self.inputs) else None

    def numbers(self, index: int, name: str) -> Any:
        """A list, or None. Older opsets have an attribute where newer ones have an input."""
        if (given := self.input(index)) is None:
            return self[name]
        values = given.known(name)
        found = values.ravel().tolist()
        return list(map(sizes.simplified, found)) if values.dtype == object else found


@dataclass(frozen=True)
class Row:
    spell: Callable[..., Any]
    """Takes the node, then its inputs."""
    widens: bool
    """Whether half floats come as f32, and results go back to the first float input's type."""


ROWS: dict[str, Row] = {}
"""By the op's name, after its domain if that is not ONNX's own."""


def spells(names: str, *, widens: bool = True) -> Callable[[Spelling], Spelling]:
    def register(spell: Spelling) -> Spelling:
        ROWS.update(dict.fromkeys(names.split(), Row(spell, widens)))
        return spell

    return register


def add_rows(rows: Mapping[str, Callable[..., Any]], *, widens: bool = True) -> None:
    for names, spell in rows.items():
        spells(names, widens=widens)(spell)
