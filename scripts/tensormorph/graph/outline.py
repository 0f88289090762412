"""What building needs to know of a module: its functions, without their ops or weights."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tensormorph.graph import interface
from tensormorph.graph.ir import Function, Module, parse_function_type
from tensormorph.graph.syntax import unquote
from tensormorph.graph.types import Type
from tensormorph.support import toolchain


@dataclass(frozen=True)
class Declaration:
    name: str
    inputs: list[Type]
    outputs: list[Type]
    has_body: bool
    is_public: bool
    interface_text: str | None

    @staticmethod
    def of(function: Function) -> "Declaration":
        return Declaration(
            function.name,
            function.inputs,
            function.outputs,
            function.has_body,
            function.is_public,
            function.op.attribute(interface.ATTRIBUTE),
        )

    @staticmethod
    def from_data(data: dict[str, Any]) -> "Declaration":
        inputs, outputs = parse_function_type(data["type"])
        described = data["interface"] and unquote(data["interface"])
        name = unquote(data["name"])
        return Declaration(name, inputs, outputs, data["defined"], data["public"], described)

    @property
    def interface(self) -> interface.Interface:
        counts = len(self.inputs), len(self.outputs)
        return interface.Interface.from_text(self.interface_text, self.name, *counts)


@dataclass(frozen=True)
class Outline:
    functions: list[Declaration]
    elided: list[str]
    """Where the constants are whose values the module lacks."""
    weight_bytes: int = 0
    """Known only to the plugin."""

    @staticmethod
    def of(module: Module) -> "Outline":
        elided = [op.location for op in module.walk() if op.is_elided]
        return Outline(list(map(Declaration.of, module.functions)), elided)

    @staticmethod
    def read(path: Path) -> "Outline":
        """From the file that `listing_pass` wrote."""
        data = json.loads(path.read_bytes())
        functions = list(map(Declaration.from_data, data["functions"]))
        return Outline(functions, data["elided"], data["weight_bytes"])


def listing_pass(path: Path) -> str:
    return toolchain.pass_with_options("tensormorph-list-functions", {"file": path})
