"""Anchors, and what can be folded into them."""

import numpy as np

from support import random_ops as ops
from support.elements import FLOATS, float_info, limits
from tensormorph.graph import Type

TO_NHWC, TO_NCHW = (0, 2, 3, 1), (0, 3, 1, 2)


def any_op(g, x):
    return g.pick(*ops.ANY)(g, x)


def affine(g, x, channel_axis=-1):
    x = ops.arithmetic_type(g, x)
    for _ in range(g.pick(1, 1, 2, 3, 4)):
        constant = g.operand(g.broadcast_shape(x.type.shape, channel_axis), x.type.element)
        x = ops.arithmetic(g, g.pick("add", "sub", "mul"), x, constant)
    return x


def scalar(g, x, value):
    return g.const(np.full([1] * len(x.type.shape), value), x.type.element)


def clamps(g, x):
    for _ in range(g.pick(1, 1, 2, 3)):
        if g.chance(0.6) or not (x.type.is_float or x.type.element == "i32"):
            x = ops.clamp(g, x)
        else:
            side = g.between(0, 1)
            bound = (
                scalar(g, x, g.bounds(x.type.element)[side]) if g.chance(0.8) else ops.partner(g, x)
            )
            x = ops.extremum(g, ("maximum", "minimum")[side], *ops.either_order(g, x, bound))
    return x


def spelled_activation(g, x):
    if not x.type.is_float:
        return clamps(g, x)
    match g.pick("prelu", "leaky", "silu", "hardswish", "gelu"):
        case "prelu":
            slope = g.weights(g.broadcast_shape(x.type.shape), x.type.element)
            return g.select(g.binary("greater_equal", x, 0), x, g.mul(x, slope))
        case "leaky":
            return g.binary("maximum", x, g.mul(x, 0.1))
        case "silu":
            return g.mul(x, g.unary("sigmoid", x))
        case "hardswish":
            return g.mul(g.mul(x, g.clamp(g.add(x, 3), 0, 6)), 1 / 6)
    return g.mul(g.mul(x, 0.5), g.add(g.unary("erf", g.mul(x, 0.5**0.5)), 1))


def tail(g, x):
    """What follows an anchor, at times behind a change of layout."""
    channel_axis = -1
    if g.chance(0.15):
        perms = g.permutation(len(x.type.shape))
        x, channel_axis = g.transpose(x, perms), perms.index(len(perms) - 1)
    elif g.chance(0.2):
        x = ops.reshape(g, x)
    if g.chance(0.7):
        x = affine(g, x, channel_axis)
    if g.chance(0.15):
        x = g.add(x, ops.partner(g, x))
    if not x.type.is_float and g.chance(0.7):
        x = ops.rescale(g, x, "i8")
    return g.pick(clamps, clamps, spelled_activation, lambda g, x: x)(g, x)


def layer(g, x):
    return tail(g, ops.anchor(g, x))


def affine_before_anchor(g, x):
    x = affine(g, x)
    if g.chance(0.4):
        x = g.pick(
            ops.transpose, ops.reshape, ops.slice_, lambda g, x: g.mul(x, ops.partner(g, x))
        )(g, x)
    if g.chance(0.25):
        g.outputs.append(ops.anchor(g, ops.slice_(g, x) if g.chance(0.5) else x))
    return ops.anchor(g, x)


def attention(g, x):
    """Scaled scores: the product of a projection and another value, times a constant."""
    query = ops.matmul(g, x)
    query = affine(g, query) if g.chance(0.4) else query
    query = ops.storage_type(g, g.transpose(query, (0, 2, 1)) if g.chance(0.3) else query)
    batch, rows, depth = query.type.shape
    if g.chance(0.5):
        scores = g.matmul(query, g.input([batch, depth, 3], query.type.element))
    else:
        scores = g.matmul(g.input([batch, 3, rows], query.type.element), query)
    shape = [1, 1, 1] if g.chance(0.8) else g.broadcast_shape(scores.type.shape)
    return g.mul(scores, g.operand(shape, scores.type.element))


def self_attention(g, x):
    """Three projections of one value, and a softmax between two products."""
    x = ops.with_rank(g, g.cast(ops.arithmetic_type(g, x), "f32"), 3)
    x = g.reshape(x, [1, x.type.shape[0] * x.type.shape[1], x.type.shape[2]])
    if x.type.shape[1] > 64:
        return x
    depth, width = x.type.shape[2], g.pick(2, 4, 7)

    def projection():
        y = g.matmul(x, g.weights([1, depth, width], "f32", 1 / depth))
        return g.add(y, g.weights([1, 1, width], "f32")) if g.chance(0.6) else y

    scores = g.matmul(projection(), g.transpose(projection(), (0, 2, 1)))
    powers = g.unary("exp", g.sub(scores, g.reduce("max", scores, 2)))
    shares = g.mul(powers, g.unary("reciprocal", g.reduce("sum", powers, g.pick(2, 2, 2, 1))))
    return g.matmul(shares, projection())


def computed_reshape(g, x):
    """A reshape to sizes that a tensor gives, between an anchor and what it could absorb."""
    x = ops.matmul(g, x)
    batch, rows, columns = x.type.shape
    shape = g.pick([batch * rows, columns], [rows, 1, batch, columns], [batch, columns, rows])
    result = Type.tensor(shape, x.type.element)
    return g.pick(affine, clamps)(g, g.op("tensor.reshape", [x, g.const(shape, "i64")], result))


def batch_norm(g, x):
    """As PyTorch spells it, with the scale still to be computed from the statistics."""
    if not x.type.is_float:
        return layer(g, x)
    x = g.transpose(ops.convolution(g, ops.with_rank(g, x, 4)), TO_NCHW)
    channels, element = x.type.shape[1], x.type.element
    mean, scale, offset = (
        g.reshape(g.weights([channels], element), [1, channels, 1, 1]) for _ in range(3)
    )
    variance = g.add(g.const(g.data.uniform(0.2, 2, channels), element), 1e-3)
    if g.chance(0.5):
        inverse = g.unary("rsqrt", variance)
    else:
        inverse = g.unary("reciprocal", g.binary("pow", variance, 0.5))
    normal = g.mul(g.sub(x, mean), g.reshape(inverse, [1, channels, 1, 1]))
    return g.transpose(clamps(g, g.add(g.mul(normal, scale), offset)), TO_NHWC)


def padded_window(g, x):
    x = ops.storage_type(g, ops.with_rank(g, x, g.pick(4, 4, 4, 4, 5)))
    rank, element = len(x.type.shape), x.type.element
    name = g.pick(None, None, None, "max_pool2d", "max_pool2d", "avg_pool2d") if rank == 4 else None
    neutral = ops.zero_point(g, element)
    if name == "max_pool2d" and (g.special or element not in FLOATS):
        neutral = (
            g.pick(-np.inf, -float_info(element)[2]) if element in FLOATS else limits(element)[0]
        )
    elif name == "max_pool2d":
        neutral = -float_info(element)[2]
    if name == "max_pool2d" and g.chance(0.3):
        x, neutral = g.clamp(x, 0, 6, g.nan_mode()), g.pick(0, 0, 1)
    perms = g.permutation(rank) if g.chance(0.25) else None
    x = g.transpose(x, np.argsort(perms).tolist()) if perms else x
    for _ in range(g.pick(1, 1, 2)):
        sides = np.array([[g.pick(0, 1, 1, 2) for _ in range(2)] for _ in range(rank)])
        if g.chance(0.9):
            sides[[0, -1]] = 0
        sides = sides[np.argsort(perms)] if perms else sides
        x = g.pad(
            x, sides.ravel().tolist(), neutral if g.chance(0.8) else ops.pad_value(g, element)
        )
    x = g.transpose(x, perms) if perms else x
    if name:
        return ops.pool(g, x, name)
    return ops.convolution(g, x, input_zp=neutral)


def fan_out(g, x):
    x = ops.anchor(g, x)
    users = [g.pick(affine, affine, clamps, any_op)(g, x) for _ in range(g.between(1, 3))]
    g.outputs += [x, *users] if g.chance(0.5) else users
    return g.add(x, users[0]) if users[0].type == x.type else users[0]
