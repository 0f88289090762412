"""Identities, chains and constant subgraphs."""

import numpy as np

from support import random_ops as ops
from support.motifs.layers import scalar
from support.samples import random_values


def identity_operand(g, x):
    x = ops.arithmetic_type(g, x)
    shift = g.pick(0, 0, 3) if x.type.element == "i32" else 0
    name, value = g.pick(("add", 0), ("add", -0.0), ("sub", 0), ("mul", 1 << shift), ("mul", 0))
    shape = [2 if n == 1 and g.chance(0.1) else n for n in g.broadcast_shape(x.type.shape)]
    shape = [n if m in (1, n) else 1 for n, m in zip(shape, x.type.shape, strict=True)]
    constant = g.const(np.full(shape, value), x.type.element)
    return g.binary(name, *ops.either_order(g, x, constant), shift)


def neutral_bits(g, x):
    """The identities of the ops other than add, sub and mul, on either side."""
    if x.type.is_float:
        return g.binary("pow", *ops.either_order(g, x, scalar(g, x, 1)))
    if x.type.element == "i1":
        return g.binary(g.pick(*ops.LOGICAL), *ops.either_order(g, x, scalar(g, x, g.pick(0, 1))))
    if g.chance(0.3):
        return g.binary(g.pick(*ops.SHIFTS[1:]), x, 0)
    return g.binary(g.pick(*ops.BITWISE), *ops.either_order(g, x, scalar(g, x, g.pick(0, -1, 1))))


def power(g, x):
    x = x if x.type.is_float else g.cast(ops.arithmetic_type(g, x), "f32")
    exponent = np.full(g.broadcast_shape(x.type.shape), g.pick(2, -1, -0.5, 0.5, 0))
    return g.binary("pow", x, exponent)


def upstream_op(g, x):
    """What the importers use where TOSA has no exact op. These do not broadcast."""
    x = ops.ranked(g, x if x.type.is_float else g.cast(ops.arithmetic_type(g, x), "f32"))
    if any(map(g.is_hidden, x.type.shape)):
        return x
    if g.chance(0.3):
        return g.op(f"math.{g.pick('log1p', 'roundeven', 'sqrt', 'trunc')}", [x], x.type)
    shape = g.broadcast_shape(x.type.shape)
    divisor = g.const(np.full(shape, g.pick(4, -0.5, 41, 3, 0)), x.type.element)
    divisor = ops.tile(
        g, g.pick(divisor, g.operand(shape, x.type.element)), np.floor_divide(x.type.shape, shape)
    )
    return g.unary(g.pick("exp", "tanh", "floor", "abs"), g.op("arith.divf", [x, divisor], x.type))


def no_op(g, x):
    x = ops.ranked(g, x)
    shape, rank = x.type.shape, len(x.type.shape)
    return g.pick(
        lambda: g.op("identity", [x], x.type),
        lambda: g.reshape(x, shape),
        lambda: g.slice(x, [0] * rank, shape),
        lambda: g.pad(x, [0] * 2 * rank, 1),
        lambda: g.cast(x, x.type.element),
        lambda: g.cast(ops.cast(g, x), x.type.element) if x.type.element != "i1" else x,
        lambda: g.transpose(x, range(rank)),
        lambda: g.concat([x], 0),
        lambda: g.op("tile", [x, g.const_shape([1] * rank)], x.type),
    )()


def repeated_op(g, x):
    movers = (ops.reshape, ops.slice_, ops.pad, ops.concat, ops.transpose, ops.reverse, ops.tile)
    first = g.pick(*movers, ops.convert, ops.unary, ops.reduce)
    return g.pick(first, first, ops.slice_)(g, first(g, x))


def same_op_twice(g, x):
    """One after the other, or side by side with equal or merely similar constants."""
    step, in_series = g.pick(*ops.FOLDABLE, ops.unary, ops.reverse, ops.pool), g.chance(0.4)
    choices, data = g.rng.getrandbits(64), g.rng.getrandbits(64)
    with g.replaying(choices, data):
        first = step(g, x)
    with g.replaying(choices, data + g.chance(0.3)):
        second = step(g, first if in_series else x)
    if not in_series:
        g.outputs.append(first)
    return second


def involution(g, x):
    x = ops.ranked(g, x)
    if g.chance(0.3):
        return ops.reverse(g, ops.reverse(g, x))
    names = (
        ("negate", "abs", "floor", "ceil", "reciprocal")
        if x.type.is_float
        else ("negate", "bitwise_not")
    )
    name = "logical_not" if x.type.element == "i1" else g.pick(*names)
    return g.unary(name, g.unary(name, x))


def cast_chain(g, x):
    original = x.type.element
    for _ in range(g.between(1, 2)):
        x = g.cast(x, g.pick(*ops.cast_targets(x)))
    return g.cast(x, original) if original in ops.cast_targets(x) and g.chance(0.5) else x


def tiled_operand(g, x):
    """A tile that a broadcast could stand in for."""
    if g.chance(0.4):
        x = ops.storage_type(g, ops.with_rank(g, x, 3))
        batch, _, depth = x.type.shape
        shared = g.pick(g.input, g.weights)([1, depth, 3], x.type.element)
        zero_points = ops.zero_point(g, x.type.element), ops.zero_point(g, x.type.element)
        return g.matmul(x, ops.tile(g, shared, [batch, 1, g.pick(1, 1, 1, 2)]), zero_points)
    x = ops.arithmetic_type(g, ops.ranked(g, x))
    shape = [g.pick(1, 1, n, ops.factors(g, n, 2)[0]) for n in x.type.shape]
    tiled = ops.tile(g, g.input(shape, x.type.element), np.floor_divide(x.type.shape, shape))
    other = x if g.chance(0.8) else ops.partner(g, x)
    return ops.arithmetic(g, g.pick("add", "sub", "mul"), other, tiled)


def regular_gather(g, x):
    x = ops.with_rank(g, x, 3)
    batch, rows, _ = x.type.shape
    start = g.between(0, rows - 1)
    indices = start + g.pick(0, 1, 1, 2) * np.arange(g.between(1, 4))
    table = g.weights(x.type.shape, x.type.element) if g.chance(0.3) else x
    return ops.gather(g, table, np.tile(indices % rows, (batch, 1)))


def constant_subgraph(g, x):
    element, shape = g.pick(*g.style.elements, "i1"), g.shape(g.between(0, 3))
    if g.chance(0.5):
        value = g.operand(shape, element)
    else:
        value = g.const(random_values(g.data, tuple(shape), element, 0.3 * g.special), element)
    for _ in range(g.between(1, 3)):
        value = g.pick(*ops.FOLDABLE)(g, value)
    g.outputs.append(value)
    return x
