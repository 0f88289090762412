"""What compiled code promises its callers."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from kernel_layers import Net, sample

from support.cases import TEST_FOLDER
from support.compiled import CompiledCheck, KernelCheck
from support.samples import Sample, joined
from tensormorph import building, graph, stock
from tensormorph.building import linker, symbols
from tensormorph.support import toolchain

COUNTING_CALLER = """
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
void network(const float *, float *);
static int allocations;
void *__real_malloc(size_t);
int __real_posix_memalign(void **, size_t, size_t);
void *__wrap_malloc(size_t n) { return allocations++, __real_malloc(n); }
int __wrap_posix_memalign(void **p, size_t a, size_t n) {
  return allocations++, __real_posix_memalign(p, a, n);
}
static long faults(void) { struct rusage u; getrusage(RUSAGE_SELF, &u); return u.ru_minflt; }
static float input[1 << 18], output[1 << 18];
int main(void) {
  network(input, output);
  int first = allocations;
  long before = faults();
  for (int i = 0; i < 50; i++) network(input, output);
  long after = faults();
  printf("%d %d %ld", first, allocations - first, after - before);
}
"""


def network():
    """Residual blocks, and in their midst an op that stock lowering runs."""
    g = Net("network")
    x = g.input((1, 48, 48, 32))
    for _ in range(2):
        x = g.add(g.conv(g.clamp(g.conv(x, 32, 3, pad=(1,) * 4), 0, 6), 32, 3, pad=(1,) * 4), x)
        x = g.cast(g.unary("abs", g.cast(x, "bf16")), "f32")
    return g.finish(g.conv(x, 8))


def test_later_calls_allocate_nothing_and_need_only_libc_and_libm(tmp_path):
    toolchain.run_pipeline(network(), ["tensormorph-to-llvm"], tmp_path / "net.mlir")
    translate = [toolchain.tool("mlir-translate"), "--mlir-to-llvmir", tmp_path / "net.mlir"]
    toolchain.run([*translate, "-o", tmp_path / "net.ll"])
    (tmp_path / "caller.c").write_text(COUNTING_CALLER)
    flags = ["-O2", "-nodefaultlibs", "-lc", "-lm", "-Wl,--wrap=malloc,--wrap=posix_memalign"]
    sources = [tmp_path / "net.ll", tmp_path / "caller.c"]
    toolchain.run([toolchain.tool("clang"), *sources, *flags, "-o", tmp_path / "caller"])
    first, later, faults = map(int, toolchain.run([tmp_path / "caller"]).stdout.split())
    assert (first, later) == (1, 0)
    assert faults < 50  # A fresh workspace would fault in 200 pages a call.
    assert not re.search(r"\[\d+ x float\] \[", (tmp_path / "net.ll").read_text())


def test_calls_from_many_threads_do_not_disturb_each_other():
    function = building.load(network())
    inputs = np.random.default_rng(0).normal(size=(8, 1, 48, 48, 32)).astype("f4")
    expected = [function(x) for x in inputs]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(function, [*inputs] * 20))
    assert all(np.array_equal(y, expected[i % 8]) for i, y in enumerate(results))


def test_the_workspace_is_little_more_than_the_live_tensors(tmp_path):
    report = tmp_path / "kernels.json"
    lowering = toolchain.pass_with_options("tensormorph-to-llvm", {"kernel-report": report})
    toolchain.run_pipeline(network(), [lowering])
    (function,) = json.loads(report.read_text())["functions"]
    assert function["peak_live_bytes"] == 48 * 48 * 32 * (4 + 4 + 2)
    assert (
        function["peak_live_bytes"] <= function["arena_bytes"] <= 1.25 * function["peak_live_bytes"]
    )
    assert function["stock_ops"] == ["tosa.abs"] * 2


class OwnPipelineCheck(CompiledCheck):
    """tensormorph-lower-kernels on each function, then stock passes alone."""

    def compile(self, source, library):
        module = graph.parse_generic(source)
        signatures = symbols.assign_symbols(module, "samples")
        stock.prepare.set_calling_convention(module)
        passes = ["func.func(tensormorph-lower-kernels)"]
        passes += stock.lowering_passes(module, fuse_elementwise=False)
        lowered = library.with_suffix(".mlir")
        toolchain.run_pipeline(graph.print_generic(module), passes, lowered)
        linker.link(lowered, library, signatures, ["-O1", "-march=native"])


def test_kernels_work_in_a_pipeline_of_stock_passes():
    names = "attention", "dense_block_without_copies", "winograd_non_finite", "integer_zero_points"
    assert OwnPipelineCheck("relaxed")([sample(name) for name in names]) == {}


def test_a_result_may_be_an_argument_a_constant_or_another_result():
    g = Net("results")
    x = g.input((3, 5))
    y = g.unary("abs", x)
    text = g.finish(y, x, y, g.reshape(y, (15,)), g.const([1.0, 2.0]), g.concat([y, x, y], 0))
    inputs = [np.linspace(-1, 1, 15).reshape(3, 5).astype("f4").astype("f8")]
    assert KernelCheck(rewrite=False)([Sample("results", text, inputs)]) == {}


VARIABLE = """
tosa.variable @total = dense<1.0> : tensor<3xf32>
func.func @step(%x: tensor<3xf32>) -> tensor<3xf32> {
  %old = tosa.variable_read @total : tensor<3xf32>
  %size = tosa.abs %old : (tensor<3xf32>) -> tensor<3xf32>
  tosa.variable_write @total, %x : tensor<3xf32>
  %sum = tosa.add %size, %x : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %sum : tensor<3xf32>
}
"""


def test_a_variable_keeps_the_value_that_was_read():
    step = building.load(VARIABLE)
    assert step(np.full(3, 10, "f4")).tolist() == [11] * 3
    assert step(np.full(3, 100, "f4")).tolist() == [110] * 3


def test_weights_reach_the_code_from_a_path_with_odd_characters(tmp_path):
    folder = tmp_path / 'a "b" \\n é'
    folder.mkdir()
    case = sample("groups_written_into_the_result")
    lowering = toolchain.pass_with_options("tensormorph-to-llvm", {"weights-file": folder / "w"})

    class Check(CompiledCheck):
        def compile(self, source, library):
            toolchain.run_pipeline(source, [lowering], tmp_path / "lowered.mlir")
            signatures = symbols.assign_symbols(graph.parse_generic(source), "samples")
            linker.link(tmp_path / "lowered.mlir", library, signatures, ["-O1"])

    assert Check("relaxed")([case]) == {}
    assert (folder / "w").stat().st_size > 0


@pytest.mark.parametrize("option", ["weights-file", "kernel-report"])
def test_a_file_that_cannot_be_written_is_named(option, tmp_path):
    path = tmp_path / "missing" / "file"
    lowering = toolchain.pass_with_options("tensormorph-to-llvm", {option: path})
    with pytest.raises(toolchain.ToolError, match=f"{option}: cannot write .*No such file"):
        toolchain.run_pipeline(joined([sample("attention")]), [lowering])


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("shapes/unranked-mixed-with-ranked", "on a tensor of unknown rank"),
        ("shapes/elided-weights", "data is elided or cut short"),
    ],
)
def test_what_cannot_be_compiled_is_named(case, message):
    with pytest.raises(toolchain.ToolError, match=message):
        toolchain.run_pipeline(TEST_FOLDER / "cases" / f"{case}.mlir", ["tensormorph-to-llvm"])


def test_a_fused_activation_that_cannot_be_read_is_not_dropped():
    g = Net("main")
    source = g.finish(g.conv2d(g.input((1, 2, 2, 1)), np.ones((1, 1, 1, 1))))
    source = source.replace("acc_type", 'tensormorph.fused_activation = "gelu", acc_type')
    with pytest.raises(toolchain.ToolError, match="cannot compile this fused activation"):
        toolchain.run_pipeline(source, ["tensormorph-to-llvm"])


def test_unsigned_values_keep_their_sign():
    g = Net("main")
    x = g.transpose(g.input((2, 2), "ui8"), (1, 0))
    function = building.load(g.finish(g.cast(x, "f32"), g.clamp(x, 3, 200)))
    widened, clamped = function(np.array([[0, 127], [128, 255]], "u1"))
    assert widened.tolist() == [[0, 128], [127, 255]]
    assert clamped.tolist() == [[3, 128], [127, 200]]


def test_an_infinity_reaches_only_its_own_pixels_of_a_half_transposed_convolution():
    g = Net("main")
    geometry = {"pad": (0,) * 4, "stride": (2, 1)}
    x = g.input((1, 2, 1, 1), "f16")
    y = g.convolution("transpose_conv2d", x, np.full((1, 3, 1, 1), 2), [1], **geometry)
    options = building.Options(pass_options={"erase-fused-clamps": True})
    function = building.load(g.finish(g.clamp(y, 0, 100)), options)
    result = function(np.array([np.inf, 3], "f2").reshape(1, 2, 1, 1))
    assert result.ravel().tolist() == [100, 100, 100, 7, 7]


def test_extrema_without_a_kernel_start_at_infinity():
    g = Net("main")
    x = g.input((1, 1, 2, 2), "f16")
    lowest = float(np.finfo("f2").min)
    outputs = [
        g.reduce("max", x, 3),
        g.reduce("min", g.unary("abs", x), 3),
        g.max_pool2d(x, (1, 2), (1, 1), (0, 0, 1, 0)),
        g.pad(x, [0, 0, 0, 0, 0, 0, 1, 0], lowest),
    ]
    function = building.load(g.finish(*outputs), building.Options(fp_mode="strict"))
    inf = np.inf
    results = function(np.array([[[[-inf, -inf], [-inf, lowest]]]], "f2"))
    assert [result.ravel().tolist() for result in results] == [
        [-inf, lowest],
        [inf, -lowest],
        [-inf, -inf, -inf, lowest],
        [lowest, -inf, -inf, lowest, -inf, lowest],
    ]


@pytest.mark.parametrize(("accumulator", "kinds"), [("f32", {"conv": 1}), ("f16", {})])
def test_a_half_convolution_has_a_kernel_if_it_sums_in_f32(accumulator, kinds):
    g = Net("half")
    y = g.conv2d(g.input((1, 5, 6, 7), "f16"), g.rng.normal(size=(9, 3, 3, 7)))
    text = re.sub(r"acc_type = \w+", f"acc_type = {accumulator}", g.finish(y))
    check = KernelCheck()
    assert check([Sample("half", text, [g.rng.normal(size=(1, 5, 6, 7)).astype("f2")])]) == {}
    assert check.seen == kinds
