"""The objects of a parsed module."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from tensormorph.graph import attributes
from tensormorph.graph.syntax import split_group, symbol_reference, unquote
from tensormorph.graph.types import Array, Type
from tensormorph.support.errors import TensorMorphError

_CONSTANT_ATTRIBUTES = {
    "tosa.const": "values",
    "tosa.const_shape": "values",
    "arith.constant": "value",
}
_LOCATION_PART = re.compile(r'("[^"]*")(:\d+:\d+)?|#loc\d*')


@dataclass(eq=False)
class Value:
    name: str
    type: Type
    producer: Op | None = field(default=None, repr=False)
    """None for a block's argument."""


@dataclass(eq=False)
class Block:
    label: str = "^bb0"
    arguments: list[Value] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class Op:
    module: Module
    name: str
    operands: list[Value] = field(default_factory=list)
    results: list[Value] = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)
    """Each attribute's text, inherent or not. `attribute` decodes one."""
    regions: list[list[Block]] = field(default_factory=list)
    successors: list[str] = field(default_factory=list)
    property_names: frozenset[str] = frozenset()
    location_text: str = "unknown"

    def __repr__(self) -> str:
        return f"<{self.name} at {self.location}>"

    def attribute(self, name: str, default: Any = None) -> Any:
        """A bool, number, string, list or array. An enum gives its case; all else, its text."""
        text = self.attributes.get(name)
        return default if text is None else attributes.decode(text, self.module.resources)

    @property
    def is_constant(self) -> bool:
        return self.name in _CONSTANT_ATTRIBUTES

    @property
    def constant_text(self) -> str:
        return self.attributes[_CONSTANT_ATTRIBUTES[self.name]]

    @property
    def is_elided(self) -> bool:
        """Whether this is a constant whose values the file does not hold."""
        key = attributes.resource_key(self.constant_text) if self.is_constant else None
        return key is not None and key not in self.module.resources

    def constant(self) -> Array:
        """The values of a tensor or shape constant, decoded at each call."""
        return attributes.elements(self.constant_text, self.module.resources)

    @property
    def locations(self) -> list[str]:
        """Each `file:line:column` and name in the op's location, fused ones flattened."""
        found: dict[str, None] = {}
        pending = list(_LOCATION_PART.finditer(self.location_text))[::-1]
        expanded: set[str] = set()
        while pending:
            part = pending.pop()
            if part[1]:
                found[unquote(part[1]) + (part[2] or "")] = None
            elif part[0] not in expanded:
                expanded.add(part[0])
                pending += list(_LOCATION_PART.finditer(self.module.aliases[part[0]]))[::-1]
        return list(found)

    @property
    def location(self) -> str:
        return next(iter(self.locations), "unknown")

    def blocks(self) -> Iterator[Block]:
        """Every block inside this op, outermost first."""
        for region in self.regions:
            for block in region:
                yield block
                for op in block.ops:
                    yield from op.blocks()

    def walk(self) -> Iterator[Op]:
        """Every op inside this one, in the order of the text."""
        for region in self.regions:
            for block in region:
                for op in block.ops:
                    yield op
                    yield from op.walk()


@dataclass(frozen=True)
class Function:
    """A view of a `func.func` op."""

    op: Op

    @property
    def name(self) -> str:
        return unquote(self.op.attributes["sym_name"])

    @property
    def has_body(self) -> bool:
        return bool(self.op.regions[0])

    @property
    def is_public(self) -> bool:
        return self.has_body and self.op.attribute("sym_visibility", "public") == "public"

    @property
    def is_called(self) -> bool:
        reference = symbol_reference(self.name)
        return any(op.attributes.get("callee") == reference for op in self.op.module.walk())

    @property
    def body(self) -> Block:
        """The entry block."""
        return self.op.regions[0][0]

    @property
    def inputs(self) -> list[Type]:
        return parse_function_type(self.op.attributes["function_type"])[0]

    @property
    def outputs(self) -> list[Type]:
        return parse_function_type(self.op.attributes["function_type"])[1]

    def set_type(self, inputs: Iterable[Type], outputs: Iterable[Type]) -> None:
        self.op.attributes["function_type"] = function_type(inputs, outputs)

    def walk(self) -> Iterator[Op]:
        return self.op.walk()


class Module:
    def __init__(self) -> None:
        self.op = Op(self, "builtin.module")
        self.aliases: dict[str, str] = {}
        self.resources: dict[str, str] = {}
        """Each blob's quoted hexadecimal text, by key."""

    def walk(self) -> Iterator[Op]:
        return self.op.walk()

    @property
    def functions(self) -> list[Function]:
        return [Function(op) for op in self.walk() if op.name == "func.func"]

    def function(self, name: str | None = None) -> Function:
        """The function called `name`; by default `main` or the first public one."""
        public = [function for function in self.functions if function.is_public]
        for function in self.functions:
            if function.name == (name or "main"):
                return function
        if public and name is None:
            return public[0]
        known = ", ".join(function.name for function in public) or "none"
        raise TensorMorphError(
            f"the model has no function {name or 'to run'} (public functions: {known})"
        )


def function_type(inputs: Iterable[Type], outputs: Iterable[Type]) -> str:
    return f"({', '.join(map(str, inputs))}) -> ({', '.join(map(str, outputs))})"


def parse_function_type(text: str) -> tuple[list[Type], list[Type]]:
    inputs, end = split_group(text, 0)
    rest = text[end + len(" -> ") :]
    outputs = split_group(rest, 0)[0] if rest.startswith("(") else [rest]
    return [Type.parse(item) for item in inputs], [Type.parse(item) for item in outputs]
