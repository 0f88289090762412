"""Writes TOSA text, inferring each result's type.

f = Builder()
x = f.input((1, 8, 8, 3))
y = f.clamp(f.conv2d(x, weights, bias, pad=(1, 1, 1, 1)), 0, 6)
text = f.finish(y)

An operand is a Value or anything that NumPy turns into an array, which becomes a constant of the
other operand's element type. The texts of several functions, joined, are a module.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from tensormorph.graph import DTYPES, DYNAMIC, Type, Value, element_of
from tensormorph.graph.attributes import dense
from tensormorph.graph.syntax import symbol_reference

Operand = Value | ArrayLike
Ints = Sequence[int]

_COMPARISONS = ("equal", "greater", "greater_equal")
_ACCUMULATORS = {"i8": "i32", "i16": "i48", "bf16": "f32"}


def int_array(values: Ints, element: str = "i64") -> str:
    """The text of a dense array attribute."""
    return f"array<{element}: {', '.join(map(str, values))}>" if values else f"array<{element}>"


def scalar(value: float, element: str) -> str:
    """The text of a scalar attribute. Floats are spelled by their bits, so infinities work."""
    if not Type((), element).is_float:
        return f"{int(value)} : {element}"
    dtype = DTYPES[element]
    return f"0x{int(np.array(value, dtype).view(f'u{dtype.itemsize}')):X} : {element}"


def _windows(extents: Ints, kernel: Ints, pad: Ints, stride: Ints, dilation: Ints) -> list[int]:
    return [
        (extent + pad[2 * axis] + pad[2 * axis + 1] - (kernel[axis] - 1) * dilation[axis] - 1)
        // stride[axis]
        + 1
        for axis, extent in enumerate(extents)
    ]


def _replaced(shape: Ints, axis: int, extent: int) -> list[int]:
    return [*shape[:axis], extent, *shape[axis + 1 :]]


def _result_element(element: str) -> str:
    """The element type that a convolution or matmul gives."""
    return element if Type((), element).is_float else _ACCUMULATORS[element]


class Builder:
    """Builds one function."""

    def __init__(self, name: str = "main") -> None:
        self.name = name
        self.inputs: list[Value] = []
        self._lines: list[str] = []

    def input(self, shape: Ints, element: str = "f32") -> Value:
        self.inputs.append(Value(f"%arg{len(self.inputs)}", Type.tensor(shape, element)))
        return self.inputs[-1]

    def finish(self, *outputs: Value) -> str:
        """The text of the function, returning `outputs`."""
        arguments = ", ".join(f"{value.name}: {value.type}" for value in self.inputs)
        types = ", ".join(str(value.type) for value in outputs)
        returned = (
            f"  return {', '.join(value.name for value in outputs)} : {types}"
            if outputs
            else "  return"
        )
        header = f"func.func {symbol_reference(self.name)}({arguments}) -> ({types}) {{"
        return "\n".join([header, *self._lines, returned, "}\n"])

    def op(
        self,
        name: str,
        operands: Sequence[Value],
        result: Type,
        attributes: Mapping[str, str] | None = None,
    ) -> Value:
        """Any op with one result, of TOSA unless `name` has a dialect. Attributes are MLIR text."""
        value = Value(f"%{len(self._lines)}", result)
        names = ", ".join(operand.name for operand in operands)
        types = ", ".join(str(operand.type) for operand in operands)
        entries = ", ".join(f"{key} = {text}" for key, text in (attributes or {}).items())
        full_name = name if "." in name else f"tosa.{name}"
        self._lines.append(
            f'  {value.name} = "{full_name}"({names}) {{{entries}}} : ({types}) -> {result}'
        )
        return value

    # Constants

    def const(self, values: ArrayLike, element: str | None = None) -> Value:
        """A constant; `element` defaults to the array's own type, and to f32 for doubles."""
        array = np.asarray(values)
        element = element or ("f32" if array.dtype == np.float64 else element_of(array.dtype))
        result = Type.tensor(array.shape, element)
        return self.op("const", [], result, {"values": dense(array, result)})

    def splat(self, value: float, shape: Ints, element: str = "f32") -> Value:
        """A constant of any size that is written as one element."""
        result = Type.tensor(shape, element)
        literal = scalar(value, element).partition(" ")[0]
        return self.op("const", [], result, {"values": f"dense<{literal}> : {result}"})

    def const_shape(self, extents: Ints) -> Value:
        values = (
            f"dense<{[int(extent) for extent in extents] or ''}> : tensor<{len(extents)}xindex>"
        )
        return self.op(
            "const_shape", [], Type.parse(f"!tosa.shape<{len(extents)}>"), {"values": values}
        )

    def _value(self, operand: Operand, element: str, rank: int = 0) -> Value:
        if isinstance(operand, Value):
            return operand
        return self.const(np.array(operand, ndmin=rank), element)

    # Elementwise ops

    def unary(self, name: str, x: Value) -> Value:
        """abs, exp, negate, reciprocal, rsqrt, sigmoid, tanh and the like."""
        zero_points = [self.const([0], x.type.element)] * 2 if name == "negate" else []
        return self.op(name, [x, *zero_points], x.type)

    def binary(self, name: str, a: Operand, b: Operand, shift: int = 0) -> Value:
        """add, mul, pow, minimum, greater and the like. A constant gets leading unit axes."""
        like = next(operand.type for operand in (a, b) if isinstance(operand, Value))
        operands = [self._value(operand, like.element, len(like.shape)) for operand in (a, b)]
        shape = [
            q if p == 1 else p
            for p, q in zip(operands[0].type.shape, operands[1].type.shape, strict=True)
        ]
        element = "i1" if name in _COMPARISONS else like.element
        if name == "mul":
            operands.append(self.const([shift], "i8"))
            element = element if like.is_float else "i32"
        return self.op(name, operands, Type.tensor(shape, element))

    def add(self, a: Operand, b: Operand) -> Value:
        return self.binary("add", a, b)

    def sub(self, a: Operand, b: Operand) -> Value:
        return self.binary("sub", a, b)

    def mul(self, a: Operand, b: Operand, shift: int = 0) -> Value:
        return self.binary("mul", a, b, shift)

    def select(self, condition: Value, a: Value, b: Value) -> Value:
        shape = np.broadcast_shapes(condition.type.shape, a.type.shape, b.type.shape)
        return self.op("select", [condition, a, b], Type.tensor(shape, a.type.element))

    def clamp(self, x: Value, low: float, high: float, nan_mode: str = "PROPAGATE") -> Value:
        bounds = {"min_val": scalar(low, x.type.element), "max_val": scalar(high, x.type.element)}
        return self.op("clamp", [x], x.type, {**bounds, "nan_mode": f"#tosa.nan_mode<{nan_mode}>"})

    def cast(self, x: Value, element: str) -> Value:
        return self.op("cast", [x], Type.tensor(x.type.shape, element))

    # Data movement and reductions

    def transpose(self, x: Value, perms: Ints) -> Value:
        result = Type.tensor([x.type.shape[axis] for axis in perms], x.type.element)
        return self.op("transpose", [x], result, {"perms": int_array(perms, "i32")})

    def reshape(self, x: Value, shape: Ints) -> Value:
        return self.op("reshape", [x, self.const_shape(shape)], Type.tensor(shape, x.type.element))

    def slice(self, x: Value, start: Ints, size: Ints) -> Value:
        operands = [x, self.const_shape(start), self.const_shape(size)]
        return self.op("slice", operands, Type.tensor(size, x.type.element))

    def pad(self, x: Value, amounts: Ints, value: float = 0) -> Value:
        """`amounts` lists what goes before and after each axis in turn."""
        shape = [
            extent if extent == DYNAMIC else extent + amounts[2 * axis] + amounts[2 * axis + 1]
            for axis, extent in enumerate(x.type.shape)
        ]
        operands = [x, self.const_shape(amounts), self.const([value], x.type.element)]
        return self.op("pad", operands, Type.tensor(shape, x.type.element))

    def concat(self, parts: Sequence[Value], axis: int) -> Value:
        shape = _replaced(parts[0].type.shape, axis, sum(part.type.shape[axis] for part in parts))
        return self.op(
            "concat", parts, Type.tensor(shape, parts[0].type.element), {"axis": f"{axis} : i32"}
        )

    def reduce(self, kind: str, x: Value, axis: int) -> Value:
        """`kind` is sum, product, min, max, all or any."""
        result = Type.tensor(_replaced(x.type.shape, axis, 1), x.type.element)
        return self.op(f"reduce_{kind}", [x], result, {"axis": f"{axis} : i32"})

    # Convolutions, pools and matmul

    def conv2d(
        self,
        x: Value,
        weights: Operand,
        bias: Operand = (0,),
        *,
        pad: Ints = (0, 0, 0, 0),
        stride: Ints = (1, 1),
        dilation: Ints = (1, 1),
    ) -> Value:
        """NHWC input, [OC, KH, KW, IC] weights."""
        return self.convolution(
            "conv2d", x, weights, bias, pad=pad, stride=stride, dilation=dilation
        )

    def depthwise_conv2d(
        self,
        x: Value,
        weights: Operand,
        bias: Operand = (0,),
        *,
        pad: Ints = (0, 0, 0, 0),
        stride: Ints = (1, 1),
        dilation: Ints = (1, 1),
    ) -> Value:
        """NHWC input, [KH, KW, C, M] weights."""
        return self.convolution(
            "depthwise_conv2d", x, weights, bias, pad=pad, stride=stride, dilation=dilation
        )

    def convolution(
        self,
        name: str,
        x: Value,
        weights: Operand,
        bias: Operand,
        *,
        pad: Ints,
        stride: Ints,
        dilation: Ints = (1, 1),
        zero_points: tuple[int, int] = (0, 0),
    ) -> Value:
        """conv2d, conv3d, depthwise_conv2d or transpose_conv2d, for which `pad` is out_pad."""
        element = _result_element(x.type.element)
        filters = self._value(weights, x.type.element)
        layout, (batch, *extents, _) = filters.type.shape, x.type.shape
        depthwise = name == "depthwise_conv2d"
        kernel, channels = (
            (layout[:2], layout[2] * layout[3]) if depthwise else (layout[1:-1], layout[0])
        )
        attributes = {
            "stride": int_array(stride),
            "acc_type": _ACCUMULATORS.get(x.type.element, element),
        }
        if name == "transpose_conv2d":
            attributes["out_pad"] = int_array(pad)
            extents = [
                (extents[i] - 1) * stride[i] + pad[2 * i] + pad[2 * i + 1] + kernel[i]
                for i in range(2)
            ]
        else:
            attributes |= {"pad": int_array(pad), "dilation": int_array(dilation)}
            extents = _windows(extents, kernel, pad, stride, dilation)
        operands = [
            x,
            filters,
            self._value(bias, element),
            *self._zero_points(x, filters, zero_points),
        ]
        return self.op(
            name, operands, Type.tensor([batch, *extents, channels], element), attributes
        )

    def max_pool2d(self, x: Value, kernel: Ints, stride: Ints, pad: Ints = (0, 0, 0, 0)) -> Value:
        return self.op("max_pool2d", [x], *self._pool(x, kernel, stride, pad))

    def avg_pool2d(self, x: Value, kernel: Ints, stride: Ints, pad: Ints = (0, 0, 0, 0)) -> Value:
        result, attributes = self._pool(x, kernel, stride, pad)
        attributes["acc_type"] = "f32" if x.type.is_float else "i32"
        return self.op("avg_pool2d", [x, *self._zero_points(x, x, (0, 0))], result, attributes)

    def matmul(self, a: Value, b: Operand, zero_points: tuple[int, int] = (0, 0)) -> Value:
        """[N, H, C] times [N, C, W]."""
        right = self._value(b, a.type.element, 3)
        result = Type.tensor(
            [*a.type.shape[:2], right.type.shape[2]], _result_element(a.type.element)
        )
        return self.op("matmul", [a, right, *self._zero_points(a, right, zero_points)], result)

    def _zero_points(self, a: Value, b: Value, values: tuple[int, int]) -> list[Value]:
        return [self.const([values[0]], a.type.element), self.const([values[1]], b.type.element)]

    @staticmethod
    def _pool(x: Value, kernel: Ints, stride: Ints, pad: Ints) -> tuple[Type, dict[str, str]]:
        batch, *extents, channels = x.type.shape
        result = Type.tensor(
            [batch, *_windows(extents, kernel, pad, stride, (1, 1)), channels], x.type.element
        )
        return result, {
            "kernel": int_array(kernel),
            "stride": int_array(stride),
            "pad": int_array(pad),
        }
