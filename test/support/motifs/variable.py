"""Motifs for graphs whose batch, height, width or length is `?`.

A motif takes a `VariableGraph` and a value, and keeps every size at least 1 in every run.
"""

from dataclasses import replace

import numpy as np

from support import random_ops as ops
from support.motifs import kernels, layers
from support.variable_graph import BATCHES, LENGTHS, SIDES, STATIC_LIMIT
from tensormorph.graph import Type
from tensormorph.importing.spellings import marked_calls, sizes
from tensormorph.importing.spellings.program import Program
from tensormorph.importing.spellings.tensor import Tensor

STYLE = replace(kernels.ODD_SIZES, extents=(1, 2, 3, 5), special=0.1, largest=40_000)


def is_small(g, shape):
    return all(n < STATIC_LIMIT for n in shape if n not in g.lengths)


def with_rank(g, x, rank):
    """Merges the leading axes, or adds some of size 1."""
    shape = x.type.shape
    if len(shape) == rank:
        return x
    merged = len(shape) - rank + 1
    if merged < 1:
        return g.reshape(x, [*[1] * (1 - merged), *shape])
    return g.reshape(x, [g.product(shape[:merged]), *shape[merged:]])


def with_channels(g, x, rank):
    """With a static last axis, as weights need."""
    x = ops.storage_type(g, with_rank(g, x, rank))
    fixed = [axis for axis, n in enumerate(x.type.shape) if not g.is_hidden(n)]
    if not fixed:
        return with_rank(g, g.reshape(x, [*x.type.shape, 1]), rank)
    if fixed[-1] == rank - 1:
        return x
    return g.transpose(x, [*(axis for axis in range(rank) if axis != fixed[-1]), fixed[-1]])


def along(g, vector, axis, rank):
    return g.reshape(vector, [vector.type.shape[0] if i == axis else 1 for i in range(rank)])


def with_size(shape, axis, *new):
    return [*shape[:axis], *new, *shape[axis + 1 :]]


def tail(g, x):
    if g.chance(0.15):
        x = g.pick(ops.transpose, reshape)(g, x)
    if g.chance(0.6):
        x = layers.affine(g, x)
    if g.chance(0.2):
        x = ops.arithmetic_type(g, x)
        x = g.add(x, ops.partner(g, x))
    return kernels.activated(g, x)


def window(g, extents, pooling=False, padded_strides=True):
    """A geometry that fits every run. Where a size varies, the stride need not divide it."""
    columns, is_usual, size = [], g.chance(0.5), g.pick(1, 3, 3, 3, 5)
    for extent in extents:
        while True:
            k, s = g.pick(1, 2, 3, 3, 5), g.pick(1, 1, 1, 2, 2, 3)
            d = 1 if pooling or is_usual else g.pick(1, 1, 2, 3)
            most = k - 1 if pooling else (k - 1) * d
            sides = [g.between(0, most), g.between(0, most)]
            if is_usual:
                k, s, sides = size, g.pick(1, 1, 1, 2), [size // 2] * 2
            room = g.values(extent) + sum(sides) - (k - 1) * d - 1
            may_be_ragged = g.is_hidden(extent) and (padded_strides or not any(sides))
            if room.min() >= 0 and (may_be_ragged or not (room % s).any()):
                break
        columns.append((k, s, d, sides))
    kernel, stride, dilation, sides = map(list, zip(*columns, strict=True))
    return kernel, stride, dilation, [n for pair in sides for n in pair]


def convolution(g, x, name=None, channels=None):
    kinds = ["conv2d"] * 4 + ["depthwise_conv2d"] * 2 + ["transpose_conv2d"]
    name = name or ("conv3d" if len(x.type.shape) == 5 else g.pick(*kinds))
    x = with_channels(g, x, 5 if name == "conv3d" else 4)
    if x.type.shape[3] > 200 and name == "depthwise_conv2d":
        name = "conv2d"
    return ops.convolution(g, x, name, channels=channels, geometry=window(g, x.type.shape[1:-1]))


def layer(g, x):
    return tail(g, convolution(g, x))


def pool(g, x):
    x, name = with_channels(g, x, 4), g.pick("max_pool2d", "avg_pool2d")
    # TOSA does not say what an average counts in a last window that ends before the padding.
    kernel, stride, _, amounts = window(g, x.type.shape[1:3], True, name == "max_pool2d")
    result, attributes = g._pool(x, kernel, stride, amounts)
    if name == "max_pool2d":
        return g.op(name, [x], result, attributes | ops.nan_attribute(g))
    zero_points = [g.const([ops.zero_point(g, x.type.element)], x.type.element) for _ in range(2)]
    attributes["acc_type"] = "f32" if x.type.is_float else "i32"
    return g.op(name, [x, *zero_points], result, attributes)


def residual_block(g, x):
    return kernels.residual_block(g, with_channels(g, x, 4))


def inception(g, x):
    return kernels.inception(g, with_channels(g, x, 4))


def inverted_bottleneck(g, x):
    x = kernels.square(g, with_channels(g, x, 4), "conv2d", 1)
    x = kernels.activated(g, convolution(g, x, "depthwise_conv2d"))
    if x.type.is_float and g.chance(0.4):
        mean = g.mul(g.reduce("sum", g.reduce("sum", x, 2), 1), 0.02)
        x = g.mul(x, g.unary("sigmoid", kernels.square(g, mean, "conv2d", 1, x.type.shape[3])))
    return kernels.square(g, x, "conv2d", 1)


def linear(g, x, columns=None, scale=None):
    """One product for all rows, as the importers spell it."""
    *outer, depth = x.type.shape
    columns = columns or g.pick(*g.style.channels)
    weights = g.weights((1, depth, columns), x.type.element, scale or depth**-0.5)
    y = g.matmul(g.reshape(x, [1, g.product(outer), depth]), weights)
    return g.reshape(y, [*outer, columns])


def dense_layer(g, x):
    return tail(g, linear(g, with_channels(g, x, max(len(x.type.shape), 2))))


def matmul(g, x):
    """Any of the batch, the rows, the depth and the columns may vary."""
    x = ops.storage_type(g, with_rank(g, x, 3))
    x = g.transpose(x, (0, 2, 1)) if g.chance(0.4) else x
    (batch, rows, depth), element = x.type.shape, x.type.element
    other, zeros = g.new_size(LENGTHS, 0.6), [ops.zero_point(g, element) for _ in range(2)]
    if g.chance(0.25):
        return tail(g, g.matmul(g.weights((batch, other, rows), element), x, zeros))
    if g.chance(0.4):
        right = g.transpose(g.weights((batch, other, depth), element), (0, 2, 1))
        return tail(g, g.matmul(x, right, zeros))
    return tail(g, g.matmul(x, g.weights((batch, depth, other), element), zeros))


def resize(g, x):
    x, mode = with_channels(g, x, 4), g.pick("NEAREST_NEIGHBOR", "BILINEAR")
    shape, scale, offsets, borders = list(x.type.shape), [], [], []
    for axis in (1, 2):
        # Those whose denominator divides at every size.
        n, d, offset, border = g.pick(
            (4, 2, -1, 1), (4, 2, -1, 1), (2, 1, 0, 1), (2, 1, 0, 0), (6, 2, -2, 2), (1, 1, 0, 0)
        )
        lengths = ((g.values(shape[axis]) - 1) * n - offset + border) // d + 1
        shape[axis] = g.variable(lengths) if g.is_hidden(shape[axis]) else int(lengths[0])
        scale, offsets, borders = [*scale, n, d], [*offsets, offset], [*borders, border]
    element = "i32" if mode == "BILINEAR" and not x.type.is_float else x.type.element
    operands = [x, *map(g.const_shape, (scale, offsets, borders))]
    return g.op(
        "resize", operands, Type.tensor(shape, element), {"mode": f"#tosa.resize_mode<{mode}>"}
    )


def reshape(g, x):
    """Adds a unit axis, merges neighbours, or splits a static axis."""
    shape, axis = list(x.type.shape), g.axis(x)
    if len(shape) > 1 and g.chance(0.6):
        axis = min(axis, len(shape) - 2)
        merged = [*shape[:axis], g.product(shape[axis : axis + 2]), *shape[axis + 2 :]]
        return g.reshape(x, merged) if is_small(g, merged) else x
    if len(shape) == 5:
        return x
    parts = [1, shape[axis]] if g.is_hidden(shape[axis]) else ops.factors(g, shape[axis], 2)
    return g.reshape(x, with_size(shape, axis, *parts))


def window_of(g, x):
    """A slice whose bounds follow from a size."""
    axis = g.axis(x)
    size = x.type.shape[axis]
    length = g.pick(
        lambda: g.computed_size("minsi", size, g.pick(1, 4, 8, 17)),
        lambda: g.computed_size("ceildivsi", size, g.pick(2, 3)),
        lambda: g.computed_size("maxsi", g.computed_size("subi", size, g.pick(1, 2)), 1),
        lambda: g.between(1, g.values(size).min()),
    )()
    rest = g.computed_size("subi", size, length)
    start = g.pick(0, rest, g.computed_size("floordivsi", rest, 2))
    shape = x.type.shape
    return g.box(x, with_size([0] * len(shape), axis, start), with_size(shape, axis, length))


def padded_to_multiple(g, x):
    axis, block = g.axis(x), g.pick(2, 3, 4, 8)
    shape, size = x.type.shape, x.type.shape[axis]
    count = g.computed_size("ceildivsi", size, block)
    length = g.computed_size("muli", count, block)
    start = g.pick(0, g.computed_size("floordivsi", g.computed_size("subi", length, size), 2))
    blank = g.full(with_size(shape, axis, length), ops.pad_value(g, x.type.element), x.type.element)
    x = g.with_box(blank, with_size([0] * len(shape), axis, start), x)
    is_split = len(shape) < 5 and g.chance(0.5)
    return g.reshape(x, with_size(shape, axis, count, block)) if is_split else x


def concat(g, x):
    """With a second input, and at times then meeting a third that is as long as both."""
    axis = g.axis(x)
    other = g.weights(with_size(x.type.shape, axis, g.new_size(SIDES, 0.6)), x.type.element)
    x = g.concat(g.pick([x, other], [other, x], [x, x], [x, other, x]), axis)
    return g.select(g.input(x.type.shape, "i1"), x, ops.partner(g, x)) if g.chance(0.3) else x


def broadcast(g, x):
    x = with_rank(g, x, min(len(x.type.shape), 3))
    axis = g.between(0, len(x.type.shape))
    shape = [*x.type.shape[:axis], 1, *x.type.shape[axis:]]
    return g.broadcast(g.reshape(x, shape), with_size(shape, axis, g.new_size(BATCHES, 0.7, 1)))


def indices_into(g, size, shape, element="i32"):
    return g.input(
        shape, element, lambda shape, run: g.data.integers(0, g.values(size)[run], shape)
    )


def distinct_indices(g, size, shape):
    def make(shape, run):
        return g.data.random((shape[0], g.values(size)[run])).argsort(1)[:, : shape[1]]

    return g.input(shape, "i32", make)


def gather(g, x):
    x = with_rank(g, x, 3)
    batch, rows, channels = x.type.shape
    indices = indices_into(g, rows, (batch, g.new_size(SIDES, 0.7)), g.pick("i32", "i64"))
    return g.op("gather", [x, indices], Type((*indices.type.shape, channels), x.type.element))


def embedding(g, x):
    x = with_channels(g, x, 3)
    batch, length, channels = x.type.shape
    table = g.weights((1, g.pick(1, 7, 50), channels), x.type.element)
    ids = indices_into(g, table.type.shape[1], (batch, length), "i64")
    flat = g.reshape(ids, [1, g.product([batch, length])])
    rows = g.op("gather", [table, flat], Type((*flat.type.shape, channels), x.type.element))
    return g.add(*(ops.arithmetic_type(g, each) for each in (x, g.reshape(rows, x.type.shape))))


def scatter(g, x):
    x = with_rank(g, x, 3)
    batch, rows, channels = x.type.shape
    count = g.computed_size("minsi", rows, g.pick(1, 3, 9))
    updates = g.input((batch, count, channels), x.type.element)
    return g.op("scatter", [x, distinct_indices(g, rows, (batch, count)), updates], x.type)


def marked_call(g, spell, operands, result):
    """With the function that an importer would write for it."""

    def symbolic(x):
        shape = (sizes.symbol(f"s{n}") if g.is_hidden(n) else n for n in x.type.shape)
        return Tensor(tuple(shape), x.type.dtype, x.name)

    program = Program()
    with program.writing():
        kind = spell(*map(symbolic, operands))
    [definition], name = program.declarations, f"@{g.name}_callee{len(g.declarations)}"
    g.declarations.append(f"func.func private {name}{definition[definition.index('(') :]}")
    return g.op(
        "func.call", operands, result, {"callee": name, "tensormorph.kernel_for": f'"{kind}"'}
    )


def sort(g, x):
    x = with_rank(g, x, 2)
    keys = g.cast(x, "i32") if x.type.element != "i32" else x
    lines, length = x.type.shape
    count = g.pick(length, g.between(1, g.values(length).min()))

    def spell(keys):
        marked_calls.smallest(keys, keys.shape[1] if count == length else count)
        return "sort"

    order = marked_call(g, spell, [keys], Type((lines, count), "i64"))
    return g.cast(order, "i32")


def combining_scatter(g, x):
    x = with_rank(g, x, 3)
    x = (
        x
        if x.type.element in ("f32", "i32", "i8")
        else g.cast(x, "f32" if x.type.is_float else "i32")
    )
    (batch, rows, channels), count = x.type.shape, g.new_size(SIDES, 0.7)
    how = g.pick(None, "sum", "sum", "product", "max", "min")

    def spell(*operands):
        marked_calls.scatter(*operands, how)
        return f"scatter_{how}" if how else "scatter"

    updates = g.input((batch, count, channels), x.type.element)
    return marked_call(g, spell, [x, indices_into(g, rows, (batch, count)), updates], x.type)


def positions(g, x):
    """A mask from arithmetic on 64-bit places and lengths."""
    rank, axes = len(x.type.shape), (g.axis(x), g.axis(x))
    a, b = (along(g, g.iota(x.type.shape[axis]), axis, rank) for axis in axes)
    offsets = g.input(
        g.broadcast_shape(x.type.shape, 0), "i64", lambda s, _: g.data.integers(-3, 9, s)
    )
    moved = g.binary(g.pick("add", "sub", "maximum", "bitwise_xor"), b, offsets)
    if g.chance(0.3):
        wide = g.add(moved, g.const(np.full([1] * rank, 1 << 40), "i64"))
        g.outputs.append(g.reduce(g.pick("sum", "max"), wide, axes[1]))
    return g.select(g.binary(g.pick(*ops.COMPARISONS), a, moved), x, ops.partner(g, x))


def table(g, x):
    x = x if x.type.element in ("i8", "i16") else g.cast(x, "i8")
    entries, element = (256, "i8") if x.type.element == "i8" else (513, "i32")
    return g.op("table", [x, g.weights([entries], x.type.element)], Type(x.type.shape, element))


def argmax(g, x):
    return ops.argmax(g, with_rank(g, x, max(len(x.type.shape), 2)))


def view(g, x):
    for _ in range(g.between(1, 2)):
        x = g.pick(*MOVES)(g, x)
    return g.pick(layer, dense_layer, pool, ops.reduce, ops.binary, concat)(g, x)


def elementwise(g, x):
    for _ in range(g.between(1, 3)):
        x = g.pick(*ops.ELEMENTWISE)(g, x)
    return x


MOVES = (ops.transpose, reshape, ops.slice_, ops.pad, ops.reverse, window_of, padded_to_multiple)
