"""What Dynamo's fake values tell of a node."""

import operator
from typing import Any

import torch
from torch.fx import GraphModule, Node
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils._pytree import tree_leaves

SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)
SCALARS = (int, float, *SYMBOLIC)

_UPDATES = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor", "matmul")
_IN_PLACE = {operator.setitem, *(getattr(operator, f"i{name}") for name in _UPDATES)}


def value_of(node: Node) -> Any:
    return node.meta.get("example_value")


def name_of(node: Node) -> str:
    return str(getattr(node.target, "__name__", node.target))


def tensors_of(node: Node) -> list[torch.Tensor]:
    return [each for each in tree_leaves(value_of(node)) if torch.is_tensor(each)]


def is_plain(tensor: torch.Tensor) -> bool:
    is_dense = tensor.layout == torch.strided and not tensor.is_nested and not tensor.is_quantized
    return is_dense and tensor.is_cpu and not hasattr(tensor, "__tensor_flatten__")


def storages_of(node: Node) -> set[StorageWeakRef]:
    return {StorageWeakRef(each.untyped_storage()) for each in tensors_of(node) if is_plain(each)}


def written_by(node: Node) -> set[StorageWeakRef]:
    """By PyTorch's naming. If this misses a write to an input, the importer refuses the piece."""
    name = name_of(node).partition(".")[0]
    is_named = name.endswith("_") and not name.endswith("__") and name not in ("and_", "or_")
    is_in_place = is_named or node.target in _IN_PLACE or node.kwargs.get("inplace")
    written = node.kwargs.get("out", node.args[:1] if is_in_place else ())
    return {s for each in tree_leaves(written) if isinstance(each, Node) for s in storages_of(each)}


def written_storages(graph: GraphModule) -> set[StorageWeakRef]:
    return {storage for node in graph.graph.nodes for storage in written_by(node)}


def hint(number: Any) -> Any:
    """Its value in the call that was traced, or None if that depends on the data."""
    return number.node.hint if isinstance(number, SYMBOLIC) else number


def varies(size: int | torch.SymInt) -> bool:
    return isinstance(size, torch.SymInt) and not size.node.expr.is_number


def memory_order(tensor: torch.Tensor) -> list[int]:
    """Its axes from the outermost to the innermost. Those without a say keep their place."""
    sizes, strides = list(map(hint, tensor.shape)), list(map(hint, tensor.stride()))
    axes = [axis for axis in range(tensor.dim()) if sizes[axis] != 1 and strides[axis]]
    ordered = iter(sorted(axes, key=lambda axis: -strides[axis]))
    return [next(ordered) if axis in axes else axis for axis in range(tensor.dim())]
