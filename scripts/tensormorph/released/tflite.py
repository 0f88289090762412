"""Released functions on TFLite models, which the package no longer calls."""

from pathlib import Path

from tensormorph import importing
from tensormorph.support import files, toolchain


def default_batch(source: object) -> int | None:
    """1 for a .tflite file, as in LiteRT. For other models, the user must choose."""
    return 1 if importing.kind_of(source) == "tflite" else None


def write_tosa(source: Path, output: Path) -> None:
    """Write the model as TOSA text, with each op located by the name of its TFLite tensor."""
    with files.scratch_folder() as folder:
        model = importing.load(source, workdir=folder)
        toolchain.run_pipeline(model, output=output, plugin=False, flags=["--mlir-print-debuginfo"])
