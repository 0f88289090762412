"""TOSA that compiled code can plausibly get wrong, or must refuse: test/cases/compiled and kin."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tensormorph
from support.cases import TEST_FOLDER
from support.compiled import KernelCheck
from support.guarded import guarded_calls
from support.samples import Sample
from tensormorph import TensorMorphError, building, running
from tensormorph.graph import DYNAMIC, Type
from tensormorph.graph.builder import Builder
from tensormorph.support import toolchain

pytestmark = pytest.mark.sanitized


def case(name):
    return TEST_FOLDER / "cases" / "compiled" / f"{name}.mlir"


def test_unsigned_order():
    results = building.load(case("unsigned-maximum"))(np.uint8([200, 3]), np.uint8([100, 250]))
    assert [each.tolist() for each in results] == [[200, 250], [True, False], [200]]


def test_unsigned_casts_and_argmax():
    f = Builder()
    x, y = f.input((1, 3), "ui8"), f.input((3,))
    place = f.op("argmax", [x], Type.tensor((1,), "i32"), {"axis": "1 : i32"})
    compiled = building.load(f.finish(f.cast(x, "i32"), f.cast(x, "i8"), place, f.cast(y, "ui8")))
    results = compiled(np.uint8([[3, 255, 127]]), np.float32([-4, 200.4, 300]))
    assert [each.tolist() for each in results] == [
        [[3, 255, 127]],
        [[3, -1, 127]],
        [1],
        [0, 200, 255],
    ]


def test_an_op_that_would_read_unsigned_values_as_signed_is_refused():
    f = Builder()
    with pytest.raises(TensorMorphError, match=r"'tosa\.abs' on these unsigned values"):
        building.load(f.finish(f.unary("abs", f.input((2,), "ui8"))))


def test_int16_resize_and_transposed_convolution():
    assert building.load(case("int16-bilinear-resize"))(np.int16([[[[-30001]]]])).item() == -120004
    x = np.int16([-30001, 7, 255, 32767]).reshape(1, 2, 2, 1)
    f = Builder("grown")
    operands = [
        f.input(x.shape, "i16"),
        *map(f.const_shape, ([2048, 1024] * 2, [-512] * 2, [512] * 2)),
    ]
    grown = f.op(
        "resize",
        operands,
        Type.tensor((1, 4, 4, 1), "i48"),
        {"mode": "#tosa.resize_mode<BILINEAR>"},
    )
    spread = case("int16-strided-transposed-convolution").read_text().replace("@main", "@spread")
    assert (
        KernelCheck()([Sample("grown", f.finish(grown), [x]), Sample("spread", spread, [x])]) == {}
    )


def test_a_tensor_past_the_limit_is_refused():
    with pytest.raises(TensorMorphError, match=r"'tosa\.add' on a tensor past the limit of 2\^36"):
        building.load(case("more-elements-than-memory"))


def test_no_function_takes_the_place_of_the_c_librarys():
    text, x = case("function-named-like-libm").read_text(), np.float32([0.5, 1, 2, -3])
    with pytest.raises(toolchain.ToolError, match="'tanhf' belongs to the C library"):
        toolchain.run_pipeline(text, ["tensormorph-to-llvm"])
    assert np.allclose(building.load(text, building.Options(fp_mode="strict"))(x), np.tanh(x) + x)
    caller = """func.func @caller(%x: tensor<4xf32>) -> tensor<4xf32> {
      %y = call @tanhf(%x) : (tensor<4xf32>) -> tensor<4xf32>
      return %y : tensor<4xf32>
    }"""
    private = text.replace("func.func", "func.func private") + caller
    lowered = toolchain.run_pipeline(private, ["tensormorph-to-llvm{fp-mode=strict}"]).stdout
    assert "internal @tanhf" not in lowered
    assert "internal @model.function" in lowered


@pytest.mark.parametrize("language", ["c", "c++"])
def test_a_function_named_like_a_macro_gets_a_header_that_compiles(tmp_path, language):
    text = case("function-named-like-a-macro").read_text()
    (tmp_path / "m.mlir").write_text(text + text.replace("SIZE_MAX", "M_PI"))
    tensormorph.compile(tmp_path / "m.mlir", output=tmp_path / "m.so")
    user = f'#include <math.h>\n#include "{tmp_path}/m.h"\n'
    user += "void f() { m_SIZE_MAX(0, 0); m_M_PI(0, 0); }"
    toolchain.run([toolchain.tool("clang"), "-fsyntax-only", "-x", language, "-"], user)


def lookups():
    """A gather and a scatter, the second also on a table whose size the types hide."""
    f = Builder()
    table, indices = f.input((1, 3, 1024)), f.input((1, 2), "i32")
    rows = f.op("gather", [table, indices], Type.tensor((1, 2, 1024)))
    hidden = f.op("tensor.cast", [table], Type.tensor((1, DYNAMIC, 1024)))
    again = f.op("gather", [hidden, indices], rows.type)
    return f.finish(f.op("scatter", [table, indices, rows], table.type), again)


def test_bad_indices_stay_inside_the_buffers_and_are_reported_to_their_own_thread(tmp_path):
    building.compile_library(lookups(), tmp_path / "m.so", building.Options(rewrite=False))
    compiled, table = (
        running.load(tmp_path / "m.so"),
        np.arange(3072, dtype="f4").reshape(1, 3, 1024),
    )
    bad = [np.int32([[0, n]]) for n in (3, -1, 2**31 - 1, -(2**31))]
    for answer in guarded_calls(tmp_path / "m.so", [("main", [table, indices]) for indices in bad]):
        assert not isinstance(answer, Exception)

    def attempt(indices):
        try:
            return compiled(table, indices)[1][0, :, 0].tolist()
        except TensorMorphError as error:
            return str(error).partition(" at ")[0]

    with ThreadPoolExecutor(2) as pool:
        found = list(
            pool.map(attempt, [x for each in bad * 20 for x in (each, np.int32([[2, 1]]))])
        )
    assert found == ["main: an index is out of range", [2048, 1024]] * 80


def test_integer_division_never_traps():
    f = Builder()
    compiled = building.load(
        f.finish(f.binary("intdiv", f.input((2, 2), "i32"), f.input((1, 2), "i32")))
    )
    a = np.int32([[-(2**31), 7], [9, -(2**31)]])
    assert compiled(a, np.int32([[-1, 2]])).tolist() == [[-(2**31), 3], [-9, -(2**30)]]
    with pytest.raises(TensorMorphError, match="divided by zero"):
        compiled(a, np.int32([[1, 0]]))
