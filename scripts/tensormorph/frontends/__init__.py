"""Turns a model, in any form that TensorMorph takes, into TOSA that MLIR 22 reads."""

import os
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from tensormorph import graph, progress, toolchain
from tensormorph.errors import TensorMorphError
from tensormorph.frontends import tflite, versions
from tensormorph.frontends.extras import require

__all__ = ["file_kind", "load"]


def file_kind(path: Path) -> Literal["mlir", "tflite", "torch"]:
    """The front end that a file needs, by its content."""
    try:
        with path.open("rb") as file:
            header = file.read(8)
    except OSError as error:
        raise TensorMorphError(f"cannot read {path}: {error.strerror}") from error
    if not header:
        raise TensorMorphError(f"{path} is empty")
    if header[4:] == b"TFL3":
        return "tflite"
    if not header.startswith(b"PK\x03\x04"):
        return "mlir"
    try:
        with zipfile.ZipFile(path) as archive:
            names = {Path(name).name for name in archive.namelist()}
    except zipfile.BadZipFile as error:
        raise TensorMorphError(f"{path} is a truncated or damaged archive") from error
    if names.isdisjoint({"archive_format", "serialized_exported_program.json"}):
        raise TensorMorphError(
            f"{path} is not a torch.export program; torch.save and TorchScript files hold none. "
            "Write one with torch.export.save(torch.export.export(module, inputs), path)"
        )
    return "torch"


def _batch_of(model: Path, example_inputs: Sequence[Any]) -> int | None:
    """The size that the examples give to the model's dynamic batch, if it has one."""
    declared = graph.load(model, weights=False).function().inputs
    for tensor, example in zip(declared, example_inputs, strict=False):
        if tensor.shape[:1] == (graph.DYNAMIC,) and np.ndim(example):
            return len(example)
    return None


def load(
    source: object,
    example_inputs: Sequence[Any] | None = None,
    batch: int | None = None,
    workdir: Path | None = None,
) -> Path:
    """Import a model and return the path of its TOSA bytecode, in a new folder under `workdir`.

    `source` is a torch.nn.Module, an ExportedProgram, or the path of MLIR text or bytecode, a
    .tflite file or a saved program. `example_inputs` fix a PyTorch model's shapes. They, or
    `batch`, pin a dynamic batch. Without `workdir`, the folder is a temporary one of the system's.
    """
    if batch is not None and batch < 1:
        raise TensorMorphError(f"the batch must be at least 1, not {batch}")
    if example_inputs is not None and hasattr(example_inputs, "shape"):
        example_inputs = [example_inputs]
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    kind = file_kind(path) if path else "torch"
    name = str(path or type(source).__name__)
    folder = Path(tempfile.mkdtemp(prefix="import-", dir=workdir))
    output, converted = folder / f"{Path(name).stem}.mlirbc", folder / "converted.txt"
    with progress.step(f"Importing {Path(name).name}"):
        if path and kind == "tflite":
            tflite.write_tosa(path, converted)
        elif kind == "torch":
            importer = require("tensormorph.frontends.pytorch", "torch")
            importer.write_tosa(path or source, example_inputs, batch, converted)
        versions.convert(path if path and kind == "mlir" else converted, output, name)
    if kind == "tflite":
        tflite.round_as_litert(output)
    converted.unlink(missing_ok=True)
    if example_inputs is not None and batch is None and kind != "torch":
        batch = _batch_of(output, example_inputs)
    if batch is not None and kind != "torch":
        unpinned = output.rename(folder / "unpinned.bc")
        set_batch = toolchain.pass_with_options("tensormorph-set-batch", {"size": batch})
        toolchain.run_pipeline(unpinned, [set_batch], output, flags=["--emit-bytecode"])
        unpinned.unlink()
    return output
