"""The rows of the table, by kind of op."""

import torch

from tensormorph.importing.pytorch.ops import (
    complex_numbers,
    indexing,
    layers,
    linear_algebra,
    movement,
    pointwise,
    reductions,
    resampling,
    special,
)

__all__ = [
    "complex_numbers",
    "indexing",
    "layers",
    "linear_algebra",
    "movement",
    "pointwise",
    "reductions",
    "resampling",
    "special",
]

_aten = torch.ops.aten
ALWAYS_DECOMPOSED = {
    _aten.dropout.default,
    _aten.feature_dropout.default,
    _aten.alpha_dropout.default,
    _aten.feature_alpha_dropout.default,
    _aten.rrelu.default,
    _aten.lstm.data,
    _aten.gru.data,
}
"""Ops that count as random, but are so only in training."""
