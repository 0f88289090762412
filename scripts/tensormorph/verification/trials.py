"""Inputs that an imported model should accept: ordinary ones, and ones with edge values."""

import math
import re
from collections.abc import Sequence

import numpy as np

from tensormorph.graph import Array, Function, Type
from tensormorph.graph.interface import Interface, Port
from tensormorph.verification import inputs

_FLOAT_EDGES = (0, 41, 1e-9, 1, -1, 0.5, -2.5, -3e-8, 1.5, -0.5, -41, 1e-30)

# Frameworks disagree with each other on infinities in sums, products and approximated functions.
_EXACT_OPS = """abs add clamp concat const const_shape equal greater greater_equal logical_and
    logical_not logical_or maximum minimum negate pad reshape return reverse select slice sub tile
    transpose"""
# An integer that reaches one of these may be a place or a count.
_COUNTING_OPS = {"tosa.gather", "tosa.scatter", "scf.for", "scf.while"}


def _is_mask(port: Port) -> bool:
    return "mask" in port.name.lower() and port.limit is None


def _is_count(tensor: Type) -> bool:
    return tensor.dtype.kind in "iu" and tensor.dtype.itemsize > 2


def _padding_mask(tensor: Type, shortest: bool) -> Array:
    """Ones, then zeros, along the last axis."""
    length = tensor.shape[-1] if tensor.shape else 1
    kept = np.arange(length) < (1 if shortest else math.ceil(0.75 * length))
    return np.resize(kept, tensor.shape).astype(tensor.dtype)


def _indices(random: np.random.Generator, tensor: Type, limit: int) -> Array:
    """All different if they can be, since the result of writing twice to one place is open."""
    limit = min(limit, int(np.iinfo(tensor.dtype).max))
    return np.asarray(random.choice(limit, tensor.shape, replace=tensor.size > limit), tensor.dtype)


def _with_values(random: np.random.Generator, array: Array, values: Sequence[float]) -> Array:
    """Each value at one place, for the order of equal elements is open too."""
    changed = array.copy()
    places = random.choice(array.size, min(array.size, len(values)), replace=False)
    for place, value in zip(places, values, strict=False):
        if not (changed == value).any():
            changed.flat[place] = value
    return changed


def _edges(tensor: Type, port: Port, op_names: set[str], infinite: bool) -> Sequence[float]:
    if tensor.is_float:
        is_exact = {name.partition(".")[2] for name in op_names} <= set(_EXACT_OPS.split())
        return (math.inf, -math.inf) * (infinite and is_exact) + _FLOAT_EDGES
    if tensor.dtype == bool or port.dtype:
        return ()
    bounds = np.iinfo(tensor.dtype)
    if port.limit:
        return min(port.limit - 1, bounds.max), 0
    if tensor.dtype.itemsize <= 2:
        return bounds.min, bounds.max
    if op_names & _COUNTING_OPS:
        return ()
    return [
        n
        for n in (bounds.max, bounds.min + 1, (1 << 40) + 1, (1 << 24) + 1, -7)
        if bounds.min <= n <= bounds.max
    ]


def _resized(example: Array, shape: Sequence[int]) -> Array:
    """Repeated or cut along each axis."""
    if example.size == 0:
        return np.zeros(shape, example.dtype)
    places = np.ix_(*(np.arange(new) % old for new, old in zip(shape, example.shape, strict=True)))
    return np.asarray(example[places])


def fitting(function: Function, examples: Sequence[Array] | None) -> list[Array] | None:
    """The examples as the compiled function takes them, if it does."""
    interface, types = Interface.of(function), function.inputs
    stored = list(map(Port.stored, interface.inputs, examples or ()))
    if len(stored) != len(types) or not all(
        tensor.admits(x.shape) and tensor.dtype == x.dtype
        for tensor, x in zip(types, stored, strict=True)
    ):
        return None
    sizes = {size.name: size for size in interface.sizes}
    for axis in interface.axes:
        value = axis.solved(stored[axis.input].shape[axis.index])
        if sizes[axis.size].clipped(value) != value:
            return None
    return stored


class Generator:
    def __init__(
        self, function: Function, examples: Sequence[Array] | None, seed: int, *, infinite: bool
    ) -> None:
        self._ports, self._examples = Interface.of(function).inputs, examples
        self._seed, self._infinite = seed, infinite
        self._op_names = {op.name for op in function.walk()}
        self._limit = inputs.integer_limit(function.op.module)

    def _is_position(self, index: int, tensor: Type) -> bool:
        """Whether the input says where a call's tokens lie in the state."""
        is_named = re.search(r"position|(^|_)pos$", self._ports[index].name.lower())
        return bool(is_named) and _is_count(tensor) and "tosa.variable_write" in self._op_names

    def sets(
        self, types: Sequence[Type], earlier: Sequence[Sequence[Array]]
    ) -> dict[str, list[Array]]:
        """Sets of inputs, by what they are, for the call after the `earlier` ones."""
        seed = self._seed + len(earlier)
        random, ordinary, edge = (
            np.random.default_rng(seed),
            inputs.seeded(types, seed, self._limit),
            [],
        )
        for index, (tensor, port) in enumerate(zip(types, self._ports, strict=True)):
            if self._is_position(index, tensor):
                start = int(earlier[-1][index].max(initial=-1)) + 1 if earlier else 0
                places = start + np.arange(tensor.shape[-1] if tensor.shape else 1)
                ordinary[index] = np.resize(places, tensor.shape).astype(tensor.dtype)
            elif port.limit and not tensor.is_float and tensor.dtype != bool:
                ordinary[index] = _indices(random, tensor, port.limit)
            elif self._examples and (_is_count(tensor) or _is_mask(port) or port.dtype):
                # Lengths and offsets have rules that no type shows.
                ordinary[index] = _resized(self._examples[index], tensor.shape)
            elif _is_mask(port):
                ordinary[index] = _padding_mask(tensor, shortest=False)
            elif _is_count(tensor):
                ordinary[index] = np.maximum(ordinary[index], 1)
            array = ordinary[index] = np.asarray(ordinary[index])
            if _is_mask(port):
                edge.append(array if tensor.is_float else _padding_mask(tensor, shortest=True))
            else:
                values = _edges(tensor, port, self._op_names, self._infinite)
                edge.append(_with_values(random, array, values))
        return {"random inputs": ordinary, "edge values": edge}
