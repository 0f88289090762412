"""Writes a chain of layers, each `x = tanh(x + scale * f(x))`, in one of the four formats.

usage: .venv/bin/python benchmarks/deep_models.py FORMAT KIND DEPTH FOLDER

A second output is `(x + z) * 0`, for the x half way down. FOLDER/nan.npz holds inputs whose z is
NaN, on which `--fp-mode finite` makes that output differ.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tensormorph.graph import Array
from tensormorph.graph.builder import Builder

# The shapes of x, channels last, and of a layer's weights.
KINDS = {
    "conv": ((1, 16, 16, 16), (16, 3, 3, 16)),
    "matmul": ((1, 16, 64), (64, 64)),
    "elementwise": ((1, 16, 64), (1, 16, 64)),
}
SCALE = np.float32(0.25)


class Layer(NamedTuple):
    weights: Array
    bias: Array


def layers_of(kind: str, depth: int) -> list[Layer]:
    (*_, channels), shape = KINDS[kind]
    random, deviation = np.random.default_rng(0), 0.5 / np.prod(shape[1:]) ** 0.5
    return [
        Layer(
            random.normal(0, deviation, shape).astype("f4"),
            random.normal(0, 1, channels).astype("f4"),
        )
        for _ in range(depth)
    ]


def write_tosa(kind: str, layers: Sequence[Layer], shape: Sequence[int], path: Path) -> None:
    f = Builder()
    x, z = f.input(shape), f.input(shape)
    for index, (weights, bias) in enumerate(layers):
        if index == len(layers) // 2:
            zero = f.mul(f.add(x, z), 0)
        if kind == "conv":
            y = f.conv2d(x, weights, bias, pad=(1, 1, 1, 1))
        else:
            y = f.add(f.matmul(x, weights) if kind == "matmul" else f.mul(x, weights), bias)
        x = f.unary("tanh", f.add(x, f.mul(y, SCALE)))
    path.write_text(f.finish(x, zero))


def write_pytorch(kind: str, layers: Sequence[Layer], shape: Sequence[int], path: Path) -> None:
    import torch

    class Chain(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            weights = [w.transpose(0, 3, 1, 2).copy() if kind == "conv" else w for w, _ in layers]
            self.weights = torch.nn.ParameterList(map(torch.from_numpy, weights))
            self.biases = torch.nn.ParameterList(torch.from_numpy(b) for _, b in layers)

        def forward(self, x: Any, z: Any) -> Any:
            for index, (weights, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
                if index == len(layers) // 2:
                    zero = (x + z) * 0
                if kind == "conv":
                    y = torch.conv2d(x, weights, bias, padding=1)
                else:
                    y = (x @ weights if kind == "matmul" else x * weights) + bias
                x = torch.tanh(x + y * float(SCALE))
            return x, zero

    examples = torch.randn(shape), torch.randn(shape)
    torch.export.save(torch.export.export(Chain().eval(), examples), path)


def write_onnx(kind: str, layers: Sequence[Layer], shape: Sequence[int], path: Path) -> None:
    import onnx

    lines, constants = [], {"scale": SCALE, "nought": np.float32(0)}
    for n, (weights, bias) in enumerate(layers):
        if n == len(layers) // 2:
            lines.append(f"sum = Add(x{n}, z) zero = Mul(sum, nought)")
        if kind == "conv":
            weights = weights.transpose(0, 3, 1, 2)  # noqa: PLW2901
            lines.append(f"y{n} = Conv<pads = [1, 1, 1, 1]>(x{n}, w{n}, b{n})")
        else:
            product = "MatMul" if kind == "matmul" else "Mul"
            lines.append(f"p{n} = {product}(x{n}, w{n}) y{n} = Add(p{n}, b{n})")
        lines.append(f"s{n} = Mul(y{n}, scale) r{n} = Add(x{n}, s{n}) x{n + 1} = Tanh(r{n})")
        constants |= {f"w{n}": weights, f"b{n}": bias}
    tensor = f"float{list(shape)}"
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["": 17]> '
        f"chain ({tensor} x0, {tensor} z) => ({tensor} x{len(layers)}, {tensor} zero) "
        f"{{ {' '.join(lines)} }}"
    )
    model.graph.initializer.extend(onnx.numpy_helper.from_array(x, n) for n, x in constants.items())
    onnx.save(model, path)


def write_tflite(kind: str, layers: Sequence[Layer], shape: Sequence[int], path: Path) -> None:
    sys.path.append(str(Path(__file__).parents[1] / "test"))
    from support.tflite_files import File

    file = File()
    g = file.graph()

    def op(name: str, inputs: list[int], table: str | None = None, **options: Any) -> Any:
        return g.op(name, inputs, g.tensor("f4", shape), table, **options)

    x, z, scale = g.input("f4", shape), g.input("f4", shape), g.constant(SCALE)
    for index, layer in enumerate(layers):
        if index == len(layers) // 2:
            zero = op("MUL", [op("ADD", [x, z]), g.constant(np.float32(0))])
        weights, bias = map(g.constant, layer)
        if kind == "conv":
            y = op("CONV_2D", [x, weights, bias], "Conv2D", strideH=1, strideW=1)
        elif kind == "matmul":
            y = op("FULLY_CONNECTED", [x, weights, bias], "FullyConnected", keepNumDims=True)
        else:
            y = op("ADD", [op("MUL", [x, weights]), bias])
        x = op("TANH", [op("ADD", [x, op("MUL", [y, scale])])])
    g.returns(x, zero)
    file.save(path)


FORMATS = {"mlir": write_tosa, "pt2": write_pytorch, "onnx": write_onnx, "tflite": write_tflite}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("format", choices=FORMATS)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("depth", type=int)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    shape, layers = KINDS[options.kind][0], layers_of(options.kind, options.depth)
    options.folder.mkdir(parents=True, exist_ok=True)
    FORMATS[options.format](options.kind, layers, shape, options.folder / f"model.{options.format}")
    x = np.random.default_rng(1).normal(size=shape)
    np.savez(options.folder / "nan.npz", x, np.full(shape, np.nan))


if __name__ == "__main__":
    main()
