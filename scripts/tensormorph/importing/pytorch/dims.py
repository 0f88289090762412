"""The dynamic dimensions of an exported program, by their names."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.export import ExportedProgram

from tensormorph.graph.sizes import LARGEST, Axis, name_by_place
from tensormorph.importing.open_sizes import OpenSize
from tensormorph.importing.spellings.sizes import Size, linear_form

_SPECIALIZED = 2  # torch traces for sizes from 2, and its programs accept smaller ones.


def _own_name(size: torch.SymInt, symbol: Size) -> str | None:
    """That of the `Dim`. A saved program has lost it, and `Dim.AUTO` has none."""
    environment: Any = size.node.shape_env
    for source in environment.var_to_sources.get(symbol, ()):
        # The root of derived dimensions need not be an axis itself.
        name = getattr(source, "source_name", None)
        name = name or environment.source_name_to_debug_name.get(source.name, "")
        if name.isidentifier():
            return str(name)
    return None


def _new_size(program: ExportedProgram, symbol: Size, name: str) -> OpenSize:
    size = OpenSize(name)
    if bounds := program.range_constraints.get(symbol):
        size.low = int(bounds.lower) if bounds.lower > _SPECIALIZED else 0
        size.high = int(min(bounds.upper, LARGEST))
    return size


def open_sizes(
    program: ExportedProgram,
    inputs: Sequence[tuple[str, torch.Tensor]],
    examples: Sequence[Sequence[int]],
) -> dict[Size, OpenSize]:
    """For each of torch's symbols. `inputs` are the traced ones, with their names."""
    found: dict[Size, OpenSize] = {}
    for number, (name, traced) in enumerate(inputs):
        fits = len(examples) == len(inputs) and len(examples[number]) == traced.dim()
        for index, length in enumerate(traced.shape):
            if not isinstance(length, torch.SymInt) or not (form := linear_form(length.node.expr)):
                continue
            symbol, scale, offset = form
            if symbol not in found:
                taken = {size.name for size in found.values()}
                wanted = _own_name(length, symbol), name_by_place(name, index), f"{name}_{index}"
                free = next((each for each in wanted if each and each not in taken), str(symbol))
                found[symbol] = _new_size(program, symbol, free)
            size = found[symbol]
            axis = Axis(number, index, size.name, scale, offset)
            size.axes.append((axis, traced.dim()))
            example = examples[number][index] if fits else length.node.hint
            if size.example is None and example is not None:
                size.example = axis.solved(int(example))
    return found
