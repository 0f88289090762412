"""Small graphs around one layer, each the region that one rewrite would change."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from random import Random

import numpy as np

from tensormorph.graph import Value
from tensormorph.graph.builder import Builder
from tensormorph.tune.layers import Layer

_TO_NCHW, _TO_NHWC, _SWAP_SPACE = (0, 3, 1, 2), (0, 2, 3, 1), (0, 2, 1, 3)
_BLOCK = 32
BATCH_NORM = ("sub", "mul", "mul", "add")
_CHAINS = (BATCH_NORM, BATCH_NORM, ("mul", "add"), ("add",), ("mul",), (*BATCH_NORM, "mul"))


class Sketch(Builder):
    """A builder that fills in constants and makes random choices."""

    def __init__(self, name: str, random: Random) -> None:
        super().__init__(name)
        self.random = random

    def maybe(self, chance: float = 0.5) -> bool:
        return self.random.random() < chance

    def noise(self, shape: Sequence[int], element: str, scale: float = 1) -> Value:
        """Neither a splat nor an identity, which a back end could treat better than real data."""
        generator = np.random.default_rng(self.random.getrandbits(32))
        if element.startswith("i"):
            return self.const(generator.integers(1, 100, shape), element)
        return self.const(generator.uniform(0.5, 1.5, shape) * scale, element)

    def source(self, layer: Layer) -> Value:
        return self.input(layer.input_shape, layer.element)

    def dequantize(self, x: Value, scale: float) -> Value:
        return self.mul(self.cast(x, "f32"), scale)

    def anchor(
        self, layer: Layer, x: Value, *, padded: bool = True, quantized: bool = False
    ) -> Value:
        def weights(*shape: int) -> Value:
            if quantized:
                return self.dequantize(self.noise(shape, "i8"), 0.01 / layer.reduction_length)
            return self.noise(shape, layer.element, 1 / layer.reduction_length)

        if layer.op == "matmul":
            return self.matmul(x, weights(layer.batch, layer.inputs, layer.outputs))
        if layer.op == "conv2d":
            filters = weights(layer.outputs, *layer.kernel, layer.inputs)
        else:
            filters = weights(*layer.kernel, layer.inputs, layer.outputs // layer.inputs)
        bias = self.noise([layer.outputs], "i32" if layer.element == "i8" else layer.element)
        pad = same_padding(layer) if padded else [0] * 4
        stride, dilation = [layer.stride] * 2, [layer.dilation] * 2
        return self.convolution(
            layer.op, x, filters, bias, pad=pad, stride=stride, dilation=dilation
        )

    def chain(self, x: Value, ops: Sequence[str] = (), axis: int = -1) -> Value:
        """Arithmetic with one constant for each channel."""
        shape = [1] * len(x.type.shape)
        shape[axis] = x.type.shape[axis]
        for name in ops or self.random.choice(_CHAINS):
            x = self.binary(name, x, self.noise(shape, x.type.element))
        return x

    def relu6(self, x: Value, chance: float = 1) -> Value:
        return self.clamp(x, 0, 6) if self.maybe(chance) else x


def same_padding(layer: Layer) -> list[int]:
    """Top, bottom, left, right. TOSA wants the last window to end exactly at the border."""
    pad = []
    for extent, kernel in zip((layer.height, layer.width), layer.kernel, strict=True):
        span = (kernel - 1) * layer.dilation + 1
        total = span - 1 - (extent - 1) % layer.stride
        total += layer.stride if total < 0 else 0
        pad += [total // 2, total - total // 2]
    return pad


def _as_convolution(layer: Layer) -> Layer:
    return replace(layer, op="conv2d") if layer.op == "matmul" else layer


# Linear


def chain_after(f: Sketch, layer: Layer) -> list[Value]:
    y = f.anchor(layer, f.source(layer))
    return [f.chain(y, ["add"]) if layer.element == "i8" else f.relu6(f.chain(y), 0.5)]


def chain_behind_transpose(f: Sketch, layer: Layer) -> list[Value]:
    layer = _as_convolution(layer.in_floats)
    y = f.chain(f.transpose(f.anchor(layer, f.source(layer)), _TO_NCHW), axis=1)
    return [f.transpose(f.relu6(y, 0.5), _TO_NHWC)]


def chain_before(f: Sketch, layer: Layer) -> list[Value]:
    layer = layer.in_floats
    x = f.chain(f.source(layer), ["mul"] if any(same_padding(layer)) else [])
    return [f.anchor(layer, x)]


def chain_after_concat(f: Sketch, layer: Layer) -> list[Value]:
    layer = layer.in_floats
    branches = [f.anchor(layer, f.source(layer)) for _ in range(2)]
    return [f.chain(f.concat(branches, len(layer.input_shape) - 1))]


# Padding


def pad_before_convolution(f: Sketch, layer: Layer) -> list[Value]:
    layer = _as_convolution(layer)
    amounts = same_padding(layer)
    amounts = amounts if any(amounts) else [layer.stride] * 4
    return [f.anchor(layer, f.pad(f.source(layer), [0, 0, *amounts, 0, 0]), padded=False)]


def pad_before_pool(f: Sketch, layer: Layer) -> list[Value]:
    pool = Layer(layer.network, "conv2d", *layer.output_image[1:], layer.outputs, (3, 3), 2)
    x = f.pad(f.source(pool), [0, 0, *same_padding(pool), 0, 0], -math.inf)
    return [f.max_pool2d(x, (3, 3), (2, 2))]


def pad_of_pad(f: Sketch, layer: Layer) -> list[Value]:
    x = f.input(layer.output_image, layer.element)
    return [f.pad(f.pad(x, [0, 0, 1, 1, 0, 0, 0, 0]), [0, 0, 0, 0, 1, 1, 0, 0])]


# Transposes


def _nchw_input(f: Sketch, layer: Layer) -> Value:
    return f.transpose(f.input(layer.output_image, layer.in_floats.element), _TO_NCHW)


def transposes_that_cancel(f: Sketch, layer: Layer) -> list[Value]:
    x = f.transpose(_nchw_input(f, layer), _TO_NHWC)
    return [f.relu6(x)]


def transposes_that_compose(f: Sketch, layer: Layer) -> list[Value]:
    return [f.transpose(_nchw_input(f, layer), (0, 1, 3, 2))]


def channel_shuffle(f: Sketch, layer: Layer) -> list[Value]:
    batch, height, width, channels = layer.output_image
    x = f.transpose(f.input([batch, height, width, 2 * channels]), _TO_NCHW)
    x = f.reshape(x, [batch, 2, channels, height, width])
    return [f.transpose(x, (0, 3, 4, 2, 1))]


def transpose_of_pooled(f: Sketch, layer: Layer) -> list[Value]:
    return [f.transpose(f.input([layer.batch, 1, 1, layer.outputs]), _TO_NCHW)]


def elementwise_in_nchw(f: Sketch, layer: Layer) -> list[Value]:
    x = _nchw_input(f, layer)
    x = f.chain(x, axis=1) if f.maybe() else x
    x = f.add(x, _nchw_input(f, layer)) if f.maybe() else x
    x = f.mul(x, f.unary("sigmoid", x)) if f.maybe(0.25) else f.relu6(x)
    return [f.transpose(x, _TO_NHWC), *([x] if f.maybe(0.2) else [])]


def concat_in_nchw(f: Sketch, layer: Layer) -> list[Value]:
    parts = [_nchw_input(f, layer) for _ in range(f.random.randint(2, 4))]
    return [f.transpose(f.concat(parts, 1), _TO_NHWC)]


def reduction_in_nchw(f: Sketch, layer: Layer) -> list[Value]:
    return [f.reduce("sum", f.reduce("sum", _nchw_input(f, layer), 2), 3)]


def convolution_on_its_side(f: Sketch, layer: Layer) -> list[Value]:
    layer = _as_convolution(layer.in_floats)
    x = f.input([layer.input_shape[axis] for axis in _SWAP_SPACE], layer.element)
    return [f.transpose(f.anchor(layer, f.transpose(x, _SWAP_SPACE)), _SWAP_SPACE)]


# Activations


def clamp_after(f: Sketch, layer: Layer) -> list[Value]:
    layer = _as_convolution(layer.in_floats)
    return [f.relu6(f.anchor(layer, f.source(layer)))]


def clamp_in_two_steps(f: Sketch, layer: Layer) -> list[Value]:
    x = f.input(layer.output_image, layer.in_floats.element)
    return [f.binary("minimum", f.clamp(x, 0, math.inf), 6.0)]


# Fan-out


def _shared_anchor(f: Sketch, layer: Layer) -> Value:
    return f.anchor(layer.in_floats, f.source(layer.in_floats))


def _absorbable(f: Sketch, y: Value) -> Value:
    return f.relu6(y) if f.maybe(0.15) and len(y.type.shape) == 4 else f.relu6(f.chain(y), 0.5)


def chain_beside_shortcut(f: Sketch, layer: Layer) -> list[Value]:
    """The result is needed as it is too, as in a pre-activation residual block."""
    y = _shared_anchor(f, layer)
    return [_absorbable(f, y), y]


def chains_side_by_side(f: Sketch, layer: Layer) -> list[Value]:
    y = _shared_anchor(f, layer)
    return [_absorbable(f, y), *(f.relu6(f.chain(y), 0.5) for _ in range(2 if f.maybe(0.2) else 1))]


# Concat


def _branches(f: Sketch, layer: Layer) -> tuple[int, list[int]]:
    """A count and a shape: a few slabs of the layer's result, or many single pixels or rows."""
    batch, height, width, channels = layer.output_image
    if f.maybe():
        count = f.random.randint(2, 4)
        return count, [batch, height, width, max(1, channels // count)]
    return f.random.choice((6, 12)), [batch, 1, f.random.choice((1, width)), channels]


def elementwise_branches(f: Sketch, layer: Layer) -> list[Value]:
    count, shape = _branches(f, layer)
    operations: list[Callable[[Value], Value]] = [
        f.relu6,
        lambda x: f.unary("sigmoid", x),
        lambda x: f.mul(x, 0.7),
        lambda x: f.add(x, f.input(shape)),
    ]
    operation = f.random.choice(operations)
    return [f.concat([operation(f.input(shape)) for _ in range(count)], f.random.choice((1, 3)))]


def reduced_branches(f: Sketch, layer: Layer) -> list[Value]:
    count, shape = _branches(f, layer)
    return [f.concat([f.reduce("sum", f.input(shape), 3) for _ in range(count)], 1)]


def rearranged_branches(f: Sketch, layer: Layer) -> list[Value]:
    count, shape = _branches(f, layer)
    inputs = [f.input(shape) for _ in range(count)]
    if f.maybe():
        return [f.concat([f.reshape(x, [1, *shape]) for x in inputs], 2)]
    return [f.concat([f.transpose(x, _TO_NCHW) for x in inputs], 1)]


def matmul_branches(f: Sketch, layer: Layer) -> list[Value]:
    """Attention heads, with as many tokens as the layer is wide."""
    count, tokens, depth = f.random.choice((2, 4, 8)), layer.output_image[2], min(layer.inputs, 64)
    heads = [
        f.matmul(f.input([1, tokens, depth]), f.input([1, depth, tokens])) for _ in range(count)
    ]
    return [f.concat(heads, 0)]


# Precision


def quantized_layer(f: Sketch, layer: Layer) -> list[Value]:
    layer = replace(layer, element="f32", batch=1)
    x = f.dequantize(f.input(layer.input_shape, "i8"), 0.02)
    return [f.cast(f.mul(f.anchor(layer, x, quantized=True), 13.7), "i8")]


def layer_to_round(f: Sketch, layer: Layer) -> list[Value]:
    """Its channels fill whole blocks. Some become the wide, thin products of a decoder."""
    inputs, outputs = -(-layer.inputs // _BLOCK) * _BLOCK, max(layer.outputs, _BLOCK)
    layer = replace(layer, inputs=inputs, outputs=outputs, element="f32", batch=1)
    if layer.op == "depthwise_conv2d":
        layer = replace(layer, op="conv2d", kernel=(1, 1))
    if f.maybe(0.3):
        rows = f.random.choice((1, 1, 4, 32))
        layer = Layer(
            layer.network, "matmul", 1, rows, min(4 * inputs, 768), min(4 * outputs, 1024)
        )
    return [f.anchor(layer, f.source(layer))]


Pattern = Callable[[Sketch, Layer], list[Value]]


@dataclass(frozen=True)
class Family:
    pass_name: str
    patterns: dict[Pattern, int]
    """With how often each is drawn."""
    options: dict[str, str] = field(default_factory=dict)


FAMILIES = {
    "linear": Family(
        "tensormorph-fuse-linear",
        {chain_after: 4, chain_before: 3, chain_behind_transpose: 1, chain_after_concat: 1},
    ),
    "padding": Family(
        "tensormorph-fuse-padding", {pad_before_convolution: 7, pad_before_pool: 2, pad_of_pad: 1}
    ),
    "transpose": Family(
        "tensormorph-fuse-transpose",
        {
            elementwise_in_nchw: 8,
            transposes_that_compose: 1,
            channel_shuffle: 1,
            transpose_of_pooled: 1,
            transposes_that_cancel: 3,
            concat_in_nchw: 2,
            reduction_in_nchw: 1,
            convolution_on_its_side: 1,
        },
    ),
    "activation": Family("tensormorph-fuse-activations", {clamp_after: 3, clamp_in_two_steps: 1}),
    "fanout": Family("tensormorph-fuse-fanout", {chain_beside_shortcut: 1, chains_side_by_side: 1}),
    "concat": Family(
        "tensormorph-sink-concat",
        {elementwise_branches: 5, reduced_branches: 2, rearranged_branches: 2, matmul_branches: 2},
    ),
}

REWRITES = {
    **{family: [rewrite] for family, rewrite in FAMILIES.items()},
    "precision": [
        Family("tensormorph-fold-quantization", {quantized_layer: 1}),
        Family("tensormorph-lower-precision", {layer_to_round: 1}),
        *(
            Family("tensormorph-narrow-weights", {layer_to_round: 1}, {"weights": weights})
            for weights in ("int8", "int4", "bf16")
        ),
    ],
}
"""Those of every family. A profile needs only the ones in FAMILIES."""
