"""Our route from TOSA to a shared object: the rewrites, the kernels, then LLVM."""

from tensormorph.building.library import (
    check_destination,
    compile_library,
    header_path,
    load,
    publish,
)
from tensormorph.building.lowering import compile_module
from tensormorph.building.optimizer import optimize
from tensormorph.building.options import FP_MODES, Options

__all__ = [
    "FP_MODES",
    "Options",
    "check_destination",
    "compile_library",
    "compile_module",
    "header_path",
    "load",
    "optimize",
    "publish",
]
