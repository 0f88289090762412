"""Transposes that cancel, or nearly do."""

import math

import numpy as np

from support import random_ops as ops
from support.motifs.layers import TO_NCHW, affine, clamps
from tensormorph.graph import DYNAMIC, Type

SWAP_HW = (0, 2, 1, 3)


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


def channel_shuffle(g, x):
    """Splits an axis, swaps the halves and joins them again, inside a change of layout."""
    x = ops.with_rank(g, x, 4)
    x = g.concat([x, g.input(x.type.shape, x.type.element)], 3)
    perms = g.pick(TO_NCHW, TO_NCHW, g.permutation(4))
    x = g.transpose(x, perms)
    x = g.pick(*ops.ELEMENTWISE)(g, x) if g.chance(0.5) else x
    shape, axis = x.type.shape, g.pick(perms.index(3), perms.index(3), g.axis(x))
    x = g.reshape(x, [*shape[:axis], *ops.factors(g, shape[axis], 2), *shape[axis + 1 :]])
    swap = [*range(axis), axis + 1, axis, *range(axis + 2, 5)]
    x = g.reshape(g.transpose(x, swap if g.chance(0.8) else g.permutation(5)), shape)
    return undo(g, g.pick(*ops.LAYOUT_FREE)(g, x) if g.chance(0.5) else x, perms)


def flatten_and_multiply(g, x):
    x = ops.storage_type(g, ops.with_rank(g, x, 4))
    x = g.transpose(x, g.pick(TO_NCHW, TO_NCHW, g.permutation(4)))
    for _ in range(g.between(0, 2)):
        x = g.pick(affine, clamps, *ops.ELEMENTWISE)(g, x)
    rows = math.prod(x.type.shape[: g.pick(1, 1, 1, 2)])
    return ops.matmul(g, g.reshape(x, [1, rows, x.type.size // rows]))


def flatten_and_reduce(g, x):
    x = g.transpose(ops.with_rank(g, x, 4), g.pick(TO_NCHW, g.permutation(4)))
    shape, axis = x.type.shape, g.pick(2, 2, 1, 0)
    x = g.reshape(x, [*shape[:axis], shape[axis] * shape[axis + 1], *shape[axis + 2 :]])
    return g.pick(ops.reduce, ops.reduce, ops.argmax)(g, x)
