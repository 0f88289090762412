"""The lexical layer of MLIR's text: strings, brackets and comma-separated lists."""

import re

from tensormorph.support.errors import TensorMorphError

_SIGNIFICANT = re.compile(r'->|>=|["<>()\[\]{},]')
_ESCAPE = re.compile(rb'\\([0-9A-Fa-f]{2}|[\\"nt])')
_NAMED_ESCAPES = {b"n": b"\n", b"t": b"\t", b"\\": b"\\", b'"': b'"'}


def split_group(text: str, start: int) -> tuple[list[str], int]:
    """Split the bracketed group at `start` on its own commas. Also give the position after it."""
    items: list[str] = []
    depth, position, item_start = 0, start, start + 1
    while token := _SIGNIFICANT.search(text, position):
        position, symbol = token.end(), token[0]
        if symbol == '"':
            # MLIR prints a quote in a string as \22, so one search skips megabytes of weights.
            position = text.index('"', position) + 1
        elif symbol in "<([{":
            depth += 1
        elif symbol == "," and depth == 1:
            items.append(text[item_start : token.start()].strip())
            item_start = position
        elif symbol in ">)]}":
            depth -= 1
            if depth == 0:
                last = text[item_start : token.start()].strip()
                return [*items, last] if last else items, position
    raise TensorMorphError(f"unbalanced brackets in MLIR text: {text[start : start + 80]}")


def unquote(literal: str) -> str:
    """The text of an MLIR string literal."""

    def unescape(escape: re.Match[bytes]) -> bytes:
        return _NAMED_ESCAPES.get(escape[1]) or bytes.fromhex(escape[1].decode())

    return _ESCAPE.sub(unescape, literal[1:-1].encode()).decode(errors="surrogateescape")


def quote(text: str) -> str:
    """An MLIR string literal, escaped as MLIR prints it."""
    encoded = text.encode(errors="surrogateescape").replace(b"\\", b"\\\\")
    return '"' + re.sub(rb'[^ -~]|"', lambda byte: b"\\%02X" % byte[0][0], encoded).decode() + '"'


def symbol_reference(name: str) -> str:
    """`@name`, quoted where MLIR quotes it."""
    return "@" + (name if re.fullmatch(r"[A-Za-z_][\w$.]*", name, re.ASCII) else quote(name))
