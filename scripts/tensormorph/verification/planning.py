"""Chooses the calls on which one function is compared, and asks the reference for their results."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from tensormorph.graph import Array, Function, Type
from tensormorph.support.errors import first_line
from tensormorph.verification.execution import Arrays
from tensormorph.verification.sizes import Sizes, Values

Inputs = list[Array]
Reference = Callable[[Sequence[Inputs]], list[Array]]
"""Gives the results of the last of some calls, which start from a fresh state."""
Generator = Callable[[Sequence[Type], Sequence[Inputs]], dict[str, Inputs]]
"""Gives sets of inputs of these types, to follow the earlier calls. The ordinary one is first."""

_SEQUENCE = (2, 0, 0, 1)  # For each call, how far its sizes lie above the smallest.


@dataclass(frozen=True)
class Trial:
    label: str
    inputs: Arrays
    expected: Arrays
    earlier: Sequence[Arrays] = ()
    """The calls that come first, and leave their state."""


def _labelled(kind: str, values: Values) -> str:
    listed = ", ".join(f"{name}={value}" for name, value in values.items())
    return f"{kind} ({listed})" if kind and values else kind or listed


class Planner:
    """Inputs that the reference rejects are no valid ones, and are left out."""

    def __init__(self, function: Function, reference: Reference, *, has_state: bool) -> None:
        self.trials: list[Trial] = []
        self.problem = ""
        """The first rejection."""
        self._name, self._sizes = function.name, Sizes(function)
        self._reference, self._has_state = reference, has_state

    def add(self, label: str, *calls: Inputs, guessed: bool = False) -> bool:
        try:
            expected = self._reference(calls)
        except Exception as error:
            self.problem = self.problem or f"{label or 'random inputs'}: {first_line(error)}"
            return False
        # Some frameworks answer an input that is smaller than a window with an empty result.
        if guessed and all(x.size for x in calls[-1]) and not all(x.size for x in expected):
            return False
        *earlier, last = ({self._name: inputs} for inputs in calls)
        self.trials.append(Trial(label, last, {self._name: expected}, earlier))
        return True

    def add_given(self, label: str, inputs: Inputs) -> None:
        if self.add(label, inputs) and self._has_state:
            self.add(f"{label} again", inputs, inputs)

    def _add_first(self, kind: str, candidates: Iterable[Values], generate: Generator) -> Values:
        """Gives the sizes that were taken."""
        for values in candidates:
            inputs = next(iter(generate(self._sizes.types(values), ()).values()))
            if self.add(_labelled(kind, values), inputs, guessed=True):
                return values
        return {}

    def _add_sequence(self, smallest: Values, generate: Generator) -> None:
        calls: list[Inputs] = []
        for step in _SEQUENCE:
            for values in self._sizes.near(smallest, step):
                inputs = next(iter(generate(self._sizes.types(values), calls).values()))
                if self.add(f"call {len(calls) + 1} of a sequence", *calls, inputs):
                    calls.append(inputs)
                    break

    def add_generated(self, generate: Generator) -> None:
        sizes = self._sizes
        for typical in sizes.typical():
            sets = generate(sizes.types(typical), ()).items()
            accepted = [self.add(_labelled(kind, typical), inputs) for kind, inputs in sets]
            if any(accepted):
                break
        else:
            return
        smallest = typical
        if sizes:
            smallest = self._add_first("the smallest sizes", sizes.smallest(typical), generate)
            self._add_first("other sizes", sizes.others(typical), generate)
            for values in sizes.largest(typical):
                self._add_first("an upper bound", [values], generate)
        if self._has_state:
            self._add_sequence(smallest or typical, generate)
