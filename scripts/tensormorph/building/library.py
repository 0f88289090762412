"""Takes a model through all the steps, and puts its library where the user wants it."""

import re
import shutil
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from tensormorph import graph, running
from tensormorph.building import cache, header, kernels, linker, lowering, optimizer, symbols
from tensormorph.building.options import Options
from tensormorph.graph.outline import Outline
from tensormorph.running import signature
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
    remarks: str = ""
    scalar_warning: str | None = None
    key: str = ""
    """Of its entry in the cache."""
    is_cached: bool = False


def _symbol_prefix(output: Path) -> str:
    return output.name.split(".")[0].removeprefix("lib")


def _is_whole(outline: Outline) -> bool:
    return all(function.has_body for function in outline.functions)


def _build_anew(source: Source, output: Path, options: Options) -> Built:
    """Optimize, lower and link. Each step maps the file that the one before it wrote."""
    own, chosen = _symbol_prefix(output), symbols.checked_prefix(options.prefix)
    with files.scratch_folder() as folder:
        optimized = optimizer.optimize_to_file(source, folder, options)
        outline = optimized.outline
        symbols.check_outline(outline, variable_sizes=options.variable_sizes)
        names = (
            symbols.prefixed_names(outline, chosen) if chosen else symbols.new_names(outline, own)
        )
        signatures = symbols.with_contexts(symbols.signatures_of(outline, names), own, chosen)
        lowered = lowering.lower(optimized.tosa, names, folder, options)
        optimized.tosa.unlink()
        stored_bytes = lowered.weights.stat().st_size
        kernels.warn_of_scalar_loops(warning := kernels.scalar_warning(lowered.functions))
        linker.link_kernels(lowered, output, signatures, options, whole=_is_whole(outline))
    return Built(signatures, optimized.source_bytes, stored_bytes, optimized.remarks, warning)


def from_cache(key: str, output: Path) -> Built | None:
    if not (facts := cache.fetch(key, output)):
        return None
    signatures, _ = signature.from_json(facts["signatures"].encode())
    built = Built(**facts | {"signatures": signatures, "is_cached": True})
    sys.stderr.write(built.remarks)
    kernels.warn_of_scalar_loops(built.scalar_warning)
    return built


def build(source: Source, output: Path, options: Options) -> Built:
    """The name of `output` says whether it is a shared object, an archive or an object file."""
    targets.find(options.target)
    if not cache.serves(options):
        return _build_anew(source, output, options)
    model = cache.digest([source]) if isinstance(source, Path) else source
    key = cache.key(options, model, output.name)
    if built := from_cache(key, output):
        return built
    built = replace(_build_anew(source, output, options), key=key)
    table = signature.to_json(built.signatures, options.target)
    cache.store(key, output, asdict(replace(built, signatures=[])) | {"signatures": table})
    return built


def compile_library(
    source: Source, output: Path, options: Options | None = None
) -> list[Signature]:
    """Optimize `source` and compile it to `output`."""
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
        kernels.warn_of_scalar_loops(kernels.scalar_warning(lowered.functions))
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
        return running.choose(running.load_all(folder / "model.so", copy=False))
