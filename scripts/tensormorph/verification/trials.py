"""Inputs that an imported model should accept: ordinary ones, and ones with edge values."""

import math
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


def generate(
    function: Function, examples: Sequence[Array] | None, seed: int, *, infinite: bool = True
) -> dict[str, list[Array]]:
    """Sets of inputs, by what they are."""
    ports, types, random = (
        Interface.of(function).inputs,
        function.inputs,
        np.random.default_rng(seed),
    )
    examples = examples and list(map(Port.stored, ports, examples))
    if examples and [(x.shape, x.dtype) for x in examples] != [(t.shape, t.dtype) for t in types]:
        examples = None
    op_names = {op.name for op in function.walk()}
    ordinary, edge = inputs.seeded(types, seed, inputs.integer_limit(function.op.module)), []
    for index, (tensor, port) in enumerate(zip(types, ports, strict=True)):
        is_count = tensor.dtype.kind in "iu" and tensor.dtype.itemsize > 2
        if port.limit and not tensor.is_float and tensor.dtype != bool:
            ordinary[index] = _indices(random, tensor, port.limit)
        elif examples and (is_count or _is_mask(port) or port.dtype):
            ordinary[index] = examples[index]  # Lengths and offsets have rules that no type shows.
        elif _is_mask(port):
            ordinary[index] = _padding_mask(tensor, shortest=False)
        elif is_count:
            ordinary[index] = np.maximum(ordinary[index], 1)
        if _is_mask(port):
            edge.append(
                ordinary[index] if tensor.is_float else _padding_mask(tensor, shortest=True)
            )
        else:
            edge.append(
                _with_values(
                    random, np.asarray(ordinary[index]), _edges(tensor, port, op_names, infinite)
                )
            )
    given = {"its example inputs": list(examples)} if examples else {}
    return given | {"random inputs": ordinary, "edge values": edge}
