"""The way of large weights, on small ones: mapped, stored once, and linked in pieces."""

import json
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from large_models import Stack, torch_module, write_onnx, write_tflite
from onnx import helper, numpy_helper

import tensormorph
from support.every_target import assert_right_on
from support.samples import Sample
from tensormorph import TensorMorphError, building, cli, graph, importing
from tensormorph.building import weights
from tensormorph.graph.builder import Builder
from tensormorph.importing import mlir_text
from tensormorph.importing.onnx import loading
from tensormorph.support import mapped, toolchain

RANDOM = np.random.default_rng(0)


def expected(stack):
    x, layers = stack.example(), list(stack.weights())
    for step in range(stack.steps):
        x = np.tanh(x @ layers[step % stack.layers].T) * stack.gain(step)
    return x


@pytest.mark.parametrize("way", ["module", "inline", "external", "tflite"])
def test_a_weight_that_many_steps_use_is_stored_once(way, tmp_path):
    stack, model = Stack(width=256, layers=2, steps=12), tmp_path / "model"
    if way == "module":
        model = torch_module(stack)
    elif way == "tflite":
        write_tflite(stack, model)
    else:
        write_onnx(stack, model, external=way == "external")
    compiled = tensormorph.compile(model, stack.example(), output=tmp_path / "m.so")
    np.testing.assert_allclose(compiled(stack.example()), expected(stack), atol=1e-4)
    assert (tmp_path / "m.so").stat().st_size < 1.2 * stack.layers * stack.layer_bytes


def repeated(form, steps=150):
    f = Builder()
    values = RANDOM.normal(size=(1, 64, 64)).astype(np.float32)
    stored = {"reshape": values.reshape(4096), "cast": values.astype(np.float16)}
    x, w = f.input((1, 64, 64)), f.const(stored.get(form, values))
    for step in range(steps):
        if form == "turned":
            x = f.transpose(f.add(f.transpose(x, (0, 2, 1)), w), (0, 2, 1))
            x = f.matmul(x, x)
            continue
        own = {
            "plain": lambda: w,
            "own constants": lambda: f.const(values),
            "reshape": lambda: f.reshape(w, (1, 64, 64)),
            "transpose": lambda: f.transpose(w, (0, 2, 1)),
            "scaled": lambda: f.mul(w, 2.0 + step),  # noqa: B023
            "scaled, turned": lambda: f.transpose(f.mul(w, 2.0 + step), (0, 2, 1)),  # noqa: B023
            "cast": lambda: f.transpose(f.cast(w, "f32"), (0, 2, 1)),
        }[form]()
        x = f.unary("tanh", f.mul(f.matmul(x, own), 2.0 + step))
    return f.finish(x), values.nbytes


@pytest.mark.parametrize(
    "form",
    [
        "plain",
        "own constants",
        "reshape",
        "transpose",
        "scaled",
        "scaled, turned",
        "cast",
        "turned",
    ],
)
def test_the_rewrites_do_not_copy_a_shared_weight(form, tmp_path):
    text, size = repeated(form)
    options = building.Options(advisor="none")
    optimized = building.optimizer.optimize_to_file(text, tmp_path, options)
    assert size <= optimized.outline.weight_bytes < 1.1 * size
    if form in ("reshape", "transpose", "cast", "turned"):
        assert f"tosa.{form.replace('turned', 'transpose')}" not in {
            op.name for op in graph.load(optimized.tosa, weights=False).walk()
        }


@pytest.mark.parametrize("target", ["sse2", "neon"])
def test_weights_in_pieces_join_up(target, monkeypatch):
    monkeypatch.setattr(weights, "PIECE_BYTES", 8192)
    f = Builder("product")
    y = f.matmul(f.input((1, 2, 64)), RANDOM.normal(size=(1, 64, 80)))
    x = RANDOM.normal(size=(1, 2, 64)).astype(np.float32)
    assert_right_on(target, [Sample("product", f.finish(y), [x])])


@pytest.mark.parametrize("target", ["sse2", "neon"])
def test_large_weights_lie_behind_everything_else(target, monkeypatch, tmp_path):
    monkeypatch.setattr(weights, "PIECE_BYTES", 8192)
    building.compile_library(repeated("plain", 2)[0], tmp_path / "m.so", building.Options(target))
    symbols = toolchain.run([toolchain.tool("llvm-nm"), "-n", tmp_path / "m.so"]).stdout
    assert [line for line in symbols.splitlines() if " _end" not in line][-1].endswith(
        weights.SYMBOL
    )


def test_compile_and_the_kernel_report_give_the_size_of_the_weights(tmp_path, capsys):
    f = Builder()
    y = f.matmul(f.input((1, 2, 1000)), RANDOM.normal(size=(1, 1000, 7)))
    (tmp_path / "m.mlir").write_text(f.finish(y))
    cli.main(["compile", str(tmp_path / "m.mlir"), "-o", str(tmp_path / "m.so"), "--target=sse2"])
    assert "Weights: 28.0 kB in the model, 32.0 kB in the library" in capsys.readouterr().out
    options = building.Options("sse2", kernel_report=tmp_path / "report.json")
    building.compile_library(tmp_path / "m.mlir", tmp_path / "m.so", options)
    sizes = json.loads((tmp_path / "report.json").read_text())["weights"]
    assert sizes == {"source_bytes": 28004, "stored_bytes": 32000}


def test_a_model_passes_through_mlir_opt_three_times(tmp_path, monkeypatch):
    f = Builder("chosen")
    (tmp_path / "m.mlir").write_text(f.finish(f.unary("abs", f.input((graph.DYNAMIC, 3)))))
    tools, run = [], toolchain.run
    monkeypatch.setattr(
        toolchain, "run", lambda c, *a, **k: tools.append(Path(c[0]).name) or run(c, *a, **k)
    )
    x = -np.ones((2, 3), np.float32)
    assert (tensormorph.compile(tmp_path / "m.mlir", x, function="chosen")(x) == 1).all()
    assert tools.count("mlir-opt") == 3


def hexadecimal(array):
    return array.tobytes().hex()


def test_large_constants_leave_the_text_and_come_back(tmp_path, monkeypatch):
    monkeypatch.setattr(mlir_text, "LEAST_DIGITS", 256)
    monkeypatch.setattr(mapped, "CHUNK_BYTES", 100)
    a, b, c = RANDOM.normal(size=(3, 200)).astype(np.float32)
    almost = np.append(b[:-1], np.float32(7))
    tensor = "tensor<200xf32>"
    values = ["dense_resource<a.0>", "dense_resource<small>", "dense_resource<c>"]
    values += [f'dense<"0x{hexadecimal(each)}">' for each in (b, almost, b)]
    types = [tensor, "tensor<1xi8>", *[tensor] * 4]
    lines = [f"func.func @main() -> ({', '.join(types)}) {{"]
    lines += [
        f'%{n} = "tosa.const"() {{values = {value} : {kind}}} : () -> {kind}'
        for n, (value, kind) in enumerate(zip(values, types, strict=True))
    ]
    lines.append(f"return %0, %1, %2, %3, %4, %5 : {', '.join(types)} }}")
    lines.append(f'{{-# dialect_resources: {{ builtin: {{ a.0: "0x04000000{hexadecimal(a)}",')
    lines.append(f'small: "0x0100000005", c: "0x04000000{hexadecimal(c)}" }} }} #-}}')
    (path := tmp_path / "m.mlir").write_text("\n".join(lines))
    for found, wanted in zip(tensormorph.compile(path)(), (a, [5], c, b, almost, b), strict=True):
        np.testing.assert_array_equal(found, wanted)
    with importing.weights.weights_beside(path) as file:
        rest = mlir_text.Splitter(path, file, dense=True).split()
        assert not re.search(rb"[0-9a-f]{100}", rest)
        assert file.path.stat().st_size < 5 * a.nbytes
    ops = graph.load(importing.load(path, workdir=tmp_path)).function().body.ops
    assert ops[0].constant_text.startswith("dense_resource<a.0>")
    assert ops[3].constant_text.startswith("dense<")
    assert ops[3].location.startswith("m.mlir:5:")
    path.write_text("\n".join(lines).replace(hexadecimal(c)[-20:], "z" * 20))
    with pytest.raises(TensorMorphError, match=r"m\.mlir:10:.*hex"):
        importing.load(path, workdir=tmp_path)


def onnx_file(path, nodes, initializers=(), element=onnx.TensorProto.FLOAT):
    result = helper.make_tensor_value_info("y", element, None)
    body = helper.make_graph(nodes, "g", [], [result], initializers)
    onnx.save(helper.make_model(body, opset_imports=[helper.make_opsetid("", 17)]), path)
    return path


def test_large_onnx_tensors_stay_in_their_file(tmp_path):
    a, b = RANDOM.normal(size=(2, 20000)).astype(np.float32)
    listed = helper.make_tensor("b", onnx.TensorProto.FLOAT, b.shape, b)
    nodes = [
        helper.make_node("Constant", [], ["a"], value=numpy_helper.from_array(a)),
        helper.make_node("Add", ["a", "b"], ["y"]),
    ]
    path = onnx_file(tmp_path / "m.onnx", nodes, [listed])
    assert loading.read_model(path).ByteSize() < 1000
    np.testing.assert_array_equal(tensormorph.compile(path)(), a + b)
    path.write_bytes(path.read_bytes()[:100000])
    with pytest.raises(TensorMorphError, match="truncated or damaged"):
        loading.read_model(path)


def test_a_huge_range_is_refused_before_it_is_computed(tmp_path):
    bounds = [numpy_helper.from_array(np.array(n), str(n)) for n in (0, 1 << 31, 1)]
    node = helper.make_node("Range", [each.name for each in bounds], ["y"])
    with pytest.raises(TensorMorphError, match=r"limit of 2\^28 elements"):
        tensormorph.compile(onnx_file(tmp_path / "m.onnx", [node], bounds, onnx.TensorProto.INT64))


def test_deeply_nested_onnx_graphs_are_refused(tmp_path):
    model = onnx.ModelProto(ir_version=8)
    body = model.graph
    for _ in range(40):
        body = body.node.add(op_type="If").attribute.add(name="then_branch").g
    (tmp_path / "m.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(TensorMorphError, match="limit of 100 levels"):
        tensormorph.compile(tmp_path / "m.onnx")
