"""The sizes that a model leaves open, as its reader finds them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tensormorph.graph.sizes import LARGEST, Axis, VariableSize, typical_length
from tensormorph.support.errors import TensorMorphError

Pin = int | tuple[int, int]
"""A size's one value, or its least and its greatest."""

_LEAST_TELLING = 8  # A shorter example was chosen to trace quickly, and says nothing of real use.


def check_pin(name: str, pin: object) -> None:
    if not isinstance(pin, tuple | list):
        if not hasattr(pin, "__index__") or pin.__index__() < 1:
            raise TensorMorphError(f"{name} must be a whole number, at least 1, not {pin}")
        return
    is_pair = len(pin) == 2 and all(hasattr(bound, "__index__") for bound in pin)
    if not is_pair or not 0 <= pin[0] <= pin[1] or not 1 <= pin[1] <= LARGEST:
        raise TensorMorphError(
            f"the bounds of {name} must be two whole numbers from 0 to {LARGEST}, in order and "
            f"not both 0, and are {'..'.join(map(str, pin))}"
        )


@dataclass
class OpenSize:
    name: str
    axes: list[tuple[Axis, int]] = field(default_factory=list)
    """Where it occurs, with the rank of that input."""
    example: int | None = None
    low: int = 0
    high: int = LARGEST
    """The model's own bounds."""

    @property
    def is_batch(self) -> bool:
        return any(axis == Axis(axis.input, 0, self.name) for axis, _ in self.axes)

    def check(self, values: Sequence[int]) -> None:
        for value in values:
            if not self.low <= value <= self.high:
                raise TensorMorphError(
                    f"{self.name} cannot be {value}: the model was exported for "
                    f"{max(self.low, 1)}..{self.high}"
                )

    def variable(self, bounds: Sequence[int] | None = None) -> VariableSize:
        """Without bounds, no axis may be empty."""
        least = max(1, self.low, *(axis.solved(0) + 1 for axis, _ in self.axes))
        low, high = map(int, bounds or (min(least, self.high), self.high))
        axis, rank = max(self.axes, key=lambda place: place[0].index > 0)
        typical = axis.solved(typical_length(axis.index, rank))
        if self.example and (axis.index == 0 or axis.length(self.example) >= _LEAST_TELLING):
            typical = self.example
        size = VariableSize(self.name, low, high)
        return replace(size, typical=size.clipped(max(typical, 1)))
