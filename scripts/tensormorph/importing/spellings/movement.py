"""Ops that rearrange elements at places that are known now."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from tensormorph.graph.builder import int_array
from tensormorph.importing.refusals import UnsupportedError, check_computed
from tensormorph.importing.spellings import sizes
from tensormorph.importing.spellings.program import Value, current
from tensormorph.importing.spellings.sizes import Size, normalized, replaced, static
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
    if not sizes.is_static(start, length):
        operands, attributes = box_operands(starts, shape, 1)
        return moved("tensor.extract_slice", [x, *operands], shape, **attributes)
    window = (slice(None),) * axis + (slice(start, start + length),)
    return evaluated(lambda a: a[window], [x], shape, x.dtype) or moved(
        "tosa.slice", [x, current().shape(starts), current().shape(shape)], shape
    )


def element(x: Tensor, axis: int, index: Size) -> Tensor:
    """One index of an axis, which goes. A negative one counts from the end."""
    index = index + x.shape[axis] if sizes.is_negative(index) else index
    return squeeze(narrow(x, axis, index, 1), axis)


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
    if not sizes.is_static(start, count, x.shape[axis]) or count * step > x.shape[axis]:
        x = pad_axis(x, axis, 0, step - 1)
    begin = min(start, x.shape[axis] - count * step) if sizes.is_static(*x.shape, start) else start
    strides = narrow(x, axis, begin, count * step).reshape(*replaced(x.shape, axis, count, step))
    return element(strides, axis + 1, start - begin)


def sliced(x: Tensor, axis: int, start: Size | None, end: Size | None, step: int = 1) -> Tensor:
    """x[start:end:step] along an axis, as Python has it."""
    size = x.shape[axis]
    low, high = (0, size) if step > 0 else (-1, size - 1)

    def bounded(index: Size | None, default: Size) -> Size:
        if index is None:
            return default
        if not sizes.is_static(size) and sizes.is_static(index) and abs(index) >= _PAST_ANY_END:
            return high if index > 0 else low
        if sizes.is_negative(index):
            return sizes.larger(index + size, low)
        # A computed bound is taken to be in range, as the model was traced with it.
        return sizes.smaller(index, high) if sizes.is_static(index) else index

    first, last = (low, high) if step > 0 else (high, low)
    start, end = bounded(start, first), bounded(end, last)
    count = sizes.quotient((end - start) * (1 if step > 0 else -1) + abs(step) - 1, abs(step))
    return strided(x, axis, start, 0 if sizes.is_negative(count) else count, step)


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
    counts = [static(count) for count in repeats]
    return evaluated(lambda a: np.tile(a, counts), [x], shape, x.dtype) or moved(
        "tosa.tile", [x, current().shape(counts)], shape
    )


def repeat(x: Tensor, axis: int, count: Size) -> Tensor:
    """Each element `count` times in a row."""
    axis = normalized(axis, x.rank)
    spread = unsqueeze(x, axis + 1).broadcast(replaced(x.shape, axis, x.shape[axis], count))
    return spread.reshape(*replaced(x.shape, axis, x.shape[axis] * count))


def pad(x: Tensor, amounts: Sequence[Sequence[Size]], value: Operand = 0) -> Tensor:
    """Put `value` before and after each axis. A negative amount crops."""
    growth = [(max(static(before), 0), max(static(after), 0)) for before, after in amounts]
    shape = [size + sum(pair) for size, pair in zip(x.shape, growth, strict=True)]
    filler = like(value, x).reshape(1)
    if x.size == 0:
        x = filler.broadcast(shape)
    elif any(map(any, growth)):
        flat = current().shape([amount for pair in growth for amount in pair])
        x = op("tosa.pad", [x, flat, filler], shape, x.dtype)
    for axis, (before, after) in enumerate(amounts):
        x = narrow(x, axis, max(-before, 0), x.shape[axis] + min(before, 0) + min(after, 0))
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
