"""From what the user gave to a TOSA file that every later step can read."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tensormorph import frontends, graph, progress, toolchain


def _write(module: graph.Module, passes: list[str], output: Path) -> Path:
    text = graph.print_generic(module)
    toolchain.run_pipeline(text, passes, output, plugin=False, flags=["--emit-bytecode"])
    return output


def prepare(
    source: object,
    folder: Path,
    example_inputs: Sequence[Any] | None = None,
    *,
    batch: int | None = None,
    function: str | None = None,
) -> Path:
    """Import `source` into `folder`, pin its batch, and keep `function` with what it calls."""
    model = frontends.load(source, example_inputs, batch, folder)
    if function is None:
        return model
    with progress.step(f"Selecting {function}"):
        module = graph.load(model)
        chosen = module.function(function)
        for each in module.functions:
            each.op.attributes["sym_visibility"] = '"public"' if each == chosen else '"private"'
        return _write(module, ["symbol-dce"], folder / "function.mlirbc")


def _infer_outputs(model: Path, output: Path) -> Path:
    """Give public functions the result types that follow from their inputs."""
    passes = ["func.func(tosa-infer-shapes)"]
    inferred = toolchain.run_pipeline(model, passes, plugin=False, flags=graph.GENERIC_FORM)
    module = graph.parse_generic(inferred.stdout)
    for function in module.functions:
        if function.is_public and len(function.op.regions[0]) == 1 and not function.is_called:
            returned = function.body.ops[-1].operands
            for index, value in enumerate(returned):
                source = value
                while not source.type.is_static and source.producer:
                    if source.producer.name != "tensor.cast":
                        break
                    returned[index] = source = source.producer.operands[0]
            function.set_type(function.inputs, [value.type for value in returned])
    return _write(module, [], output)


def default_batch(source: object) -> int | None:
    """1 for a .tflite file, as in LiteRT. For other models, the user must choose."""
    if isinstance(source, str | os.PathLike) and frontends.file_kind(Path(source)) == "tflite":
        return 1
    return None


def with_static_shapes(
    model: Path, folder: Path, example_inputs: Sequence[Any] = (), batch: int | None = None
) -> Path:
    """Settle the shapes that compiled code needs, as far as they can be known.

    A batch that is still dynamic becomes that of `example_inputs`, or else `batch`.
    """

    def public_functions() -> list[graph.Function]:
        return [each for each in graph.load(model, weights=False).functions if each.is_public]

    public = public_functions()
    if any(tensor.shape[:1] == (graph.DYNAMIC,) for each in public for tensor in each.inputs):
        if example_inputs:
            model = frontends.load(model, example_inputs, None, folder)
        elif batch:
            model = frontends.load(model, None, batch, folder)
        else:
            return model
        public = public_functions()
    if all(tensor.is_static for each in public for tensor in each.outputs):
        return model
    return _infer_outputs(model, folder / "inferred.mlirbc")
