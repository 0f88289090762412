"""Carries the static shapes of a function's arguments through the ops that compute with sizes."""

import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tensormorph.graph import DYNAMIC, Function, Op, Value
from tensormorph.stock.editing import fresh

_ON_NUMBERS: dict[str, Callable[..., Any]] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.floordivsi": lambda a, b: a // b if b else None,
    "arith.maxsi": max,
    "arith.minsi": min,
    "arith.index_cast": int,
    "tensor.from_elements": lambda *elements: elements,
}
_NEEDS_ITS_TYPES = ("tosa.yield", "tosa.while_loop", "tosa.cond_if")


def _open_sizes(op: Op, known: dict[Value, Any]) -> list[Any]:
    """What the op's operands say of each `?` of its result."""
    result = op.results[0].type
    if op.name == "tensor.reshape" and op.operands[1] in known:
        pairs = zip(known[op.operands[1]], result.shape, strict=True)
        return [size for size, declared in pairs if declared == DYNAMIC]
    if op.name == "tensor.extract_slice":
        _, offsets, count, _ = op.attribute("operandSegmentSizes")
        return list(map(known.get, op.operands[1 + offsets :][:count]))
    if op.name in ("tensor.splat", "tensor.empty", "tensor.generate"):
        return list(map(known.get, op.operands[op.name == "tensor.splat" :]))
    return []


def _static_result(op: Op, known: dict[Value, Any]) -> Value | None:
    result, found = op.results[0].type, _open_sizes(op, known)
    if (
        not found
        or len(found) != result.shape.count(DYNAMIC)
        or not all(n and n > 0 for n in found)
    ):
        return None
    remaining = iter(found)
    shape = tuple(next(remaining) if size == DYNAMIC else size for size in result.shape)
    return fresh(replace(result, shape=shape))


def pin(function: Function, shapes: list[tuple[int, ...]]) -> None:
    """TOSA's ops get static operands, from which inference goes on. The others keep their types."""
    module, ops = function.op.module, []
    known: dict[Value, Any] = {}
    static: dict[Value, Value] = {}
    for index, (loose, shape) in enumerate(zip(function.body.arguments, shapes, strict=True)):
        if not loose.type.is_static:
            function.body.arguments[index] = argument = fresh(replace(loose.type, shape=shape))
            ops.append(Op(module, "tensor.cast", [argument], [loose]))
            static[loose] = argument
    for op in function.body.ops:
        ops.append(op)
        if op.name == "arith.constant" and op.results[0].type.element == "index":
            known[op.results[0]] = op.attribute("value")
        elif op.name == "tensor.cast" and op.operands[0] in static:
            static[op.results[0]] = static[op.operands[0]]
        elif op.name == "tensor.dim" and op.operands[0] in static and op.operands[1] in known:
            known[op.results[0]] = static[op.operands[0]].type.shape[known[op.operands[1]]]
        elif op.name in _ON_NUMBERS and all(known.get(x) is not None for x in op.operands):
            known[op.results[0]] = _ON_NUMBERS[op.name](*map(known.get, op.operands))
        elif op.results and (result := _static_result(op, known)):
            static[op.results[0]] = result
            ops.append(Op(module, "tensor.cast", op.results[:1], [result]))
    function.body.ops = ops
    static = {old: new for old, new in static.items() if new.type.size}  # TOSA has no empty ones.
    for op in function.walk():
        if op.name.startswith("tosa.") and op.name not in _NEEDS_ITS_TYPES:
            op.operands = [static.get(operand, operand) for operand in op.operands]
    function.set_type((argument.type for argument in function.body.arguments), function.outputs)
