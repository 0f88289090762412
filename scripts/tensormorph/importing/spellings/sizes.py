"""The size of an axis: an integer, or a SymPy expression in the model's size symbols."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from tensormorph.importing.refusals import UnsupportedError

Size = Any
Shape = tuple[Size, ...]


def symbol(name: str, *, may_be_zero: bool = False) -> Size:
    import sympy  # Here, because static models should not wait for it.

    sign = "nonnegative" if may_be_zero else "positive"
    return sympy.Symbol(name, integer=True, **{sign: True})


def linear_form(size: Size) -> tuple[Size, int, int] | None:
    """The symbol s and the whole numbers a > 0 and b, if the size is a * s + b."""
    if is_static(size):
        return None
    offset, term = size.expand().as_coeff_Add()
    scale, symbol = term.as_coeff_Mul()
    is_linear = symbol.is_Symbol and scale.is_Integer and offset.is_Integer and scale > 0
    return (symbol, int(scale), int(offset)) if is_linear else None


def simplified(size: Size) -> Size:
    if getattr(size, "free_symbols", None):
        size = size.expand()
    return size if getattr(size, "free_symbols", None) else int(size)


def is_static(*sizes: Size) -> bool:
    return all(isinstance(simplified(size), int) for size in sizes)


def static(size: Size) -> int:
    """The size, for a spelling that needs its value."""
    if not is_static(size):
        names = ", ".join(sorted(map(str, size.free_symbols)))
        raise UnsupportedError(f"it needs a fixed value for the size {names}")
    return int(size)


def product(sizes: Iterable[Size]) -> Size:
    return simplified(math.prod(sizes))


def quotient(a: Size, b: Size) -> Size:
    """Rounded down."""
    return simplified(a // b if is_static(a, b) else (a / b).cancel() // 1)


def smaller(a: Size, b: Size) -> Size:
    if is_static(a, b):
        return int(min(a, b))
    import sympy

    return simplified(sympy.Min(a, b))


def larger(a: Size, b: Size) -> Size:
    return simplified(-smaller(-a, -b))


def is_negative(size: Size) -> bool:
    return bool(size < 0 if is_static(size) else size.is_negative)


def broadcast_shapes(*shapes: Sequence[Size]) -> Shape:
    """As in NumPy. A symbolic size is taken to equal the size that it meets."""
    rank = max(map(len, shapes), default=0)
    result = []
    for column in zip(*((1,) * (rank - len(each)) + tuple(each) for each in shapes), strict=True):
        sizes = [size for size in column if size != 1]
        known = {size for size in sizes if isinstance(size, int)}
        if len(known) > 1:
            raise UnsupportedError(f"the shapes {' and '.join(map(str, shapes))} do not broadcast")
        result.append(next(iter(known or sizes), 1))
    return tuple(result)


def replaced(shape: Sequence[Size], axis: int, *sizes: Size) -> Shape:
    """The shape with any number of sizes in place of one axis."""
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def normalized(axis: int, rank: int) -> int:
    """An axis that may count from the end. A scalar counts as having one."""
    if not -max(rank, 1) <= axis < max(rank, 1):
        raise UnsupportedError(f"a tensor of rank {rank} has no axis {axis}")
    return int(axis) % max(rank, 1)
