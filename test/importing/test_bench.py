"""The benchmark's bookkeeping and its rivals' fairness. No test here depends on a speed."""

import json
import re
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from tflite_models import write_network

from support.tflite_files import run_litert
from tensormorph import cli, graph, stock, verification
from tensormorph.bench import measure, results, rivals, suite, tables
from tensormorph.bench.machine import Machine
from tensormorph.graph.builder import Builder
from tensormorph.support.errors import TensorMorphError

MACHINE = Machine("Test CPU", 2, 100e9, 20e9)


@pytest.fixture
def bench(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr("tensormorph.bench.machine.measure", lambda: MACHINE)

    def run(*words):
        return cli.main(["bench", *words]), "".join(capfd.readouterr())

    return run


def run_onnx(path, x):
    """The outputs, and the ops that ONNX Runtime runs after its own optimizations."""
    import onnx
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(path.with_suffix(".optimized"))
    options.log_severity_level = 3
    outputs = onnxruntime.InferenceSession(path, options).run(None, {"input0": x})
    nodes = onnx.load(options.optimized_model_filepath).graph.node
    return outputs, Counter(node.op_type for node in nodes)


def float_network():
    random, f = np.random.default_rng(0), Builder()
    x = f.input((1, 9, 8, 3))
    x = f.conv2d(x, random.normal(size=(8, 3, 2, 3)), [1], pad=(0, 2, 1, 1), stride=(2, 1))
    x = f.clamp(x, 0, np.inf)
    y = f.depthwise_conv2d(x, random.normal(size=(3, 1, 8, 2)), np.arange(16), pad=(1, 1, 0, 0))
    y = f.select(f.binary("greater_equal", y, 0), y, f.mul(y, random.normal(size=16)))
    x = f.add(f.pad(x, (0, 0, 0, 0, 0, 0, 3, 5)), y)
    pools = [pool(x, (3, 3), (2, 2), (1, 1, 1, 1)) for pool in (f.max_pool2d, f.avg_pool2d)]
    x = f.slice(f.concat(pools, 3), (0, 1, 0, 2), (1, 2, 5, 30))
    x = f.matmul(f.reshape(f.reduce("sum", x, 1), (1, 5, 30)), random.normal(size=(30, 4)))
    return f.finish(f.clamp(x, -300, 300))


def test_tosa_becomes_onnx_without_transposes_between_layers(tmp_path):
    from tensormorph.bench import tosa_to_onnx

    function = graph.load(float_network()).function()
    [x] = verification.inputs.seeded(function.inputs)
    tosa_to_onnx.convert(function, tmp_path / "net.onnx")
    [actual], ops = run_onnx(tmp_path / "net.onnx", x)
    assert verification.compare(stock.load(float_network(), reference=True)(x), actual).matches
    assert ops["PRelu"] == 1
    assert ops["Transpose"] <= 2
    assert not {"Relu", "Where", "GreaterOrEqual"} & set(ops)


@pytest.mark.parametrize("quantized", [False, True])
def test_tflite_becomes_onnx_that_is_fused_whole(tmp_path, quantized):
    from tensormorph.bench import tflite_to_onnx

    model = write_network(tmp_path / "net.tflite", quantized=quantized)
    [x] = verification.inputs.seeded([graph.Type((1, 12, 10, 3), "i8" if quantized else "f32")])
    x = np.minimum(x, 0) if quantized else x  # Larger products saturate in its AVX2 kernels.
    tflite_to_onnx.convert(model, tmp_path / "net.onnx")
    [actual], ops = run_onnx(tmp_path / "net.onnx", x)
    assert np.abs(run_litert(model, [x])[0] - actual.astype(float)).max() <= (
        2 if quantized else 1e-5
    )
    assert not {"Relu", "DequantizeLinear", "QuantizeLinear"} & set(ops)


def test_one_model_against_every_rival(bench, tmp_path):
    write_network(tmp_path / "net.tflite", quantized=False)
    status, text = bench("net.tflite", "--rounds", "2", "--json", "run.json")
    assert status == 0, text
    [network] = results.read(tmp_path / "run.json").networks
    names = "tensormorph", "onnxruntime", "openvino", "litert", "iree"
    threaded = [(name, n) for name in names for n in (1, 2)]
    timed = {(entry.contender, entry.threads) for entry in network.entries}
    assert timed == {*threaded, ("stock", 1), ("kernels-only", 1)}, network.skipped
    assert all(entry.matches and len(entry.samples) == 2 for entry in network.entries)
    assert sum(kernel.flops for kernel in network.kernels) >= 2 * 6 * 5 * 8 * 27
    assert "Kernels of net" in text


def test_wrong_outputs_fail_the_run_and_a_broken_rival_does_not(bench, tmp_path, monkeypatch):
    (tmp_path / "net.mlir").write_text(float_network())
    monkeypatch.setitem(rivals.RIVALS, "iree", lambda *_: 1 / 0)
    words = "net.mlir", "--quick", "--threads", "1", "--rounds", "1", "--rivals", "iree,onnxruntime"
    status, text = bench(*words)
    assert status == 0, text
    assert "division by zero" in text
    assert "differs" not in text
    monkeypatch.setattr(suite.Case, "expected", lambda _: [np.ones((1, 5, 4), np.float32)])
    status, text = bench(*words)
    assert status == cli.EXIT_DIFFERENT
    assert "outputs differ on net" in text


def test_openvino_is_imported_without_its_telemetry():
    code = """
import sys
from tensormorph.bench import rivals
sys.modules["openvino_telemetry"] = None  # Even a failing test must send nothing.
rivals.import_openvino().Core()
print([name for name in sys.modules if name.startswith("openvino.tools.ovc")])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_kernel_times_go_by_the_layer_names_of_the_file_as_it_is_now(bench, tmp_path):
    model = """
func.func @main(%x: tensor<40xf32>, %y: tensor<9xf64>) -> (tensor<40xf32>, tensor<9xf64>) {
  %0 = tosa.tanh %x : (tensor<40xf32>) -> tensor<40xf32> loc("NAME")
  %1 = tosa.exp %y : (tensor<9xf64>) -> tensor<9xf64> loc("wide")
  return %0, %1 : tensor<40xf32>, tensor<9xf64>
}"""
    words = "--quick", "--kernels", "--threads", "1", "--rounds", "1", "--rivals", "none"
    first = "encoder.layers.11.attention.output.gate.activation"
    for name in first, "renamed", first:
        (tmp_path / "net.mlir").write_text(model.replace("NAME", name))
        status, text = bench("net.mlir", *words)
        assert status == 0, text
        assert re.search(rf"^\| {name} +\| elementwise +\| 40 elements, tanh", text, re.MULTILINE)
        assert re.search(r"^\| wide +\| scalar +\| tosa.exp", text, re.MULTILINE)


def test_turns_rotate(monkeypatch):
    monkeypatch.setattr(measure, "_SLOW_SECONDS", 0)
    log = []
    measure.take_turns({(name, 1): lambda name=name: log.append(name) for name in "abc"}, 2)
    assert "".join(log) == "abcbca"


def network(name, **times):
    entries = [results.Entry(key, 1, [t, t, 99], 0, True) for key, t in times.items()]
    return results.NetworkResult(name, True, 1, 1.0, 150, 100, entries)


def saved_run(path):
    networks = [
        network("a|<b>", tensormorph=1, onnxruntime=2, iree=3),
        network("resnet18", tensormorph=2, onnxruntime=16),
        network(suite.CHAIN, tensormorph=1, onnxruntime=100),
    ]
    networks[1].kernels = [results.Kernel("conv", "3x3", "conv1", 50_000_000, 5_000_000, 1e-3)]
    path.write_text(results.Results(MACHINE, {}, networks).to_json())


def test_tables_chart_and_page(bench, tmp_path):
    saved_run(tmp_path / "run.json")
    page = tmp_path / "page.md"
    page.write_text("before\n<!-- benchmark -->\nstale\n<!-- /benchmark -->\nafter\n")
    status, text = bench("--results", "run.json", "--markdown", "page.md", "--chart", "chart.svg")
    assert status == 0
    rows = [[cell.strip() for cell in line.split(" | ")] for line in text.splitlines()]
    assert ["| Geometric mean, f32", "", "4.00x", "3.00x (1 of 2) |"] in rows
    assert ["| resnet18", "conv", "1", "1 ms", "100%", "50.0", "50%", "5.0", "25% |"] in rows
    assert r"a\|\<b\>" in text
    assert page.read_text() == f"before\n<!-- benchmark -->\n\n{text}\n<!-- /benchmark -->\nafter\n"
    assert "against ONNX Runtime: geometric mean 4.00x" in (tmp_path / "chart.svg").read_text()
    tables.write_section(page, "other", "more\n")
    assert "after\n<!-- other -->" in page.read_text()


def test_the_headline_is_against_the_faster_peer_on_each_network(bench, tmp_path):
    networks = [
        network("resnet18", tensormorph=1, onnxruntime=8, openvino=9),
        network("resnet50", tensormorph=2, onnxruntime=3, openvino=1),
    ]
    (tmp_path / "run.json").write_text(results.Results(MACHINE, {}, networks).to_json())
    _, text = bench("--results", "run.json", "--chart", "chart.svg")
    assert "2.00x in the geometric mean, and 0.50x at the lowest (resnet50)" in text
    assert re.search(r"resnet18 .*\(8.00x\) .*\(9.00x\) \| +8.00x \|", text)
    title = "the faster of ONNX Runtime and OpenVINO: geometric mean 2.00x"
    assert title in (tmp_path / "chart.svg").read_text()


def test_later_runs_replace_networks_of_earlier_ones(tmp_path):
    first, second = tmp_path / "first.json", tmp_path / "second.json"
    saved_run(first)
    again = results.NetworkResult("resnet18", True, 77, 1.0, 0, 0)
    second.write_text(results.Results(MACHINE, {}, [again]).to_json())
    assert [network.ops for network in results.read_all([first, second]).networks] == [1, 77, 1]
    second.write_text(results.Results(Machine("Other CPU", 2, 1, 1), {}).to_json())
    with pytest.raises(TensorMorphError, match="different processors"):
        results.read_all([first, second])


def test_runs_on_two_generations_of_one_brand_do_not_merge(tmp_path):
    paths = [tmp_path / f"{name}.json" for name in "abc"]
    for path, core in zip(paths, ("znver4", "", "znver5"), strict=True):
        path.write_text(results.Results(Machine("AMD EPYC", 2, 1, 1, core), {}).to_json())
    assert results.read_all(paths[:2]).machine.title == "AMD EPYC (znver4)"
    with pytest.raises(TensorMorphError, match="different processors"):
        results.read_all(paths)


def test_refusals(bench, tmp_path):
    (tmp_path / "new.json").write_text(json.dumps({"format": results.FORMAT, "version": 2}))
    (tmp_path / "cut.json").write_text("{")
    (tmp_path / "open.mlir").write_text(
        "func.func @main(%x: tensor<1x?xf32>) -> tensor<1x?xf32> { return %x : tensor<1x?xf32> }"
    )
    for words, message in [
        (["open.mlir"], "runs at one size"),
        (["--results", "new.json"], "tensormorph-benchmark version 2"),
        (["--results", "cut.json"], "not a complete"),
        (["--networks", "resnet19"], "no network resnet19; choose from"),
        (["--networks", "tiny"], "needs --tiny FOLDER"),
        (["--networks", "tiny-vww-int8", "--tiny", "."], "vww_96_int8.tflite"),
        (["absent.mlir"], "cannot read absent.mlir"),
    ]:
        status, text = bench(*words)
        assert status == cli.EXIT_ERROR
        assert message in text


def test_the_chart_sets_low_precision_against_the_peer_that_rounds(bench, tmp_path):
    rounded = network("resnet18", **{"tensormorph": 1, "openvino-bf16": 3, "openvino": 9})
    rounded.rounding = "bf16 products"
    networks = [network("resnet18", tensormorph=2, openvino=4), rounded]
    (tmp_path / "run.json").write_text(results.Results(MACHINE, {}, networks).to_json())
    bench("--results", "run.json", "--chart", "chart.svg")
    chart = (tmp_path / "chart.svg").read_text()
    assert "f32, against OpenVINO: geometric mean 2.00x" in chart
    assert "bf16 products, against OpenVINO bf16: geometric mean 3.00x" in chart
