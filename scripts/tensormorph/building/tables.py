"""Constant tables and small functions as LLVM IR, which joins the model's.

That spares each build a run of the C compiler.
"""

from collections.abc import Iterable

from tensormorph.graph import Type
from tensormorph.graph.syntax import quote

_SCALARS = {"f32": "float", "f64": "double", "index": "i64"}


def argument_type(value: Type) -> str:
    return "ptr" if value.is_tensor else _SCALARS.get(value.element, value.element)


def struct(fields: Iterable[str]) -> str:
    """Of fields that are each a type and a value."""
    listed = list(fields)
    return f"{{{', '.join(each.split()[0] for each in listed)}}} {{{', '.join(listed)}}}"


class Tables:
    def __init__(self, name: str) -> None:
        self._name = name
        self.lines: list[str] = []

    def _constant(self, text: str) -> str:
        name = f"@tensormorph.{self._name}.{len(self.lines)}"
        self.lines.append(f"{name} = private constant {text}")
        return f"ptr {name}"

    def string(self, text: str) -> str:
        size = len(text.encode(errors="surrogateescape")) + 1
        return self._constant(f"[{size} x i8] c{quote(text + chr(0))}")

    def array(self, items: Iterable[str]) -> str:
        """Of words, or of structs of them, each with its type."""
        listed = list(items)
        element = listed[0].rpartition(" {")[0] or listed[0].split()[0] if listed else "i64"
        return self._constant(f"[{len(listed)} x {element}] [{', '.join(listed)}]")

    def numbers(self, values: Iterable[int]) -> str:
        return self.array(f"i64 {value}" for value in values)

    def strings(self, texts: Iterable[str]) -> str:
        """Up to a null."""
        return self.array([*map(self.string, texts), "ptr null"])

    @property
    def text(self) -> str:
        return "\n".join(["", *self.lines, ""])
