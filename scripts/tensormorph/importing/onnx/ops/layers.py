"""Products, convolutions, pools, normalizations and recurrent layers."""

import math
import string
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tensormorph.importing.onnx.table import ROWS, Node, add_rows, dtype_of, spells
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import (
    arithmetic,
    indexing,
    movement,
    products,
    recurrence,
    reductions,
    windows,
)
from tensormorph.importing.spellings.conditions import is_at_most
from tensormorph.importing.spellings.functions import Function
from tensormorph.importing.spellings.movement import along, channels_first, channels_last, swap_last
from tensormorph.importing.spellings.sizes import normalized, static
from tensormorph.importing.spellings.tensor import Tensor, constant, full, widened
from tensormorph.importing.spellings.windows import Window

# With their defaults for alpha and beta.
_PARAMETRIZED = {
    "LeakyRelu": (0.01,),
    "Elu": (1,),
    "ThresholdedRelu": (1,),
    "HardSigmoid": (0.2, 0.5),
}


@spells("Gemm")
def _gemm(node: Node, a: Tensor, b: Tensor, c: Tensor | None = None) -> Tensor:
    y = products.matmul(
        swap_last(a) if node["transA"] else a, swap_last(b) if node["transB"] else b
    )
    if not a.is_float and (node["alpha"] % 1 or node["beta"] % 1):
        raise UnsupportedError("it scales integers by a fraction")
    y = y if node["alpha"] == 1 else y * node["alpha"]
    return (
        y if c is None or node["beta"] == 0 else y + (c if node["beta"] == 1 else c * node["beta"])
    )


def _without_repeats(x: Tensor, letters: str) -> tuple[Tensor, str]:
    """A letter that stands twice takes a diagonal."""
    unique = "".join(dict.fromkeys(letters))
    if unique == letters:
        return x, letters
    counters = {
        c: along(movement.iota(x.shape[letters.index(c)]), i, len(unique))
        for i, c in enumerate(unique)
    }
    return indexing.gather(x, [counters[c] for c in letters]), unique


@spells("Einsum")
def _einsum(node: Node, *operands: Tensor) -> Tensor:
    given, arrow, output = node["equation"].replace(" ", "").partition("->")
    terms = given.split(",")
    counts = [
        x.rank - len(term.replace("...", "")) for x, term in zip(operands, terms, strict=True)
    ]
    dots = string.digits[: max(counts)]
    if not arrow:
        output = "..." + "".join(
            sorted(c for c in set(given) if c.isalpha() and given.count(c) == 1)
        )
    terms = [
        term.replace("...", dots[len(dots) - n :]) for term, n in zip(terms, counts, strict=True)
    ]
    tensors, letters = zip(*map(_without_repeats, operands, terms), strict=True)
    return products.einsum(letters, output.replace("...", dots), tensors)


def _given_windows(node: Node, taps: Sequence[int]) -> list[Window]:
    count, ones = len(taps), [1] * len(taps)
    pads = (
        node["pads"] if node["pads"] and node["auto_pad"] in (None, "NOTSET") else [0] * 2 * count
    )
    return windows.from_lists(
        taps, node["strides"] or ones, node["dilations"] or ones, pads[:count], pads[count:]
    )


def windows_of(node: Node, x: Tensor, taps: Sequence[int]) -> list[Window]:
    """For x with its channels first."""
    layout, mode = _given_windows(node, taps), node["auto_pad"] or ""
    if mode.startswith("SAME"):
        return [
            w.same(n, more_before=mode == "SAME_LOWER")
            for w, n in zip(layout, x.shape[2:], strict=True)
        ]
    return layout


def convolution(
    node: Node, x: Tensor, weights: Tensor, bias: Tensor | None = None, zeros: Any = None
) -> Tensor:
    layout = windows_of(node, x, weights.shape[2:])
    return channels_first(
        products.convolution(
            channels_last(x), channels_last(weights), bias, layout, node["group"], zeros
        )
    )


@spells("ConvTranspose")
def _transposed_convolution(
    node: Node, x: Tensor, weights: Tensor, bias: Tensor | None = None
) -> Tensor:
    layout, mode = _given_windows(node, weights.shape[2:]), node["auto_pad"]
    extras = node["output_padding"] or [0] * len(layout)
    wanted = node["output_shape"] and node["output_shape"][-len(layout) :]
    for axis, (w, extra, size) in enumerate(zip(layout, extras, x.shape[2:], strict=True)):
        before, after = w.before, w.after
        if wanted or mode.startswith("SAME"):
            cut = static(
                (size - 1) * w.stride
                + w.span
                + extra
                - (wanted[axis] if wanted else size * w.stride)
            )
            before = max(cut // 2 if mode == "SAME_UPPER" else cut - cut // 2, 0)
            after = cut - before if wanted else max(cut - before, 0)
        layout[axis] = replace(w, before=before, after=after - extra)
    weights = products.weights_by_output(weights, node["group"])
    return channels_first(
        products.transposed_convolution(channels_last(x), weights, bias, layout, node["group"])
    )


def _pool_windows(node: Node, x: Tensor) -> tuple[list[Window], list[Window]]:
    """As given, and with what `ceil_mode` adds."""
    given = windows_of(node, x, node["kernel_shape"])
    if not node["ceil_mode"]:
        return given, given
    return given, [w.rounding_up(n) for w, n in zip(given, x.shape[2:], strict=True)]


@spells("MaxPool")
def _max_pool(node: Node, x: Tensor) -> tuple[Tensor, ...]:
    layout, images = _pool_windows(node, x)[1], channels_last(x)
    y = channels_first(windows.max_pool(images, layout))
    if node.outputs == 1:
        return (y,)
    places = channels_first(windows.max_with_places(images, windows.sources_of(images, layout))[1])
    spatial = [static(size) for size in x.shape[2:]]
    if node["storage_order"]:
        places = indexing.take(
            constant(np.arange(math.prod(spatial)).reshape(spatial[::-1]).T.ravel()), 0, places
        )
    planes = movement.iota(x.shape[0] * x.shape[1]).reshape(*x.shape[:2], *[1] * len(spatial))
    return y, places + planes * math.prod(spatial)


@spells("AveragePool")
def average_pool(node: Node, x: Tensor) -> Tensor:
    (given, layout), x, divisors = _pool_windows(node, x), channels_last(x), None
    is_partial = any(
        w.dilation > 1 and not is_at_most(w.after, own.after)
        for w, own in zip(layout, given, strict=True)
    )
    if node["count_include_pad"] and is_partial:
        raise UnsupportedError(
            "ONNX Runtime and ONNX's tests disagree on its last, partial windows"
        )
    if node["count_include_pad"] and any(w.before or w.after for w in given):
        divisors = windows.counts_with_padding(x, layout, given)
    return channels_first(windows.average_pool(x, layout, divisors))


@spells("LpPool")
def _norm_pool(node: Node, x: Tensor) -> Tensor:
    patches = windows.patches(channels_last(x), _pool_windows(node, x)[1])
    return channels_first(reductions.norm(patches, node["p"], [-2], keep=False))


@spells("MaxUnpool")
def _unpool(node: Node, x: Tensor, places: Tensor, *_: Tensor) -> Tensor:
    layout = zip(_given_windows(node, node["kernel_shape"]), x.shape[2:], strict=True)
    shape = [*x.shape[:2], *((n - 1) * w.stride + w.taps - w.before - w.after for w, n in layout)]
    if node.numbers(2, "output_shape") not in (None, shape):
        raise UnsupportedError(
            "ONNX Runtime and the specification disagree on another output shape"
        )
    return indexing.scatter(
        full([math.prod(shape)], 0, x.dtype), [places], x, from_end=False
    ).reshape(*shape)


@spells("Col2Im")
def _columns_to_image(node: Node, x: Tensor, *_: Tensor) -> Tensor:
    taps = node.numbers(2, "block_shape")
    columns = movement.transpose(
        x.reshape(x.shape[0], -1, math.prod(taps), x.shape[2]), (0, 3, 2, 1)
    )
    return channels_first(
        windows.overlap_add(columns, _given_windows(node, taps), node.numbers(1, "image_shape"))
    )


def _by_channel(x: Tensor, *vectors: Tensor) -> list[Tensor]:
    return [along(vector.to(x.dtype), 1, x.rank) for vector in vectors]


@spells("BatchNormalization")
def _batch_norm(node: Node, x: Tensor, *vectors: Tensor) -> Tensor:
    if node["training_mode"] or node.outputs > 1:
        raise UnsupportedError("it is in training mode")
    scale, offset, mean, variance = _by_channel(x, *vectors)
    return reductions.batch_norm(x, scale, offset, mean, variance, node["epsilon"])


@spells("InstanceNormalization")
def _instance_norm(node: Node, x: Tensor, *vectors: Tensor) -> Tensor:
    y = reductions.standardize(x, range(2, x.rank), node["epsilon"])[0]
    return reductions.affine(y, *_by_channel(x, *vectors))


@spells("LayerNormalization", widens=False)
def _layer_norm(
    node: Node, x: Tensor, scale: Tensor, offset: Tensor | None = None
) -> tuple[Tensor, ...]:
    # ONNX Runtime had the op before the standard did, so its schema and defaults may be missing.
    axes = range(normalized(node.attributes.get("axis", -1), x.rank), x.rank)
    y, *statistics = reductions.standardize(widened(x), axes, node.attributes.get("epsilon", 1e-5))
    y = reductions.affine(y, scale.to(y.dtype), offset and offset.to(y.dtype))
    return y.to(x.dtype), *(each.to(dtype_of(node["stash_type"] or 1)) for each in statistics)


@spells("LRN")
def _response_norm(node: Node, x: Tensor) -> Tensor:
    squares = windows.neighbouring_squares(
        channels_last(x), (node["size"] - 1) // 2, node["size"] // 2
    )
    return x * arithmetic.power(
        channels_first(squares) * (node["alpha"] / node["size"]) + node["bias"], -node["beta"]
    )


add_rows(
    {
        "MatMul": lambda _, a, b: products.matmul(a, b),
        "Conv": convolution,
        "GlobalAveragePool": lambda _, x: reductions.mean(x, range(2, x.rank)),
        "GlobalMaxPool": lambda _, x: reductions.reduce("max", x, range(2, x.rank)),
        "GlobalLpPool": lambda n, x: reductions.norm(x, n["p"], range(2, x.rank)),
    }
)


def _activations(node: Node, defaults: Sequence[str], directions: int) -> Iterator[Function]:
    """Of each direction in turn. `clip` bounds what goes into them."""
    names = node["activations"] or [*defaults] * directions
    lists = {key: iter(node[f"activation_{key}"] or ()) for key in ("alpha", "beta")}
    by_lower_case = {name.lower(): name for name in ROWS}
    for index, given in enumerate(names):
        if (name := by_lower_case.get(given.lower())) is None:
            raise UnsupportedError(f"its activation {given} is not supported")
        values = {
            key: next(lists[key], usual)
            for key, usual in zip(lists, _PARAMETRIZED.get(name, ()), strict=False)
        }
        own, is_clipped = (
            replace(node, kind=name, attributes=values),
            node["clip"] and index % len(defaults) < 2,
        )

        def activation(x: Tensor, own: Node = own, is_clipped: bool = is_clipped) -> Tensor:
            x = arithmetic.clamp(x, -node["clip"], node["clip"]) if is_clipped else x
            return ROWS[own.kind].spell(own, x)

        yield activation


def _cell(
    node: Node, own: list[Any], activations: Iterator[Function]
) -> tuple[recurrence.Cell, Tensor, Tensor]:
    """One direction's cell, and the weights and bias of its input."""
    order = {"LSTM": (0, 2, 3, 1), "GRU": (1, 0, 2), "RNN": (0,)}[node.kind]

    def regated(x: Tensor) -> Tensor:
        gates = movement.chunks(x, 0, len(order))
        return movement.concat([gates[index] for index in order], 0)

    inward, recurrent, biases, peepholes = own
    biases = biases or full([2 * inward.shape[0]], 0, inward.dtype)
    inward, recurrent, first, second = map(
        regated, (inward, recurrent, *movement.chunks(biases, 0, 2))
    )
    cell: recurrence.Cell
    chosen = [next(activations) for _ in range(max(len(order) - 1, 1))]
    if node.kind == "GRU":
        return (
            recurrence.gru_cell(
                recurrent, second, chosen, reset_first=not node["linear_before_reset"]
            ),
            inward,
            first,
        )
    if node.kind == "LSTM":
        admit, emit, forget = movement.chunks(peepholes, 0, 3) if peepholes else [None] * 3
        cell = recurrence.LstmCell(
            recurrence.product_with(recurrent),
            chosen,
            (admit, forget, emit),
            "forget" if node["input_forget"] else None,
        )
    else:
        cell = recurrence.plain_cell(recurrence.product_with(recurrent), chosen[0])
    return cell, inward, first + second


@spells("LSTM GRU RNN")
def _recurrent(
    node: Node, x: Tensor, weights: Tensor, recurrent: Tensor, *_: Any
) -> tuple[Tensor, ...]:
    batch_first, directions = node["layout"] or 0, weights.shape[0]
    x = movement.move_axis(x, batch_first, 0)
    defaults = {"LSTM": ("Sigmoid", "Tanh", "Tanh"), "GRU": ("Sigmoid", "Tanh"), "RNN": ("Tanh",)}
    activations, outputs, finals = _activations(node, defaults[node.kind], directions), [], []
    for n in range(directions):
        own = [
            t and movement.element(t, 0, n)
            for t in (weights, recurrent, node.input(3), node.input(7))
        ]
        cell, inward, bias = _cell(node, own, activations)
        state = [
            movement.element(t, batch_first, n)
            if t
            else full((x.shape[1], recurrent.shape[2]), 0, x.dtype)
            for t in map(node.input, (5, 6) if node.kind == "LSTM" else (5,))
        ]
        backwards = n == 1 or node["direction"] == "reverse"
        y, last = recurrence.run(
            cell,
            products.linear(x, inward, bias),
            state,
            backwards=backwards,
            lengths=node.input(4),
        )
        outputs.append(y)
        finals.append(last)
    y = movement.stack(outputs, 1)
    return movement.move_axis(y, 2, 0 if batch_first else 2), *(
        movement.stack(t, batch_first) for t in zip(*finals, strict=True)
    )
