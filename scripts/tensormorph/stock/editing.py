"""Small tools for changing a module."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator

from tensormorph.graph import Module, Op, Type, Value

_PURE = ("tosa.", "tensor.", "builtin.")
_numbers = itertools.count()


def fresh(value_type: Type) -> Value:
    return Value(f"%fresh{next(_numbers)}", value_type)


def memref_of(tensor: Type) -> Type:
    return Type.parse(str(tensor).replace("tensor", "memref", 1))


def replace_ops(module: Module, replacement: Callable[[Op], Iterator[Op]]) -> None:
    for block in list(module.op.blocks()):
        block.ops = [new for op in block.ops for new in replacement(op)]


def remove_unused(module: Module) -> None:
    """Remove the constants and the ops without effects whose results nothing needs."""
    ops = list(module.walk())
    uses = Counter(operand for op in ops for operand in op.operands)
    unused = set()
    for op in reversed(ops):
        is_pure = op.is_constant or (op.name.startswith(_PURE) and not op.regions)
        if is_pure and op.results and not any(uses[result] for result in op.results):
            uses.subtract(op.operands)
            unused.add(op)
    for block in list(module.op.blocks()):
        block.ops = [op for op in block.ops if op not in unused]
