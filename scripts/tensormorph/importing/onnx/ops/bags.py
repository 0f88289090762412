"""PyTorch's TorchScript exporter writes EmbeddingBag as a Loop over slices of the indices.

Where the bags are equally long, as those of a 2-D input are, that is one gather and one reduction.
"""

import weakref
from collections import ChainMap
from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx

from tensormorph.importing.onnx.table import Node
from tensormorph.importing.spellings import conditions, indexing, movement, reductions, sizes
from tensormorph.importing.spellings.sizes import Size
from tensormorph.importing.spellings.tensor import Tensor

_PROGRESSIONS: weakref.WeakKeyDictionary[Tensor, tuple[Size, Size]] = weakref.WeakKeyDictionary()
_KINDS = {"ReduceSum": "sum", "ReduceMean": "sum", "ReduceMax": "max"}


def _progression(x: Any) -> tuple[Size, Size] | None:
    """The first element and the step of a vector that rises evenly. One element has no step."""
    if not isinstance(x, Tensor) or x.rank != 1 or x.dtype.kind != "i" or x.size == 0:
        return None
    if x.value is None:
        return _PROGRESSIONS.get(x)
    steps = set(map(sizes.simplified, np.diff(x.value))) or {None}
    return (sizes.simplified(x.value[0]), steps.pop()) if len(steps) == 1 else None


def _goes_on_evenly(node: Node, first: Size, step: Size) -> bool:
    """Whether the node appends the next element to such a vector, or drops the first."""
    if node.kind == "Slice":
        return node.numbers(1, "starts") == [1] and node.numbers(4, "steps") in (None, [1])
    following = sizes.simplified(first + step * node.inputs[0].size)
    return len(node.inputs) == 2 and _progression(node.inputs[1]) == (following, None)


def note_offsets(node: Node, result: Any) -> None:
    """Follows a range that is too long to be evaluated, or symbolic, to the bounds of the bags."""
    if node.kind not in ("Range", "Concat", "Slice") or result.value is not None:
        return
    found = _progression(node.inputs[0])
    if node.kind == "Range" and result.dtype.kind == "i":
        _PROGRESSIONS[result] = node.numbers(0, "start")[0], node.numbers(2, "delta")[0]
    elif found and found[1] and _goes_on_evenly(node, *found):
        _PROGRESSIONS[result] = (
            sizes.simplified(found[0] + found[1] * int(node.kind == "Slice")),
            found[1],
        )


def _trees(graph: onnx.GraphProto, outer: Mapping[str, Any]) -> list[Any]:
    """A body's results as nested tuples of an op and its operands. Tensors from outside stay."""
    trees = ChainMap[str, Any](
        {graph.input[0].name: "counter", graph.input[1].name: True}, dict(outer)
    )
    for node in graph.node:
        given = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
        operands = [*map(trees.get, node.input), *([given["axes"]] if "axes" in given else [])]
        if node.op_type == "Constant" and "value" in given:
            tree = onnx.numpy_helper.to_array(given["value"]).tolist()
        elif (
            node.domain
            or given.get("axis")
            or (node.op_type in _KINDS and given.get("keepdims", 1))
        ):
            tree = None
        else:
            tree = (node.op_type, *operands)
        trees.update(dict.fromkeys(node.output, tree))
    return [trees.get(each.name) for each in graph.output]


def _is(x: Any, wanted: Any) -> bool:
    known = x.value.tolist() if isinstance(x, Tensor) and x.value is not None else x
    return bool(known == wanted)


def _bag_of(tree: Any, count: Size) -> Tensor | None:
    """[bags, length] of a vector from which step i takes the i-th of equal parts."""
    match tree:
        case (
            "Slice",
            Tensor(rank=1) as vector,
            ("Unsqueeze", ("Gather", Tensor() as starts, "counter"), [0]),
            ("Unsqueeze", ("Gather", Tensor() as ends, "counter"), [0]),
            axes,
        ) if _is(axes, [0]):
            length = sizes.quotient(vector.size, count)
            bounds = _progression(starts), _progression(ends)
            if bounds in (((0, length), (length, length)), ((0, length), (length, None))) and (
                conditions.is_at_most(1, length) and sizes.product([count, length]) == vector.size
            ):
                return vector.reshape(count, length)
    return None


def _rows_of(tree: Any, count: Size) -> Tensor | None:
    match tree:
        case ("Gather", Tensor(rank=2) as table, part) if indices := _bag_of(part, count):
            return indexing.take(table, 0, indices)
        case ("Mul", left, ("Unsqueeze", part, [1])) if weights := _bag_of(part, count):
            rows = _rows_of(left, count)
            return rows and rows * movement.unsqueeze(weights, 2)
    return None


def even_bags(graph: onnx.GraphProto, outer: Mapping[str, Any], count: Size) -> Tensor | None:
    """The result of `count` steps of a loop that carries nothing, if it is one over even bags."""
    match _trees(graph, outer):
        case [("Cast", goes_on), (name, part, axes)] if name in _KINDS and _is(goes_on, True):
            rows = _rows_of(part, count) if _is(axes, [0]) else None
            if rows and rows.is_float and rows.dtype.itemsize >= 4:
                y = reductions.reduce(_KINDS[name], rows, [1], keep=False)
                return y / rows.shape[1] if name == "ReduceMean" else y
    return None
