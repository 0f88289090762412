"""Compiles the C run time that every library carries."""

import functools
import re
from pathlib import Path

from tensormorph.support import files, toolchain

FOLDER = Path(__file__).with_name("runtime")

# A context does so little in a call that optimizing it would only slow the build.
_UNITS = {"-O0": ("context.c", "state.c", "processor.c"), "-O1": ("threads.c", "variants.c")}


def _clang(machine: str) -> list[str | Path]:
    return [toolchain.tool("clang"), f"--target={machine}-linux-gnu", "-std=c11", "-fPIC"]


@functools.cache
def _common(machine: str) -> list[bytes]:
    with files.scratch_folder() as folder:
        for level, names in _UNITS.items():
            source = "".join(f'#include "{name}"\n' for name in names)
            flags: list[str | Path] = [level, "-I", FOLDER, "-c", "-x", "c", "-"]
            toolchain.run([*_clang(machine), *flags, "-o", folder / f"{level}.o"], source, folder)
        return [path.read_bytes() for path in sorted(folder.glob("*.o"))]


@functools.cache
def _unpacker(machine: str) -> bytes:
    """The plugin's own packing code. Its names are made local, since a model may use them too."""
    root = toolchain.shared_folder("source")
    sources = [FOLDER / "unpack.c", *sorted(root.rglob("*.c"))]
    flags: list[str | Path] = ["-O2", "-ffp-contract=off", "-fvisibility=hidden", "-I", root]
    with files.scratch_folder() as folder:
        joined = folder / "unpack.o"
        command = [*_clang(machine), *flags, "-DNDEBUG", "-r", "-nostdlib", *sources, "-o", joined]
        toolchain.run(command, scratch=folder)
        toolchain.run([toolchain.tool("llvm-objcopy"), "-G", "tensormorph.unpack", joined])
        return joined.read_bytes()


def write_objects(machine: str, folder: Path, *, unpacks: bool) -> list[Path]:
    contents = [*_common(machine), _unpacker(machine)] if unpacks else _common(machine)
    paths = [folder / f"runtime{number}.o" for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    return paths


def context_declarations() -> str:
    """Of the context's types and functions, under the run time's own names."""
    text = (FOLDER / "context.h").read_text(encoding="ascii").rpartition("<stdint.h>")[2]
    return re.sub(r",\n {8,}", ", ", text.strip())


def exported_suffixes() -> list[str]:
    """What follows `tensormorph_context` in the name of each function that a library exports."""
    text = context_declarations() + (FOLDER / "library.h").read_text(encoding="ascii")
    return re.findall(r"tensormorph_context(_\w+)\(", text)
