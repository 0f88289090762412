"""The buffers that a model updates, which become the state of its compiled function."""

import copy
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import ExportGraphSignature, InputKind, OutputKind
from torch.fx import Node

from tensormorph.support.errors import TensorMorphError

_NORMS = re.compile(r"aten\.\w*(batch|instance)_norm")
_HARMLESS = (OutputKind.USER_OUTPUT, OutputKind.TOKEN)
_SMALL = 1 << 16  # Elements.


def _statistics(program: ExportedProgram) -> set[str]:
    """The buffers that normalization layers are given."""
    buffers = program.graph_signature.inputs_to_buffers
    return {
        buffers[operand.name]
        for node in program.graph.nodes
        if _NORMS.match(str(node.target))
        for operand in node.all_input_nodes
        if operand.name in buffers
    }


def updated_buffers(program: ExportedProgram, decomposed: ExportedProgram) -> set[str]:
    """Refuses every other change, and those that only training makes."""
    changes = [s for s in decomposed.graph_signature.output_specs if s.kind not in _HARMLESS]
    statistics = _statistics(program)
    for spec in changes:
        if spec.kind is not OutputKind.BUFFER_MUTATION or spec.target in statistics:
            raise TensorMorphError(
                f"the model changes {spec.target} when it runs: call eval() on it first, "
                "and write to no input or parameter in place"
            )
    return {str(spec.target) for spec in changes}


def _written_inputs(program: ExportedProgram) -> set[str]:
    """The placeholders that an op writes to in place, itself or through a view."""
    roots: dict[Node, Node] = {node: node for node in program.graph.find_nodes(op="placeholder")}
    written = set()
    for node in program.graph.nodes:
        schema = getattr(node.target, "_schema", None)
        alias = schema and schema.arguments and schema.arguments[0].alias_info
        if alias and node.args and isinstance(node.args[0], Node) and node.args[0] in roots:
            roots[node] = roots[node.args[0]]
            written |= {roots[node].name} if alias.is_write else set()
    return written


def with_written_constants_as_buffers(program: ExportedProgram) -> ExportedProgram:
    """Non-strict export takes a tensor for a constant if no module holds it as a buffer.

    It does so too if the buffer is reached through another object, such as a cache. PyTorch cannot
    decompose a program that writes to a constant, or to a tensor that has two names.
    """
    signature, written = program.graph_signature, _written_inputs(program)
    targets = {
        spec.target
        for spec in signature.input_specs
        if spec.kind is InputKind.CONSTANT_TENSOR and spec.arg.name in written
    }
    if not targets:
        return program
    specs = [
        replace(spec, kind=InputKind.BUFFER, persistent=False) if spec.target in targets else spec
        for spec in signature.input_specs
    ]
    changed = copy.copy(program)
    changed._graph_signature = ExportGraphSignature(specs, signature.output_specs)
    changed._constants = program.constants | {
        name: program.constants[name].detach().clone() for name in targets
    }
    return changed


def small_tensors(module: torch.nn.Module) -> list[torch.Tensor]:
    """Those of its buffers and attributes that are cheap to copy, as counters are."""
    attributes = (value for layer in module.modules() for value in vars(layer).values())
    return [
        x
        for x in (*module.buffers(), *attributes)
        if type(x) is torch.Tensor
        and x.layout == torch.strided
        and x.is_cpu
        and x.numel() <= _SMALL
    ]


@contextmanager
def restored(module: torch.nn.Module, tensors: Iterable[torch.Tensor]) -> Iterator[None]:
    """After the block, the module has the buffers that it had, and the tensors their values."""
    tables = [(layer._buffers, dict(layer._buffers)) for layer in module.modules()]
    saved = {id(x): (x, x.detach().clone()) for x in tensors}
    try:
        yield
    finally:
        for table, entries in tables:
            table.update(entries)
        for tensor, values in saved.values():
            if not torch.equal(tensor, values):
                tensor.data.copy_(values)
