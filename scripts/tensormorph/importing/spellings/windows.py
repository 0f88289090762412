"""Sliding windows: their geometry, and the pools."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tensormorph.graph import Array
from tensormorph.graph.builder import int_array
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import indexing, movement, reductions, sizes
from tensormorph.importing.spellings.arithmetic import divide_truncating, extremes, is_nan
from tensormorph.importing.spellings.sizes import Size, static
from tensormorph.importing.spellings.tensor import (
    F32,
    I8,
    I16,
    Operand,
    Tensor,
    constant,
    op,
    ordered,
    select,
    unordered,
)


@dataclass(frozen=True)
class Window:
    """Along one axis."""

    taps: int = 1
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0

    def __post_init__(self) -> None:
        if min(self.taps, self.stride, self.dilation) < 1:
            raise UnsupportedError("its kernel, strides and dilations must be positive")

    @property
    def span(self) -> int:
        return (self.taps - 1) * self.dilation + 1

    def outputs(self, size: Size) -> Size:
        return sizes.quotient(size + self.before + self.after - self.span, self.stride) + 1

    def reaching(self, size: Size, outputs: Size) -> "Window":
        """With just the padding at the end that so many outputs need. It may be negative."""
        after = (outputs - 1) * self.stride + self.span - self.before - size
        return replace(self, after=static(after))

    def same(self, size: Size, *, more_before: bool = False) -> "Window":
        """Padded for one output to each stride."""
        rest = (static(size) - 1) % self.stride + 1 if self.stride > 1 else 1
        needed = max(self.span - rest, 0)
        before = (needed + more_before) // 2
        return replace(self, before=before, after=needed - before)

    def rounding_up(self, size: Size) -> "Window":
        """With a last, partial window, unless that would start in the padding."""
        outputs = -(-(static(size) + self.before + self.after - self.span) // self.stride) + 1
        return self.reaching(size, outputs - ((outputs - 1) * self.stride >= size + self.before))

    def sources(self, size: Size) -> Array:
        """The input index of each tap of each output, as [outputs, taps]."""
        starts = np.arange(static(self.outputs(size))) * self.stride - self.before
        return starts[:, None] + np.arange(self.taps) * self.dilation


Windows = Sequence[Window]


def from_lists(*columns: Sequence[int]) -> list[Window]:
    """From a list for each field of `Window`."""
    return [Window(*map(int, row)) for row in zip(*columns, strict=True)]


def fitted(x: Tensor, windows: Windows) -> tuple[Tensor, list[Window]]:
    """TOSA wants no negative padding, and the last window to end where the padding does."""
    windows = [
        w.reaching(size, w.outputs(size)) if sizes.is_static(size) else w
        for w, size in zip(windows, x.shape[1:-1], strict=True)
    ]
    x = movement.pad(x, [(0, 0), *((min(w.before, 0), min(w.after, 0)) for w in windows), (0, 0)])
    return x, [replace(w, before=max(w.before, 0), after=max(w.after, 0)) for w in windows]


def output_shape(x: Tensor, windows: Windows, channels: Size) -> sizes.Shape:
    spatial = (w.outputs(size) for w, size in zip(windows, x.shape[1:-1], strict=True))
    return (x.shape[0], *spatial, channels)


def geometry(windows: Windows) -> dict[str, str]:
    return {
        "pad": int_array([amount for w in windows for amount in (w.before, w.after)]),
        "stride": int_array([w.stride for w in windows]),
    }


def gathered(x: Tensor, sources: Sequence[Array], outside: Operand) -> Tensor:
    """[N, *spatial, C] as [N, *outputs, taps, C], from an [outputs, taps] table for each axis."""
    for axis, table in reversed(list(enumerate(sources, 1))):
        size = static(x.shape[axis])
        is_outside = (table < 0) | (table >= size)
        x = movement.pad_axis(x, axis, 0, int(is_outside.any()), outside)
        x = indexing.take(x, axis, np.where(is_outside, size, table))
    x = movement.transpose(x, [0, *range(1, x.rank - 1, 2), *range(2, x.rank - 1, 2), x.rank - 1])
    taps = math.prod(table.shape[1] for table in sources)
    return x.reshape(*x.shape[: 1 + len(sources)], taps, x.shape[-1])


def sources_of(x: Tensor, windows: Windows) -> list[Array]:
    return [w.sources(size) for w, size in zip(windows, x.shape[1:-1], strict=True)]


def patches(x: Tensor, windows: Windows, outside: Operand = 0) -> Tensor:
    return gathered(x, sources_of(x, windows), outside)


def adaptive_sources(size: Size, outputs: int) -> Array:
    """Windows that cover an axis evenly. Shorter ones are filled with -1."""
    index = np.arange(outputs)[:, None]
    starts, ends = index * static(size) // outputs, -(-(index + 1) * size // outputs)
    table = starts + np.arange((ends - starts).max(initial=1))
    return np.where(table < ends, table, -1)


def _has_tosa_pool(windows: Windows) -> bool:
    return len(windows) <= 2 and all(
        w.dilation == 1 and max(w.before, w.after) < w.taps for w in windows
    )


def _tosa_pool(
    name: str, x: Tensor, windows: Windows, *others: Tensor, **attributes: str
) -> Tensor:
    if len(windows) == 1:
        planar = _tosa_pool(
            name, movement.unsqueeze(x, 1), [Window(), *windows], *others, **attributes
        )
        return movement.squeeze(planar, 1)
    x, windows = fitted(x, windows)
    attributes |= geometry(windows) | {"kernel": int_array([w.taps for w in windows])}
    return op(name, [x, *others], output_shape(x, windows, x.shape[-1]), x.dtype, **attributes)


def max_pool(x: Tensor, windows: Windows) -> Tensor:
    keys = ordered(x)
    if keys.dtype in (F32, I8, I16) and _has_tosa_pool(windows):
        return unordered(_tosa_pool("tosa.max_pool2d", keys, windows), x.dtype)
    return reductions.reduce("max", patches(x, windows, extremes(x.dtype)[0]), [-2], keep=False)


def max_with_places(x: Tensor, sources: Sequence[Array]) -> tuple[Tensor, Tensor]:
    """Each window's maximum, and the row-major place in its image of the first that has it."""
    values = gathered(x, sources, extremes(x.dtype)[0])
    spatial = [static(size) for size in x.shape[1:-1]]
    places = gathered(constant(np.arange(math.prod(spatial)).reshape(1, *spatial, 1)), sources, -1)
    peak = reductions.reduce("max", values, [-2])
    holds_peak = (values.equals(peak) | is_nan(values)) & (places >= 0)
    first = reductions.reduce("min", select(holds_peak, places, math.prod(spatial)), [-2], False)
    return movement.squeeze(peak, -2), first


def counts(x: Tensor, sources: Sequence[Array], margins: Windows | None = None) -> Array:
    """How many taps of each window lie in x or in the margins' padding, as [1, *outputs, 1]."""
    total = np.ones((), int)
    for axis, table in enumerate(sources):
        margin = margins[axis] if margins else Window()
        inside = (table >= -margin.before) & (table < x.shape[1 + axis] + margin.after)
        total = total[..., None] * inside.sum(1)
    return total[None, ..., None]


def average_pool(x: Tensor, windows: Windows, divisors: Array | None = None) -> Tensor:
    """Each window's sum over its divisor, which by default leaves the padding out."""
    is_long = math.prod(w.taps for w in windows) > reductions.LONGEST_SUM
    if x.dtype != F32 or is_long or not _has_tosa_pool(windows):
        divisors = counts(x, sources_of(x, windows)) if divisors is None else divisors
        sums = reductions.total(patches(x, windows), [-2], keep=False)
        return sums / divisors if x.is_float else divide_truncating(sums, divisors)
    zero = constant([0], F32)
    y = _tosa_pool("tosa.avg_pool2d", x, windows, zero, zero, acc_type="f32")
    ratios = 1 if divisors is None else counts(x, sources_of(x, windows)) / divisors
    return y if np.all(ratios == 1) else y * ratios


def integer_average_pool(x: Tensor, windows: Windows) -> Tensor:
    """For i8 and i16. Leaves the padding out, and rounds halves away from zero."""
    zero = constant([0], x.dtype)
    return _tosa_pool("tosa.avg_pool2d", x, windows, zero, zero, acc_type="i32")


def adaptive_average_pool(x: Tensor, outputs: Sequence[int]) -> Tensor:
    pairs = list(zip(x.shape[1:-1], outputs, strict=True))
    if all(count == 1 for count in outputs):
        return reductions.mean(x, range(1, x.rank - 1))
    if all(static(size) % count == 0 for size, count in pairs):
        return average_pool(x, [Window(size // count, size // count) for size, count in pairs])
    sources = [adaptive_sources(*pair) for pair in pairs]
    return reductions.total(gathered(x, sources, 0), [-2], keep=False) / counts(x, sources)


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
