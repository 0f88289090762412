"""A TFLite network as ONNX, with the same weights, so that ONNX Runtime can be timed on it.

The graph is what ONNX's own tools write: NCHW, with int8 as QuantizeLinear and DequantizeLinear
around each layer, which ONNX Runtime fuses into its integer kernels. Activations are moved to
uint8, without which it leaves many layers in floating point on x86.
"""

from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from onnx import TensorProto

from tensormorph.bench.onnx_writer import TO_NCHW, TO_NHWC, OnnxWriter, UnsupportedOpError


def _names(enum: type) -> dict[int, str]:
    return {code: name for name, code in vars(enum).items() if name.isupper()}


_OPERATORS = _names(schema.BuiltinOperator)
_ELEMENTS = _names(schema.TensorType)
_ACTIVATIONS = _names(schema.ActivationFunctionType)
_ELEMENTWISE = {"ADD": "Add", "SUB": "Sub", "MUL": "Mul", "RELU": "Relu", "LOGISTIC": "Sigmoid"}
_SIGN_BIT = np.array(0x80, np.uint8)
_POOLS = {"AVERAGE_POOL_2D": "AveragePool", "MAX_POOL_2D": "MaxPool"}


class Converter:
    def __init__(self, model: Any) -> None:
        self.model = model
        self.tensors = model.subgraphs[0].tensors
        self.onnx = OnnxWriter()
        self.values: dict[int, str] = {}
        """Each computed tensor, still quantized, and in NCHW order if it has four axes."""

    def dtype(self, index: int) -> np.dtype[Any]:
        return np.dtype(_ELEMENTS[self.tensors[index].type].lower())

    def shape(self, index: int) -> list[int]:
        return [int(extent) for extent in self.tensors[index].shape]

    def reordered(self, value: str, index: int, order: tuple[int, ...]) -> str:
        return self.onnx.transpose(value, order) if len(self.shape(index)) == 4 else value

    def with_quantization(self, kind: str, value: str, index: int) -> str:
        """Quantize or dequantize with the tensor's parameters. Per-channel ones are on axis 0."""
        parameters = self.tensors[index].quantization
        if parameters is None or parameters.scale is None or self.dtype(index).kind == "f":
            return value
        scale = np.squeeze(parameters.scale).astype(np.float32)
        zero = np.broadcast_to(np.squeeze(parameters.zeroPoint), scale.shape)
        zero = zero.astype(self.dtype(index))
        if zero.dtype == np.int8 and (kind == "QuantizeLinear" or index in self.values):
            zero = np.asarray(zero.view(np.uint8) ^ _SIGN_BIT)
        return self.onnx.node(kind, value, *map(self.onnx.constant, (scale, zero)), axis=0)

    def with_sign_flipped(self, value: str, index: int, element: int) -> str:
        """Move an int8 input to uint8, or an output back."""
        if self.dtype(index) != np.int8:
            return value
        unsigned = self.onnx.node("Cast", value, to=TensorProto.UINT8)
        flipped = self.onnx.node("BitwiseXor", unsigned, self.onnx.constant(_SIGN_BIT))
        return self.onnx.node("Cast", flipped, to=element)

    def read(self, index: int, order: tuple[int, ...] = TO_NCHW) -> str:
        """The tensor as real numbers. A constant with four axes is put in `order`."""
        value = self.values.get(index)
        if value is None:
            data = self.model.buffers[self.tensors[index].buffer].data
            array = np.frombuffer(data, self.dtype(index)).reshape(self.shape(index))
            value = self.onnx.constant(array.transpose(order) if array.ndim == 4 else array)
        return self.with_quantization("DequantizeLinear", value, index)

    @staticmethod
    def window(options: Any) -> dict[str, Any]:
        same = options.padding == schema.Padding.SAME
        return {
            "strides": [options.strideH, options.strideW],
            "auto_pad": "SAME_UPPER" if same else "VALID",
        }

    def layer(self, name: str, inputs: list[int], options: Any) -> str:
        node, x = self.onnx.node, self.read(inputs[0])
        if name in ("CONV_2D", "DEPTHWISE_CONV_2D"):
            depthwise = name == "DEPTHWISE_CONV_2D"
            weights = self.read(inputs[1], (3, 0, 1, 2) if depthwise else TO_NCHW)
            groups = self.shape(inputs[0])[3] // (1 if depthwise else self.shape(inputs[1])[3])
            return node(
                "Conv",
                *(x, weights, *map(self.read, inputs[2:])),
                group=groups,
                dilations=[options.dilationHFactor, options.dilationWFactor],
                **self.window(options),
            )
        if name in _POOLS:
            kernel = [options.filterHeight, options.filterWidth]
            if kernel == self.shape(inputs[0])[1:3] and options.padding == schema.Padding.VALID:
                return node(f"Global{_POOLS[name]}", x)
            return node(_POOLS[name], x, kernel_shape=kernel, **self.window(options))
        if name == "FULLY_CONNECTED":
            if len(self.shape(inputs[0])) != 2:
                rows = self.reshaped(inputs[0], [-1, self.shape(inputs[1])[1]])
                x = self.with_quantization("DequantizeLinear", rows, inputs[0])
            return node("Gemm", x, *map(self.read, inputs[1:]), transB=1)
        if name == "SOFTMAX" and options.beta == 1:
            return node("Softmax", x, axis=1 if len(self.shape(inputs[0])) == 4 else -1)
        if name in _ELEMENTWISE and len({len(self.shape(index)) for index in inputs}) == 1:
            return node(_ELEMENTWISE[name], x, *map(self.read, inputs[1:]))
        if name in ("QUANTIZE", "DEQUANTIZE"):
            return node("Cast", x, to=TensorProto.FLOAT)
        raise UnsupportedOpError(name)

    def activated(self, value: str, options: Any) -> str:
        name = _ACTIVATIONS[getattr(options, "fusedActivationFunction", 0)]
        if name == "RELU6":
            bounds = (self.onnx.constant(np.array(bound, np.float32)) for bound in (0, 6))
            return self.onnx.node("Clip", value, *bounds)
        if name not in ("NONE", "RELU"):
            raise UnsupportedOpError(name)
        return value if name == "NONE" else self.onnx.node("Relu", value)

    def reshaped(self, index: int, shape: list[int]) -> str:
        value = self.reordered(self.values[index], index, TO_NHWC)
        return self.onnx.node("Reshape", value, self.onnx.ints(shape))

    def convert(self) -> OnnxWriter:
        graph = self.model.subgraphs[0]
        for index in graph.inputs:
            value = self.onnx.input(self.dtype(index), self.shape(index))
            value = self.with_sign_flipped(value, index, TensorProto.UINT8)
            self.values[index] = self.reordered(value, index, TO_NCHW)
        for operator in graph.operators:
            code = self.model.operatorCodes[operator.opcodeIndex]
            name = _OPERATORS[max(code.builtinCode, code.deprecatedBuiltinCode)]
            inputs, output = [index for index in operator.inputs if index >= 0], operator.outputs[0]
            if name == "RESHAPE":
                value = self.reshaped(inputs[0], self.shape(output))
                self.values[output] = self.reordered(value, output, TO_NCHW)
            else:
                options = operator.builtinOptions
                value = self.activated(self.layer(name, inputs, options), options)
                self.values[output] = self.with_quantization("QuantizeLinear", value, output)
        for index in graph.outputs:
            value = self.reordered(self.values[index], index, TO_NHWC)
            value = self.with_sign_flipped(value, index, TensorProto.INT8)
            self.onnx.output(value, self.dtype(index), self.shape(index))
        return self.onnx


def convert(source: Path, output: Path) -> None:
    Converter(schema.ModelT.InitFromPackedBuf(source.read_bytes(), 0)).convert().save(output)
