"""Released functions on PyTorch models, which the package no longer calls."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from torch.export import ExportedProgram

from tensormorph import graph, importing
from tensormorph.importing.pytorch import exporting
from tensormorph.support import files, toolchain


def static_program(
    source: object, example_inputs: Sequence[Any] | None, batch: int | None
) -> ExportedProgram:
    """A program whose shapes are all known."""
    model = exporting.read_program(source) if isinstance(source, Path) else source
    return exporting.export(model, importing.Request(example_inputs, batch=batch))[0]


def write_tosa(
    source: object, example_inputs: Sequence[Any] | None, batch: int | None, output: Path
) -> None:
    """Write the model as TOSA in generic form, which changes least between MLIR versions."""
    with files.scratch_folder() as folder:
        model = importing.load(source, example_inputs, batch, folder)
        toolchain.run_pipeline(model, output=output, plugin=False, flags=graph.GENERIC_FORM)
