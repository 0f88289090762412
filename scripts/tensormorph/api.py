"""`tensormorph.compile`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tensormorph import building, running
from tensormorph.importing import Pin, Request, models
from tensormorph.support import files, targets
from tensormorph.support.errors import TensorMorphError, as_our_errors
from tensormorph.verification import Verifier


@as_our_errors()
def compile(
    module_or_path: object,
    example_inputs: Any = None,
    *,
    example_kwargs: Mapping[str, Any] | None = None,
    batch: int | None = None,
    sizes: Mapping[str, Pin] | None = None,
    variable_sizes: bool = False,
    dynamic_shapes: Any = None,
    function: str | None = None,
    target: str = building.Options.target,
    threads: int = building.Options.threads,
    fp_mode: str = building.Options.fp_mode,
    advisor: str = building.Options.advisor,
    min_profit: float = building.Options.min_profit,
    weights: str | None = None,
    precision: str = building.Options.precision,
    output: Path | str | None = None,
    prefix: str = "",
    verify: bool = False,
    cache: bool = True,
) -> running.CompiledFunction:
    """Compile a model and give a callable on NumPy arrays that checks their shapes and types.

    `module_or_path` is a `torch.nn.Module`, an exported program, an ONNX `ModelProto`, or the path
    of any file that the command reads. The examples trace a PyTorch module, and pin a file's open
    sizes unless `variable_sizes` is set. `dynamic_shapes` is as in `torch.export`, for a module.
    With `output`, the library and its C header are also kept there. With `verify`, results that
    differ from the source framework's are an error. The other options are the command's.
    """
    options = building.Options(target, threads, fp_mode, advisor, min_profit)
    options = replace(options, weights=weights or options.weights, precision=precision)
    options = replace(options, prefix=prefix, cache=cache)
    if example_inputs is not None and not isinstance(example_inputs, list | tuple):
        example_inputs = (example_inputs,)
    request = Request(
        example_inputs,
        example_kwargs or {},
        batch,
        sizes or {},
        function=function,
        needs_static=True,
        variable_sizes=variable_sizes,
        dynamic_shapes=dynamic_shapes,
    )
    with files.scratch_folder() as folder:
        model = models.open_model(module_or_path, folder, request)
        options = replace(options, variable_sizes=model.variable_sizes)
        if output:
            building.check_destination(Path(output), model.files)
        library = folder / (Path(output).name if output else "model.so")
        signatures = building.compile_library(model.tosa, library, options)
        if verify:
            targets.check_runs_here(target)
            verifier = Verifier(model.tosa, sources=model.sources, options=options)
            if not (outcome := verifier.check(building.loadable(library, folder))).matches:
                cause = verifier.find_cause(options, outcome)
                raise TensorMorphError(f"{verifier.verdict(outcome)}\n{outcome}\n{cause}")
        if output:
            building.publish(library, Path(output), signatures, options)
        if targets.find(target).is_cross:
            targets.check_runs_here(target)
        shared = building.loadable(library, folder)
        return running.choose(running.load_all(shared, copy=False), function)
