"""An exported program from a PyTorch module, a program or a saved program."""

import inspect
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
import torch.ao.quantization.fx._decomposed  # A saved program may use the quantized ops.
from torch.export import ExportedProgram
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

from tensormorph.importing.pytorch import state
from tensormorph.importing.pytorch.ops.recurrent_ops import CallingTwins
from tensormorph.importing.pytorch.values import to_torch
from tensormorph.importing.source import Request
from tensormorph.support.errors import TensorMorphError, first_line

Call = tuple[tuple[Any, ...], dict[str, Any]]
"""Positional and keyword arguments."""


def read_program(path: Path) -> ExportedProgram:
    try:
        with path.open("rb") as file:
            return torch.export.load(file)
    except Exception as error:
        raise TensorMorphError(
            f"torch {torch.__version__} cannot load {path}: {first_line(error)}"
        ) from error


def _resized(tensor: torch.Tensor, batch: int) -> torch.Tensor:
    return tensor[:1].expand(batch, *tensor.shape[1:]).contiguous() if tensor.dim() else tensor


def _with_batch(program: ExportedProgram, call: Call, batch: int) -> Any:
    """The call, with each leading dimension that the program leaves open set to `batch`."""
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
        torch.Tensor, lambda x: x if isinstance(next(sizes), int) else _resized(x, batch), call
    )


def _names_parameters(module: torch.nn.Module, given: Any) -> bool:
    """Whether a lone dictionary holds keyword arguments, as a tokenizer's result does."""
    if not isinstance(given, Mapping):
        return False
    try:
        inspect.signature(module.forward).bind(**given)
    except TypeError:
        return False
    return True


def _given_call(model: Any, request: Request) -> Call | None:
    if request.example_inputs is None and not request.example_kwargs:
        return None
    args, kwargs = tuple(request.example_inputs or ()), dict(request.example_kwargs)
    module = model.module() if isinstance(model, ExportedProgram) and len(args) == 1 else model
    if len(args) == 1 and not kwargs and _names_parameters(module, args[0]):
        kwargs, args = dict(*args), ()
    call: Call = tree_map(lambda x: to_torch(x) if hasattr(x, "shape") else x, (args, kwargs))
    saved = getattr(model, "example_inputs", None) if isinstance(model, ExportedProgram) else None
    tensors = [x for x in tree_leaves(saved) if torch.is_tensor(x)]
    if saved and not kwargs and len(args) == len(tensors) and all(map(torch.is_tensor, call[0])):
        return with_tensors(saved, call[0])
    return call


def with_tensors(call: Call, tensors: Any) -> Call:
    """The call with other tensors in place of its own."""
    remaining = iter(tensors)
    filled: Call = tree_map_only(torch.Tensor, lambda _: next(remaining), call)
    return filled


def _traced(module: torch.nn.Module, call: Call, dynamic_shapes: Any) -> ExportedProgram:
    with CallingTwins(), warnings.catch_warnings():
        # Every recurrent layer refreshes this list of its own parameters.
        warnings.filterwarnings("ignore", r"The tensor attributes .*\._flat_weights\[")
        return torch.export.export(module, *call, dynamic_shapes=dynamic_shapes)


def export(model: object, request: Request) -> tuple[ExportedProgram, Call | None]:
    """A program with the shapes that were asked for, and a call that fits it."""
    if not isinstance(model, ExportedProgram | torch.nn.Module):
        raise TensorMorphError(
            f"cannot import an object of type {type(model).__name__}: "
            "pass a path, a torch.nn.Module, an ExportedProgram or an ONNX ModelProto"
        )
    if request.dynamic_shapes is not None and isinstance(model, ExportedProgram):
        raise TensorMorphError(
            "dynamic_shapes is for a module: a program keeps its own with variable_sizes=True"
        )
    call, batch = _given_call(model, request), request.batch
    if isinstance(model, ExportedProgram):
        is_as_saved = call is None and batch is None
        if model.range_constraints and (request.variable_sizes or request.sizes):
            return model, call or model.example_inputs
        if is_as_saved and not model.range_constraints:
            return model, model.example_inputs
        if (call := call or model.example_inputs) is None:
            raise TensorMorphError("the program was saved without example inputs: pass some")
        call = call if batch is None else _with_batch(model, call, batch)
        model = model.module()
    elif call is None:
        raise TensorMorphError("a PyTorch module needs example_inputs, to fix its shapes")
    elif request.dynamic_shapes is None and (request.variable_sizes or request.sizes):
        raise TensorMorphError(
            "a PyTorch module takes its sizes from example inputs: say with dynamic_shapes= "
            "which of them vary"
        )
    elif batch is not None and request.dynamic_shapes is None:
        call = tree_map_only(torch.Tensor, lambda x: _resized(x, batch), call)
    # Compiled code takes dense buffers, and one tensor that is given twice is still two inputs.
    dense = torch.contiguous_format
    call = tree_map_only(torch.Tensor, lambda x: x.detach().clone(memory_format=dense), call)
    assert call is not None
    try:
        # Tracing runs for real an in-place op whose operands are all the module's own tensors.
        with torch.no_grad(), state.restored(model, state.small_tensors(model)):
            return _traced(model, call, request.dynamic_shapes), call
    except Exception as error:
        raise TensorMorphError(
            f"torch.export failed with {type(error).__name__}: {first_line(error)}"
        ) from error
