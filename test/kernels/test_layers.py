"""Each kernel is chosen where it should be, and is right on every target."""

import json
import re

import pytest
from kernel_layers import LAYERS, sample

from support.compiled import KernelCheck
from support.every_target import TARGETS, assert_right_on
from support.samples import joined
from tensormorph.support import targets, toolchain


@pytest.fixture(scope="module")
def samples():
    return [sample(name) for name in LAYERS]


def kernel_report(samples, target, folder):
    options = {"target": target, "kernel-report": folder / "kernels.json"}
    lowering = toolchain.pass_with_options("tensormorph-lower-kernels", options)
    toolchain.run_pipeline(joined(samples), [lowering], folder / "lowered.mlir")
    return json.loads(options["kernel-report"].read_text())["functions"]


@pytest.mark.sanitized
@pytest.mark.parametrize("target", TARGETS)
def test_every_op_has_a_kernel(samples, target, tmp_path):
    functions = kernel_report(samples, target, tmp_path)
    assert {f["name"]: f["stock_ops"] for f in functions} == {name: [] for name in LAYERS}


def test_each_graph_becomes_the_expected_kernels(samples, tmp_path):
    functions = kernel_report(samples, "avx2", tmp_path)
    kinds = {f["name"]: [kernel["kind"] for kernel in f["kernels"]] for f in functions}
    assert kinds == {name: expected for name, (_, expected) in LAYERS.items()}


@pytest.mark.parametrize("target", TARGETS)
def test_values_match_the_interpreter(samples, target):
    if target.endswith(("vnni", "bf16", "dot", "i8mm")):  # Their f32 kernels are the plain ones.
        samples = [each for each in samples if "xi8>" in each.text.partition("{")[0]]
    mode = "strict" if target == "scalar" else "relaxed"
    check = assert_right_on(target, samples, rewrite=False, fp_mode=mode)
    assert check.tally.decided_share > 0.99


def test_values_on_several_threads(samples):
    check = KernelCheck(rewrite=False, threads=3)
    assert check(samples) == {}
    assert check.tally.decided_share > 0.99


@pytest.mark.parametrize(
    ("target", "instructions"),
    [
        ("avx512", [r"vfmadd\w+ps\s.*%zmm", r"vpmaddwd\s.*%zmm"]),
        ("avx512vnni", [r"vpdpbusd\s.*%zmm"]),
        ("avxvnni", [r"\{vex\}\svpdpbusd\s.*%ymm"]),
        ("neon", [r"fmla\sv\d+\.4s", r"sm(ull|lal)2?\sv\d+\.4s"]),
    ],
)
def test_cross_compiled_code_uses_the_vector_unit(target, instructions, tmp_path):
    source = joined([sample("weights_as_argument"), sample("integer_matrix_by_vector")])
    lowering = f"tensormorph-to-llvm{{target={target}}}"
    toolchain.run_pipeline(source, [lowering], tmp_path / "lowered.mlir")
    translate = [toolchain.tool("mlir-translate"), "--mlir-to-llvmir", tmp_path / "lowered.mlir"]
    toolchain.run([*translate, "-o", tmp_path / "code.ll"])
    compiler = [toolchain.tool("clang"), "-O2", "-S", *targets.find(target).clang_flags]
    assembly = toolchain.run([*compiler, tmp_path / "code.ll", "-o", "-"]).stdout
    assert [pattern for pattern in instructions if not re.search(pattern, assembly)] == []
