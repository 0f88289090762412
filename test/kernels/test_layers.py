"""Each kernel is chosen where it should be, and is right on every target."""

import json
import re

import pytest
from kernel_layers import LAYERS, sample

from support.compiled import CompiledCheck, KernelCheck
from support.samples import joined
from tensormorph import graph
from tensormorph.building import linker, symbols
from tensormorph.support import targets, toolchain


@pytest.fixture(scope="module")
def samples():
    return [sample(name) for name in LAYERS]


def test_each_graph_becomes_the_expected_kernels(samples, tmp_path):
    options = {"target": "avx2", "kernel-report": tmp_path / "kernels.json"}
    lowering = toolchain.pass_with_options("tensormorph-lower-kernels", options)
    toolchain.run_pipeline(joined(samples), [lowering])
    functions = json.loads(options["kernel-report"].read_text())["functions"]
    kinds = {f["name"]: [kernel["kind"] for kernel in f["kernels"]] for f in functions}
    assert kinds == {name: expected for name, (_, expected) in LAYERS.items()}
    assert not any(function["stock_ops"] for function in functions)


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({}, marks=pytest.mark.sanitized),
        {"threads": 3},
        {"target": "scalar", "fp_mode": "strict"},
    ],
    ids=str,
)
def test_values_match_the_interpreter(samples, options):
    check = KernelCheck(rewrite=False, **options)
    assert check(samples) == {}
    assert check.tally.decided_share > 0.99


def lower_for(target, source, lowered):
    toolchain.run_pipeline(source, [f"tensormorph-to-llvm{{target={target}}}"], lowered)


class ForeignShapeCheck(CompiledCheck):
    """Another machine's loop nests and vector widths, compiled for this one."""

    def __init__(self, target):
        super().__init__("relaxed")
        self.target = target

    def compile(self, source, library):
        lowered = library.with_suffix(".mlir")
        lower_for(self.target, source, lowered)
        features = r", target_features = #llvm.target_features<[^>]*>"
        lowered.write_text(re.sub(features, "", lowered.read_text()))
        signatures = symbols.assign_symbols(graph.parse_generic(source), "samples")
        linker.link(lowered, library, signatures, ["-O1", "-march=native"])


@pytest.mark.parametrize("target", ["avx512vnni", "avx512", "avxvnni", "avx2", "neon"])
def test_the_tiles_of_other_machines_give_the_same_values(samples, target):
    names = ["bottleneck_with_residual", "winograd_non_finite", "attention", "resampling"]
    if target.endswith("vnni"):  # Their float tiles are those of the plain target.
        names = []
    # Integer tiles name their instructions. AVX-512 has those of AVX-VNNI too.
    runners = {"avxvnni": ["avxvnni", "avx512vnni"], "neon": ["host"]}.get(target, [target])
    if any(targets.find(each).runs_here for each in runners):
        names += ["integer_chain", "integer_matrix_by_vector", "integer_zero_points"]
    if not names:
        pytest.skip("this processor has no VNNI")
    assert ForeignShapeCheck(target)([s for s in samples if s.name in names]) == {}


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
    lower_for(target, source, tmp_path / "lowered.mlir")
    translate = [toolchain.tool("mlir-translate"), "--mlir-to-llvmir", tmp_path / "lowered.mlir"]
    toolchain.run([*translate, "-o", tmp_path / "code.ll"])
    compiler = [toolchain.tool("clang"), "-O2", "-S", *targets.find(target).clang_flags]
    assembly = toolchain.run([*compiler, tmp_path / "code.ll", "-o", "-"]).stdout
    assert [pattern for pattern in instructions if not re.search(pattern, assembly)] == []
