"""Follows symbolic sizes through comparisons, floats and divisions, back to integers.

A truth value or a float is spelled as any other tensor, and has a formula beside it. An integer
that has a formula becomes that size, so that it can serve as a shape.
"""

import functools
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tensormorph.graph import Array
from tensormorph.importing.onnx.table import ROWS, Node
from tensormorph.importing.spellings import conditions, rounded_sizes, sizes
from tensormorph.importing.spellings.conditions import at_most, greatest_of, least_of
from tensormorph.importing.spellings.sizes import Size
from tensormorph.importing.spellings.tensor import (
    BOOL,
    F32,
    F64,
    I64,
    MOST_EVALUATED,
    DType,
    Tensor,
    constant,
)

_FORMULAS: weakref.WeakKeyDictionary[Tensor, Array] = weakref.WeakKeyDictionary()
_MOVES = ("Identity", "Reshape", "Squeeze", "Unsqueeze", "Gather", "Slice", "Expand", "Concat")


class _NoFormulaError(Exception):
    """The value is left to be computed at run time."""


@dataclass(frozen=True)
class _Inexact:
    """A float that has been rounded. All that can be followed is its floor and its ceiling."""

    whole: Callable[..., Size]


def _exact(number: Any) -> Size:
    if isinstance(number, _Inexact) or (
        isinstance(number, float) and not rounded_sizes.is_short(number)
    ):
        raise _NoFormulaError
    import sympy  # Here, because static models should not wait for it.

    return sympy.Rational(number) if isinstance(number, float) else sympy.sympify(number)


def _to_whole(number: Any, *, upwards: bool) -> Size:
    if isinstance(number, _Inexact):
        return number.whole(upwards=upwards)
    return rounded_sizes.rounded(_exact(number), upwards=upwards)


def _gap(a: Any, b: Any) -> Size:
    """A whole number with the sign of a - b."""
    return sizes.simplified((_exact(a) - _exact(b)).as_numer_denom()[0])


def _truncated(number: Any) -> Size:
    down = _to_whole(number, upwards=False)
    if conditions.is_at_most(0, down):
        return down
    return conditions.chosen(at_most(0, down), down, _to_whole(number, upwards=True))


def _product(dtype: DType, a: Any, b: Any) -> Any:
    a, b = (b, a) if isinstance(a, float) else (a, b)
    if isinstance(b, float) and not rounded_sizes.is_short(b) and _exact(a).is_integer and b > 0:
        return _Inexact(functools.partial(rounded_sizes.scaled, _exact(a), b, dtype))
    return (_exact(a) * _exact(b)).expand()


def _quotient(dtype: DType, a: Any, b: Any) -> Any:
    if not conditions.is_at_most(1, _gap(b, 0)):
        raise _NoFormulaError
    ratio = _exact(a) / _exact(b)
    if dtype.kind != "f":
        return _truncated(ratio)
    if sizes.is_static(divisor := _gap(b, 0)) and divisor.bit_count() == 1:
        return ratio.expand()
    return _Inexact(functools.partial(rounded_sizes.rounded, ratio))


def _remainder(node: Node, dtype: DType, a: Any, b: Any) -> Size:
    if dtype.kind == "f" or not conditions.is_at_most(1, b):
        raise _NoFormulaError
    return a - b * (_truncated(_exact(a) / b) if node["fmod"] else sizes.quotient(a, b))


def _cast(dtype: DType, a: Any) -> Any:
    if dtype == BOOL:
        return 1 - conditions.equal(_gap(a, 0), 0)
    return _exact(a) if dtype.kind == "f" else _truncated(a)


def _largest(*numbers: Any) -> Size:
    if not all(_exact(number).is_integer for number in numbers):
        raise _NoFormulaError
    return functools.reduce(greatest_of, map(_exact, numbers))


def _rule(node: Node, dtype: DType) -> Callable[..., Any] | None:
    """For one element. A truth value is 1 or 0."""
    rules: dict[str, Callable[..., Any]] = {
        "Add": lambda a, b: _exact(a) + _exact(b),
        "Sub": lambda a, b: _exact(a) - _exact(b),
        "Mul": functools.partial(_product, dtype),
        "Div": functools.partial(_quotient, dtype),
        "Mod": functools.partial(_remainder, node, dtype),
        "Neg": lambda a: -_exact(a),
        "Abs": lambda a: _largest(a, -_exact(a)),
        "Max": _largest,
        "Min": lambda *numbers: -_largest(*(-_exact(number) for number in numbers)),
        "Floor": functools.partial(_to_whole, upwards=False),
        "Ceil": functools.partial(_to_whole, upwards=True),
        "Cast": functools.partial(_cast, dtype),
        "CastLike": functools.partial(_cast, dtype),
        "Equal": lambda a, b: conditions.equal(_gap(a, b), 0),
        "Less": lambda a, b: at_most(_gap(a, b), -1),
        "LessOrEqual": lambda a, b: at_most(_gap(a, b), 0),
        "Greater": lambda a, b: at_most(1, _gap(a, b)),
        "GreaterOrEqual": lambda a, b: at_most(0, _gap(a, b)),
        "Not": lambda a: 1 - a,
        "And": least_of,
        "Or": greatest_of,
        "Where": lambda c, a, b: (_exact(b) + c * (_exact(a) - _exact(b))).expand(),
    }
    return rules.get(node.kind)


def formula_of(x: Any) -> Array | None:
    """The elements as an array of objects, if they are few and follow from sizes alone."""
    if not _is_followed(x):
        return None
    if x.value is None:
        return _FORMULAS.get(x)
    return np.asarray(x.value.astype(int) if x.dtype == BOOL else x.value).astype(object)


def exact_values(scalars: Sequence[Any]) -> list[Size] | None:
    """As fractions, if some follow from symbolic sizes and none has been rounded."""
    formulas = list(map(formula_of, scalars))
    if any(each is None for each in formulas) or all(map(_is_constant, scalars)):
        return None
    try:
        return [_exact(each.item()) for each in formulas if each is not None]
    except _NoFormulaError:
        return None


def _is_constant(x: Tensor) -> bool:
    return x.value is not None and x.value.dtype != object


def _is_followed(x: Any) -> bool:
    if not isinstance(x, Tensor) or (x.dtype.kind not in "ib" and x.dtype not in (F32, F64)):
        return False
    return sizes.is_static(*x.shape) and 0 < x.size <= MOST_EVALUATED


def _moved(node: Node, formulas: list[Any]) -> Array:
    """The op's own spelling shows where each element goes."""
    starts = np.cumsum([0, *(each.size for each in formulas)])
    tags = [
        constant(start + np.arange(each.size).reshape(each.shape), I64)
        for start, each in zip(starts, formulas, strict=False)
    ]
    inputs = [*tags, *node.inputs[len(tags) :]]
    places = ROWS[node.kind].spell(replace(node, inputs=inputs), *inputs).value
    if places is None:
        raise _NoFormulaError
    return np.asarray(np.concatenate([each.ravel() for each in formulas])[places], object)


def followed(node: Node, result: Any) -> Any:
    """The node's result, as a size or with its formula if it has one."""
    if not _is_followed(result) or result.value is not None:
        return result
    is_unary = node.kind == "CastLike" or (node.kind in _MOVES and node.kind != "Concat")
    operands = node.inputs[:1] if is_unary else node.inputs
    formulas = list(map(formula_of, operands))
    if any(each is None for each in formulas) or all(map(_is_constant, operands)):
        return result
    try:
        if node.kind in _MOVES:
            found = _moved(node, formulas)
        elif rule := _rule(node, result.dtype):
            found = np.asarray(np.frompyfunc(rule, len(formulas), 1)(*formulas), object)
        else:
            return result
    except _NoFormulaError:
        return result
    if result.dtype.kind == "i" or (result.dtype == BOOL and sizes.is_static(*found.flat)):
        whole = np.asarray(np.frompyfunc(sizes.simplified, 1, 1)(found), object)
        return constant(whole, result.dtype)
    _FORMULAS[result] = found
    return result
