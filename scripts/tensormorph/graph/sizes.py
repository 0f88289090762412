"""Sizes that vary from call to call, and the axes of the inputs that have them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from tensormorph.graph import attributes
from tensormorph.graph.ir import Function
from tensormorph.graph.syntax import quote, split_group
from tensormorph.graph.types import DYNAMIC, Type

ATTRIBUTE = "tensormorph.sizes"
"""Tells the plugin of a function's variable sizes."""

LARGEST = (1 << 31) - 1

_TYPICAL_SIDE, _TYPICAL_LENGTH = 224, 128
_LINEAR = re.compile(r"s(\d+)(?: \* (\d+))?(?: ([+-]) (\d+))?")


@dataclass(frozen=True)
class VariableSize:
    name: str
    low: int = 1
    high: int = LARGEST
    typical: int = 1
    """It only steers schedules."""

    def clipped(self, value: int) -> int:
        return min(max(value, self.low), self.high)


@dataclass(frozen=True)
class Axis:
    """An axis of an input, which is `scale` times a variable size plus `offset` long."""

    input: int
    index: int
    size: str
    scale: int = 1
    offset: int = 0

    def length(self, value: int) -> int:
        return self.scale * value + self.offset

    def solved(self, length: int) -> int:
        return (length - self.offset) // self.scale

    def spelled(self, name: str) -> str:
        product = name if self.scale == 1 else f"{name} * {self.scale}"
        sign = "-" if self.offset < 0 else "+"
        return f"{product} {sign} {abs(self.offset)}" if self.offset else product


def name_by_place(input_name: str, axis: int) -> str:
    """For a size that the model leaves without a name."""
    return f"{input_name}_{axis}" if axis else "batch"


def typical_length(axis: int, rank: int) -> int:
    return 1 if axis == 0 else _TYPICAL_SIDE if rank >= 4 else _TYPICAL_LENGTH


def open_places(types: Sequence[Type]) -> list[tuple[int, int]]:
    """The input and the axis of each `?`."""
    return [
        (i, k) for i, each in enumerate(types) for k, n in enumerate(each.shape) if n == DYNAMIC
    ]


def with_sizes(
    types: Sequence[Type], axes: Sequence[Axis], values: Mapping[str, int]
) -> list[Type]:
    """The inputs' types when the sizes have these values."""
    lengths = {(axis.input, axis.index): axis.length(values[axis.size]) for axis in axes}
    return [
        replace(each, shape=tuple(lengths.get((i, k), n) for k, n in enumerate(each.shape)))
        for i, each in enumerate(types)
    ]


def attribute_text(sizes: Sequence[VariableSize], axes: Sequence[Axis]) -> str:
    symbols = {size.name: f"s{number}" for number, size in enumerate(sizes)}
    results = ", ".join(axis.spelled(symbols[axis.size]) for axis in axes)
    entries = [f"names = [{', '.join(map(quote, symbols))}]"]
    entries += [
        f"{key} = array<i64: {', '.join(str(getattr(size, key)) for size in sizes)}>"
        for key in ("low", "high", "typical")
    ]
    entries.append(f"axes = affine_map<()[{', '.join(symbols.values())}] -> ({results})>")
    return f"{{{', '.join(entries)}}}"


def from_attribute(function: Function) -> tuple[list[VariableSize], list[Axis]] | None:
    """What `attribute_text` wrote, if it is there and still fits the function."""
    if not (text := function.op.attributes.get(ATTRIBUTE)):
        return None
    entries = dict(entry.split(" = ", 1) for entry in split_group(text, 0)[0])
    mapping = function.op.module.aliases.get(entries["axes"], entries["axes"])
    forms = list(map(_LINEAR.fullmatch, split_group(mapping, mapping.index("-> (") + 3)[0]))
    places = open_places(function.inputs)
    if len(forms) != len(places) or not all(forms):
        return None
    columns = (attributes.decode(entries[key], {}) for key in ("names", "low", "high", "typical"))
    sizes, axes = [VariableSize(*row) for row in zip(*columns, strict=True)], []
    for place, form in zip(places, filter(None, forms), strict=True):
        offset = int(form[3] + form[4]) if form[3] else 0
        axes.append(Axis(*place, sizes[int(form[1])].name, int(form[2] or 1), offset))
    return sizes, axes
