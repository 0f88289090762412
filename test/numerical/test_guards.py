"""The guards around compiled code's buffers catch each kind of stray access."""

import numpy as np
import pytest

from support.guarded import MemoryFaultError, guarded_calls
from support.processors import ARMV8, HOST, SSE2_ONLY, guarded_calls_on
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


@pytest.fixture(params=[None, HOST, SSE2_ONLY, ARMV8], ids=lambda p: p.name if p else "in Python")
def copy(request, tmp_path):
    processor, library = request.param, tmp_path / "copy.so"

    def run(*places):
        f = Builder("copy")
        signatures = symbols.assign_symbols(graph.load(f.finish(f.input([3]))), "guards")
        (tmp_path / "copy.mlir").write_text(COPY.format(*places))
        flags = [processor.clang_target] if processor else []
        linker.link(tmp_path / "copy.mlir", library, signatures, flags)
        calls = [("copy", [np.array([1.0, 2.0, 3.0])])] * 2
        if processor:
            return guarded_calls_on(processor, library, signatures, calls)
        return guarded_calls(library, calls)

    return run


def test_elements_left_unwritten_are_nan(copy):
    for (output,) in copy("%in", 2, "%out", 0)[0]:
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
def test_stray_access_is_reported(copy, places, message):
    for answer in copy(*places):
        assert isinstance(answer, MemoryFaultError)
        assert message in str(answer)
