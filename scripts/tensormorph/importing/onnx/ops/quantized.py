"""Quantization, and the integer ops of ONNX and of ONNX Runtime's quantizer."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tensormorph.importing.onnx.ops import layers
from tensormorph.importing.onnx.ops.pointwise import converted
from tensormorph.importing.onnx.table import Node, dtype_of, spells
from tensormorph.importing.spellings import (
    arithmetic,
    functions,
    movement,
    products,
    quantization,
    reductions,
)
from tensormorph.importing.spellings.arithmetic import round_even
from tensormorph.importing.spellings.movement import along, swap_last
from tensormorph.importing.spellings.program import is_packed
from tensormorph.importing.spellings.quantization import as_signed, dequantize, unpacked
from tensormorph.importing.spellings.tensor import (
    F32,
    I8,
    I32,
    DType,
    Tensor,
    constant,
    is_float,
    ordered,
    select,
    widened,
)

U8 = np.dtype(np.uint8)


def _spread(node: Node, parameter: Tensor, x: Tensor) -> Tensor:
    """A scale or zero point for the tensor, for an axis, or for blocks along one."""
    parameter = unpacked(parameter) if is_packed(parameter.dtype) else parameter
    axis = node.attributes.get("axis", 1)
    if node["block_size"]:
        return movement.narrow(
            movement.repeat(parameter, axis, node["block_size"]), axis, 0, x.shape[axis]
        )
    return parameter.reshape() if parameter.size == 1 else along(parameter, axis, x.rank)


def _quantized(x: Tensor, scale: Tensor, zero: Tensor | None, dtype: DType = U8) -> Tensor:
    return quantization.quantize(
        x, lambda x: round_even(x / scale), zero or 0, zero.dtype if zero else dtype
    )


@spells("QuantizeLinear com.microsoft.QuantizeLinear", widens=False)
def _quantize(node: Node, x: Tensor, scale: Tensor, zero: Tensor | None = None) -> Tensor:
    dtype = zero.dtype if zero else dtype_of(node["output_dtype"]) if node["output_dtype"] else U8
    scale, zero = _spread(node, scale, x), zero and _spread(node, zero, x)
    precision = dtype_of(node["precision"]) if node["precision"] else scale.dtype

    def divided(x: Tensor) -> Tensor:
        return widened((widened(x.to(precision)) / widened(scale.to(precision))).to(precision))

    if is_float(dtype):
        return converted(node, divided(x) + zero.to(F32) if zero else divided(x), dtype)
    bounds = quantization.packed_range(dtype) if is_packed(dtype) else ()
    y = quantization.quantize(
        x, lambda x: round_even(divided(x)), zero or 0, I8 if bounds else dtype, *bounds
    )
    return converted(node, y, dtype)


@spells("DequantizeLinear com.microsoft.DequantizeLinear", widens=False)
def _dequantize(node: Node, x: Tensor, scale: Tensor, zero: Tensor | None = None) -> Tensor:
    x, scale = unpacked(x) if is_packed(x.dtype) else x, _spread(node, scale, x)
    dtype = dtype_of(node["output_dtype"]) if node["output_dtype"] else scale.dtype
    zero = _spread(node, zero, x) if zero else constant(0, x.dtype)
    y = (x - zero) * scale.to(F32) if x.is_float else dequantize(x, scale.to(F32), zero)
    return y.to(dtype)


@spells("DynamicQuantizeLinear")
def _quantize_to_range(_: Node, x: Tensor) -> tuple[Tensor, ...]:
    low = arithmetic.minimum(reductions.reduce("min", x, range(x.rank), False), 0)
    high = arithmetic.maximum(reductions.reduce("max", x, range(x.rank), False), 0)
    scale = select(high.equals(low), 1, (high - low) / 255)
    zero = round_even(arithmetic.clamp(0 - low / scale, 0, 255)).to(U8)
    return _quantized(x, scale, zero), scale, zero


def _single(zero: Tensor | None) -> int | None:
    """The zero point, if it is known and the same throughout."""
    values = {0} if zero is None else () if zero.value is None else set(zero.value.flat)
    return int(*values) if len(values) == 1 else None


def _centred(x: Tensor, zero: Tensor | None, axis: int) -> Tensor:
    if zero is None:
        return x.to(I32)
    return x.to(I32) - (along(zero, axis, x.rank) if zero.rank < 2 else zero).to(I32)


@spells("MatMulInteger")
def _integer_matmul(
    _: Node, a: Tensor, b: Tensor, a_zero: Tensor | None = None, b_zero: Tensor | None = None
) -> Tensor:
    first, second = _single(a_zero), _single(b_zero)
    if second is None or (first is None and (b.value is None or b.rank != 2 or a.rank < 2)):
        return products.matmul(
            _centred(a, a_zero, -2 if a.rank > 1 else 0), _centred(b, b_zero, -1)
        )
    (signed_a, offset), (signed_b, zero) = as_signed(a, first or 0), as_signed(b, second)
    if first is not None:
        return products.matmul(signed_a, signed_b, (offset, zero))
    # The kernels want a constant zero point, so a computed one comes off afterwards.
    assert a_zero is not None
    sums = (b.known("weights").astype(I32) - second).sum(0)
    return (
        products.matmul(signed_a, signed_b, (0, zero))
        - (along(a_zero.to(I32), -2, a.rank) + offset) * sums
    )


@spells("ConvInteger")
def _integer_convolution(
    node: Node,
    x: Tensor,
    weights: Tensor,
    x_zero: Tensor | None = None,
    w_zero: Tensor | None = None,
    bias: Tensor | None = None,
) -> Tensor:
    first, second = _single(x_zero), _single(w_zero)
    if (
        x_zero
        and x_zero.size == 1
        and first is None
        and second is not None
        and weights.value is not None
    ):
        (weights, second), zero = as_signed(weights, second), ordered(x_zero.reshape())
        sums = products.convolution_about(
            movement.channels_last(ordered(x)),
            zero,
            np.moveaxis(weights.known("weights"), 1, -1),
            second,
            layers.windows_of(node, x, weights.shape[2:]),
            node["group"] or 1,
        )
        return movement.channels_first(sums + bias if bias else sums)
    if first is None or second is None:
        return layers.convolution(node, _centred(x, x_zero, 1), _centred(weights, w_zero, 0), bias)
    (x, first), (weights, second) = as_signed(x, first), as_signed(weights, second)
    return layers.convolution(node, x, weights, bias, (first, second))


def _requantized(sums: Tensor, factor: Tensor, zero: Tensor) -> Tensor:
    return quantization.quantize(sums, lambda x: round_even(x.to(F32) * factor), zero, zero.dtype)


@spells("QLinearMatMul")
def _linear_matmul(node: Node, *inputs: Tensor) -> Tensor:
    a, a_scale, a_zero, b, b_scale, b_zero, scale, zero = inputs
    a_scale = along(a_scale, -2, a.rank) if a_scale.rank == 1 and a.rank > 1 else a_scale
    return _requantized(
        _integer_matmul(node, a, b, a_zero, b_zero), a_scale * b_scale / scale, zero
    )


@spells("QLinearConv")
def _linear_convolution(node: Node, *inputs: Tensor) -> Tensor:
    x, x_scale, x_zero, weights, w_scale, w_zero, scale, zero = inputs[:8]
    sums = _integer_convolution(node, x, weights, x_zero, w_zero, node.input(8))
    return _requantized(sums, along(x_scale * w_scale / scale, 1, x.rank), zero)


@spells("com.microsoft.QGemm")
def _linear_gemm(node: Node, *inputs: Any) -> Tensor:
    a, a_scale, a_zero, b, b_scale, b_zero, bias, scale, zero = map(node.input, range(9))
    if node["transB"]:
        b = swap_last(b) if b.value is None else constant(b.value.T)
    sums = _integer_matmul(node, swap_last(a) if node["transA"] else a, b, a_zero, b_zero)
    sums, factor = (
        sums + bias if bias else sums,
        a_scale * b_scale * node.attributes.get("alpha", 1),
    )
    return _requantized(sums, factor / scale, zero) if scale else sums.to(F32) * factor


def _real_operands(inputs: Sequence[Any]) -> list[Tensor]:
    """From triples of a tensor, its scale and its zero point."""
    return [
        dequantize(x, scale, zero or 0) for x, scale, zero in zip(*[iter(inputs)] * 3, strict=True)
    ]


def _between_floats(name: str, arity: int, function: Callable[..., Tensor]) -> None:
    @spells(f"com.microsoft.QLinear{name}")
    def spell(node: Node, first: Tensor, *_: Any) -> Tensor:
        y = function(node, *_real_operands([node.input(i) for i in range(3 * arity)]))
        return _quantized(y, node.input(3 * arity), node.input(3 * arity + 1), first.dtype)


def _pooled(node: Node, x: Tensor) -> Tensor:
    x = movement.channels_first(x) if node["channels_last"] else x
    y = (
        layers.average_pool(node, x)
        if node["kernel_shape"]
        else reductions.mean(x, range(2, x.rank))
    )
    return movement.channels_last(y) if node["channels_last"] else y


_between_floats("Add", 2, lambda _, a, b: a + b)
_between_floats("Mul", 2, lambda _, a, b: a * b)
_between_floats("Sigmoid", 1, lambda _, x: functions.sigmoid(x))
_between_floats(
    "LeakyRelu", 1, lambda n, x: functions.leaky_relu(x, n.attributes.get("alpha", 0.01))
)
_between_floats("Softmax", 1, lambda n, x: reductions.softmax(x, n.attributes.get("axis", -1)))
_between_floats("AveragePool", 1, _pooled)
_between_floats("GlobalAveragePool", 1, _pooled)


@spells("com.microsoft.QLinearConcat")
def _linear_concat(node: Node, scale: Tensor, zero: Tensor, *parts: Tensor) -> Tensor:
    return _quantized(movement.concat(_real_operands(parts), node["axis"]), scale, zero)
