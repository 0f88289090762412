"""The reader and printer of MLIR's generic form, and the builder."""

import numpy as np
import pytest
from cli_support import CASES

from tensormorph import TensorMorphError, graph
from tensormorph.graph.builder import Builder
from tensormorph.support import toolchain


def constant(attribute, tensor, resources=""):
    text = f"""func.func @main() -> {tensor} {{
      %0 = "tosa.const"() <{{values = {attribute} : {tensor}}}> : () -> {tensor}
      return %0 : {tensor}
    }}
    {{-# dialect_resources: {{ builtin: {{ {resources} }} }} #-}}"""
    return graph.load(text).function().body.ops[0]


@pytest.mark.parametrize(
    ("element", "pattern"),
    [
        ("f32", [1.5, -np.inf, np.nan, 1e-45, 0.1]),
        ("f16", [1.5, np.inf, -0.25]),
        ("bf16", [1.5, -np.inf, 3e38]),
        ("i1", [True, False, False]),
        ("i4", [-7, 7, 0]),
        ("i8", [-128, 127, 5]),
        ("ui8", [255, 0, 7]),
        ("i48", [-(2**47), 2**47 - 1, -1]),
    ],
)
def test_constants_survive_in_each_spelling(element, pattern):
    """MLIR prints a splat as one element, a short constant as a list, a long one in hexadecimal."""
    dtype = graph.DTYPES[element]
    arrays = [np.resize(np.array(pattern, dtype), shape) for shape in ((), (2, 3), (7, 29))]
    arrays.append(np.full((20, 20), pattern[0], dtype))
    f = Builder()
    ops = graph.load(f.finish(*(f.const(array, element) for array in arrays))).function().body.ops
    for op, array in zip(ops[:-1], arrays, strict=True):
        assert (op.constant().shape, op.constant().tobytes()) == (array.shape, array.tobytes())


def test_resources():
    blob = 'a.b: "0x040000000000803F00000040"'
    assert constant("dense_resource<a.b>", "tensor<2xf32>", blob).constant().tolist() == [1, 2]
    with pytest.raises(TensorMorphError, match="too few"):
        constant("dense_resource<a.b>", "tensor<3xf32>", blob).constant()
    assert constant("dense_resource<__elided__>", "tensor<2xf32>").is_elided


def test_names_attributes_and_locations():
    module = graph.load(r"""
    func.func @"a \"b\", {c} \\"(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
      %0 = tosa.clamp %x {min_val = 0xFF800000 : f32, max_val = 6.0 : f32, nan_mode = IGNORE,
                          my.list = [1, "> : loc(", array<i32: 2, 3>], my.flag = unit}
        : (tensor<?x2xf32>) -> tensor<?x2xf32> loc(fused["relu"("net.py":3:4), "é.py":5:6])
      return %0 : tensor<?x2xf32>
    }""")
    function = module.function()
    clamp = function.body.ops[0]
    assert function.name == 'a "b", {c} \\'
    assert function.inputs[0].shape == (graph.DYNAMIC, 2)
    assert {name: clamp.attribute(name) for name in clamp.attributes} == {
        "min_val": -np.inf,
        "max_val": 6,
        "nan_mode": "IGNORE",
        "my.list": [1, "> : loc(", [2, 3]],
        "my.flag": True,
    }
    assert clamp.locations == ["relu", "net.py:3:4", "é.py:5:6"]
    assert function.body.ops[1].operands[0].producer is clamp


@pytest.mark.parametrize(
    "case",
    ["cond-if-uses-outer-values", "several-blocks", "several-functions", "quantized-element-types"],
)
def test_printing_gives_the_same_module(case):
    path = CASES / "shapes" / f"{case}.mlir"
    printed = graph.print_generic(graph.load(path))
    original, again = (toolchain.run_pipeline(each, plugin=False) for each in (path, printed))
    assert again.stdout == original.stdout
