"""Special functions, in f64: the C library's, and series or quadratures for those that it lacks."""

import math
from collections.abc import Callable

import numpy as np

from tensormorph.importing.spellings import control, functions, movement, reductions
from tensormorph.importing.spellings.arithmetic import (
    absolute,
    copy_sign,
    floor,
    is_inf,
    is_nan,
    power,
)
from tensormorph.importing.spellings.control import Tensors
from tensormorph.importing.spellings.functions import erf, erfc, exp, log, sqrt
from tensormorph.importing.spellings.program import current
from tensormorph.importing.spellings.tensor import F64, Operand, Tensor, full, like, select

_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6)  # B2, B4, ...
_ASYMPTOTIC_FROM = 12
_BESSEL_ASYMPTOTIC_FROM = 25


def from_c_library(name: str, x: Tensor) -> Tensor:
    program = current()
    program.declarations.add(f"@{name}(f64) -> f64")
    [blank] = program.statement(
        f"bufferization.alloc_tensor() copy({x.ssa.name}) : {x.type}", [x.type]
    )
    text = f"""linalg.map ins({x.ssa.name} : {x.type}) outs({blank.name} : {x.type})
    (%in: f64, %out: f64) {{
      %y = func.call @{name}(%in) : (f64) -> f64
      linalg.yield %y : f64
    }}"""
    return control.named([x], program.statement(text, [x.type]))[0]


def _repeat_where(
    test: Callable[[Tensors], Tensor], step: Callable[[Tensors], Tensors], state: Tensors
) -> list[Tensor]:
    """Each element takes as many steps as it needs."""
    shape = sum(state[1:], state[0]).shape
    return control.repeat_while(
        lambda now: reductions.reduce("any", test(now), range(len(shape))),
        lambda now: [select(test(now), new, old) for new, old in zip(step(now), now, strict=True)],
        [x.broadcast(shape) for x in state],
    )


def _is_pole(x: Tensor) -> Tensor:
    return (x <= 0) & x.equals(floor(x))


def digamma(x: Tensor) -> Tensor:
    z, y = (
        select(x < 0, 1 - x, x),
        select(x < 0, -math.pi / functions.NAMED["tan"]((x - floor(x)) * math.pi), 0),
    )
    for step in range(_ASYMPTOTIC_FROM):
        y = y - 1 / (z + step)
    z = z + _ASYMPTOTIC_FROM
    for k, b in enumerate(_BERNOULLI, 1):
        y = y - power(z, -2 * k) * (b / (2 * k))
    return select(_is_pole(x) & (x < 0), math.nan, y + log(z) - 0.5 / z)


def zeta(s: Tensor, q: Tensor) -> Tensor:
    """Hurwitz's, by the Euler-Maclaurin formula."""
    z, y, _ = _repeat_where(
        lambda now: now[0] < _ASYMPTOTIC_FROM,
        lambda now: [now[0] + 1, now[1] + power(now[0], -s), s],
        [select(_is_pole(q), 1, q), like(0, q), s],
    )
    term = power(z, -s)
    y, term = y + term * z / (s - 1) + term * 0.5, term * s / z
    for k, b in enumerate(_BERNOULLI, 1):
        y, term = (
            y + term * (b / math.factorial(2 * k)),
            term * (s + 2 * k - 1) * (s + 2 * k) / (z * z),
        )
    y = select(_is_pole(q), math.inf, select((q < 0) & ~s.equals(floor(s)), math.nan, y))
    return select(s < 1, math.nan, select(s.equals(1), math.inf, y))


def polygamma(order: int, x: Tensor) -> Tensor:
    if order == 0:
        return digamma(x)
    return zeta(like(order + 1, x), x) * ((-1) ** (order + 1) * float(math.factorial(order)))


def inverse_erf(x: Tensor, rest: Tensor | None = None) -> Tensor:
    """`rest` is 1 - |x|, if that is known better. Halley's method refines Winitzki's guess."""
    size = absolute(x)
    rest = 1 - size if rest is None else rest
    spread = log(rest * (size + 1))
    centre = spread * 0.5 + 2 / (math.pi * 0.147)
    y = select(size < 0.1, size, sqrt(sqrt(centre * centre - spread / 0.147) - centre))
    for _ in range(4):
        step = (
            select(size < 0.5, erf(y) - size, rest - erfc(y))
            * exp(y * y)
            * (math.sqrt(math.pi) / 2)
        )
        y = y - step / (y * step + 1)
    return copy_sign(select(rest.equals(0), math.inf, y), x)


def inverse_normal(p: Tensor) -> Tensor:
    return inverse_erf(p * 2 - 1, select(p < 0.5, p, 1 - p) * 2) * math.sqrt(2)


def scaled_erfc(x: Tensor) -> Tensor:
    r = 0.5 / (x * x)
    far = (1 - r * (1 - r * 3 * (1 - r * 5 * (1 - r * 7 * (1 - r * 9))))) / (x * math.sqrt(math.pi))
    return select(x < 25, exp(x * x) * erfc(x), far)


def _hankel_series(order: int, x: Tensor) -> Tensor:
    total = term = like(1, x)
    for k in range(1, 12):
        term = term * ((4 * order**2 - (2 * k - 1) ** 2) / (8 * k)) / x
        total = total + term
    return total


def _integral(x: Tensor, exponents: Operand, weights: Operand) -> Tensor:
    """The trapezoid rule is exact to rounding on these smooth integrands."""
    return reductions.total(exp(movement.unsqueeze(x, -1) * exponents) * weights, [-1], keep=False)


def scaled_bessel_i(order: int, x: Tensor) -> Tensor:
    """exp(-|x|) I(x), of order 0 or 1."""
    size, angles = absolute(x), (np.arange(32) + 0.5) * math.pi / 32
    near = _integral(size, np.cos(angles) - 1, np.sin(angles) ** (2 * order) / 32)
    far = _hankel_series(order, -size) / sqrt(size * (2 * math.pi))
    y = select(size < _BESSEL_ASYMPTOTIC_FROM, near * size if order else near, far)
    return copy_sign(y, x) if order else y


def scaled_bessel_k(order: int, x: Tensor) -> Tensor:
    """exp(x) K(x), of order 0 or 1."""
    places = (np.arange(200) + 0.5) * 0.125
    near = _integral(x, 1 - np.cosh(places), np.cosh(order * places) * 0.125)
    least = 1 / x if order else -log(x * 0.5) - np.euler_gamma
    y = select(x < _BESSEL_ASYMPTOTIC_FROM, near, _hankel_series(order, x) * sqrt(math.pi / 2 / x))
    return select(x < 0, math.nan, select(x < 1e-8, least, y))


def incomplete_gamma(a: Tensor, x: Tensor, *, upper: bool) -> Tensor:
    """Regularized: from the series below a + 1, and from the continued fraction above."""
    is_low, one = x < a + 1, like(1, x)
    is_usual = (a > 0) & (x > 0) & ~is_inf(a) & ~is_inf(x)
    _, total, _ = _repeat_where(
        lambda now: is_low & is_usual & (now[0] > now[1] * 1e-16),
        lambda now: [now[0] * x / now[2], now[1] + now[0] * x / now[2], now[2] + 1],
        [one, one, a + 1 + x * 0],
    )

    def deepen(now: Tensors) -> list[Tensor]:
        n, c, d, fraction, _ = now
        top, bottom = n * (a - n), x + n * 2 + 1 - a
        c, d = bottom + top / c, 1 / (bottom + top * d)
        return [n + 1, c, d, fraction * c * d, absolute(c * d - 1)]

    first = 1 / (x + 1 - a)
    start = [one, like(math.inf, x), first, first, one]
    fraction = _repeat_where(lambda now: ~is_low & is_usual & (now[4] > 1e-14), deepen, start)[3]
    y = exp(a * log(x) - x - from_c_library("lgamma", a)) * select(is_low, total / a, fraction)
    is_none = x.equals(0) | is_inf(a)
    y = select(is_usual, select(is_low ^ upper, y, 1 - y), (is_none ^ (not upper)).to(F64))
    is_open = (a < 0) | (x < 0) | is_nan(a + x) | a.equals(0) & x.equals(0) | is_inf(a) & is_inf(x)
    return select(is_open, math.nan, y)


def polynomial(
    degree: Tensor, first: Tensor, following: Callable[[Tensor, Tensor, Tensor], Tensor]
) -> Tensor:
    """Of a family that starts with 1 and `first`. `following` takes n, and members n and n - 1."""
    _, previous, _ = _repeat_where(
        lambda now: (now[0] <= degree) & ~is_nan(now[1]),
        lambda now: [now[0] + 1, now[2], following(now[0], now[2], now[1])],
        [full(degree.shape, 1, F64), like(1, first), first],
    )
    return select(degree < 0, 0, previous)
