"""The patterns that the rewrites look for, each with its near misses, and the graphs made of them.

A motif takes the graph and a value and returns the value to build on. A new rule needs a motif that
makes it fire: the random-graph test fails while any rule never does.
"""

from support.motifs import algebra, concats, layers, precision, transposes
from support.random_graph import RandomGraph, Style

EVERYTHING = Style()
MOTIFS = (
    *[layers.layer] * 6,
    *[layers.any_op, concats.parallel_branches, transposes.transposed_region] * 4,
    *[layers.affine, layers.affine_before_anchor, layers.padded_window] * 3,
    *[layers.clamps, layers.fan_out, algebra.constant_subgraph, algebra.repeated_op] * 2,
    layers.attention,
    layers.batch_norm,
    layers.computed_reshape,
    layers.self_attention,
    algebra.cast_chain,
    algebra.identity_operand,
    algebra.involution,
    algebra.neutral_bits,
    algebra.no_op,
    algebra.power,
    algebra.regular_gather,
    algebra.same_op_twice,
    algebra.tiled_operand,
    algebra.upstream_op,
    concats.concat_of_anchors,
    concats.nested_concats,
    *[precision.quantized_layer] * 2,
    precision.quantized_sum,
    transposes.channel_shuffle,
    transposes.flatten_and_multiply,
    transposes.flatten_and_reduce,
    transposes.swapped_convolution,
    transposes.transposed_cast,
    transposes.transposed_matmul,
    transposes.transposed_vector,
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
