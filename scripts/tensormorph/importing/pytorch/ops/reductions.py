"""Reductions, scans, sorting and distances."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from tensormorph.importing.pytorch.table import Op, Operands, add_rows, spells
from tensormorph.importing.pytorch.values import dtype_of
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import (
    arithmetic,
    functions,
    indexing,
    movement,
    reductions,
    sorting,
)
from tensormorph.importing.spellings.arithmetic import is_nan, maximum, minimum
from tensormorph.importing.spellings.reductions import arg_extremum, reduce
from tensormorph.importing.spellings.tensor import (
    I64,
    Operand,
    Tensor,
    constant,
    full,
    select,
    widened,
)

Dims = int | Sequence[int] | None

_KINDS = {"prod": "product", "amax": "max", "amin": "min"}


def _axes(x: Tensor, dims: Dims) -> Sequence[int]:
    return [dims] if isinstance(dims, int) else dims or range(x.rank)


def _summand(op: Op, x: Tensor) -> Tensor:
    """In the result's type, which is how integer sums widen."""
    return widened(x.to(op.out.dtype))


def _dims_of(arguments: Sequence[Any]) -> Dims:
    """The overloads that reduce every axis have no such argument."""
    return arguments[0] if len(arguments) > 1 else None


@spells(
    "sum.default sum.dim_IntList prod.default prod.dim_int amax amin max.default min.default",
    Operands.AS_GIVEN,
)
def _reduce(op: Op, x: Tensor, *rest: Any) -> Tensor:
    y = reduce(_KINDS.get(op.name, op.name), _summand(op, x), _axes(x, _dims_of(rest)))
    return y.reshape(*op.out.shape)


@spells("any.default any.dim any.dims all.default all.dim all.dims")
def _logical(op: Op, x: Tensor, dims: Dims = None, _: bool = False) -> Tensor:
    return reduce(op.name, x, [] if dims == [] else _axes(x, dims)).reshape(*op.out.shape)


@spells("mean.default mean.dim", Operands.AS_GIVEN)
def _mean(op: Op, x: Tensor, *rest: Any) -> Tensor:
    return reductions.mean(_summand(op, x), _axes(x, _dims_of(rest))).reshape(*op.out.shape)


@spells("var.correction var_mean.correction")
def _variance(op: Op, x: Tensor, dims: Dims, correction: float | None, keep: bool) -> Any:
    both = reductions.variance_and_mean(
        x, _axes(x, dims), 1 if correction is None else correction, keep
    )
    return both if op.name == "var_mean" else both[0]


@spells("max.dim min.dim")
def _extremum(op: Op, x: Tensor, axis: int, keep: bool) -> tuple[Tensor, Tensor]:
    return reduce(op.name, x, [axis], keep), arg_extremum(
        x, axis, largest=op.name == "max", keep=keep
    )


@spells("argmax argmin")
def _arg_extremum(op: Op, x: Tensor, axis: int | None, _: bool) -> Tensor:
    x = x.reshape(-1) if axis is None else x
    return arg_extremum(x, axis or 0, largest=op.name == "argmax").reshape(*op.out.shape)


@spells("cummax.default cummin.default")
def _running_extremum(op: Op, x: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    if x.rank == 0:
        return x, constant(0, I64)
    values = reductions.scan(maximum if op.name == "cummax" else minimum, x, axis)
    places = select(x.equals(values) | is_nan(x), movement.positions(x, axis), 0)
    return values, reductions.scan(maximum, places, axis)


def _softmax(op: Op, x: Tensor, axis: int, *_: Any) -> Tensor:
    return reductions.softmax(_summand(op, x), axis, masked=op.name == "_safe_softmax")


add_rows(
    Operands.AS_GIVEN,
    {
        "cumsum.default": lambda op, x, axis, _: reductions.cumulative(
            "sum", _summand(op, x), axis
        ),
        "cumprod.default": lambda op, x, axis, _: reductions.cumulative(
            "product", _summand(op, x), axis
        ),
        "logcumsumexp.default": lambda op, x, axis: reductions.scan(
            functions.log_add_exp, _summand(op, x), axis
        ),
        "logsumexp.default": lambda op, x, dims, keep: reductions.log_sum_exp(
            _summand(op, x), _axes(x, dims), keep
        ),
        "linalg_vector_norm": lambda op, x, order, dims, keep, _: reductions.norm(
            _summand(op, x), order, _axes(x, dims), keep
        ),
        "_softmax _safe_softmax": _softmax,
        "_log_softmax": lambda op, x, axis, _: reductions.log_softmax(_summand(op, x), axis),
    },
)
add_rows(
    Operands.WIDENED,
    {
        "sort.default": lambda _, x, axis, down: sorting.sorted_part(x, axis, descending=down),
        "sort.stable": lambda _, x, __, axis, down: sorting.sorted_part(x, axis, descending=down),
        "topk": lambda _, x, k, axis, largest, __: sorting.sorted_part(
            x, axis, 0, k, descending=largest
        ),
        "kthvalue.default": lambda op, x, k, axis, _: (
            [y.reshape(*op.out.shape) for y in sorting.sorted_part(x, axis, k - 1, 1)]
        ),
    },
)


def _at_rank(op: Op, x: Tensor, axis: int, order: Tensor, rank: Tensor) -> list[Tensor]:
    index = indexing.take_along(order, axis, rank)
    return [y.reshape(*op.out.shape) for y in (indexing.take_along(x, axis, index), index)]


@spells("median.default median.dim nanmedian.default nanmedian.dim")
def _median(op: Op, x: Tensor, axis: int | None = None, _: bool = False) -> Any:
    """The lower of two middle values. NaN sorts last."""
    if x.size == 0:
        return full(
            op.out.shape, math.nan if x.is_float else arithmetic.extremes(x.dtype)[0], x.dtype
        )
    lines, along = (x.reshape(-1), 0) if axis is None or x.rank == 0 else (x, axis)
    numbers = reductions.total((~is_nan(lines)).to(I64), [along])
    rank = arithmetic.divide_truncating(numbers - 1, 2)
    rank = select(numbers < lines.shape[along], numbers, rank) if op.name == "median" else rank
    both = _at_rank(op, lines, along, sorting.argsort(lines, along), rank)
    return both[0] if axis is None else both


@spells("mode.default")
def _mode(op: Op, x: Tensor, axis: int, _: bool) -> list[Tensor]:
    """The least of the commonest values, at its last place."""
    x = x.with_rank(max(x.rank, 1))
    values, order = sorting.sorted_part(x, axis)
    places = movement.positions(x, axis)
    starts_run = ~values.equals(movement.pad_axis(values, axis, 1, -1))
    lengths = places - reductions.scan(maximum, select(starts_run, places, 0), axis)
    return _at_rank(op, x, axis, order, arg_extremum(lengths, axis, largest=True))


def _search(op: Op, lines: Tensor, values: Operand, right: bool, lines_at: int) -> Tensor:
    other = op.node.args[1 - lines_at]
    dtype = dtype_of(
        torch.result_type(
            op.traced(lines_at), op.traced(1 - lines_at) if isinstance(values, Tensor) else other
        )
    )
    values = values.to(dtype) if isinstance(values, Tensor) else constant(values, dtype)
    values = values.reshape(-1) if lines.rank == 1 else values
    return sorting.search_sorted(lines.to(dtype), values, right=right).reshape(*op.out.shape)


@spells("searchsorted.Tensor searchsorted.Scalar", Operands.AS_GIVEN)
def _search_sorted(
    op: Op,
    lines: Tensor,
    values: Operand,
    _: bool,
    right: bool,
    side: str | None,
    order: Tensor | None,
) -> Tensor:
    lines = lines if order is None else indexing.take_along(lines, -1, order)
    return _search(op, lines, values, right or side == "right", 0)


@spells("bucketize.Tensor bucketize.Scalar", Operands.AS_GIVEN)
def _bucketize(op: Op, values: Operand, bounds: Tensor, _: bool, right: bool) -> Tensor:
    return _search(op, bounds, values, right, 1)


@spells("histc")
def _histogram(_: Op, x: Tensor, bins: int, low: float, high: float) -> Tensor:
    x = x.reshape(-1)
    if not x.is_float:
        raise UnsupportedError("it counts only floats")
    first, last = constant(low, x.dtype), constant(high, x.dtype)
    if low == high and x.size:
        first, last = reduce("min", x, [0]), reduce("max", x, [0])
    margin = first.equals(last).to(x.dtype)
    first, last = first - margin, last + margin
    places = minimum(((x - first) * bins / (last - first)).to(I64), bins - 1)
    places = select((x >= first) & (x <= last), places, bins)
    counts = indexing.scatter(full([bins + 1], 0, I64), [places], constant(1, I64), "sum")
    return movement.narrow(counts, 0, 0, bins)


@spells("_cdist_forward")
def _distances(_: Op, a: Tensor, b: Tensor, order: float, *__: Any) -> Tensor:
    return reductions.norm(
        movement.unsqueeze(a, -2) - movement.unsqueeze(b, -3), order, [-1], False
    )


@spells("_pdist_forward")
def _pair_distances(_: Op, x: Tensor, order: float) -> Tensor:
    a, b = (indexing.take(x, 0, rows) for rows in np.triu_indices(x.shape[0], 1))
    return reductions.norm(a - b, order, [-1], False)
