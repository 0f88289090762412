"""Turns a file of weights into what the linker takes, a piece at a time."""

import os
from collections.abc import Sequence
from pathlib import Path

from tensormorph.support import toolchain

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


def _assembly(weights: Path, section: str, start: int, size: int) -> str:
    path = "".join(f"\\{byte:03o}" for byte in bytes(weights.absolute()))
    label = [f".globl {SYMBOL}", f".hidden {SYMBOL}", f"{SYMBOL}:"] if start == 0 else []
    lines = [
        '.section .note.GNU-stack,"",%progbits',
        f'.section {section},"a",%progbits',
        f".balign {_ALIGNMENT}",
        *label,
        f'.incbin "{path}", {start}, {size}' if size else "",
    ]
    return "\n".join([*lines, ""])


def linker_inputs(weights: Path, target_flags: Sequence[str | Path]) -> list[str | Path]:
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
        text = _assembly(weights, _SECTION, start, min(PIECE_BYTES, size - start))
        toolchain.run([*command, "-o", pieces[-1]], text, scratch=weights.parent)
    weights.unlink()
    return [*pieces, "-T", script, "-Wl,--build-id=none"]  # An ID would read and hash them all.
