"""PyTorch's symbolic expressions as sizes, and the guards under which a program was traced."""

import functools
import math
import weakref
from collections.abc import Callable
from typing import Any

import sympy
import torch
from torch.fx import GraphModule

from tensormorph.importing.pytorch import values
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import conditions, rounded_sizes, sizes
from tensormorph.importing.spellings.conditions import at_most, greatest_of, least_of
from tensormorph.importing.spellings.program import Program, current
from tensormorph.importing.spellings.sizes import Size
from tensormorph.importing.spellings.tensor import F64, Tensor

# Nearly every node repeats the sizes of the one before it, and SymPy is slow to divide.
_TRANSLATED: weakref.WeakKeyDictionary[Program, dict[Any, Size]] = weakref.WeakKeyDictionary()


def _folding(combine: Callable[[Size, Size], Size]) -> Callable[..., Size]:
    return lambda *parts: functools.reduce(combine, parts)


def _power(a: Size, b: Size) -> Size:
    if sizes.static(b) < 0:
        raise UnsupportedError(f"the size {a**b} is no whole number")
    return a**b


def _quotient(a: Size, b: Size) -> Size:
    """The length of a range in steps of b is a multiple of b, less one, over b."""
    if not sizes.is_static(b) and sizes.product([whole := sizes.quotient(a + 1, b), b]) == a + 1:
        return whole - 1
    return sizes.quotient(a, b)


def _remainder(a: Size, b: Size) -> Size:
    return a - sizes.quotient(a, b) * b


# Of whole numbers. A truth value is 1 or 0.
_FUNCTIONS: dict[str, Any] = {
    "Add": lambda *parts: sum(parts),
    "Mul": lambda *parts: math.prod(parts),
    "Identity": lambda a: a,
    "Abs": lambda a: greatest_of(a, -a),
    "Pow": _power,
    "PowByNatural": _power,
    "FloorDiv": _quotient,
    "CleanDiv": _quotient,
    "Mod": _remainder,
    "PythonMod": _remainder,
    "Max": _folding(greatest_of),
    "Or": _folding(greatest_of),
    "Min": _folding(least_of),
    "And": _folding(least_of),
    "Not": lambda a: 1 - a,
    "Equality": conditions.equal,
    "Unequality": lambda a, b: 1 - conditions.equal(a, b),
    "LessThan": at_most,
    "GreaterThan": lambda a, b: at_most(b, a),
    "StrictLessThan": lambda a, b: at_most(a + 1, b),
    "StrictGreaterThan": lambda a, b: at_most(b + 1, a),
}


def _fraction(real: Any) -> Size:
    """A float whose exact value rounds to the same whole number."""
    kind = type(real).__name__
    if kind in ("ToFloat", "TruncToFloat") and real.args[0].is_integer:
        return sympy.sympify(_whole(real.args[0]))
    if kind == "Float" and rounded_sizes.is_short(float(real)):
        return sympy.Rational(float(real))
    if kind in ("IntTrueDiv", "FloatTrueDiv") and not real.args[0].has(*_divisions(real.args[0])):
        return _fraction(real.args[0]) / _fraction(real.args[1])
    if kind in ("Add", "Mul") and not _divisions(real):
        return _FUNCTIONS[kind](*map(_fraction, real.args))
    if real.is_integer:
        return sympy.sympify(_whole(real))
    raise UnsupportedError(f"it computes a size from the float {real}")


def _divisions(real: Any) -> list[Any]:
    return [part for part in real.atoms(sympy.Function) if "TrueDiv" in type(part).__name__]


def _rounded(real: Any, *, upwards: bool) -> Size:
    factor, rest = real.as_coeff_Mul()
    if factor.is_Float and type(rest).__name__ == "ToFloat":
        return rounded_sizes.scaled(_whole(rest.args[0]), float(factor), F64, upwards=upwards)
    return rounded_sizes.rounded(_fraction(real), upwards=upwards)


def _whole(expression: Any) -> Size:
    known = _TRANSLATED.setdefault(current(), {})
    if expression not in known:
        known[expression] = _translate(expression)
    return known[expression]


def _translate(expression: Any) -> Size:
    kind = type(expression).__name__
    if expression.is_Integer or kind in ("BooleanTrue", "BooleanFalse"):
        return int(expression) if expression.is_Integer else int(bool(expression))
    if expression.is_Symbol:
        return sizes.simplified(current().foreign_sizes.get(expression, expression))
    if kind in ("TruncToInt", "FloorToInt", "CeilToInt"):
        found = _rounded(expression.args[0], upwards=kind == "CeilToInt")
        if kind == "TruncToInt":
            conditions.require_at_most(0, found, f"{found} must not be negative")
        return found
    if expression.is_Relational and not all(side.is_integer for side in expression.args):
        gap = (_fraction(expression.lhs) - _fraction(expression.rhs)).as_numer_denom()[0]
        return _FUNCTIONS[kind](sizes.simplified(gap), 0)
    if kind not in _FUNCTIONS:
        raise UnsupportedError(f"the size {expression} does not follow from the inputs' shapes")
    return sizes.simplified(_FUNCTIONS[kind](*map(_whole, expression.args)))


def _settled(expression: Any) -> Size:
    pinned = {old: new for old, new in current().foreign_sizes.items() if sizes.is_static(new)}
    return _whole(expression.xreplace(pinned))


def size_of(number: int | torch.SymInt) -> Size:
    if isinstance(number, int) or values.depends_on_data(number):
        return values.size_of(number)
    return _settled(number.node.expr)


def spec_of(value: torch.Tensor) -> Tensor:
    """The shape and type of a traced tensor."""
    if value.layout != torch.strided:
        raise UnsupportedError("sparse tensors are not supported")
    return Tensor(tuple(map(size_of, value.shape)), values.dtype_of(value.dtype))


def require(guard: Any) -> None:
    """Refuse the runs in which one of PyTorch's conditions fails."""
    kind, known = type(guard).__name__, current().foreign_sizes
    if not guard.free_symbols.issubset(known):  # It is about the data.
        return
    if kind == "And":
        for part in guard.args:
            require(part)
    elif guard.is_Relational and all(side.is_integer for side in guard.args):
        a, b = map(_settled, guard.args)
        if getattr(a, "is_Symbol", False) and (guard.rel_op, b) in ((">=", 2), (">", 1), ("!=", 1)):
            return  # PyTorch assumes this of every input, and yet its programs take a size of 1.
        message = f"the model was exported for sizes with {a} {guard.rel_op} {b}"
        if kind == "Equality":
            conditions.require_equal(a, b, message)
        elif kind == "Unequality":
            conditions.require_different(a, b, message)
        else:
            low, high = (a, b) if "Less" in kind else (b, a)
            conditions.require_at_most(low + int("Strict" in kind), high, message)
    else:
        names = {old: sympy.Symbol(str(new), integer=True) for old, new in known.items()}
        message = f"the model was exported for sizes with {guard.xreplace(names)}"
        conditions.require(_settled(guard), message)


def guards_of(module: GraphModule) -> list[Any]:
    """What tracing took for granted of the sizes, such as the way that an `if` on them goes."""
    traced = [node.meta.get("val") for node in module.graph.find_nodes(op="placeholder")]
    lengths = [length for x in traced if torch.is_tensor(x) for length in x.shape]
    symbolic: Any = next((each for each in lengths if isinstance(each, torch.SymInt)), None)
    if symbolic is None:
        return []
    environment = symbolic.node.shape_env
    return [environment.replace(guard.expr) for guard in environment.guards]
