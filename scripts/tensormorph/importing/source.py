"""A model in its own format: what every reader offers to the steps after it."""

import abc
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tensormorph.graph import Array
from tensormorph.graph.interface import Interface, Port, in_order
from tensormorph.importing.spellings.sizes import Size, symbol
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
    sizes: Mapping[str, int] = field(default_factory=dict)
    default_batch: int | None = None
    """For a batch that nothing else pins."""
    function: str | None = None
    """The one function, or TFLite signature, to take."""
    needs_static: bool = False
    example_names: Sequence[str] = ()
    """Of examples from an archive. They count if they are those of the model's inputs."""
    keeps_symbols: bool = False
    """Whether an exported program's dynamic sizes stay open, and are not its examples'."""

    def __post_init__(self) -> None:
        for name, size in {"the batch": self.batch, **self.sizes}.items():
            if size is not None and (not hasattr(size, "__index__") or size < 1):
                raise TensorMorphError(f"{name} must be a whole number, at least 1, not {size}")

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

    def shapes(self, declared: Mapping[str, DeclaredShape]) -> list[list[Size]]:
        """The inputs' shapes, with what is pinned filled in."""
        shapes = list(declared.values())
        names = list(dict.fromkeys(n for shape in shapes for n in shape if isinstance(n, str)))
        if unknown := [name for name in self.sizes if name not in names]:
            raise TensorMorphError(
                f"the model has no size {unknown[0]} (its open sizes: {', '.join(names) or 'none'})"
            )
        leading = {shape[0] for shape in shapes if shape and isinstance(shape[0], str)}
        pinned = dict.fromkeys(leading, self.default_batch)
        for shape, example in zip(shapes, self.examples(list(declared)), strict=False):
            found = zip(shape, getattr(example, "shape", ()), strict=False)
            pinned |= {name: int(size) for name, size in found if isinstance(name, str)}
        pinned |= dict.fromkeys(leading if self.batch else (), self.batch) | dict(self.sizes)
        if self.needs_static and (left := [name for name in names if pinned.get(name) is None]):
            flags = " ".join(f"--size {name}=N" for name in left)
            raise TensorMorphError(
                f"compiled code needs static shapes, and the model leaves {', '.join(left)} open: "
                f"give example inputs, or {flags} (in Python, sizes={{...}})"
            )
        pinned = {
            name: symbol(name) if pinned.get(name) is None else pinned[name] for name in names
        }
        return [[pinned[n] if isinstance(n, str) else n for n in shape] for shape in shapes]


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
        """The framework's own results. Raises the framework's error for inputs that it rejects."""

    def examples(self) -> list[Array] | None:
        """Inputs that the user or the file gave."""
        return None
