"""Products, convolutions, pools, normalizations, attention and recurrent layers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tensormorph.importing.pytorch.ops.recurrent_ops import TWINS
from tensormorph.importing.pytorch.table import Op, Operands, add_rows, spells
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import (
    functions,
    movement,
    products,
    recurrence,
    reductions,
    windows,
)
from tensormorph.importing.spellings.movement import along, channels_first, channels_last
from tensormorph.importing.spellings.products import linear, matmul
from tensormorph.importing.spellings.recurrence import product_with
from tensormorph.importing.spellings.tensor import I32, Tensor, full
from tensormorph.importing.spellings.windows import Window

Ints = Sequence[int]


def _add_product(_: Op, base: Tensor, a: Tensor, b: Tensor, beta: float, alpha: float) -> Tensor:
    y = matmul(a, b) if alpha == 1 else matmul(a, b) * alpha
    return y if beta == 0 else y + (base if beta == 1 else base * beta)


def _trilinear(_: Op, *arguments: Any) -> Tensor:
    operands, inserted, summed = arguments[:3], arguments[3:6], arguments[6]
    letters = "abcdefghijklmnop"[: operands[0].rank + len(inserted[0])]
    inputs = ["".join(c for i, c in enumerate(letters) if i not in axes) for axes in inserted]
    return products.einsum(
        inputs, "".join(c for i, c in enumerate(letters) if i not in summed), operands
    )


add_rows(
    Operands.WIDENED,
    {
        "matmul.default mm.default bmm.default mv dot vdot": lambda _, a, b: matmul(a, b),
        "addmm.default baddbmm.default addmv": _add_product,
        "addbmm": lambda op, base, a, b, *scales: _add_product(
            op,
            base,
            movement.move_axis(a, 0, 1).reshape(a.shape[1], a.shape[0] * a.shape[2]),
            b.reshape(b.shape[0] * b.shape[1], b.shape[2]),
            *scales,
        ),
        "linear.default": lambda _, *operands: linear(*operands),
        "_int_mm": lambda _, a, b: (
            matmul(a, b, (0, 0)) if a.dtype == b.dtype else matmul(a.to(I32), b.to(I32))
        ),
        "_trilinear": _trilinear,
    },
)


def _windows(count: int, taps: Ints, stride: Ints, dilation: Ints, padding: Ints) -> list[Window]:
    """A list of one number stands for every axis."""
    lists = [
        np.broadcast_to(each, count).tolist()
        for each in (taps, stride or taps, dilation, padding, padding)
    ]
    return windows.from_lists(*lists)


@spells("convolution")
def _convolution(op: Op, x: Tensor, weights: Tensor, bias: Tensor | None, *options: Any) -> Tensor:
    stride, padding, dilation, is_transposed, extra, groups = options
    layout = _windows(x.rank - 2, weights.shape[2:], stride, dilation, padding)
    if not is_transposed:
        y = products.convolution(channels_last(x), channels_last(weights), bias, layout, groups)
        return channels_first(y)
    pairs = zip(layout, np.broadcast_to(extra, len(layout)).tolist(), strict=True)
    layout = [replace(w, after=w.after - more) for w, more in pairs]
    weights = products.weights_by_output(weights, groups)
    return channels_first(
        products.transposed_convolution(channels_last(x), weights, bias, layout, groups)
    )


def _spatial_rank(op: Op) -> int:
    return int(next(c for c in op.name if c.isdigit()))


def _as_images(op: Op, x: Tensor) -> Tensor:
    """The batch axis is optional."""
    return channels_last(x.with_rank(_spatial_rank(op) + 2))


def _as_result(op: Op, y: Tensor) -> Tensor:
    y = channels_first(y)
    return y if y.rank == op.out.rank else movement.squeeze(y, 0)


def _rounded(x: Tensor, layout: list[Window], upwards: bool) -> list[Window]:
    return (
        [w.rounding_up(n) for w, n in zip(layout, x.shape[1:-1], strict=True)]
        if upwards
        else layout
    )


@spells("max_pool1d max_pool2d max_pool3d max_pool2d_with_indices max_pool3d_with_indices")
def _max_pool(
    op: Op, x: Tensor, taps: Ints, stride: Ints, padding: Ints, dilation: Ints, ceil: bool
) -> Any:
    x = _as_images(op, x)
    layout = _rounded(x, _windows(x.rank - 2, taps, stride, dilation, padding), ceil)
    y = _as_result(op, windows.max_pool(x, layout))
    if not op.name.endswith("indices"):
        return y
    return y, _as_result(op, windows.max_with_places(x, windows.sources_of(x, layout))[1])


@spells("avg_pool2d avg_pool3d")
def _average_pool(
    op: Op, x: Tensor, taps: Ints, stride: Ints, padding: Ints, *options: Any
) -> Tensor:
    (ceil, counts_padding, divisor), x = options, _as_images(op, x)
    given = _windows(x.rank - 2, taps, stride, [1], padding)
    layout, divisors = _rounded(x, given, ceil), divisor and np.array(divisor)
    if counts_padding and any(padding) and not divisor:
        divisors = windows.counts_with_padding(x, layout, given)
    return _as_result(op, windows.average_pool(x, layout, divisors))


@spells("adaptive_avg_pool2d adaptive_avg_pool3d _adaptive_avg_pool2d _adaptive_avg_pool3d")
def _adaptive_average(op: Op, x: Tensor, _: Ints) -> Tensor:
    outputs = op.out.shape[-_spatial_rank(op) :]
    if all(size == 1 for size in outputs):
        return reductions.mean(x, range(-len(outputs), 0))
    return _as_result(op, windows.adaptive_average_pool(_as_images(op, x), outputs))


@spells("adaptive_max_pool2d adaptive_max_pool3d")
def _adaptive_max(op: Op, x: Tensor, outputs: Ints) -> list[Tensor]:
    x = _as_images(op, x)
    sources = list(map(windows.adaptive_sources, x.shape[1:-1], outputs))
    values, places = windows.max_with_places(x, sources)
    if all(size == 1 for size in outputs):
        values = reductions.reduce("max", x, range(1, x.rank - 1))
    return [_as_result(op, values), _as_result(op, places)]


def _by_channel(x: Tensor, *vectors: Tensor | None) -> list[Any]:
    return [None if vector is None else along(vector.to(x.dtype), 1, x.rank) for vector in vectors]


@spells("_native_batch_norm_legit_no_training")
def _batch_norm(_: Op, x: Tensor, *arguments: Any) -> Tensor:
    scale, offset, mean, variance = _by_channel(x, *arguments[:4])
    return reductions.batch_norm(x, scale, offset, mean, variance, arguments[5])


@spells("native_layer_norm")
def _layer_norm(
    _: Op, x: Tensor, shape: Ints, scale: Tensor | None, offset: Tensor | None, epsilon: float
) -> Any:
    y, mean, inverse = reductions.standardize(x, range(-len(shape), 0), epsilon)
    return reductions.affine(y, scale, offset), mean, inverse


@spells("native_group_norm")
def _group_norm(_: Op, x: Tensor, scale: Tensor | None, offset: Tensor | None, *rest: Any) -> Any:
    groups, epsilon = rest[-2:]
    y, mean, inverse = reductions.standardize(x.reshape(x.shape[0], groups, -1), [2], epsilon)
    y = reductions.affine(y.reshape(*x.shape), *_by_channel(x, scale, offset))
    return y, movement.squeeze(mean, 2), movement.squeeze(inverse, 2)


@spells("scaled_dot_product_attention")
def _attention(
    _: Op, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, *options: Any
) -> Tensor:
    dropout, is_causal, scale, shares_heads = options
    if dropout:
        raise UnsupportedError("its dropout is random: call eval() on the model first")
    if shares_heads:
        key, value = (products.shared_heads(t, query.shape[-3]) for t in (key, value))
    if is_causal:
        mask = movement.iota(query.shape[-2]).reshape(-1, 1) >= movement.iota(key.shape[-2])
    return products.attention(query, key, value, mask, scale)


def _recurrent_layer(
    name: str,
    x: Tensor,
    state: list[Tensor],
    weights: list[Tensor],
    has_biases: bool,
    backwards: bool,
) -> Any:
    inward, recurrent = weights[:2]
    zeros = full(inward.shape[:1], 0, x.dtype)
    first, second = weights[2:4] if has_biases else (zeros, zeros)
    cell: recurrence.Cell
    if name == "gru":
        cell = recurrence.gru_cell(recurrent, second)
    elif name == "lstm":
        projects = len(weights) % 2
        cell = recurrence.LstmCell(
            product_with(recurrent), project=product_with(weights[-1]) if projects else None
        )
    else:
        cell = recurrence.plain_cell(
            product_with(recurrent), functions.tanh if name == "rnn_tanh" else functions.relu
        )
    inputs = linear(x, inward, first if name == "gru" else first + second)
    return recurrence.run(cell, inputs, state, backwards=backwards)


@spells(" ".join(map(str, TWINS.values())))
def _recurrent(
    op: Op, x: Tensor, initial: Any, weights: list[Tensor], *options: Any
) -> list[Tensor]:
    has_biases, layers, dropout, is_training, is_bidirectional, batch_first = options
    if dropout and is_training:
        raise UnsupportedError("its dropout is random: call eval() on the model first")
    x, directions = movement.move_axis(x, int(batch_first), 0), 1 + is_bidirectional
    each, finals = len(weights) // (layers * directions), []
    for layer in range(layers):
        outputs = []
        for n in range(layer * directions, (layer + 1) * directions):
            state = [
                movement.element(t, 0, n) for t in (initial if op.name == "lstm" else [initial])
            ]
            own = weights[n * each : (n + 1) * each]
            y, last = _recurrent_layer(op.name, x, state, own, has_biases, n % directions == 1)
            outputs.append(y)
            finals.append(last)
        x = movement.concat(outputs, 2)
    return [
        movement.move_axis(x, 0, int(batch_first)),
        *(movement.stack(t, 0) for t in zip(*finals, strict=True)),
    ]
