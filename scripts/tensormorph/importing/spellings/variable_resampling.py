"""Resizing along axes of symbolic size. The places of the samples are found at run time."""

from collections.abc import Mapping

from tensormorph.importing.spellings import indexing, movement, resampling, sizes
from tensormorph.importing.spellings.arithmetic import clamp, floor, minimum
from tensormorph.importing.spellings.sizes import Size
from tensormorph.importing.spellings.tensor import F32, I8, I32, Operand, Tensor

# Up to here, the f32 nearest to 1 / factor is not below it, so rounding moves no sample.
_LARGEST_FACTOR = 16


def whole_factor(old: Size, new: Size) -> int | None:
    return next((k for k in range(1, _LARGEST_FACTOR + 1) if sizes.product([old, k]) == new), None)


def enlarged(x: Tensor, factors: Mapping[int, int], *, smooth: bool) -> Tensor | None:
    """By whole factors, sampled at the pixels' centres. None if a gather would do as well."""
    axes = {axis for axis, factor in factors.items() if factor != 1}
    is_image = x.rank == 4 and x.dtype in (F32, F32 if smooth else I8)
    if is_image and axes and axes <= {1, 2}:
        counts = [factors.get(axis, 1) for axis in (1, 2)]
        shape = x.shape[0], x.shape[1] * counts[0], x.shape[2] * counts[1], x.shape[3]
        rows, columns = ((2 * k, 2, 1 - k, k - 1) for k in counts)
        return resampling.tosa_resize(x, rows, columns, shape, copies=not smooth)
    if is_image and axes and axes <= {2, 3}:
        moved = {axis - 1: factors[axis] for axis in axes}
        found = enlarged(movement.channels_last(x), moved, smooth=smooth)
        return found and movement.channels_first(found)
    if smooth and axes:
        return None
    for axis in axes:
        x = movement.repeat(x, axis, factors[axis])
    return x


def nearest(x: Tensor, axis: int, places: Tensor) -> Tensor:
    """`places` are floats without a fraction. One outside the axis takes the edge."""
    return indexing.take(x, axis, clamp(places.to(I32), 0, x.shape[axis] - 1), from_end=False)


def _blend(x: Tensor, axis: int, taps: list[tuple[Tensor, Operand]]) -> Tensor:
    terms = [nearest(x, axis, at) * movement.along(weight, axis, x.rank) for at, weight in taps]
    return sum(terms[1:], terms[0])


def linear(x: Tensor, axis: int, places: Tensor) -> Tensor:
    places = minimum(clamp(places, 0), x.shape[axis] - 1).to(x.dtype)
    below = floor(places)
    rest = places - below
    return _blend(x, axis, [(below, 1 - rest), (below + 1, rest)])


def cubic(x: Tensor, axis: int, places: Tensor, a: float) -> Tensor:
    below = floor(places)
    weights = resampling.cubic_weights((places - below).to(x.dtype), a)
    return _blend(x, axis, [(below + step, weight) for step, weight in enumerate(weights, -1)])
