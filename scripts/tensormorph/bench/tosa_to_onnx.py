"""A floating-point TOSA graph as ONNX, for models that come with no other form.

Convolutions and pools are wrapped in transposes, which ONNX Runtime's optimizer cancels, leaving
the NCHW graph that an exporter would have written.
"""

from pathlib import Path
from typing import Any

import numpy as np
from onnx import helper

from tensormorph.bench.onnx_writer import TO_NCHW, TO_NHWC, OnnxWriter, UnsupportedOpError
from tensormorph.graph import Array, Function, Op, Value

_SAME_OPERANDS = {
    **{name: name.title() for name in ("abs", "add", "ceil", "erf", "exp", "floor", "identity")},
    **{name: name.title() for name in ("log", "pow", "reciprocal", "sigmoid", "sub", "tanh")},
    "equal": "Equal",
    "greater": "Greater",
    "greater_equal": "GreaterOrEqual",
    "maximum": "Max",
    "minimum": "Min",
    "select": "Where",
}
_REDUCTIONS = {"reduce_max": "ReduceMax", "reduce_min": "ReduceMin", "reduce_sum": "ReduceSum"}
_FILTER_ORDERS = {"conv2d": TO_NCHW, "depthwise_conv2d": (2, 3, 0, 1)}


def _constant(value: Value) -> Array:
    if value.producer is None or not value.producer.is_constant:
        raise UnsupportedOpError("weights or shapes that are computed")
    return value.producer.constant()


def _window(op: Op) -> dict[str, Any]:
    top, bottom, left, right = op.attribute("pad")
    return {"pads": [top, left, bottom, right], "strides": op.attribute("stride")}


def _prelu_slope(select: Op) -> Value | None:
    """`a` if the op is select(x >= 0, x, x * a)."""
    test, x, product = select.operands[0].producer, select.operands[1], select.operands[2].producer
    if not (test and product and (test.name, product.name) == ("tosa.greater_equal", "tosa.mul")):
        return None
    bound = test.operands[1].producer
    is_zero = bound and bound.is_constant and not bound.constant().any()
    return product.operands[1] if is_zero and test.operands[0] is x is product.operands[0] else None


class Converter:
    def __init__(self, function: Function) -> None:
        self.onnx = OnnxWriter()
        self.names = {
            value: self.onnx.input(value.type.dtype, value.type.shape)
            for value in function.body.arguments
        }
        *ops, end = function.body.ops
        # ONNX Runtime runs even the nodes that nothing uses, such as the parts of a PReLU.
        needed = set(end.operands)
        for op in reversed(ops):
            if needed.intersection(op.results):
                slope = _prelu_slope(op) if op.name == "tosa.select" else None
                needed.update([op.operands[1], slope] if slope else op.operands)
        for op in ops:
            if not op.is_constant and needed.intersection(op.results):
                self.names[op.results[0]] = self.convert(op)
        for value in end.operands:
            self.onnx.output(self.read(value), value.type.dtype, value.type.shape)

    def read(self, value: Value) -> str:
        if value not in self.names:
            self.names[value] = self.onnx.constant(_constant(value))
        return self.names[value]

    def spatial(self, kind: str, op: Op, *operands: str, **attributes: Any) -> str:
        x = self.onnx.transpose(self.read(op.operands[0]), TO_NCHW)
        y = self.onnx.node(kind, x, *operands, **_window(op), **attributes)
        return self.onnx.transpose(y, TO_NHWC)

    def convolution(self, name: str, op: Op) -> str:
        channels = op.results[0].type.shape[3]
        filters = _constant(op.operands[1]).transpose(_FILTER_ORDERS[name])
        filters = filters.reshape(channels, -1, *filters.shape[2:])
        bias = np.broadcast_to(_constant(op.operands[2]), channels)
        return self.spatial(
            "Conv",
            op,
            *map(self.onnx.constant, (filters, bias)),
            group=op.operands[0].type.shape[3] // filters.shape[1],
            dilations=op.attribute("dilation"),
        )

    def clamp(self, op: Op) -> str:
        x, dtype = self.read(op.operands[0]), op.results[0].type.dtype
        low, high = (np.array(op.attribute(name), dtype) for name in ("min_val", "max_val"))
        if low == 0 and high >= np.finfo(dtype).max:
            return self.onnx.node("Relu", x)
        return self.onnx.node("Clip", x, self.onnx.constant(low), self.onnx.constant(high))

    def resize(self, op: Op) -> str:
        """Bilinear, with pixel centres at halves or at whole numbers."""
        scale, offsets = _constant(op.operands[1]).reshape(2, 2), _constant(op.operands[2])
        factors = scale[:, 0] / scale[:, 1]
        sizes = factors * op.operands[0].type.shape[1:3]
        is_centred = np.array_equal(2 * offsets, scale[:, 1] - scale[:, 0])
        is_whole = np.array_equal(sizes, op.results[0].type.shape[1:3])
        if op.attribute("mode") != "BILINEAR" or not is_whole or (offsets.any() and not is_centred):
            raise UnsupportedOpError("this tosa.resize")
        resized = self.onnx.node(
            "Resize",
            self.onnx.transpose(self.read(op.operands[0]), TO_NCHW),
            "",
            self.onnx.constant(np.array([1, 1, *factors], np.float32)),
            mode="linear",
            coordinate_transformation_mode="half_pixel" if is_centred else "asymmetric",
        )
        return self.onnx.transpose(resized, TO_NHWC)

    def convert(self, op: Op) -> str:
        name, operands = op.name.removeprefix("tosa."), op.operands
        if not (operands and op.results[0].type.element in ("f32", "i1")):
            raise UnsupportedOpError(f"{op.name} on {op.results[0].type.element}")
        node, ints, result = self.onnx.node, self.onnx.ints, op.results[0].type
        x = self.read(operands[1 if name == "select" else 0])
        match name:
            case "select" if slope := _prelu_slope(op):
                return node("PRelu", x, self.read(slope))
            case _ if name in _SAME_OPERANDS:
                return node(_SAME_OPERANDS[name], *map(self.read, operands))
            case _ if name in _REDUCTIONS:
                return node(_REDUCTIONS[name], x, ints([op.attribute("axis")]))
            case "conv2d" | "depthwise_conv2d":
                return self.convolution(name, op)
            case "max_pool2d" | "avg_pool2d":
                kind = "MaxPool" if name == "max_pool2d" else "AveragePool"
                return self.spatial(kind, op, kernel_shape=op.attribute("kernel"))
            case "mul" | "matmul":
                return node("Mul" if name == "mul" else "MatMul", x, self.read(operands[1]))
            case "clamp":
                return self.clamp(op)
            case "resize":
                return self.resize(op)
            case "negate":
                return node("Neg", x)
            case "rsqrt":
                return node("Reciprocal", node("Sqrt", x))
            case "cast":
                return node("Cast", x, to=helper.np_dtype_to_tensor_dtype(result.dtype))
            case "transpose":
                return self.onnx.transpose(x, op.attribute("perms"))
            case "reshape":
                return node("Reshape", x, ints(result.shape))
            case "concat":
                return node("Concat", *map(self.read, operands), axis=op.attribute("axis"))
            case "tile":
                return node("Tile", x, ints(_constant(operands[1])))
            case "slice":
                start = _constant(operands[1])
                return node("Slice", x, ints(start), ints(start + result.shape))
            case "pad":
                amounts = _constant(operands[1]).reshape(-1, 2).T.ravel()
                fill = self.onnx.constant(_constant(operands[2]).reshape(()))
                return node("Pad", x, ints(amounts), fill)
        raise UnsupportedOpError(op.name)


def convert(function: Function, output: Path) -> None:
    Converter(function).onnx.save(output)
