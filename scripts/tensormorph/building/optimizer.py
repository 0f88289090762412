"""From TOSA to better TOSA."""

import sys
from dataclasses import dataclass
from pathlib import Path

from tensormorph import graph
from tensormorph.building.options import Options
from tensormorph.graph.outline import Outline, listing_pass
from tensormorph.support import progress, toolchain
from tensormorph.support.toolchain import Source


@dataclass(frozen=True)
class Optimized:
    tosa: Path
    outline: Outline
    source_bytes: int
    """Of the model's constants before the rewrites."""
    remarks: str
    """What the passes printed."""


def optimize_to_file(source: Source, folder: Path, options: Options) -> Optimized:
    """The module after `tosa-opt` as bytecode, from which the next step maps the weights."""
    tosa, before, after = (folder / name for name in ("tosa.mlirbc", "before.json", "after.json"))
    passes = [listing_pass(before), *options.rewrite_passes(), listing_pass(after)]
    with progress.step("Optimizing"):
        done = toolchain.run_pipeline(source, passes, tosa, flags=["--emit-bytecode"])
    sys.stderr.write(done.stderr)  # Warnings, and the lines of debug-ai.
    return Optimized(tosa, Outline.read(after), Outline.read(before).weight_bytes, done.stderr)


def optimize(source: Source, options: Options) -> graph.Module:
    """The module after `tosa-opt` as Python objects, which hold its weights as text."""
    with progress.step("Optimizing"):
        done = toolchain.run_pipeline(source, options.rewrite_passes(), flags=graph.GENERIC_FORM)
        module = graph.parse_generic(done.stdout)
    sys.stderr.write(done.stderr)
    return module
