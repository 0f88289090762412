"""Constants, shapes, and ops that rearrange or index."""

import math
from typing import Any

import numpy as np

from tensormorph.importing.onnx.ops.shapes import exact_values
from tensormorph.importing.onnx.table import Node, add_rows, dtype_of, spells
from tensormorph.importing.refusals import UnsupportedError, check_computed
from tensormorph.importing.spellings import (
    arithmetic,
    conditions,
    indexing,
    movement,
    rounded_sizes,
    sizes,
)
from tensormorph.importing.spellings.conditions import greatest_of, least_of
from tensormorph.importing.spellings.movement import channels_first, channels_last
from tensormorph.importing.spellings.sizes import normalized, static
from tensormorph.importing.spellings.tensor import F32, I64, Tensor, constant, full, select

_COMBINERS = {"add": "sum", "mul": "product", "max": "max", "min": "min", "none": None}


def _combiner(node: Node) -> str | None:
    if (name := node["reduction"] or "none") not in _COMBINERS:
        raise UnsupportedError(f"its reduction {name} is not supported")
    return _COMBINERS[name]


def _constant(node: Node) -> Tensor:
    [(name, value)] = node.attributes.items()
    if "string" in name:
        raise UnsupportedError("only tensors of numbers are supported")
    return constant(value, F32 if "float" in name else I64 if "int" in name else None)


def _of_shape(node: Node, _: Tensor) -> Tensor:
    value = np.zeros(1, F32) if node["value"] is None else node["value"]
    return full(node.numbers(0, "shape"), value.reshape(()), value.dtype)


def _range(node: Node, first: Tensor, *_: Tensor) -> Tensor:
    if exact := exact_values(node.inputs):
        start, limit, step = exact
        if not conditions.is_at_most(1, abs(step).as_numer_denom()[0]):
            raise UnsupportedError("its delta must not be 0")
        count = rounded_sizes.rounded((limit - start) / step, upwards=True)
        places = movement.iota(count, first.dtype)
        places = places if step == 1 else places * node.inputs[2].reshape()
        return places if start == 0 else places + first.reshape()
    [start], [limit], [step] = (
        node.numbers(i, name) for i, name in enumerate(("start", "limit", "delta"))
    )
    count = max(
        math.ceil((limit - start) / step) if first.is_float else -((start - limit) // step), 0
    )
    return constant(start + np.arange(check_computed(count)) * step, first.dtype)


def _shape(node: Node, x: Tensor) -> Tensor:
    for size in x.shape:
        conditions.assume(0, size)
    return constant(x.shape[node["start"] : node["end"]], I64)


def _reshape(node: Node, x: Tensor, _: Tensor) -> Tensor:
    wanted = enumerate(node.numbers(1, "shape"))
    return x.reshape(*(x.shape[i] if n == 0 and not node["allowzero"] else n for i, n in wanted))


def _flatten(node: Node, x: Tensor) -> Tensor:
    return x.reshape(sizes.product(x.shape[: node["axis"]]), sizes.product(x.shape[node["axis"] :]))


def _squeeze(node: Node, x: Tensor, *_: Tensor) -> Tensor:
    axes = node.numbers(1, "axes")
    for size in x.shape if axes is None else ():
        if not sizes.is_static(size):
            conditions.require_different(size, 1, f"the rank of a result changes if {size} is 1")
    return movement.squeeze(
        x, *([i for i, n in enumerate(x.shape) if n == 1] if axes is None else axes)
    )


def _slice(node: Node, x: Tensor, *_: Tensor) -> Tensor:
    starts, ends = node.numbers(1, "starts"), node.numbers(2, "ends")
    axes, steps = (
        node.numbers(3, "axes") or range(len(starts)),
        node.numbers(4, "steps") or [1] * len(starts),
    )
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        # Going down from before the axis, Python would take nothing.
        first = greatest_of(start, -x.shape[axis]) if step < 0 else start
        x = movement.sliced(x, axis, first, end, step)
    return x


def _split(node: Node, x: Tensor, *_: Tensor) -> tuple[Tensor, ...]:
    size = x.shape[node["axis"]]
    each = sizes.quotient(size + node.outputs - 1, node.outputs)
    even = [each] * (node.outputs - 1) + [size - each * (node.outputs - 1)]
    return tuple(movement.split(x, node["axis"], node.numbers(1, "split") or even))


def _pad(
    node: Node, x: Tensor, _: Tensor, value: Tensor | None = None, __: Tensor | None = None
) -> Tensor:
    given, amounts = node.numbers(1, "pads"), [(0, 0)] * x.rank
    for i, axis in enumerate(node.numbers(3, "axes") or range(x.rank)):
        amounts[axis] = given[i], given[i + len(given) // 2]
    if node["mode"] == "constant":
        return movement.pad(x, amounts, value if value and value.size else 0)
    cropped = movement.pad(x, [[least_of(n, 0) for n in pair] for pair in amounts])
    return indexing.pad_from_data(
        cropped, [[greatest_of(n, 0) for n in pair] for pair in amounts], node["mode"]
    )


def _blocks(node: Node, x: Tensor) -> Tensor:
    rearrange = movement.depth_to_space if node.kind == "DepthToSpace" else movement.space_to_depth
    return channels_first(
        rearrange(channels_last(x), node["blocksize"], channels_outermost=node["mode"] == "CRD")
    )


def _gather_nd(node: Node, x: Tensor, indices: Tensor) -> Tensor:
    coordinates = indexing.coordinates_of(indices)
    batches = [movement.positions(coordinates[0], axis) for axis in range(node["batch_dims"] or 0)]
    return indexing.gather(x, [*batches, *coordinates])


def _tensor_scatter(node: Node, cache: Tensor, new: Tensor, starts: Tensor | None = None) -> Tensor:
    axis = normalized(node["axis"], cache.rank)
    places = movement.positions(new, axis) + (
        0 if starts is None else movement.along(starts, 0, new.rank)
    )
    places = (
        arithmetic.remainder(places, cache.shape[axis]) if node["mode"] == "circular" else places
    )
    outer = [movement.positions(new, each) for each in range(axis)]
    indices = [index.reshape(*index.shape[: axis + 1]) for index in (*outer, places)]
    return indexing.scatter(cache, indices, new, from_end=False)


def _one_hot(node: Node, indices: Tensor, _: Tensor, values: Tensor) -> Tensor:
    depth, indices = sizes.simplified(node.numbers(1, "depth")[0]), indices.to(I64)
    off, on = indexing.coordinates_of(values)
    return indexing.one_hot(
        select(indices < 0, indices + depth, indices), depth, node["axis"], on, off
    )


def _eye(node: Node, x: Tensor) -> Tensor:
    dtype = dtype_of(node["dtype"]) if node["dtype"] else x.dtype
    if not sizes.is_static(*x.shape):
        return (movement.positions(x, 1) - movement.positions(x, 0)).equals(node["k"]).to(dtype)
    check_computed(static(x.size))
    return constant(np.eye(static(x.shape[0]), static(x.shape[1]), node["k"]), dtype)


add_rows(
    {
        "Constant": _constant,
        "ConstantOfShape": _of_shape,
        "Range": _range,
        "EyeLike": _eye,
        "Shape": _shape,
        "Size": lambda _, x: constant(x.size, I64),
        "Identity": lambda _, x: x,
        "Reshape": _reshape,
        "Flatten": _flatten,
        "Squeeze": _squeeze,
        "Unsqueeze": lambda n, x, *_: movement.unsqueeze(x, *n.numbers(1, "axes")),
        "Transpose": lambda n, x: movement.transpose(x, n["perm"] or range(x.rank)[::-1]),
        "Expand": lambda n, x, _: x.broadcast(n.numbers(1, "shape")),
        "Tile": lambda n, x, _: movement.tile(x, n.numbers(1, "repeats")),
        "Concat": lambda n, *parts: movement.concat(parts, n["axis"]),
        "Slice": _slice,
        "Split": _split,
        "Pad": _pad,
        "DepthToSpace SpaceToDepth": _blocks,
        "Trilu": lambda n, x, k=None: indexing.triangle(
            x, k.reshape() if k else 0, upper=n["upper"]
        ),
        "ReverseSequence": lambda n, x, ends: indexing.reverse_prefixes(
            x, ends, n["batch_axis"], n["time_axis"]
        ),
        "Gather": lambda n, x, indices: indexing.take(x, n["axis"], indices),
        "GatherElements": lambda n, x, indices: indexing.take_along(x, n["axis"], indices),
        "GatherND": _gather_nd,
        "ScatterElements Scatter": lambda n, x, indices, new: indexing.scatter_along(
            x, n["axis"], indices, new, _combiner(n)
        ),
        "ScatterND": lambda n, x, indices, new: indexing.scatter(
            x, indexing.coordinates_of(indices), new, _combiner(n)
        ),
        "TensorScatter": _tensor_scatter,
        "OneHot": _one_hot,
    },
    widens=False,
)


@spells("SplitToSequence", widens=False)
def _split_to_sequence(node: Node, x: Tensor, split: Tensor | None = None) -> list[Tensor]:
    axis, lengths = node["axis"], node.numbers(1, "split") or [1]
    if split is None or split.rank == 0:
        size = static(x.shape[axis])
        lengths = [min(lengths[0], size - start) for start in range(0, size, lengths[0])]
    parts = movement.split(x, axis, lengths)
    return parts if split or node["keepdims"] else [movement.squeeze(part, axis) for part in parts]


def _inserted(node: Node, parts: list[Tensor], new: Tensor, *_: Any) -> list[Tensor]:
    [position] = node.numbers(2, "position") or [len(parts)]
    return [*parts[:position], new, *parts[position:]]


# A sequence is a Python list, so its length and every position in it must be known.
add_rows(
    {
        "SequenceEmpty SequenceConstruct": lambda _, *parts: list(parts),
        "SequenceAt": lambda n, parts, _: parts[n.numbers(1, "position")[0]],
        "SequenceInsert": _inserted,
        "SequenceLength": lambda _, parts: constant(len(parts), I64),
        "ConcatFromSequence": lambda n, parts: (
            movement.stack if n["new_axis"] else movement.concat
        )(parts, n["axis"]),
        "Optional OptionalGetElement": lambda _, x=None: x,
        "OptionalHasElement": lambda _, x=None: constant(x is not None),
    },
    widens=False,
)
