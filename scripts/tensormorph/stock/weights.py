"""Constants as raw bytes for the linker. As LLVM text, ResNet-18's would cost a minute."""

import json
from collections.abc import Mapping
from pathlib import Path

from tensormorph.graph import Op

ALIGNMENT = 64
_UNLIKE_NUMPY = ("i4", "i48", "index")


def can_be_bytes(op: Op) -> bool:
    """Whether this is a constant that NumPy lays out as stock lowering does."""
    if not op.is_constant or not op.constant_text.startswith("dense"):
        return False
    return op.results[0].type.is_tensor and op.results[0].type.element not in _UNLIKE_NUMPY


def write_assembly(contents: Mapping[str, Path], output: Path) -> Path:
    """Define each symbol as the bytes of its file."""
    lines = ['.section .note.GNU-stack,"",%progbits', ".section .rodata"]
    for symbol, path in contents.items():
        quoted = json.dumps(str(path), ensure_ascii=False)
        lines += [f".globl {symbol}", f".balign {ALIGNMENT}", f"{symbol}:", f".incbin {quoted}"]
    output.write_text("\n".join([*lines, ""]), encoding="utf-8")
    return output
