"""Collects all that cannot be imported, to refuse a model once."""

from collections.abc import Iterator
from contextlib import contextmanager

from tensormorph.support.errors import TensorMorphError

_PLACES_SHOWN = 3
_MOST_COMPUTED_BITS = 28


class UnsupportedError(TensorMorphError):
    """An op has no exact spelling. The message says why, and is empty if the op is unknown."""


def check_computed(elements: int) -> int:
    """For a constant that the model only describes, such as a range, before it is written out."""
    if elements > 1 << _MOST_COMPUTED_BITS:
        raise UnsupportedError(
            f"it needs a computed constant past the limit of 2^{_MOST_COMPUTED_BITS} elements"
        )
    return elements


class Refusals:
    def __init__(self) -> None:
        self._places: dict[tuple[str, str], list[str]] = {}

    def __bool__(self) -> bool:
        return bool(self._places)

    @contextmanager
    def collecting(self, op: str, place: str) -> Iterator[None]:
        """Note why the block fails to spell an op, and go on after it."""
        try:
            yield
        except UnsupportedError as error:
            self._places.setdefault((op, str(error)), []).append(place)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            # Operands that the op's definition rules out, or a form that its spelling lacks.
            reason = f"it cannot be read with these operands ({type(error).__name__}: {error})"
            self._places.setdefault((op, reason), []).append(place)

    def check(self, model: str) -> None:
        lines = []
        for (op, reason), places in self._places.items():
            shown = list(dict.fromkeys(places))
            where = ", ".join(shown[:_PLACES_SHOWN])
            where += f" and {len(shown) - _PLACES_SHOWN} more" if len(shown) > _PLACES_SHOWN else ""
            count = "once" if len(places) == 1 else f"{len(places)} times"
            lines.append(f"  {op}, {count}, at {where}: {reason or 'the op is not supported'}")
        if lines:
            advice = "Spell these with other ops, or move them out of the model."
            raise UnsupportedError("\n".join([f"{model} cannot be imported:", *lines, advice]))
