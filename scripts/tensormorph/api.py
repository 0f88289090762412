"""`tensormorph.compile`."""

from pathlib import Path
from typing import Any

from tensormorph import files, models, native, runtime


def compile(
    module_or_path: object,
    example_inputs: Any = None,
    *,
    batch: int | None = None,
    function: str | None = None,
    target: str = native.Options.target,
    threads: int = native.Options.threads,
    fp_mode: str = native.Options.fp_mode,
    advisor: str = native.Options.advisor,
    min_profit: float = native.Options.min_profit,
    output: Path | str | None = None,
) -> runtime.CompiledFunction:
    """Compile a model and give a callable on NumPy arrays that checks their shapes and types.

    `module_or_path` is a `torch.nn.Module`, an exported program, or the path of any file that the
    command reads. `example_inputs` trace a PyTorch module, and pin a file's dynamic batch. With
    `output`, the library and its C header are also kept there. The other options are the command's.
    """
    options = native.Options(target, threads, fp_mode, advisor, min_profit)
    if example_inputs is not None and not isinstance(example_inputs, list | tuple):
        example_inputs = (example_inputs,)
    with files.scratch_folder() as folder:
        model = models.prepare(
            module_or_path, folder, example_inputs, batch=batch, function=function
        )
        model = models.with_static_shapes(model, folder, batch=models.default_batch(module_or_path))
        library = folder / (Path(output).name if output else "model.so")
        signatures = native.compile_library(model, library, options)
        if output:
            native.publish(library, Path(output), signatures, options)
        return runtime.load(library, function)
