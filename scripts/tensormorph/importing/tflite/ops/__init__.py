"""The rows of the tables, by kind of op."""

from tensormorph.importing.tflite.ops import (
    layers,
    movement,
    pointwise,
    recurrent,
    reductions,
    softmax,
    state,
)

__all__ = ["layers", "movement", "pointwise", "recurrent", "reductions", "softmax", "state"]
