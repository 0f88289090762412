"""Gathers and scatters.

An index that is out of range in the source stays out of range in TOSA, however it is combined with
others. The plugin then keeps the code inside its buffers, and reports the error.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tensormorph.graph import Array
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import conditions, marked_calls, movement, sizes
from tensormorph.importing.spellings.arithmetic import clamp, minimum, remainder
from tensormorph.importing.spellings.movement import concat, move_axis, narrow
from tensormorph.importing.spellings.program import current
from tensormorph.importing.spellings.sizes import Size, normalized, replaced, static
from tensormorph.importing.spellings.tensor import (
    BOOL,
    I32,
    I64,
    Operand,
    Tensor,
    all_of,
    constant,
    evaluated,
    like,
    op,
    select,
    widened,
)

_MOST_SLICES = 16


def _prepared(index: Tensor, size: Size, from_end: bool) -> Tensor:
    """As i32 or i64. With `from_end`, a negative index counts from the end."""
    if index.origin is not None and sizes.is_static(size):
        limits = current().index_limits
        limits[index.origin] = min(int(size), limits.get(index.origin, int(size)))
    may_be_negative = from_end and index.dtype.kind == "i"
    index = index.to(I64 if index.dtype.itemsize == 8 or index.dtype == np.uint32 else I32)
    if (
        may_be_negative
        and index.value is not None
        and sizes.is_static(size)
        and index.value.dtype != object
    ):
        return constant(np.where(index.value < 0, index.value + size, index.value))
    return (
        select(index < 0, index + size, index) if may_be_negative else replace(index, origin=None)
    )


def _gather_rows(table: Tensor, indices: Tensor) -> Tensor:
    """[N, K, C] at [N, W]."""
    shape = (*indices.shape, table.shape[2])
    if table.shape[1] == 0 and sizes.product(shape) != 0:
        raise UnsupportedError("it indexes an empty axis")
    return op("tosa.gather", [table, indices], shape, table.dtype)


def _checked(indices: Tensor, size: Size) -> Tensor:
    """As i32 and in range, at a cost that does not grow with `size`."""
    known = indices.value
    is_known = known is not None and known.dtype != object and sizes.is_static(size)
    if is_known and 0 <= np.min(known) <= np.max(known) < size:  # type: ignore[arg-type]
        return constant(known, I32)
    if size == 0:
        raise UnsupportedError("it indexes an empty axis")
    safe = clamp(indices, 0, size - 1)
    # Only a gather reports an index. This one gives 0 for a good index, and is past its end else.
    probes = (~safe.equals(indices)).to(I32).reshape(1, -1) * 2
    zeros = _gather_rows(movement.iota(2, I32).reshape(1, 2, 1), probes).reshape(*indices.shape)
    return select(zeros.equals(0), safe.to(I32), 0)


def _scatter_rows(table: Tensor, indices: Tensor, updates: Tensor, combine: str | None) -> Tensor:
    """Into [N, K, C] at [N, W], from [N, W, C]. Without `combine`, the last update wins."""
    if updates.size == 0:
        return table
    # tosa.scatter takes no more updates than rows, and cannot combine.
    if combine is None and not sizes.is_negative(table.shape[1] - indices.shape[1]):
        return op("tosa.scatter", [table, indices, updates], table.shape, table.dtype)
    dtype = table.dtype
    if combine and dtype == BOOL:
        combine = {"sum": "max", "product": "min"}.get(combine, combine)
    if combine:
        table, updates = widened(table), widened(updates)
    indices = _checked(indices, table.shape[1])
    return marked_calls.scatter(table, indices, updates, combine).to(dtype)


def _take_by_moving(x: Tensor, axis: int, wanted: Array) -> Tensor | None:
    """Regular indices as slices and tiles, which cost less than a gather and fuse."""
    size, steps = x.shape[axis], np.diff(wanted)
    if not sizes.is_static(size) or not wanted.size or wanted.min() < 0 or wanted.max() >= size:
        return None
    if len(set(steps)) == 1 and steps[0] != 0:
        return movement.strided(x, axis, int(wanted[0]), len(wanted), int(steps[0]))
    repeats = len(wanted) // size
    if repeats > 1 and np.array_equal(wanted, np.arange(size).repeat(repeats)):
        return movement.repeat(x, axis, repeats)
    runs = np.split(wanted, np.flatnonzero(steps != 1) + 1)
    if len(runs) > _MOST_SLICES:
        return None
    return concat([narrow(x, axis, int(run[0]), len(run)) for run in runs], axis)


def take(
    x: Tensor, axis: int, indices: Operand, *, from_end: bool = True, batch: int = 0
) -> Tensor:
    """The indices' axes take the place of one of x's. Both share the first `batch` axes."""
    axis, x = normalized(axis, x.rank), x.with_rank(max(x.rank, 1))
    indices = indices if isinstance(indices, Tensor) else constant(indices, I64)
    shape = replaced(x.shape, axis, *indices.shape[batch:])
    if from_end and indices.size == 1 and indices.value is not None:
        index = sizes.simplified(indices.value.item())
        if not sizes.is_static(index, x.shape[axis]):
            return movement.element(x, axis, index).reshape(*shape)
    indices = _prepared(indices, x.shape[axis], from_end)
    known = indices.value
    if known is not None and known.dtype != object and not batch:
        is_inside = (
            sizes.is_static(x.shape[axis]) and ((known >= 0) & (known < x.shape[axis])).all()
        )
        if is_inside and (found := evaluated(lambda a: a.take(known, axis), [x], shape, x.dtype)):
            return found
        if found := _take_by_moving(x, axis, known.ravel()):
            return found.reshape(*shape)
    count = sizes.product(indices.shape[batch:])
    rows = indices.reshape(*x.shape[:batch], *(1,) * (axis - batch), count)
    table = movement.around(x, axis)
    rows = rows.broadcast((*x.shape[:axis], count)).reshape(table.shape[0], count)
    return _gather_rows(table, rows).reshape(*shape)


def _as_lines(x: Tensor, axis: int) -> Tensor:
    x = move_axis(x, axis, -1)
    return x.reshape(sizes.product(x.shape[:-1]), x.shape[-1], 1)


def _from_lines(lines: Tensor, axis: int, shape: Sequence[Size]) -> Tensor:
    return move_axis(lines.reshape(*replaced(shape, axis), shape[axis]), -1, axis)


def corner(x: Tensor, shape: Sequence[Size], but: int | None = None) -> Tensor:
    for axis, size in enumerate(shape):
        x = x if axis == but else narrow(x, axis, 0, size)
    return x


def take_along(x: Tensor, axis: int, indices: Tensor, *, from_end: bool = True) -> Tensor:
    """An index for each element of the result. Its other axes may be shorter than x's."""
    result = indices.shape
    x, indices = (each.with_rank(max(each.rank, 1)) for each in (x, indices))
    axis = normalized(axis, x.rank)
    rows = movement.squeeze(_as_lines(_prepared(indices, x.shape[axis], from_end), axis), 2)
    lines = _gather_rows(_as_lines(corner(x, indices.shape, axis), axis), rows)
    return _from_lines(lines, axis, indices.shape).reshape(*result)


def _flat_index(indices: Sequence[Tensor], extents: Sequence[Size], from_end: bool) -> Tensor:
    indices = [_prepared(x, size, from_end) for x, size in zip(indices, extents, strict=True)]
    if len(indices) == 1:
        return indices[0]
    flat = constant(0, I64)
    for index, size in zip(indices, extents, strict=True):
        flat = flat * size + index.to(I64)
    inside = [(index >= 0) & (index < size) for index, size in zip(indices, extents, strict=True)]
    return select(all_of(inside), flat, -1)


def gather(x: Tensor, indices: Sequence[Tensor], *, from_end: bool = True) -> Tensor:
    """x[i, j, ...] for index tensors that broadcast together."""
    extents, rest = x.shape[: len(indices)], x.shape[len(indices) :]
    flat = _flat_index(indices, extents, from_end)
    return take(x.reshape(sizes.product(extents), *rest), 0, flat, from_end=False)


def scatter(
    x: Tensor,
    indices: Sequence[Tensor],
    updates: Tensor,
    combine: str | None = None,
    *,
    from_end: bool = True,
) -> Tensor:
    """x with x[i, j, ...] = updates. `combine` is sum, product, max or min."""
    extents, rest = x.shape[: len(indices)], x.shape[len(indices) :]
    flat, width = _flat_index(indices, extents, from_end), sizes.product(rest)
    table = x.reshape(1, sizes.product(extents), width)
    updates = updates.broadcast((*flat.shape, *rest)).reshape(1, flat.size, width)
    return _scatter_rows(table, flat.reshape(1, flat.size), updates, combine).reshape(*x.shape)


def put(
    x: Tensor,
    axis: int,
    indices: Tensor,
    updates: Tensor,
    combine: str | None = None,
    *,
    from_end: bool = True,
) -> Tensor:
    """The inverse of `take`. x is only reshaped, so a cache can be updated where it lies."""
    axis = normalized(axis, x.rank)
    table, indices = movement.around(x, axis), _prepared(indices, x.shape[axis], from_end)
    (batch, _, width), count = table.shape, indices.size
    updates = updates.broadcast(replaced(x.shape, axis, *indices.shape))
    rows = indices.reshape(1, count).broadcast((batch, count))
    return _scatter_rows(table, rows, updates.reshape(batch, count, width), combine).reshape(
        *x.shape
    )


def scatter_along(
    x: Tensor,
    axis: int,
    indices: Tensor,
    updates: Tensor,
    combine: str | None = None,
    *,
    from_end: bool = True,
) -> Tensor:
    """The inverse of `take_along`."""
    shape = x.shape
    x, indices = (each.with_rank(max(each.rank, 1)) for each in (x, indices))
    if indices.size == 0:
        return x.reshape(*shape)
    coordinates = [movement.positions(indices, each) for each in range(x.rank)]
    coordinates[normalized(axis, x.rank)] = indices
    updates = corner(updates, indices.shape) if updates.rank else updates
    return scatter(x, coordinates, updates, combine, from_end=from_end).reshape(*shape)


def coordinates_of(indices: Tensor) -> list[Tensor]:
    """Index tensors from one whose last axis lists the coordinates."""
    return [movement.element(indices, -1, axis) for axis in range(static(indices.shape[-1]))]


def _margin(x: Tensor, axis: int, count: int, mode: str, *, is_before: bool) -> Tensor:
    """What goes on one side of an axis that is longer than `count`."""
    size, skipped = x.shape[axis], int(mode == "reflect")
    length = 1 if mode == "edge" else count
    start = skipped if is_before != (mode == "wrap") else size - skipped - length
    part = narrow(x, axis, start, length)
    if mode == "edge":
        return part.broadcast(replaced(x.shape, axis, count))
    return part if mode == "wrap" else movement.reverse(part, axis)


def _folded(places: Tensor, size: Size, mode: str) -> Tensor:
    """The element that padding puts at each place."""
    if mode == "edge":
        return clamp(places, 0, size - 1)
    if mode == "wrap":
        return remainder(places, size)
    period = conditions.greatest_of(2 * size - 2, 1) if mode == "reflect" else 2 * size
    places = remainder(places, period)
    return minimum(places, period - int(mode == "symmetric") - places)


def pad_from_data(x: Tensor, amounts: Sequence[Sequence[Size]], mode: str) -> Tensor:
    """`mode` is NumPy's: reflect, symmetric, edge or wrap. A negative amount crops."""
    if mode not in ("reflect", "symmetric", "edge", "wrap"):
        raise UnsupportedError(f"its mode {mode} is not supported")
    for axis, (before, after) in enumerate(amounts):
        size = x.shape[axis]
        if before == 0 and after == 0:
            continue
        if sizes.is_static(size, before, after):
            growth = max(before, 0), max(after, 0)
            sources = np.pad(np.arange(size), growth, mode)  # type: ignore[call-overload]
            x = take(x, axis, sources[max(-before, 0) : len(sources) + min(after, 0)])
        elif sizes.is_static(before, after) and min(before, after) >= 0:
            first = [_margin(x, axis, before, mode, is_before=True)] if before else []
            last = [_margin(x, axis, after, mode, is_before=False)] if after else []
            x = concat([*first, x, *last], axis)
        else:
            places = movement.iota(sizes.simplified(size + before + after)) - before
            x = take(x, axis, _folded(places, size, mode), from_end=False)
    return x


def with_slice(x: Tensor, axis: int, start: Size, new: Tensor, step: int = 1) -> Tensor:
    """x with every step-th element from `start` on replaced."""
    axis, count = normalized(axis, x.rank), new.shape[axis]
    if not sizes.is_static(x.shape[axis], start, count) and count != 0:
        message = f"it writes {count} elements from {start} of {x.shape[axis]}"
        conditions.require_at_most(0, start, message)
        conditions.require_at_most(start + (count - 1) * step + 1, x.shape[axis], message)
        if step == 1:
            return movement.inserted(x, replaced((0,) * x.rank, axis, start), new)
        return put(x, axis, movement.iota(count) * step + start, new, from_end=False)
    if step != 1 and count != 0:
        order = np.arange(x.shape[axis])
        order[start : start + count * step : step] = len(order) + np.arange(count)
        return take(concat([x, new], axis), axis, order)
    end = start + count
    return concat([narrow(x, axis, 0, start), new, narrow(x, axis, end, x.shape[axis] - end)], axis)


def frames(x: Tensor, axis: int, length: Size, step: int) -> Tensor:
    """Windows of an axis, which becomes two: the window, and the place in it."""
    count = sizes.quotient(x.shape[axis] - length, step) + 1
    if sizes.is_static(count, length):
        return take(x, axis, np.arange(count)[:, None] * step + np.arange(length))
    conditions.require_at_most(length, x.shape[axis], f"it needs at least {length} elements")
    if length == step:
        return narrow(x, axis, 0, count * step).reshape(*replaced(x.shape, axis, count, step))
    starts = movement.iota(count).reshape(count, 1) * step
    return take(x, axis, starts + movement.iota(length), from_end=False)


def one_hot(indices: Tensor, depth: Size, axis: int, on: Tensor, off: Operand) -> Tensor:
    """An index out of range gives no `on`."""
    indices = movement.unsqueeze(indices.to(I64), axis)
    is_hot = indices.equals(movement.along(movement.iota(depth), axis, indices.rank))
    return select(is_hot, on.reshape(), like(off, on).reshape())


def reverse_prefixes(x: Tensor, lengths: Tensor, batch_axis: int, time_axis: int) -> Tensor:
    """Reverse the first `lengths` steps of each sequence."""
    time, ends = (
        movement.positions(x, time_axis),
        movement.along(lengths.to(I64), batch_axis, x.rank),
    )
    sources = select(time < ends, ends - 1 - time, time)
    return take_along(x, time_axis, sources.broadcast(x.shape), from_end=False)


def triangle(x: Tensor, diagonal: Operand, *, upper: bool) -> Tensor:
    offsets = movement.positions(x, -1) - movement.positions(x, -2)
    return select(offsets >= diagonal if upper else offsets <= diagonal, x, 0)
