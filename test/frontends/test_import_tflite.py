"""TFLite models against LiteRT's reference kernels."""

import numpy as np
import pytest
from tflite_models import run_reference, write_dense, write_network, write_unconvertible

import tensormorph
from tensormorph import frontends, graph, verification
from tensormorph.errors import TensorMorphError


@pytest.mark.parametrize("quantized", [False, True])
def test_compiled_model_matches_litert(tmp_path, quantized):
    path = write_network(tmp_path / "net.tflite", quantized=quantized)
    compiled = tensormorph.compile(path, batch=100)
    [x] = verification.inputs.seeded(compiled.signature.inputs)
    expected = run_reference(path, x).astype(float)
    assert len(np.unique(expected)) > 10
    assert np.abs(compiled(x) - expected).max() <= (0 if quantized else 1e-4)


@pytest.mark.parametrize("per_channel", [False, True])
def test_fully_connected_layer_rounds_as_litert_does(tmp_path, per_channel):
    path = write_dense(tmp_path / "dense.tflite", per_channel=per_channel)
    compiled = tensormorph.compile(path, batch=400)
    [x] = verification.inputs.seeded(compiled.signature.inputs)
    assert np.array_equal(compiled(x), run_reference(path, x))


def test_batch_stays_dynamic_until_examples_pin_it(tmp_path):
    path = write_network(tmp_path / "named.anything", quantized=False)
    dynamic = frontends.load(path, workdir=tmp_path)
    pinned = frontends.load(dynamic, [np.zeros((3, 12, 10, 3), np.float32)], workdir=tmp_path)
    assert graph.load(dynamic).function().outputs[0].shape == (graph.DYNAMIC, 5)
    assert graph.load(pinned).function().outputs[0].shape == (3, 5)
    assert "tensor3" in {op.location for op in graph.load(pinned).walk()}


def test_op_without_tosa_form_is_named(tmp_path):
    with pytest.raises(TensorMorphError, match=r"tfl\.cumsum"):
        frontends.load(write_unconvertible(tmp_path / "net.tflite"), workdir=tmp_path)


def test_truncated_file(tmp_path):
    path = write_network(tmp_path / "net.tflite", quantized=False)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(TensorMorphError, match=r"cannot convert .*net\.tflite"):
        frontends.load(path, workdir=tmp_path)
