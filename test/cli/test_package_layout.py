"""The package's folders depend one way, and what was released stays importable."""

import importlib
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from cli_support import ROOT, doubler

import tensormorph
from support import programs

RELEASED = {
    words[0]: words[1:]
    for line in Path(__file__).with_name("released-names.txt").read_text().splitlines()
    if (words := line.partition("#")[0].split())
}


def python(code, *words, flags=(), path=()):
    folders = os.pathsep.join(map(str, [ROOT / "scripts", *path]))
    variables = {**os.environ, "PYTHONPATH": folders}
    return programs.run(sys.executable, *flags, "-c", code, *words, cwd=ROOT, env=variables).stdout


def test_imports_point_one_way():
    code = "from importlinter.cli import lint_imports_command as lint; lint()"
    assert " kept, 0 broken" in python(code, "--no-cache")


def test_running_needs_only_numpy(tmp_path):
    tensormorph.compile(doubler_file(tmp_path), output=tmp_path / "model.so")
    packages = tmp_path / "packages"
    packages.mkdir()
    for folder in Path(np.__file__).parents[1].glob("numpy*"):
        (packages / folder.name).symlink_to(folder)
    code = """
import os, sys, numpy, tensormorph
os.environ.update(PATH="", TENSORMORPH_LLVM_BIN="/nowhere", TENSORMORPH_PLUGIN="/nowhere")
print(tensormorph.load(sys.argv[1])(numpy.ones((2, 3), "f4")).sum())
"""
    assert python(code, tmp_path / "model.so", flags=["-S"], path=[packages]) == "12.0\n"


def doubler_file(folder):
    (folder / "model.mlir").write_text(doubler())
    return folder / "model.mlir"


@pytest.mark.parametrize("path", RELEASED)
def test_released_names(path):
    module = importlib.import_module(path)
    assert [name for name in RELEASED[path] if not hasattr(module, name)] == []


def test_old_paths_work_in_every_form_of_import():
    code = """
import tensormorph
assert tensormorph.runtime.load is tensormorph.load
from tensormorph import native, building
from tensormorph.errors import TensorMorphError
import tensormorph.frontends.extras
from tensormorph import *
assert native is building and building.__spec__.name == "tensormorph.building"
assert TensorMorphError is tensormorph.TensorMorphError
assert issubclass(tensormorph.frontends.extras.MissingExtraError, TensorMorphError)
print(compile.__module__, hasattr(tensormorph, "nothing"))
"""
    assert python(code) == "tensormorph.api False\n"


def test_the_released_way_to_write_tosa(tmp_path):
    torch = importlib.import_module("torch")
    pytorch = importlib.import_module("tensormorph.frontends.pytorch")
    program = pytorch.static_program(torch.nn.ReLU(), [torch.ones(1, 3)], 2)
    pytorch.write_tosa(program, None, None, tmp_path / "relu.mlir")
    x = np.array([[-1, 0, 1], [2, -2, 3]], np.float32)
    assert np.array_equal(tensormorph.compile(tmp_path / "relu.mlir")(x), np.maximum(x, 0))
