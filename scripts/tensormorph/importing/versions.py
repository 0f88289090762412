"""Reads TOSA written by other MLIR versions, or says why it cannot."""

import codecs
import math
import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tensormorph import graph
from tensormorph.importing import mlir_text
from tensormorph.importing.weights import weights_beside
from tensormorph.support import mapped, toolchain
from tensormorph.support.errors import TensorMorphError

BYTECODE_MAGIC = b"ML\xefR"

_HEADER_BYTES = 64
_CAST_FLAG = re.compile(
    rb"(tosa\.cast\b[^\n:{]*?) <?\{input_unsigned = (true|false)\}>?",
)
_QUOTED_ENUM = re.compile(rb'\b(nan_mode|rounding_mode) = "([A-Z_]+)"')
_QUOTED_RESIZE_MODE = re.compile(rb'\bmode = "(BILINEAR|NEAREST_NEIGHBOR)"')
_HEX_BOOLEANS = re.compile(rb'dense<"0x(\w+)">( : tensor<((?:\d+x)+)i1>)')
_BEFORE_TOSA_1 = re.compile(
    rb'tosa\.const"?\s*(?:\(\))?\s*<?\{\s*(value) =|tosa\.(fully_connected|int_div|div|reluN)\b'
    rb"|\b(new_shape|min_fp|max_int|quantization_info|double_round|multiples|out_shape|"
    rb"start(?= = array)|shift(?= = \d)) ="
)
_UNKNOWN_OP = re.compile(
    r":(\d+):\d+: error: .*(?:unregistered operation|with an unregistered dialect"
    r"|is unknown|not found for custom op)"
)
_GENERIC_ADVICE = (
    "Print it with that version's tools and --mlir-print-op-generic, and import the text"
)


def _packed_booleans(match: re.Match[bytes]) -> bytes:
    """Newer MLIR stores a byte for each i1, and MLIR 22 a bit."""
    data = np.frombuffer(bytes.fromhex(match[1].decode()), np.uint8)
    if data.size == 1 or data.size != math.prod(map(int, match[3].split(b"x")[:-1])):
        return match[0]
    return b'dense<"0x%s">%s' % (np.packbits(data, bitorder="little").data.hex().encode(), match[2])


def respell(text: bytes) -> bytes:
    """The same module as MLIR 22 spells it. Every line keeps its number."""
    text = text.removeprefix(codecs.BOM_UTF8)
    # A true flag becomes a plain attribute, which parses, so that `check_meaning` can name its op.
    text = _CAST_FLAG.sub(
        lambda cast: cast[1] + (b" {input_unsigned = true}" if cast[2] == b"true" else b""), text
    )
    text = _QUOTED_ENUM.sub(rb"\1 = #tosa.\1<\2>", text)
    text = _QUOTED_RESIZE_MODE.sub(rb"mode = #tosa.resize_mode<\1>", text)
    return _HEX_BOOLEANS.sub(_packed_booleans, text) if b"xi1>" in text else text


def writer_version(bytecode: bytes) -> int | None:
    version = re.match(rb"ML\xefR.MLIR(\d+)\.", bytecode, re.DOTALL)
    return int(version[1]) if version else None


def _unknown_op(content: bytes, error: toolchain.ToolError) -> str | None:
    """The op on the line that MLIR does not know, which its message does not always name."""
    where = _UNKNOWN_OP.search(str(error))
    line = content.split(b"\n")[int(where[1]) - 1] if where else b""
    op = re.match(rb'\s*(?:%[^=]*= )?"?(\w+\.[\w.]+)', line)
    return op[1].decode() if op else None


def explain_failure(name: str, content: bytes, error: toolchain.ToolError) -> str:
    """Why mlir-opt refused `content`, and what to do about it."""
    ours = toolchain.LLVM_VERSION
    if content.startswith(BYTECODE_MAGIC):
        version = writer_version(content)
        if version in (None, ours):
            return f"{name} is damaged or foreign MLIR bytecode: {error}"
        age = "newer" if version and version > ours else "older"
        return (
            f"{name} is bytecode from MLIR {version}, {age} than the MLIR {ours} that TensorMorph "
            f"reads. {_GENERIC_ADVICE}, or import the source model itself.\n{error}"
        )
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return f"{name} is UTF-16 text: save it as UTF-8"
    if b"\0" in content[:4096]:
        return f"{name} is not MLIR text or bytecode, ONNX, TFLite or a torch.export program"
    if old := _BEFORE_TOSA_1.search(content):
        return (
            f"{name} is TOSA older than 1.0 (it has `{old[old.lastindex or 0].decode()}`). Convert "
            f"the model again with a current front end: tensormorph import MODEL.pt2 or "
            f"MODEL.tflite.\n{error}"
        )
    if unknown := _unknown_op(content, error):
        if unknown.startswith("tosa."):
            return (
                f"{name} has {unknown}, which is misspelt or newer than MLIR {ours}'s TOSA. "
                f"Convert the model for TOSA 1.0.\n{error}"
            )
        return (
            f"{name} has {unknown}, which was not converted to TOSA: spell it with other ops, "
            f"or move it out of the model.\n{error}"
        )
    if re.search(rb"= tosa\.\w+ [^\n:{]*\w\(", content) or "invalid properties" in str(error):
        return (
            f"{name} looks like TOSA from an MLIR newer than {ours}. {_GENERIC_ADVICE}; if it is "
            f"generic already, convert the model for TOSA 1.0.\n{error}"
        )
    return str(error)


def check_meaning(name: str, bytecode: Path, version: int | None) -> None:
    """Refuse what MLIR 22 accepts from a newer MLIR but understands differently."""
    newer = version is not None and version > toolchain.LLVM_VERSION
    for op in graph.load(bytecode, weights=False).walk():
        if op.name == "tosa.cast" and op.attribute("input_unsigned"):
            raise TensorMorphError(
                f"{name}: the tosa.cast at {op.location} has input_unsigned = true, which is newer "
                f"than MLIR {toolchain.LLVM_VERSION} and would be read as signed. "
                "Give the model a signed or floating-point input"
            )
        booleans = op.is_constant and op.results[0].type.element == "i1"
        if newer and booleans and not op.constant_text.startswith(("dense<true>", "dense<false>")):
            raise TensorMorphError(
                f"{name} is bytecode from MLIR {version}, which stores i1 constants differently "
                f"from MLIR {toolchain.LLVM_VERSION}. {_GENERIC_ADVICE}"
            )


def _parses(readable: Path, folder: Path | None) -> bool:
    try:
        toolchain.run_pipeline(
            readable, output=Path(os.devnull), flags=["--emit-bytecode"], folder=folder
        )
    except toolchain.ToolError:
        return False
    return True


def convert(
    source: Path, output: Path, name: str, passes: Sequence[str] = (), *, to_compile: bool = False
) -> None:
    """Write MLIR text or bytecode, after `passes`, as MLIR 22 bytecode. Messages call it `name`."""
    whole = mapped.map_file(source)
    content = bytes(whole[:_HEADER_BYTES])
    version, readable, folder = writer_version(content), source, None
    with weights_beside(output) as weights:
        if not content.startswith(BYTECODE_MAGIC):
            splitter = mlir_text.Splitter(source, weights, dense=to_compile)
            content, loading = splitter.split(), splitter.loading_passes()
            mlir_text.check_nesting(content, name)
            if (respelled := respell(content)) != content or loading:
                # Locations will name this file, so it is run from a folder of its own.
                readable, folder = Path(source.name), output.with_name("text")
                folder.mkdir(exist_ok=True)
                (folder / readable).write_bytes(respelled)
            passes = [*loading, *passes]
        try:
            toolchain.run_pipeline(
                readable, passes, output.absolute(), flags=["--emit-bytecode"], folder=folder
            )
        except toolchain.ToolError as error:
            is_ours = "past the limit" in str(error) or _parses(readable, folder)
            cause = str(error) if is_ours else explain_failure(name, content, error)
            raise TensorMorphError(cause.replace(f"{readable}:", f"{name}:")) from error
    flag = b"input_unsigned"
    has_flag = flag in content or (
        content.startswith(BYTECODE_MAGIC) and mapped.find(whole, flag) < len(whole)
    )
    if has_flag or version not in (None, toolchain.LLVM_VERSION):
        check_meaning(name, output, version)
