"""Conditions on symbolic sizes: proved now if they can be, and else required of each run.

A condition is a size that is 1 where it holds and 0 elsewhere, so it needs no ops but a size's.
"""

import math
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tensormorph.graph.syntax import quote
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings.program import Program, current
from tensormorph.importing.spellings.sizes import Size, is_static, larger, simplified, smaller

_MOST_CASES = 4  # Of nested floors, minima and maxima that a proof takes apart.
_USUAL_SIZE = 3 << 10


@dataclass
class _Facts:
    least: dict[Size, Size] = field(default_factory=dict)
    """Lower bounds, of expressions that have no constant term."""
    required: set[tuple[str, Size]] = field(default_factory=set)
    waiting: list[tuple[str, Size, Size, str]] = field(default_factory=list)
    """Each comparison, with the text of its assertion after the operand."""
    depth: int = 0


_FACTS: weakref.WeakKeyDictionary[Program, _Facts] = weakref.WeakKeyDictionary()


def _facts() -> _Facts:
    return _FACTS.setdefault(current(), _Facts())


def assume(low: Size, high: Size) -> None:
    """Note that low <= high in any run that goes ahead, as for the size of a tensor."""
    if not is_static(high - low):
        offset, rest = simplified(high - low).as_coeff_Add()
        least = _facts().least
        least[rest] = max(-offset, least.get(rest, -offset))


def _bounds(size: Size) -> tuple[float, float]:
    """By interval arithmetic."""
    if not getattr(size, "free_symbols", None):
        return float(size), float(size)
    (offset, rest), low, high = size.as_coeff_Add(), -math.inf, math.inf
    kind, (factor, scaled) = type(rest).__name__, rest.as_coeff_Mul()
    parts = list(map(_bounds, rest.args if factor == 1 else [scaled]))
    lows, highs = [low for low, _ in parts], [high for _, high in parts]
    if rest.is_Symbol:
        declared = current().ranges.get(rest)
        low, high = (declared.low, declared.high) if declared else (int(rest.is_positive), high)
    elif factor != 1:
        low, high = sorted(float(factor) * bound for bound in parts[0])
    elif kind in ("Add", "Min", "Max"):
        combine = {"Add": sum, "Min": min, "Max": max}[kind]
        low, high = combine(lows), combine(highs)  # type: ignore[operator]
    elif kind == "floor":
        low, high = (b if math.isinf(b) else math.floor(b + 1e-9) for b in (*lows, *highs))
    elif kind == "Mul" and min(lows) >= 0:
        low = math.prod(lows)
    elif kind == "Pow" and min(lows) >= 0:
        low = lows[0] ** lows[1]
    least = _facts().least
    low, high = max(low, float(least.get(rest, low))), min(high, -float(least.get(-rest, -high)))
    return low + float(offset), high + float(offset)


def _is_never_negative(size: Size, cases: int = _MOST_CASES) -> bool:
    """For a whole number, or a bound below one."""
    if _bounds(size)[0] > -1 + 1e-6:
        return True
    terms = size.as_coefficients_dict().items() if cases and hasattr(size, "args") else ()
    for part, factor in terms:
        if (kind := type(part).__name__) == "floor":
            inner = part.args[0]
            others = [inner - 1 + 1 / inner.as_numer_denom()[1] if factor > 0 else inner]
        elif kind in ("Min", "Max"):
            others = part.args
        else:
            continue
        enough = any if (kind == "Max") == bool(factor > 0) else all
        return enough(
            _is_never_negative((size + factor * (other - part)).expand(), cases - 1)
            for other in others
        )
    return False


def is_at_most(a: Size, b: Size) -> bool:
    """Whether it is certain."""
    gap = simplified(b - a)
    return gap >= 0 if isinstance(gap, int) else _is_never_negative(gap)


def usually(size: Size) -> int:
    """Its value for large inputs, to choose the case that is compiled if only one can be."""
    symbols = getattr(size, "free_symbols", ())
    values = {symbol: int(min(_USUAL_SIZE, _bounds(symbol)[1])) for symbol in symbols}
    return int(size.subs(values) if symbols else size)


def least_of(a: Size, b: Size) -> Size:
    return simplified(a if is_at_most(a, b) else b if is_at_most(b, a) else smaller(a, b))


def greatest_of(a: Size, b: Size) -> Size:
    return simplified(b if is_at_most(a, b) else a if is_at_most(b, a) else larger(a, b))


def at_most(a: Size, b: Size) -> Size:
    return 1 if is_at_most(a, b) else least_of(greatest_of(b - a + 1, 0), 1)


def equal(a: Size, b: Size) -> Size:
    return least_of(at_most(a, b), at_most(b, a))


def chosen(condition: Size, a: Size, b: Size) -> Size:
    return simplified(b + condition * (a - b))


def _write_waiting() -> None:
    facts, program = _facts(), current()
    while facts.waiting and not facts.depth:
        predicate, a, b, text = facts.waiting.pop(0)
        left, right = program.index(a).name, program.index(b).name
        [holds] = program.statement(f"arith.cmpi {predicate}, {left}, {right} : index", ["i1"])
        program.effect(f"cf.assert {holds.name}, {text}")


@contextmanager
def hoisting() -> Iterator[None]:
    """Around a branch or a loop. What its body requires is checked on entry, like all else."""
    facts = _facts()
    before = dict(facts.least), set(facts.required), list(facts.waiting)
    facts.depth += 1
    try:
        yield
    except UnsupportedError:
        facts.least, facts.required, facts.waiting = before
        raise
    finally:
        facts.depth -= 1
    _write_waiting()


def _require(predicate: str, a: Size, b: Size, message: str) -> None:
    a, b, facts = simplified(a), simplified(b), _facts()
    if is_at_most(a, b) and (predicate == "sle" or is_at_most(b, a)):
        return
    if is_static(b - a):
        raise UnsupportedError(message)
    if (key := (predicate, simplified(b - a))) not in facts.required:
        facts.required.add(key)
        text = f"{quote(message)} loc({quote(current().place)})".replace("%", r"\25")
        facts.waiting.append((predicate, a, b, text))
        _write_waiting()
    assume(a, b)
    if predicate == "eq":
        assume(b, a)


def require_at_most(a: Size, b: Size, message: str) -> None:
    _require("sle", a, b, message)


def require_equal(a: Size, b: Size, message: str) -> None:
    _require("eq", a, b, message)


def require_different(a: Size, b: Size, message: str) -> None:
    _require("sle", 1, greatest_of(a - b, b - a), message)


def require(condition: Size, message: str) -> None:
    _require("sle", 1, condition, message)
