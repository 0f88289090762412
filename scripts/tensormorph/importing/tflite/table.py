"""An operator as its spelling sees it, and the tables that the modules in ops/ fill."""

import enum
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from ai_edge_litert import schema_py_generated as schema

from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import sizes
from tensormorph.importing.spellings.tensor import DType
from tensormorph.importing.tflite.flatbuffer import File, Quantization, dtype_of, integers
from tensormorph.importing.tflite.variables import Variables

Spelling = TypeVar("Spelling", bound=Callable[..., Any])


@dataclass(frozen=True)
class Node:
    name: str
    file: File
    graph: schema.SubGraphT
    operator: schema.OperatorT
    inputs: Sequence[Any]
    """None where an optional one is left out."""
    call: Callable[[int, Sequence[Any]], list[Any]]
    """Reads another graph of the file."""
    variables: Variables

    def __getitem__(self, option: str) -> Any:
        return getattr(self.operator.builtinOptions or self.operator.builtinOptions2, option, None)

    @property
    def result(self) -> schema.TensorT:
        return self.graph.tensors[self.operator.outputs[0]]

    @property
    def dtype(self) -> DType:
        return dtype_of(self.result)

    def quantization(self, index: int) -> Quantization | None:
        """Of an input, or for -1 of the result."""
        return Quantization.of(
            self.result if index < 0 else self.graph.tensors[self.operator.inputs[index]]
        )

    def steps(self, index: int) -> Quantization:
        if found := self.quantization(index):
            return found
        raise UnsupportedError("only some of its tensors are quantized")

    def numbers(self, index: int, what: str) -> list[Any]:
        values = self.inputs[index].known(what)
        return (
            list(map(sizes.simplified, values.flat))
            if values.dtype == object
            else values.ravel().tolist()
        )

    @property
    def outputs(self) -> int:
        return len(integers(self.operator.outputs))


class Takes(enum.Flag):
    """Which form of an operator a spelling is for. It takes the node, then its inputs."""

    PLAIN = enum.auto()
    QUANTIZED = enum.auto()
    BOTH = PLAIN | QUANTIZED


ROWS: dict[tuple[str, Takes], Callable[..., Any]] = {}


def spells(names: str, takes: Takes = Takes.PLAIN) -> Callable[[Spelling], Spelling]:
    def register(spell: Spelling) -> Spelling:
        ROWS.update({(name, form): spell for name in names.split() for form in takes})
        return spell

    return register


def add_rows(takes: Takes, rows: Mapping[str, Callable[..., Any]]) -> None:
    for names, spell in rows.items():
        spells(names, takes)(spell)
