"""Graphs of one or two motifs on an image, a sequence or a volume of variable size."""

import math

from support import random_ops as ops
from support.motifs import kernels, variable
from support.variable_graph import BATCHES, LENGTHS, LONG, SIDES, VariableGraph

IMAGE_MOTIFS = (
    *[variable.layer] * 6,
    variable.pool,
    variable.pool,
    variable.resize,
    variable.residual_block,
    variable.inverted_bottleneck,
    variable.inception,
)
ANY_MOTIFS = (
    *[variable.dense_layer, variable.matmul, ops.reduce, variable.view, variable.elementwise] * 2,
    *variable.MOVES,
    variable.argmax,
    variable.broadcast,
    variable.combining_scatter,
    variable.concat,
    variable.concat,
    variable.embedding,
    variable.gather,
    kernels.layer_norm,
    kernels.softmax,
    variable.positions,
    variable.scatter,
    variable.sort,
    variable.table,
)


def first_input(g):
    """A value with at least one variable size, and the motifs that suit it."""
    element, channels = g.pick(*g.style.elements), g.pick(*g.style.channels)
    while True:
        batch, kind = g.new_size(BATCHES, 0.5, 1), g.pick(*["image"] * 9, *["text"] * 10, "volume")
        if kind == "text":
            inner = [g.new_size(LENGTHS + LONG * g.chance(0.3), 0.9)][: g.pick(0, 1, 1, 1, 1)]
            shape = [batch if inner else g.new_size(LENGTHS), *inner, channels]
        elif kind == "image":
            sides = SIDES + LENGTHS * g.chance(0.2)
            shape = [batch, g.new_size(sides, 0.75), g.new_size(sides, 0.75), channels]
        else:
            shape = [
                g.pick(1, 2),
                *(g.new_size(SIDES[:7], 0.7) for _ in range(3)),
                min(channels, 17),
            ]
        if any(map(g.is_hidden, shape)) and g.most_elements(shape) <= g.style.largest:
            own = {"image": IMAGE_MOTIFS * 5, "volume": (variable.layer,) * 60}.get(kind, ())
            return g.input(shape, element), (*own, *ANY_MOTIFS)


def grown(g, x, motifs):
    for _ in range(g.between(1, 2)):
        if g.most_elements(x.type.shape) > g.style.largest or math.prod(x.type.shape) == 1:
            break
        x = g.pick(*motifs)(g, x)
    g.outputs.append(x)
    if g.computed and g.chance(0.2):
        g.outputs.append(g.pick(*g.computed))


def variable_sample(seed):
    g = VariableGraph(f"variable{seed}", seed, variable.STYLE)
    grown(g, *first_input(g))
    return g.sample(declares_sizes=g.chance(0.6))


def broadcasting_sample(seed):
    """For the bare plugin, where a `?` that is 1 at run time broadcasts."""
    g = VariableGraph(f"broadcasting{seed}", seed, variable.STYLE)
    x, motifs = first_input(g)
    x = ops.arithmetic_type(g, g.pick(*motifs)(g, x) if g.chance(0.5) else x)

    def make(shape, _):
        pairs = zip(shape, x.type.shape, strict=True)
        shape = [1 if g.is_hidden(size) and g.chance(0.3) else n for n, size in pairs]
        return g.data.integers(-8, 9, shape)

    other = g.input(x.type.shape, x.type.element, make)
    x = g.binary(g.pick("add", "sub", "mul", "maximum"), *g.pick((x, other), (other, x)))
    g.outputs.append(g.pick(*motifs)(g, x) if g.chance(0.5) else x)
    return g.sample()
