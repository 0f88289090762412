"""Graphs for the kernels: static, with sizes that no vector width or tile divides."""

from dataclasses import replace

from support import random_ops as ops
from support.motifs import concats, layers, random_sample, transposes
from support.random_graph import RandomGraph, Style

ODD_SIZES = Style(
    elements=("f32",) * 12 + ("i8",) * 4 + ("i32", "i16", "f16", "bf16"),
    extents=(1, 2, 3, 4, 5, 6, 7, 9, 11, 13),
    channels=(1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 23, 24, 25, 31, 33, 40, 49),
    dynamic=0,
    special=0.15,
    largest=20_000,
)
LARGE_SIZES = Style(
    elements=("f32",) * 4 + ("i8",),
    extents=(7, 12, 13, 14, 17, 23, 28, 31),
    channels=(16, 24, 33, 48, 64, 67, 96, 128, 131, 200),
    dynamic=0,
    special=0.1,
)


def view(g, x):
    for _ in range(g.between(1, 2)):
        x = g.pick(ops.transpose, ops.reshape, ops.slice_, ops.pad, ops.reverse)(g, x)
    return g.pick(layers.layer, ops.pool, ops.reduce, ops.binary, ops.concat)(g, x)


def pooled(g, x):
    return layers.tail(g, ops.pool(g, x))


def softmax(g, x):
    if not x.type.is_float or not x.type.shape:
        return ops.reduce(g, x)
    axis = g.pick(len(x.type.shape) - 1, g.axis(x))
    powers = g.unary("exp", g.sub(x, g.reduce("max", x, axis)))
    return g.mul(powers, g.unary("reciprocal", g.reduce("sum", powers, axis)))


def layer_norm(g, x):
    if not x.type.is_float or not x.type.shape:
        return ops.reduce(g, x)
    axis, share = len(x.type.shape) - 1, 1 / x.type.shape[-1]
    centred = g.sub(x, g.mul(g.reduce("sum", x, axis), share))
    variance = g.mul(g.reduce("sum", g.mul(centred, centred), axis), share)
    return layers.affine(g, g.mul(centred, g.unary("rsqrt", g.add(variance, 1e-3))))


def square(g, x, name, size, channels=None, stride=1):
    """A layer as networks have it: a square kernel, padded to keep the size, and an activation."""
    amounts = []
    for extent in x.type.shape[1:3]:
        amounts += [size // 2, size // 2 - (extent - 1) % stride]
    if min(amounts) < 0:
        return square(g, x, name, size, channels)
    geometry = [size] * 2, [stride] * 2, [1, 1], amounts
    return activated(g, ops.convolution(g, x, name, channels=channels, geometry=geometry))


def activated(g, x):
    x = x if x.type.is_float else ops.rescale(g, x, "i8")
    return g.pick(ops.clamp, layers.spelled_activation, lambda g, x: x)(g, x)


def residual_block(g, x):
    x = ops.storage_type(g, ops.with_rank(g, x, 4))
    branch = square(g, square(g, x, "conv2d", 3), "conv2d", g.pick(1, 3), x.type.shape[3])
    return ops.clamp(g, g.add(ops.arithmetic_type(g, x), ops.arithmetic_type(g, branch)))


def inverted_bottleneck(g, x):
    x = square(g, ops.with_rank(g, x, 4), "conv2d", 1)
    x = square(g, x, "depthwise_conv2d", g.pick(3, 3, 5), stride=g.pick(1, 1, 2))
    if x.type.is_float and g.chance(0.3):
        mean = g.avg_pool2d(x, x.type.shape[1:3], (1, 1))
        x = g.mul(x, g.unary("sigmoid", square(g, mean, "conv2d", 1, x.type.shape[3])))
    return square(g, x, "conv2d", 1)


def inception(g, x):
    branches = [square(g, x, "conv2d", size) for size in (1, 3)]
    return square(g, g.concat(branches, 3), "conv2d", 1)


def single_layer(g, x):
    return square(g, x, "conv2d", g.pick(1, 3, 3, 3), stride=g.pick(1, 1, 1, 2))


def dense_layer(g, x):
    return layers.tail(g, ops.matmul(g, x))


def wide_chain(g, x):
    """Few channels to many and back, where the tensor between is worth keeping out of memory."""
    channels = g.pick(40, 48, 61, 72) * (1 if x.type.is_float else 2)
    wide = square(g, x, "conv2d", g.pick(1, 1, 3), channels)
    if g.chance(0.3):
        wide = ops.pool(g, wide)
    else:
        wide = activated(g, ops.convolution(g, wide, "depthwise_conv2d"))
    result = square(g, wide, "conv2d", 1, x.type.shape[3]) if g.chance(0.7) else wide
    return g.add(result, x) if result.type == x.type and x.type.is_float else result


def stem(g, x):
    """The first layer of a network whose input has its channels first."""
    image = g.transpose(
        g.input([x.type.shape[i] for i in layers.TO_NCHW], x.type.element), layers.TO_NHWC
    )
    x = square(g, image, "conv2d", g.pick(3, 5, 7), g.pick(16, 32, 37), stride=g.pick(1, 2, 2))
    return ops.pool(g, x) if g.chance(0.5) else x


def upsampled(g, x):
    if g.chance(0.5):
        return layers.tail(g, ops.resize(g, x))
    return layers.tail(g, ops.convolution(g, x, "transpose_conv2d"))


def matrix_by_vector(g, x):
    return square(g, g.reshape(x, [1, 1, 1, x.type.size]), "conv2d", 1)


KERNEL_MOTIFS = (
    *[layers.layer] * 5,
    *[layers.any_op, view] * 3,
    *[pooled, dense_layer, ops.reduce, upsampled] * 2,
    matrix_by_vector,
    layers.attention,
    softmax,
    layer_norm,
    residual_block,
    inverted_bottleneck,
    concats.concat_of_anchors,
    layers.fan_out,
    layers.padded_window,
    concats.parallel_branches,
    transposes.channel_shuffle,
    transposes.transposed_matmul,
    transposes.transposed_region,
)
INTEGER_MOTIFS = (*[layers.layer] * 2, residual_block, inverted_bottleneck, matrix_by_vector)
LARGE_MOTIFS = (*[single_layer] * 3, residual_block, inverted_bottleneck, inception, dense_layer)


def odd_sample(seed):
    return random_sample(seed, ODD_SIZES, KERNEL_MOTIFS, most_motifs=2)


def integer_sample(seed):
    """A product of bytes, which is where the targets' instructions differ most."""
    style = replace(ODD_SIZES, elements=("i8",))
    return random_sample(seed, style, INTEGER_MOTIFS, most_motifs=1)


def large_sample(seed):
    """Layers large enough for cache blocking, Winograd's algorithm and several threads."""
    g = RandomGraph(f"large{seed}", seed, LARGE_SIZES)
    if g.chance(0.35):
        shape, motif = (
            [g.between(41, 67), g.between(41, 67), g.between(1, 11)],
            g.pick(wide_chain, wide_chain, stem),
        )
    else:
        shape, motif = g.shape(4)[1:], g.pick(*LARGE_MOTIFS)
    g.outputs.append(motif(g, g.input([g.pick(1, 1, 1, 2), *shape], g.pick(*LARGE_SIZES.elements))))
    return g.sample()
