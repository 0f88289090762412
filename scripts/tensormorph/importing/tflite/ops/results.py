"""How an operator's result leaves it: through its activation, and into its quantized type."""

from collections.abc import Callable

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import ArrayLike

from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import quantization
from tensormorph.importing.spellings.arithmetic import clamp, extremes, round_away
from tensormorph.importing.spellings.tensor import F32, I32, Tensor
from tensormorph.importing.tflite.flatbuffer import names_of
from tensormorph.importing.tflite.table import Node

ACTIVATIONS = names_of(schema.ActivationFunctionType)
BOUNDS = {
    "NONE": (None, None),
    "RELU": (0, None),
    "RELU6": (0, 6),
    "RELU_N1_TO_1": (-1, 1),
    "RELU_0_TO_1": (0, 1),
}


def _bounds(node: Node) -> tuple[int | None, int | None]:
    name = node.name if node.name in BOUNDS else ACTIVATIONS[node["fusedActivationFunction"] or 0]
    if name not in BOUNDS:
        raise UnsupportedError(f"its fused activation {name} is not supported")
    return BOUNDS[name]


def activated(node: Node, y: Tensor) -> Tensor:
    low, high = _bounds(node)
    if steps := node.quantization(-1):
        lowest, highest = extremes(node.dtype)

        def in_steps(bound: int | None) -> int | None:
            exact = float(F32.type(bound or 0) / F32.type(steps.scale))
            return None if bound is None else steps.zero + int(exact + np.copysign(0.5, exact))

        low, high = in_steps(low), in_steps(high)
        low = None if low is None or low <= lowest else low
        high = None if high is None or high >= highest else high
    return y if low is None and high is None else clamp(y, low, high)


def requantized(node: Node, y: Tensor, scale: ArrayLike, zero: int = 0) -> Tensor:
    """Integers of a scale, relative to the result's, as the result."""
    zeros = zero, node.steps(-1).zero
    return activated(
        node, quantization.rescale(y, quantization.fixed_point(scale), node.dtype, zeros)
    )


def centred(node: Node, index: int) -> Tensor:
    """An input's steps from its zero point."""
    x, zero = node.inputs[index], node.steps(index).zero
    return x.to(I32) - zero if zero else x.to(I32)


def real(node: Node, index: int) -> Tensor:
    x, steps = node.inputs[index], node.steps(index)
    return quantization.dequantize(
        x, steps.spread(steps.scales, x.rank), steps.spread(steps.zeros, x.rank)
    )


def quantized(node: Node, y: Tensor) -> Tensor:
    steps = node.steps(-1)
    scales, zeros = (steps.spread(values, y.rank) for values in (steps.scales, steps.zeros))
    return quantization.quantize(y, lambda x: round_away(x / scales), zeros, node.dtype)


def through_floats(spell: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """A quantized form from the float one, rounded once. LiteRT's may be a step away."""

    def spell_quantized(node: Node, *inputs: Tensor) -> Tensor:
        floats = [real(node, i) if node.quantization(i) else x for i, x in enumerate(inputs)]
        return activated(node, quantized(node, spell(node, *floats)))

    return spell_quantized
