"""Each limit of docs/limits.md: the plugin and the command name it, and work up to it."""

from pathlib import Path

import numpy as np
import pytest
from cli_support import doubler, write

from tensormorph import building, running
from tensormorph.graph.builder import Builder
from tensormorph.support import toolchain


def nested_regions(levels):
    """The module and the function are two of them."""
    count = levels - 2
    opened = "".join(f"%{n} = scf.execute_region -> tensor<2xf32> {{\n" for n in range(count))
    closed = "".join(f"scf.yield %{n + 1} : tensor<2xf32> }}\n" for n in reversed(range(count)))
    return f"""func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {{
      {opened} %{count} = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32>
      {closed} return %0 : tensor<2xf32> }}"""


def aliased(first, next_one, count, use):
    """Aliases nest without brackets."""
    sigil = use[use.index("@") - 1]
    lines = [f"{sigil}a0 = {first}"]
    lines += [f"{sigil}a{n + 1} = {next_one.replace('@', f'a{n}')}" for n in range(count)]
    marked = f"tosa.abs %x {use.replace('@', f'a{count}')}"
    return "\n".join(lines) + "\n" + nested_regions(2).replace(f"tosa.abs %x {ABS_TYPE}", marked)


def pool(kernel, stride, pad):
    f = Builder()
    return f.finish(f.max_pool2d(f.input((1, 1, 1, 8)), kernel, stride, pad))


def product(weights):
    f = Builder()
    return f.finish(f.matmul(f.input((1, 1, 1 << 16)), weights(f)))


def tiled(f):
    row = f.const(np.arange(4, dtype=np.float32).reshape(1, 1, 4))
    result = f.splat(0, (1, 1 << 16, 1 << 15)).type
    return f.op("tosa.tile", [row, f.const_shape((1, 1 << 16, 1 << 13))], result)


def live_together():
    f = Builder()
    x = f.input((1, 1 << 18, 1))
    squares = [f.matmul(x, f.reshape(f.add(x, n), (1, 1, 1 << 18))) for n in (1.0, 2.0)]
    return f.finish(f.reduce("sum", f.matmul(*squares), 2))


ABS_TYPE = ": (tensor<2xf32>) -> tensor<2xf32>"
ATTRIBUTE = f"{{note = #@}} {ABS_TYPE}"
INFERRED = """func.func @main(%x: tensor<1048576xf32>) -> tensor<?xf32> {
  %n = tosa.const_shape {values = dense<1048576> : tensor<1xindex>} : () -> !tosa.shape<1>
  %y = tosa.tile %x, %n : (tensor<1048576xf32>, !tosa.shape<1>) -> tensor<?xf32>
  return %y : tensor<?xf32> }"""
VARIABLE = """tosa.variable @state = dense<1.0> : tensor<600000000xf32>
func.func @main() -> tensor<600000000xf32> {
  %y = tosa.variable_read @state : tensor<600000000xf32>
  return %y : tensor<600000000xf32> }"""

NESTING = {
    "regions": (nested_regions(257), "regions are nested past the limit of 256"),
    "attribute": (aliased("1", "[#@]", 300, ATTRIBUTE), "attribute of 'tosa.abs' is nested past"),
    "type": (aliased("i8", "tuple<!@>", 300, ATTRIBUTE.replace("#", "!")), "limit of 256 levels"),
    "location": (
        aliased('loc("x")', 'loc("y"(#@))', 300, f"{ABS_TYPE} loc(#@)"),
        "a location of 'tosa.abs' is nested past",
    ),
    "doubling attribute": (aliased("1", "[#@, #@]", 60, ATTRIBUTE), "limit of 2^24 parts"),
}
SIZES = {
    "overflowing shape": (doubler(shape=(1 << 40, 1 << 40)), "limit of 2^36 elements"),
    "inferred shape": (INFERRED, "limit of 2^36 elements"),
    "axes": (doubler(shape=(1,) * 65), "limit of 64 axes"),
    "stride": (pool((1, 1), (1 << 62, 1), (0, 0, 0, 0)), "stride past the limit of 2^31"),
    "padding": (pool((1 << 30,) * 2, (1, 1), ((1 << 30) - 1, 0) * 2), "limit of 2^36 elements"),
    "splat": (product(lambda f: f.splat(2, (1, 1 << 16, 1 << 15))), "limit of 2^32 bytes"),
    "tile": (product(tiled), "limit of 2^32 bytes"),
    "workspace": (live_together(), "workspace is past the limit of 2^38 bytes"),
    "variable": (VARIABLE, "limit of 2 GB"),
}


@pytest.mark.parametrize("name", [*NESTING, *SIZES])
def test_past_a_limit_the_command_and_the_plugin_name_it(tensormorph, name):
    text, phrase = (NESTING | SIZES)[name]
    tensormorph("compile", write("past.mlir", text)).fails_with(phrase)
    with pytest.raises(toolchain.ToolError) as refusal:
        toolchain.run_pipeline(text, ["tosa-opt" if name in NESTING else "tensormorph-to-llvm"])
    assert phrase in str(refusal.value)


def test_sizes_do_not_limit_the_rewrites(tensormorph):
    assert tensormorph("opt", write("large.mlir", SIZES["overflowing shape"][0])).status == 0


def test_brackets_are_counted_before_mlir_overflows_its_stack(tensormorph):
    deep = f"module attributes {{a.b = {'[' * 200000}{']' * 200000}}} {{}}"
    tensormorph("opt", write("deep.mlir", deep)).fails_with("limit of 1024 levels")
    harmless = f'// {"(" * 2000}\nmodule attributes {{a.b = "\\"{"[" * 2000}"}} {{}}'
    assert tensormorph("opt", write("flat.mlir", harmless)).status == 0


def test_embedded_constants_past_the_limit_ask_for_a_weights_file(tmp_path):
    size = 2_100_000_000
    with (tmp_path / "sparse").open("wb") as file:
        file.write(b"\1")
        file.truncate(size)
    tensor = f"tensor<{size}xi8>"
    text = f"""func.func @look_up(%i: index) -> i8 {{
      %w = "tosa.const"() {{values = dense_resource<__elided__> : {tensor}, tensormorph.offset = 0}}
          : () -> {tensor}
      %y = tensor.extract %w[%i] : {tensor}
      return %y : i8 }}"""
    loading = toolchain.pass_with_options("tensormorph-load-weights", {"file": tmp_path / "sparse"})
    with pytest.raises(toolchain.ToolError, match="limit of 2 GB: give a weights-file"):
        toolchain.run_pipeline(text, [loading, "tensormorph-to-llvm"])


def test_models_at_the_limits_run():
    assert building.load(nested_regions(256))(np.float32([-1, 2])).tolist() == [1, 2]
    ones = (1,) * 64
    assert building.load(doubler(shape=ones))(np.full(ones, 3, np.float32)).item() == 6


def test_a_large_splat_takes_no_room_in_the_library(tensormorph):
    table = "tensor<1x4000000x2xf32>"
    text = f"""func.func @main(%i: tensor<1x1xi32>, %x: tensor<1x1x2xf32>) -> {table} {{
      %t = "tosa.const"() {{values = dense<1.5> : {table}}} : () -> {table}
      %y = tosa.scatter %t, %i, %x : ({table}, tensor<1x1xi32>, tensor<1x1x2xf32>) -> {table}
      return %y : {table} }}"""
    building.compile_library(text, Path("splat.so"))
    assert Path("splat.so").stat().st_size < 100_000
    found = running.load("splat.so")(np.int32([[7]]), np.float32([[[3, 4]]]))
    assert found[0, 7].tolist() == [3, 4]
    assert (np.delete(found, 7, 1) == 1.5).all()
