"""MLIR text, with its large constants taken out as raw bytes.

MLIR's parser would hold their digits and their bytes at once, and never free a dense attribute.
"""

import binascii
import hashlib
import json
import math
import re
from pathlib import Path

import numpy as np

from tensormorph.importing.weights import WeightsFile
from tensormorph.support import mapped, toolchain
from tensormorph.support.errors import TensorMorphError

MOST_BRACKETS = 1024
LEAST_DIGITS = 1 << 20

_ALIGNMENT_DIGITS = 8  # They start a resource's blob.
_EMPTY_BLOB = b'"0x10000000"'
_CONTEXT_BYTES = 512
_BUILTIN_RESOURCES = re.compile(rb"\{-#\s*dialect_resources:\s*\{\s*builtin:\s*\{")
_RESOURCE_KEY = re.compile(rb"[{,]\s*([\w.$]+)\s*:\s*\Z")
_DENSE_START = re.compile(rb"(?:\bvalues\s*=|\barith\.constant)\s*dense<\Z")
_DENSE_TYPE = re.compile(rb">\s*:\s*tensor<((?:\d+x)+)(?:b?f|[su]?i)(8|16|32|64)>")
_NOT_SYNTAX = re.compile(rb'"[^"\\\n]*(?:\\.[^"\\\n]*)*"|//.*|->|[<>]=')
_NOT_BRACKETS = bytes(set(range(256)) - set(b"([{<>}])"))


def check_nesting(text: bytes, name: str) -> None:
    """MLIR's parser recurses for each bracket, until its stack overflows."""
    brackets = np.frombuffer(_NOT_SYNTAX.sub(b"", text).translate(None, _NOT_BRACKETS), np.uint8)
    opens = np.isin(brackets, list(b"([{<")).view(np.int8)
    if (2 * opens - 1).cumsum(dtype=np.int32).max(initial=0) > MOST_BRACKETS:
        raise TensorMorphError(f"{name} nests brackets past the limit of {MOST_BRACKETS} levels")


class Splitter:
    """`dense` constants become resources only if asked, since that shows in printed TOSA."""

    def __init__(self, source: Path, weights: WeightsFile, *, dense: bool) -> None:
        self._text, self._weights, self._dense = mapped.map_file(source), weights, dense
        self._places: dict[str, tuple[int, int]] = {}
        self._in_resources = False

    def _store(self, key: str, digits: memoryview) -> bool:
        try:
            offset = self._weights.add_pieces(map(binascii.a2b_hex, mapped.chunks(digits)))
        except binascii.Error:
            return False  # MLIR says where.
        self._places[key] = offset, len(digits) // 2
        return True

    def _dense_key(self, digits: memoryview) -> str | None:
        """Equal constants get one key, as MLIR would give them one attribute."""
        digest = hashlib.sha256()
        for chunk in mapped.chunks(digits):
            digest.update(chunk)
        key = f"tensormorph_dense_{digest.hexdigest()}"
        return key if key in self._places or self._store(key, digits) else None

    def _respelled(self, before: bytes, digits: memoryview, after: bytes) -> bytes | None:
        """The text up to and with a long string, once that has gone to the weights."""
        header = _BUILTIN_RESOURCES.search(before)
        self._in_resources |= bool(header)
        self._in_resources &= b"}" not in before[header.end() if header else 0 :]
        near = before[-_CONTEXT_BYTES:]
        if self._in_resources and (entry := _RESOURCE_KEY.search(near)):
            stored = self._store(entry[1].decode(), digits[_ALIGNMENT_DIGITS:])
            return before + _EMPTY_BLOB if stored else None
        if self._dense and _DENSE_START.search(near) and (tensor := _DENSE_TYPE.match(after)):
            bits = math.prod(map(int, tensor[1].split(b"x")[:-1])) * int(tensor[2])
            if bits == 4 * len(digits) and (key := self._dense_key(digits)):
                return before.removesuffix(b"<") + b"_resource<" + key.encode()
        return None

    def split(self) -> bytes:
        """The rest of the text. Every line keeps its number."""
        text, parts, copied, end = self._text, [], 0, 0
        while (start := mapped.find(text, b'"0x', end)) < len(text):
            end = mapped.find(text, b'"', start + 1) + 1
            if end - start < LEAST_DIGITS or end > len(text):
                continue
            digits, after = text[start + len('"0x') : end - 1], text[end : end + _CONTEXT_BYTES]
            respelled = self._respelled(bytes(text[copied:start]), digits, bytes(after))
            parts.append(respelled or bytes(text[copied:end]))
            copied = end
        rest = b"".join([*parts, text[copied:]])
        mapped.done_reading(text)
        return rest

    def loading_passes(self) -> list[str]:
        """Those that put back what `split` took out."""
        if not self._places:
            return []
        table = self._weights.path.with_suffix(".json")
        table.write_text(json.dumps(self._places), encoding="utf-8")
        options = {"file": self._weights.path, "resources": table}
        return [toolchain.pass_with_options("tensormorph-load-weights", options)]
