"""The guards around compiled code's buffers catch each kind of stray access."""

import numpy as np
import pytest

from support.guarded import MemoryFaultError, guarded_calls
from tensormorph import graph
from tensormorph.building import linker, symbols
from tensormorph.graph.builder import Builder

# Copies one element of three, and so stands in for a kernel with a wrong index.
COPY = """
llvm.func @copy(%in: !llvm.ptr, %out: !llvm.ptr) {{
  %from = llvm.getelementptr {}[{}] : (!llvm.ptr) -> !llvm.ptr, f32
  %to = llvm.getelementptr {}[{}] : (!llvm.ptr) -> !llvm.ptr, f32
  %value = llvm.load %from : !llvm.ptr -> f32
  llvm.store %value, %to : f32, !llvm.ptr
  llvm.return
}}
"""


def copy(folder, *places):
    f = Builder("copy")
    signatures = symbols.assign_symbols(graph.load(f.finish(f.input([3]))), "guards")
    (folder / "copy.mlir").write_text(COPY.format(*places))
    linker.link(folder / "copy.mlir", folder / "copy.so", signatures, [])
    return guarded_calls(folder / "copy.so", [("copy", [np.array([1.0, 2.0, 3.0])])] * 2)


def test_elements_left_unwritten_are_nan(tmp_path):
    for (output,) in copy(tmp_path, "%in", 2, "%out", 0)[0]:
        np.testing.assert_array_equal(output, [3, np.nan, np.nan])


@pytest.mark.parametrize(
    ("places", "message"),
    [
        (("%in", 3, "%out", 0), "crashed"),
        (("%in", -1, "%out", 0), "crashed"),
        (("%in", 0, "%out", 3), "guard bytes were overwritten"),
        (("%in", 0, "%in", 1), "an input was overwritten"),
    ],
)
def test_stray_access_is_reported(tmp_path, places, message):
    for answer in copy(tmp_path, *places):
        assert isinstance(answer, MemoryFaultError)
        assert message in str(answer)
