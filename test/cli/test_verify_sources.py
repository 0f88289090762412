"""`verify` against a model's own framework: its inputs, and who gets the blame."""

import numpy as np
import onnx
import pytest

import tensormorph as package
from tensormorph import TensorMorphError, graph, importing
from tensormorph.importing.onnx import reader
from tensormorph.importing.onnx.table import Row
from tensormorph.importing.spellings import arithmetic, functions
from tensormorph.verification import trials


def write_onnx(text, **weights):
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 17]>\n{text}')
    model.graph.initializer.extend(onnx.numpy_helper.from_array(x, n) for n, x in weights.items())
    onnx.save(model, "net.onnx")
    return "net.onnx"


@pytest.mark.parametrize(
    ("body", "op", "near_miss"),
    [
        ("y = Relu(x)", "Relu", lambda _, x: arithmetic.clamp(x, 0, float(np.finfo("f4").max))),
        ("q = Div(x, c) y = Floor(q)", "Div", lambda _, a, b: a * functions.reciprocal(b)),
    ],
)
def test_edge_values_expose_a_wrong_import(tensormorph, monkeypatch, body, op, near_miss):
    model = write_onnx(f"g (float[40] x) => (float[40] y) {{ {body} }}", c=np.float32(41))
    assert tensormorph("verify", model).status == 0
    monkeypatch.setitem(reader.ROWS, op, Row(near_miss, widens=True))
    result = tensormorph("compile", model, "--verify")
    assert result.status == 1
    assert "FAILED to match ONNX Runtime" in result.out
    assert "on edge values" in result.out
    assert "The import causes the difference" in result.out
    assert "net.so was not written" in result.out
    with pytest.raises(TensorMorphError, match="The import causes the difference"):
        package.compile(model, verify=True)


def test_a_rewrite_is_blamed(tensormorph):
    model = write_onnx(
        "g (float[3] x) => (float[3] y) { [culprit] y = Mul(x, c) }", c=np.float32(0)
    )
    np.save("x.npy", np.float32([1, np.nan, 2]))
    result = tensormorph("verify", model, "--inputs", "x.npy", "--fp-mode", "finite")
    assert result.status == 1
    assert "multiply-by-zero (tensormorph-fold-algebraic) at culprit" in result.out


def test_the_kernels_are_blamed(tensormorph):
    """Only Winograd's algorithm rounds on these small whole numbers."""
    random = np.random.default_rng(0)
    text = "g (float[1, 64, 24, 24] x) => (float[1, 64, 22, 22] y) { y = Conv(x, w) }"
    model = write_onnx(text, w=random.integers(-9, 9, (64, 64, 3, 3)).astype("f4"))
    np.save("x.npy", random.integers(-9, 9, (1, 64, 24, 24)))
    result = tensormorph("verify", model, "--inputs", "x.npy", "--tolerance", 0)
    assert result.status == 1
    assert "The kernels cause the difference" in result.out


def test_generated_ids_and_masks_are_valid_and_reach_their_ends(tensormorph, tmp_path):
    text = """g (int64[2, 8] ids, int32[2, 8] types, int64[2, 8] attention_mask)
      => (float[2, 8] y) {
      flat = Cast<to = 6>(ids)
      a = Gather(words, flat)
      b = Gather(kinds, types)
      m = Cast<to = 1>(attention_mask)
      y = Sum(a, b, m)
    }"""
    model = write_onnx(text, words=np.ones(3000, "f4"), kinds=np.ones(2, "f4"))
    function = graph.load(importing.load(model, workdir=tmp_path)).function()
    sets = trials.Generator(function, None, 0, infinite=True).sets(function.inputs, ())
    for ids, types, mask in sets.values():
        assert 0 <= ids.min() < 1000 < ids.max() < 3000
        assert set(types.flat) == set(mask.flat) == {0, 1}
        assert mask[:, 0].all()
    assert {0, 2999} <= set(sets["edge values"][0].flat)
    assert "on random inputs, edge values" in tensormorph("verify", model).out
    np.savez("far.npz", np.full((2, 8), 3000), np.zeros((2, 8)), np.ones((2, 8)))
    tensormorph("verify", model, "--inputs", "far.npz").fails_with("ONNX Runtime", "--inputs")
