"""Stable sorting, top-k and binary search."""

from tensormorph.importing.spellings import conditions, control, marked_calls, movement, sizes
from tensormorph.importing.spellings.arithmetic import (
    absolute,
    divide_truncating,
    extremes,
    is_nan,
    minimum,
)
from tensormorph.importing.spellings.indexing import take_along
from tensormorph.importing.spellings.sizes import Size
from tensormorph.importing.spellings.tensor import (
    I32,
    I64,
    Operand,
    Tensor,
    constant,
    full,
    ordered,
    select,
    widened,
)


def _keys(x: Tensor) -> Tensor:
    """Signed integers in x's order, with the zeros equal and NaN above all else."""
    if not x.is_float:
        return ordered(x)
    x = widened(x)
    magnitude = absolute(x).view(f"i{x.dtype.itemsize}")
    return select(is_nan(x), extremes(magnitude.dtype)[1], select(x < 0, -magnitude, magnitude))


def argsort(x: Tensor, axis: int, count: Size = None, *, descending: bool = False) -> Tensor:
    """The first `count` indices in sorted order, by default all. Equal elements keep theirs."""
    if x.rank == 0:
        return full((), 0, I64)
    keys = movement.move_axis(~_keys(x) if descending else _keys(x), axis, -1)
    *outer, length = keys.shape
    count = length if count is None else sizes.simplified(count)
    conditions.require_at_most(count, length, f"it takes {count} elements of {length}")
    keys = keys.reshape(sizes.product(outer), length).to(I64 if keys.dtype == I64 else I32)
    order = marked_calls.smallest(keys, count if sizes.is_static(count) else length)
    return movement.move_axis(movement.narrow(order, 1, 0, count).reshape(*outer, count), -1, axis)


def sorted_part(
    x: Tensor, axis: int, start: Size = 0, count: Size = None, *, descending: bool = False
) -> tuple[Tensor, Tensor]:
    """`count` values from `start` on in sorted order, by default all, and their indices."""
    order = argsort(x, axis, None if count is None else start + count, descending=descending)
    if x.rank and count is not None:
        order = movement.narrow(order, axis, start, count)
    return take_along(x, axis, order, from_end=False), order


def search_sorted(lines: Tensor, values: Tensor, *, right: bool) -> Tensor:
    """For each value, how many elements of its line are below it or, if `right`, not above it."""
    length, below = lines.shape[-1], full(values.shape, 0, I64)
    lines, values = _keys(lines), _keys(values)

    def advanced(below: Tensor, step: Operand) -> Tensor:
        further = below + step
        pivot = take_along(lines, -1, minimum(further, length) - 1, from_end=False)
        passes = (further <= length) & (pivot <= values if right else pivot < values)
        return select(passes, further, below)

    if sizes.is_static(length):
        for bit in reversed(range(length.bit_length())):
            below = advanced(below, 1 << bit)
        return below

    def halve(state: control.Tensors) -> list[Tensor]:
        below, open_count = state
        rest = divide_truncating(open_count, 2)
        return [advanced(below, open_count - rest), rest]

    return control.repeat_while(lambda now: now[1] > 0, halve, [below, constant(length, I64)])[0]
