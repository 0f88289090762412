"""The operators of TOSA 1.0, as the specification defines them.

Each takes a `Step` and its operands, and returns the result before it is narrowed to its type.
Where the specification leaves the choice open, -0 orders below +0 and integers wrap.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from support.elements import FLOATS, limits, narrow, saturate, unsigned, width

# A float sum of up to this many products in all keeps the specification's order and precision.
LARGEST_ORDERED_SUM = 1 << 18


@dataclass(frozen=True)
class Step:
    """One op, with the element types of its first operand and of its result."""

    name: str
    attributes: dict
    source: str | None
    element: str

    def __getitem__(self, name):
        return self.attributes[name]

    @property
    def ignores_nan(self):
        return self.attributes.get("nan_mode") == "IGNORE"


def larger(a, b, ignore_nan):
    result = np.fmax(a, b) if ignore_nan else np.maximum(a, b)
    if result.dtype.kind == "f":
        return np.where((a == 0) & (b == 0), a + b, result)
    return result


def smaller(a, b, ignore_nan):
    return -larger(-a, -b, ignore_nan)


def clip(x, low, high, ignore_nan):
    return smaller(larger(x, low, ignore_nan), high, ignore_nan)


def clamp(step, x):
    low, high = (narrow(step[bound], step.element) for bound in ("min_val", "max_val"))
    return clip(x, low, high, step.ignores_nan)


def mul(step, a, b, shift):
    if step.element in FLOATS:
        return a * b
    return (a * b + ((1 << shift.item()) >> 1)) >> shift.item()


def negate(step, x, input_zp, output_zp):
    if step.element in FLOATS:
        return -x
    return saturate(input_zp.item() - x + output_zp.item(), step.element)


def arithmetic_right_shift(step, x, amount):
    result = x >> amount
    if step["round"]:
        return result + np.where(amount > 0, (x >> np.maximum(amount - 1, 0)) & 1, 0)
    return result


def table(step, x, entries):
    if width(step.source) == 8:
        return entries[x + 128]
    index = (x + 32768) >> 7
    return (entries[index] << 7) + (entries[index + 1] - entries[index]) * (x & 127)


def cast(step, x):
    if step.source in FLOATS and step.element not in FLOATS and step.element != "i1":
        return saturate(np.rint(np.nan_to_num(x)), step.element)
    return x


def apply_scale(value, multiplier, shift, double_round=False):
    rounding = 1 << (shift - 1)
    if double_round:
        rounding = rounding + np.where(shift > 31, np.where(value >= 0, 1 << 30, -(1 << 30)), 0)
    return narrow((value * multiplier + rounding) >> shift, "i32")


def rescale(step, x, multiplier, shift, input_zp, output_zp):
    if not step["per_channel"]:
        multiplier, shift = multiplier[0], shift[0]
    if step["input_unsigned"]:
        x, input_zp = unsigned(x, step.source), unsigned(input_zp, step.source)
    double_round = step["scale32"] and step["rounding_mode"] == "DOUBLE_ROUND"
    scaled = apply_scale(x - input_zp.item(), multiplier, shift, double_round)
    if step["output_unsigned"]:
        shifted = scaled + unsigned(output_zp.item(), step.element)
        return saturate(shifted, f"ui{width(step.element)}")
    return saturate(scaled + output_zp.item(), step.element)


ELEMENTWISE = {
    "abs": lambda step, x: np.abs(x),
    "add": lambda step, a, b: a + b,
    "arithmetic_right_shift": arithmetic_right_shift,
    "bitwise_and": lambda step, a, b: a & b,
    "bitwise_not": lambda step, x: ~x,
    "bitwise_or": lambda step, a, b: a | b,
    "bitwise_xor": lambda step, a, b: a ^ b,
    "cast": cast,
    "ceil": lambda step, x: np.ceil(x),
    "clamp": clamp,
    "clz": lambda step, x: width(step.element) - np.frexp(unsigned(x, step.element))[1],
    "cos": lambda step, x: np.cos(x),
    "divf": lambda step, a, b: a / b,
    "equal": lambda step, a, b: a == b,
    "erf": lambda step, x: np.vectorize(math.erf, otypes=[float])(x),
    "exp": lambda step, x: np.exp(x),
    "floor": lambda step, x: np.floor(x),
    "greater": lambda step, a, b: a > b,
    "greater_equal": lambda step, a, b: a >= b,
    "intdiv": lambda step, a, b: np.sign(a) * np.sign(b) * (np.abs(a) // np.abs(b)),
    "log": lambda step, x: np.log(x),
    "log1p": lambda step, x: np.log1p(x),
    "logical_and": lambda step, a, b: a & b,
    "logical_left_shift": lambda step, x, amount: x << amount,
    "logical_not": lambda step, x: ~x,
    "logical_or": lambda step, a, b: a | b,
    "logical_right_shift": lambda step, x, amount: unsigned(x, step.element) >> amount,
    "logical_xor": lambda step, a, b: a ^ b,
    "maximum": lambda step, a, b: larger(a, b, step.ignores_nan),
    "minimum": lambda step, a, b: smaller(a, b, step.ignores_nan),
    "mul": mul,
    "negate": negate,
    "roundeven": lambda step, x: np.rint(x),
    "sqrt": lambda step, x: np.sqrt(x),
    "trunc": lambda step, x: np.trunc(x),
    # Full exponents keep NumPy from taking a square root, which differs at -0 and -infinity.
    "pow": lambda step, a, b: np.power(*map(np.array, np.broadcast_arrays(a, b))),
    "reciprocal": lambda step, x: 1 / x,
    "rescale": rescale,
    "rsqrt": lambda step, x: 1 / np.sqrt(x),
    "select": lambda step, condition, a, b: np.where(condition, a, b),
    "sigmoid": lambda step, x: 1 / (1 + np.exp(-x)),
    "sin": lambda step, x: np.sin(x),
    "sub": lambda step, a, b: a - b,
    "table": table,
    "tanh": lambda step, x: np.tanh(x),
}


def padded(x, amounts, value):
    """Pads by a flat list of (before, after) pairs. A negative amount crops."""
    before, after = np.maximum(amounts[0::2], 0), np.maximum(amounts[1::2], 0)
    result = np.full(x.shape + before + after, value, x.dtype)
    result[tuple(map(slice, before, before + x.shape))] = x
    return result[tuple(map(slice, before - amounts[0::2], before + x.shape + amounts[1::2]))]


def slice_(step, x, start, size):
    return x[tuple(slice(s, None if n == -1 else s + n) for s, n in zip(start, size, strict=True))]


def scatter(step, values, indices, updates):
    result = values.copy()
    np.put_along_axis(result, indices[..., None], updates, axis=1)
    return result


MOVEMENT = {
    "concat": lambda step, *parts: np.concatenate(parts, step["axis"]),
    "gather": lambda step, x, indices: np.take_along_axis(x, indices[..., None], axis=1),
    "identity": lambda step, x: x,
    "pad": lambda step, x, amounts, value: padded(x, amounts, value.item()),
    "reshape": lambda step, x, shape: x.reshape(shape),
    "reverse": lambda step, x: np.flip(x, step["axis"]),
    "scatter": scatter,
    "slice": slice_,
    "tile": lambda step, x, multiples: np.tile(x, multiples),
    "transpose": lambda step, x: x.transpose(step["perms"]),
}


def ordered_sum(x, axis, accumulator):
    """Adds from first to last, starting at +0 and rounding each partial sum."""
    if accumulator not in FLOATS:
        return x.sum(axis)
    return np.cumsum(x.astype(FLOATS[accumulator]), axis).take(-1, axis).astype(np.float64) + 0.0


def product(a, b, accumulator):
    """The matrix product over the last two axes."""
    if accumulator not in FLOATS:
        # Products of 16-bit integers sum exactly in float64, which NumPy multiplies much faster.
        return (a.astype(np.float64) @ b.astype(np.float64)).astype(np.int64)
    if accumulator == "f64" or a.size * b.shape[-1] > LARGEST_ORDERED_SUM:
        return a @ b
    return ordered_sum(a[..., None] * b[..., None, :, :], -2, accumulator)


def windows(x, kernel, stride, dilation, pad, value):
    """The input of each output pixel: [N, *output, *kernel, C]."""
    rank = len(kernel)
    spans = [(k - 1) * d + 1 for k, d in zip(kernel, dilation, strict=True)]
    x = padded(x, np.array([0, 0, *pad, 0, 0]), value)
    view = np.moveaxis(sliding_window_view(x, spans, tuple(range(1, rank + 1))), rank + 1, -1)
    return view[:, *(slice(None, None, n) for n in (*stride, *dilation))]


def conv(step, x, weights, accumulator):
    taps = windows(x, weights.shape[1:-1], step["stride"], step["dilation"], step["pad"], 0)
    rows = taps.reshape(-1, weights[0].size)
    sums = product(rows, weights.reshape(len(weights), -1).T, accumulator)
    return sums.reshape(*taps.shape[: x.ndim - 1], -1)


def depthwise_conv(step, x, weights, accumulator):
    taps = windows(x, weights.shape[:2], step["stride"], step["dilation"], step["pad"], 0)
    products = (taps[..., None] * weights).reshape(*taps.shape[:3], -1, weights[0, 0].size)
    return ordered_sum(products, 3, accumulator)


def transpose_conv(step, x, weights, accumulator):
    (batch, rows, columns, channels), (stride_y, stride_x) = x.shape, step["stride"]
    shape = batch, (rows - 1) * stride_y + 1, (columns - 1) * stride_x + 1, channels
    spread = np.zeros(shape, x.dtype)
    spread[:, ::stride_y, ::stride_x] = x
    pad = np.repeat(weights.shape[1:3], 2) - 1 + step["out_pad"]
    dense = {"stride": (1, 1), "dilation": (1, 1), "pad": pad}
    return conv(dense, spread, weights[:, ::-1, ::-1], accumulator)


# The sum of products in each anchor, without bias and zero points.
BILINEAR = {
    "conv2d": conv,
    "conv3d": conv,
    "depthwise_conv2d": depthwise_conv,
    "transpose_conv2d": transpose_conv,
    "matmul": lambda step, a, b, accumulator: product(a, b, accumulator),
}


def accumulator_of(step):
    """An op that names no accumulator sums floats in f32."""
    return step.attributes.get("acc_type", "f32" if step.element in FLOATS else step.element)


def anchor(step, x, weights, *rest):
    *bias, input_zp, weight_zp = rest
    x, weights = x - input_zp.item(), weights - weight_zp.item()
    sums = narrow(BILINEAR[step.name](step, x, weights, accumulator_of(step)), step.element)
    return sums + bias[0] if bias else sums


def pooling_windows(step, x, value):
    """[N, OH, OW, taps, C]"""
    taps = windows(x, step["kernel"], step["stride"], (1, 1), step["pad"], value)
    return taps.reshape(*taps.shape[:3], -1, x.shape[3])


def largest(x, axis, ignore_nan):
    result = (np.fmax if ignore_nan else np.maximum).reduce(x, axis, keepdims=True)
    if x.dtype.kind != "f":
        return result
    has_plus_zero = ((x == 0) & ~np.signbit(x)).any(axis, keepdims=True)
    return np.where(result == 0, np.where(has_plus_zero, 0.0, -0.0), result)


def max_pool(step, x):
    absent = np.nan if step.ignores_nan and step.source in FLOATS else limits(step.source)[0]
    return largest(pooling_windows(step, x, absent), 3, step.ignores_nan).squeeze(3)


def pooled_count(step, x):
    """How many taps of each window lie inside the input."""
    return pooling_windows(step, np.ones((1, *x.shape[1:3], 1), np.int64), 0).sum(3)


def avg_pool(step, x, input_zp, output_zp):
    sums = ordered_sum(pooling_windows(step, x - input_zp.item(), 0), 3, step["acc_type"])
    count = pooled_count(step, x)
    if step.element in FLOATS:
        return sums / count
    bits = np.frexp(count - 1)[1].astype(np.int64)
    mean = apply_scale(sums, (((1 << 30) + 1) << bits) // count, 30 + bits)
    return saturate(mean + output_zp.item(), step.element)


def argmax(step, x):
    best = largest(x, step["axis"], step.ignores_nan)
    return ((x == best) | (np.isnan(x) & np.isnan(best))).argmax(step["axis"])


def reduce_sum(step, x):
    return np.expand_dims(ordered_sum(x, step["axis"], accumulator_of(step)), step["axis"])


def reduce_product(step, x):
    if step.element in FLOATS:
        x = x.astype(FLOATS[step.element])
    return np.cumprod(x, step["axis"]).take([-1], step["axis"])


def resize(step, x, scale, offset, border):
    for axis in (2, 1):
        numerator, denominator = scale[2 * axis - 2 : 2 * axis]
        last = x.shape[axis] - 1
        size = (last * numerator - offset[axis - 1] + border[axis - 1]) // denominator + 1
        index, rest = np.divmod(np.arange(size) * denominator + offset[axis - 1], numerator)
        near, far = (x.take(np.clip(i, 0, last), axis) for i in (index, index + 1))
        rest = rest.reshape(-1, *[1] * (3 - axis))
        if step["mode"] == "NEAREST_NEIGHBOR":
            x = np.where(2 * rest >= numerator, far, near)
        else:
            x = near * (numerator - rest) + far * rest
            x = x / numerator if step.element in FLOATS else x
    return x


def fft(step, real, imaginary):
    signal = real + 1j * imaginary
    spectrum = np.fft.ifft2(signal, norm="forward") if step["inverse"] else np.fft.fft2(signal)
    return spectrum.real, spectrum.imag


def real_fft(step, x):
    spectrum = np.fft.rfft2(x)
    return spectrum.real, spectrum.imag


OPERATORS = {
    **ELEMENTWISE,
    **MOVEMENT,
    **dict.fromkeys(BILINEAR, anchor),
    "argmax": argmax,
    "avg_pool2d": avg_pool,
    "fft2d": fft,
    "max_pool2d": max_pool,
    "reduce_all": lambda step, x: x.all(step["axis"], keepdims=True),
    "reduce_any": lambda step, x: x.any(step["axis"], keepdims=True),
    "reduce_max": lambda step, x: largest(x, step["axis"], step.ignores_nan),
    "reduce_min": lambda step, x: -largest(-x, step["axis"], step.ignores_nan),
    "reduce_product": reduce_product,
    "reduce_sum": reduce_sum,
    "resize": resize,
    "rfft2d": real_fft,
}
