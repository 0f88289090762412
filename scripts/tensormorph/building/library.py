"""Takes a model through all the steps, and puts its library where the user wants it."""

import re
from collections.abc import Sequence
from pathlib import Path

from tensormorph import running
from tensormorph.building import header
from tensormorph.building.lowering import compile_module
from tensormorph.building.optimizer import optimize
from tensormorph.building.options import Options
from tensormorph.running.signature import Signature
from tensormorph.support import files
from tensormorph.support.errors import TensorMorphError
from tensormorph.support.toolchain import Source


def compile_library(
    source: Source, output: Path, options: Options | None = None
) -> list[Signature]:
    """Optimize `source` and compile it to the shared object `output`."""
    options = options or Options()
    return compile_module(optimize(source, options), output, options)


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


def publish(library: Path, output: Path, signatures: list[Signature], options: Options) -> None:
    """Copy a compiled library to `output`, with its C header: both, or neither."""
    check_destination(output)
    with files.atomic_path(header_path(output)) as staged:
        staged.write_text(
            header.c_header(signatures, output.name, options.target), encoding="utf-8"
        )
        files.copy(library, output)


def load(source: Source, options: Options | None = None) -> running.CompiledFunction:
    """Compile `source` and load its main function, leaving no file."""
    with files.scratch_folder() as folder:
        compile_library(source, folder / "model.so", options)
        return running.load(folder / "model.so")
