"""Elementwise ops and casts."""

import functools
import math
import operator
from collections.abc import Callable

from tensormorph.importing.onnx.table import Node, add_rows, dtype_of, spells
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import arithmetic, functions, quantization
from tensormorph.importing.spellings.arithmetic import absolute, clamp
from tensormorph.importing.spellings.program import is_packed
from tensormorph.importing.spellings.tensor import BOOL, F64, DType, Tensor, full, select

_PLAIN: dict[str, Callable[..., Tensor]] = {
    **{name.capitalize(): function for name, function in functions.NAMED.items()},
    "Abs": absolute,
    "Neg": operator.neg,
    "Ceil": arithmetic.ceil,
    "Floor": arithmetic.floor,
    "Round": arithmetic.round_even,
    "Sign": lambda x: select(arithmetic.is_nan(x), x, arithmetic.sign(x)),
    "IsNaN": arithmetic.is_nan,
    "Add": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "Div": lambda a, b: a / b if a.is_float else arithmetic.divide_truncating(a, b),
    "And BitwiseAnd": operator.and_,
    "Or BitwiseOr": operator.or_,
    "Xor BitwiseXor": operator.xor,
    "Not BitwiseNot": operator.invert,
    "Equal": Tensor.equals,
    "Greater": operator.gt,
    "GreaterOrEqual": operator.ge,
    "Less": operator.lt,
    "LessOrEqual": operator.le,
    "Max": lambda *xs: functools.reduce(arithmetic.maximum, xs),
    "Min": lambda *xs: functools.reduce(arithmetic.minimum, xs),
    "Sum": lambda *xs: functools.reduce(operator.add, xs),
    "Mean": lambda *xs: functools.reduce(operator.add, xs) / len(xs),
    "Clip": clamp,
    "Relu": functions.relu,
    "PRelu": functions.leaky_relu,
    "HardSwish": functions.hard_swish,
    "Softplus": functions.softplus,
    "Softsign": lambda x: x / (absolute(x) + 1),
    "com.microsoft.Gelu": functions.gelu,
    "com.microsoft.BiasGelu": lambda x, bias: functions.gelu(x + bias),
    "com.microsoft.FastGelu": lambda x, bias=None: functions.gelu(
        x if bias is None else x + bias, True
    ),
}

add_rows({names: lambda _, *xs, spell=spell: spell(*xs) for names, spell in _PLAIN.items()})
add_rows(
    {
        "Mod": lambda n, a, b: (arithmetic.fmod if n["fmod"] else arithmetic.remainder)(a, b),
        "BitShift": lambda n, a, b: (
            arithmetic.shift_left if n["direction"] == "LEFT" else arithmetic.shift_right
        )(a, b),
        "LeakyRelu": lambda n, x: functions.leaky_relu(x, n["alpha"]),
        "Elu": lambda n, x: functions.elu(x, n["alpha"]),
        "Selu": lambda n, x: functions.elu(x, n["alpha"], n["gamma"]),
        "Celu": lambda n, x: functions.elu(x, n["alpha"], 1, 1 / n["alpha"]),
        "Gelu": lambda n, x: functions.gelu(x, n["approximate"] == "tanh"),
        "HardSigmoid": lambda n, x: clamp(x * n["alpha"] + n["beta"], 0, 1),
        "ThresholdedRelu": lambda n, x: select(x > n["alpha"], x, 0),
        "IsInf": lambda n, x: (
            x.equals(math.inf) & bool(n["detect_positive"])
            | x.equals(-math.inf) & bool(n["detect_negative"])
        ),
    }
)


@spells("Pow")
def _power(_: Node, a: Tensor, b: Tensor) -> Tensor:
    if a.is_float or not b.is_float:
        return arithmetic.power(a, b.to(a.dtype))
    return arithmetic.power(a.to(F64), b.to(F64)).to(a.dtype)


def converted(node: Node, x: Tensor, dtype: DType) -> Tensor:
    if x.dtype == dtype:
        return x
    x = quantization.unpacked(x) if is_packed(x.dtype) else x
    if "e8m0" in dtype.name:
        raise UnsupportedError(f"rounding to {dtype} is not supported")
    return (
        quantization.packed(x, dtype, saturating=node["saturate"] != 0)
        if is_packed(dtype)
        else x.to(dtype)
    )


@spells("Dropout", widens=False)
def _dropout(node: Node, x: Tensor, *_: Tensor) -> tuple[Tensor, Tensor]:
    if any(node.numbers(2, "training_mode") or ()) and node.numbers(1, "ratio") != [0]:
        raise UnsupportedError("it is random in training mode")
    return x, full(x.shape, True, BOOL)


add_rows(
    {
        "Where": lambda _, *operands: select(*operands),
        "Cast": lambda n, x: converted(n, x, dtype_of(n["to"])),
        "CastLike": lambda n, x, other: converted(n, x, other.dtype),
        "BitCast": lambda n, x: arithmetic.reinterpret(x, dtype_of(n["to"])),
    },
    widens=False,
)
