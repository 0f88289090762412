"""A static exported program from a PyTorch module, a program or a saved program."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.utils._pytree import tree_map_only

from tensormorph.errors import TensorMorphError


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def read_program(path: Path) -> ExportedProgram:
    try:
        with path.open("rb") as file:
            return torch.export.load(file)
    except Exception as error:
        raise TensorMorphError(
            f"torch {torch.__version__} cannot load {path}: {first_line(error)}"
        ) from error


def resized(tensor: torch.Tensor, batch: int) -> torch.Tensor:
    return tensor[:1].expand(batch, *tensor.shape[1:]).contiguous() if tensor.dim() else tensor


def with_batch(program: ExportedProgram, inputs: Any, batch: int) -> Any:
    """The inputs, with each leading dimension that the program leaves open set to `batch`."""
    names = set(program.graph_signature.user_inputs)
    declared = [node.meta["val"] for node in program.graph.nodes if node.name in names]
    leading = [x.shape[0] if x.dim() else 0 for x in declared if torch.is_tensor(x)]
    if all(isinstance(size, int) for size in leading) and batch not in leading:
        raise TensorMorphError(
            f"cannot set the batch to {batch}: the program was exported with a fixed batch. "
            "Export it at that size, or with dynamic_shapes"
        )
    sizes = iter(leading)
    return tree_map_only(
        torch.Tensor, lambda x: x if isinstance(next(sizes), int) else resized(x, batch), inputs
    )


def static_program(
    source: object, example_inputs: Sequence[Any] | None, batch: int | None
) -> ExportedProgram:
    """A program whose shapes are all known, which is what torch-mlir can lower to TOSA."""
    inputs: Any = None
    if example_inputs is not None:
        inputs = tuple(torch.as_tensor(x) if hasattr(x, "shape") else x for x in example_inputs), {}
    if isinstance(source, Path):
        source = read_program(source)
    if isinstance(source, ExportedProgram):
        if inputs is None and batch is None and not source.range_constraints:
            return source
        inputs = inputs or source.example_inputs
        if inputs is None:
            raise TensorMorphError("the program was saved without example inputs: pass some")
        if batch is not None:
            inputs = with_batch(source, inputs, batch)
        module = source.module()
    elif isinstance(source, torch.nn.Module):
        if inputs is None:
            raise TensorMorphError("a PyTorch module needs example_inputs, to fix its shapes")
        if batch is not None:
            inputs = tree_map_only(torch.Tensor, lambda x: resized(x, batch), inputs)
        module = source
    else:
        raise TensorMorphError(
            f"cannot import an object of type {type(source).__name__}: "
            "pass a path, a torch.nn.Module or an ExportedProgram"
        )
    try:
        with torch.no_grad():
            return torch.export.export(module, *inputs)
    except Exception as error:
        raise TensorMorphError(f"torch.export failed: {first_line(error)}") from error


def refuse_unsupported(program: ExportedProgram) -> None:
    """Refuse state, randomness and unsigned arithmetic. `program` must be functional."""
    signature = program.graph_signature
    changed = [*signature.buffers_to_mutate.values(), *signature.user_inputs_to_mutate.values()]
    if changed:
        raise TensorMorphError(
            f"the model changes {changed[0]} when it runs: call eval() on it first, "
            "and write to no input or buffer in place"
        )
    for node in program.graph.nodes:
        if torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ()):
            raise TensorMorphError(f"the model is random ({node.target}): call eval() on it first")
        value = node.meta.get("val")
        if node.users and torch.is_tensor(value) and value.dtype == torch.uint8:
            raise TensorMorphError(
                f"{node.name} is uint8, which torch-mlir would treat as signed: "
                "use float32 or int32 there, and convert images before the model"
            )
