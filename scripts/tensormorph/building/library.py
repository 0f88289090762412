"""Takes a model through all the steps, and puts its library where the user wants it."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tensormorph import graph, running
from tensormorph.building import header, linker, lowering, optimizer, symbols
from tensormorph.building.options import Options
from tensormorph.graph.outline import Outline
from tensormorph.running.signature import Signature
from tensormorph.support import files, targets
from tensormorph.support.errors import TensorMorphError
from tensormorph.support.toolchain import Source


@dataclass(frozen=True)
class Built:
    signatures: list[Signature]
    source_bytes: int
    """Of the model's constants."""
    stored_bytes: int
    """Of the library's, as the kernels want them laid out."""


def _symbol_prefix(output: Path) -> str:
    return output.name.split(".")[0].removeprefix("lib")


def _is_whole(outline: Outline) -> bool:
    return all(function.has_body for function in outline.functions)


def build(source: Source, output: Path, options: Options) -> Built:
    """Optimize, lower and link. Each step maps the file that the one before it wrote."""
    targets.find(options.target)
    with files.scratch_folder() as folder:
        optimized = optimizer.optimize_to_file(source, folder, options)
        outline = optimized.outline
        symbols.check_outline(outline, variable_sizes=options.variable_sizes)
        prefix = _symbol_prefix(output)
        names = symbols.new_names(outline, prefix)
        signatures = symbols.with_contexts(symbols.signatures_of(outline, names), prefix)
        lowered = lowering.lower(optimized.tosa, names, folder, options)
        optimized.tosa.unlink()
        stored_bytes = lowered.weights.stat().st_size
        linker.link_kernels(lowered, output, signatures, options, whole=_is_whole(outline))
    return Built(signatures, optimized.source_bytes, stored_bytes)


def compile_library(
    source: Source, output: Path, options: Options | None = None
) -> list[Signature]:
    """Optimize `source` and compile it to the shared object `output`."""
    return build(source, output, options or Options()).signatures


def compile_module(module: graph.Module, output: Path, options: Options) -> list[Signature]:
    """Compile `module` as it is, renaming in it the functions that C cannot declare."""
    targets.find(options.target)
    outline = Outline.of(module)
    symbols.check_outline(outline, variable_sizes=options.variable_sizes)
    prefix = _symbol_prefix(output)
    signatures = symbols.with_contexts(symbols.assign_symbols(module, prefix), prefix)
    with files.scratch_folder() as folder:
        lowered = lowering.lower(graph.print_generic(module), (), folder, options)
        linker.link_kernels(lowered, output, signatures, options, whole=_is_whole(outline))
    return signatures


def header_path(library: Path) -> Path:
    """Where the header of `library` goes: libnet.so and libnet.so.1 both give libnet.h."""
    if (library.exists() and not library.is_file()) or library.suffix == ".h":
        raise TensorMorphError(f"cannot write a library to {library}: name a file such as model.so")
    return library.with_name(re.sub(r"(\.so)[.\d]*$", r"\1", library.name)).with_suffix(".h")


def check_destination(library: Path, sources: Sequence[Path] = ()) -> None:
    """Refuse to replace the model's own files, or a header that someone else wrote."""
    beside = header_path(library)
    files.check_spares(sources, library, beside)
    if beside.is_file() and not header.is_generated(beside):
        raise TensorMorphError(
            f"{beside} was not written by TensorMorph, and the header of {library.name} would "
            "replace it: move it, or choose another output"
        )


def publish(
    library: Path, output: Path, signatures: list[Signature], options: Options, *, keep: bool = True
) -> None:
    """Copy or move a compiled library to `output`, with its C header: both, or neither."""
    check_destination(output)
    with files.atomic_path(header_path(output)) as staged, files.atomic_path(output) as placed:
        staged.write_text(
            header.c_header(signatures, output.name, options.target), encoding="utf-8"
        )
        (shutil.copyfile if keep else shutil.move)(library, placed)


def load(source: Source, options: Options | None = None) -> running.CompiledFunction:
    """Compile `source` and load its main function, leaving no file."""
    with files.scratch_folder() as folder:
        compile_library(source, folder / "model.so", options)
        return running.load(folder / "model.so")
