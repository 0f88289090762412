"""Sliding windows: their geometry, and the pools."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tensormorph.graph.builder import int_array
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import conditions, indexing, movement, reductions, sizes
from tensormorph.importing.spellings.arithmetic import divide_truncating, extremes, is_nan
from tensormorph.importing.spellings.sizes import Size, static
from tensormorph.importing.spellings.tensor import (
    F32,
    I8,
    I16,
    I32,
    I64,
    Operand,
    Tensor,
    constant,
    op,
    ordered,
    select,
    unordered,
)

Table = Any
"""Indices or counts: an array, or a tensor if they depend on a symbolic size."""


@dataclass(frozen=True)
class Window:
    """Along one axis."""

    taps: int = 1
    stride: int = 1
    dilation: int = 1
    before: Size = 0
    after: Size = 0

    def __post_init__(self) -> None:
        if min(self.taps, self.stride, self.dilation) < 1:
            raise UnsupportedError("its kernel, strides and dilations must be positive")

    @property
    def span(self) -> int:
        return (self.taps - 1) * self.dilation + 1

    def outputs(self, size: Size) -> Size:
        room = sizes.simplified(size + self.before + self.after - self.span)
        return (room if self.stride == 1 else sizes.quotient(room, self.stride)) + 1

    def reaching(self, size: Size, outputs: Size) -> "Window":
        """With just the padding at the end that so many outputs need. It may be negative."""
        after = (outputs - 1) * self.stride + self.span - self.before - size
        return replace(self, after=static(after))

    def same(self, size: Size, *, more_before: bool = False) -> "Window":
        """Padded for one output to each stride."""
        if self.stride == 1 or sizes.is_static(size):
            rest = (int(size) - 1) % self.stride + 1 if self.stride > 1 else 1
            needed = max(self.span - rest, 0)
            before = (needed + more_before) // 2
            return replace(self, before=before, after=needed - before)
        # Padding that no window reaches does no harm, and keeps the padded size simple.
        rest = size - sizes.quotient(size - 1, self.stride) * self.stride
        before = sizes.quotient(conditions.greatest_of(self.span - rest, 0) + int(more_before), 2)
        cases = {self.same(n + 1, more_before=more_before).before for n in range(self.stride)}
        before = min(cases) if len(cases) == 1 else before
        conditions.assume(0, before)
        conditions.assume(before, max(cases))
        return replace(self, before=before, after=sizes.simplified(self.span - 1 - before))

    def rounding_up(self, size: Size) -> "Window":
        """With a last, partial window, unless that would start in the padding."""
        if not sizes.is_static(size) and conditions.is_at_most(self.after, self.span - 1):
            return replace(self, after=conditions.least_of(self.after + self.stride, self.span) - 1)
        outputs = -(-(static(size) + self.before + self.after - self.span) // self.stride) + 1
        return self.reaching(size, outputs - ((outputs - 1) * self.stride >= size + self.before))

    def sources(self, size: Size) -> Table:
        """The input index of each tap of each output, as [outputs, taps]."""
        taps = np.arange(self.taps) * self.dilation
        return _column(self.outputs(size)) * self.stride - self.before + taps


def _column(count: Size) -> Table:
    if sizes.is_static(count):
        return np.arange(count)[:, None]
    return movement.iota(count).reshape(count, 1)


Windows = Sequence[Window]


def from_lists(*columns: Sequence[int]) -> list[Window]:
    """From a list for each field of `Window`."""
    return [Window(*map(int, row)) for row in zip(*columns, strict=True)]


def _padded(x: Tensor, windows: Windows, value: Operand) -> tuple[Tensor, list[Window]]:
    """With the windows' padding made part of x."""
    x = movement.pad(x, [(0, 0), *((w.before, w.after) for w in windows), (0, 0)], value)
    return x, [replace(w, before=0, after=0) for w in windows]


def fitted(x: Tensor, windows: Windows, outside: Operand = 0) -> tuple[Tensor, list[Window]]:
    """TOSA wants static padding, none negative, and the last window to end where it does.

    The last cannot be arranged for a symbolic size. There, what no window reaches is left over.
    """
    windows = [
        w.reaching(size, w.outputs(size)) if sizes.is_static(size) else w
        for w, size in zip(windows, x.shape[1:-1], strict=True)
    ]
    if not all(sizes.is_static(w.before, w.after) for w in windows):
        return _padded(x, windows, outside)
    x = movement.pad(x, [(0, 0), *((min(w.before, 0), min(w.after, 0)) for w in windows), (0, 0)])
    return x, [replace(w, before=max(w.before, 0), after=max(w.after, 0)) for w in windows]


def output_shape(x: Tensor, windows: Windows, channels: Size) -> sizes.Shape:
    spatial = [w.outputs(size) for w, size in zip(windows, x.shape[1:-1], strict=True)]
    for count, size in zip(spatial, x.shape[1:-1], strict=True):
        if not sizes.is_static(count):
            conditions.require_at_most(1, count, f"the size {size} is too small for a window")
    return (x.shape[0], *spatial, channels)


def geometry(windows: Windows) -> dict[str, str]:
    return {
        "pad": int_array([amount for w in windows for amount in (w.before, w.after)]),
        "stride": int_array([w.stride for w in windows]),
    }


def gathered(x: Tensor, sources: Sequence[Table], outside: Operand) -> Tensor:
    """[N, *spatial, C] as [N, *outputs, taps, C], from an [outputs, taps] table for each axis."""
    for axis, table in reversed(list(enumerate(sources, 1))):
        size = x.shape[axis]
        if isinstance(table, Tensor):
            places = select((table < 0) | (table >= size), size, table)
            x = indexing.take(
                movement.pad_axis(x, axis, 0, 1, outside), axis, places, from_end=False
            )
        else:
            is_outside = (table < 0) | (table >= static(size))
            x = movement.pad_axis(x, axis, 0, int(is_outside.any()), outside)
            x = indexing.take(x, axis, np.where(is_outside, size, table))
    x = movement.transpose(x, [0, *range(1, x.rank - 1, 2), *range(2, x.rank - 1, 2), x.rank - 1])
    taps = sizes.product(table.shape[1] for table in sources)
    return x.reshape(*x.shape[: 1 + len(sources)], taps, x.shape[-1])


def sources_of(x: Tensor, windows: Windows) -> list[Table]:
    return [w.sources(size) for w, size in zip(windows, x.shape[1:-1], strict=True)]


def patches(x: Tensor, windows: Windows, outside: Operand = 0) -> Tensor:
    return gathered(x, sources_of(x, windows), outside)


def adaptive_sources(size: Size, outputs: Size) -> Table:
    """Windows that cover an axis evenly. Shorter ones are filled with -1."""
    if sizes.is_static(size, outputs):
        index = np.arange(outputs)[:, None]
        starts, ends = index * size // outputs, -(-(index + 1) * size // outputs)
        table = starts + np.arange((ends - starts).max(initial=1))
        return np.where(table < ends, table, -1)
    scaled = movement.iota(outputs).reshape(outputs, 1) * size
    longest = sizes.quotient(size + outputs - 1, outputs) + 1
    places = divide_truncating(scaled, outputs) + movement.iota(longest)
    return select(places * outputs < scaled + size, places, -1)


def _has_tosa_pool(windows: Windows) -> bool:
    return len(windows) <= 2 and all(
        w.dilation == 1 and all(conditions.is_at_most(n, w.taps - 1) for n in (w.before, w.after))
        for w in windows
    )


def _tosa_pool(
    name: str, x: Tensor, windows: Windows, *others: Tensor, **attributes: str
) -> Tensor:
    if len(windows) == 1:
        planar = _tosa_pool(
            name, movement.unsqueeze(x, 1), [Window(), *windows], *others, **attributes
        )
        return movement.squeeze(planar, 1)
    x, windows = fitted(x, windows, extremes(x.dtype)[0])
    attributes |= geometry(windows) | {"kernel": int_array([w.taps for w in windows])}
    return op(name, [x, *others], output_shape(x, windows, x.shape[-1]), x.dtype, **attributes)


def max_pool(x: Tensor, windows: Windows) -> Tensor:
    keys = ordered(x)
    if keys.dtype in (F32, I8, I16) and _has_tosa_pool(windows):
        return unordered(_tosa_pool("tosa.max_pool2d", keys, windows), x.dtype)
    return reductions.reduce("max", patches(x, windows, extremes(x.dtype)[0]), [-2], keep=False)


def max_with_places(x: Tensor, sources: Sequence[Table]) -> tuple[Tensor, Tensor]:
    """Each window's maximum, and the row-major place in its image of the first that has it."""
    values, pixels = gathered(x, sources, extremes(x.dtype)[0]), sizes.product(x.shape[1:-1])
    places = gathered(movement.iota(pixels).reshape(1, *x.shape[1:-1], 1), sources, -1)
    peak = reductions.reduce("max", values, [-2])
    holds_peak = (values.equals(peak) | is_nan(values)) & (places >= 0)
    first = reductions.reduce("min", select(holds_peak, places, pixels), [-2], False)
    return movement.squeeze(peak, -2), first


def counts(x: Tensor, sources: Sequence[Table], margins: Windows | None = None) -> Table:
    """How many taps of each window lie in x or in the margins' padding, as [1, *outputs, 1]."""
    total: Table = np.ones((1,) * x.rank, int)
    for axis, table in enumerate(sources, 1):
        margin = margins[axis - 1] if margins else Window()
        inside = (table >= -margin.before) & (table < x.shape[axis] + margin.after)
        taps = reductions.total(inside.to(I64), [1]) if isinstance(table, Tensor) else inside.sum(1)
        total = total * taps.reshape(*sizes.replaced((1,) * x.rank, axis, table.shape[0]))
    return total


def _as_divisors(table: Table, x: Tensor) -> Tensor:
    return table.to(x.dtype) if isinstance(table, Tensor) else constant(table, x.dtype)


def _may_end_early(x: Tensor, windows: Windows) -> bool:
    """Whether TOSA could miscount the padding in a window, which `fitted` rules out if it can."""
    return any(
        not sizes.is_static(size) and w.stride > 1 and (w.before, w.after) != (0, 0)
        for w, size in zip(windows, x.shape[1:-1], strict=True)
    )


def average_pool(x: Tensor, windows: Windows, divisors: Table = None) -> Tensor:
    """Each window's sum over its divisor, which by default leaves the padding out."""
    taps, zero = math.prod(w.taps for w in windows), constant([0], F32)
    if x.dtype != F32 or taps > reductions.LONGEST_SUM or not _has_tosa_pool(windows):
        divisors = counts(x, sources_of(x, windows)) if divisors is None else divisors
        sums = reductions.total(patches(x, windows), [-2], keep=False)
        divisors = _as_divisors(divisors, x)
        return sums / divisors if x.is_float else divide_truncating(sums, divisors)
    is_variable = not sizes.is_static(*x.shape[1:-1])
    if _may_end_early(x, windows) or (is_variable and divisors is not None):
        divisors = counts(x, sources_of(x, windows)) if divisors is None else divisors
        y = _tosa_pool("tosa.avg_pool2d", *_padded(x, windows, 0), zero, zero, acc_type="f32")
        is_whole = not isinstance(divisors, Tensor) and np.all(divisors == taps)
        return y if is_whole else y * (taps / _as_divisors(divisors, x))
    y = _tosa_pool("tosa.avg_pool2d", x, windows, zero, zero, acc_type="f32")
    ratios = 1 if divisors is None else counts(x, sources_of(x, windows)) / divisors
    return y if np.all(ratios == 1) else y * ratios


def counts_with_padding(x: Tensor, windows: Windows, given: Windows) -> Table:
    """The divisors that count the `given` padding, but not what rounding up has added."""
    if list(windows) == list(given):
        return np.array(math.prod(w.taps for w in windows))
    return counts(x, sources_of(x, windows), given)


def integer_average_pool(x: Tensor, windows: Windows) -> Tensor:
    """For i8 and i16. Leaves the padding out, and rounds halves away from zero."""
    if _may_end_early(x, windows):
        sums, divisors = (
            reductions.total(patches(x.to(I32), windows), [-2], keep=False),
            counts(x, sources_of(x, windows)).to(I32),
        )
        return divide_truncating(2 * sums + select(sums < 0, -divisors, divisors), 2 * divisors).to(
            x.dtype
        )
    zero = constant([0], x.dtype)
    return _tosa_pool("tosa.avg_pool2d", x, windows, zero, zero, acc_type="i32")


def adaptive_average_pool(x: Tensor, outputs: Sequence[Size]) -> Tensor:
    pairs = list(zip(x.shape[1:-1], outputs, strict=True))
    if all(count == 1 for count in outputs):
        return reductions.mean(x, range(1, x.rank - 1))
    if all(sizes.is_static(size, count) and size % count == 0 for size, count in pairs):
        return average_pool(x, [Window(size // count, size // count) for size, count in pairs])
    sources = [adaptive_sources(*pair) for pair in pairs]
    sums = reductions.total(gathered(x, sources, 0), [-2], keep=False)
    return sums / _as_divisors(counts(x, sources), x)


def overlap_add(columns: Tensor, windows: Windows, spatial: Sequence[int]) -> Tensor:
    """The adjoint of `patches`: [N, *outputs, taps, C] summed into [N, *spatial, C]."""
    (batch, *_, channels), pixels = columns.shape, math.prod(spatial)
    image = constant(np.arange(pixels).reshape(1, *spatial, 1))
    places = patches(image, windows, pixels).reshape(-1)
    rows = movement.move_axis(columns.reshape(batch, places.size, channels), 1, 0)
    zeros = constant(0, columns.dtype).broadcast((pixels + 1, batch, channels))
    sums = movement.narrow(indexing.scatter(zeros, [places], rows, "sum"), 0, 0, pixels)
    return movement.move_axis(sums, 0, 1).reshape(batch, *spatial, channels)


def neighbouring_squares(x: Tensor, before: int, after: int) -> Tensor:
    """The sum of squares over nearby channels, for local response normalization."""
    squares = movement.pad_axis(x * x, -1, before, after)
    total = movement.narrow(squares, -1, 0, x.shape[-1])
    for start in range(1, before + after + 1):
        total = total + movement.narrow(squares, -1, start, x.shape[-1])
    return total
