"""Small TFLite networks with the layers of the MLPerf Tiny ones."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from support.tflite_files import File

INPUT_SHAPE = (12, 10, 3)
_STEP = 0.05
_RELU = {"fusedActivationFunction": schema.ActivationFunctionType.RELU}


class _Writer:
    def __init__(self, quantized):
        self.quantized, self.random, self.graph = (
            quantized,
            np.random.default_rng(0),
            File().graph(),
        )
        self.op = self.graph.op

    def activation(self, shape, step=_STEP, zero_point=-20):
        dtype, steps = (np.int8, (step, zero_point)) if self.quantized else (np.float32, ())
        return self.graph.tensor(dtype, [1, *shape], *steps, shapeSignature=[-1, *shape])

    def constant(self, values, scales=(), axis=0):
        return self.graph.constant(values, scales if self.quantized else (), 0, axis)

    def parameters(self, shape, axis=0, per_channel=True):
        """Weights with a scale for each output channel, and a bias."""
        channels = shape[axis]
        scales = self.random.uniform(1, 2, channels) / 100 / np.sqrt(np.prod(shape) / channels)
        scales = scales if per_channel else scales[:1]
        weights = self.random.integers(-127, 128, shape).astype(np.int8)
        bias = self.random.integers(-2000, 2000, channels).astype(np.int32)
        if not self.quantized:
            weights, bias = np.float32(weights * scales.mean()), np.float32(bias * 1e-4)
        return self.constant(weights, scales, axis), self.constant(bias, scales * _STEP)

    def save(self, path, output):
        self.graph.record.inputs = [0]
        self.graph.returns(output)
        return self.graph.file.save(path)


def write_network(path, *, quantized):
    w = _Writer(quantized)
    x = w.activation(INPUT_SHAPE)
    inputs, options = [x, *w.parameters((8, 3, 3, 3))], {"strideH": 2, "strideW": 2, **_RELU}
    x = w.op("CONV_2D", inputs, w.activation((6, 5, 8), zero_point=-128), "Conv2D", **options)
    inputs = [x, *w.parameters((1, 3, 3, 8), axis=3)]
    options = {"strideH": 1, "strideW": 1, "depthMultiplier": 1}
    y = w.op("DEPTHWISE_CONV_2D", inputs, w.activation((6, 5, 8)), "DepthwiseConv2D", **options)
    x = w.op("ADD", [x, y], w.activation((6, 5, 8), zero_point=-128), "Add", **_RELU)
    options = {"padding": schema.Padding.VALID, "filterHeight": 3, "filterWidth": 5}
    options |= {"strideH": 3, "strideW": 5}
    x = w.op("AVERAGE_POOL_2D", [x], w.activation((2, 1, 8), zero_point=-128), "Pool2D", **options)
    x = w.op(
        "RESHAPE",
        [x, w.constant(np.int32([-1, 16]))],
        w.activation((16,), zero_point=-128),
        "Reshape",
    )
    x = w.op("FULLY_CONNECTED", [x, *w.parameters((5, 16))], w.activation((5,)), "FullyConnected")
    return w.save(path, w.op("SOFTMAX", [x], w.activation((5,), 1 / 256, -128), "Softmax", beta=1))


def write_dense(path, *, per_channel):
    w = _Writer(quantized=True)
    inputs = [w.activation((16,)), *w.parameters((50, 16), per_channel=per_channel)]
    return w.save(path, w.op("FULLY_CONNECTED", inputs, w.activation((50,)), "FullyConnected"))
