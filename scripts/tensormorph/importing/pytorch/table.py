"""The table from ATen's ops to their spellings, which the modules beside this one fill."""

import enum
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import torch

from tensormorph.importing.pytorch.symbolic import spec_of
from tensormorph.importing.spellings.tensor import Tensor

Spelling = TypeVar("Spelling", bound=Callable[..., Any])

RANDOM = "it is random: call eval() on the model first"
"""Why an op that draws numbers is refused."""


class Operands(enum.Enum):
    """What a spelling gets. All get the op's arguments in the order of its schema."""

    PROMOTED = enum.auto()
    """Tensors in the type that the result is computed in, and so is a number that comes first."""
    COMPARED = enum.auto()
    """Two tensors of their common type."""
    WIDENED = enum.auto()
    """An `Op` first, and half floats as f32."""
    AS_GIVEN = enum.auto()
    """An `Op` first."""
    PARTS = enum.auto()
    """The same. The op is linear, so it is spelled for each part of a complex tensor."""
    COMPLEX = enum.auto()
    """The same, with complex tensors as they are."""


@dataclass(frozen=True)
class Op:
    node: torch.fx.Node

    @functools.cached_property
    def out(self) -> Tensor:
        """The shape and type of the first result."""
        value = self.node.meta["val"]
        return spec_of(value[0] if isinstance(value, list | tuple) else value)

    @property
    def name(self) -> str:
        return str(self.node.target).split(".")[1]

    def traced(self, index: int) -> torch.Tensor:
        """An argument as it was traced, with its strides."""
        return self.node.args[index].meta["val"]


@dataclass(frozen=True)
class Row:
    operands: Operands
    spell: Callable[..., Any]


ROWS: dict[str, Row] = {}
COMPLEX_ROWS: dict[str, Row] = {}
"""Both by the op's name, as `add`, or by one overload's, as `add.Tensor`."""


def spells(names: str, operands: Operands = Operands.WIDENED) -> Callable[[Spelling], Spelling]:
    def register(spell: Spelling) -> Spelling:
        tables = {Operands.COMPLEX: [COMPLEX_ROWS], Operands.PARTS: [ROWS, COMPLEX_ROWS]}
        for table in tables.get(operands, [ROWS]):
            table.update(dict.fromkeys(names.split(), Row(operands, spell)))
        return spell

    return register


def add_rows(operands: Operands, rows: dict[str, Callable[..., Any]]) -> None:
    for names, spell in rows.items():
        spells(names, operands)(spell)


def find(target: Any, table: dict[str, Row]) -> Row | None:
    name = str(target).removeprefix("aten.")
    return table.get(name) or table.get(name.rpartition(".")[0])
