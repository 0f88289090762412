"""`tensormorph.compile`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tensormorph import building, compiling, running
from tensormorph.importing import Pin, Request
from tensormorph.support import files, targets
from tensormorph.support.errors import TensorMorphError, as_our_errors
from tensormorph.verification import Verifier


def _build_verified(job: compiling.Job) -> building.Built:
    targets.check_runs_here(job.options.target)
    built, model = compiling.build_imported(job)
    verifier = Verifier(model.tosa, sources=model.sources, options=job.options)
    outcome = verifier.check(building.loadable(job.library, job.library.parent))
    if not outcome.matches:
        cause = verifier.find_cause(job.options, outcome)
        raise TensorMorphError(f"{verifier.verdict(outcome)}\n{outcome}\n{cause}")
    return built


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

    def check_files(sources: Sequence[Path]) -> None:
        if output:
            building.check_destination(Path(output), sources)

    with files.scratch_folder() as folder:
        library = folder / (Path(output).name if output else "model.so")
        job = compiling.Job(module_or_path, request, options, library, check_files)
        built = _build_verified(job) if verify else compiling.build(job)[0]
        if output:
            building.publish(library, Path(output), built.signatures, options)
        if targets.find(target).is_cross:  # Before the host's linker fails on its archive.
            targets.check_runs_here(target)
        shared = building.loadable(library, folder)
        return running.choose(running.load_all(shared, copy=False), function)
