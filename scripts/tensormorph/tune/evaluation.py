"""Judges predictions on held-out samples, beside the policies that need no forest."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tensormorph.tune.measurements import Features, Measurement
from tensormorph.tune.training import Floats

POLICIES = ("advisor", "always_apply", "never_apply", "formula")


def _formula_profit(features: Features, flops_per_byte: float) -> float:
    """The profit if time were FLOPs plus `flops_per_byte` times bytes."""

    def cost(flops: str, *sizes: str) -> float:
        return (features[flops] or 0) + flops_per_byte * sum(features[size] or 0 for size in sizes)

    stays = features["reduction_length"] and not features["anchors_removed"]
    kept = cost("anchor_flops", "anchor_input_bytes", "anchor_output_bytes") if stays else 0
    before = kept + cost("flops_removed", "bytes_removed")
    return (before + 1) / (kept + cost("flops_added", "bytes_added") + 1)


def formula(measurements: Sequence[Measurement], flops_per_byte: float) -> Floats:
    return np.array(
        [_formula_profit(each.sample.features, flops_per_byte) for each in measurements]
    )


def _errors(predicted: Floats, measurements: Sequence[Measurement]) -> Floats:
    measured: Floats = np.array([each.profit for each in measurements])
    return np.abs(predicted / measured - 1)


def fit_formula(training: Sequence[Measurement]) -> float:
    """The FLOPs per byte with which the formula fits the training samples best."""
    measured = np.log([each.profit for each in training])
    return min(
        (2.0**power for power in range(-8, 9)),
        key=lambda balance: float(np.abs(np.log(formula(training, balance)) - measured).mean()),
    )


def figures(
    measurements: Sequence[Measurement], predicted: Floats, flops_per_byte: float
) -> dict[str, Any]:
    """Median errors of the ratio, and each policy's time over that of the best decisions.

    `time_over_best` is of the total time, which large layers dominate; `mean_time_over_best` gives
    every sample the same weight.
    """
    before: Floats = np.array([each.before for each in measurements])
    after: Floats = np.array([each.after for each in measurements])
    best = np.minimum(before, after)
    by_formula = formula(measurements, flops_per_byte)
    always = np.ones(len(measurements), bool)
    decisions = predicted >= 1, always, ~always, by_formula >= 1
    times: dict[str, Floats] = {
        policy: np.where(applied, after, before)
        for policy, applied in zip(POLICIES, decisions, strict=True)
    }
    return {
        "samples": len(measurements),
        "median_error": round(float(np.median(_errors(predicted, measurements))), 4),
        "formula_median_error": round(float(np.median(_errors(by_formula, measurements))), 4),
        "time_over_best": {
            policy: round(float(time.sum() / best.sum()), 4) for policy, time in times.items()
        },
        "mean_time_over_best": {
            policy: round(float(np.mean(time / best)), 4) for policy, time in times.items()
        },
    }
