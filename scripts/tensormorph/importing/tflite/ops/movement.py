"""Shapes, operators that rearrange or index, and control flow."""

from typing import Any

import numpy as np

from tensormorph.importing.refusals import check_computed
from tensormorph.importing.spellings import (
    arithmetic,
    control,
    indexing,
    movement,
    quantization,
    reductions,
    sizes,
)
from tensormorph.importing.spellings.tensor import F32, Tensor, constant, full, select
from tensormorph.importing.tflite.flatbuffer import integers
from tensormorph.importing.tflite.table import Node, Takes, add_rows, spells


def _zero(node: Node) -> int:
    steps = node.quantization(-1)
    return steps.zero if steps else 0


def _pairs(node: Node, index: int) -> list[list[int]]:
    amounts = node.numbers(index, "padding")
    return [amounts[i : i + 2] for i in range(0, len(amounts), 2)]


def _reshape(node: Node, x: Tensor, shape: Tensor | None = None) -> Tensor:
    is_given = shape is not None and shape.rank == 1
    wanted = node.numbers(1, "shape") if is_given else integers(node["newShape"])
    return x.reshape(*(() if wanted == [0] and x.size == 1 else wanted))


def _squeeze(node: Node, x: Tensor) -> Tensor:
    return movement.squeeze(
        x, *(integers(node["squeezeDims"]) or [i for i, n in enumerate(x.shape) if n == 1])
    )


def _slice(node: Node, x: Tensor, *_: Tensor) -> Tensor:
    for axis, (start, length) in enumerate(
        zip(node.numbers(1, "start"), node.numbers(2, "size"), strict=True)
    ):
        x = movement.narrow(x, axis, start, x.shape[axis] - start if length == -1 else length)
    return x


def _strided_slice(node: Node, x: Tensor, *_: Tensor) -> Tensor:
    entries = list(zip(*(node.numbers(i, "bounds") for i in (1, 2, 3)), strict=True))
    axis = 0
    for index, (start, end, step) in enumerate(entries):
        has = {
            name: node[f"{name}Mask"] >> index & 1
            for name in ("begin", "end", "ellipsis", "newAxis", "shrinkAxis")
        }
        if has["ellipsis"]:
            axis = x.rank - sum(
                not node["newAxisMask"] >> later & 1 for later in range(index + 1, len(entries))
            )
        elif has["newAxis"]:
            x, axis = movement.unsqueeze(x, axis), axis + 1
        elif has["shrinkAxis"]:
            x = movement.element(x, axis, 0 if has["begin"] else start)
        else:
            last = None if has["end"] else start + end if node["offset"] else end
            x, axis = (
                movement.sliced(x, axis, None if has["begin"] else start, last, step),
                axis + 1,
            )
    return x


def _split(node: Node, x: Tensor, *_: Tensor) -> list[Tensor]:
    [axis], lengths = node.numbers(2, "axis"), node.numbers(1, "sizes")
    rest = x.shape[axis] - sum(lengths) - 1
    return movement.split(x, axis, [rest if length == -1 else length for length in lengths])


def _on_the_results_scale(node: Node, index: int) -> Tensor:
    """Only uint8 inputs of a concatenation may have scales of their own."""
    x, own, wanted = node.inputs[index], node.quantization(index), node.quantization(-1)
    if (
        x.dtype != np.uint8
        or not own
        or not wanted
        or (own.scale, own.zero) == (wanted.scale, wanted.zero)
    ):
        return x
    ratio = F32.type(own.scale) * (1 / F32.type(wanted.scale))

    def rescaled(values: Any) -> Any:
        exact = (values.astype(F32) * ratio - own.zero * ratio).astype(float)
        return np.clip(np.trunc(exact + np.copysign(0.5, exact)) + wanted.zero, 0, 255)

    return quantization.look_up(x, rescaled, x.dtype)


def _space_to_batch(node: Node, x: Tensor, *_: Tensor) -> Tensor:
    blocks = node.numbers(1, "blocks")
    x, count = movement.pad(x, [(0, 0), *_pairs(node, 2), (0, 0)], _zero(node)), len(blocks)
    outer = [sizes.quotient(size, block) for size, block in zip(x.shape[1:], blocks, strict=False)]
    x = x.reshape(
        x.shape[0], *(n for pair in zip(outer, blocks, strict=True) for n in pair), x.shape[-1]
    )
    x = movement.transpose(x, [*range(2, 2 * count + 1, 2), 0, *range(1, 2 * count, 2), -1])
    return x.reshape(-1, *outer, x.shape[-1])


def _batch_to_space(node: Node, x: Tensor, *_: Tensor) -> Tensor:
    blocks = node.numbers(1, "blocks")
    spatial, count = (
        [size * block for size, block in zip(x.shape[1:], blocks, strict=False)],
        len(blocks),
    )
    order = [count, *(n for axis in range(count) for n in (count + 1 + axis, axis)), -1]
    x = movement.transpose(x.reshape(*blocks, -1, *x.shape[1:]), order).reshape(
        -1, *spatial, x.shape[-1]
    )
    return movement.pad(x, [(0, 0), *((-a, -b) for a, b in _pairs(node, 2)), (0, 0)])


def _gather(node: Node, x: Tensor, indices: Tensor) -> Tensor:
    batch = (
        (node["batchDims"] or 0) % max(indices.rank, 1)
        if (node["batchDims"] or 0) < 0
        else node["batchDims"] or 0
    )
    return indexing.take(x, node["axis"] or 0, indices, from_end=False, batch=batch)


@spells("EMBEDDING_LOOKUP", Takes.BOTH)
def _embedding(node: Node, indices: Tensor, table: Tensor) -> Tensor:
    rows = indexing.take(table, 0, indices, from_end=False)
    if node.dtype == table.dtype:
        return rows
    scales = constant(node.steps(1).scales, F32)
    scales = indexing.take(scales, 0, indices, from_end=False) if scales.size > 1 else scales
    return rows.view("i1").to(F32) * movement.along(scales, 0, rows.rank)


def _update_slice(_: Node, x: Tensor, new: Tensor, starts: Tensor) -> Tensor:
    """A start that would not fit is moved until it does."""
    room = zip(indexing.coordinates_of(starts.to("i8")), x.shape, new.shape, strict=True)
    places = [
        arithmetic.clamp(start, 0, a - b) + movement.positions(new, axis)
        for axis, (start, a, b) in enumerate(room)
    ]
    return indexing.scatter(x, places, new, from_end=False)


def _segments(node: Node, x: Tensor, segments: Tensor, _: Tensor) -> Tensor:
    """Negative segments are dropped. An empty one holds the finite extreme."""
    [count], kind = (
        node.numbers(2, "count"),
        node.name.rpartition("_")[2].lower().replace("prod", "product"),
    )
    start = reductions.neutral(kind, x.dtype)
    start = np.nan_to_num(F32.type(start)) if x.is_float else start
    table = full((count + 1, *x.shape[segments.rank :]), start, x.dtype)
    y = indexing.scatter(table, [select(segments < 0, 0, segments + 1)], x, kind, from_end=False)
    return movement.narrow(y, 0, 1, count)


def _with_diagonal(x: Tensor, diagonal: Tensor) -> Tensor:
    diagonal = movement.pad_axis(diagonal, -1, 0, x.shape[-2] - diagonal.shape[-1])
    return select(
        movement.positions(x, -1).equals(movement.positions(x, -2)),
        movement.unsqueeze(diagonal, -1),
        x,
    )


def _range(node: Node, *_: Tensor) -> Tensor:
    start, limit, step = (node.numbers(i, "bounds")[0] for i in range(3))
    check_computed((limit - start) // step)
    return constant(np.arange(start, limit, step), node.dtype)


add_rows(
    Takes.BOTH,
    {
        "SHAPE": lambda n, x: constant(x.shape, n.dtype),
        "RANK": lambda n, x: constant(x.rank, n.dtype),
        "BROADCAST_ARGS": lambda n, *_: constant(
            sizes.broadcast_shapes(n.numbers(0, "shapes"), n.numbers(1, "shapes")), n.dtype
        ),
        "RANGE": _range,
        "FILL": lambda n, _, value: value.reshape().broadcast(n.numbers(0, "shape")),
        "ZEROS_LIKE": lambda _, x: full(x.shape, 0, x.dtype),
        "DENSIFY": lambda _, x: x,
        "RESHAPE": _reshape,
        "SQUEEZE": _squeeze,
        "EXPAND_DIMS": lambda n, x, _: movement.unsqueeze(x, *n.numbers(1, "axis")),
        "TRANSPOSE": lambda n, x, _: movement.transpose(x, n.numbers(1, "order")),
        "BROADCAST_TO": lambda n, x, _: x.broadcast(n.numbers(1, "shape")),
        "TILE": lambda n, x, _: movement.tile(x, n.numbers(1, "multiples")),
        "REVERSE_V2": lambda n, x, _: movement.reverse(x, *n.numbers(1, "axes")),
        "REVERSE_SEQUENCE": lambda n, x, ends: indexing.reverse_prefixes(
            x, ends, n["batchDim"], n["seqDim"]
        ),
        "CONCATENATION": lambda n, *parts: movement.concat(
            [_on_the_results_scale(n, i) for i in range(len(parts))], n["axis"]
        ),
        "PACK": lambda n, *parts: movement.stack(parts, n["axis"]),
        "UNPACK": lambda n, x: [movement.element(x, n["axis"], i) for i in range(n.outputs)],
        "SPLIT": lambda n, _, x: movement.chunks(x, n.numbers(0, "axis")[0], n.outputs),
        "SPLIT_V": _split,
        "SLICE": _slice,
        "STRIDED_SLICE": _strided_slice,
        "PAD PADV2": lambda n, x, _, value=None: movement.pad(x, _pairs(n, 1), value or _zero(n)),
        "MIRROR_PAD": lambda n, x, _: indexing.pad_from_data(
            x, _pairs(n, 1), ("reflect", "symmetric")[n["mode"]]
        ),
        "DEPTH_TO_SPACE": lambda n, x: movement.depth_to_space(x, n["blockSize"]),
        "SPACE_TO_DEPTH": lambda n, x: movement.space_to_depth(x, n["blockSize"]),
        "SPACE_TO_BATCH_ND": _space_to_batch,
        "BATCH_TO_SPACE_ND": _batch_to_space,
        "GATHER": _gather,
        "GATHER_ND": lambda _, x, indices: indexing.gather(
            x, indexing.coordinates_of(indices), from_end=False
        ),
        "SCATTER_ND": lambda n, indices, new, _: indexing.scatter(
            full(n.numbers(2, "shape"), 0, new.dtype),
            indexing.coordinates_of(indices),
            new,
            "sum",
            from_end=False,
        ),
        "SPARSE_TO_DENSE": lambda n, indices, _, new, rest: indexing.scatter(
            rest.reshape().broadcast(n.numbers(1, "shape")),
            indexing.coordinates_of(indices) if indices.rank == 2 else [indices],
            new,
            from_end=False,
        ),
        "DYNAMIC_UPDATE_SLICE": _update_slice,
        "UNSORTED_SEGMENT_SUM UNSORTED_SEGMENT_PROD": _segments,
        "UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN": _segments,
        "ONE_HOT": lambda n, indices, _, on, off: indexing.one_hot(
            indices, n.numbers(1, "depth")[0], n["axis"], on, off
        ),
        "MATRIX_DIAG": lambda _, x: _with_diagonal(full((*x.shape, x.shape[-1]), 0, x.dtype), x),
        "MATRIX_SET_DIAG": lambda _, x, diagonal: _with_diagonal(x, diagonal),
        "STABLEHLO_COMPOSITE": lambda n, *inputs: n.call(n["decompositionSubgraphIndex"], inputs),
        "IF": lambda n, condition, *inputs: control.branch(
            condition,
            lambda: n.call(n["thenSubgraphIndex"], inputs),
            lambda: n.call(n["elseSubgraphIndex"], inputs),
        ),
        "WHILE": lambda n, *state: control.repeat_while(
            lambda now: n.call(n["condSubgraphIndex"], now)[0],
            lambda now: n.call(n["bodySubgraphIndex"], now),
            state,
        ),
    },
)
