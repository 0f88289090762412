"""Turns a model, in any form that TensorMorph takes, into TOSA that MLIR 22 reads."""

import os
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from tensormorph import graph
from tensormorph.importing import versions
from tensormorph.importing.extras import require
from tensormorph.importing.open_sizes import Pin
from tensormorph.importing.refusals import Refusals
from tensormorph.importing.source import Request, Source
from tensormorph.importing.writer import Writer, save
from tensormorph.support import progress, toolchain
from tensormorph.support.errors import TensorMorphError

__all__ = ["Pin", "Request", "Source", "convert", "file_kind", "load", "open_sources"]

Kind = Literal["mlir", "onnx", "tflite", "torch"]

_READERS = {"onnx": "onnx", "tflite": "tflite", "torch": "pytorch"}


def file_kind(path: Path) -> Kind:
    """The reader that a file needs, by its content."""
    try:
        with path.open("rb") as file:
            header = file.read(48)
    except OSError as error:
        raise TensorMorphError(f"cannot read {path}: {error.strerror}") from error
    if not header:
        raise TensorMorphError(f"{path} is empty")
    if header.startswith(b"version https://git-lfs"):
        raise TensorMorphError(f"{path} is a Git LFS pointer: fetch the model with git lfs pull")
    if header[4:8] == b"TFL3":
        return "tflite"
    if header[0] == 8:  # ONNX has no magic number, but starts with the tag of its version.
        return "onnx"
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


def path_of(model: object) -> Path | None:
    return Path(model) if isinstance(model, str | os.PathLike) else None


def kind_of(model: object) -> Kind:
    if path := path_of(model):
        return file_kind(path)
    return "onnx" if type(model).__name__ == "ModelProto" else "torch"


def open_sources(model: object, request: Request) -> Mapping[str, Source]:
    """The model's functions in its framework's terms. An MLIR file has none."""
    kind = kind_of(model)
    if request.dynamic_shapes is not None and kind != "torch":
        raise TensorMorphError("dynamic_shapes is for a PyTorch module: use variable_sizes=True")
    if kind == "mlir":
        return {}
    with progress.step("Reading the model"):
        reader = require(f"tensormorph.importing.{_READERS[kind]}.source", kind)
        sources: Mapping[str, Source] = reader.open_sources(path_of(model) or model, request)
    return sources


def _batch_of(model: Path, request: Request, scratch: Path) -> int | None:
    """The size that the examples give to the model's dynamic batch."""
    examples = request.example_inputs or ()
    leading = {len(example) for example in examples if np.ndim(example)}
    if len(leading) <= 1:
        return next(iter(leading), None)
    versions.convert(model, scratch, str(model), settling_passes(Request()))
    declared = graph.load(scratch, weights=False).function(request.function).inputs
    for tensor, example in zip(declared, examples, strict=False):
        if tensor.shape[:1] == (graph.DYNAMIC,) and np.ndim(example):
            return len(example)
    return None


def settling_passes(request: Request, batch: int | None = None) -> list[str]:
    """They check the limits, keep the function that was asked for, and settle its shapes."""
    spell = toolchain.pass_with_options
    check = spell("tensormorph-check-limits", {"sizes": request.needs_static})
    passes = [check]
    if request.function is not None:
        passes.append(spell("tensormorph-select-function", {"name": request.function}))
    if batch:
        passes.append(spell("tensormorph-set-batch", {"size": batch}))
    if request.needs_static:
        passes += ["tensormorph-infer-results", check, "tensormorph-weights-to-resources"]
    return passes


def _convert_mlir(path: Path, request: Request, output: Path) -> None:
    if request.sizes:
        raise TensorMorphError(
            "the sizes of an MLIR file have no names: pin its batch with --batch, or keep them all "
            "with --variable-sizes"
        )
    batch = request.batch
    if not request.variable_sizes or request.pins_the_rest:
        batch = batch or _batch_of(path, request, output) or request.default_batch
    passes = settling_passes(request, batch)
    versions.convert(path, output, str(path), passes, to_compile=request.needs_static)


def convert(
    model: object, sources: Mapping[str, Source], request: Request, workdir: Path | None
) -> Path:
    """The path of the model's TOSA bytecode, in a new folder under `workdir`."""
    name = Path(next((source.name for source in sources.values()), None) or os.fspath(model))  # type: ignore[call-overload]
    output = Path(tempfile.mkdtemp(prefix="import-", dir=workdir)) / f"{name.stem[:80]}.mlirbc"
    with progress.step(f"Importing {name.name}"):
        if not sources:
            _convert_mlir(name, request, output)
            return output
        refusals = Refusals()
        writers = {function: Writer(refusals) for function in sources}
        for function, writer in writers.items():
            with writer.program.writing():
                sources[function].write(writer)
        refusals.check(str(name))
        save(writers, output, settling_passes(request))
    return output


def load(
    source: object,
    example_inputs: Sequence[Any] | None = None,
    batch: int | None = None,
    workdir: Path | None = None,
    *,
    sizes: Mapping[str, Pin] | None = None,
    variable_sizes: bool = False,
) -> Path:
    """Import a model and return the path of its TOSA bytecode, in a new folder under `workdir`.

    `source` is a torch.nn.Module, an ExportedProgram, an ONNX ModelProto, or the path of a file.
    `example_inputs` fix a PyTorch model's shapes. They, `batch` and `sizes` pin open sizes. Without
    `workdir`, the folder is a temporary one of the system's.
    """
    if example_inputs is not None and hasattr(example_inputs, "shape"):
        example_inputs = [example_inputs]
    request = Request(example_inputs, batch=batch, sizes=sizes or {}, variable_sizes=variable_sizes)
    return convert(source, open_sources(source, request), request, workdir)
