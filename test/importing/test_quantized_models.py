"""Quantized models match their framework, and their products run on integers."""

import json
import subprocess
import sys

import numpy as np
import pytest
from onnx_models import normal, parsed, saved

from tensormorph import building
from tensormorph.importing import Request, models
from tensormorph.verification import Verifier


def products_of(model, inputs, folder):
    """The microkernel of each product, once the library has matched the framework."""
    imported = models.open_model(model, folder, Request(inputs, needs_static=True))
    options = building.Options(advisor="none", kernel_report=folder / "kernels.json")
    building.compile_library(imported.tosa, folder / "model.so", options)
    outcome = Verifier(imported.tosa, sources=imported.sources).check(folder / "model.so")
    assert outcome.matches, str(outcome)
    (function,) = json.loads(options.kernel_report.read_text())["functions"]
    assert all(op["work"] <= 2 for op in function["scalar_ops"])  # A range is worked out in f64.
    return [each["schedule"] for each in function["kernels"] if "tiles of" in each["schedule"]]


def in_integers(schedules):
    return sum(any(name in each for name in ("vpdpbusd", "pmadd")) for each in schedules)


@pytest.mark.parametrize(
    ("form", "activations"),
    [("QDQ", "QInt8"), ("QDQ", "QUInt8"), ("QOperator", "QUInt8"), ("dynamic", None)],
)
def test_onnx_runtimes_forms(tmp_path, form, activations):
    from onnxruntime import quantization

    text = """g (float[1, 4, 9, 9] x) => (float[1, 24] y) {
      a = Conv<pads = [1, 1, 1, 1]>(x, w, b)
      r = Relu(a)
      m = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(r)
      c = Conv(m, u)
      s = Add(c, m)
      f = Flatten(s)
      y = MatMul(f, v)
    }"""
    shapes = {"w": (8, 4, 3, 3), "b": (8,), "u": (8, 8, 1, 1), "v": (128, 24)}
    source = saved(
        tmp_path / "f32.onnx", parsed(text, **{k: normal(*s) for k, s in shapes.items()})
    )
    x, path = normal(1, 4, 9, 9), tmp_path / "int8.onnx"
    # With seven bits, ONNX Runtime's own sums cannot saturate on AVX2.
    if form == "dynamic":
        quantization.quantize_dynamic(source, path, reduce_range=True)
    else:
        samples = iter([{"x": x}])
        reader = type("Reader", (), {"get_next": lambda _: next(samples, None)})()
        options = {"activation_type": quantization.QuantType[activations], "reduce_range": True}
        form = quantization.QuantFormat[form]
        quantization.quantize_static(source, path, reader, form, per_channel=True, **options)
    assert in_integers(products_of(path, [x], tmp_path)) == 3


@pytest.mark.parametrize("ranges", ["static", "choose_qparams", "choose_qparams_symmetric"])
def test_pt2e(torch, as_module, tmp_path, ranges):
    import torch.ao.quantization.fx._decomposed

    ops = torch.ops.quantized_decomposed
    weights, scales = torch.randint(-127, 128, (12, 40), dtype=torch.int8), torch.rand(12) / 99
    filters = torch.randint(-127, 128, (12, 5, 1, 1), dtype=torch.int8)

    def forward(x):
        steps, byte = (0.03, 120), (0, 255, torch.uint8)
        if ranges != "static":
            steps = getattr(ops, ranges).tensor(x, 0, 255, 1e-7, torch.uint8)
        x = ops.dequantize_per_tensor(ops.quantize_per_tensor(x, *steps, *byte), *steps, *byte)
        zeros = torch.zeros(12, dtype=torch.int64)
        wide = ops.dequantize_per_channel(weights, scales, zeros, 0, -127, 127, torch.int8)
        if ranges != "static":
            return torch.nn.functional.linear(x, wide, scales).relu()
        wide = ops.dequantize_per_channel(filters, scales.double(), zeros, 0, -127, 127, torch.int8)
        return torch.nn.functional.conv2d(x.view(1, 5, 5, 8), wide, scales).relu()

    schedules = products_of(as_module(forward), [normal(5, 40)], tmp_path)
    assert in_integers(schedules) == len(schedules) == 1


def test_a_saved_pt2e_program_loads_in_a_fresh_process(torch, as_module, tmp_path):
    import torch.ao.quantization.fx._decomposed

    dequantize = torch.ops.quantized_decomposed.dequantize_per_tensor
    module = as_module(lambda x: dequantize(x, 0.5, 3, -128, 127, torch.int8))
    program = torch.export.export(module, (torch.ones(4, dtype=torch.int8),))
    torch.export.save(program, tmp_path / "m.pt2")
    command = [sys.executable, "-m", "tensormorph", "import", tmp_path / "m.pt2"]
    assert "tosa.mul" in subprocess.check_output(command, text=True)


@pytest.mark.parametrize("scales", [[0.01], [0.01] * 8, [0.01, 0.02] * 4])
def test_a_dynamic_range_convolution(tmp_path, scales):
    from support.tflite_files import File

    g = File().graph()
    x = g.tensor(np.float32, [2, 7, 6, 4])
    weights = g.constant(np.int8(40 * normal(8, 3, 3, 4).clip(-3, 3)), scales, 0, 0)
    result, strides = g.tensor(np.float32, [2, 7, 6, 8]), {"strideH": 1, "strideW": 1}
    y = g.op("CONV_2D", [x, weights, g.constant(normal(8))], result, "Conv2D", **strides)
    g.record.inputs = [x]
    g.returns(y)
    assert in_integers(products_of(g.file.save(tmp_path / "m.tflite"), None, tmp_path)) == 1
