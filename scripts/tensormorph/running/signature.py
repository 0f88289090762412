"""The functions that a compiled library exports: their C names and their types."""

import ctypes
import functools
import json
import re
from dataclasses import dataclass, field

from tensormorph.graph import Type
from tensormorph.graph.interface import Interface
from tensormorph.graph.ir import function_type
from tensormorph.support.errors import TensorMorphError

TABLE_SYMBOL = "tensormorph_signatures"
"""Every library exports this JSON string, so that it can be called without its model."""

_FORMAT = "tensormorph-signatures"
_VERSION = 3


def table_symbol(prefix: str) -> str:
    return f"{prefix}_{TABLE_SYMBOL}" if prefix else TABLE_SYMBOL


@dataclass(frozen=True)
class Signature:
    name: str
    """The function's name in the model."""
    symbol: str
    """Its name in C."""
    inputs: tuple[Type, ...]
    outputs: tuple[Type, ...]
    interface: Interface = field(default_factory=Interface, compare=False)
    context: str = field(default="", compare=False)
    """What the names of its library's context functions start with, if there are any."""
    prefix: str = field(default="", compare=False)
    """What every name in its library starts with, if the user chose that."""

    def __post_init__(self) -> None:
        if self.interface == Interface():
            object.__setattr__(
                self, "interface", Interface.plain(len(self.inputs), len(self.outputs))
            )

    @property
    def is_static(self) -> bool:
        return all(value.is_static for value in self.inputs + self.outputs)

    @property
    def error_symbol(self) -> str:
        """The function that tells of a bad index or divisor. The first release wrote none."""
        start = f"{self.prefix}_" if self.prefix else ""
        return f"{start}tensormorph_error_{self.symbol.removeprefix(start)}"

    @property
    def type_text(self) -> str:
        return function_type(self.inputs, self.outputs)

    @property
    def keeps_name_as_alias(self) -> bool:
        """Whether a renamed function can also be exported under its own name, for dlsym."""
        linkable = re.fullmatch(r"(?!llvm\.|omp_|tensormorph_)[A-Za-z][\w.$-]*", self.name, re.A)
        is_plain = self.is_static and self.name != self.symbol and not self.prefix
        return is_plain and bool(linkable) and not in_c_library(self.name)


@functools.cache
def in_c_library(name: str) -> bool:
    try:
        ctypes.CDLL("libm.so.6")[name]  # The search covers libc, on which libm depends.
    except AttributeError:
        return False
    return True


def to_json(signatures: list[Signature], target: str) -> str:
    functions = [
        {
            "name": signature.name,
            "symbol": signature.symbol,
            "inputs": [str(value) for value in signature.inputs],
            "outputs": [str(value) for value in signature.outputs],
            "interface": signature.interface.to_data(),
            "context": signature.context,
            "prefix": signature.prefix,
        }
        for signature in signatures
    ]
    table = {"format": _FORMAT, "version": _VERSION, "target": target, "functions": functions}
    return json.dumps(table)


def from_json(text: bytes) -> tuple[list[Signature], str]:
    """The signatures and the target that `to_json` stored."""
    table = json.loads(text)
    if table["version"] > _VERSION:
        raise TensorMorphError(
            f"the library holds {_FORMAT} version {table['version']}, and this TensorMorph reads "
            f"up to version {_VERSION}: upgrade it"
        )
    signatures = [
        Signature(
            function["name"],
            function["symbol"],
            tuple(map(Type.parse, function["inputs"])),
            tuple(map(Type.parse, function["outputs"])),
            Interface.from_data(function["interface"]) if "interface" in function else Interface(),
            function.get("context", ""),
            function.get("prefix", ""),
        )
        for function in table["functions"]
    ]
    return signatures, table["target"]
