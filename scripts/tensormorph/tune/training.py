"""Fits one XGBoost forest for each family to the logarithm of the measured profit."""

from collections.abc import Sequence

import numpy as np
import xgboost
from numpy.typing import NDArray

from tensormorph.tune.measurements import Features, Measurement

Floats = NDArray[np.float64]

# Few and pruned trees: the timings are noisy, and a profile is parsed at every compile.
_MOST_TREES = 40
_PARAMETERS = {
    "objective": "reg:squarederror",
    "max_depth": 5,
    "eta": 0.15,
    "min_child_weight": 3,
    "gamma": 0.05,
    "subsample": 0.8,
    "colsample_bynode": 0.8,
    "nthread": 1,
    "seed": 0,
}
_FOLDS = 5

# What the plugin reports as missing when the batch, or the image's size too, is dynamic.
_NEED_BATCH = (
    *("batch", "anchor_flops", "anchor_input_bytes", "anchor_output_bytes", "intensity"),
    *("anchor_traffic", "copy_share"),
    *("flops_removed", "flops_added", "flops_ratio", "bytes_removed", "bytes_added", "bytes_ratio"),
)
_NEED_SIZE = (*_NEED_BATCH, "input_height", "input_width")
_WEIGHT_OF_DYNAMIC_COPY = 0.15


def _table(rows: Sequence[Features], names: Sequence[str], missing: Sequence[str] = ()) -> Floats:
    cells = [[None if name in missing else row.get(name) for name in names] for row in rows]
    return np.array(cells, np.float64)


def train(measurements: Sequence[Measurement]) -> xgboost.Booster:
    """Each sample is also shown as if its shape were dynamic, so missing values are learnt too."""
    rows = [measurement.sample.features for measurement in measurements]
    names = list(dict.fromkeys(name for row in rows for name in row))
    views = ((), _NEED_BATCH, _NEED_SIZE)
    data = xgboost.DMatrix(
        np.concatenate([_table(rows, names, missing) for missing in views]),
        np.tile(np.log([measurement.profit for measurement in measurements]), len(views)),
        weight=np.repeat([_WEIGHT_OF_DYNAMIC_COPY if view else 1 for view in views], len(rows)),
        feature_names=names,
        nthread=1,
    )
    trees = _MOST_TREES
    if len(rows) >= 2 * _FOLDS:
        fold = np.tile(np.arange(len(rows)) % _FOLDS, len(views))
        splits = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(_FOLDS)]
        history = xgboost.cv(_PARAMETERS, data, _MOST_TREES, folds=splits, as_pandas=False)
        trees = 1 + int(np.argmin(history["test-rmse-mean"]))
    return xgboost.train(_PARAMETERS, data, trees)


def predict(forest: xgboost.Booster, rows: Sequence[Features]) -> Floats:
    """The profit of each candidate."""
    names = list(forest.feature_names or ())
    data = xgboost.DMatrix(_table(rows, names), feature_names=names, nthread=1)
    return np.exp(forest.predict(data).astype(np.float64))
