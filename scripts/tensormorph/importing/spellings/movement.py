"""Ops that rearrange elements at places that are known now."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from tensormorph.graph.builder import int_array
from tensormorph.importing.refusals import UnsupportedError, check_computed
from tensormorph.importing.spellings import conditions, sizes
from tensormorph.importing.spellings.conditions import greatest_of, is_at_most, least_of
from tensormorph.importing.spellings.program import Value, current
from tensormorph.importing.spellings.sizes import Size, normalized, replaced
from tensormorph.importing.spellings.tensor import (
    I64,
    Operand,
    Tensor,
    constant,
    evaluated,
    like,
    moved,
    op,
)

_RUNTIME = -(1 << 63)  # Stands for an operand in a list of static offsets or sizes.
_PAST_ANY_END = (1 << 31) - 1  # Exporters write this, or more, for "to the end".


def transpose(x: Tensor, order: Sequence[int]) -> Tensor:
    order = [normalized(axis, x.rank) for axis in order]
    if sorted(order) != list(range(x.rank)):
        raise UnsupportedError(f"{order} is no order for {x.rank} axes")
    if order == sorted(order):
        return x
    shape = [x.shape[axis] for axis in order]
    return evaluated(lambda a: a.transpose(order), [x], shape, x.dtype) or moved(
        "tosa.transpose", [x], shape, perms=int_array(order, "i32")
    )


def move_axis(x: Tensor, source: int, destination: int) -> Tensor:
    order = [axis for axis in range(x.rank) if axis != normalized(source, x.rank)]
    order.insert(normalized(destination, x.rank), source)
    return transpose(x, order[: x.rank])


def channels_last(x: Tensor) -> Tensor:
    return move_axis(x, 1, -1)


def channels_first(x: Tensor) -> Tensor:
    return move_axis(x, -1, 1)


def swap_last(x: Tensor) -> Tensor:
    return move_axis(x, -1, -2)


def unsqueeze(x: Tensor, *axes: int) -> Tensor:
    shape = list(x.shape)
    for axis in sorted(normalized(axis, x.rank + len(axes)) for axis in axes):
        shape.insert(axis, 1)
    return x.reshape(*shape)


def squeeze(x: Tensor, *axes: int) -> Tensor:
    dropped = {normalized(axis, x.rank) for axis in axes}
    return x.reshape(*(size for axis, size in enumerate(x.shape) if axis not in dropped))


def around(x: Tensor, axis: int) -> Tensor:
    """As three axes: all before this one, this one, and all after it."""
    before, after = sizes.product(x.shape[:axis]), sizes.product(x.shape[axis + 1 :])
    return x.reshape(before, x.shape[axis], after)


def along(vector: Tensor, axis: int, rank: int) -> Tensor:
    """A vector or scalar, shaped to broadcast along one axis."""
    return vector.reshape(*replaced((1,) * rank, normalized(axis, rank), vector.size)[:rank])


def box_operands(
    starts: Sequence[Size | Value], shape: Sequence[Size], tensors: int
) -> tuple[list[Value], dict[str, str]]:
    """The operands and attributes that place a tensor.extract_slice or insert_slice."""
    operands: list[Value] = []
    attributes, counts = {"static_strides": int_array([1] * len(shape))}, [1] * tensors
    for name, given in (("static_offsets", starts), ("static_sizes", shape)):
        found = [_RUNTIME if isinstance(n, Value) or not sizes.is_static(n) else n for n in given]
        late = [n for n, number in zip(given, found, strict=True) if number == _RUNTIME]
        operands += [n if isinstance(n, Value) else current().index(n) for n in late]
        attributes[name] = int_array(found)
        counts.append(len(late))
    return operands, attributes | {"operandSegmentSizes": int_array([*counts, 0], "i32")}


def narrow(x: Tensor, axis: int, start: Size, length: Size) -> Tensor:
    axis = normalized(axis, x.rank)
    start, length = sizes.simplified(start), sizes.simplified(length)
    if start == 0 and length == x.shape[axis]:
        return x
    if sizes.is_negative(start) or sizes.is_negative(x.shape[axis] - start - length):
        raise UnsupportedError(f"it reads {length} elements from {start} of {x.shape[axis]}")
    starts, shape = replaced((0,) * x.rank, axis, start), replaced(x.shape, axis, length)
    if not sizes.is_static(start, length, x.shape[axis]):
        message = f"it reads {length} elements from {start} of {x.shape[axis]}"
        for low, high in ((0, start), (0, length), (start + length, x.shape[axis])):
            conditions.require_at_most(low, high, message)
    if not sizes.is_static(start, length):
        operands, attributes = box_operands(starts, shape, 1)
        return moved("tensor.extract_slice", [x, *operands], shape, **attributes)
    window = (slice(None),) * axis + (slice(start, start + length),)
    return evaluated(lambda a: a[window], [x], shape, x.dtype) or moved(
        "tosa.slice", [x, current().shape(starts), current().shape(shape)], shape
    )


def from_start(index: Size, size: Size) -> Size:
    """A negative index counts from the end. One that is so only for small sizes refuses those."""
    if not sizes.is_static(index) and conditions.usually(index) >= 0:
        conditions.require_at_most(0, index, f"the index {index} must not be negative")
    return sizes.simplified(index + size * conditions.at_most(index, -1))


def element(x: Tensor, axis: int, index: Size) -> Tensor:
    """One index of an axis, which goes. A negative one counts from the end."""
    return squeeze(narrow(x, axis, from_start(index, x.shape[axis]), 1), axis)


def split(x: Tensor, axis: int, lengths: Sequence[Size]) -> list[Tensor]:
    return [narrow(x, axis, sum(lengths[:i]), length) for i, length in enumerate(lengths)]


def chunks(x: Tensor, axis: int, count: int) -> list[Tensor]:
    return split(x, axis, [sizes.quotient(x.shape[axis], count)] * count)


def reverse(x: Tensor, *axes: int) -> Tensor:
    for axis in [normalized(axis, x.rank) for axis in axes if x.rank and x.shape[axis] != 1]:
        x = evaluated(lambda a, axis=axis: np.flip(a, axis), [x], x.shape, x.dtype) or moved(
            "tosa.reverse", [x], x.shape, axis=f"{axis} : i32"
        )
    return x


def strided(x: Tensor, axis: int, start: Size, count: Size, step: int) -> Tensor:
    """Whole strides become an axis of their own, of which one element is kept."""
    axis = normalized(axis, x.rank)
    if count in (0, 1) or step == 1:
        return narrow(x, axis, start if count != 0 else 0, count)
    if step < 0:
        return reverse(strided(x, axis, start + (count - 1) * step, count, -step), axis)
    is_static = sizes.is_static(start, count, x.shape[axis])
    if not is_static:
        message = f"it reads {count} elements from {start} of {x.shape[axis]}"
        conditions.require_at_most(start + (count - 1) * step + 1, x.shape[axis], message)
    if not is_at_most(count * step + (0 if is_static else start), x.shape[axis]):
        x = pad_axis(x, axis, 0, step - 1)
    begin = min(start, x.shape[axis] - count * step) if is_static else start
    strides = narrow(x, axis, begin, count * step).reshape(*replaced(x.shape, axis, count, step))
    return element(strides, axis + 1, start - begin)


def slice_bounds(size: Size, start: Size | None, end: Size | None, step: int) -> tuple[Size, Size]:
    """The first index and the count of [start:end:step], as Python has it.

    Where symbolic sizes leave nothing between the bounds, or take a computed bound past the end,
    the bounds are left out of range for `narrow` to refuse. That keeps the sizes simple.
    """
    if sizes.is_static(size, *(index for index in (start, end) if index is not None)):
        indices = range(size)[start:end:step]
        return indices.start, len(indices)

    def bounded(index: Size | None, *, is_lower: bool) -> Size:
        low, high = (0, size) if step > 0 else (-1, size - 1)
        if index is None:
            return low if is_lower else high
        if sizes.is_static(index) and abs(index) >= _PAST_ANY_END:
            return high if index > 0 else low
        place = from_start(index, size)
        if is_lower:
            return greatest_of(place, low)
        return least_of(place, high) if sizes.is_static(index) or is_at_most(high, place) else place

    start, end = bounded(start, is_lower=step > 0), bounded(end, is_lower=step < 0)
    span = (end - start) * (1 if step > 0 else -1)
    return start, 0 if is_at_most(span, 0) else sizes.quotient(span + abs(step) - 1, abs(step))


def sliced(x: Tensor, axis: int, start: Size | None, end: Size | None, step: int = 1) -> Tensor:
    """x[start:end:step] along an axis."""
    return strided(x, axis, *slice_bounds(x.shape[axis], start, end, step), step)


def rolled(x: Tensor, axis: int, shift: Size) -> Tensor:
    size = x.shape[axis]
    kept = sizes.simplified(-shift - sizes.quotient(-shift, size) * size)
    if sizes.is_static(kept):
        return concat(split(x, axis, [kept, size - kept])[::-1], axis)
    conditions.assume(0, kept)
    conditions.assume(kept, size)
    return narrow(concat([x, x], axis), axis, kept, size)


def concat(parts: Sequence[Tensor], axis: int) -> Tensor:
    axis = normalized(axis, parts[0].rank)
    shape = replaced(parts[0].shape, axis, sum(part.shape[axis] for part in parts))
    parts = [part for part in parts if part.shape[axis] != 0] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    return evaluated(lambda *a: np.concatenate(a, axis), parts, shape, parts[0].dtype) or op(
        "tosa.concat", parts, shape, parts[0].dtype, axis=f"{axis} : i32"
    )


def stack(parts: Sequence[Tensor], axis: int) -> Tensor:
    return concat([unsqueeze(part, axis) for part in parts], axis)


def tile(x: Tensor, repeats: Sequence[Size]) -> Tensor:
    x = x.with_rank(len(repeats))
    shape = [size * count for size, count in zip(x.shape, repeats, strict=True)]
    if all(1 in pair for pair in zip(x.shape, repeats, strict=True)):
        return x.broadcast(shape)
    if not sizes.is_static(*repeats):
        spread = unsqueeze(x, *range(0, 2 * x.rank, 2))
        pairs = zip(repeats, x.shape, strict=True)
        return spread.broadcast([size for pair in pairs for size in pair]).reshape(*shape)
    counts = [int(count) for count in repeats]
    return evaluated(lambda a: np.tile(a, counts), [x], shape, x.dtype) or moved(
        "tosa.tile", [x, current().shape(counts)], shape
    )


def repeat(x: Tensor, axis: int, count: Size) -> Tensor:
    """Each element `count` times in a row."""
    axis = normalized(axis, x.rank)
    spread = unsqueeze(x, axis + 1).broadcast(replaced(x.shape, axis, x.shape[axis], count))
    return spread.reshape(*replaced(x.shape, axis, x.shape[axis] * count))


def inserted(x: Tensor, starts: Sequence[Size], part: Tensor) -> Tensor:
    """x with a box of it replaced."""
    operands, attributes = box_operands(starts, part.shape, 2)
    return op("tensor.insert_slice", [part, x, *operands], x.shape, x.dtype, **attributes)


def pad(x: Tensor, amounts: Sequence[Sequence[Size]], value: Operand = 0) -> Tensor:
    """Put `value` before and after each axis. A negative amount crops."""
    growth = [[greatest_of(amount, 0) for amount in pair] for pair in amounts]
    shape = [size + sum(pair) for size, pair in zip(x.shape, growth, strict=True)]
    lengths = [size + sum(pair) for size, pair in zip(x.shape, amounts, strict=True)]
    filler, flat = like(value, x).reshape(1), [amount for pair in growth for amount in pair]
    if x.size == 0:
        x = filler.broadcast(shape)
    elif not sizes.is_static(*flat):
        x = inserted(filler.broadcast(shape), flat[::2], x)
    elif any(flat):
        x = op("tosa.pad", [x, current().shape(flat), filler], shape, x.dtype)
    for axis, (before, _) in enumerate(amounts):
        x = narrow(x, axis, greatest_of(-before, 0), lengths[axis])
    return x


def pad_axis(x: Tensor, axis: int, before: Size, after: Size, value: Operand = 0) -> Tensor:
    amounts = replaced([(0, 0)] * x.rank, normalized(axis, x.rank), (before, after))
    return pad(x, amounts, value)


def dilate(x: Tensor, axis: int, step: int, value: Operand = 0) -> Tensor:
    """Put step - 1 times `value` between neighbours."""
    if step == 1:
        return x
    spread = pad_axis(unsqueeze(x, axis + 1), axis + 1, 0, step - 1, value)
    length = x.shape[axis] * step
    return narrow(spread.reshape(*replaced(x.shape, axis, length)), axis, 0, length - step + 1)


def iota(count: Size, dtype: DTypeLike = I64) -> Tensor:
    if sizes.is_static(count):
        return constant(np.arange(check_computed(int(count))), dtype)
    conditions.require_at_most(0, count, f"a range would have {count} elements")
    program, result = current(), Tensor((count,), I64)
    body = program.region(
        ["index"], lambda index: [program.emit("arith.index_cast", index, "i64")], "tensor.yield"
    )
    [value] = program.emit_many(
        "tensor.generate", [program.index(count)], [result.type], {}, [body]
    )
    return Tensor((count,), I64, value.name).to(dtype)


def positions(x: Tensor, axis: int, dtype: DTypeLike = I64) -> Tensor:
    """Each element's index along an axis, to broadcast against x."""
    return along(iota(x.shape[axis], dtype), axis, x.rank)


def depth_to_space(x: Tensor, block: int, *, channels_outermost: bool = False) -> Tensor:
    n, h, w, c = x.shape
    depth = sizes.quotient(c, block * block)
    if channels_outermost:
        x = transpose(x.reshape(n, h, w, depth, block, block), (0, 1, 4, 2, 5, 3))
    else:
        x = transpose(x.reshape(n, h, w, block, block, depth), (0, 1, 3, 2, 4, 5))
    return x.reshape(n, h * block, w * block, depth)


def space_to_depth(x: Tensor, block: int, *, channels_outermost: bool = False) -> Tensor:
    n, h, w, c = x.shape
    h, w = sizes.quotient(h, block), sizes.quotient(w, block)
    order = (0, 1, 3, 5, 2, 4) if channels_outermost else (0, 1, 3, 2, 4, 5)
    return transpose(x.reshape(n, h, block, w, block, c), order).reshape(n, h, w, c * block * block)
