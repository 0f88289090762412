"""Single random ops. Each takes the graph and a value, first converts the value if TOSA does not
allow its type or rank there, and returns the op's result."""

import math

import numpy as np

from support.elements import FLOATS, float_info, limits, width
from tensormorph.graph import Type

FLOAT_FUNCTIONS = (
    "abs",
    "ceil",
    "cos",
    "erf",
    "exp",
    "floor",
    "log",
    "reciprocal",
    "rsqrt",
    "sigmoid",
    "sin",
    "tanh",
)
COMPARISONS = ("equal", "greater", "greater_equal")
BITWISE = ("bitwise_and", "bitwise_or", "bitwise_xor")
SHIFTS = ("arithmetic_right_shift", "logical_left_shift", "logical_right_shift")
LOGICAL = ("logical_and", "logical_or", "logical_xor")


def nan_attribute(g):
    return {"nan_mode": f"#tosa.nan_mode<{g.nan_mode()}>"}


def zero_point(g, element):
    return g.pick(0, -128, g.between(-128, 127)) if element == "i8" else 0


def arithmetic_type(g, x):
    return x if x.type.is_float or x.type.element == "i32" else g.cast(x, "i32")


def storage_type(g, x):
    """The types that convolutions, pools and clamps take."""
    if x.type.is_float or x.type.element == "i8":
        return x
    return g.cast(x, "i8") if x.type.element == "i1" else rescale(g, x, "i8")


def factors(g, size, rank):
    shape = []
    for _ in range(rank - 1):
        shape.append(g.pick(*(n for n in range(1, math.isqrt(size) + 2) if size % n == 0)))
        size //= shape[-1]
    return g.rng.sample([*shape, size], rank)


def with_rank(g, x, rank):
    shape = x.type.shape
    if len(shape) > rank:
        return g.reshape(x, [shape[0], math.prod(shape[1 : 2 - rank]), *shape[2 - rank :]])
    if len(shape) < rank:
        return g.reshape(x, [*shape[:-1], *[1] * (rank - max(len(shape), 1)), *(shape[-1:] or [1])])
    return x


def ranked(g, x):
    return x if x.type.shape else with_rank(g, x, 2)


def partner(g, x, favourite=-1):
    """A second operand for `x`: a constant, an input, or an earlier value."""
    if g.chance(0.6):
        return g.operand(g.broadcast_shape(x.type.shape, favourite), x.type.element)
    earlier = [value for value in g.computed if value.type == x.type]
    if earlier and g.chance(0.5):
        return g.pick(*earlier)
    return g.input(g.pick(x.type.shape, g.broadcast_shape(x.type.shape)), x.type.element)


def either_order(g, a, b):
    return (b, a) if g.chance(0.3) else (a, b)


def unary(g, x):
    if x.type.element == "i1":
        return g.unary("logical_not", x)
    if g.chance(0.15):
        zero_points = [g.const([zero_point(g, x.type.element)], x.type.element) for _ in range(2)]
        return g.op("negate", [x, *zero_points], x.type)
    if x.type.is_float:
        return g.unary(g.pick(*FLOAT_FUNCTIONS), x)
    if x.type.element == "i32":
        return g.unary(g.pick("abs", "clz", "bitwise_not"), x)
    if g.chance(0.3):
        return g.unary("bitwise_not", x)
    entries, element = (256, "i8") if x.type.element == "i8" else (513, "i32")
    return g.op("table", [x, g.weights([entries], x.type.element)], Type(x.type.shape, element))


def extremum(g, name, a, b):
    result = Type.tensor(np.broadcast_shapes(a.type.shape, b.type.shape), a.type.element)
    return g.op(name, [a, b], result, nan_attribute(g))


def arithmetic(g, name, x, other):
    shift = g.pick(0, 0, 0, 1, 3) if name == "mul" and x.type.element == "i32" else 0
    return g.binary(name, *either_order(g, x, other), shift)


def integer_binary(g, x):
    name = g.pick(*BITWISE, *SHIFTS, "intdiv" if x.type.element == "i32" else "mul")
    shape = g.broadcast_shape(x.type.shape)
    if name == "intdiv":
        return g.binary(name, x, g.data.choice([-7, -2, 1, 1, 3, 100], shape))
    if name not in SHIFTS:
        return g.binary(name, x, partner(g, x))
    amounts = g.const(g.data.integers(0, width(x.type.element), shape), x.type.element)
    rounding = {"round": g.pick("true", "false")} if name == SHIFTS[0] else {}
    return g.op(name, [x, amounts], x.type, rounding)


def binary(g, x):
    if x.type.element == "i1":
        return g.binary(g.pick(*LOGICAL), x, partner(g, x))
    if not x.type.is_float and (x.type.element != "i32" or g.chance(0.4)):
        return integer_binary(g, x)
    name = g.pick(*["add", "sub", "mul"] * 3, "maximum", "minimum", "pow", "compare")
    if name in ("maximum", "minimum"):
        return extremum(g, name, *either_order(g, x, partner(g, x)))
    if name == "compare":
        return g.binary(g.pick(*COMPARISONS), *either_order(g, x, partner(g, x)))
    if name == "pow" and x.type.is_float:
        exponent = np.full([1] * len(x.type.shape), g.pick(0.5, 1, 2, 3, -1, -0.5, 1.7))
        return g.binary(name, g.pick(x, g.unary("abs", x)), exponent)
    return arithmetic(g, "add" if name == "pow" else name, x, partner(g, x))


def select(g, x):
    shape = g.broadcast_shape(x.type.shape)
    if g.chance(0.4):
        condition = g.const(g.data.random(shape) < g.pick(0, 0.5, 1), "i1")
    else:
        condition = g.input(g.pick(shape, x.type.shape), "i1")
    return g.select(condition, *either_order(g, x, partner(g, x)))


def clamp(g, x):
    x = x if x.type.element == "i16" else storage_type(g, x)
    return g.clamp(x, *g.bounds(x.type.element), g.nan_mode())


def cast_targets(x):
    """The types to which TOSA 1.0 casts that of `x`."""
    integers = ["i8", "i16", "i32"]
    others = {"i1": [], "f32": ["f16", "bf16"], "f16": ["f32"], "bf16": ["f32"]}
    targets = integers + others.get(x.type.element, ["i1", "f32", "f16", "bf16"])
    return [target for target in targets if target != x.type.element]


def cast(g, x):
    return g.cast(x, g.pick(*cast_targets(x)))


def rescale(g, x, element=None):
    if x.type.is_float or x.type.element == "i1":
        x = g.cast(x, "i8")
    source, element = x.type.element, element or g.pick("i8", "i8", "i16", "i32")
    per_channel = g.chance(0.5) and bool(x.type.shape) and not g.is_hidden(x.type.shape[-1])
    count = x.type.shape[-1] if per_channel else 1
    scale32 = source != "i48" and g.chance(0.85)
    bits = 30 if scale32 else 14
    shift = bits + (9 if width(source) > 16 else 1) + g.data.integers(-1, 3, count)
    unsigned_side = g.pick(*[None] * 10, "input", "output") if source == element == "i8" else None
    operands = [
        g.const(g.data.integers(1 << bits, 2 << bits, count), "i32" if scale32 else "i16"),
        g.const(shift, "i8"),
        g.const([zero_point(g, source)], source),
        g.const([zero_point(g, element)], element),
    ]
    flags = {
        "scale32": scale32,
        "per_channel": per_channel,
        "input_unsigned": unsigned_side == "input",
        "output_unsigned": unsigned_side == "output",
    }
    attributes = {name: str(flag).lower() for name, flag in flags.items()}
    rounding = "DOUBLE_ROUND" if scale32 and g.chance(0.5) else "SINGLE_ROUND"
    attributes["rounding_mode"] = f"#tosa.rounding_mode<{rounding}>"
    return g.op("rescale", [x, *operands], Type(x.type.shape, element), attributes)


def convert(g, x):
    return cast(g, x) if x.type.is_float or g.chance(0.4) else rescale(g, x)


def transpose(g, x):
    x = ranked(g, x)
    return g.transpose(x, g.permutation(len(x.type.shape)))


def reshape(g, x):
    """Adds or drops unit axes, merges neighbours, or regroups the data."""
    shape = list(x.type.shape)
    match g.between(0, 4):
        case 0 if len(shape) < 5:
            shape.insert(g.between(0, len(shape)), 1)
        case 1 if 1 in shape:
            shape.remove(1)
        case 2 | 3 if len(shape) > 1:
            axis = g.between(0, len(shape) - 2)
            shape[axis : axis + 2] = [shape[axis] * shape[axis + 1]]
        case _:
            shape = factors(g, x.type.size, g.between(1, 4))
    return g.reshape(x, shape)


def slice_(g, x):
    x = ranked(g, x)
    cut = [g.chance(0.5) and not g.is_hidden(n) for n in x.type.shape]
    pairs = list(zip(x.type.shape, cut, strict=True))
    size = [g.between((n + 1) // 2, n) if is_cut else n for n, is_cut in pairs]
    return g.slice(x, [g.between(0, n - s) for n, s in zip(x.type.shape, size, strict=True)], size)


def pad_value(g, element):
    if element == "i1":
        return g.pick(0, 1)
    if element not in FLOATS:
        return g.pick(0, 0, limits(element)[0], 5)
    return g.pick(0, 0, 0, -0.0, 1.5, *[-np.inf, -float_info(element)[2]] * g.special)


def pad(g, x):
    x = ranked(g, x)
    amounts = [g.pick(0, 0, 0, 1, 2) for _ in range(2 * len(x.type.shape))]
    return g.pad(x, amounts, pad_value(g, x.type.element))


def tile(g, x, multiples=None):
    x = ranked(g, x)
    if multiples is None:
        multiples = [g.pick(1, 1, 1, 2) for _ in x.type.shape]
    result = Type.tensor(np.multiply(x.type.shape, multiples), x.type.element)
    return g.op("tile", [x, g.const_shape(multiples)], result)


def reverse(g, x):
    x = ranked(g, x)
    return g.op("reverse", [x], x.type, {"axis": f"{g.axis(x)} : i32"})


def concat(g, x):
    x = ranked(g, x)
    axis, shape = g.axis(x), list(x.type.shape)
    shape[axis] = g.pick(*g.style.extents)
    other = g.pick(g.input, g.weights)(shape, x.type.element) if g.chance(0.7) else unary(g, x)
    return g.concat(either_order(g, x, other if other.type.element == x.type.element else x), axis)


def reduce(g, x):
    x = ranked(g, x)
    if x.type.element == "i1":
        return g.reduce(g.pick("all", "any"), x, g.axis(x))
    kind, axis = g.pick("sum", "sum", "max", "min", "product"), g.axis(x)
    if kind == "product" and x.type.is_float and x.type.shape[axis] < 8:
        return g.reduce(kind, x, axis)
    if kind in ("sum", "product"):
        return g.reduce("sum", arithmetic_type(g, x), axis)
    shape = [1 if i == axis else n for i, n in enumerate(x.type.shape)]
    attributes = {"axis": f"{axis} : i32", **nan_attribute(g)}
    return g.op(f"reduce_{kind}", [x], Type.tensor(shape, x.type.element), attributes)


def argmax(g, x):
    x = storage_type(g, ranked(g, x))
    axis = g.axis(x)
    result = Type.tensor(np.delete(x.type.shape, axis), "i32")
    return g.op("argmax", [x], result, {"axis": f"{axis} : i32", **nan_attribute(g)})


def gather(g, x, indices=None):
    x = with_rank(g, x, 3)
    batch, rows, channels = x.type.shape
    if indices is None:
        indices = g.data.integers(0, rows, (batch, g.between(1, 4)))
    indices = g.const(indices, "i32")
    return g.op("gather", [x, indices], Type((*indices.type.shape, channels), x.type.element))


def resize(g, x):
    x = storage_type(g, with_rank(g, x, 4))
    mode, shape = g.pick("NEAREST_NEIGHBOR", "BILINEAR"), list(x.type.shape)
    scale, offsets, borders = [], [], []
    for axis in (1, 2):
        numerator, denominator = g.pick((4, 2), (4, 2), (2, 1), (6, 2), (3, 2), (1, 1), (2, 3))
        lowest = 0 if g.style.stock_safe and not x.type.is_float else -(numerator // 2)
        offset = g.between(lowest, 0)
        span = (shape[axis] - 1) * numerator - offset
        reach = span + g.between(0, numerator - 1)
        shape[axis] = reach // denominator + 1
        scale += [numerator, denominator]
        offsets.append(offset)
        borders.append(reach - reach % denominator - span)
    element = "i32" if mode == "BILINEAR" and not x.type.is_float else x.type.element
    operands = [x, *map(g.const_shape, (scale, offsets, borders))]
    return g.op(
        "resize", operands, Type.tensor(shape, element), {"mode": f"#tosa.resize_mode<{mode}>"}
    )


def window(g, extents, pooling=False):
    """A kernel, stride, dilation and padding that fit the extents, with a stride that divides."""
    kernel, stride, dilation, amounts = [], [], [], []
    unpadded = g.chance(0.35)
    for extent in extents:
        while True:
            k, s = g.pick(1, 1, 2, 3, 3, 5), g.pick(1, 1, 1, 2, 2, 3)
            d = 1 if pooling else g.pick(1, 1, 1, 2, 3)
            most = 0 if unpadded else min(k - 1 if pooling else 3, 3)
            sides = [g.between(0, most), g.between(0, most)]
            room = extent + sum(sides) - (k - 1) * d - 1
            if room >= 0 and room % s == 0:
                break
        kernel, stride, dilation = [*kernel, k], [*stride, s], [*dilation, d]
        amounts += sides
    return kernel, stride, dilation, amounts


def pool(g, x, name=None):
    x = storage_type(g, with_rank(g, x, 4))
    kernel, stride, _, amounts = window(g, x.type.shape[1:3], pooling=True)
    if g.chance(0.1):
        kernel, stride, amounts = x.type.shape[1:3], (1, 1), (0, 0, 0, 0)
    result, attributes = g._pool(x, kernel, stride, amounts)
    if (name or g.pick("max_pool2d", "avg_pool2d")) == "max_pool2d":
        return g.op("max_pool2d", [x], result, attributes | nan_attribute(g))
    zero_points = [g.const([zero_point(g, x.type.element)], x.type.element) for _ in range(2)]
    attributes["acc_type"] = "f32" if x.type.is_float else "i32"
    return g.op("avg_pool2d", [x, *zero_points], result, attributes)


def matmul(g, x):
    x = storage_type(g, with_rank(g, x, 3))
    (batch, rows, depth), element = x.type.shape, x.type.element
    zero_points, other = (zero_point(g, element), zero_point(g, element)), g.pick(*g.style.channels)
    source = g.input if g.chance(0.2) else g.weights
    if g.chance(0.25):
        return g.matmul(source((batch, other, rows), element), x, zero_points)
    return g.matmul(x, source((batch, depth, other), element), zero_points)


def convolution(g, x, name=None, input_zp=None, channels=None, geometry=None):
    kinds = ["conv2d"] * 4 + ["depthwise_conv2d"] * 2 + ["transpose_conv2d"]
    name = name or ("conv3d" if len(x.type.shape) == 5 else g.pick(*kinds))
    x = storage_type(g, with_rank(g, x, 5 if name == "conv3d" else 4))
    (_, *extents, depth), element = x.type.shape, x.type.element
    kernel, stride, dilation, amounts = geometry or window(g, extents)
    channels = channels or g.pick(depth, *g.style.channels)
    layout = [channels, *kernel, depth]
    if name == "depthwise_conv2d":
        layout = [*kernel, depth, g.pick(1, 1, 1, 2, 3)]
        channels = depth * layout[3]
    elif name == "transpose_conv2d":
        kernel, stride = [g.between(1, 4), g.between(1, 4)], [g.between(1, 3), g.between(1, 3)]
        layout = [channels, *kernel, depth]
        amounts = [g.pick(0, 0, 1, -1 if kernel[i // 2] > 2 else 0) for i in range(4)]
    scale = math.sqrt(channels / math.prod(layout))
    # MLIR's verifier misreads a dynamic kernel size.
    is_input = g.chance(0.04) and not any(map(g.is_hidden, kernel))
    # No kernel takes these, and stock lowering only with static sizes.
    if name == "transpose_conv2d" and not x.type.is_float and any(map(g.is_hidden, x.type.shape)):
        is_input = False
    weights = g.input(layout, element) if is_input else g.weights(layout, element, scale)
    bias_source = g.input if g.chance(0.04) else g.operand
    bias = bias_source([g.pick(*[channels] * 5, 1)], element if x.type.is_float else "i32")
    input_zp = zero_point(g, element) if input_zp is None else input_zp
    zero_points = input_zp, g.pick(0, 0, zero_point(g, element))
    return g.convolution(
        name,
        x,
        weights,
        bias,
        pad=amounts,
        stride=stride,
        dilation=dilation,
        zero_points=zero_points,
    )


def anchor(g, x):
    return matmul(g, x) if len(x.type.shape) in (2, 3) and g.chance(0.8) else convolution(g, x)


ELEMENTWISE = (unary, unary, binary, binary, binary, select, clamp, convert)
# A transpose can pass through these.
LAYOUT_FREE = (*ELEMENTWISE, concat, slice_, pad, tile, reverse, reduce)
FOLDABLE = (*LAYOUT_FREE, transpose, reshape, argmax, gather)
ANY = (*FOLDABLE, transpose, reshape, anchor, anchor, pool, pool, resize)
