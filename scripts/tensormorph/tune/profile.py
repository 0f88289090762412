"""Trains on a profile's measurements and writes its forests, manifest and plot."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from tensormorph.support import files
from tensormorph.support.errors import TensorMorphError
from tensormorph.tune import evaluation, training
from tensormorph.tune.measurements import Measurement, Store
from tensormorph.tune.patterns import FAMILIES, REWRITES
from tensormorph.tune.training import Floats

FORMAT = "tensormorph-profile"
VERSION = 1
PLOT_NAME = "held-out.png"

Predictions = Mapping[str, tuple[Sequence[Measurement], Floats]]
"""Each family's held-out samples and their predicted profits."""


def _plot(predictions: Predictions, path: Path) -> None:
    figure = Figure(figsize=(5, 5), layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel="measured profit", ylabel="predicted profit", title="Held-out networks")
    axes.loglog(base=2)
    for family, (measurements, predicted) in predictions.items():
        axes.scatter([each.profit for each in measurements], predicted, 12, alpha=0.7, label=family)
    axes.axline((1, 1), (2, 2), color="grey", linewidth=0.8)
    axes.axhline(1, color="lightgrey", zorder=0)
    axes.axvline(1, color="lightgrey", zorder=0)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(ScalarFormatter())
    axes.legend()
    with files.atomic_path(path) as staged:
        figure.savefig(staged, dpi=100, metadata={"Software": None})


def _held_out_figures(predictions: Predictions, flops_per_byte: float) -> dict[str, Any]:
    everything = [each for measurements, _ in predictions.values() for each in measurements]
    predicted = np.concatenate([predicted for _, predicted in predictions.values()])
    return {
        "networks": sorted({each.sample.network for each in everything}),
        "formula_flops_per_byte": flops_per_byte,
        **evaluation.figures(everything, predicted, flops_per_byte),
        "families": {
            family: evaluation.figures(*pair, flops_per_byte)
            for family, pair in predictions.items()
        },
    }


def write(store: Store) -> dict[str, Any]:
    """Write the profile beside its measurements, and give the manifest."""
    folder = store.path.parent
    trained_on = [each for each in store.measurements if not each.sample.held_out]
    seen = {each.sample.family for each in trained_on}
    if store.setup is None or not seen.issuperset(FAMILIES):
        missing = ", ".join(family for family in FAMILIES if family not in seen)
        raise TensorMorphError(
            f"{store.path} has no timings to train on for these rewrites yet: {missing}. "
            "Run tensormorph tune again to measure more"
        )
    predictions, families = {}, [family for family in REWRITES if family in seen]
    for family in families:
        forest = training.train([each for each in trained_on if each.sample.family == family])
        files.write_text(folder / f"{family}.json", forest.save_raw("json").decode() + "\n")
        held_out = [
            each
            for each in store.measurements
            if each.sample.held_out and each.sample.family == family
        ]
        if held_out:
            rows = [each.sample.features for each in held_out]
            predictions[family] = held_out, training.predict(forest, rows)

    manifest: dict[str, Any] = {
        "format": FORMAT,
        "version": VERSION,
        **asdict(store.setup),
        "training_samples": len(trained_on),
        "forests": {family: f"{family}.json" for family in families},
        "held_out": None,
    }
    if predictions:
        manifest["held_out"] = _held_out_figures(predictions, evaluation.fit_formula(trained_on))
        _plot(predictions, folder / PLOT_NAME)
    files.write_text(folder / "manifest.json", json.dumps(manifest, indent=2) + "\n")
    return manifest
