"""Edits that keep a module's values and let stock lowering run it, quickly and correctly."""

import dataclasses
import re
from collections.abc import Iterator
from pathlib import Path

from tensormorph.graph import Module, Op, Type, Value
from tensormorph.graph.attributes import dense, resource_key
from tensormorph.graph.syntax import quote
from tensormorph.stock import weights
from tensormorph.stock.editing import fresh, memref_of, replace_ops

_LARGE_CONSTANT = 1024  # Elements.


def _tosa(names: str) -> set[str]:
    return {f"tosa.{name}" for name in names.split()}


_MOVES = _tosa("reshape transpose slice reverse tile identity concat pad")
_SIGN_BLIND = _MOVES | _tosa("const rescale gather select yield cond_if while_loop")

# The ops that stock MLIR folds wrongly, and how many of their operands the folder looks at.
_WRONGLY_FOLDED = {
    **dict.fromkeys(_tosa("abs cast exp log negate reciprocal"), 1),
    **dict.fromkeys(_tosa("add sub mul intdiv equal greater greater_equal"), 2),
    "tosa.select": 3,
}


def _cast(module: Module, source: Value, result: Value) -> Op:
    return Op(module, "builtin.unrealized_conversion_cast", [source], [result])


def _copy(module: Module, source: Value, result: Value) -> Op:
    segments = {"operandSegmentSizes": "array<i32: 0, 1, 0>"}
    return Op(module, "bufferization.alloc_tensor", [source], [result], segments)


def _copy_operand(op: Op, index: int) -> Op:
    source, op.operands[index] = op.operands[index], fresh(op.operands[index].type)
    return _copy(op.module, source, op.operands[index])


def _signless(value: Type) -> Type:
    return dataclasses.replace(value, element=re.sub(r"^[su]i", "i", value.storage))


def _retyped_values(constant: Op) -> str:
    data, _, written_type = constant.constant_text.rpartition(" : ")
    is_decimal = data.startswith("dense<") and not data.startswith('dense<"')
    if is_decimal and Type.parse(written_type).storage.startswith("ui"):
        return dense(constant.constant(), constant.results[0].type)  # 200 is no i8.
    return f"{data} : {constant.results[0].type}"


def use_signless_types(module: Module) -> None:
    """Replace quantized and unsigned types, which stock cannot bufferize, with plain integers."""
    values = [value for block in module.op.blocks() for value in block.arguments]
    values += [result for op in module.walk() for result in op.results]
    unsigned = {value: value.type for value in values if value.type.element.startswith("ui")}
    for value in values:
        value.type = _signless(value.type)
    for function in module.functions:
        function.set_type(map(_signless, function.inputs), map(_signless, function.outputs))

    def retype(op: Op) -> Iterator[Op]:
        if op.name == "tosa.const":
            op.attributes["values"] = _retyped_values(op)
        if op.name in _SIGN_BLIND or not op.name.startswith("tosa."):
            yield op
            return
        # This op's lowering reads the sign from its types, and then cancels these casts.
        for index, operand in enumerate(op.operands):
            if operand in unsigned:
                op.operands[index] = fresh(unsigned[operand])
                yield _cast(module, operand, op.operands[index])
        yield op
        for index, result in enumerate(op.results):
            if result in unsigned:
                op.results[index] = fresh(unsigned[result])
                yield _cast(module, op.results[index], result)

    replace_ops(module, retype)


def set_calling_convention(module: Module) -> None:
    """Public functions take bare pointers, and may not write to their inputs."""
    for function in module.functions:
        if function.is_public:
            function.op.attributes["llvm.bareptr"] = "unit"
            entries = ["{bufferization.writable = false}"] * len(function.inputs)
            function.op.attributes["arg_attrs"] = f"[{', '.join(entries)}]"


def isolate_variables(module: Module) -> None:
    """Copy what goes into and out of a variable.

    Stock bufferization lets a read see a later write, and stores garbage for a read-only value.
    """

    def isolate(op: Op) -> Iterator[Op]:
        if op.name == "tosa.variable_write":
            yield _copy_operand(op, 0)
        yield op
        if op.name == "tosa.variable_read":
            result, op.results[0] = op.results[0], fresh(op.results[0].type)
            yield _copy(module, op.results[0], result)

    replace_ops(module, isolate)


def _is_large_constant(op: Op) -> bool:
    return weights.can_be_bytes(op) and op.results[0].type.size > _LARGE_CONSTANT


def move_weights_out(module: Module, folder: Path) -> Path:
    """Turn large constants into external globals; give the assembly file that defines them."""
    contents: dict[str, Path] = {}
    declarations: list[Op] = []
    rescale_parameters = {
        operand for op in module.walk() if op.name == "tosa.rescale" for operand in op.operands[1:]
    }

    def move(op: Op) -> Iterator[Op]:
        if not _is_large_constant(op) or op.results[0] in rescale_parameters:
            if op.name == "tosa.const" and resource_key(op.constant_text):
                # The lowering of rescale reads garbage from a resource.
                op.attributes["values"] = dense(op.constant(), op.results[0].type)
            yield op
            return
        symbol = f"tensormorph_weights_{len(declarations)}"
        op.constant().tofile(folder / symbol)
        contents[symbol] = folder / symbol
        buffer = fresh(memref_of(op.results[0].type))
        declaration = {"sym_name": quote(symbol), "type": str(buffer.type), "constant": "unit"}
        declarations.append(Op(module, "memref.global", attributes=declaration))
        yield Op(module, "memref.get_global", [], [buffer], {"name": f"@{symbol}"})
        yield Op(module, "bufferization.to_tensor", [buffer], op.results, {"restrict": "unit"})

    replace_ops(module, move)
    module.op.regions[0][0].ops += declarations
    if not any(op.is_constant and resource_key(op.constant_text) for op in module.walk()):
        module.resources = {}
    return weights.write_assembly(contents, folder / "weights.s")


def _folder_would_look_at(op: Op, operand: Value) -> bool:
    """Whether `operand` is, or folds to, a constant or the result of the op's own inverse."""
    producer = operand.producer
    while producer and (producer.name in _MOVES or producer.name.startswith("tosa.reduce_")):
        producer = producer.operands[0].producer
    if producer is None:
        return False
    inverse = {"tosa.exp": "tosa.log", "tosa.log": "tosa.exp"}.get(op.name, op.name)
    return producer.is_constant or (_WRONGLY_FOLDED[op.name] == 1 and producer.name == inverse)


def block_folders(module: Module) -> None:
    """Copy operands that stock's folders would misread: x * 0 is not 0, nor -(-x) x in int8.

    Lowering tries each op's folder first, and no option turns that off.
    """

    def block(op: Op) -> Iterator[Op]:
        for index, operand in enumerate(op.operands[: _WRONGLY_FOLDED.get(op.name, 0)]):
            if operand.type.is_static and _folder_would_look_at(op, operand):
                yield _copy_operand(op, index)
        yield op

    replace_ops(module, block)
