"""A model in its own format: what every reader offers to the steps after it."""

import abc
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tensormorph.graph import Array
from tensormorph.graph.interface import Interface, Port, in_order
from tensormorph.graph.sizes import Axis, VariableSize
from tensormorph.importing.open_sizes import OpenSize, Pin, check_pin
from tensormorph.importing.spellings.program import current
from tensormorph.importing.spellings.sizes import Size
from tensormorph.importing.writer import Writer
from tensormorph.support.errors import TensorMorphError

DeclaredShape = Sequence[int | str]
"""Sizes, or the names of open ones."""


@dataclass(frozen=True)
class Request:
    """What the user said about the model's inputs."""

    example_inputs: Sequence[Any] | None = None
    example_kwargs: Mapping[str, Any] = field(default_factory=dict)
    batch: int | None = None
    sizes: Mapping[str, Pin] = field(default_factory=dict)
    default_batch: int | None = None
    """For a batch that nothing else pins."""
    function: str | None = None
    """The one function, or TFLite signature, to take."""
    needs_static: bool = False
    """Whether the model is to be compiled, so that all but its variable sizes must be known."""
    example_names: Sequence[str] = ()
    """Of examples from an archive. They count if they are those of the model's inputs."""
    keeps_symbols: bool = False
    """The earlier name of `variable_sizes`."""
    variable_sizes: bool = False
    """Whether open sizes stay variable, and are not those of the examples or the defaults."""
    dynamic_shapes: Any = None
    """For `torch.export`."""
    pins_the_rest: bool = False
    """Whether sizes that would stay variable take their typical values."""

    def __post_init__(self) -> None:
        if self.keeps_symbols or self.dynamic_shapes is not None:
            object.__setattr__(self, "variable_sizes", True)
        if isinstance(self.batch, tuple | list):
            raise TensorMorphError("the batch must be one number: give bounds in sizes={...}")
        for name, pin in {"the batch": self.batch, **self.sizes}.items():
            if pin is not None:
                check_pin(name, pin)

    def examples(self, names: Sequence[str]) -> list[Any]:
        """In the order of these inputs."""
        positional, named = (
            in_order(self.example_inputs or (), self.example_names, names),
            self.example_kwargs,
        )
        if len(positional) == 1 and isinstance(positional[0], Mapping):
            positional, named = [], positional[0]
        interface = Interface([Port([name]) for name in names], parameters=list(names))
        given = interface.flatten(positional, named)
        if given and len(given) != len(names):
            raise TensorMorphError(
                f"the model takes {len(names)} input(s) ({', '.join(names)}), but got {len(given)}"
            )
        return given

    def _settled(self, size: OpenSize) -> int | VariableSize | None:
        pin = self.sizes.get(size.name) or (self.batch if size.is_batch else None)
        if isinstance(pin, tuple | list):
            size.check(pin)
            return size.variable(pin) if pin[0] < pin[1] else int(pin[0])
        if pin is None and self.variable_sizes:
            return size.variable()
        pin = pin or size.example
        if pin is None:
            return self.default_batch if size.is_batch else None
        size.check([pin])
        return int(pin)

    def settle(self, found: Sequence[OpenSize], *, vary_unasked: bool = True) -> dict[str, Size]:
        """Each open size as a number, or as a symbol of the program that is being written."""
        names = [size.name for size in found]
        if unknown := [name for name in self.sizes if name not in names]:
            raise TensorMorphError(
                f"the model has no size {unknown[0]} (its open sizes: {', '.join(names) or 'none'})"
            )
        settled, left = {}, []
        for size in found:
            if (value := self._settled(size)) is None:
                value = size.variable()
                left.append(size.name)
            if self.pins_the_rest and isinstance(value, VariableSize):
                value = value.typical
            settled[size.name] = current().size(value)
        if left and self.needs_static and not (vary_unasked or self.pins_the_rest):
            flags = " ".join(f"--size {name}=N" for name in left)
            raise TensorMorphError(
                f"the model leaves {', '.join(left)} open: give example inputs, {flags} or "
                "--variable-sizes (in Python, sizes={...} or variable_sizes=True)"
            )
        return settled

    def shapes(
        self, declared: Mapping[str, DeclaredShape], *, vary_unasked: bool = True
    ) -> list[list[Size]]:
        """The inputs' shapes, with what is pinned filled in."""
        shapes, examples = list(declared.values()), self.examples(list(declared))
        found: dict[str, OpenSize] = {}
        for number, shape in enumerate(shapes):
            example = getattr(examples[number], "shape", ()) if examples else ()
            for index, name in enumerate(shape):
                if isinstance(name, str):
                    size = found.setdefault(name, OpenSize(name))
                    size.axes.append((Axis(number, index, name), len(shape)))
                    size.example = int(example[index]) if index < len(example) else size.example
        settled = self.settle(list(found.values()), vary_unasked=vary_unasked)
        return [[settled[n] if isinstance(n, str) else n for n in shape] for shape in shapes]


class Source(abc.ABC):
    """One function of a model."""

    name: str
    files: Sequence[Path] = ()
    """Those that hold the model."""
    keeps_infinities = True
    may_crash = True
    """Whether bad inputs can take the framework's process down."""

    @property
    @abc.abstractmethod
    def reference(self) -> str:
        """The framework that `run` asks, with its version."""

    @abc.abstractmethod
    def write(self, writer: Writer) -> None:
        """Spell the model, or note in `writer.refusals` why that cannot be done."""

    @abc.abstractmethod
    def run(self, inputs: Sequence[Array]) -> list[Array]:
        """The framework's own results. Raises the framework's error for inputs that it rejects.

        A model with state starts afresh.
        """

    def run_in_turn(self, calls: Sequence[Sequence[Array]]) -> list[Array]:
        """The results of the last of these calls, which start from a fresh state and share it."""
        return self.run(calls[-1])

    def examples(self) -> list[Array] | None:
        """Inputs that the user or the file gave."""
        return None
