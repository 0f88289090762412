"""Parses the generic form as mlir-opt prints it, which is one op or block label to a line."""

import re

from tensormorph.graph.ir import Block, Module, Op, Value, parse_function_type
from tensormorph.graph.syntax import split_group
from tensormorph.graph.types import Type
from tensormorph.support.errors import TensorMorphError

_OP_START = re.compile(r'(?:(%[^=]*) = )?"([^"]+)"(?=\()')
_BLOCK_LABEL = re.compile(r"\^[\w$.-]+")
_NAMED = re.compile(r'("[^"]*"|[^\s=:]+)(?: = |: )?')


def _dictionary(items: list[str]) -> dict[str, str]:
    return {name[1]: item[name.end() :] or "unit" for item in items if (name := _NAMED.match(item))}


def _result_names(text: str | None) -> list[str]:
    names: list[str] = []
    for group in text.split(", ") if text else ():
        name, _, count = group.partition(":")
        names += [f"{name}#{index}" for index in range(int(count))] if count else [name]
    return names


class _Parser:
    def __init__(self, text: str) -> None:
        self.lines = (line.lstrip() for line in text.split("\n"))
        self.module = Module()
        self.values: dict[str, Value] = {}
        self.used_before_defined: set[str] = set()

    def parse(self) -> Module:
        for line in self.lines:
            if line.startswith(("#", "!")):
                self.module.aliases.update(_dictionary([line]))
            elif line.startswith("{-#"):
                self.parse_resources()
            elif line and not line.startswith("//"):
                self.module.op = self.parse_op(line)
        return self.module

    def parse_resources(self) -> None:
        for line in self.lines:
            if line.startswith("#-}"):
                return
            if (key := _NAMED.match(line)) and line.startswith('"0x', key.end()):
                self.module.resources[key[1]] = line[key.end() : line.rindex('"') + 1]

    def use(self, name: str) -> Value:
        if name not in self.values:  # Blocks need not be printed in the order in which they run.
            self.values[name] = Value(name, Type.parse("none"))
            self.used_before_defined.add(name)
        return self.values[name]

    def define(self, name: str, value_type: Type, producer: Op | None) -> Value:
        value = self.values[name] if name in self.used_before_defined else Value(name, value_type)
        self.used_before_defined.discard(name)
        value.type, value.producer = value_type, producer
        self.values[name] = value
        return value

    def parse_op(self, line: str) -> Op:
        start = _OP_START.match(line)
        if not start:
            raise TensorMorphError(f"expected an op in MLIR's generic form, found: {line[:80]}")
        op = Op(self.module, start[2])
        operands, position = split_group(line, start.end())
        op.operands = [self.use(name) for name in operands]
        if line.startswith("[", position):
            op.successors, position = split_group(line, position)
        if line.startswith(" <{", position):
            properties, position = split_group(line, position + len(" <"))
            op.attributes = _dictionary(properties)
            op.property_names = frozenset(op.attributes)
            position += len(">")
        if line.startswith(" ({", position):
            line, position = self.parse_regions(op), len("})")
        if line.startswith(" {", position):
            attributes, position = split_group(line, position + len(" "))
            op.attributes.update(_dictionary(attributes))
        signature, _, location = line[position + len(" : ") :].partition(" loc(")
        op.location_text = location[:-1] or "unknown"
        results = zip(_result_names(start[1]), parse_function_type(signature)[1], strict=True)
        op.results = [self.define(name, result_type, op) for name, result_type in results]
        return op

    def parse_regions(self, op: Op) -> str:
        """Read `op`'s regions and give the line that closes the last."""
        op.regions.append([])
        for line in self.lines:
            if line.startswith("})"):
                return line
            if line.startswith("}, {"):
                op.regions.append([])
            elif label := _BLOCK_LABEL.match(line):
                op.regions[-1].append(self.parse_block_label(line, label[0]))
            elif line:
                if not op.regions[-1]:
                    op.regions[-1].append(Block())
                op.regions[-1][-1].ops.append(self.parse_op(line))
        raise TensorMorphError(f"the text ends inside {op.name}")

    def parse_block_label(self, line: str, label: str) -> Block:
        arguments = (
            _dictionary(split_group(line, len(label))[0])
            if line.startswith("(", len(label))
            else {}
        )
        types = {name: Type.parse(text.partition(" loc(")[0]) for name, text in arguments.items()}
        return Block(
            label, [self.define(name, argument_type, None) for name, argument_type in types.items()]
        )


def parse_generic(text: str) -> Module:
    """Parse the output of `mlir-opt --mlir-print-op-generic`. Constants are decoded on demand."""
    return _Parser(text).parse()
