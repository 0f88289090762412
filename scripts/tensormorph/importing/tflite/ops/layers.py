"""Convolutions, products and pools: float, quantized and dynamic-range."""

import struct
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tensormorph.graph import Array
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import (
    functions,
    movement,
    products,
    quantization,
    windows,
)
from tensormorph.importing.spellings.arithmetic import round_away
from tensormorph.importing.spellings.program import current
from tensormorph.importing.spellings.quantization import as_signed, fixed_point
from tensormorph.importing.spellings.tensor import (
    F32,
    F64,
    I8,
    I16,
    I64,
    Tensor,
    constant,
    widened,
)
from tensormorph.importing.spellings.windows import Window
from tensormorph.importing.tflite.ops import dynamic_range
from tensormorph.importing.tflite.ops.results import activated, requantized
from tensormorph.importing.tflite.table import Node, Takes, add_rows, spells

Product = Callable[[Tensor, Tensor, Tensor | None, Any], Tensor]
"""Takes an input, weights, a bias and their zero points."""


def _layout(node: Node, spatial: Sequence[Any], taps: Sequence[int]) -> list[Window]:
    letters = "DHW"[-len(taps) :]
    layout = [
        Window(n, node[f"stride{c}"], node[f"dilation{c}Factor"] or 1)
        for n, c in zip(taps, letters, strict=True)
    ]
    is_same = node["padding"] == schema.Padding.SAME
    return [w.same(size) if is_same else w for w, size in zip(layout, spatial, strict=True)]


def _dequantized(weights: Array, scales: Array) -> Array:
    return weights.view(I8) * scales.astype(F32)


def _float_layer(
    node: Node, product: Product, x: Tensor, index: int, bias: Tensor | None
) -> Tensor:
    weights = node.inputs[index]
    if (
        not weights.is_float
    ):  # Dynamic range: the input is rounded as LiteRT does, the sums are f32.
        steps = node.steps(index)
        rounded, scale, zero = dynamic_range.of_each_image(x, asymmetric=True)
        x = (rounded.to(F32) - zero) * scale
        scales = steps.spread(steps.scales, weights.rank)
        weights = constant(current().derived(_dequantized, weights.known("weights"), scales))
    return activated(node, product(widened(x), widened(weights), bias and widened(bias), None))


def _sums(
    node: Node, product: Product, inputs: tuple[int, int], bias: Tensor | None
) -> tuple[Tensor, Array]:
    """A quantized layer's sums, and their scales relative to the result's."""
    first, second = map(node.steps, inputs)
    (x, x_zero), (weights, w_zero) = (as_signed(node.inputs[i], node.steps(i).zero) for i in inputs)
    scales = first.scale * second.scales
    scales = scales.astype(F32).astype(F64) if node.inputs[inputs[0]].dtype == np.uint8 else scales
    return product(x, weights, bias, (x_zero, w_zero)), scales / node.steps(-1).scale


def _quantized_layer(
    node: Node, product: Product, inputs: tuple[int, int], bias: Tensor | None
) -> Tensor:
    sums, scales = _sums(node, product, inputs, bias)
    has_narrow_bias = (
        bias.dtype != I64 if bias else node["quantizedBiasType"] == schema.TensorType.INT32
    )
    if sums.dtype != I64 or has_narrow_bias:
        return requantized(node, sums.to("i4"), scales)
    multipliers, shifts = fixed_point(scales)  # Wide sums take a multiplier of 16 bits.
    y = quantization.rounding_shift(
        sums * np.minimum((multipliers + (1 << 15)) >> 16, 0x7FFF), shifts - 16
    )
    return activated(node, quantization.saturate(y, node.dtype))


def _layer(node: Node, product: Product, inputs: tuple[int, int], bias: Tensor | None) -> Tensor:
    if node.inputs[inputs[0]].is_float:
        return _float_layer(node, product, node.inputs[inputs[0]], inputs[1], bias)
    return _quantized_layer(node, product, inputs, bias)


@spells("CONV_2D DEPTHWISE_CONV_2D CONV_3D", Takes.BOTH)
def _convolution(node: Node, x: Tensor, weights: Tensor, bias: Tensor | None = None) -> Tensor:
    if node.name == "CONV_2D" and x.is_float and not weights.is_float:
        layout = _layout(node, x.shape[1:-1], weights.shape[1:-1])
        y = dynamic_range.convolution(x, weights.known("weights"), node.steps(1).scales, layout)
        return activated(node, y + bias if bias else y)

    def product(x: Tensor, weights: Tensor, bias: Tensor | None, zeros: Any) -> Tensor:
        if node.name == "DEPTHWISE_CONV_2D":
            weights = movement.transpose(weights, (3, 1, 2, 0))
        weights = movement.move_axis(weights, -1, 0) if node.name == "CONV_3D" else weights
        layout = _layout(node, x.shape[1:-1], weights.shape[1:-1])
        return products.convolution(
            x, weights, bias, layout, x.shape[-1] // weights.shape[-1], zeros
        )

    return _layer(node, product, (0, 1), bias)


def _spread(layout: Sequence[Window], wanted: Sequence[int]) -> Product:
    """The transposed convolution of these windows, with results of the wanted size."""

    def product(x: Tensor, weights: Tensor, bias: Tensor | None, zeros: Any) -> Tensor:
        cuts = zip(layout, x.shape[1:-1], wanted, strict=True)
        fitted = [
            replace(w, after=(size - 1) * w.stride + w.span - w.before - n) for w, size, n in cuts
        ]
        return products.transposed_convolution(x, weights, bias, fitted, 1, zeros)

    return product


@spells("TRANSPOSE_CONV CONV_3D_TRANSPOSE", Takes.BOTH)
def _transposed_convolution(
    node: Node, _: Tensor, weights: Tensor, x: Tensor, bias: Tensor | None = None
) -> Tensor:
    wanted = node.numbers(0, "shape")[1:-1]
    if weights.rank == 4:
        return _layer(
            node, _spread(_layout(node, wanted, weights.shape[1:3]), wanted), (2, 1), bias
        )
    product = _spread(_layout(node, wanted, weights.shape[:3]), wanted)
    return activated(node, product(x, movement.move_axis(weights, 3, 0), bias, None))


@spells("Convolution2DTransposeBias")
def _mediapipe_transposed_convolution(
    node: Node, x: Tensor, weights: Tensor, bias: Tensor
) -> Tensor:
    """Its options are the bytes of a C struct: padding, where 1 is SAME, then the two strides."""
    padding, *strides = struct.unpack_from("<3i", bytes(node.operator.customOptions))
    layout, wanted = windows.from_lists(weights.shape[1:3], strides[::-1]), []
    for axis, (w, size) in enumerate(zip(layout, x.shape[1:3], strict=True)):
        wanted.append(size * w.stride if padding == 1 else (size - 1) * w.stride + w.taps)
        layout[axis] = w.same(wanted[-1]) if padding == 1 else w
    return _spread(layout, wanted)(x, weights, bias, None)


@spells("FULLY_CONNECTED", Takes.BOTH)
def _fully_connected(node: Node, x: Tensor, weights: Tensor, bias: Tensor | None = None) -> Tensor:
    if node["weightsFormat"]:
        raise UnsupportedError("shuffled weights are not supported")

    def product(x: Tensor, weights: Tensor, bias: Tensor | None, zeros: Any) -> Tensor:
        # As a convolution, which takes the bias into the same op.
        rows, filters = x.reshape(-1, 1, 1, weights.shape[1]), movement.unsqueeze(weights, 1, 2)
        return products.convolution(rows, filters, bias, [Window()] * 2, 1, zeros)

    if x.is_float and weights.is_float:
        y = product(widened(x), widened(weights), bias and widened(bias), None)
    elif x.is_float:
        y = dynamic_range.linear(
            x.reshape(-1, weights.shape[1]),
            weights.known("weights"),
            node.steps(1).scales,
            node["asymmetricQuantizeInputs"],
        )
        y = y + bias if bias else y
    else:
        y = _rounded_once(node, *_sums(node, product, (0, 1), bias))
    return activated(node, y).reshape(
        *(x.shape[:-1] if node["keepNumDims"] else [-1]), weights.shape[0]
    )


def _rounded_once(node: Node, sums: Tensor, scales: Array) -> Tensor:
    """LiteRT scales a fully connected layer's sums in f64, and rounds halves away from zero."""
    if sums.dtype == I64:
        return quantization.saturate(round_away(sums.to(F64) * scales).to(I64), node.dtype)
    zeros = 0, node.steps(-1).zero
    return quantization.rescale(
        sums, fixed_point(scales, above=True), node.dtype, zeros, twice=False
    )


@spells("BATCH_MATMUL", Takes.BOTH)
def _matmul(node: Node, a: Tensor, b: Tensor) -> Tensor:
    def product(a: Tensor, b: Tensor, _: Tensor | None, zeros: Any) -> Tensor:
        a, b = (
            movement.swap_last(a) if node["adjX"] else a,
            movement.swap_last(b) if node["adjY"] else b,
        )
        return products.matmul(a, b, zeros)

    if a.is_float and not b.is_float:
        steps, scale, zero = dynamic_range.to_own_range(
            a, [-2 if node["adjX"] else -1], node["asymmetricQuantizeInputs"]
        )
        return product((steps.to(F32) - zero) * scale, b.to(F32), None, None) * node.steps(1).scale
    if not node.quantization(-1):
        return product(
            a.to(node.dtype) if a.dtype == I8 else widened(a),
            b.to(node.dtype) if a.dtype == I8 else widened(b),
            None,
            None,
        )
    return _quantized_layer(node, product, (0, 1), None)


def _pool_layout(node: Node, x: Tensor) -> list[Window]:
    return _layout(node, x.shape[1:3], (node["filterHeight"], node["filterWidth"]))


@spells("AVERAGE_POOL_2D", Takes.BOTH)
def _average_pool(node: Node, x: Tensor) -> Tensor:
    if x.is_float:
        return activated(node, windows.average_pool(widened(x), _pool_layout(node, x)))
    # With uint8 moved into int8, halves below 128 would round down.
    y = windows.integer_average_pool(x.to(I16) if x.dtype == np.uint8 else x, _pool_layout(node, x))
    return activated(node, y.to(x.dtype))


add_rows(
    Takes.BOTH,
    {"MAX_POOL_2D": lambda n, x: activated(n, windows.max_pool(widened(x), _pool_layout(n, x)))},
)
add_rows(
    Takes.PLAIN,
    {
        "L2_POOL_2D": lambda n, x: activated(
            n, functions.sqrt(windows.average_pool(x * x, _pool_layout(n, x)))
        )
    },
)
