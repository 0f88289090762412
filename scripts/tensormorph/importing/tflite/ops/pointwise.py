"""Elementwise operators, plain and quantized."""

import functools
import math
import operator
from collections.abc import Callable

import numpy as np

from tensormorph.graph import Array
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import arithmetic, functions, quantization
from tensormorph.importing.spellings.fourier import Complex
from tensormorph.importing.spellings.quantization import fixed_point, rescale
from tensormorph.importing.spellings.tensor import F32, I32, Tensor, select, widened
from tensormorph.importing.tflite import litert
from tensormorph.importing.tflite.ops.results import (
    BOUNDS,
    activated,
    centred,
    quantized,
    real,
    requantized,
)
from tensormorph.importing.tflite.table import Node, Takes, add_rows, spells

_CLAMPS = " ".join(name for name in BOUNDS if name != "NONE")
_COMPARISONS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "EQUAL": Tensor.equals,
    "NOT_EQUAL": lambda a, b: ~a.equals(b),
    "LESS": operator.lt,
    "LESS_EQUAL": operator.le,
    "GREATER": operator.gt,
    "GREATER_EQUAL": operator.ge,
}
_PLAIN: dict[str, Callable[..., Tensor]] = {
    **{
        name.upper(): functions.NAMED[name]
        for name in ("cos", "exp", "log", "rsqrt", "sin", "sqrt", "tanh")
    },
    **_COMPARISONS,
    _CLAMPS: lambda x: x,
    "LOGISTIC": functions.sigmoid,
    "ELU": functions.elu,
    "HARD_SWISH": functions.hard_swish,
    "PRELU": functions.leaky_relu,
    "ABS": arithmetic.absolute,
    "NEG": operator.neg,
    "SIGN": arithmetic.sign,
    "CEIL": arithmetic.ceil,
    "FLOOR": arithmetic.floor,
    "ROUND": arithmetic.round_even,
    "SQUARE": lambda x: x * x,
    "ADD": operator.add,
    "ADD_N": lambda *xs: functools.reduce(operator.add, xs),
    "SUB": operator.sub,
    "MUL": operator.mul,
    "DIV": lambda a, b: a / b if a.is_float else arithmetic.divide_truncating(a, b),
    "FLOOR_DIV": lambda a, b: (
        arithmetic.floor(a.to("f8") / b.to("f8"))
        if a.is_float
        else arithmetic.divide_flooring(a, b)
    ),
    "FLOOR_MOD": arithmetic.remainder,
    "POW": arithmetic.power,
    "ATAN2": functions.atan2,
    "SQUARED_DIFFERENCE": lambda a, b: (difference := a - b) * difference,
    "LOGICAL_AND": operator.and_,
    "LOGICAL_OR": operator.or_,
    "LOGICAL_NOT": operator.invert,
    "BITWISE_XOR": operator.xor,
    "RIGHT_SHIFT": lambda a, b: arithmetic.shift_right(
        a, arithmetic.clamp(b, 0, 8 * a.dtype.itemsize - 1)
    ),
}


def _plain(spell: Callable[..., Tensor], node: Node, *inputs: Tensor) -> Tensor:
    return activated(node, spell(*map(widened, inputs)))


add_rows(Takes.PLAIN, {names: functools.partial(_plain, spell) for names, spell in _PLAIN.items()})
add_rows(
    Takes.PLAIN,
    {
        "LEAKY_RELU": lambda n, x: functions.leaky_relu(widened(x), n["alpha"]),
        "GELU": lambda n, x: functions.gelu(widened(x), n["approximate"]),
        "QUANTIZE": quantized,
        "REAL": lambda _, x: x.real,
        "IMAG": lambda _, x: x.imag,
        "COMPLEX_ABS": lambda _, x: functions.hypot(x.real, x.imag),
    },
)
add_rows(
    Takes.BOTH,
    {
        "DEQUANTIZE": lambda n, x: real(n, 0) if n.quantization(0) else x,
        "MAXIMUM": lambda _, a, b: arithmetic.maximum(a, b),
        "MINIMUM": lambda _, a, b: arithmetic.minimum(a, b),
        "SELECT_V2": lambda _, *operands: select(*operands),
        # Its condition may be one for each index of the first axis.
        "SELECT": lambda _, c, a, b: select(c.reshape(*c.shape, *[1] * (a.rank - c.rank)), a, b),
        "BITCAST": lambda n, x: arithmetic.reinterpret(x, n.dtype),
    },
)


@spells("CAST", Takes.BOTH)
def _cast(node: Node, x: Tensor | Complex) -> Tensor | Complex:
    if node.dtype.kind == "c":
        return Complex.of(x).map(lambda part: part.to(np.finfo(node.dtype).dtype))
    return x.real if isinstance(x, Complex) else x


@spells("FAKE_QUANT")
def _fake_quantize(node: Node, x: Tensor) -> Tensor:
    most = F32.type(2 ** node["numBits"] - 1)
    scale = (F32.type(node["max"]) - F32.type(node["min"])) / most
    zero = np.clip(np.floor(-F32.type(node["min"]) / scale + 0.5), 0, most)
    low = -zero * scale
    steps = quantization.quantize(
        x, lambda x: arithmetic.round_away((x - low) * (1 / scale)), 0, np.dtype("u2"), 0, most
    )
    return steps.to(F32) * scale + low


def _on_one_scale(node: Node, bits: int, unit: float) -> list[Tensor]:
    """Both inputs in steps of unit / 2^bits. They are shifted first, and rounded after that."""
    found = []
    for index, x in enumerate(node.inputs):
        steps = node.steps(index)
        is_exact = math.frexp(steps.scale / unit)[0] == 0.5 and steps.scale / unit >= 2.0**-bits
        y = rescale(
            x,
            fixed_point(2.0**bits * (steps.scale / unit if is_exact else 1)),
            I32,
            (steps.zero, 0),
        )
        found.append(y if is_exact else rescale(y, fixed_point(steps.scale / unit), I32))
    return found


@spells("ADD SUB SQUARED_DIFFERENCE", Takes.QUANTIZED)
def _add(node: Node, first: Tensor, _: Tensor) -> Tensor:
    scales = [node.steps(index).scale for index in (0, 1, -1)]
    if (
        node["potScaleInt16"]
        and first.dtype.itemsize == 2
        and all(math.frexp(s)[0] == 0.5 for s in scales)
    ):
        raise UnsupportedError("its power-of-two form for int16 is not supported")
    is_squared, unit = node.name == "SQUARED_DIFFERENCE", 2 * max(scales[:2])
    bits = {1: (20, 7), 2: (15, 0)}[first.dtype.itemsize][is_squared]
    a, b = _on_one_scale(node, bits, unit)
    y = a + b if node.name == "ADD" else a - b
    return requantized(
        node, y * y if is_squared else y, (unit / 2**bits) ** (1 + is_squared) / scales[2]
    )


@spells(" ".join(_COMPARISONS), Takes.QUANTIZED)
def _compare(node: Node, a: Tensor, b: Tensor) -> Tensor:
    """LiteRT orders int16 values without regard to their scales."""
    if a.dtype.itemsize == 1 or node.name in ("EQUAL", "NOT_EQUAL"):
        a, b = _on_one_scale(node, 8, 1)
    return _COMPARISONS[node.name](a, b)


def _ratio(node: Node, *inputs: int) -> float:
    """These inputs' scales over the result's, in f32."""
    return float(
        math.prod(F32.type(node.steps(i).scale) for i in inputs) / F32.type(node.steps(-1).scale)
    )


@spells("PRELU", Takes.QUANTIZED)
def _parametric_relu(node: Node, *_: Tensor) -> Tensor:
    x = centred(node, 0)
    return select(
        x >= 0,
        requantized(node, x, _ratio(node, 0)),
        requantized(node, x * centred(node, 1), _ratio(node, 0, 1)),
    )


@spells(
    "ABS COS ELU EXP GELU HARD_SWISH LEAKY_RELU LOG LOGISTIC RSQRT SIN SQRT TANH", Takes.QUANTIZED
)
def _tabulated(node: Node, x: Tensor) -> Tensor:
    def results(values: Array) -> Array:
        # LiteRT fails on the whole tensor for one negative root.
        values = np.maximum(values, node.steps(0).zero) if "SQRT" in node.name else values
        return litert.tabulate(node.file, node.graph, node.operator, values.astype(x.dtype))

    return quantization.look_up(x, results, node.dtype)


@spells("MUL", Takes.QUANTIZED)
def _multiply(node: Node, *_: Tensor) -> Tensor:
    return requantized(node, centred(node, 0) * centred(node, 1), _ratio(node, 0, 1))


@spells(f"QUANTIZE {_CLAMPS}", Takes.QUANTIZED)
def _requantize(node: Node, x: Tensor) -> Tensor:
    own, is_clamp = node.steps(0), node.name != "QUANTIZE"
    return requantized(
        node, x, _ratio(node, 0) if is_clamp else own.scale / node.steps(-1).scale, own.zero
    )
