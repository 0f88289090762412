"""Ops whose indices are tensors. A negative one counts from the end only where PyTorch says so."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from tensormorph.importing.pytorch.symbolic import size_of
from tensormorph.importing.pytorch.table import Op, Operands, add_rows, spells
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import (
    arithmetic,
    indexing,
    movement,
    reductions,
    sizes,
    sorting,
)
from tensormorph.importing.spellings.arithmetic import maximum
from tensormorph.importing.spellings.tensor import (
    BOOL,
    I64,
    Operand,
    Tensor,
    constant,
    full,
    like,
    select,
)

Indices = Sequence[Tensor | None]

_COMBINERS = {"add": "sum", "multiply": "product", "prod": "product", "amax": "max", "amin": "min"}


def _indexed_first(x: Tensor, indices: Indices) -> tuple[list[Tensor], list[int], int]:
    """The index tensors, an order with their axes first, and their place in the result."""
    given = {axis: index for axis, index in enumerate(indices) if index is not None}
    if any(index.dtype.kind == "b" or index.dtype == "u1" for index in given.values()):
        raise UnsupportedError("the number of elements that a mask selects depends on the data")
    are_adjacent = max(given) - min(given) == len(given) - 1
    order = [*given, *(axis for axis in range(x.rank) if axis not in given)]
    return list(given.values()), order, min(given) if are_adjacent else 0


def _swapped_groups(x: Tensor, first: int, second: int) -> Tensor:
    """With its first `first` axes after the next `second`."""
    axes = list(range(x.rank))
    return movement.transpose(
        x, axes[first : first + second] + axes[:first] + axes[first + second :]
    )


@spells("index.Tensor _unsafe_index", Operands.PARTS)
def _index(_: Op, x: Tensor, indices: Indices) -> Tensor:
    tensors, order, place = _indexed_first(x, indices)
    if len(tensors) == 1:
        return indexing.take(x, order[0], tensors[0])
    found = indexing.gather(movement.transpose(x, order), tensors)
    return _swapped_groups(found, found.rank - x.rank + len(tensors), place)


@spells("index_put _unsafe_index_put", Operands.AS_GIVEN)
def _index_put(_: Op, x: Tensor, indices: Indices, values: Tensor, accumulate: bool) -> Tensor:
    masks = [index for index in indices if index is not None]
    values = values.to(x.dtype)
    if len(masks) == 1 and masks[0].dtype == BOOL and values.size == 1:
        mask = masks[0].reshape(
            *masks[0].shape, *(1,) * (x.rank - len(indices) + 1 - masks[0].rank)
        )
        return select(mask, x + values.reshape() if accumulate else values.reshape(), x)
    tensors, order, place = _indexed_first(x, indices)
    shape = sizes.broadcast_shapes(*(t.shape for t in tensors))
    rest = [x.shape[axis] for axis in order[len(tensors) :]]
    selected, combine = (*rest[:place], *shape, *rest[place:]), "sum" if accumulate else None
    values = values.reshape(*values.shape[max(values.rank - len(selected), 0) :]).broadcast(
        selected
    )
    if len(tensors) == 1:
        return indexing.put(x, order[0], tensors[0], values, combine)
    values = _swapped_groups(values, place, len(shape))
    y = indexing.scatter(movement.transpose(x, order), tensors, values, combine)
    return movement.transpose(y, [order.index(axis) for axis in range(x.rank)])


add_rows(
    Operands.PARTS,
    {
        "index_select.default": lambda op, x, axis, index: indexing.take(
            x, axis, index, from_end=False
        ).reshape(*op.out.shape),
        "embedding": lambda _, table, index, *__: indexing.take(table, 0, index, from_end=False),
        "gather.default": lambda _, x, axis, index, __: indexing.take_along(
            x, axis, index, from_end=False
        ),
    },
)


@spells("scatter scatter_add", Operands.AS_GIVEN)
def _scatter(op: Op, x: Tensor, axis: int, index: Tensor, new: Operand, how: str = "") -> Tensor:
    combine = "sum" if op.name == "scatter_add" else _COMBINERS.get(how)
    return indexing.scatter_along(x, axis, index, like(new, x), combine, from_end=False)


@spells("scatter_reduce")
def _scatter_reduce(
    _: Op, x: Tensor, axis: int, index: Tensor, new: Tensor, how: str, include_self: bool
) -> Tensor:
    def put(into: Tensor, values: Operand, combine: str | None) -> Tensor:
        return indexing.scatter_along(
            into, axis, index, like(values, into), combine, from_end=False
        )

    combine = _COMBINERS.get(how, "sum")
    y = put(x if include_self else put(x, reductions.neutral(combine, x.dtype), None), new, combine)
    if how != "mean":
        return y
    counts = maximum(put(full(x.shape, int(include_self), I64), 1, "sum"), 1).to(y.dtype)
    return y / counts if y.is_float else arithmetic.divide_flooring(y, counts)


@spells("index_reduce")
def _index_reduce(op: Op, x: Tensor, axis: int, index: Tensor, new: Tensor, *how: Any) -> Tensor:
    spread = movement.along(index, axis, new.rank).broadcast(new.shape)
    return _scatter_reduce(op, x, axis, spread, new, *how)


@spells("index_add index_copy")
def _index_add(
    op: Op, x: Tensor, axis: int, index: Tensor, new: Tensor, alpha: float = 1
) -> Tensor:
    x, new = (t.with_rank(max(t.rank, 1)) for t in (x, new))
    new, combine = new if alpha == 1 else new * alpha, "sum" if op.name == "index_add" else None
    y = indexing.put(x, axis, index.reshape(-1), new, combine, from_end=False)
    return y.reshape(*op.out.shape)


@spells("put", Operands.AS_GIVEN)
def _put(_: Op, x: Tensor, index: Tensor, new: Tensor, accumulate: bool) -> Tensor:
    combine = "sum" if accumulate else None
    return indexing.scatter(x.reshape(-1), [index.reshape(-1)], new.reshape(-1), combine).reshape(
        *x.shape
    )


@spells("masked_scatter", Operands.AS_GIVEN)
def _masked_scatter(op: Op, x: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    mask = mask.broadcast(op.out.shape)
    ranks = maximum(reductions.cumulative("sum", mask.reshape(-1).to(I64), 0) - 1, 0)
    return select(mask, indexing.take(source.reshape(-1), 0, ranks).reshape(*mask.shape), x)


@spells("embedding_renorm")
def _renormalized(_: Op, table: Tensor, indices: Tensor, limit: float, order: float) -> Tensor:
    rows = indexing.take(table, 0, indices.reshape(-1))
    lengths = reductions.norm(rows, order, [1])
    return indexing.scatter(
        table,
        [indices.reshape(-1)],
        select(lengths > limit, rows * (limit / (lengths + 1e-7)), rows),
    )


@spells("one_hot")
def _one_hot(op: Op, x: Tensor, _: int) -> Tensor:
    depth = op.out.shape[-1]
    checked = indexing.take(movement.iota(depth), 0, x, from_end=False)
    return indexing.one_hot(checked, depth, -1, constant(1, I64), 0)


@spells("repeat_interleave.Tensor")
def _repeat_interleave(op: Op, repeats: Tensor, _: int | None) -> Tensor:
    ends = reductions.cumulative("sum", repeats.to(I64), 0)
    return sorting.search_sorted(ends, movement.iota(op.out.shape[0]), right=True)


@spells("nonzero_static")
def _nonzero_static(op: Op, x: Tensor, count: int, filler: int) -> Tensor:
    found = reductions.cumulative("sum", x.to(BOOL).reshape(-1).to(I64), 0)
    places = sorting.search_sorted(found, movement.iota(count), right=True)
    coordinates = (
        [
            arithmetic.fmod(
                arithmetic.divide_truncating(places, sizes.product(x.shape[axis + 1 :])), size
            )
            for axis, size in enumerate(x.shape)
        ]
        if x.size
        else [places] * x.rank
    )
    return select(movement.unsqueeze(places < x.size, 1), movement.stack(coordinates, 1), filler)


def _bag_length(op: Op, indices: Tensor, offsets: Tensor) -> sizes.Size | None:
    """Of every bag, if they are alike. A 2-D input comes flat, with a range as its offsets."""
    count, total, maker = op.out.shape[0], indices.shape[0], op.node.args[2]
    if offsets.value is not None and sizes.is_static(total):
        length = total // count
        wanted = np.arange(offsets.shape[0]) * length
        is_even = total and length * count == total and np.array_equal(offsets.value, wanted)
        return length if is_even else None
    if maker.target is not torch.ops.aten.arange.start_step or maker.args[0] != 0:
        return None
    end, length = map(size_of, torch.fx.node.map_arg(maker.args[1:3], lambda n: n.meta["val"]))
    is_even = end == total == sizes.product([sizes.quotient(total, length), length])
    return length if is_even and offsets.shape[0] == count else None


def _even_bags(rows: Tensor, indices: Tensor, mode: int, padding: int) -> Tensor:
    """[bags, length, width] reduced, without the rows whose index is `padding`."""
    kind = "max" if mode == 2 else "sum"
    if padding < 0:
        y = reductions.reduce(kind, rows, [1], keep=False)
        return y / rows.shape[1] if mode == 1 else y
    is_member = ~indices.reshape(*rows.shape[:2], 1).equals(padding)
    rows = select(is_member, rows, reductions.neutral(kind, rows.dtype))
    y = reductions.reduce(kind, rows, [1], keep=False)
    members = reductions.total(is_member.to(y.dtype), [1], keep=False)
    return select(members > 0, y / members if mode == 1 else y, 0)


@spells("_embedding_bag _embedding_bag_forward_only")
def _embedding_bag(
    op: Op, table: Tensor, indices: Tensor, offsets: Tensor, *options: Any
) -> Tensor:
    _, mode, _, weights, _, padding = options
    count, width = op.out.shape
    rows = indexing.take(table, 0, indices, from_end=False)
    rows = rows if weights is None else rows * movement.unsqueeze(weights, 1)
    if length := _bag_length(op, indices, offsets):
        return _even_bags(rows.reshape(-1, length, width), indices, mode, padding)
    bags = sorting.search_sorted(offsets.to(I64), movement.iota(indices.shape[0]), right=True) - 1
    # One more bag takes the padding, and what lies past a closing offset.
    bags = select(indices.equals(padding), count, bags) if padding >= 0 else bags
    combine = "max" if mode == 2 else "sum"
    start = full((count + 1, width), reductions.neutral(combine, rows.dtype), rows.dtype)
    y = indexing.scatter(start, [bags], rows, combine, from_end=False)
    members = indexing.scatter(
        full((count + 1, 1), 0, y.dtype), [bags], constant(1, y.dtype), "sum"
    )
    y = y if mode == 0 else select(members > 0, y / members if mode == 1 else y, 0)
    return movement.narrow(y, 0, 0, count)
