"""Attention, loops and state, on graphs with variable sizes."""

from dataclasses import replace

import numpy as np

from support import random_ops as ops
from support.motifs import variable
from support.motifs.variable import along, linear
from support.variable_graph import BATCHES, LENGTHS, LONG, SIDES, VariableGraph

STYLE = replace(variable.STYLE, elements=("f32",), special=0)
LOWEST = float(np.finfo(np.float32).min)


def heads_of(g, length, batch, heads, width):
    """[batch, heads, length, width], as an input or as a projection of one."""
    if g.chance(0.5):
        return g.input((batch, heads, length, width))
    x = linear(g, g.input((batch, length, g.pick(4, 9, 16))), heads * width)
    return g.transpose(g.reshape(x, [batch, length, heads, width]), (0, 2, 1, 3))


def shared(g, x, heads):
    batch, own, *rest = x.type.shape
    if own == heads:
        return x
    x = g.broadcast(g.reshape(x, [batch, own, 1, *rest]), [batch, own, heads // own, *rest])
    return g.reshape(x, [batch, heads, *rest])


def by_head(g, a, b):
    *outer, rows, _ = a.type.shape
    a, b = (g.reshape(x, [g.product(outer), *x.type.shape[-2:]]) for x in (a, b))
    return g.reshape(g.matmul(a, b), [*outer, rows, b.type.shape[-1]])


def allowed(g, shape):
    """A mask for scores of that shape. Some of its rows allow nothing."""
    batch, heads, queries, keys = shape

    def make(shape, _):
        return g.data.random(shape) < g.data.choice([0, 0.1, 0.7, 0.7, 1], (*shape[:-1], 1))

    kind = g.pick("causal", "padding", "both", "any")
    if kind == "any":
        return g.input((g.pick(1, batch), g.pick(1, heads), queries, keys), "i1", make)
    padding = kind != "causal" and g.input((batch, 1, 1, keys), "i1", make)
    if kind == "padding":
        return padding
    rows = g.add(along(g, g.iota(queries), 2, 4), g.pick(0, 0, 3, -2))
    causal = g.binary("greater_equal", rows, along(g, g.iota(keys), 3, 4))
    return g.binary("logical_and", causal, padding) if padding else causal


def masked(g, scores, mask):
    def filler(value):
        return g.const(np.full([1] * 4, value), "f32")

    low = filler(g.pick(*[-np.inf] * 5, -1e4, -1e9, -1e38, -1e38, LOWEST))
    if g.chance(0.3):
        return g.select(mask, scores, low)
    return g.add(*ops.either_order(g, scores, g.select(mask, filler(0), low)))


def softmax(g, x):
    """A row of nothing but -infinity gives NaN, or zeros in the two guarded forms."""
    form, axis = g.pick("plain", "plain", "clamped", "clamped", "selected", "divided"), 3
    peak = g.reduce("max", x, axis)
    powers = g.unary("exp", g.sub(x, g.clamp(peak, LOWEST, np.inf) if form == "clamped" else peak))
    sums = g.reduce("sum", powers, axis)
    if form == "divided":
        return g.op("arith.divf", [powers, g.broadcast(sums, x.type.shape)], x.type)
    y = g.mul(
        powers, g.unary("reciprocal", g.clamp(sums, 1, np.inf) if form == "clamped" else sums)
    )
    if form == "selected":
        return g.select(g.binary("equal", peak, -np.inf), g.const(np.zeros([1] * 4), "f32"), y)
    return y


def attend(g, query, key, value, mask=None):
    batch, heads, queries, width = query.type.shape
    key, value = g.transpose(shared(g, key, heads), (0, 1, 3, 2)), shared(g, value, heads)
    place, scale = g.pick("scores", "scores", "query", "both", "none"), 0.5 * width**-0.5
    if place in ("query", "both"):
        query = g.mul(query, scale if place == "query" else scale**0.5)
    scores = by_head(g, query, g.mul(key, scale**0.5) if place == "both" else key)
    scores = g.mul(scores, scale) if place == "scores" else scores
    if g.chance(0.15):
        scores = g.add(scores, g.input((1, *scores.type.shape[1:])))
    if mask or g.chance(0.75):
        scores = masked(g, scores, mask or allowed(g, scores.type.shape))
    shares = softmax(g, scores)
    if g.chance(0.08):
        g.outputs.append(g.pick(scores, shares))
    y = by_head(g, shares, value)
    if g.chance(0.4):
        return y
    merged = [batch, queries, heads * value.type.shape[3]]
    y = g.reshape(g.transpose(y, (0, 2, 1, 3)), merged)
    return linear(g, y) if g.chance(0.5) else y


def attention_sample(seed):
    g = VariableGraph(f"attention{seed}", seed, STYLE)
    is_long, width = g.chance(0.2), g.pick(1, 4, 7, 8, 16, 24, 32, 33, 64)
    batch, groups = (1, 1) if is_long else (g.new_size(BATCHES[:5], 0.5, 1), g.pick(1, 2, 3))
    lengths, heads = LENGTHS + LONG * 3 * is_long, groups * g.pick(1, 1, 2)
    queries = g.new_size(lengths, 0.85)
    keys = queries if g.chance(0.5) else g.new_size(lengths, 0.85)
    query, key = heads_of(g, queries, batch, heads, width), heads_of(g, keys, batch, groups, width)
    value = heads_of(g, keys, batch, groups, g.pick(width, width, width, 5, 16))
    if g.chance(0.2):
        past = g.new_size(lengths)
        key, value = (
            g.concat([g.input((batch, groups, past, x.type.shape[3])), x], 2) for x in (key, value)
        )
        g.outputs += [key, value][: g.between(0, 2)]
    g.outputs.append(attend(g, query, key, value))
    return g.sample(declares_sizes=g.chance(0.7))


def contracted(g, x, columns):
    """A product that shrinks errors, so that a long loop's bound stays of use."""
    return linear(g, x, columns, 0.6 / x.type.shape[-1])


def recurrence(g):
    """Reads and writes a row in each step, as a recurrent layer does."""
    steps, batch = g.new_size(SIDES[:8], 0.8), g.new_size(BATCHES, 0.5, 1)
    width, gates = g.pick(*g.style.channels[:14]), g.pick(1, 2, 4)
    inputs = linear(g, g.input((steps, batch, g.pick(3, 8))), gates * width)

    def step(time, state):
        outputs, hidden, memory = state
        row = g.reshape(
            g.box(inputs, [time, 0, 0], [1, batch, gates * width]), [batch, gates * width]
        )
        sums = g.add(row, contracted(g, hidden, gates * width))
        parts = [g.box(sums, [0, i % gates * width], [batch, width]) for i in range(4)]
        admit, forget, emit = (g.unary("sigmoid", x) for x in parts[:3])
        memory = g.add(g.mul(g.mul(forget, 0.5), memory), g.mul(admit, g.unary("tanh", parts[3])))
        hidden = g.mul(emit, g.unary("tanh", memory))
        return (
            g.with_box(outputs, [time, 0, 0], g.reshape(hidden, [1, batch, width])),
            hidden,
            memory,
        )

    first = [
        g.input((batch, width)) if g.chance(0.5) else g.full((batch, width), 0, "f32")
        for _ in range(2)
    ]
    results = g.loop(steps, step, [g.full((steps, batch, width), 0, "f32"), *first])
    return g.rng.sample(results, g.between(1, 3))


def iteration(g):
    """Carries two tensors of one shape, which trade places, stay or come from outside."""
    x = g.input((g.new_size(BATCHES, 0.5, 1), g.new_size(SIDES, 0.8), g.pick(*g.style.channels)))
    other = g.pick(x, g.input(x.type.shape), g.unary("tanh", x))

    def step(_, state):
        a, b = state
        new = g.pick(
            lambda: g.unary("tanh", g.add(contracted(g, a, a.type.shape[2]), b)),
            lambda: g.mul(g.add(ops.reverse(g, a), b), 0.5),
            lambda: g.mul(g.sub(a, g.reduce("max", b, g.axis(b))), 0.5),
            lambda: g.loop(2, lambda _, now: [g.mul(g.add(now[0], x), 0.5)], [a])[0],
        )()
        return g.pick((new, a), (b, new), (new, b), (new, new), (b, a), (new, x))

    results = g.loop(
        g.new_size((1, 2, 3, 4, 5), 0.0, 1) if g.chance(0.5) else x.type.shape[0], step, [x, other]
    )
    return [*results, x][: g.between(1, 3)]


def loop_sample(seed):
    g = VariableGraph(f"loop{seed}", seed, STYLE)
    motif = g.pick(recurrence, iteration)
    *g.outputs, last = motif(g)
    g.outputs.append(variable.tail(g, last) if g.chance(0.5) else last)
    # Tensors that trade places keep their shapes only if those are known to be equal.
    return g.sample(declares_sizes=motif is iteration or g.chance(0.6))


def summary(g, x):
    """[1, 1, C] from [1, length, C]."""
    return g.mul(g.reduce(g.pick("sum", "max"), x, 1), 0.25)


def cached(g, state, indices, new):
    """The variable with some rows replaced. Its old value may still be wanted afterwards."""
    old = g.read(state)
    updated = g.op("scatter", [old, indices, new], state.type)
    g.write(state, updated)
    if g.chance(0.15):
        g.outputs.append(g.pick(old, g.sub(updated, old)))
    return g.read(state) if g.chance(0.3) else updated


def cache(g, x):
    rows = g.values(x.type.shape[1]).max() + g.between(0, 40)
    state = g.new_state((1, rows, x.type.shape[2]))
    table = cached(g, state, variable.distinct_indices(g, rows, x.type.shape[:2]), x)
    return g.pick(table, summary(g, table), g.matmul(x, g.transpose(table, (0, 2, 1))))


def decoder(g, x):
    """Attention over the filled part of a cache of keys and values, whose end is state too."""
    length, groups, width = x.type.shape[1], g.pick(1, 2), g.pick(4, 8, 16, 19)
    rows, heads = 4 * g.values(length).max() + g.between(0, 70), groups * g.pick(1, 2)
    filled = g.new_state((1, 1), "i64", zeroed=True)
    start = g.read(filled)
    places = g.add(along(g, g.iota(length), 1, 2), start)
    g.write(filled, g.add(g.reduce("max", places, 1), 1))

    def split(count):
        y = g.reshape(linear(g, x, count * width), [length, count, width])
        return g.transpose(y, (1, 0, 2))

    indices = g.broadcast(places, [groups, length])
    key, value = (
        g.reshape(
            cached(g, g.new_state((groups, rows, width)), indices, split(groups)),
            [1, groups, rows, width],
        )
        for _ in range(2)
    )
    mask = g.binary(
        "greater_equal", g.reshape(places, [1, 1, length, 1]), along(g, g.iota(rows), 3, 4)
    )
    return attend(g, g.reshape(split(heads), [1, heads, length, width]), key, value, mask)


def swapped(g, x):
    states = [g.new_state((1, 1, x.type.shape[2])) for _ in range(g.between(2, 3))]
    olds = [g.read(state) for state in states]
    news = [*olds[1:], g.pick(olds[0], g.add(olds[0], summary(g, x)))]
    for state, new in g.rng.sample(list(zip(states, news, strict=True)), len(states)):
        g.write(state, new)
    return g.add(x, g.pick(*olds, g.read(states[0])))


def shifted(g, x):
    """The last rows of a stream, as a causal convolution keeps them."""
    (_, length, width), kept = x.type.shape, g.pick(1, 2, 5, 17)
    state = g.new_state((1, kept, width))
    both = g.concat([g.read(state), x], 1)
    g.write(state, g.box(both, [0, length, 0], [1, kept, width]))
    return g.pick(both, g.sub(x, g.box(both, [0, 0, 0], x.type.shape)))


def rewritten(g, x):
    """A new value that needs the old one at other places, and a read after the write."""
    width = x.type.shape[2]
    state = g.new_state((1, width, width))
    old = g.read(state)
    moved = g.pick(
        lambda: g.transpose(old, (0, 2, 1)),
        lambda: g.op("reverse", [old], old.type, {"axis": f"{g.between(1, 2)} : i32"}),
        lambda: contracted(g, old, width),
        lambda: old,
    )()
    g.write(state, g.add(moved, summary(g, x)) if g.chance(0.7) else moved)
    if g.chance(0.25):
        g.write(state, g.pick(g.mul(g.read(state), 0.5), g.input(state.type.shape), old))
    g.outputs += [old] * g.chance(0.3)
    return g.matmul(x, g.pick(old, g.read(state)))


def state_sample(seed):
    g = VariableGraph(f"state{seed}", seed, STYLE)
    x = g.input((1, g.new_size(SIDES, 0.75, 1), g.pick(*g.style.channels)))
    x = g.pick(swapped, shifted, rewritten)(g, x) if g.chance(0.3) else x
    x = g.pick(cache, decoder, decoder, swapped, shifted, rewritten)(g, x)
    g.outputs.append(x)
    return g.sample(declares_sizes=g.chance(0.6))
