"""Real functions and activations."""

import math
from collections.abc import Callable

import numpy as np

from tensormorph.importing.spellings.arithmetic import absolute, clamp, is_inf, maximum, minimum
from tensormorph.importing.spellings.tensor import Operand, Tensor, elementwise, select, upstream

Function = Callable[[Tensor], Tensor]


def _tosa(name: str) -> Function:
    return lambda x: elementwise(name, x)


def _math(name: str) -> Function:
    return lambda x: upstream(f"math.{name}", x)


exp, log, sin, cos, tanh = map(_tosa, ("exp", "log", "sin", "cos", "tanh"))
erf, sigmoid, rsqrt, reciprocal = map(_tosa, ("erf", "sigmoid", "rsqrt", "reciprocal"))
log1p, erfc = map(_math, ("log1p", "erfc"))


def expm1(x: Tensor) -> Tensor:
    """Stock MLIR lowers math.expm1 to exp(x) - 1, which cancels near zero. This form does not."""
    return tanh(x * 0.5) * (exp(x) + 1)


def sqrt(x: Tensor) -> Tensor:
    return upstream("math.sqrt", x, evaluate=np.sqrt)


NAMED: dict[str, Function] = {
    **{name: _tosa(name) for name in ("cos", "erf", "exp", "log", "reciprocal", "rsqrt")},
    **{name: _tosa(name) for name in ("sigmoid", "sin", "tanh")},
    **{name: _math(name) for name in ("acos", "acosh", "asin", "asinh", "atan", "atanh", "cosh")},
    **{name: _math(name) for name in ("erfc", "exp2", "log10", "log1p", "log2", "sinh")},
    "expm1": expm1,
    "sqrt": sqrt,
    "tan": _math("tan"),
}
"""The functions of one real, by the names that C and all three formats give them."""


def atan2(y: Tensor, x: Tensor) -> Tensor:
    return upstream("math.atan2", y, x)


def hypot(a: Tensor, b: Tensor) -> Tensor:
    """Without overflow in the squares."""
    a, b = absolute(a), absolute(b)
    large = maximum(a, b)
    ratio = select(large.equals(0), 0, minimum(a, b) / large)
    return select(is_inf(a) | is_inf(b), math.inf, large * sqrt(ratio * ratio + 1))


def log_add_exp(a: Tensor, b: Tensor) -> Tensor:
    return select(a.equals(b) & is_inf(a), a, maximum(a, b) + log1p(exp(-absolute(a - b))))


def relu(x: Tensor) -> Tensor:
    return clamp(x, 0)


def leaky_relu(x: Tensor, slope: Operand) -> Tensor:
    return select(x >= 0, x, x * slope)


def elu(x: Tensor, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Tensor:
    return select(x > 0, x * scale, expm1(x * input_scale) * (alpha * scale))


def gelu(x: Tensor, approximate: bool = False) -> Tensor:
    if approximate:
        return x * 0.5 * (tanh((x + x * x * x * 0.044715) * math.sqrt(2 / math.pi)) + 1)
    return x * (erf(x * math.sqrt(0.5)) + 1) * 0.5


def hard_sigmoid(x: Tensor) -> Tensor:
    return clamp(x + 3, 0, 6) * (1 / 6)


def hard_swish(x: Tensor) -> Tensor:
    return x * clamp(x + 3, 0, 6) * (1 / 6)


def softplus(x: Tensor) -> Tensor:
    return relu(x) + log1p(exp(-absolute(x)))
