"""From TOSA, through the kernels, to the LLVM dialect and a file of weights."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tensormorph.building import kernels, weights
from tensormorph.building.options import Options
from tensormorph.support import progress, targets, toolchain
from tensormorph.support.toolchain import Option, Source


@dataclass(frozen=True)
class Variant:
    """The code for one target."""

    target: str
    code: Path
    placements: list[weights.Placement] = field(default_factory=list)


@dataclass(frozen=True)
class Lowered:
    variants: list[Variant]
    weights: Path
    functions: list[kernels.Function]
    """As this machine would run them."""

    @property
    def defers_packing(self) -> bool:
        """Several variants share weights that are not yet packed for any."""
        return len(self.variants) > 1


def _run(
    tosa: Source, new_names: Sequence[str], code: Path, options: Options, more: dict[str, Option]
) -> None:
    values: dict[str, Option] = {
        "threads": options.threads,
        "fp-mode": options.fp_mode,
        "max-constant-growth": options.kernel_growth,
        "link-weights": True,
        "link-runtime": True,
        "link-threads": True,
        "variable-sizes": True,
        "time-kernels": options.time_kernels or None,
    }
    names = {"names": ",".join(new_names).rstrip(",") or None}
    passes = [
        toolchain.pass_with_options("tensormorph-rename-functions", names),
        toolchain.pass_with_options("tensormorph-to-llvm", values | more),
    ]
    toolchain.run_pipeline(tosa, passes, code)


def lower_one(tosa: Source, new_names: Sequence[str], folder: Path, options: Options) -> Lowered:
    """`new_names` has one for each function, which is empty if the function keeps its own."""
    target, code, stored = targets.resolved(options.target), folder / "code.mlir", folder / "w.bin"
    report = options.kernel_report or folder / "kernel-report.json"
    more: dict[str, Option] = {"target": target, "weights-file": stored, "kernel-report": report}
    with progress.step("Generating kernels"):
        _run(tosa, new_names, code, options, more)
    return Lowered([Variant(target, code)], stored, kernels.read(report))


def lower(tosa: Source, new_names: Sequence[str], folder: Path, options: Options) -> Lowered:
    """As `lower_one`, for each target that the library is to hold."""
    held = targets.variants(options.target)
    if len(held) == 1 or options.time_kernels:
        return lower_one(tosa, new_names, folder, options)
    report = options.kernel_report or folder / "kernel-report.json"
    own, forms, variants = folder / "own.bin", folder / "forms.bin", []
    pool, reported = weights.Pool(folder / "w.bin"), targets.resolved(options.target)
    for target in held:
        more: dict[str, Option] = {"target": target, "weights-file": own, "forms-file": forms}
        more["kernel-report"] = report if target == reported else None
        with progress.step(f"Generating kernels for {target}"):
            _run(tosa, new_names, code := folder / f"{target}.mlir", options, more)
            variants.append(Variant(target, code, pool.add(own, forms)))
        own.unlink()
    return Lowered(variants, pool.path, kernels.read(report))
