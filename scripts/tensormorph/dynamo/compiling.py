"""Compiles a run of nodes for given weights, and calls the result on PyTorch's own memory."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.fx import GraphModule, Interpreter, Node

from tensormorph import building, running
from tensormorph.building import cache
from tensormorph.dynamo import nodes
from tensormorph.graph import Array
from tensormorph.graph.types import numpy_type
from tensormorph.support import files

_KNOWN_HOMES = ("torch", "_operator", "builtins", "math")


def _inverse(order: Sequence[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


def _permuted(tensor: torch.Tensor, order: list[int]) -> torch.Tensor:
    return tensor if order == sorted(order) else tensor.permute(order)


def _is_number(placeholder: Node) -> bool:
    """Dynamo passes a Python float that may vary as a tensor, which the graph reads at once."""
    value = nodes.value_of(placeholder)
    return not torch.is_tensor(value) or all(each.target == "item" for each in placeholder.users)


@dataclass(frozen=True)
class Roles:
    """What becomes of each argument, by its position."""

    weights: list[int]
    inputs: dict[int, list[int]]
    """With the order of its axes in memory."""
    sizes: dict[int, tuple[int, int]]
    """Numbers that are the size of an input's axis."""
    numbers: list[int]
    """The others, which are compiled in."""
    output_orders: list[list[int]]

    @classmethod
    def of(cls, graph: GraphModule, weights: Sequence[int]) -> "Roles":
        placeholders = graph.graph.find_nodes(op="placeholder")
        values = dict(enumerate(map(nodes.value_of, placeholders)))
        numbers = [i for i, each in enumerate(placeholders) if _is_number(each)]
        inputs = {
            i: nodes.memory_order(x) for i, x in values.items() if i not in [*weights, *numbers]
        }
        axes = {
            size.node.expr: (i, axis)
            for i in inputs
            for axis, size in enumerate(values[i].shape)
            if nodes.varies(size)
        }
        sizes = {
            i: axes[values[i].node.expr]
            for i in numbers
            if nodes.varies(values[i]) and values[i].node.expr in axes
        }
        outputs = [nodes.value_of(each) for each in graph.graph.output_node().args[0]]
        fixed = [i for i in numbers if i not in sizes]
        own = [i for i in weights if i not in numbers]
        return cls(own, inputs, sizes, fixed, list(map(nodes.memory_order, outputs)))

    def numbers_in(self, arguments: Sequence[Any]) -> tuple[Any, ...]:
        given = (arguments[i] for i in self.numbers)
        return tuple(each.item() if torch.is_tensor(each) else each for each in given)

    def dense_inputs(self, arguments: Sequence[Any]) -> list[torch.Tensor]:
        return [_permuted(arguments[i], order).contiguous() for i, order in self.inputs.items()]


class _Frozen(torch.nn.Module):
    """The graph with its weights and numbers, on dense tensors."""

    def __init__(self, graph: GraphModule, roles: Roles, arguments: Sequence[Any]) -> None:
        super().__init__()
        self.run: Callable[..., Any] = lambda *given: Interpreter(graph).run(*given)
        self.roles = roles
        self.numbers = {
            i: np.array(number)[()] if torch.is_tensor(arguments[i]) else number
            for i, number in zip(roles.numbers, roles.numbers_in(arguments), strict=True)
        }
        # As parameters, since the importer would make a buffer that is written a state of its own.
        weights = (arguments[i].detach() for i in roles.weights)
        self.weights = torch.nn.ParameterList(
            torch.nn.Parameter(each.clone() if each.is_inference() else each, requires_grad=False)
            for each in weights
        )

    def forward(self, tensors: list[torch.Tensor]) -> list[torch.Tensor]:
        roles = self.roles
        given: dict[int, Any] = self.numbers | dict(zip(roles.weights, self.weights, strict=True))
        for (i, order), tensor in zip(roles.inputs.items(), tensors, strict=True):
            given[i] = _permuted(tensor, _inverse(order))
        given |= {i: given[source].shape[axis] for i, (source, axis) in roles.sizes.items()}
        outputs = self.run(*(given[i] for i in sorted(given)))
        return list(map(_permuted, outputs, roles.output_orders))


def _open_axes(graph: GraphModule, roles: Roles) -> list[list[int]]:
    shapes = [
        getattr(nodes.value_of(x), "shape", ()) for x in graph.graph.find_nodes(op="placeholder")
    ]
    return [
        [place for place, axis in enumerate(order) if nodes.varies(shapes[i][axis])]
        for i, order in roles.inputs.items()
    ]


def _to_numpy(tensor: torch.Tensor) -> Array:
    tensor = tensor.detach().resolve_conj().resolve_neg()
    if tensor.dtype == torch.bfloat16:
        return tensor.view(torch.int16).numpy().view(numpy_type("bfloat16"))
    return tensor.numpy()


def _to_torch(array: Array) -> torch.Tensor:
    if array.dtype.isbuiltin != 1:
        bits = torch.from_numpy(array.view(f"i{array.itemsize}"))
        return bits.view(getattr(torch, array.dtype.name))
    return torch.from_numpy(array)


def _is_known(node: Node) -> bool:
    """Whether the name of its target says what it does, for a given version of PyTorch."""
    home = getattr(node.target, "__module__", None) or ""
    is_custom = home.startswith("torch._ops.") and not home.startswith("torch._ops.aten")
    return node.op != "call_function" or (home.split(".")[0] in _KNOWN_HOMES and not is_custom)


def _description(graph: GraphModule, roles: Roles, arguments: Sequence[Any]) -> list[object]:
    weights = hashlib.sha256()
    for i in roles.weights:
        weights.update(arguments[i].detach().contiguous().view(-1).view(torch.uint8).numpy())
    tensors = [(arguments[i].dtype, arguments[i].shape) for i in (*roles.weights, *roles.inputs)]
    model = [graph.code, roles, roles.numbers_in(arguments), tensors, _open_axes(graph, roles)]
    return [torch.__version__, torch.get_default_dtype(), *model, weights.hexdigest()]


def import_graph(graph: GraphModule, roles: Roles, arguments: Sequence[Any], folder: Path) -> Path:
    # Only now, since loading the importer takes longer than all of a call that the cache serves.
    from tensormorph.importing import Request, models

    open_axes = _open_axes(graph, roles)
    shapes = [dict.fromkeys(axes, torch.export.Dim.AUTO) for axes in open_axes]
    with torch.inference_mode(False), torch.no_grad():
        inputs = [each.detach().clone() for each in roles.dense_inputs(arguments)]
        dynamic = (shapes,) if any(open_axes) else None
        request = Request((inputs,), needs_static=True, dynamic_shapes=dynamic)
        return models.open_model(_Frozen(graph, roles, arguments), folder, request).tosa


class Compiled:
    def __init__(
        self, graph: GraphModule, roles: Roles, arguments: Sequence[Any], options: building.Options
    ) -> None:
        """Looks in the cache before PyTorch exports the graph, which takes seconds."""
        options = replace(options, threads=torch.get_num_threads())
        is_keyed = cache.serves(options) and all(map(_is_known, graph.graph.nodes))
        key = is_keyed and cache.key(options, *_description(graph, roles, arguments))
        with files.scratch_folder() as folder:
            library = folder / "model.so"
            if not key or cache.fetch(key, library) is None:
                tosa = import_graph(graph, roles, arguments, folder)
                building.build(tosa, library, replace(options, cache=options.cache and not key))
                if key:
                    cache.store(key, library, {})
            self._function = running.choose(running.load_all(library, copy=False))
        self._roles, self._threads = roles, options.threads
        self._orders = list(map(_inverse, roles.output_orders))

    def __call__(self, arguments: Sequence[Any]) -> tuple[torch.Tensor, ...]:
        if (threads := torch.get_num_threads()) != self._threads:
            self._function.set_threads(threads)
            self._threads = threads
        outputs = self._function.run(list(map(_to_numpy, self._roles.dense_inputs(arguments))))
        return tuple(map(_permuted, map(_to_torch, outputs), self._orders))
