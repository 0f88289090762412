"""Writes a small TFLite network with the layers of the MLPerf Tiny ones, and runs LiteRT on it."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

INPUT_SHAPE = (12, 10, 3)
_STEP = 0.05
_RELU = {"fusedActivationFunction": schema.ActivationFunctionType.RELU}


def _record(kind, **fields):
    record = getattr(schema, f"{kind}T")()
    assert set(fields) <= set(vars(record))
    vars(record).update(fields)
    return record


class _Writer:
    def __init__(self, quantized):
        self.quantized = quantized
        self.random = np.random.default_rng(0)
        self.tensors, self.operators, self.codes = [], [], []
        self.buffers = [_record("Buffer")]

    def tensor(self, dtype, scales, zero_point=0, axis=0, **fields):
        quantization = _record(
            "QuantizationParameters",
            scale=list(scales),
            zeroPoint=[zero_point] * len(scales),
            quantizedDimension=axis,
        )
        self.tensors.append(
            _record(
                "Tensor",
                name=f"tensor{len(self.tensors)}",
                type=getattr(schema.TensorType, np.dtype(dtype).name.upper()),
                quantization=quantization if self.quantized and len(scales) else None,
                **fields,
            )
        )
        return len(self.tensors) - 1

    def activation(self, shape, step=_STEP, zero_point=-20):
        dtype = np.int8 if self.quantized else np.float32
        return self.tensor(
            dtype, [step], zero_point, shape=[1, *shape], shapeSignature=[-1, *shape]
        )

    def constant(self, values, scales=(), axis=0):
        self.buffers.append(_record("Buffer", data=np.frombuffer(values.tobytes(), np.uint8)))
        place = len(self.buffers) - 1
        return self.tensor(values.dtype, scales, 0, axis, shape=values.shape, buffer=place)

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

    def op(self, name, inputs, output, kind, **options):
        code = getattr(schema.BuiltinOperator, name)
        self.codes.append(
            _record("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127))
        )
        self.operators.append(
            _record(
                "Operator",
                opcodeIndex=len(self.codes) - 1,
                inputs=inputs,
                outputs=[output],
                builtinOptionsType=getattr(schema.BuiltinOptions, f"{kind}Options"),
                builtinOptions=_record(f"{kind}Options", **options),
            )
        )
        return output

    def save(self, path, output):
        graph = _record(
            "SubGraph", tensors=self.tensors, operators=self.operators, inputs=[0], outputs=[output]
        )
        model = _record(
            "Model", version=3, operatorCodes=self.codes, subgraphs=[graph], buffers=self.buffers
        )
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        path.write_bytes(builder.Output())
        return path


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


def write_unconvertible(path):
    w = _Writer(quantized=False)
    x = w.activation((7,))
    return w.save(path, w.op("CUMSUM", [x, w.constant(np.int32(1))], w.activation((7,)), "Cumsum"))


def run_reference(path, x):
    """The output of LiteRT's reference kernels."""
    interpreter = Interpreter(str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    port = interpreter.get_input_details()[0]["index"]
    interpreter.resize_tensor_input(port, x.shape)
    interpreter.allocate_tensors()
    interpreter.set_tensor(port, x)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
