"""Elementwise ops."""

import math
import operator
from typing import Any

import torch

from tensormorph.importing.pytorch.table import RANDOM, Op, Operands, add_rows, spells
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import (
    arithmetic,
    control,
    functions,
    movement,
    quantization,
    reductions,
)
from tensormorph.importing.spellings.arithmetic import absolute, clamp, maximum, minimum, round_even
from tensormorph.importing.spellings.tensor import (
    BOOL,
    F32,
    Operand,
    Tensor,
    constant,
    like,
    select,
)


def _scaled(x: Tensor, b: Operand, alpha: float) -> Operand:
    return b if alpha == 1 else like(b, x) * alpha


def _divide(a: Tensor, b: Operand, rounding: str | None = None) -> Tensor:
    forms = {"trunc": arithmetic.divide_truncating, "floor": arithmetic.divide_flooring}
    return forms[rounding](a, b) if rounding else a / b


def _power(a: Tensor, b: Operand) -> Tensor:
    if a.is_float and not isinstance(b, Tensor) and b in (0.5, -0.5):
        return functions.sqrt(a) if b > 0 else functions.rsqrt(a)
    return a | ~like(b, a) if a.dtype == BOOL else arithmetic.power(a, b)


def _round(x: Tensor, decimals: int = 0) -> Tensor:
    if decimals == 0 or not x.is_float:
        return round_even(x)
    scale = 10.0 ** abs(decimals)
    return round_even(x * scale) / scale if decimals > 0 else round_even(x / scale) * scale


def _gcd(a: Tensor, b: Tensor) -> Tensor:
    def step(pair: control.Tensors) -> list[Tensor]:
        a, b = pair
        is_done = b.equals(0)
        return [select(is_done, a, b), arithmetic.fmod(a, select(is_done, 1, b))]

    def is_running(pair: control.Tensors) -> Tensor:
        return reductions.reduce("any", pair[1], range(pair[1].rank))

    shape = (a + b).shape
    return control.repeat_while(is_running, step, [absolute(x).broadcast(shape) for x in (a, b)])[0]


add_rows(Operands.PROMOTED, dict(functions.NAMED))
add_rows(
    Operands.PROMOTED,
    {
        "add": lambda a, b, alpha=1: a + _scaled(a, b, alpha),
        "sub": lambda a, b, alpha=1: a - _scaled(a, b, alpha),
        "mul": operator.mul,
        "div": _divide,
        "floor_divide": arithmetic.divide_flooring,
        "remainder": arithmetic.remainder,
        "fmod": arithmetic.fmod,
        "gcd": _gcd,
        "lcm": lambda a, b: absolute(arithmetic.divide_truncating(a, maximum(_gcd(a, b), 1)) * b),
        "pow": _power,
        "neg": operator.neg,
        "abs": absolute,
        "sign sgn": arithmetic.sign,
        "floor": arithmetic.floor,
        "ceil": arithmetic.ceil,
        "trunc": arithmetic.truncate,
        "round": _round,
        "atan2": functions.atan2,
        "hypot": functions.hypot,
        "logaddexp": functions.log_add_exp,
        "angle": lambda x: select(arithmetic.is_nan(x), x, (x < 0).to(x.dtype) * math.pi),
        "copysign": lambda a, b: arithmetic.copy_sign(a, like(b, a)),
        "maximum": maximum,
        "minimum": minimum,
        "fmax": lambda a, b: maximum(a, b, ignore_nan=True),
        "fmin": lambda a, b: minimum(a, b, ignore_nan=True),
        "clamp clamp_min hardtanh": clamp,
        "clamp_max": lambda x, high: clamp(x, None, high),
        "bitwise_and": operator.and_,
        "bitwise_or": operator.or_,
        "bitwise_xor": operator.xor,
        "bitwise_not": operator.invert,
        "bitwise_left_shift __lshift__": arithmetic.shift_left,
        "bitwise_right_shift __rshift__": arithmetic.shift_right,
        "relu": functions.relu,
        "leaky_relu": functions.leaky_relu,
        "elu": functions.elu,
        "gelu": lambda x, form: functions.gelu(x, form == "tanh"),
        "hardsigmoid": functions.hard_sigmoid,
        "hardswish": functions.hard_swish,
    },
)
add_rows(
    Operands.COMPARED,
    {
        "eq": Tensor.equals,
        "ne": lambda a, b: ~a.equals(b),
        **{name: getattr(operator, name) for name in ("lt", "le", "gt", "ge")},
    },
)
add_rows(
    Operands.WIDENED,
    {
        "logical_and": lambda _, a, b: a.to(BOOL) & b.to(BOOL),
        "logical_or": lambda _, a, b: a.to(BOOL) | b.to(BOOL),
        "logical_xor": lambda _, a, b: a.to(BOOL) ^ b.to(BOOL),
        "logical_not": lambda _, x: ~x.to(BOOL),
        "isnan": lambda _, x: arithmetic.is_nan(x),
        "isinf": lambda _, x: arithmetic.is_inf(x),
        "signbit": lambda _, x: arithmetic.sign_bit(x),
    },
)


@spells("where.self", Operands.AS_GIVEN)
def _where(op: Op, condition: Tensor, a: Tensor, b: Tensor) -> Tensor:
    return select(condition.to(BOOL), a.to(op.out.dtype), b.to(op.out.dtype))


@spells("nextafter", Operands.AS_GIVEN)
def _next_after(op: Op, a: Tensor, b: Tensor) -> Tensor:
    return arithmetic.next_after(a.to(op.out.dtype), b.to(op.out.dtype))


@spells("rrelu_with_noise_functional")
def _randomized_relu(_: Op, x: Tensor, noise: Tensor, *options: Any) -> tuple[Tensor, Tensor]:
    lower, upper, is_training = options[:3]
    if is_training:
        raise UnsupportedError(RANDOM)
    return functions.leaky_relu(x, (lower + upper) / 2), noise


@spells("frexp.Tensor")
def _frexp(_: Op, x: Tensor) -> tuple[Tensor, Tensor]:
    return arithmetic.fraction_and_exponent(x)


def _per_channel(
    op: Op, x: Tensor, scale: Operand, zero: Operand, rest: Any
) -> tuple[Tensor, Tensor, Any]:
    """A quantization op's scale and zero point, and the bounds that follow them."""
    scale, zero = (
        t.to(F32) if isinstance(t, Tensor) else constant(t or 0, F32) for t in (scale, zero)
    )
    if "per_channel" not in op.name:
        return scale.reshape(), zero.reshape(), rest[:2]
    return movement.along(scale, rest[0], x.rank), movement.along(zero, rest[0], x.rank), rest[1:3]


@spells("quantized_decomposed.quantize_per_tensor quantized_decomposed.quantize_per_channel")
def _quantize(op: Op, x: Tensor, scale: Operand, zero: Operand, *rest: Any) -> Tensor:
    scale, zero, bounds = _per_channel(op, x, scale, zero, rest)
    return quantization.quantize(
        x, lambda x: round_even(x * (1 / scale)), zero, op.out.dtype, *bounds
    )


@spells("quantized_decomposed.choose_qparams quantized_decomposed.choose_qparams_symmetric")
def _choose_steps(
    op: Op, x: Tensor, lowest: int, highest: int, least: float, dtype: Any
) -> tuple[Tensor, Tensor]:
    """The scale and the zero point that cover the tensor's range, and zero."""
    low = arithmetic.minimum(reductions.reduce("min", x, range(x.rank), False), 0).reshape(1)
    high = arithmetic.maximum(reductions.reduce("max", x, range(x.rank), False), 0).reshape(1)
    if "symmetric" in op.name:
        scale = arithmetic.maximum(arithmetic.maximum(-low, high) / ((highest - lowest) / 2), least)
        return scale.to("f8"), constant([128 * (dtype == torch.uint8)], "i8")
    scale = arithmetic.maximum((high - low) / (highest - lowest), least)
    zero = arithmetic.clamp(lowest - round_even(low / scale), lowest, highest)
    return scale.to("f8"), zero.to("i4").to("i8")


@spells("quantized_decomposed.dequantize_per_tensor quantized_decomposed.dequantize_per_channel")
def _dequantize(op: Op, x: Tensor, scale: Operand, zero: Operand, *rest: Any) -> Tensor:
    return quantization.dequantize(x, *_per_channel(op, x, scale, zero, rest)[:2])
