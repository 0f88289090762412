"""Reductions, scans, and the normalizations that are made of them."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from tensormorph.importing.spellings import conditions, control, functions, indexing, sizes
from tensormorph.importing.spellings.arithmetic import (
    absolute,
    clamp,
    extremes,
    is_inf,
    maximum,
    power,
)
from tensormorph.importing.spellings.movement import (
    along,
    concat,
    iota,
    narrow,
    pad_axis,
    reverse,
    squeeze,
)
from tensormorph.importing.spellings.sizes import normalized, replaced
from tensormorph.importing.spellings.tensor import (
    BOOL,
    I32,
    I64,
    DType,
    Operand,
    Tensor,
    constant,
    evaluated,
    full,
    like,
    op,
    ordered,
    select,
    unordered,
)

Axes = Sequence[int]

# A running f32 sum of n equal terms drifts by about n / 4 units in the last place.
LONGEST_SUM = 4096
_BLOCK = 1024

_NUMPY_NAMES = {"product": "prod"}
_ON_BOOLS = {"sum": "any", "max": "any", "product": "all", "min": "all"}


def neutral(kind: str, dtype: DType) -> Operand:
    lowest, highest = extremes(dtype)
    return {"max": lowest, "min": highest}.get(kind, int(kind in ("product", "all")))


def _reduce_axis(kind: str, x: Tensor, axis: int) -> Tensor:
    length, shape = x.shape[axis], replaced(x.shape, axis, 1)
    if length == 1:
        return x
    if length == 0:
        return full(shape, neutral(kind, x.dtype), x.dtype)
    if kind == "sum" and x.is_float and sizes.is_static(length) and length > LONGEST_SUM:
        count, rest = divmod(length, _BLOCK)
        blocks = narrow(x, axis, 0, length - rest).reshape(*replaced(shape, axis, count, _BLOCK))
        total = _reduce_axis(kind, squeeze(_reduce_axis(kind, blocks, axis + 1), axis + 1), axis)
        return (
            total + _reduce_axis(kind, narrow(x, axis, length - rest, rest), axis)
            if rest
            else total
        )
    function = getattr(np, _NUMPY_NAMES.get(kind, kind))
    return evaluated(lambda a: function(a, axis, keepdims=True), [x], shape, x.dtype) or op(
        f"tosa.reduce_{kind}", [x], shape, x.dtype, axis=f"{axis} : i32"
    )


def _in_blocks(x: Tensor, axis: int) -> Tensor:
    """The sums of as few equal blocks of the axis as are short enough."""
    length = x.shape[axis]
    count = sizes.quotient(length + LONGEST_SUM - 1, LONGEST_SUM)
    each = sizes.quotient(length + count - 1, count)
    conditions.assume(length, count * each)
    x = pad_axis(x, axis, 0, sizes.simplified(count * each - length))
    blocks = x.reshape(*replaced(x.shape, axis, count, each))
    return squeeze(_reduce_axis("sum", blocks, axis + 1), axis + 1)


def _kept(x: Tensor, axes: Axes, keep: bool) -> Tensor:
    return x if keep else squeeze(x, *axes)


def reduce(kind: str, x: Tensor, axes: Axes, keep: bool = True) -> Tensor:
    """`kind` is sum, product, min, max, all or any. Sums wrap in x's type: widen it first."""
    x = x.to(BOOL) if kind in ("all", "any") else x
    dtype = x.dtype
    kind = _ON_BOOLS.get(kind, kind) if dtype == BOOL else kind
    in_order = kind in ("min", "max")
    x = ordered(x) if in_order else x
    chosen = sorted({normalized(axis, x.rank) for axis in axes if x.rank}, reverse=True)
    variable = [axis for axis in chosen if not sizes.is_static(x.shape[axis])]
    for axis in chosen:
        # Where two axes vary, as in an image, neither is taken to be long.
        may_be_long = variable == [axis] and not conditions.is_at_most(x.shape[axis], LONGEST_SUM)
        x = _in_blocks(x, axis) if kind == "sum" and x.is_float and may_be_long else x
        x = _reduce_axis(kind, x, axis)
    return _kept(unordered(x, dtype) if in_order else x, axes, keep)


def total(x: Tensor, axes: Axes, keep: bool = True) -> Tensor:
    return reduce("sum", x, axes, keep)


def count(x: Tensor, axes: Axes) -> sizes.Size:
    return sizes.product(x.shape[axis] for axis in {normalized(a, x.rank) for a in axes if x.rank})


def mean(x: Tensor, axes: Axes, keep: bool = True) -> Tensor:
    return total(x, axes, keep) / count(x, axes)


def _average(x: Tensor, axes: Axes) -> Tensor:
    """A mean whose last bit does not matter."""
    n = count(x, axes)
    return total(x, axes) * (1 / n) if sizes.is_static(n) and n else mean(x, axes)


def variance_and_mean(
    x: Tensor, axes: Axes, correction: float = 0, keep: bool = True
) -> tuple[Tensor, Tensor]:
    centre = mean(x, axes)
    centred, n = x - centre, count(x, axes)
    freedom = max(n - correction, 0) if sizes.is_static(n) else clamp(like(n, x) - correction, 0)
    spread = total(centred * centred, axes) / freedom
    return _kept(spread, axes, keep), _kept(centre, axes, keep)


def standardize(x: Tensor, axes: Axes, epsilon: float) -> tuple[Tensor, Tensor, Tensor]:
    """Zero mean and unit variance. Also gives the mean and the inverse deviation."""
    centre = _average(x, axes)
    y, inverse = unit_rms(x - centre, axes, epsilon)
    return y, centre, inverse


def unit_rms(x: Tensor, axes: Axes, epsilon: float) -> tuple[Tensor, Tensor]:
    inverse = functions.rsqrt(_average(x * x, axes) + epsilon)
    return x * inverse, inverse


def affine(x: Tensor, scale: Tensor | None, offset: Tensor | None) -> Tensor:
    x = x if scale is None else x * scale
    return x if offset is None else x + offset


def batch_norm(
    x: Tensor,
    scale: Tensor | None,
    offset: Tensor | None,
    centre: Tensor,
    spread: Tensor,
    epsilon: float,
) -> Tensor:
    factor = affine(functions.reciprocal(functions.sqrt(spread + epsilon)), scale, None)
    return x * factor + affine(-centre, factor, offset)


def norm(x: Tensor, order: float, axes: Axes, keep: bool = True) -> Tensor:
    if math.isinf(order):
        return reduce("max" if order > 0 else "min", absolute(x), axes, keep)
    if order in (0, 1):
        return total(absolute(x) if order else x.to(BOOL).to(x.dtype), axes, keep)
    if order == 2:
        return functions.sqrt(total(x * x, axes, keep))
    return power(total(power(absolute(x), order), axes, keep), 1 / order)


def _sum_of_powers(x: Tensor, axis: int) -> Tensor:
    """In the two forms that the plugin's search for attention knows."""
    is_long = sizes.is_static(x.shape[axis]) and x.shape[axis] > LONGEST_SUM
    return _reduce_axis("sum", _in_blocks(x, axis) if is_long else x, axis)


def softmax(x: Tensor, axis: int, *, masked: bool = False) -> Tensor:
    """If `masked`, a row of nothing but -infinity gives zeros.

    Any other row has a finite peak and a sum of at least 1, so neither bound changes it.
    """
    peak = reduce("max", x, [axis])
    powers = functions.exp(x - (clamp(peak, np.finfo(x.dtype).min) if masked else peak))
    sums = _sum_of_powers(powers, normalized(axis, x.rank)) if x.rank else powers
    return powers * functions.reciprocal(clamp(sums, 1) if masked else sums)


def log_softmax(x: Tensor, axis: int) -> Tensor:
    """The peak's 1 stays out of the sum, which keeps the digits of a near-certain class."""
    shifted = x - reduce("max", x, [axis])
    is_peak = shifted.equals(0)
    others = total(select(is_peak, 0, functions.exp(shifted)), [axis])
    ties = (total(is_peak.to(I32), [axis]) - 1).to(x.dtype)
    return shifted - functions.log1p(others + ties)


def log_sum_exp(x: Tensor, axes: Axes, keep: bool = True) -> Tensor:
    peak = reduce("max", x, axes)
    peak = select(is_inf(peak), 0, peak)
    return _kept(functions.log(total(functions.exp(x - peak), axes)) + peak, axes, keep)


def arg_extremum(
    x: Tensor, axis: int, *, largest: bool, last: bool = False, keep: bool = True
) -> Tensor:
    """The index of the first or last extreme element. NaN counts as the extreme."""
    axis = normalized(axis, x.rank)
    if x.rank == 0 or x.shape[axis] == 1:
        return _kept(full(x.shape, 0, I64), [axis], keep)
    keys = ordered(x)
    keys = keys if largest else -keys if x.is_float else ~keys
    keys = reverse(keys, axis) if last else keys
    found = op("tosa.argmax", [keys], replaced(x.shape, axis), I32, axis=f"{axis} : i32").to(I64)
    found = x.shape[axis] - 1 - found if last else found
    return found.reshape(*replaced(x.shape, axis, 1)) if keep else found


def scan(combine: Callable[[Tensor, Tensor], Tensor], x: Tensor, axis: int) -> Tensor:
    """Running results of an associative op, in log n steps that each double the reach.

    Unlike a loop, this vectorizes and does not drift.
    """
    length, reach = x.shape[axis] if x.rank else 1, 1
    if not sizes.is_static(length):
        places = iota(length)

        def double(state: control.Tensors) -> list[Tensor]:
            now, reach = state
            earlier = indexing.take(now, axis, maximum(places - reach, 0), from_end=False)
            has_earlier = along(places >= reach, axis, x.rank)
            return [select(has_earlier, combine(earlier, now), now), reach * 2]

        return control.repeat_while(lambda now: now[1] < length, double, [x, constant(1, I64)])[0]
    while reach < length:
        earlier, later = (narrow(x, axis, start, length - reach) for start in (0, reach))
        x, reach = concat([narrow(x, axis, 0, reach), combine(earlier, later)], axis), 2 * reach
    return x


def cumulative(
    kind: str, x: Tensor, axis: int, *, exclusive: bool = False, backwards: bool = False
) -> Tensor:
    """`kind` is sum, product or max."""
    combine: dict[str, Callable[[Tensor, Operand], Tensor]]
    combine = {"sum": Tensor.__add__, "product": Tensor.__mul__, "max": maximum}
    x = reverse(x, axis) if backwards else x
    if exclusive:
        x = pad_axis(x, axis, 1, -1, neutral(kind, x.dtype))
    x = scan(combine[kind], x, axis)
    return reverse(x, axis) if backwards else x
