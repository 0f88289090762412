"""`tensormorph compile`, `tensormorph.compile` and the libraries that they give."""

import ctypes
import subprocess
from pathlib import Path

import numpy as np
import pytest
from cli_support import CASES, conv_net, doubler, write

import tensormorph as package
from tensormorph import TensorMorphError, graph, running, stock
from tensormorph.running import signature
from tensormorph.support import toolchain

X = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.mark.parametrize("language", ["c", "c++"])
def test_a_program_calls_functions_of_any_name(tensormorph, language):
    symbols = {
        "forward": "forward",
        "main": "my_net_main",
        "malloc": "my_net_malloc",
        "tanh": "my_net_tanh",
        "class": "my_net_class",
        "my_net_a_b": "my_net_a_b",
        'a/b */\n"\\': "my_net_a_b_2",
    }
    write("names.mlir", "".join(map(doubler, symbols)))
    assert tensormorph("compile", "names.mlir", "-o", "out/libmy-net.so").status == 0
    calls = "".join(f"{symbol}(x, y); memcpy(x, y, sizeof y);" for symbol in symbols.values())
    program = f"""
        #include <math.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        #include "out/libmy-net.h"
        int main(void) {{
          float x[forward_INPUT0_SIZE] = {{0, 0, 0, 0, 0, 1}}, y[forward_OUTPUT0_SIZE];
          {calls}
          printf("%g", y[5]);
        }}"""
    flags = ["-Wall", "-Wextra", "-Werror", "-Lout", "-lmy-net", "-Wl,-rpath,out", "-o", "program"]
    toolchain.run([toolchain.tool("clang"), "-x", language, "-", *flags], program)
    assert subprocess.check_output(["./program"], text=True) == str(2 ** len(symbols))
    library = ctypes.CDLL("out/libmy-net.so")
    assert hasattr(library, "main")
    np.testing.assert_array_equal(package.load("out/libmy-net.so", "malloc")(X), 2 * X)


def test_calls_follow_a_renamed_function(tensormorph):
    caller = """func.func @main(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
      %y = call @free(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
      return %y : tensor<2x3xf32>
    }"""
    write(
        "calls.mlir", doubler("free") + caller + doubler("unused", (graph.DYNAMIC, graph.DYNAMIC))
    )
    assert tensormorph("compile", "calls.mlir", "--function", "main").status == 0
    functions = running.load_all("calls.so")
    assert list(functions) == ["main"]
    np.testing.assert_array_equal(functions["main"](X), 2 * X)


def test_a_recompiled_library_replaces_the_loaded_one(tensormorph):
    for shape in [(2, 3), (6,)]:
        package.compile(write("twice.mlir", doubler(shape=shape)), output="twice.so")
        np.testing.assert_array_equal(
            package.load("twice.so")(X.reshape(shape)).ravel(), 2 * X.ravel()
        )
    assert "twice_main(const float *input0, float *output0);" in Path("twice.h").read_text()


def test_the_callable_checks_its_inputs(tensormorph):
    double = package.compile(write("double.mlir", doubler()))
    for awkward in (np.asfortranarray(X), X.astype(">f4"), np.repeat(X, 2, axis=1)[:, ::2]):
        np.testing.assert_array_equal(double(awkward), 2 * X)
    with pytest.raises(TensorMorphError, match=r"shape \(2, 3\), but is float32 of shape \(3, 2\)"):
        double(X.T)
    with pytest.raises(TensorMorphError, match=r"must be float32 .* but is float64"):
        double(X.astype(np.float64))
    with pytest.raises(TensorMorphError, match="takes 1 input"):
        double(X, X)


def test_example_inputs_pin_the_batch(tensormorph):
    x = np.random.default_rng(0).normal(size=(3, 3, 8, 8)).astype(np.float32)
    compiled = package.compile(write("dynamic.mlir", conv_net(graph.DYNAMIC)), x, threads=2)
    np.testing.assert_allclose(compiled(x), stock.load(conv_net(3), reference=True)(x), atol=1e-4)


def test_a_dynamic_batch_needs_the_option(tensormorph):
    write("dynamic.mlir", conv_net(graph.DYNAMIC))
    tensormorph("compile", "dynamic.mlir").fails_with("tensor<?x3x8x8xf32>", "--batch N")
    assert tensormorph("compile", "dynamic.mlir", "--batch", 2, "--verify").status == 0
    assert package.load("dynamic.so").signature.outputs[0].shape == (2, 4, 8, 8)


def test_output_shapes_are_inferred(tensormorph):
    model = CASES / "stock-faults" / "transpose-of-argument-dynamic-result.mlir"
    compiled = package.compile(model)
    x = np.random.default_rng(0).normal(size=compiled.signature.inputs[0].shape).astype(np.float32)
    np.testing.assert_array_equal(compiled(x), x)
    assert "?" in model.read_text()


def test_a_failure_leaves_earlier_outputs_alone(tensormorph):
    assert tensormorph("compile", "model.mlir", "-o", "old.so", "--target", "sse2").status == 0
    earlier = Path("old.so").read_bytes(), Path("old.h").read_bytes()
    result = tensormorph("compile", CASES / "shapes" / "elided-weights.mlir", "-o", "old.so")
    result.fails_with("weights are elided", "elided-weights.mlir:")
    assert tensormorph("compile", "model.mlir", "-o", "old.so", "--tolerance", 0).status == 1
    assert (Path("old.so").read_bytes(), Path("old.h").read_bytes()) == earlier
    assert sorted(path.name for path in Path().iterdir()) == ["model.mlir", "old.h", "old.so"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["missing.mlir"], "missing.mlir: No such file"),
        (["model.mlir", "-o", "model.mlir"], "would overwrite the model"),
        (["model.mlir", "-o", "."], "name a file"),
        (["model.mlir", "-o", "model.mlir/x.so"], "cannot write"),
        (["model.mlir", "--function", "forward"], "public functions: main"),
        (["model.mlir", "--threads", "0"], "whole number from 1"),
        (["model.mlir", "--min-profit", "nan"], "finite number"),
        (["model.mlir", "--advisor", "no such"], "no such"),
        (["model.mlir", "--pass-option", "fuse-nothing=1"], "fuse-nothing"),
    ],
)
def test_bad_arguments(tensormorph, words, message):
    tensormorph("compile", *words).fails_with(message)


def test_a_newer_library_is_refused():
    with pytest.raises(TensorMorphError, match="tensormorph-signatures version 4"):
        signature.from_json(b'{"format": "tensormorph-signatures", "version": 4}')


def test_missing_or_wrong_tools(tensormorph, monkeypatch, request):
    monkeypatch.setenv("TENSORMORPH_PLUGIN", write("broken.so", "not a library"))
    tensormorph("compile", "model.mlir").fails_with("cannot load", "broken.so")
    request.addfinalizer(toolchain.tool.cache_clear)
    toolchain.tool.cache_clear()
    monkeypatch.setenv("TENSORMORPH_LLVM_BIN", str(Path.cwd()))
    tensormorph("compile", "model.mlir").fails_with("not found", "apt install mlir-22-tools")
    Path(write("mlir-opt", "#!/bin/sh\necho LLVM version 19.1.7\n")).chmod(0o755)
    tensormorph("compile", "model.mlir").fails_with("is version 19", "apt install mlir-22-tools")
