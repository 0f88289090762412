"""`tensormorph verify`: it passes right code, fails wrong code, and names the cause."""

from pathlib import Path

import numpy as np
import pytest
from cli_support import doubler, write

from tensormorph import TensorMorphError, graph
from tensormorph.graph import Type
from tensormorph.graph.builder import Builder
from tensormorph.verification import compare, inputs
from tensormorph.verification.comparison import default_tolerance

NAN, INF = np.nan, np.inf


@pytest.mark.parametrize(
    ("expected", "actual", "matches"),
    [
        ([100, 1], [100, 1.009], True),
        ([100, 1], [100, 1.011], False),
        ([NAN, INF, 1], [NAN, INF, 1], True),
        ([NAN, 1], [0, 1], False),
        ([0, 1], [NAN, 1], False),
        ([INF, 1], [-INF, 1], False),
        ([INF, 1], [3e38, 1], False),
        ([INF, 1], [INF, 2], False),
        ([0, 0], [0, 1e-30], False),
        ([0], [-0.0], True),
        ([], [], True),
    ],
)
def test_float_comparison(expected, actual, matches):
    assert compare(np.float32(expected), np.float32(actual)).matches == matches


def test_integers_must_be_equal_whatever_the_tolerance():
    result = compare(np.int64([5, 2**62]), np.int64([5, 2**62 + 1]), tolerance=1)
    assert f"at [1], expected {2**62}, got {2**62 + 1}" in str(result)


def test_tolerance_follows_the_arithmetic_not_the_weights():
    f = Builder()
    stored = f.cast(f.reshape(f.const(np.ones(6), "f16"), (2, 3)), "f32")
    assert default_tolerance(graph.load(f.finish(f.add(f.input((2, 3)), stored)))) == 1e-4
    assert default_tolerance(graph.load(doubler(element="f16"))) == 1e-2


def test_a_right_model_passes(tensormorph):
    result = tensormorph("verify", "model.mlir", "--seed", 3)
    assert result.status == 0
    assert "floats within 0.0001" in result.out


def test_own_inputs_pin_a_dynamic_batch(tensormorph):
    write("dynamic.mlir", doubler(shape=(graph.DYNAMIC, 3)))
    np.save("x.npy", np.full((5, 3), NAN))
    result = tensormorph("verify", "dynamic.mlir", "--inputs", "x.npy")
    assert result.status == 0
    assert "15 of 15 values are NaN or infinite in both" in result.out


def test_the_first_rewrite_that_differs_is_named(tensormorph):
    """Under fp-mode=finite, x * 0 becomes 0, which differs for the NaN that the user gives."""
    f = Builder()
    x = f.input((2, 3))
    harmless = [f.mul(f.unary(name, x), 1) for name in ("abs", "exp", "tanh")]
    text = f.finish(*harmless[:2], f.mul(x, 0), harmless[2])
    line = max(number for number, each in enumerate(text.splitlines(), 1) if "tosa.mul" in each)
    np.save("x.npy", np.full((2, 3), NAN))
    words = ["verify", write("zero.mlir", text), "--inputs", "x.npy"]
    assert tensormorph(*words).status == 0
    result = tensormorph(*words, "--fp-mode", "finite")
    assert result.status == 1
    assert "output 2: DIFFERS in 6 of 6 values" in result.out
    assert "is the first to cause a difference" in result.out
    assert f"(tensormorph-fold-algebraic) at zero.mlir:{line}:" in result.out


def test_the_kernels_are_named(tensormorph):
    """The kernels round a sum of products differently from stock's loops."""
    f = Builder()
    weights = np.random.default_rng(0).normal(size=(64, 32))
    write("matmul.mlir", f.finish(f.mul(f.matmul(f.input((1, 8, 64)), weights), 1)))
    result = tensormorph("verify", "matmul.mlir", "--tolerance", 0)
    assert result.status == 1
    assert "The kernels cause the difference" in result.out


def test_inputs_that_crash_the_model(tensormorph):
    f = Builder()
    table, indices = f.input((1, 3, 1024)), f.input((1, 8), "i32")
    write("lookup.mlir", f.finish(f.op("gather", [table, indices], Type.tensor((1, 8, 1024)))))
    assert tensormorph("verify", "lookup.mlir").status == 0
    np.savez("far.npz", np.ones((1, 3, 1024)), np.full((1, 8), 2**31 - 1))
    tensormorph("verify", "lookup.mlir", "--inputs", "far.npz").fails_with("index out of range")


def test_files_give_inputs_in_order(tmp_path):
    types = [Type.tensor((1,), "i8")] * 12
    np.savez_compressed(tmp_path / "a.npz", **{f"arg{i}": [i] for i in reversed(range(11))})
    np.save(tmp_path / "b.npy", [11.0])
    arrays = inputs.from_files([tmp_path / "a.npz", tmp_path / "b.npy"], types)
    assert [(array.dtype, array.item()) for array in arrays] == [(np.int8, i) for i in range(12)]


@pytest.mark.parametrize(
    ("element", "values", "message"),
    [
        ("i8", [200], "do not fit"),
        ("i8", [0.5], "do not fit"),
        ("f16", [1e6], "do not fit"),
        ("f32", ["1"], "do not fit"),
        ("f32", [[1]], r"has shape \(1, 1\)"),
        ("f32", [None], "not a complete .npy"),
    ],
)
def test_unfit_input_files(tmp_path, element, values, message):
    np.save(tmp_path / "x.npy", values)
    with pytest.raises(TensorMorphError, match=message):
        inputs.from_files([tmp_path / "x.npy"], [Type.tensor((1,), element)])


@pytest.mark.parametrize("save", [np.save, np.savez])
def test_truncated_input_files(tmp_path, save):
    path = Path(tmp_path / "x")
    with path.open("wb") as stream:
        save(stream, np.ones(100))
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(TensorMorphError, match="not a complete"):
        inputs.from_files([path], [Type.tensor((100,))])
