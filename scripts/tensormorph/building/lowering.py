"""From TOSA, through the kernels, to the LLVM dialect and a file of weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tensormorph.building import kernels
from tensormorph.building.options import Options
from tensormorph.support import progress, toolchain
from tensormorph.support.toolchain import Option, Source


@dataclass(frozen=True)
class Lowered:
    code: Path
    weights: Path
    functions: list[kernels.Function]


def lower_quietly(
    tosa: Source, new_names: Sequence[str], folder: Path, options: Options
) -> Lowered:
    """`new_names` has one for each function, which is empty if the function keeps its own."""
    code, weights = folder / "lowered.mlir", folder / "weights.bin"
    report = options.kernel_report or folder / "kernel-report.json"
    values: dict[str, Option] = {
        "target": options.target,
        "threads": options.threads,
        "fp-mode": options.fp_mode,
        "max-constant-growth": options.kernel_growth,
        "weights-file": weights,
        "link-weights": True,
        "link-runtime": True,
        "link-threads": True,
        "variable-sizes": True,
        "kernel-report": report,
        "time-kernels": options.time_kernels or None,
    }
    names = {"names": ",".join(new_names).rstrip(",") or None}
    passes = [
        toolchain.pass_with_options("tensormorph-rename-functions", names),
        toolchain.pass_with_options("tensormorph-to-llvm", values),
    ]
    with progress.step("Generating kernels"):
        toolchain.run_pipeline(tosa, passes, code)
    return Lowered(code, weights, kernels.read(report))


def lower(tosa: Source, new_names: Sequence[str], folder: Path, options: Options) -> Lowered:
    """As `lower_quietly`, with a warning if much of the work is left to scalar loops."""
    lowered = lower_quietly(tosa, new_names, folder, options)
    kernels.warn_of_scalar_loops(lowered.functions)
    return lowered
