"""Reductions, scans, sorting and Fourier transforms."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from tensormorph.importing.onnx.table import Node, add_rows, spells
from tensormorph.importing.spellings import (
    arithmetic,
    fourier,
    functions,
    indexing,
    linear_algebra,
    movement,
    reductions,
    sizes,
    sorting,
)
from tensormorph.importing.spellings.fourier import Complex
from tensormorph.importing.spellings.reductions import Axes, reduce, total
from tensormorph.importing.spellings.sizes import normalized, static
from tensormorph.importing.spellings.tensor import F64, Tensor, select


def _mean(x: Tensor, axes: Axes, keep: bool) -> Tensor:
    if x.is_float:
        return reductions.mean(x, axes, keep)
    return arithmetic.divide_truncating(total(x, axes, keep), reductions.count(x, axes))


def _real(
    function: Callable[[Tensor, Axes, bool], Tensor],
) -> Callable[[Tensor, Axes, bool], Tensor]:
    return lambda x, *how: function(x if x.is_float else x.to(F64), *how).to(x.dtype)


_REDUCTIONS: dict[str, Callable[[Tensor, Axes, bool], Tensor]] = {
    "ReduceSum": total,
    "ReduceMean": _mean,
    "ReduceProd": functools.partial(reduce, "product"),
    "ReduceMax": functools.partial(reduce, "max"),
    "ReduceMin": functools.partial(reduce, "min"),
    "ReduceSumSquare": lambda x, *how: total(x * x, *how),
    "ReduceL1": lambda x, *how: reductions.norm(x, 1, *how),
    "ReduceL2": _real(lambda x, *how: reductions.norm(x, 2, *how)),
    "ReduceLogSum": _real(lambda x, *how: functions.log(total(x, *how))),
    "ReduceLogSumExp": _real(reductions.log_sum_exp),
}


@spells(" ".join(_REDUCTIONS))
def _reduce(node: Node, x: Tensor, *_: Tensor) -> Tensor:
    axes = node.numbers(1, "axes") or ([] if node["noop_with_empty_axes"] else range(x.rank))
    return _REDUCTIONS[node.kind](x, axes, bool(node["keepdims"]))


@spells("Softmax LogSoftmax Hardmax")
def _softmax(node: Node, x: Tensor) -> Tensor:
    axis, shape = normalized(node["axis"], x.rank), x.shape
    if node.opset < 13:  # Then it took all axes from this one on.
        x = x.reshape(*shape[:axis], sizes.product(shape[axis:]))
    if node.kind == "Hardmax":
        y = (
            reductions.arg_extremum(x, axis, largest=True)
            .equals(movement.positions(x, axis))
            .to(x.dtype)
        )
    else:
        y = (reductions.softmax if node.kind == "Softmax" else reductions.log_softmax)(x, axis)
    return y.reshape(*shape)


def _unit_length(node: Node, x: Tensor) -> Tensor:
    length = reductions.norm(x, node["p"], [node["axis"]])
    return select(length.equals(0), 0, x / length)


add_rows(
    {
        "ArgMax ArgMin": lambda n, x: reductions.arg_extremum(
            x,
            n["axis"],
            largest=n.kind == "ArgMax",
            last=n["select_last_index"],
            keep=n["keepdims"],
        ),
        "CumSum CumProd": lambda n, x, _: reductions.cumulative(
            "sum" if n.kind == "CumSum" else "product",
            x,
            n.numbers(1, "axis")[0],
            exclusive=n["exclusive"],
            backwards=n["reverse"],
        ),
        "TopK": lambda n, x, _: sorting.sorted_part(
            x, n["axis"], 0, n.numbers(1, "k")[0], descending=n["largest"]
        ),
        "LpNormalization": _unit_length,
        "Det": lambda _, x: linear_algebra.determinant(x),
    }
)


def _signal(x: Tensor) -> Tensor | Complex:
    """The last axis holds a real part, and maybe an imaginary one."""
    return Complex.from_pairs(x) if x.shape[-1] == 2 else movement.squeeze(x, -1)


@spells("DFT")
def _fourier(node: Node, x: Tensor, *_: Any) -> Tensor:
    axis = node.numbers(2, "axis")
    axis = normalized(-2 if axis is None else int(np.ravel(axis)[0]), x.rank)
    [length] = node.numbers(1, "dft_length") or [None]
    if node["inverse"] and node["onesided"]:
        length = length or 2 * (static(x.shape[axis]) - 1)
        return (
            movement.unsqueeze(fourier.real_inverse(Complex.of(_signal(x)), axis, length), -1)
            / length
        )
    x = movement.pad_axis(x, axis, 0, length - x.shape[axis]) if length else x
    y = fourier.transform(_signal(x), axis, inverse=node["inverse"], half=node["onesided"]).pairs()
    return y / x.shape[axis] if node["inverse"] else y


@spells("STFT")
def _short_time_fourier(
    node: Node, x: Tensor, _: Tensor, window: Tensor | None = None, *__: Any
) -> Tensor:
    [step], [length] = (
        node.numbers(1, "frame_step"),
        node.numbers(3, "frame_length") or (window or x).shape[-1 if window else 1 :][:1],
    )
    x = x if x.rank == 3 else movement.unsqueeze(x, -1)
    frames = indexing.frames(x, 1, length, step)
    frames = frames if window is None else frames * movement.unsqueeze(window, 1)
    return fourier.transform(_signal(frames), 2, half=node["onesided"]).pairs()
