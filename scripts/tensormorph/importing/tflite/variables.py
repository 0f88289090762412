"""Resource variables, which last from call to call and become the model's state."""

from collections.abc import Iterator
from contextlib import contextmanager

from tensormorph.graph import Array
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings.fourier import Complex
from tensormorph.importing.spellings.tensor import Tensor
from tensormorph.importing.writer import Writer


class Variables:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._initial: dict[str, Array] = {}
        self._assigned: dict[str, Tensor] = {}
        self._depth, self._is_initializing = 0, False

    @contextmanager
    def in_subgraph(self) -> Iterator[None]:
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    @contextmanager
    def initializing(self) -> Iterator[None]:
        self._is_initializing = True
        try:
            yield
        finally:
            self._is_initializing = False

    def _initial_value(self, name: str) -> Array:
        if name not in self._initial:
            raise UnsupportedError(f"no CALL_ONCE gives the variable {name} its first value")
        return self._initial[name]

    def read(self, name: str) -> Tensor | Complex:
        return self._assigned.get(name) or self._writer.read_state(name, self._initial_value(name))

    def assign(self, name: str, x: Tensor) -> None:
        if self._is_initializing:
            self._initial[name] = x.known("first value")
        elif self._depth:
            raise UnsupportedError("a variable cannot be assigned inside a branch or a loop")
        else:
            self._assigned[name] = x

    def store(self) -> None:
        """At the end of the function."""
        for name, x in self._assigned.items():
            with self._writer.refusals.collecting("ASSIGN_VARIABLE", name):
                self._writer.write_state(name, x, self._initial_value(name))
