"""The rows of the table, by kind of op."""

from tensormorph.importing.onnx.ops import (
    control,
    layers,
    movement,
    pointwise,
    quantized,
    reductions,
    resampling,
)

__all__ = ["control", "layers", "movement", "pointwise", "quantized", "reductions", "resampling"]
