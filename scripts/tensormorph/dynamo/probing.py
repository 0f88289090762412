"""Finds the nodes of a refused graph that the importer cannot take, by trying each kind alone."""

import re
from collections.abc import Callable
from typing import Any

import torch
from torch.fx import GraphModule, Node
from torch.fx.node import map_arg

from tensormorph.dynamo import nodes
from tensormorph.dynamo.splitting import Kept
from tensormorph.support import files
from tensormorph.support.errors import TensorMorphError


def _example(node: Node) -> Any:
    def concrete(value: Any) -> Any:
        if torch.is_tensor(value):
            return torch.ones(list(map(nodes.hint, value.shape)), dtype=value.dtype)
        is_sequence = isinstance(value, tuple | list)
        return tuple(map(concrete, value)) if is_sequence else nodes.hint(value)

    return concrete(nodes.value_of(node))


class _Alone(torch.nn.Module):
    def __init__(self, node: Node, examples: dict[Node, Any]) -> None:
        super().__init__()
        self.call: Callable[..., Any] = lambda tensors: self._call(node, examples, iter(tensors))

    @staticmethod
    def _call(node: Node, examples: dict[Node, Any], tensors: Any) -> Any:
        # The copies take any write in place.
        given = {n: next(tensors).clone() if torch.is_tensor(x) else x for n, x in examples.items()}
        args, kwargs = (
            map_arg(node.args, given.__getitem__),
            map_arg(node.kwargs, given.__getitem__),
        )
        target = node.target if callable(node.target) else getattr(torch.Tensor, node.target)
        result = target(*args, **kwargs)
        return args[0] if result is None else result

    def forward(self, tensors: list[torch.Tensor]) -> Any:
        return self.call(tensors)


def cause_of(error: Exception) -> str:
    """The importer's refusals name each op on a line of its own."""
    lines = str(error).strip().splitlines() or [type(error).__name__]
    refusal = re.fullmatch(r" +(.+?), (?:once|\d+ times), at .*?: (.*)", "".join(lines[1:2]))
    return f"{refusal[1]}: {refusal[2]}" if refusal else lines[0]


def _open_axes(node: Node) -> dict[int, Any]:
    sizes = enumerate(nodes.value_of(node).shape)
    return {axis: torch.export.Dim.AUTO for axis, size in sizes if nodes.varies(size)}


def _refusal(node: Node, *, sizes_vary: bool) -> str | None:
    from tensormorph.importing import Request, models

    with files.scratch_folder() as folder, torch.inference_mode(False):
        examples = {each: _example(each) for each in node.all_input_nodes}
        tensors = {each: x for each, x in examples.items() if torch.is_tensor(x)}
        shapes = list(map(_open_axes, tensors))
        if sizes_vary and not any(shapes):
            return None
        request = Request(([*tensors.values()],), dynamic_shapes=(shapes,) if sizes_vary else None)
        try:
            models.open_model(_Alone(node, examples), folder, request)
        except TensorMorphError as error:
            return f"{nodes.name_of(node)} cannot be imported ({cause_of(error)})"
    return None


def _kind(node: Node) -> str:
    def sketch(each: Node) -> Any:
        return [(x.dtype, x.dim()) for x in nodes.tensors_of(each)]

    return repr((node.target, map_arg(node.args, sketch), map_arg(node.kwargs, sketch)))


def _refused(graph: GraphModule, *, sizes_vary: bool) -> Kept:
    reasons: dict[str, str | None] = {}
    refused = Kept()
    for node in graph.graph.nodes:
        takes_tuple = any(isinstance(nodes.value_of(x), tuple | list) for x in node.all_input_nodes)
        works = nodes.tensors_of(node) or nodes.written_by(node)
        if node.op.startswith("call_") and works and not takes_tuple:
            if (kind := _kind(node)) not in reasons:
                reasons[kind] = _refusal(node, sizes_vary=sizes_vary)
            if reason := reasons[kind]:
                refused[node] = reason
    return refused


def refused_nodes(graph: GraphModule) -> Kept:
    """Fixed sizes are quicker to try, and find most."""
    return _refused(graph, sizes_vary=False) or _refused(graph, sizes_vary=True)
