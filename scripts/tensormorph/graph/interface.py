"""How a model's own arguments map to the flat buffers of its compiled function."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from tensormorph.graph import Array, Function
from tensormorph.graph.sizes import Axis, VariableSize
from tensormorph.graph.types import numpy_type
from tensormorph.support.errors import TensorMorphError

ATTRIBUTE = "tensormorph.interface"
"""Holds an imported function's interface, as JSON."""

Path = list[str | int]
"""A parameter's name, then the keys or indices that lead into a nested argument."""


def path_text(path: Path) -> str:
    return ".".join(map(str, path))


def in_order(items: Sequence[Any], names: Sequence[str], wanted: Sequence[str]) -> list[Any]:
    """Named items in the wanted order, if those are their names. Else they stay as they are."""
    if not names or sorted(names) != sorted(set(wanted)):
        return list(items)
    return [items[names.index(name)] for name in wanted]


@dataclass(frozen=True)
class Port:
    path: Path
    dtype: str | None = None
    """The NumPy type, if MLIR has none: complex numbers travel as pairs, narrow types as bytes."""
    limit: int | None = None
    """For indices, the size of the smallest axis that they index."""

    @property
    def name(self) -> str:
        return path_text(self.path)

    def stored(self, array: Array) -> Array:
        if self.dtype is None or array.dtype.name != self.dtype:
            return array
        return (
            np.stack([array.real, array.imag], -1) if array.dtype.kind == "c" else array.view("u1")
        )

    def shown(self, array: Array) -> Array:
        if self.dtype is None:
            return array
        dtype = numpy_type(self.dtype)
        return array.view(dtype)[..., 0] if dtype.kind == "c" else array.view(dtype)


def _look_up(arguments: Mapping[str, Any], path: Path) -> Any:
    found: Any = arguments
    for key in path:
        is_field = isinstance(key, str) and not isinstance(found, Mapping)
        found = getattr(found, str(key)) if is_field else found[key]
    return found


@dataclass(frozen=True)
class Interface:
    inputs: list[Port] = field(default_factory=list)
    outputs: list[Port] = field(default_factory=list)
    parameters: list[str] = field(default_factory=list)
    """All of them, in order, tensors or not."""
    fixed: list[tuple[Path, str]] = field(default_factory=list)
    """The arguments that are no tensors, with the `repr` that was compiled in."""
    quantizes: bool = False
    """Whether computed floats are rounded to steps, which any change of rounding can tip."""
    sizes: list[VariableSize] = field(default_factory=list)
    axes: list[Axis] = field(default_factory=list)
    """Those that were variable on import."""

    @staticmethod
    def plain(inputs: int, outputs: int) -> "Interface":
        names = [f"input{index}" for index in range(inputs)]
        results = [Port([f"output{index}"]) for index in range(outputs)]
        return Interface([Port([name]) for name in names], results, names)

    @staticmethod
    def from_data(data: Mapping[str, Any]) -> "Interface":
        inputs, outputs = ([Port(**port) for port in data[key]] for key in ("inputs", "outputs"))
        fixed = [(path, text) for path, text in data["fixed"]]
        sizes = [VariableSize(**size) for size in data.get("sizes", ())]
        axes = [Axis(**axis) for axis in data.get("axes", ())]
        return Interface(inputs, outputs, data["parameters"], fixed, data["quantizes"], sizes, axes)

    @staticmethod
    def of(function: Function) -> "Interface":
        """The importer's, unless the function has none or has been edited since."""
        counts = len(function.inputs), len(function.outputs)
        return Interface.from_text(function.op.attribute(ATTRIBUTE), function.name, *counts)

    @staticmethod
    def from_text(text: str | None, function: str, inputs: int, outputs: int) -> "Interface":
        if text:
            try:
                found = Interface.from_data(json.loads(text))
            except (KeyError, TypeError, ValueError) as error:
                raise TensorMorphError(f"{function} has a damaged {ATTRIBUTE}") from error
            if (len(found.inputs), len(found.outputs)) == (inputs, outputs):
                return found
        return Interface.plain(inputs, outputs)

    def to_data(self) -> dict[str, Any]:
        return asdict(self)

    def _is_flat(self, positional: Sequence[Any]) -> bool:
        nested = {port.path[0] for port in self.inputs if len(port.path) > 1}
        holds_several = any(
            name in nested and not hasattr(given, "shape")
            for name, given in zip(self.parameters, positional, strict=False)
        )
        is_whole_call = bool(self.fixed or nested) and len(positional) != len(self.inputs)
        return not holds_several and not is_whole_call

    def flatten(self, positional: Sequence[Any], named: Mapping[str, Any]) -> list[Any]:
        """The tensors of a call, which gives either just those or the model's own arguments."""
        if not named and self._is_flat(positional):
            return list(positional)
        known = f"the model takes {', '.join(self.parameters)}"
        if len(positional) > len(self.parameters):
            raise TensorMorphError(f"got {len(positional)} arguments, but {known}")
        arguments = dict(zip(self.parameters, positional, strict=False))
        for name in named:
            if name in arguments:
                raise TensorMorphError(f"{name} is given twice")
            if name not in self.parameters:
                raise TensorMorphError(f"there is no input {name}: {known}")
        arguments |= named
        tensors = []
        for path, text in [*((port.path, None) for port in self.inputs), *self.fixed]:
            try:
                given = _look_up(arguments, path)
            except (AttributeError, LookupError, TypeError) as error:
                if text is None:
                    raise TensorMorphError(f"{path_text(path)} is missing: {known}") from error
                continue
            if text is None:
                tensors.append(given)
            elif repr(given) != text:
                raise TensorMorphError(
                    f"{path_text(path)} was compiled in as {text}: compile again for {given!r}"
                )
        return tensors
