"""From TOSA to better TOSA."""

import sys

from tensormorph import graph
from tensormorph.building.options import Options
from tensormorph.support import progress, toolchain
from tensormorph.support.toolchain import Source


def optimize(source: Source, options: Options) -> graph.Module:
    """The module after `tosa-opt`."""
    with progress.step("Optimizing"):
        done = toolchain.run_pipeline(source, options.rewrite_passes(), flags=graph.GENERIC_FORM)
        module = graph.parse_generic(done.stdout)
    sys.stderr.write(done.stderr)  # Warnings, and the lines of debug-ai.
    return module
