"""Concats, and branches that end in one."""

from support import random_ops as ops
from support.motifs.layers import any_op, clamps, tail


def nested_concats(g, x):
    x = ops.concat(g, x)
    for _ in range(g.between(1, 2)):
        x = g.pick(ops.concat, ops.concat, ops.slice_)(g, x)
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
