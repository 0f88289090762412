"""Graphs that reach the kernels' rarer paths, each with the kernels that it must become."""

import numpy as np

from support.samples import Sample, random_values
from tensormorph.graph import Type
from tensormorph.graph.builder import Builder

LAYERS = {}


class Net(Builder):
    """A builder with seeded weights. Integer convolutions are rescaled to i8."""

    def __init__(self, name):
        super().__init__(name)
        self.rng = np.random.default_rng(len(name))

    def weights(self, shape, element, fan_in):
        if element == "i8":
            return self.const(self.rng.integers(-127, 128, shape), "i8")
        return self.const(self.rng.normal(0, fan_in**-0.5, shape))

    def layer(self, name, x, shape, channels, pad=(0, 0, 0, 0), stride=(1, 1), **geometry):
        fan_in = int(np.prod(shape)) // channels
        weights = self.weights(shape, x.type.element, fan_in)
        if x.type.is_float:
            bias = self.rng.normal(size=channels)
            return self.convolution(name, x, weights, bias, pad=pad, stride=stride, **geometry)
        bias = self.rng.integers(-999, 999, channels)
        sums = self.convolution(
            name, x, weights, bias, pad=pad, stride=stride, zero_points=(-5, 0), **geometry
        )
        return self.requantize(sums, 37 + int(np.log2(fan_in) / 2))

    def requantize(self, x, shift):
        channels = x.type.shape[-1]
        operands = [
            self.const(self.rng.integers(2**30, 2**31, channels), "i32"),
            self.const(shift + self.rng.integers(0, 2, channels), "i8"),
            self.const([0], "i32"),
            self.const([3], "i8"),
        ]
        flags = {"scale32": "true", "per_channel": "true"}
        flags |= {"input_unsigned": "false", "output_unsigned": "false"}
        flags["rounding_mode"] = "#tosa.rounding_mode<DOUBLE_ROUND>"
        return self.op("rescale", [x, *operands], Type.tensor(x.type.shape, "i8"), flags)

    def conv(self, x, channels, size=1, name="conv2d", **geometry):
        return self.layer(name, x, (channels, size, size, x.type.shape[3]), channels, **geometry)

    def depthwise(self, x, size, multiplier=1, **geometry):
        shape = (size, size, x.type.shape[3], multiplier)
        return self.layer("depthwise_conv2d", x, shape, shape[2] * multiplier, **geometry)

    def resize(self, x, mode, scale, offset, element=None):
        batch, height, width, channels = x.type.shape
        sizes = [
            ((size - 1) * scale[2 * axis] - 2 * offset[axis]) // scale[2 * axis + 1] + 1
            for axis, size in enumerate((height, width))
        ]
        lists = [self.const_shape(values) for values in (scale, offset, [-n for n in offset])]
        result = Type.tensor([batch, *sizes, channels], element or x.type.element)
        return self.op("resize", [x, *lists], result, {"mode": f"#tosa.resize_mode<{mode}>"})


def layer(*kinds):
    """Registers a graph, and the kernels that it becomes for AVX2 on one thread."""

    def register(build):
        LAYERS[build.__name__] = (build, list(kinds))
        return build

    return register


def sample(name):
    g = Net(name)
    outputs = LAYERS[name][0](g)
    text = g.finish(*(outputs if isinstance(outputs, list) else [outputs]))
    inputs = [random_values(g.rng, x.type.shape, x.type.element) for x in g.inputs]
    if name.endswith("non_finite"):
        inputs[0].flat[[5, 4000, 9001]] = np.nan, np.inf, -np.inf
    return Sample(name, text, inputs)


SAME = (1, 1, 1, 1)


@layer("chain")
def bottleneck_with_residual(g):
    x = g.input((2, 23, 27, 11))
    wide = g.clamp(g.conv(x, 61), 0, 6)
    return g.add(g.conv(g.clamp(g.depthwise(wide, 3, pad=SAME), 0, 6), 11), x)


@layer("chain")
def dilated_strided_chain(g):
    wide = g.conv(g.input((1, 41, 37, 5)), 47)
    return g.depthwise(wide, 3, 2, pad=(2, 4, 1, 3), stride=(3, 2), dilation=(2, 2))


@layer("chain")
def chain_that_skips_rows(g):
    return g.max_pool2d(g.conv(g.input((1, 44, 44, 3)), 40), (2, 2), (3, 3))


@layer("chain")
def integer_chain(g):
    wide = g.conv(g.input((1, 70, 66, 7), "i8"), 59)
    return g.conv(g.depthwise(wide, 3, pad=SAME), 9)


@layer("chain")
def stem_on_channels_first_input(g):
    image = g.transpose(g.input((2, 3, 75, 69)), (0, 2, 3, 1))
    return g.max_pool2d(
        g.conv(image, 32, 7, pad=(3,) * 4, stride=(2, 2)), (3, 3), (2, 2), (1, 0, 1, 1)
    )


@layer("winograd4")
def winograd_non_finite(g):
    return g.conv(g.input((2, 19, 22, 21)), 35, 3, pad=(1, 0, 2, 1))


@layer("winograd2")
def winograd_on_few_pixels(g):
    return g.conv(g.input((1, 6, 6, 96)), 99, 3, pad=SAME)


@layer("conv")
def weights_in_several_groups(g):
    return g.conv(g.input((1, 9, 9, 130)), 75, 3, pad=SAME, stride=(2, 2))


@layer("conv")
def input_in_several_blocks(g):
    return g.conv(g.clamp(g.input((3, 17, 13, 6)), -1, 1), 9, 5, pad=(2, 1, 0, 4))


@layer("conv")
def weights_as_argument(g):
    return g.conv2d(g.input((1, 8, 9, 10)), g.input((19, 3, 3, 10)), g.input((19,)), pad=SAME)


@layer("conv", "conv")
def integer_matrix_by_vector(g):
    return g.conv(g.conv(g.input((1, 1, 1, 70), "i8"), 77), 10)


@layer("conv", "conv", "conv")
def integer_zero_points(g):
    """The ends of the range, where bytes would saturate or their offset wrap around."""
    x = g.input((1, 5, 6, 7), "i8")
    weights = np.resize([-128, -128, -128, 127, 127], (5, 3, 3, 7))
    return [
        g.convolution("conv2d", x, weights, [0] * 5, pad=SAME, stride=(1, 1), zero_points=zeros)
        for zeros in ((-128, 0), (127, 0), (127, 127))
    ]


@layer("matmul", "reduce", "elementwise", "reduce", "matmul", "matmul")
def attention(g):
    packed = g.reshape(g.input((13, 3 * 2 * 10)), (13, 3, 2, 10))
    q, k, v = (
        g.reshape(g.slice(packed, (0, i, 0, 0), (13, 1, 2, 10)), (13, 2, 10)) for i in range(3)
    )
    scores = g.matmul(g.transpose(q, (1, 0, 2)), g.transpose(k, (1, 2, 0)))
    powers = g.unary("exp", g.sub(scores, g.reduce("max", scores, 2)))
    shares = g.mul(powers, g.unary("reciprocal", g.reduce("sum", powers, 2)))
    heads = g.matmul(shares, g.transpose(v, (1, 0, 2)))
    merged = g.reshape(g.transpose(heads, (1, 0, 2)), (1, 13, 20))
    return g.matmul(merged, g.weights((1, 20, 7), "f32", 20))


@layer(*["conv"] * 5)
def dense_block_without_copies(g):
    features = [g.conv(g.input((1, 5, 6, 4)), 7)]
    for _ in range(3):
        joined = g.concat(features, 3) if len(features) > 1 else features[0]
        features.append(g.conv(joined, 3, 3, pad=SAME))
    return g.conv(g.concat(features, 3), 5)


@layer("conv", "conv")
def groups_written_into_the_result(g):
    x = g.input((1, 6, 5, 6))
    return g.concat([g.conv(g.slice(x, (0, 0, 0, i), (1, 6, 5, 3)), 5) for i in (0, 3)], 3)


@layer("copy", "copy")
def slice_of_shuffled_channels(g):
    shuffled = g.transpose(g.reshape(g.input((4, 2, 9)), (4, 2, 9)), (0, 2, 1))
    return g.slice(g.reshape(shuffled, (4, 18)), (0, 3), (4, 8))


@layer(*["transposed_conv"] * 4)
def transposed_with_cropping(g):
    x = g.input((2, 5, 6, 7))
    return g.clamp(g.conv(x, 9, 4, "transpose_conv2d", pad=(-1, -2, 1, -3), stride=(2, 2)), 0, 6)


@layer(*["transposed_conv"] * 6)
def transposed_with_empty_phases(g):
    return g.conv(g.input((1, 3, 4, 5), "i8"), 6, 2, "transpose_conv2d", stride=(3, 2))


@layer("resize", "resize", "resize")
def resampling(g):
    x, small = g.input((2, 5, 7, 11)), g.input((1, 4, 3, 9), "i8")
    return [
        g.resize(x, "BILINEAR", (4, 2, 4, 2), (-1, -1)),
        g.resize(x, "NEAREST_NEIGHBOR", (6, 2, 2, 3), (-2, 0)),
        g.resize(small, "BILINEAR", (4, 2, 6, 2), (-1, -2), "i32"),
    ]


@layer("avg_pool", "depthwise")
def windows_too_wide_to_unroll(g):
    x = g.input((1, 14, 17, 10))
    return [g.avg_pool2d(x, (14, 13), (1, 2), (0, 0, 2, 2)), g.depthwise(x, 13, pad=(6,) * 4)]


def extreme_bytes():
    """Pairs of products that pass 16 bits, and Winograd's largest sums."""
    g = Net("extremes")
    ends, weights = np.array([-128, 127]), g.rng.integers(-60, 60, (1, 96, 40))
    weights[0, 6:8, 3], weights[0, 90:92, 39] = -128, 127
    shapes = [(1, 7, 96), (1, 12, 12, 32), (1, 12, 12, 32)]
    x, image, flat = (g.input(shape, "i8") for shape in shapes)
    outputs = [g.matmul(x, w, (-128, 0)) for w in (weights, g.rng.choice(ends, weights.shape))]
    for source, taps in ((image, g.rng.choice(ends, (32, 3, 3, 32))), (flat, [[[[-128]]]])):
        filters = np.broadcast_to(taps, (32, 3, 3, 32))
        layer = {"pad": SAME, "stride": (1, 1), "zero_points": (-128, 0)}
        outputs.append(g.convolution("conv2d", source, filters, [0], **layer))
    inputs = [g.rng.choice(ends, shapes[0], p=(0.1, 0.9)), g.rng.choice(ends, shapes[1])]
    return Sample("extremes", g.finish(*outputs), [*inputs, np.full(shapes[2], 127)])
