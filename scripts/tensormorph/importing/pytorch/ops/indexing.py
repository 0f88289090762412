"""Ops whose indices are tensors. A negative one counts from the end only where PyTorch says so."""

from collections.abc import Sequence
from typing import Any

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
    x, shape = movement.transpose(x, order), sizes.broadcast_shapes(*(t.shape for t in tensors))
    rest = x.shape[len(tensors) :]
    selected = (*rest[:place], *shape, *rest[place:])
    values = values.reshape(*values.shape[max(values.rank - len(selected), 0) :]).broadcast(
        selected
    )
    y = indexing.scatter(
        x, tensors, _swapped_groups(values, place, len(shape)), "sum" if accumulate else None
    )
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
    x, new = (movement.move_axis(t.with_rank(max(t.rank, 1)), axis, 0) for t in (x, new))
    new, combine = new if alpha == 1 else new * alpha, "sum" if op.name == "index_add" else None
    y = indexing.scatter(x, [index.reshape(-1)], new, combine, from_end=False)
    return movement.move_axis(y, 0, axis).reshape(*op.out.shape)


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
    depth = sizes.static(op.out.shape[-1])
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


@spells("_embedding_bag _embedding_bag_forward_only")
def _embedding_bag(
    op: Op, table: Tensor, indices: Tensor, offsets: Tensor, *options: Any
) -> Tensor:
    _, mode, _, weights, _, padding = options
    count, width = op.out.shape
    bags = sorting.search_sorted(offsets.to(I64), movement.iota(indices.shape[0]), right=True) - 1
    # One more bag takes the padding, and what lies past a closing offset.
    bags = select(indices.equals(padding), count, bags) if padding >= 0 else bags
    rows = indexing.take(table, 0, indices, from_end=False)
    rows = rows if weights is None else rows * movement.unsqueeze(weights, 1)
    combine = "max" if mode == 2 else "sum"
    start = full((count + 1, width), reductions.neutral(combine, rows.dtype), rows.dtype)
    y = indexing.scatter(start, [bags], rows, combine, from_end=False)
    members = indexing.scatter(
        full((count + 1, 1), 0, y.dtype), [bags], constant(1, y.dtype), "sum"
    )
    y = y if mode == 0 else select(members > 0, y / members if mode == 1 else y, 0)
    return movement.narrow(y, 0, 0, count)
