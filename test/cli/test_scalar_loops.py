"""The work that has no kernel: its estimate in the kernel report, and the warning about it."""

import json
import warnings
from pathlib import Path

import pytest
from cli_support import conv_net, write

import tensormorph
from tensormorph.building import kernels
from tensormorph.support import toolchain


def matmuls(exact, single, name="head.exact"):
    """A product of each size: the first in f64, which has no kernel, and the second in f32."""
    a, b = f"tensor<1x{exact}x{exact}xf64>", f"tensor<1x{single}x{single}xf32>"
    return f"""
func.func @main(%a: {a}, %b: {b}) -> ({a}, {b}) {{
  %wide = "tosa.const"() {{values = dense<0.0> : tensor<1xf64>}} : () -> tensor<1xf64>
  %zero = "tosa.const"() {{values = dense<0.0> : tensor<1xf32>}} : () -> tensor<1xf32>
  %0 = tosa.matmul %a, %a, %wide, %wide : ({a}, {a}, tensor<1xf64>, tensor<1xf64>) -> {a}
      loc("{name}")
  %1 = tosa.matmul %b, %b, %zero, %zero : ({b}, {b}, tensor<1xf32>, tensor<1xf32>) -> {b}
      loc("body.fast")
  return %0, %1 : {a}, {b}
}}"""


LOOPS = """
func.func @loops(%x: tensor<?x5xf64>, %t: tensor<8xf32>, %n: index, %s: tensor<2x4x8xf32>)
    -> (tensor<?x1xf64>, tensor<5x?xf64>, tensor<8xf32>, tensor<2x4x5xf32>) {
  %sum = tosa.reduce_sum %x {axis = 1 : i32} : (tensor<?x5xf64>) -> tensor<?x1xf64> loc("sum")
  %shape = tosa.const_shape {values = dense<[5, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %free = tosa.reshape %x, %shape : (tensor<?x5xf64>, !tosa.shape<2>) -> tensor<5x?xf64>
  %re, %im = tosa.rfft2d %s : (tensor<2x4x8xf32>) -> (tensor<2x4x5xf32>, tensor<2x4x5xf32>)
      loc("spectrum")
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c7 = arith.constant 7 : index
  %r = scf.for %i = %c0 to %c7 step %c3 iter_args(%a = %t) -> tensor<8xf32> {
    %b = tosa.tanh %a : (tensor<8xf32>) -> tensor<8xf32> loc("step")
    %inner = scf.for %k = %c0 to %n step %c3 iter_args(%c = %b) -> tensor<8xf32> {
      %v = tensor.extract %c[%i] : tensor<8xf32> loc("swap")
      %d = tensor.insert %v into %c[%c0] : tensor<8xf32>
      scf.yield %d : tensor<8xf32>
    } loc("loop")
    scf.yield %inner : tensor<8xf32>
  }
  return %sum, %free, %r, %re : tensor<?x1xf64>, tensor<5x?xf64>, tensor<8xf32>, tensor<2x4x5xf32>
}"""


def report(source, path):
    lowering = toolchain.pass_with_options("tensormorph-lower-kernels", {"kernel-report": path})
    toolchain.run_pipeline(source, [lowering])
    return json.loads(path.read_text())["functions"][0]


def test_the_report_gives_each_scalar_ops_layer_and_work(tmp_path):
    function = report(LOOPS, tmp_path / "kernels.json")
    assert {(op["op"], op["layer"], op["work"], op["runs"]) for op in function["scalar_ops"]} == {
        ("tosa.reduce_sum", "sum", 64 * 5, 1),
        ("tosa.rfft2d", "spectrum", 2 * (2 * 4 * 5) * (4 * 8), 1),
        ("tensor.extract", "swap", 1, 3 * 64),
        ("tensor.insert", "loop", 1, 3 * 64),
    }
    assert [(each["layer"], each["runs"]) for each in function["kernels"]] == [("step", 3)]


def helper(name):
    return f"""
func.func private @{name}(%t: tensor<500xf32>) -> tensor<500xf32> {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %t, %c0 : tensor<500xf32>
  %v = arith.constant 1.0 : f32
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %t) -> tensor<500xf32> {{
    %b = tensor.insert %v into %a[%i] : tensor<500xf32>
    scf.yield %b : tensor<500xf32>
  }}
  return %r : tensor<500xf32>
}}"""


def test_a_private_function_counts_for_each_layer_that_calls_it(tmp_path):
    caller = """
func.func @main(%t: tensor<500xf32>) -> tensor<500xf32> {
  %0 = call @used(%t) : (tensor<500xf32>) -> tensor<500xf32> loc("once")
  %1 = call @used(%0) : (tensor<500xf32>) -> tensor<500xf32> loc("twice")
  %2 = call @used(%1) : (tensor<500xf32>) -> tensor<500xf32> loc("twice")
  return %2 : tensor<500xf32>
}"""
    report(helper("unused") + helper("used") + caller, tmp_path / "kernels.json")
    [main] = kernels.read(tmp_path / "kernels.json")
    assert [(op.layer, op.work) for op in main.scalar_ops] == [("twice", 1000), ("once", 500)]


def warning(source, tmp_path):
    report(source, tmp_path / "kernels.json")
    return kernels.scalar_warning(kernels.read(tmp_path / "kernels.json"))


def test_scalar_work_is_weighed_against_the_kernels(tmp_path):
    assert "head.exact" in warning(matmuls(64, 256), tmp_path)  # A 65th of the arithmetic.
    assert warning(matmuls(64, 1024), tmp_path) is None
    assert warning(matmuls(16, 16), tmp_path) is None  # Most of next to nothing.


def test_names_that_are_not_printable_are_escaped(tmp_path):
    assert r"at é\x1b[2J\n\udcff." in warning(matmuls(64, 8, r"é\1B[2J\0A\FF"), tmp_path)


def test_compile_warns_at_the_callers_line(tmp_path):
    model = write(tmp_path / "model.mlir", matmuls(64, 8))
    with pytest.warns(kernels.ScalarLoopsWarning, match="tosa.matmul at head.exact") as caught:
        tensormorph.compile(model)
    [found] = caught
    assert Path(found.filename) == Path(__file__)
    assert "body.fast" not in str(found.message)


def test_compile_is_silent_when_every_op_has_a_kernel(tmp_path):
    with warnings.catch_warnings(action="error", category=kernels.ScalarLoopsWarning):
        tensormorph.compile(write(tmp_path / "model.mlir", conv_net()))
