"""The patterns that the rewrites look for, each with its near misses, and the graphs made of them.

A motif takes the graph and a value and returns the value to build on. A new rule needs a motif that
makes it fire: the random-graph test fails while any rule never does.
"""

import numpy as np

from support import random_ops as ops
from support.elements import FLOATS, float_info, limits
from support.random_graph import RandomGraph, Style
from support.samples import random_values
from tensormorph.graph import DYNAMIC, Type

EVERYTHING = Style()
TO_NHWC, TO_NCHW, SWAP_HW = (0, 2, 3, 1), (0, 3, 1, 2), (0, 2, 1, 3)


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
    return ops.anchor(g, affine(g, x))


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


def undo(g, x, perms):
    """The transpose that cancels `perms`, or now and then one that does not."""
    if len(perms) != len(x.type.shape) or g.chance(0.15):
        return ops.transpose(g, x)
    return g.transpose(x, np.argsort(perms).tolist())


def transposed_region(g, x):
    x = ops.ranked(g, x)
    perms = g.permutation(len(x.type.shape))
    shape, x = x.type.shape, g.transpose(x, perms)
    if g.chance(0.4):
        other = g.transpose(g.input(shape, x.type.element), perms)
        joins = x.type.is_float or x.type.element == "i32"
        x = g.sub(x, other) if joins and g.chance(0.6) else g.concat([x, other], g.axis(x))
    for _ in range(g.between(0, 3)):
        if g.chance(0.15):
            g.outputs.append(undo(g, g.pick(*ops.LAYOUT_FREE)(g, x), perms))
        x = g.pick(*ops.LAYOUT_FREE)(g, x)
    return ops.argmax(g, x) if g.chance(0.15) else undo(g, x, perms)


def swapped_convolution(g, x):
    x = ops.with_rank(g, x, g.pick(4, 4, 4, 5))
    rank = len(x.type.shape)
    perms = SWAP_HW if rank == 4 else [0, *(axis + 1 for axis in g.permutation(3)), 4]
    x = ops.convolution(g, g.transpose(x, perms))
    return undo(g, clamps(g, x) if g.chance(0.3) else x, perms)


def transposed_matmul(g, x):
    x = ops.matmul(g, g.transpose(ops.with_rank(g, x, 3), (0, 2, 1)))
    return g.transpose(x, (0, 2, 1))


def transposed_vector(g, x):
    """A vector that reaches a transposed region through a reshape."""
    x = ops.arithmetic_type(g, ops.ranked(g, x))
    perms = g.permutation(len(x.type.shape))
    x = g.transpose(x, perms)
    axis = g.axis(x)
    length = x.type.shape[axis]
    vector = g.input(g.pick([length], [1, length, 1], [1, 1, length], [length, 1]), x.type.element)
    vector = ops.transpose(g, vector) if g.chance(0.3) else vector
    shape = [length if i == axis else 1 for i in range(len(perms))]
    return undo(g, g.add(x, g.reshape(vector, shape)), perms)


def transposed_cast(g, x):
    """A tensor.cast that hides sizes, reveals them or does nothing, before a transpose."""
    x = ops.transpose(g, x)
    if not g.style.dynamic:
        return ops.transpose(g, x)
    hidden = Type.tensor([DYNAMIC if g.chance(0.4) else n for n in x.type.shape], x.type.element)
    x = g.op("tensor.cast", [x], x.type, declared=hidden)
    perms = g.permutation(len(x.type.shape))
    true, loose = (Type.tensor([t.shape[i] for i in perms], t.element) for t in (x.type, hidden))
    attributes = {"perms": f"array<i32: {str(perms)[1:-1]}>"}
    return g.op("tensor.cast", [g.op("transpose", [x], true, attributes, loose)], true)


def fan_out(g, x):
    x = ops.anchor(g, x)
    users = [g.pick(affine, affine, clamps, any_op)(g, x) for _ in range(g.between(1, 3))]
    g.outputs += [x, *users] if g.chance(0.5) else users
    return g.add(x, users[0]) if users[0].type == x.type else users[0]


def identity_operand(g, x):
    x = ops.arithmetic_type(g, x)
    shift = g.pick(0, 0, 3) if x.type.element == "i32" else 0
    name, value = g.pick(("add", 0), ("add", -0.0), ("sub", 0), ("mul", 1 << shift), ("mul", 0))
    shape = [2 if n == 1 and g.chance(0.1) else n for n in g.broadcast_shape(x.type.shape)]
    shape = [n if m in (1, n) else 1 for n, m in zip(shape, x.type.shape, strict=True)]
    constant = g.const(np.full(shape, value), x.type.element)
    return g.binary(name, *ops.either_order(g, x, constant), shift)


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


def nested_concats(g, x):
    x = ops.concat(g, x)
    for _ in range(g.between(1, 2)):
        x = g.pick(ops.concat, ops.concat, ops.slice_)(g, x)
    return x


def neutral_bits(g, x):
    """The identities of the ops other than add, sub and mul, on either side."""
    if x.type.is_float:
        return g.binary("pow", *ops.either_order(g, x, scalar(g, x, 1)))
    if x.type.element == "i1":
        return g.binary(g.pick(*ops.LOGICAL), *ops.either_order(g, x, scalar(g, x, g.pick(0, 1))))
    if g.chance(0.3):
        return g.binary(g.pick(*ops.SHIFTS[1:]), x, 0)
    return g.binary(g.pick(*ops.BITWISE), *ops.either_order(g, x, scalar(g, x, g.pick(0, -1, 1))))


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


def batched_linear(g, x):
    shape = x.type.shape
    rows = g.reshape(x, [1, x.type.size // shape[-1], shape[-1]])
    result = ops.matmul(g, rows)
    return g.reshape(result, result.type.shape[1:] if g.chance(0.5) else [1, *result.type.shape])


def join(g, branches, axis):
    """Concatenates on `axis`, or on any other that fits. Branches that fit nowhere are returned."""
    first = branches[0].type
    for candidate in (axis, *g.permutation(len(first.shape))):
        rests = {
            (
                b.type.element,
                b.type.shape[:candidate],
                b.type.shape[candidate + 1 :],
                len(b.type.shape),
            )
            for b in branches
        }
        if len(rests) == 1 and candidate < len(first.shape):
            return g.concat(branches, candidate)
    g.outputs += branches
    return branches[0]


def parallel_branches(g, x):
    """The same ops on each input of a concat. Replaying the random choices makes them the same."""
    x = ops.ranked(g, x)
    axis = g.pick(0, g.axis(x))
    sources = [x]
    for _ in range(g.between(1, 2)):
        shape = list(x.type.shape)
        shape[axis] = g.pick(shape[axis], g.pick(*g.style.extents))
        sources.append(g.input(shape, x.type.element))
    kinds = (*ops.ELEMENTWISE, ops.transpose, ops.reshape, ops.reshape, ops.reduce, ops.reduce)
    steps = [
        g.pick(*kinds, ops.matmul, ops.matmul, batched_linear, any_op)
        for _ in range(g.pick(1, 1, 2))
    ]
    choices, data = g.rng.getrandbits(64), g.rng.getrandbits(64)
    variation = g.pick("none", "none", "constants", "constants", "attributes")
    branches = []
    for number, source in enumerate(sources):
        branches.append(source)
        with g.replaying(
            choices + number * (variation == "attributes"),
            data + number * (variation == "constants"),
        ):
            for step in steps:
                branches[-1] = step(g, ops.ranked(g, branches[-1]))
    return join(g, branches, axis)


def concat_of_anchors(g, x):
    x = ops.storage_type(g, ops.with_rank(g, x, 4))
    geometry = ops.window(g, x.type.shape[1:3])
    names = [g.pick("conv2d", "conv2d", "depthwise_conv2d") for _ in range(g.between(2, 3))]
    branches = [ops.convolution(g, x, name, geometry=geometry) for name in names]
    if g.chance(0.3):
        branches = [clamps(g, branch) for branch in branches]
    return tail(g, join(g, branches, 3))


MOTIFS = (
    *[any_op, layer, layer, parallel_branches] * 3,
    *[affine, padded_window, transposed_region, repeated_op, constant_subgraph] * 2,
    affine_before_anchor,
    batch_norm,
    cast_chain,
    clamps,
    concat_of_anchors,
    fan_out,
    identity_operand,
    involution,
    nested_concats,
    neutral_bits,
    no_op,
    same_op_twice,
    swapped_convolution,
    transposed_cast,
    transposed_matmul,
    transposed_vector,
)


def random_sample(seed, style=EVERYTHING, motifs=MOTIFS, most_motifs=4):
    """The same seed always gives the same graph and inputs."""
    g = RandomGraph(f"graph{seed}", seed, style)
    x = g.input(g.shape(g.pick(0, 1, 2, 2, 3, 3, 3, *[4] * 12, 5)), g.pick(*style.elements))
    for _ in range(g.between(1, most_motifs)):
        if x.type.size > style.largest:
            break
        x = g.pick(*motifs)(g, x)
    g.outputs.append(x)
    # A second user of an inner value is the commonest reason why a rewrite must not fire.
    if g.computed and g.chance(0.25):
        g.outputs.append(g.pick(*g.computed))
    return g.sample()
