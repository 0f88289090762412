"""Stacks of fully connected layers, of any size, in each format that TensorMorph reads."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tensormorph.graph import Array

_ALIGNMENT = 64


@dataclass(frozen=True)
class Stack:
    """`steps` times x = tanh(x W') * gain, going round the `layers` distinct weights."""

    width: int
    layers: int
    steps: int

    @property
    def layer_bytes(self) -> int:
        return 4 * self.width**2

    def weights(self) -> Iterator[Array]:
        random = np.random.default_rng(0)
        for _ in range(self.layers):
            values = random.random((self.width, self.width), np.float32)
            values -= 0.5
            values *= math.sqrt(12 / self.width)
            yield values

    def gain(self, step: int) -> float:
        """Each step has its own, which tempts the rewrites to scale a copy of the weights."""
        return 1 + 0.1 / (step + 1)

    def example(self) -> Array:
        return np.random.default_rng(1).standard_normal((1, self.width), np.float32)


def torch_module(stack: Stack) -> Any:
    import torch

    def forward(self: Any, x: Any) -> Any:
        for step in range(stack.steps):
            weights = self.weights[step % stack.layers]
            x = torch.nn.functional.linear(x, weights).tanh() * stack.gain(step)
        return x

    module = type("Stack", (torch.nn.Module,), {"forward": forward})()
    module.weights = torch.nn.ParameterList(map(torch.from_numpy, stack.weights()))
    return module.eval()


def write_program(stack: Stack, path: Path) -> None:
    import torch

    example = torch.from_numpy(stack.example())
    torch.export.save(torch.export.export(torch_module(stack), (example,)), path)


def write_onnx(stack: Stack, path: Path, *, external: bool) -> None:
    import onnx

    helper, real = onnx.helper, onnx.TensorProto.FLOAT
    ends = [
        helper.make_tensor_value_info(f"x{n}", real, (1, stack.width)) for n in (0, stack.steps)
    ]
    model = helper.make_model(
        helper.make_graph([], "stack", ends[:1], ends[1:]),
        opset_imports=[helper.make_opsetid("", 17)],
        ir_version=8,
    )
    for n in range(stack.steps):
        gain = onnx.numpy_helper.from_array(np.array(stack.gain(n), np.float32), f"gain{n}")
        model.graph.initializer.append(gain)
        model.graph.node.extend(
            [
                helper.make_node("Gemm", [f"x{n}", f"w{n % stack.layers}"], [f"y{n}"], transB=1),
                helper.make_node("Tanh", [f"y{n}"], [f"z{n}"]),
                helper.make_node("Mul", [f"z{n}", gain.name], [f"x{n + 1}"]),
            ]
        )
    data = path.with_suffix(".data")
    data.unlink(missing_ok=True)
    for n, values in enumerate(stack.weights()):
        tensor = model.graph.initializer.add(name=f"w{n}", data_type=real, dims=values.shape)
        if not external:
            tensor.raw_data = values.tobytes()
            continue
        tensor.data_location = onnx.TensorProto.EXTERNAL
        place = {"location": data.name, "offset": n * values.nbytes, "length": values.nbytes}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        with data.open("ab") as file:
            file.write(values.data)
    path.write_bytes(model.SerializeToString())


def write_tflite(stack: Stack, path: Path) -> None:
    """With the weights behind the flatbuffer, as the converter writes a large model."""
    from ai_edge_litert import schema_py_generated as schema

    from tensormorph.importing.tflite.flatbuffer import serialized

    graph, kinds = schema.SubGraphT(tensors=[], operators=[]), schema.BuiltinOperator
    codes = [kinds.FULLY_CONNECTED, kinds.TANH, kinds.MUL]
    model = schema.ModelT(version=3, subgraphs=[graph], buffers=[schema.BufferT()])
    model.operatorCodes = [
        schema.OperatorCodeT(builtinCode=code, deprecatedBuiltinCode=code) for code in codes
    ]

    def tensor(shape: list[int], buffer: Any = None) -> int:
        model.buffers += [buffer] if buffer else []
        graph.tensors.append(
            schema.TensorT(shape=shape, buffer=len(model.buffers) - 1 if buffer else 0)
        )
        return len(graph.tensors) - 1

    def op(code: int, *inputs: int) -> int:
        result = tensor([1, stack.width])
        graph.operators.append(schema.OperatorT(codes.index(code), list(inputs), [result]))
        return result

    stored = [schema.BufferT(offset=2, size=stack.layer_bytes) for _ in range(stack.layers)]
    weights = [tensor([stack.width] * 2, buffer) for buffer in stored]
    graph.inputs = [x := tensor([1, stack.width])]
    for step in range(stack.steps):
        gain = schema.BufferT(data=np.array([stack.gain(step)], np.float32).view(np.uint8))
        x = op(kinds.TANH, op(kinds.FULLY_CONNECTED, x, weights[step % stack.layers], -1))
        x = op(kinds.MUL, x, tensor([1], gain))
    graph.outputs = [x]
    start = -(-len(serialized(model)) // _ALIGNMENT) * _ALIGNMENT
    for index, buffer in enumerate(stored):
        buffer.offset = start + index * stack.layer_bytes
    with path.open("wb") as file:
        file.write(serialized(model).ljust(start, b"\0"))
        file.writelines(values.data for values in stack.weights())
