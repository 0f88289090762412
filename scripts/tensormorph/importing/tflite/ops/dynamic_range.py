"""Layers with int8 weights and float inputs, which LiteRT quantizes at each call."""

from collections.abc import Sequence

from tensormorph.graph import Array
from tensormorph.importing.spellings import arithmetic, products, quantization, reductions, sizes
from tensormorph.importing.spellings.arithmetic import clamp, round_away
from tensormorph.importing.spellings.tensor import F32, F64, I8, Tensor, constant, op, select
from tensormorph.importing.spellings.windows import Windows


def to_own_range(x: Tensor, axes: Sequence[int], asymmetric: bool) -> tuple[Tensor, Tensor, Tensor]:
    """A dynamic-range layer's input as int8, with its scale and zero point."""
    if asymmetric:
        low, high = (
            clamp(reductions.reduce("min", x, axes), None, 0),
            clamp(reductions.reduce("max", x, axes), 0),
        )
        exact = select(low.equals(high), 1, (high.to(F64) - low.to(F64)) / 255)
        zero = round_away(clamp(-128 - low.to(F64) / exact, -128, 127)).to(F32)
        scale, inverse = exact.to(F32), 1 / exact.to(F32)
    else:
        size = reductions.reduce("max", arithmetic.absolute(x), axes)
        size = select(size.equals(0), 127, size)
        zero, scale, inverse = constant(0, F32), size / 127, 127 / size
    return quantization.quantize(x, lambda x: round_away(x * inverse + zero), 0, I8), scale, zero


def of_each_image(x: Tensor, asymmetric: bool) -> tuple[Tensor, Tensor, Tensor]:
    """As one long row, which reduces faster than a few channels at a time."""
    steps, *ranges = to_own_range(
        x.reshape(x.shape[0], sizes.product(x.shape[1:])), [1], asymmetric
    )
    scale, zero = (y.reshape(y.shape[0], *[1] * (x.rank - 1)) if y.rank else y for y in ranges)
    return steps.reshape(*x.shape), scale, zero


def convolution(x: Tensor, weights: Array, scales: Array, layout: Windows) -> Tensor:
    """LiteRT gives the input a zero point only if the weights' scales differ."""
    asymmetric, filters = len(set(scales)) > 1, weights.view(I8)
    steps, scale, zero = of_each_image(x, asymmetric)
    groups = x.shape[-1] // weights.shape[-1]
    if asymmetric:
        whole = op("tosa.cast", [zero], zero.shape, I8)
        sums = products.convolution_about(steps, whole, filters, 0, layout, groups)
    else:
        sums = products.convolution(steps, constant(filters), None, layout, groups, (0, 0))
    return sums.to(F32) * (scale * scales)


def linear(x: Tensor, weights: Array, scales: Array, asymmetric: bool) -> Tensor:
    steps, scale, zero = to_own_range(x, [-1], asymmetric)
    sums = products.linear(steps, constant(weights.view(I8)), None, (0, 0))
    sums = sums - zero.to(sums.dtype) * weights.view(I8).sum(-1) if asymmetric else sums
    return sums.to(F32) * (scale * scales)
