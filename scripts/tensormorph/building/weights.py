"""Joins files of weights and turns them into what the linker takes, a piece at a time."""

import hashlib
import os
import struct
from collections.abc import Sequence
from pathlib import Path

from tensormorph.support import mapped, toolchain

SYMBOL = "tensormorph.weights"

PIECE_BYTES = 128 << 20
"""The assembler and the linker each hold a whole piece in memory."""

_ALIGNMENT = 64
_SECTION = ".tensormorph.weights"

# Code reaches its other data, and the start of the weights, with 32-bit offsets.
_PLACE_LAST = f"""\
SECTIONS {{
  {_SECTION} ALIGN(CONSTANT(MAXPAGESIZE)) : {{ KEEP(*({_SECTION})) }}
}} INSERT AFTER .bss;
"""


Placement = tuple[int, ...]
"""The words of that struct in plugin/packing/deferred.h. The first two are its offset and size."""

_PLACEMENT = struct.Struct("15q")


class Pool:
    """A file of weights for several targets, which holds equal ones once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._offsets: dict[bytes, int] = {}
        path.write_bytes(b"")

    def _offset_of(self, weight: memoryview) -> int:
        digest = hashlib.sha256()
        for chunk in mapped.chunks(weight):
            digest.update(chunk)
        if (key := digest.digest()) not in self._offsets:
            with self.path.open("ab") as file:
                self._offsets[key] = file.tell()
                file.writelines(mapped.chunks(weight))
                file.write(bytes(-len(weight) % _ALIGNMENT))
        return self._offsets[key]

    def add(self, weights: Path, forms: Path) -> list[Placement]:
        """Takes the plugin's `weights-file` and `forms-file`."""
        whole = mapped.map_file(weights)
        return [
            (self._offset_of(whole[offset : offset + size]), size, *form)
            for offset, size, *form in _PLACEMENT.iter_unpack(forms.read_bytes())
        ]


def _assembly(weights: Path, section: str, start: int, size: int) -> str:
    path = "".join(f"\\{byte:03o}" for byte in bytes(weights.absolute()))
    label = [f".globl {SYMBOL}", f".hidden {SYMBOL}", f"{SYMBOL}:"] if start == 0 else []
    lines = [
        '.file "weights"',  # Or the linker would record the name of a temporary file.
        '.section .note.GNU-stack,"",%progbits',
        f'.section {section},"a",%progbits',
        f".balign {_ALIGNMENT}",
        *label,
        f'.incbin "{path}", {start}, {size}' if size else "",
    ]
    return "\n".join([*lines, ""])


def linker_inputs(
    weights: Path, target_flags: Sequence[str | Path], *, static: bool
) -> list[str | Path]:
    """Arguments of clang that define `SYMBOL` as the file's bytes. Scratch files go beside it."""
    size = weights.stat().st_size
    os.truncate(weights, size | 1)  # LLVM reads, and does not map, a file that ends with a page.
    if size <= PIECE_BYTES:
        source = weights.with_suffix(".s")
        source.write_text(_assembly(weights, ".rodata", 0, size), encoding="ascii")
        return [source]
    script = weights.with_suffix(".ld")
    script.write_text(_PLACE_LAST, encoding="ascii")
    pieces: list[Path] = []
    for start in range(0, size, PIECE_BYTES):
        pieces.append(weights.with_suffix(f".{len(pieces)}.o"))
        command = [toolchain.tool("clang"), *target_flags, "-c", "-x", "assembler", "-"]
        # The user's own link has no script of ours, and puts .lrodata last.
        text = _assembly(
            weights, ".lrodata" if static else _SECTION, start, min(PIECE_BYTES, size - start)
        )
        toolchain.run([*command, "-o", pieces[-1]], text, scratch=weights.parent)
    weights.unlink()
    placing: list[str | Path] = [] if static else ["-T", script]
    return [*pieces, *placing, "-Wl,--build-id=none"]  # An ID would read and hash them all.
