"""Finds the layers whose rounding, by `--weights` or `--precision`, causes most of the error.

The model is built with only its first layers rounded. What a run of layers adds is the distance
between two such builds, and the run that adds the most is halved while there is time.
"""

import functools
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tensormorph import building
from tensormorph.building import kernels, optimizer, report
from tensormorph.graph import Array
from tensormorph.support import files, progress
from tensormorph.verification.execution import run_apart
from tensormorph.verification.planning import Trial

_RULES = ("narrow-weights", "lower-precision", "round-attention")
_MOST_NAMED = 3
_SECONDS = 60
_FEWEST_RUNS = 4


@dataclass(frozen=True)
class Run:
    """Some neighbouring rounded layers, by their numbers."""

    start: int
    end: int
    squared_change: float


def _rewrites(model: Path, options: building.Options) -> dict[str, list[report.Decision]]:
    with files.scratch_folder() as folder:
        path = folder / "report.json"
        optimizer.optimize_to_file(model, folder, options.with_pass_option("report", path))
        return report.applied_by_function(report.read(path))


def _outputs(model: Path, options: building.Options, trial: Trial) -> Array:
    """All in one vector, each relative to the reference's largest value."""
    with files.scratch_folder() as folder:
        building.compile_library(model, folder / "model.so", options)
        found = run_apart(folder / "model.so", trial.inputs, trial.earlier)
    parts = [np.zeros(0)]
    for name, expected in trial.expected.items():
        for wanted, got in zip(expected, found[name], strict=True):
            if "float" in wanted.dtype.name:
                finite = np.isfinite(wanted := wanted.astype(np.float64))
                parts.append(got[finite] / (np.abs(wanted[finite]).max(initial=0) or 1))
    return np.nan_to_num(np.concatenate(parts), nan=1, posinf=1, neginf=-1)


def _describe(runs: Sequence[Run], layers: Sequence[str]) -> str:
    total = sum(run.squared_change for run in runs)
    if not total:
        return f"Rounding its {len(layers)} layers changes no float result."
    lines = [f"Of the {len(layers)} rounded layers, these cause most of the squared error:"]
    for run in runs[:_MOST_NAMED]:
        first, last, count = layers[run.start], layers[run.end - 1], run.end - run.start
        where = first if count == 1 else f"the {count} layers from {first} to {last}"
        lines.append(f"  {run.squared_change / total:4.0%}  {kernels.printable(where)}")
    return "\n".join(lines)


def largest_errors(model: Path, options: building.Options, trial: Trial) -> str:
    """The layers in words. Of several functions, it takes the one with the most rounded layers."""
    options = replace(options, threads=1)
    functions = [
        {place: each.location for place, each in enumerate(made) if each.rule in _RULES}
        for made in _rewrites(model, options).values()
    ]
    if not (layers := max(functions, key=len, default={})):
        return "No layer was rounded. `tensormorph explain` says why."
    places = [*layers, -1]

    @functools.cache
    def with_rounded(count: int) -> Array:
        return _outputs(model, options.with_pass_option("max-rewrites", places[count]), trial)

    def measured(start: int, end: int) -> Run:
        return Run(start, end, float(np.square(with_rounded(end) - with_rounded(start)).sum()))

    with progress.step("Finding the layers that cause the error"):
        runs, deadline = [measured(0, len(layers))], time.monotonic() + _SECONDS
        while len(runs) < _FEWEST_RUNS or time.monotonic() < deadline:
            if not (run := next((r for r in runs[:_MOST_NAMED] if r.end > r.start + 1), None)):
                break
            middle = (run.start + run.end) // 2
            runs.remove(run)
            runs += [measured(run.start, middle), measured(middle, run.end)]
            runs.sort(key=lambda each: -each.squared_change)
    return _describe(runs, list(layers.values()))
