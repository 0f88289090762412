"""Small models, and the C programs and Python processes that tests run them from."""

import subprocess
import sys

import numpy as np
import onnx

from tensormorph.graph.builder import Builder
from tensormorph.support import toolchain

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]


def product(factor=1, rows=2, size=16, name="main"):
    """On ones, each output is `factor` times `size`."""
    f = Builder(name)
    weights = np.full((1, size, size), factor, "f4")
    weights[0, 0] += np.arange(size)  # So that it is no splat.
    weights[0, 1] -= np.arange(size)
    return f.finish(f.matmul(f.input((1, rows, size)), weights))


def onnx_product(path, factor, name="x"):
    """Its weights are in a file of their own."""
    make, kind = onnx.helper, onnx.TensorProto.FLOAT
    ports = [[make.make_tensor_value_info(each, kind, [1, 32])] for each in (name, "y")]
    matrix = onnx.numpy_helper.from_array(factor * np.tri(32, dtype="f4"), "w")
    graph = make.make_graph([make.make_node("MatMul", [name, "w"], ["y"])], "g", *ports, [matrix])
    path.with_suffix(".data").unlink(missing_ok=True)
    model = make.make_model(graph, opset_imports=[make.make_opsetid("", 17)], ir_version=9)
    onnx.save(model, path, save_as_external_data=True, location=f"{path.stem}.data")
    return path


def saved(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def run(*command, status=0, **how):
    words = list(map(str, command))
    done = subprocess.run(words, capture_output=True, text=True, check=False, timeout=300, **how)
    assert done.returncode == status, done.stdout[-2000:] + done.stderr[-2000:]
    return done


def python(code, *words, emulator=(), **how):
    return run(*emulator, sys.executable, "-c", code, *words, **how)


def program(source, *inputs):
    """Builds a C or C++ file beside its headers."""
    compiler = ["g++", "-std=c++17"] if source.suffix == ".cpp" else [toolchain.tool("clang")]
    run(*compiler, *STRICT, source, *inputs, "-lm", "-o", source.with_suffix(""))
    return source.with_suffix("")
