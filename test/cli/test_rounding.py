"""`--weights` and `--precision`, and what `verify` says of them."""

import re
from pathlib import Path

import numpy as np
import pytest
from cli_support import write

import tensormorph as package
from tensormorph.graph.builder import Builder


@pytest.fixture
def three_layers(tensormorph):
    """A weight that never meets a signal coarsens the steps of the second layer's blocks."""
    f, weights = Builder(), np.random.default_rng(0).normal(0, 0.2, (3, 32, 32))
    weights[0, :, 0], weights[1, 0] = 0, 8
    x = f.input((1, 4, 32))
    for each in weights:
        x = f.unary("tanh", f.matmul(x, each))
    lines = enumerate((text := f.finish(x)).splitlines(), 1)
    write("model.mlir", text)
    return [number for number, line in lines if "tosa.matmul" in line]


def test_verify_names_the_layer_that_causes_most_of_the_error(tensormorph, three_layers):
    result = tensormorph("verify", "model.mlir", "--weights", "int8", "--advisor", "none")
    assert result.status == 0
    assert "floats within 0.2 of" in result.out
    shares = re.findall(r"(\d+)%  model.mlir:(\d+)", result.out)
    assert sorted(int(line) for _, line in shares) == three_layers
    assert int(shares[0][1]) == three_layers[1]
    assert int(shares[0][0]) > 90


def test_too_large_an_error_writes_nothing(tensormorph, three_layers):
    words = ["--weights", "int4", "--advisor", "none", "--verify"]
    result = tensormorph("compile", "model.mlir", *words)
    assert result.status == 1
    assert "The model matches without int4 weights.\nOf the 3 rounded layers" in result.out
    assert not Path("model.so").exists()


def test_verify_says_when_nothing_was_rounded(tensormorph):
    assert "No layer was rounded" in tensormorph("verify", "model.mlir", "--weights", "int4").out


def test_bad_choices_are_named(tensormorph):
    strict = tensormorph("compile", "model.mlir", "--precision", "bf16", "--fp-mode", "strict")
    strict.fails_with("fp-mode=strict keeps every bit")
    with pytest.raises(package.TensorMorphError, match="'int3' is not f32, bf16, int8 or int4"):
        package.compile("model.mlir", weights="int3")
    with pytest.raises(package.TensorMorphError, match="'f16' is not f32 or bf16"):
        package.compile("model.mlir", precision="f16")
