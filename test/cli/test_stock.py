"""The stock route is the reference, so its values are checked against NumPy's."""

import numpy as np
import pytest
from cli_support import CASES

from tensormorph import stock
from tensormorph.graph.builder import Builder

ONES = np.ones((4, 5), np.float32)


@pytest.mark.parametrize(
    ("case", "inputs", "expected"),
    [
        ("int8-double-negate-saturates", [ONES == 0, ONES.astype(np.int8)], -127),
        ("int8-splat-product-widens", [np.zeros((3, 5), np.int32)], -7700),
        ("plus-zero-changes-sign-of-zero", [ONES], np.inf),
        ("times-zero-with-nan-or-infinity", [-ONES, ONES], np.nan),
        ("true-cast-to-float", [np.zeros((2, 3), np.float32)], 1),
        ("unbounded-clamp-that-ignores-nan", [-ONES], -np.inf),
    ],
)
def test_reference_avoids_the_stock_folders(case, inputs, expected):
    for output in stock.load(CASES / "stock-faults" / f"{case}.mlir", reference=True).run(inputs):
        np.testing.assert_array_equal(output, expected)


@pytest.mark.parametrize("fuse", [False, True])
def test_large_weights_are_linked_as_bytes(fuse):
    random = np.random.default_rng(0)
    x, weights = random.normal(size=(1, 2, 50)).astype(np.float32), random.normal(size=(50, 40))
    f = Builder()
    text = f.finish(f.unary("tanh", f.matmul(f.input(x.shape), weights)))
    result = stock.load(text, fuse_elementwise=fuse)(x)
    np.testing.assert_allclose(result, np.tanh(x @ weights), atol=1e-5)


def test_transpose_conv2d():
    f = Builder()
    x, weights = np.float32([[1, 2], [3, 4]]), np.float32([[1, 10], [100, 1000]])
    image, filters = f.input((1, 2, 2, 1)), weights.reshape(1, 2, 2, 1)
    y = f.convolution("transpose_conv2d", image, filters, [0], pad=(0, 0, 0, 0), stride=(2, 2))
    result = stock.load(f.finish(y), reference=True)(x.reshape(1, 2, 2, 1))
    np.testing.assert_array_equal(result.squeeze(), np.kron(x, weights))


def test_loop_and_a_result_returned_twice():
    text = """
    func.func @main(%x: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
      %limit = "tosa.const"() <{values = dense<100> : tensor<i32>}> : () -> tensor<i32>
      %r = "tosa.while_loop"(%x) ({
      ^bb0(%i: tensor<i32>):
        %more = tosa.greater %limit, %i : (tensor<i32>, tensor<i32>) -> tensor<i1>
        tosa.yield %more : tensor<i1>
      }, {
      ^bb0(%i: tensor<i32>):
        %next = tosa.add %i, %i : (tensor<i32>, tensor<i32>) -> tensor<i32>
        tosa.yield %next : tensor<i32>
      }) : (tensor<i32>) -> tensor<i32>
      %y = tosa.add %r, %x : (tensor<i32>, tensor<i32>) -> tensor<i32>
      return %y, %y : tensor<i32>, tensor<i32>
    }"""
    x = np.array(3, np.int32)
    assert stock.load(text, reference=True)(x) == (195, 195)
    assert x == 3


def test_unsigned_inputs_and_a_multiplier_in_a_resource():
    text = """
    func.func @main(%x: tensor<2xui8>) -> (tensor<2xi8>, tensor<2xf32>) {
      %m = "tosa.const"() <{values = dense_resource<m> : tensor<2xi32>}> : () -> tensor<2xi32>
      %s = "tosa.const"() <{values = dense<31> : tensor<2xi8>}> : () -> tensor<2xi8>
      %z = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
      %r = tosa.rescale %x, %m, %s, %z, %z {input_unsigned = true, output_unsigned = false,
          per_channel = true, rounding_mode = SINGLE_ROUND, scale32 = true}
        : (tensor<2xui8>, tensor<2xi32>, tensor<2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2xi8>
      %f = tosa.cast %x : (tensor<2xui8>) -> tensor<2xf32>
      return %r, %f : tensor<2xi8>, tensor<2xf32>
    }
    {-# dialect_resources: { builtin: { m: "0x040000000000004000000020" } } #-}"""
    rescaled, floats = stock.load(text, reference=True)(np.uint8([200, 200]))
    assert (rescaled.tolist(), floats.tolist()) == ([100, 50], [200, 200])


@pytest.mark.parametrize("reference", [False, True])
def test_a_variable_keeps_its_value_between_calls(reference):
    text = """
    tosa.variable @state = dense<7.0> : tensor<2xf32>
    func.func @main(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
      %old = tosa.variable_read @state : tensor<2xf32>
      tosa.variable_write @state, %x : tensor<2xf32>
      %new = tosa.variable_read @state : tensor<2xf32>
      %sum = tosa.add %old, %new : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
      return %old, %sum : tensor<2xf32>, tensor<2xf32>
    }"""
    exchange = stock.load(text, reference=reference)
    np.testing.assert_array_equal(exchange(np.float32([1, 2])), [[7, 7], [8, 9]])
    np.testing.assert_array_equal(exchange(np.float32([3, 4])), [[1, 2], [4, 6]])
