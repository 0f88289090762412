"""Our route from TOSA to a library: the rewrites, the kernels, then LLVM."""

from tensormorph.building.library import (
    Built,
    build,
    check_destination,
    compile_library,
    compile_module,
    from_cache,
    header_path,
    load,
    publish,
)
from tensormorph.building.linker import loadable
from tensormorph.building.optimizer import optimize
from tensormorph.building.options import FP_MODES, PRECISIONS, WEIGHTS, Options, check_options

__all__ = [
    "FP_MODES",
    "PRECISIONS",
    "WEIGHTS",
    "Built",
    "Options",
    "build",
    "check_destination",
    "check_options",
    "compile_library",
    "compile_module",
    "from_cache",
    "header_path",
    "load",
    "loadable",
    "optimize",
    "publish",
]
