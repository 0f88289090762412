"""The values at which a function's variable sizes are tried.

A model seldom says which sizes it works for. So each kind of trial has candidates, in order of
preference, and takes the first that the reference accepts.
"""

import math
from collections.abc import Iterable, Iterator, Mapping

from tensormorph.graph import Function, Type
from tensormorph.graph.interface import Interface
from tensormorph.graph.sizes import (
    Axis,
    VariableSize,
    from_attribute,
    open_places,
    typical_length,
    with_sizes,
)

Values = Mapping[str, int]

_STEPS = 8  # Of halving or doubling.
_MOST_GROWTH = 8  # Of the inputs at their upper bounds, over the typical ones.


def _distinct(candidates: Iterable[Values]) -> Iterator[Values]:
    return iter({tuple(each.values()): each for each in candidates}.values())


class Sizes:
    def __init__(self, function: Function) -> None:
        self._declared, interface = function.inputs, Interface.of(function)
        sizes, axes = from_attribute(function) or (interface.sizes, interface.axes)
        known = {(axis.input, axis.index): axis for axis in axes}
        named = {size.name: size for size in sizes}
        self._axes = []
        for number, index in open_places(self._declared):
            # A TOSA file need not relate its axes. Those at one place most likely agree.
            axis = known.get((number, index)) or Axis(number, index, f"axis {index}")
            typical = typical_length(index, len(self._declared[number].shape))
            named.setdefault(axis.size, VariableSize(axis.size, typical=typical))
            self._axes.append(axis)
        self._sizes = [named[name] for name in dict.fromkeys(axis.size for axis in self._axes)]

    def __bool__(self) -> bool:
        return bool(self._sizes)

    def _related(self, values: Values) -> Values:
        """ONNX files name an axis by a sum, such as `past + length`."""
        found = dict(values)
        for size in self._sizes:
            terms = [term.strip() for term in size.name.split("+")]
            if len(terms) > 1 and all(term in values or term.isdecimal() for term in terms):
                found[size.name] = size.clipped(
                    sum(values[t] if t in values else int(t) for t in terms)
                )
        return found

    def _values(self, wanted: Iterable[int]) -> Values:
        pairs = zip(self._sizes, wanted, strict=True)
        return self._related({size.name: size.clipped(value) for size, value in pairs})

    def types(self, values: Values) -> list[Type]:
        return with_sizes(self._declared, self._axes, values)

    def typical(self) -> Iterator[Values]:
        return _distinct(
            self._values(max(size.typical >> step, 1) for size in self._sizes)
            for step in range(_STEPS)
        )

    def smallest(self, typical: Values) -> Iterator[Values]:
        candidates = (
            self._values(min(1 << step >> 1, value) for value in typical.values())
            for step in range(_STEPS + 1)
        )
        return _distinct(each for each in candidates if each != typical)

    def others(self, typical: Values) -> Iterator[Values]:
        """At best all different, and no multiple of a vector's length."""
        usual = list(typical.values())
        odd = [n + 2 + i if n < 8 else (n * 5 // 8 | 1) + 2 * i for i, n in enumerate(usual)]
        halved = [n + 1 if n < 8 else n // 2 for n in usual]
        candidates = map(self._values, (odd, halved, [n + (n == 1) for n in usual]))
        return _distinct(each for each in candidates if each != typical)

    def largest(self, typical: Values) -> Iterator[Values]:
        """Each size at its upper bound, if that is cheap to run."""
        for size in self._sizes:
            values = self._values({**typical, size.name: size.high}.values())
            before, after = (
                sum(math.prod(each.shape) for each in self.types(v)) for v in (typical, values)
            )
            if before < after <= _MOST_GROWTH * before:
                yield values

    def near(self, smallest: Values, step: int) -> Iterator[Values]:
        return _distinct([self._values(value + step for value in smallest.values()), smallest])
