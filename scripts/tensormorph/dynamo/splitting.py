"""Cuts a graph into runs of nodes that we take, between those that stay in PyTorch."""

import itertools
import operator
import re
from collections.abc import Callable, Iterable

import torch
from torch.fx import Graph, GraphModule, Node
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols

from tensormorph.dynamo import nodes

Kept = dict[Node, str]
"""Why each stays in PyTorch. There is no reason for one that does no work."""

_MODE_SWITCH = re.compile("grad_enabled|autocast|inference_mode")


def _has_unknown_size(node: Node) -> bool:
    value = nodes.value_of(node)
    values = [value] if isinstance(value, nodes.SYMBOLIC) else nodes.tensors_of(node)
    return any(map(free_unbacked_symbols, values))


def _why_kept(node: Node) -> str | None:
    name, near = nodes.name_of(node), [node, *node.all_input_nodes]
    if _MODE_SWITCH.search(name):
        return ""
    if node.op == "call_module":
        return f"the module {name} was not traced"
    if not all(nodes.is_plain(tensor) for each in near for tensor in nodes.tensors_of(each)):
        return f"{name} has a tensor that is not a dense one on the CPU"
    if any(map(_has_unknown_size, near)):
        return f"{name} has a size or number that depends on the data"
    return None


def _calls(graph: Graph) -> list[Node]:
    return [node for node in graph.nodes if node.op.startswith("call_")]


def _runs(graph: Graph, kept: Kept) -> list[list[Node]]:
    groups = itertools.groupby(_calls(graph), key=lambda node: node in kept)
    return [list(run) for is_kept, run in groups if not is_kept]


def _inputs(run: list[Node]) -> list[Node]:
    inside = set(run)
    return list({x: None for node in run for x in node.all_input_nodes if x not in inside})


def _outputs(run: list[Node]) -> list[Node]:
    inside = set(run)
    return [node for node in run if not inside.issuperset(node.users)]


def _misfits(run: list[Node]) -> Kept:
    """A piece takes tensors and numbers, changes none, and gives tensors that share no memory."""
    inputs, found = _inputs(run), Kept()
    seen = {storage for each in inputs for storage in nodes.storages_of(each)}
    odd = {x for x in inputs if not isinstance(nodes.value_of(x), (torch.Tensor, *nodes.SCALARS))}
    for node in run:
        name = nodes.name_of(node)
        if nodes.written_by(node) & seen:
            found[node] = f"{name} writes to an input"
        elif odd.intersection(node.all_input_nodes):
            found[node] = (
                "" if node.target is operator.getitem else f"{name} takes what is no tensor"
            )
    for node in _outputs(run):
        if not torch.is_tensor(nodes.value_of(node)) or nodes.storages_of(node) & seen:
            found.setdefault(node, "")
        seen |= nodes.storages_of(node)
    return found if _outputs(run) else dict.fromkeys(run, "") | found


def kept_in_pytorch(graph: Graph, refused: Kept) -> Kept:
    kept = refused | {n: why for n in _calls(graph) if (why := _why_kept(n)) is not None}
    while more := {n: why for run in _runs(graph, kept) for n, why in _misfits(run).items()}:
        kept |= more
    return kept


def extract(run: list[Node], outputs: Iterable[Node]) -> GraphModule:
    graph, copies = Graph(), {}
    for node in _inputs(run):
        copies[node] = graph.placeholder(node.name)
        copies[node].meta["example_value"] = nodes.value_of(node)
    for node in run:
        copies[node] = graph.node_copy(node, copies.__getitem__)
    graph.output(tuple(copies[node] for node in outputs))
    return GraphModule({}, graph)


def replace_runs(
    module: GraphModule, kept: Kept, replacement: Callable[[GraphModule], torch.nn.Module]
) -> GraphModule:
    """A copy of the graph that calls a module in place of each run."""
    runs = {run[-1]: run for run in _runs(module.graph, kept)}
    graph, copies, parts = Graph(), dict[Node, Node](), dict[str, object]()
    for node in module.graph.nodes:
        if run := runs.get(node):
            parts[name := f"tensormorph_{node.name}"] = replacement(extract(run, _outputs(run)))
            call = graph.call_module(name, tuple(copies[each] for each in _inputs(run)))
            for index, output in enumerate(_outputs(run)):
                copies[output] = graph.call_function(operator.getitem, (call, index))
        elif node in kept or not node.op.startswith("call_"):
            copies[node] = graph.node_copy(node, copies.__getitem__)
            if node.op in ("get_attr", "call_module"):
                parts[node.target] = operator.attrgetter(node.target)(module)
    return GraphModule(parts, graph)
