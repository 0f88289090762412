"""Splits long blocks into steps, so that the cost of stock lowering is linear in a model's depth.

Stock bufferization and LLVM take time and memory that grow with the square of a function's length,
and the code frees no buffer before it returns. So each op becomes a function of its own, which
equal ops share, and a function in C calls those in turn. Ops that a local value ties together, such
as a scalar or a tensor of open size, make one step.
"""

import itertools
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tensormorph.graph import Block, Module, Op, Type, Value
from tensormorph.graph.ir import function_type
from tensormorph.graph.syntax import quote
from tensormorph.stock import parameters, sequences, weights
from tensormorph.stock.editing import fresh, memref_of, remove_unused
from tensormorph.stock.sequences import Step, StepSequence

LONG_BLOCK = 48
"""Ops other than constants. For fewer, splitting costs more than it saves."""


@dataclass(frozen=True)
class _Group:
    """Neighbouring ops, with the values that they take from others and give to others."""

    ops: list[Op]
    inputs: list[Value]
    outputs: list[Value]


def _is_long(block: Block) -> bool:
    return sum(not op.is_constant for op in block.ops) > LONG_BLOCK


def has_long_block(module: Module) -> bool:
    return any(_is_long(block) for function in module.functions for block in function.op.blocks())


def _inputs_of(ops: Iterable[Op]) -> list[Value]:
    """What these ops, and those inside them, use and do not define."""
    used: dict[Value, None] = {}
    defined: set[Value] = set()
    for op in ops:
        defined.update(value for block in op.blocks() for value in block.arguments)
        for each in (op, *op.walk()):
            used.update(dict.fromkeys(each.operands))
            defined.update(each.results)
    return [value for value in used if value not in defined]


def _groups(ops: Sequence[Op], local: set[Value], used_later: set[Value]) -> Iterator[_Group]:
    """The shortest runs of `ops` between which no local value passes."""
    last_use = {value: index for index, op in enumerate(ops) for value in _inputs_of([op])}
    start = end = 0
    for index, op in enumerate(ops):
        end = max([end, index, *(last_use.get(x, index) for x in op.results if x in local)])
        if index == end:
            members, start = list(ops[start : end + 1]), end + 1
            results = (result for member in members for result in member.results)
            outputs = [x for x in results if x in used_later or last_use.get(x, end) > end]
            yield _Group(members, _inputs_of(members), outputs)


class _Copier:
    """Copies ops with their values numbered in order, and describes all but their locations."""

    def __init__(self) -> None:
        self.copies: dict[Value, Value] = {}
        self.description: list[Hashable] = []

    def values(self, values: Iterable[Value]) -> list[Value]:
        found = [self.copies.setdefault(x, Value(f"%{len(self.copies)}", x.type)) for x in values]
        self.description.append(tuple((value.name, value.type) for value in found))
        return found

    def block(self, block: Block) -> Block:
        self.description.append((block.label, len(block.ops)))
        return Block(block.label, self.values(block.arguments), list(map(self.op, block.ops)))

    def op(self, op: Op) -> Op:
        shape = tuple(map(len, op.regions)), tuple(op.successors)
        self.description.append((op.name, tuple(op.attributes.items()), shape))
        copy = replace(
            op,
            operands=self.values(op.operands),
            regions=[list(map(self.block, region)) for region in op.regions],
            results=self.values(op.results),
        )
        for result in copy.results:
            result.producer = copy
        return copy


class _Splitter:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.local = parameters.localize(module)
        self.constants = {
            op.results[0]: op
            for op in module.walk()
            if weights.can_be_bytes(op) and op.results[0] not in self.local
        }
        self.sequences: list[StepSequence] = []
        self._step_names: dict[Hashable, str] = {}

    def _add_function(
        self, name: str, inputs: Iterable[Type], outputs: Iterable[Type], body: list[Block]
    ) -> None:
        attributes = {"sym_name": quote(name), "function_type": function_type(inputs, outputs)}
        if not body:
            attributes |= {"sym_visibility": '"private"', "llvm.bareptr": "unit"}
        function = Op(self.module, "func.func", attributes=attributes, regions=[body])
        self.module.op.regions[0][0].ops.append(function)

    def _step(self, group: _Group) -> Step:
        copier, leave = _Copier(), Op(self.module, "func.return", group.outputs)
        body = copier.block(Block(arguments=group.inputs, ops=[*group.ops, leave]))
        key = tuple(copier.description)
        if key not in self._step_names:
            name = self._step_names[key] = f"tensormorph_step_{len(self._step_names)}"
            inputs, outputs = ([x.type for x in each] for each in (group.inputs, group.outputs))
            self._add_function(name, inputs, outputs, [body])
        return Step(self._step_names[key], group.inputs, group.outputs)

    def _call(self, groups: list[_Group], used_outside: set[Value]) -> Iterator[Op]:
        """The ops that stand for `groups`: a call, on buffers, of their sequence."""
        used = _inputs_of(op for group in groups for op in group.ops)
        inputs = {x: fresh(memref_of(x.type)) for x in used if x not in self.constants}
        given = (value for group in groups for value in group.outputs)
        outputs = {x: fresh(memref_of(x.type)) for x in given if x in used_outside}
        name, ports = f"tensormorph_sequence_{len(self.sequences)}", inputs | outputs
        self.sequences.append(StepSequence(name, list(ports), list(map(self._step, groups))))
        self._add_function(name, [buffer.type for buffer in ports.values()], [], [])

        module = self.module
        for value, buffer in inputs.items():
            yield Op(module, "bufferization.to_buffer", [value], [buffer], {"read_only": "unit"})
        for buffer in outputs.values():
            sizes = {"operandSegmentSizes": "array<i32: 0, 0>"}
            yield Op(module, "memref.alloc", [], [buffer], sizes)
        yield Op(module, "func.call", list(ports.values()), [], {"callee": f"@{name}"})
        for value, buffer in outputs.items():
            # The old name may be that of one result among several.
            value.name, value.producer = fresh(value.type).name, None
            flags = {"restrict": "unit", "writable": "unit"}
            yield Op(module, "bufferization.to_tensor", [buffer], [value], flags)

    def _can_move(self, group: _Group) -> bool:
        return self.local.isdisjoint([*group.inputs, *group.outputs])

    def _split_block(self, block: Block, region: list[Block]) -> None:
        *body, terminator = block.ops
        constants = [op for op in body if op.is_constant and op.results[0] in self.constants]
        computed = [op for op in body if not op.is_constant or op.results[0] not in self.constants]
        elsewhere = [op for other in region if other is not block for op in other.ops]
        used_later = set(_inputs_of([terminator, *elsewhere]))
        runs = itertools.groupby(_groups(computed, self.local, used_later), self._can_move)
        parts: list[list[Op]] = []
        for can_move, groups in reversed([(key, list(run)) for key, run in runs]):
            ops = [op for group in groups for op in group.ops]
            parts.append(list(self._call(groups, used_later)) if can_move else ops)
            used_later.update(_inputs_of(ops))
        block.ops = [*constants, *(op for part in reversed(parts) for op in part), terminator]

    def split_inside(self, op: Op) -> None:
        for region in op.regions:
            for block in region:
                for inner in block.ops:
                    self.split_inside(inner)
                if _is_long(block):
                    self._split_block(block, region)


def split(module: Module, folder: Path) -> list[Path]:
    """Split the long blocks of `module`. Gives the files that must be linked with what is left."""
    splitter = _Splitter(module)
    for function in module.functions:
        splitter.split_inside(function.op)
    remove_unused(module)
    return sequences.write(splitter.sequences, splitter.constants, folder)
