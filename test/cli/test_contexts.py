"""Variable sizes and state in a TOSA model: the context in C, in Python and in `verify`."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from cli_support import doubler, write

import tensormorph as package
from support.processors import ARMV8, HOST
from tensormorph import TensorMorphError, building, graph, running
from tensormorph.support import toolchain
from tensormorph.verification import Verifier

# `add` gives x + y, and adds its rows to the total. `peek` gives an element of the total.
TALLY = """
tosa.variable @total = dense<[[1.0, 2.0]]> : tensor<1x2xf32>
func.func @add(%x: tensor<?x2xf32>, %y: tensor<?x2xf32>) -> tensor<?x2xf32> attributes {
    tensormorph.sizes = {names = ["rows"], low = array<i64: 1>, high = array<i64: 300>,
                         typical = array<i64: 1>, axes = affine_map<()[s0] -> (s0, s0)>}} {
  %old = tosa.variable_read @total : tensor<1x2xf32>
  %sum = tosa.add %x, %y : (tensor<?x2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
  %rows = tosa.reduce_sum %sum {axis = 0 : i32} : (tensor<?x2xf32>) -> tensor<1x2xf32>
  %new = tosa.add %old, %rows : (tensor<1x2xf32>, tensor<1x2xf32>) -> tensor<1x2xf32>
  tosa.variable_write @total, %new : tensor<1x2xf32>
  return %sum : tensor<?x2xf32>
}
func.func @peek(%place: tensor<1x1xi32>) -> tensor<1x1x1xf32> {
  %total = tosa.variable_read @total : tensor<1x2xf32>
  %shape = tosa.const_shape {values = dense<[1, 2, 1]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %table = tosa.reshape %total, %shape : (tensor<1x2xf32>, !tosa.shape<3>) -> tensor<1x2x1xf32>
  %y = tosa.gather %table, %place : (tensor<1x2x1xf32>, tensor<1x1xi32>) -> tensor<1x1x1xf32>
  return %y : tensor<1x1x1xf32>
}
"""
ONES = np.ones((3, 2), "f4")


@pytest.fixture(scope="module")
def tally(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tally")
    model = write(folder / "tally.mlir", TALLY)
    package.compile(model, variable_sizes=True, output=folder / "libtally.so")
    return folder / "libtally.so"


@pytest.mark.parametrize(
    ("language", "target", "processor"), [("c++", "host", HOST), ("c", "neon", ARMV8)]
)
def test_a_program_with_two_libraries(tensormorph, language, target, processor):
    # Both have a function `add`.
    for name, text in {"tally": TALLY, "twice": doubler("add")}.items():
        words = ["--variable-sizes", "--target", target, "-o", f"lib{name}.so"]
        assert tensormorph("compile", write(f"{name}.mlir", text), *words).status == 0
    source = Path(__file__).with_name("contexts_program.c.in")
    flags = ["-Wall", "-Wextra", "-Werror", "-I.", "-L.", "-ltally", "-ltwice", "-Wl,-rpath,."]
    clang = [toolchain.tool("clang"), processor.clang_target]
    toolchain.run([*clang, "-x", language, source, *flags, "-o", "program"])
    printed = subprocess.check_output([*processor.emulator, "./program"], text=True)
    assert printed.splitlines() == [
        "1 the input input0 is not set",
        "1 there is no input x, only: input0, input1",
        "2 input0 must have the shape [?, 2], not [3, 3]",
        "2 rows must be within 1..300; got input0[301, 2], input1[301, 2]",
        "2 axis 0 of input 1 must be rows; got input0[3, 2], input1[2, 2]",
        "1 the output output0 needs a buffer of 24 bytes, and has 20",
        "1 there is no function sub, only: add, peek",
        "untouched: -1 2",
        "shape: 2 3 2 24",
        "sum: 12, totals: 26 2",
        "plain: 2",
        "3 an index is out of range at tally.mlir:17:8",
        "after reset: 2",
        "twice: 12",
    ]


def test_each_load_has_a_state_which_its_functions_share(tally):
    first, second = running.load_all(tally), running.load_all(tally)

    def totals():
        return [each["peek"](np.int32([[1]])).item() for each in (first, second)]

    np.testing.assert_array_equal(first["add"](ONES, input1=ONES), 2 * ONES)
    second["add"].bind([ONES[:1], ONES[:1]])()
    assert totals() == [8, 4]
    for inputs, message in [
        ((ONES, ONES[:2]), r"add: axis 0 of input 1 must be rows; got input0\[3, 2\], input1"),
        ((ONES.T, ONES.T), r"must be float32 of shape \(\?, 2\), but is float32 of shape \(2, 3\)"),
    ]:
        with pytest.raises(TensorMorphError, match=message):
            first["add"](*inputs)
    assert first["add"].output_types([ONES, ONES])[0].shape == (3, 2)
    assert totals() == [8, 4]
    first["add"].reset()
    assert totals() == [2, 4]


def test_threads_take_turns_at_a_state_and_share_a_stateless_function(tally):
    functions = running.load_all(tally)
    twice = building.load(doubler(shape=(graph.DYNAMIC, 50)))

    def work(rows):
        x = np.full((rows, 50), rows, "f4")
        functions["add"](ONES, ONES)
        return np.array_equal(twice(x), 2 * x)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(1, 2001)))
    assert functions["peek"](np.int32([[0]])).item() == 1 + 2000 * 6


def test_a_repeated_call_still_minds_the_layout():
    twice = building.load(doubler(shape=(graph.DYNAMIC, 3)))
    x = np.arange(9, dtype="f4").reshape(3, 3)
    for given in (x, x.T, np.broadcast_to(x[0], (3, 3)), x.astype(">f4"), x):
        np.testing.assert_array_equal(twice(given), 2 * given)
    with pytest.raises(TensorMorphError, match="but is int32"):
        twice(x.view("i4"))


def test_a_workspace_that_cannot_be_had_is_an_error():
    outer_product = """
    func.func @main(%x: tensor<1x?x1xf32>, %y: tensor<1x1x?xf32>) -> tensor<1x1x1xf32> {
      %z = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
      %p = tosa.matmul %x, %y, %z, %z
        : (tensor<1x?x1xf32>, tensor<1x1x?xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x?x?xf32>
      %q = tosa.matmul %y, %p, %z, %z
        : (tensor<1x1x?xf32>, tensor<1x?x?xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x?xf32>
      %r = tosa.matmul %q, %x, %z, %z
        : (tensor<1x1x?xf32>, tensor<1x?x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1xf32>
      return %r : tensor<1x1x1xf32>
    }"""
    function = building.load(outer_product, building.Options(rewrite=False))
    huge, small = np.zeros((1, 1 << 23, 1), "f4"), np.ones((1, 3, 1), "f4")
    with pytest.raises(TensorMorphError, match="no memory for the workspace"):
        function(huge, huge.mT)
    assert function(small, small.mT).item() == 9


def test_verify_tries_the_smallest_size_and_a_sequence(tmp_path):
    running_sum = """tosa.variable @total = dense<0.0> : tensor<1x1xf32>
    func.func @main(%x: tensor<1x?xf32>) -> tensor<1x1xf32> attributes {
        tensormorph.sizes = {names = ["n"], low = array<i64: 2>, high = array<i64: 4>,
                             typical = array<i64: 4>, axes = affine_map<()[s0] -> (s0 * 2 - 1)>}} {
      %old = tosa.variable_read @total : tensor<1x1xf32>
      %sum = tosa.reduce_sum %x {axis = 1 : i32} : (tensor<1x?xf32>) -> tensor<1x1xf32>
      %new = tosa.add %old, %sum : (tensor<1x1xf32>, tensor<1x1xf32>) -> tensor<1x1xf32>
      tosa.variable_write @total, %new : tensor<1x1xf32>
      return %new : tensor<1x1xf32>
    }"""
    verifier = Verifier(write(tmp_path / "sum.mlir", running_sum))
    assert {trial.inputs["main"][0].size for trial in verifier.trials} == {3, 5, 7}
    for text, differs_on in [
        (running_sum, ""),
        (running_sum.replace("@total, %new", "@total, %sum"), "call 3 of a sequence"),
    ]:
        building.compile_library(text, tmp_path / "sum.so")
        outcome = verifier.check(tmp_path / "sum.so")
        assert (outcome.matches, outcome.inputs) == (not differs_on, differs_on)


def test_a_function_may_be_named_like_the_context(tensormorph):
    write("net.mlir", doubler("net_context_run"))
    x = np.ones((2, 3), "f4")
    np.testing.assert_array_equal(package.compile("net.mlir", output="net.so")(x), 2 * x)
    assert "net_context2_create(void)" in Path("net.h").read_text()
