"""PyTorch models to TOSA, through torch-mlir."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch_mlir import ir
from torch_mlir.dialects import torch as torch_dialect
from torch_mlir.extras import fx_importer
from torch_mlir.extras.fx_decomp_util import get_decomposition_table
from torch_mlir.passmanager import PassManager

from tensormorph.errors import TensorMorphError
from tensormorph.frontends import convolutions, decompositions, movement
from tensormorph.frontends.exporting import refuse_unsupported, static_program

# torch-mlir's own pipeline without the stock TOSA folders, some of which give wrong values.
PIPELINE = """builtin.module(
    func.func(torch-match-quantized-custom-ops),
    torchdynamo-export-to-torch-backend-pipeline,
    func.func(torch-fuse-quantized-ops, convert-torch-to-tosa, tosa-make-broadcastable, cse),
    torch-func-backend-type-conversion,
    func.func(torch-finalizing-backend-type-conversion, cse),
    torch-verify-tosa-backend-contract)"""

_DECOMPOSITIONS = (
    convolutions.DECOMPOSITIONS | decompositions.DECOMPOSITIONS | movement.DECOMPOSITIONS
)


class RawWeights(fx_importer.FxImporterHooks):  # type: ignore[misc]
    """Hands weights over as bytes. The default goes through Python lists: 50 s for ResNet-50."""

    def __init__(self) -> None:
        # Each entry holds its tensor, so that no other tensor can take over the id.
        self.blobs: dict[int, tuple[torch.Tensor, ir.Attribute]] = {}

    def resolve_literal(self, gni: Any, literal: Any, info: Any) -> ir.Value | None:
        if not torch.is_tensor(literal) or not literal.is_floating_point() or literal.numel() < 2:
            return None
        if id(literal) not in self.blobs:
            values = literal.detach().cpu().contiguous()
            same_size = getattr(torch, f"int{8 * values.element_size()}")
            blob = ir.DenseResourceElementsAttr.get_from_buffer(
                values.view(same_size).numpy(),
                f"weight{len(self.blobs)}",
                fx_importer.create_mlir_tensor_type(values),
            )
            self.blobs[id(literal)] = literal, blob
        return ir.Operation.create(
            "torch.vtensor.literal",
            results=[gni._cc.tensor_to_vtensor_type(literal)],
            attributes={"value": self.blobs[id(literal)][1]},
        ).result


class LayerLocations(fx_importer.ContextCache):  # type: ignore[misc]
    """Names each op for its layer, as in `layer1.0.conv1`. The default is a line of torch.nn."""

    def get_node_location(self, node: torch.fx.Node) -> ir.Location:
        layers = [path for path, _ in node.meta.get("nn_module_stack", {}).values()]
        name = layers[-1] if layers and layers[-1] else node.name
        return ir.Location.name(name, super().get_node_location(node), context=self._c)


def expose_weights(program: torch.export.ExportedProgram) -> None:
    """Work around two places where the importer cannot find or take a weight."""
    # It looks for every buffer in the state, where non-persistent ones are not.
    program.state_dict.update(program.constants)
    # It refuses a list, as of cat or of indexing, that holds a weight rather than an op's result.
    for node in program.graph.nodes:
        lists = [each for each in node.args if isinstance(each, list) and node.op != "output"]
        for item in {item: None for each in lists for item in each}:
            if isinstance(item, torch.fx.Node) and item.op == "placeholder":
                with program.graph.inserting_before(node):
                    copy = program.graph.call_function(torch.ops.aten.clone.default, (item,))
                copy.meta = dict(item.meta)
                node.replace_input_with(item, copy)


def describe_failure(error: Exception) -> str:
    text = str(error).strip()
    illegal = re.search(r"""error: ("[^"]*")?.*failed to legalize operation '([^']+)'""", text)
    if illegal is None:
        return f"torch-mlir cannot import the model: {text[:600]}"
    return (
        f"torch-mlir has no TOSA form of {illegal[2]} as {illegal[1] or 'the model'} uses it: "
        "spell it with other ops, or move it out of the model"
    )


def write_tosa(
    source: object, example_inputs: Sequence[Any] | None, batch: int | None, output: Path
) -> None:
    """Write the model as TOSA in generic form, which changes least between MLIR versions."""
    context = ir.Context()
    torch_dialect.register_dialect(context)
    importer = fx_importer.FxImporter(context=context, hooks=RawWeights())
    importer._cc = LayerLocations(context, py_attr_tracker=importer._py_attr_tracker)
    # torch warns of its own use of deprecated functions, which is nothing that a user can mend.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = static_program(source, example_inputs, batch)
        try:
            program = program.run_decompositions(get_decomposition_table() | _DECOMPOSITIONS)
            refuse_unsupported(program)
            expose_weights(program)
            importer.import_frozen_program(program, func_name="main")
            PassManager.parse(PIPELINE, context).run(importer.module.operation)
        except TensorMorphError:
            raise
        except Exception as error:
            raise TensorMorphError(describe_failure(error)) from error
    with output.open("wb") as file:
        importer.module.operation.print(
            file=file, binary=True, print_generic_op_form=True, enable_debug_info=True
        )
