"""Resizing and sampling. A reader says where its framework samples; this takes the samples."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from tensormorph.graph import Array
from tensormorph.importing.spellings import indexing, movement, reductions
from tensormorph.importing.spellings.arithmetic import (
    absolute,
    clamp,
    floor,
    fmod,
    minimum,
    round_even,
)
from tensormorph.importing.spellings.program import current
from tensormorph.importing.spellings.sizes import Shape, static
from tensormorph.importing.spellings.tensor import (
    F32,
    I8,
    I32,
    I64,
    Operand,
    Tensor,
    all_of,
    op,
    select,
)

_SAME_PLACE = 2e-6  # In pixels: what f32 rounding moves a sample of a small image by.
_LARGEST_NUMERATOR = 2048


@dataclass(frozen=True)
class Taps:
    """How each output along one axis is made from inputs."""

    sources: Array
    """[outputs, taps], all in range."""
    weights: Array | None = None
    """None where the only tap is copied."""


def nearest(sources: Array, size: int) -> Taps:
    return Taps(np.clip(sources, 0, size - 1).astype(int)[:, None])


def linear(places: Array, size: int) -> Taps:
    places = np.clip(places, 0, size - 1)
    below = np.floor(places)
    sources = np.minimum(below.astype(int)[:, None] + [0, 1], size - 1)
    return Taps(sources, np.stack([1 - (places - below), places - below], 1))


def _near_cubic(distance: Operand, a: float) -> Operand:
    return ((a + 2) * distance - (a + 3)) * distance * distance + 1


def _far_cubic(distance: Operand, a: float) -> Operand:
    return ((distance - 5) * distance + 8) * distance * a - 4 * a


def cubic_weights(rest: Tensor, a: float) -> list[Tensor]:
    """Of the four pixels around a place that lies `rest` past the second."""
    near = [_near_cubic(rest, a), _near_cubic(1 - rest, a)]
    return [_far_cubic(rest + 1, a), *near, _far_cubic(2 - rest, a)]


def cubic_kernel(a: float) -> Callable[[Array], Array]:
    return lambda d: np.where(d < 1, _near_cubic(d, a), np.where(d < 2, _far_cubic(d, a), 0))


def triangle_kernel(distance: Array) -> Array:
    return np.maximum(1 - distance, 0)


def filtered(
    places: Array,
    size: int,
    kernel: Callable[[Array], Array],
    radius: int,
    *,
    stretch: float = 1,
    drop_outside: bool = False,
) -> Taps:
    """Weights by distance, summing to one. A stretched kernel smooths away aliasing."""
    reach = math.ceil(radius * stretch)
    sources = np.floor(places).astype(int)[:, None] + np.arange(1 - reach, reach + 1)
    weights = kernel(np.abs(sources - places[:, None]) / stretch)
    if drop_outside:
        weights = weights * ((sources >= 0) & (sources < size))
    return Taps(np.clip(sources, 0, size - 1), weights / weights.sum(1, keepdims=True))


def _as_tosa_axis(taps: Taps, size: int) -> tuple[int, int, int, int] | None:
    """The numerator, denominator, offset and border with which tosa.resize takes these taps."""
    outputs, count = taps.sources.shape
    steps = Fraction(size, outputs), Fraction(max(size - 1, 1), max(outputs - 1, 1))
    half = Fraction(1, 2)
    for step, (per_step, shift) in itertools.product(
        steps, ((half, half), (0 * half, 0 * half), (0 * half, half))
    ):
        n, d = 2 * step.denominator, 2 * step.numerator
        offset = int((per_step * step - shift) * n)
        border = (outputs - 1) * d + offset - (size - 1) * n
        if n > _LARGEST_NUMERATOR or d >= 16 * n or not -16 * n <= border < n or count > 2:
            continue
        scaled = np.arange(outputs) * d + offset
        if taps.weights is None:
            found, wanted = np.clip((2 * scaled + n) // (2 * n), 0, size - 1), taps.sources[:, 0]
        else:
            found, wanted = np.clip(scaled / n, 0, size - 1), (taps.sources * taps.weights).sum(1)
        if np.abs(found - wanted).max() <= _SAME_PLACE:
            return n, d, offset, border
    return None


def _tosa_resize(x: Tensor, rows: Taps, columns: Taps) -> Tensor | None:
    copies = rows.weights is None and columns.weights is None
    axes = [_as_tosa_axis(taps, x.shape[axis]) for axis, taps in ((1, rows), (2, columns))]
    is_mixed = (rows.weights is None) != (columns.weights is None)
    if (
        axes[0] is None
        or axes[1] is None
        or is_mixed
        or x.dtype not in (F32, I8 if copies else F32)
    ):
        return None
    shape = x.shape[0], len(rows.sources), len(columns.sources), x.shape[3]
    return tosa_resize(x, axes[0], axes[1], shape, copies=copies)


def tosa_resize(
    x: Tensor, rows: Sequence[int], columns: Sequence[int], shape: Shape, *, copies: bool
) -> Tensor:
    """Each axis has a numerator, a denominator, an offset and a border."""
    (yn, yd, y_offset, y_border), (xn, xd, x_offset, x_border) = rows, columns
    lists = (yn, yd, xn, xd), (y_offset, x_offset), (y_border, x_border)
    mode = f"#tosa.resize_mode<{'NEAREST_NEIGHBOR' if copies else 'BILINEAR'}>"
    return op("tosa.resize", [x, *map(current().shape, lists)], shape, x.dtype, mode=mode)


def resample(x: Tensor, axes: dict[int, Taps]) -> Tensor:
    if x.rank == 4 and sorted(axes) == [2, 3]:
        if found := _tosa_resize(movement.channels_last(x), axes[2], axes[3]):
            return movement.channels_first(found)
    elif x.rank == 4 and sorted(axes) == [1, 2] and (found := _tosa_resize(x, axes[1], axes[2])):
        return found
    for axis, taps in sorted(axes.items(), reverse=True):
        if taps.weights is None:
            x = indexing.take(x, axis, taps.sources[:, 0])
        else:
            weights = taps.weights.reshape(*taps.weights.shape, *(1,) * (x.rank - 1 - axis))
            x = reductions.total(indexing.take(x, axis, taps.sources) * weights, [axis + 1], False)
    return x


def _brought_inside(place: Tensor, size: int, padding: str, align_corners: bool) -> Tensor:
    if padding == "reflection":
        low, span = (0.0, size - 1) if align_corners else (-0.5, size)
        folded = fmod(absolute(place - low), 2 * span) if span else place * 0
        place = minimum(folded, 2 * span - folded) + low
    return place if padding == "zeros" else clamp(place, 0, size - 1)


def _grid_taps(
    coordinate: Tensor, size: int, mode: str, padding: str, align_corners: bool
) -> list[tuple[Tensor, Operand]]:
    """Whole places along one axis, as floats, with their weights."""
    place = (
        (coordinate + 1) * ((size - 1) / 2)
        if align_corners
        else ((coordinate + 1) * size - 1) * 0.5
    )
    if mode != "cubic":
        place = _brought_inside(place, size, padding, align_corners)
    if mode == "nearest":
        return [(round_even(place), 1)]
    below = floor(place)
    rest = place - below
    if mode == "linear":
        return [(below, 1 - rest), (below + 1, rest)]
    return [
        (_brought_inside(below + step, size, padding, align_corners), weight)
        for step, weight in enumerate(cubic_weights(rest, -0.75), -1)
    ]


def sample(x: Tensor, axes: Sequence[Sequence[tuple[Tensor, Operand]]]) -> Tensor:
    """[N, *spatial, C] at whole places of shape [N, ...], weighted. Outside it is zero."""
    spatial = [static(size) for size in x.shape[1:-1]]
    table, total = x.reshape(x.shape[0], math.prod(spatial), x.shape[-1]), None
    for corner in itertools.product(*axes):
        flat, inside = 0, []
        for (place, _), size in zip(corner, spatial, strict=True):
            inside.append((place >= 0) & (place <= size - 1))
            whole = select(inside[-1], place, 0).to(I32 if table.shape[1] < 1 << 31 else I64)
            flat = whole + flat * size  # type: ignore[assignment]
        values = indexing.take(table, 1, flat, from_end=False, batch=1)
        term = select(movement.unsqueeze(all_of(inside), -1), values, 0)
        weight: Operand = math.prod(weight for _, weight in corner)
        term = term * movement.unsqueeze(weight, -1) if isinstance(weight, Tensor) else term
        total = term if total is None else total + term
    assert total is not None
    return total


def grid_sample(x: Tensor, grid: Tensor, mode: str, padding: str, align_corners: bool) -> Tensor:
    """`grid` holds coordinates from -1 to 1, the last axis first.

    `mode` is nearest, linear or cubic. `padding` is zeros, border or reflection.
    """
    coordinates = zip(indexing.coordinates_of(grid)[::-1], x.shape[1:-1], strict=True)
    return sample(
        x, [_grid_taps(c, static(n), mode, padding, align_corners) for c, n in coordinates]
    )
