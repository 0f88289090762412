"""From what the user gave to a TOSA file that every later step can read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tensormorph import graph, importing
from tensormorph.importing import Request, Source
from tensormorph.support import progress, toolchain


@dataclass(frozen=True)
class Model:
    tosa: Path
    sources: Mapping[str, Source]
    """Of each function. Empty for a model that was MLIR to begin with."""
    files: Sequence[Path]
    """The user's own, which no output may replace."""


def _write(module: graph.Module, passes: list[str], output: Path) -> Path:
    text = graph.print_generic(module)
    toolchain.run_pipeline(text, passes, output, plugin=False, flags=["--emit-bytecode"])
    return output


def _only(function: str, model: Path, folder: Path) -> Path:
    """The function, with what it calls."""
    with progress.step(f"Selecting {function}"):
        module = graph.load(model)
        chosen = module.function(function)
        for each in module.functions:
            each.op.attributes["sym_visibility"] = '"public"' if each == chosen else '"private"'
        return _write(module, ["symbol-dce"], folder / "function.mlirbc")


def open_model(given: object, folder: Path, request: Request) -> Model:
    """Import a model into `folder`, with the sizes and the function that were asked for."""
    sources = importing.open_sources(given, request)
    tosa = importing.convert(given, sources, request, folder)
    if request.function is not None and [request.function] != list(sources):
        tosa = _only(request.function, tosa, folder)
    if sources:
        return Model(tosa, sources, next(iter(sources.values())).files)
    if request.needs_static:
        tosa = with_static_shapes(tosa, folder, batch=request.default_batch)
    return Model(tosa, {}, [Path(str(importing.path_of(given)))])


def prepare(
    source: object,
    folder: Path,
    example_inputs: Sequence[Any] | None = None,
    *,
    batch: int | None = None,
    function: str | None = None,
) -> Path:
    """Import `source` into `folder`, pin its batch, and keep `function` with what it calls."""
    request = Request(example_inputs, batch=batch, function=function)
    return open_model(source, folder, request).tosa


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
            model = importing.load(model, example_inputs, None, folder)
        elif batch:
            model = importing.load(model, None, batch, folder)
        else:
            return model
        public = public_functions()
    if all(tensor.is_static for each in public for tensor in each.outputs):
        return model
    return _infer_outputs(model, folder / "inferred.mlirbc")
