"""Edits that keep a module's values and let stock lowering run it, quickly and correctly."""

import dataclasses
import itertools
import json
import re
from pathlib import Path

from tensormorph.graph import Module, Op, Type, Value
from tensormorph.graph.attributes import dense, resource_key
from tensormorph.graph.syntax import quote

_LARGE_CONSTANT = 1024  # Elements.
_UNLIKE_NUMPY = ("i4", "i48", "index")
_SIGN_BLIND = ("tosa.rescale", "tosa.gather", "tosa.select", "tosa.yield")

# The ops that stock MLIR folds wrongly, and which of their operands the folder looks through.
_WRONGLY_FOLDED = {
    "tosa.add": (0, 1),
    "tosa.sub": (0, 1),
    "tosa.mul": (0, 1),
    "tosa.intdiv": (0, 1),
    "tosa.equal": (0, 1),
    "tosa.greater": (0, 1),
    "tosa.greater_equal": (0, 1),
    "tosa.select": (0, 1, 2),
    **{f"tosa.{name}": (0,) for name in ("abs", "cast", "exp", "log", "negate", "reciprocal")},
}


def _signless(value: Type) -> Type:
    return dataclasses.replace(value, element=re.sub(r"^[su]i", "i", value.storage))


def _converts_signedness(op: Op) -> bool:
    """Whether the op's lowering reads signedness from its types, and then drops it."""
    is_tensor_op = op.name.startswith("tosa.") and not op.is_constant and not op.regions
    return is_tensor_op and op.name not in _SIGN_BLIND and not _only_moves_data(op)


def _cast(module: Module, source: Value, result: Value) -> Op:
    return Op(module, "builtin.unrealized_conversion_cast", [source], [result])


def use_signless_types(module: Module) -> None:
    """Replace quantized and unsigned types, which stock cannot bufferize, with plain integers."""
    blocks = list(module.op.blocks())
    values = [value for block in blocks for value in block.arguments]
    values += [result for op in module.walk() for result in op.results]
    unsigned = {value: value.type for value in values if value.type.element.startswith("ui")}
    for value in values:
        value.type = _signless(value.type)
    for function in module.functions:
        function.set_type(map(_signless, function.inputs), map(_signless, function.outputs))
    names = (f"%unsigned{number}" for number in itertools.count())
    for block in blocks:
        ops = []
        for op in block.ops:
            after = []
            if op.name == "tosa.const":
                op.attributes["values"] = (
                    f"{op.constant_text.rpartition(' : ')[0]} : {op.results[0].type}"
                )
            elif _converts_signedness(op):
                for index, operand in enumerate(op.operands):
                    if operand in unsigned:
                        op.operands[index] = Value(next(names), unsigned[operand])
                        ops.append(_cast(module, operand, op.operands[index]))
                for index, result in enumerate(op.results):
                    if result in unsigned:
                        op.results[index] = Value(next(names), unsigned[result])
                        after.append(_cast(module, op.results[index], result))
            ops += [op, *after]
        block.ops = ops


def set_calling_convention(module: Module) -> None:
    """Public functions take bare pointers, and may not write to their inputs."""
    for function in module.functions:
        if function.is_public:
            function.op.attributes["llvm.bareptr"] = "unit"
            entries = ["{bufferization.writable = false}"] * len(function.inputs)
            function.op.attributes["arg_attrs"] = f"[{', '.join(entries)}]"


def _is_large_constant(op: Op) -> bool:
    if not op.is_constant:
        return False
    tensor = op.results[0].type
    return (
        tensor.nbytes > 0 and tensor.size > _LARGE_CONSTANT and tensor.element not in _UNLIKE_NUMPY
    )


def move_weights_out(module: Module, folder: Path) -> Path:
    """Turn large constants into external globals; give the assembly file that defines them.

    As LLVM text, ResNet-18's weights would cost a minute of compile time.
    """
    assembly = ['.section .note.GNU-stack,"",%progbits', ".section .rodata"]
    declarations: list[Op] = []
    rescale_parameters = {
        operand for op in module.walk() if op.name == "tosa.rescale" for operand in op.operands[1:]
    }
    for block in list(module.op.blocks()):
        ops = []
        for op in block.ops:
            if _is_large_constant(op) and op.results[0] not in rescale_parameters:
                symbol = f"tensormorph_weights_{len(declarations)}"
                op.constant().tofile(folder / symbol)
                path = json.dumps(str(folder / symbol), ensure_ascii=False)
                assembly += [f".globl {symbol}", ".balign 64", f"{symbol}:", f".incbin {path}"]
                memref = str(op.results[0].type).replace("tensor", "memref", 1)
                declaration = {"sym_name": quote(symbol), "type": memref, "constant": "unit"}
                declarations.append(Op(module, "memref.global", attributes=declaration))
                buffer = Value(f"%{symbol}", Type.parse(memref))
                ops.append(Op(module, "memref.get_global", [], [buffer], {"name": f"@{symbol}"}))
                op.name, op.operands = "bufferization.to_tensor", [buffer]
                op.attributes = {"restrict": "unit"}
            elif op.name == "tosa.const" and resource_key(op.constant_text):
                # The lowering of rescale reads garbage from a resource.
                op.attributes["values"] = dense(op.constant(), op.results[0].type)
            ops.append(op)
        block.ops = ops
    module.op.regions[0][0].ops += declarations
    if not any(op.is_constant and resource_key(op.constant_text) for op in module.walk()):
        module.resources = {}
    (folder / "weights.s").write_text("\n".join([*assembly, ""]), encoding="utf-8")
    return folder / "weights.s"


def _folder_would_look_at(op: Op, operand: Value) -> bool:
    producer = operand.producer
    if producer is None or not operand.type.is_static:
        return False
    # Reshapes and the like fold too, and then show the constant behind them.
    while producer.operands and producer.operands[0].producer and _folds_to_constant(producer):
        producer = producer.operands[0].producer
    inverse = {"tosa.exp": "tosa.log", "tosa.log": "tosa.exp"}.get(op.name, op.name)
    return producer.is_constant or (len(_WRONGLY_FOLDED[op.name]) == 1 and producer.name == inverse)


def _folds_to_constant(op: Op) -> bool:
    return _only_moves_data(op) or op.name.startswith("tosa.reduce_")


def _only_moves_data(op: Op) -> bool:
    moves = ("reshape", "transpose", "slice", "reverse", "tile", "identity", "concat", "pad")
    return op.name.removeprefix("tosa.") in moves


def block_folders(module: Module) -> None:
    """Copy operands that stock's folders would misread: x * 0 is not 0, nor -(-x) x in int8.

    Lowering tries each op's folder first, and no option turns that off.
    """
    copies = 0
    for block in list(module.op.blocks()):
        ops = []
        for op in block.ops:
            for index in _WRONGLY_FOLDED.get(op.name, ()):
                operand = op.operands[index]
                if _folder_would_look_at(op, operand):
                    copies += 1
                    op.operands[index] = copy = Value(f"%opaque{copies}", operand.type)
                    segments = {"operandSegmentSizes": "array<i32: 0, 1, 0>"}
                    ops.append(
                        Op(module, "bufferization.alloc_tensor", [operand], [copy], segments)
                    )
            ops.append(op)
        block.ops = ops
