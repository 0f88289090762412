"""Quantized layers, and float layers whose numbers survive rounding, so that it must be exact."""

import numpy as np

from support import random_ops as ops
from support.motifs import layers
from support.random_graph import BATCH, RandomGraph, Style
from tensormorph.graph import Type

BLOCK = 32


def dequantized(g, x, scale, zero):
    if g.chance(0.5):
        return g.mul(g.cast(g.sub(g.cast(x, "i32"), zero), "f32"), scale)
    return g.mul(g.sub(g.cast(x, "f32"), zero), scale)


def dequantized_live(g, x, zero, scale):
    x = g.sub(g.cast(x, "i32"), zero) if g.chance(0.7) else x
    return g.mul(g.cast(x, "f32"), g.mul(scale, 1e-3))


def quantized(g, x, scale):
    x, zero = g.mul(x, 1 / scale), g.between(-128, 127)
    return g.cast(g.add(g.op("math.roundeven", [x], x.type) if g.chance(0.5) else x, zero), "i8")


def quantized_layer(g, x):
    """Dequantize, a product and quantize, as ONNX's QDQ form and PyTorch's pt2e spell them."""
    x = g.input(g.shape(4), "i8")
    for _ in range(g.pick(0, 0, 2)):
        x = g.binary("bitwise_xor", x, g.pick(-128, -128, -128, 1))
    step, outputs = g.rng.uniform(0.01, 0.1), g.pick(*g.style.channels)
    x = dequantized(g, x, step, g.between(-128, 127))
    x = g.pick(ops.transpose, ops.slice_, ops.pad, ops.pool, *[lambda g, x: x] * 5)(g, x)
    steps = g.data.uniform(0.001, 0.002, g.pick(1, outputs))
    depth, zero = x.type.shape[3], g.pick(0, 0, g.between(-9, 9))
    if g.chance(0.3):
        if g.chance(0.4):
            live = [g.cast(g.input([1] * 4, "i8"), element) for element in ("i32", "f32")]
            x = dequantized_live(g, g.input(x.type.shape, "i8"), *live)
        x = g.reshape(x, [1, x.type.size // depth, depth])
        y = g.matmul(x, dequantized(g, g.weights([1, depth, outputs], "i8"), steps, zero))
    else:
        kernel, stride, dilation, pad = ops.window(g, x.type.shape[1:3])
        weights = g.weights([outputs, *kernel, depth], "i8")
        weights = dequantized(g, weights, steps.reshape(-1, 1, 1, 1), zero)
        bias = g.data.integers(-999, 999, outputs) * steps * step
        y = g.conv2d(x, weights, bias, pad=pad, stride=stride, dilation=dilation)
    y = g.pick(ops.transpose, lambda g, y: g.clamp(y, 0, 6), lambda g, y: y)(g, y)
    return quantized(g, y, g.rng.uniform(0.01, 0.05))


def rescaled(g, x, scale, element, zeros=(0, 0)):
    fraction, exponent = np.frexp(scale)
    numbers = int(fraction * 2**31), 31 - exponent, *zeros
    types = "i32", "i8", x.type.element, element
    flags = dict.fromkeys(("per_channel", "input_unsigned", "output_unsigned"), "false")
    flags |= {"scale32": "true", "rounding_mode": "#tosa.rounding_mode<DOUBLE_ROUND>"}
    operands = [x, *(g.const([n], kind) for n, kind in zip(numbers, types, strict=True))]
    return g.op("rescale", operands, Type.tensor(x.type.shape, element), flags)


def quantized_sum(g, x, count=4):
    """As TFLite adds bytes, on every pair of that many different ones."""
    scales, terms = [g.rng.uniform(0.01, 0.1) for _ in range(3)], []
    for shape, scale in zip(([count, 1], [1, count]), scales, strict=False):
        term = g.input(shape, "i8")
        g.arrays[-1] = g.data.choice(256, shape, replace=False) - 128
        term = rescaled(g, term, 2**20, "i32", (g.between(-128, 127), 0))
        terms.append(rescaled(g, term, scale / 2 / max(scales[:2]), "i32"))
    total, scale = g.pick(g.add, g.sub)(*terms), 2 * max(scales[:2]) / 2**20 / scales[2]
    g.outputs.append(rescaled(g, total, scale, "i8", (0, g.between(-128, 127))))
    return x


def in_blocks(g, shape, axis, low, high):
    """Whole numbers times a power of two for each block, whose first number is the lowest."""
    shape = [*shape[:axis], *shape[axis + 1 :], shape[axis]]
    numbers = g.data.integers(low, high, shape, endpoint=True)
    numbers[..., ::BLOCK] = low
    powers = g.data.integers(-3, 1, [*shape[:-1], -(-shape[-1] // BLOCK)])
    scales = np.repeat(2.0**powers / -low, BLOCK, -1)[..., : shape[-1]]
    return np.moveaxis(numbers * scales, -1, axis)


def roundable_input(g, shape):
    x = g.input(shape)
    g.arrays[-1] = in_blocks(g, shape, len(shape) - 1, -1, 1).astype(np.float32)
    return x


def roundable_product(g, depth, outputs, weights):
    rows = g.pick(1, 1, 2, 3, 5, 13, 40) * (BATCH if g.hidden else 1)
    matrix = weights([1, depth, outputs], 1)
    y = g.matmul(roundable_input(g, [1, rows, depth]), matrix)
    if g.chance(0.4):
        table = g.transpose(matrix, (0, 2, 1)) if g.chance(0.7) else weights([1, outputs, depth], 2)
        places = g.input([1, 5], "i32")
        g.arrays[-1] = g.data.integers(0, outputs, [1, 5])
        g.outputs.append(g.op("gather", [table, places], Type.tensor([1, 5, depth], "f32")))
    return y


def roundable_convolution(g, depth, outputs, weights):
    x = roundable_input(g, [*g.shape(4)[:3], depth])
    kernel, stride, dilation, pad = ops.window(g, x.type.shape[1:3])
    filters, bias = weights([outputs, *kernel, depth], 3), g.data.normal(size=outputs)
    if g.chance(0.15):
        return g.convolution("transpose_conv2d", x, filters, bias, pad=[0] * 4, stride=stride)
    return g.conv2d(x, filters, bias, pad=pad, stride=stride, dilation=dilation)


def attention_sample(seed):
    """With a causal mask, and no constant factor."""
    g = RandomGraph(f"graph{seed}", seed, Style(dynamic=0, special=0))
    rows, keys = g.pick(2, 7, 33), g.pick(33, 70, 601)
    depth, width = g.pick(5, 16, 47, 64), g.pick(3, 32, 81)
    scores = g.matmul(g.input([2, rows, depth]), g.input([2, depth, keys]))
    mask = np.triu(np.full((rows, keys), -np.inf), keys - rows)
    scores = g.add(g.mul(scores, depth**-0.5 / 4), mask)
    powers = g.unary("exp", g.sub(scores, g.reduce("max", scores, 2)))
    shares = g.mul(powers, g.unary("reciprocal", g.reduce("sum", powers, 2)))
    g.outputs.append(g.matmul(shares, g.input([2, keys, width])))
    return g.sample()


def roundable_sample(seed, bits=4, dynamic=0):
    """Its weights are exact in that many bits, and its inputs in bf16 and in blocks of integers."""
    g = RandomGraph(f"graph{seed}", seed, Style(extents=(3, 4, 6, 9), dynamic=0, special=0))
    g.hidden = BATCH if g.chance(dynamic) else None

    def weights(shape, axis):
        return g.const(in_blocks(g, shape, axis, -(1 << bits - 1), (1 << bits - 1) - 1), "f32")

    layer = g.pick(roundable_product, roundable_convolution)
    y = layer(g, g.pick(32, 64, 96, 58, 89), g.pick(33, 48, 64, 75, 128), weights)
    g.outputs.append(g.pick(layers.spelled_activation, ops.clamp, lambda g, y: y)(g, y))
    return g.sample()
