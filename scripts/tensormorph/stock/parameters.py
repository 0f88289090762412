"""Which values must stay in one function with the ops that use them."""

from collections.abc import Iterator
from dataclasses import replace

from tensormorph.graph import DTYPES, Module, Op, Value
from tensormorph.stock.editing import fresh, remove_unused, replace_ops

# The operands after these are parameters, such as zero points, which lowering wants as constants.
_DATA_OPERANDS = {
    **{f"tosa.{name}": 1 for name in ("avg_pool2d", "negate", "pad", "rescale")},
    **{f"tosa.{name}": 2 for name in ("matmul", "mul")},
    **{f"tosa.{name}": 3 for name in ("conv2d", "conv3d", "depthwise_conv2d", "transpose_conv2d")},
}


def _is_parameter(op: Op, index: int) -> bool:
    return index >= _DATA_OPERANDS.get(op.name, len(op.operands))


def _has_buffer(value: Value) -> bool:
    """Whether a bare pointer can stand for it. Stock bufferizes only signless integers."""
    tensor = value.type
    is_plain = tensor.element in DTYPES and not tensor.element.startswith(("ui", "si"))
    return tensor.is_tensor and tensor.is_static and is_plain


def _wants_copy(op: Op, index: int, source: Op) -> bool:
    tensor = source.results[0].type
    # What a branch is handed may be a parameter inside it.
    is_handed_on = op.name == "tosa.cond_if" and tensor.size == 1
    has_no_data = not tensor.is_tensor or source.name == "tensor.empty"
    return _is_parameter(op, index) or is_handed_on or has_no_data


def localize(module: Module) -> set[Value]:
    """Give each op copies of its constant parameters, just before it.

    Returns the values that cannot pass between functions.
    """
    sources = {
        op.results[0]: op
        for op in module.walk()
        if op.is_constant or (op.name == "tensor.empty" and not op.operands)
    }
    local: set[Value] = set()

    def with_copies(op: Op) -> Iterator[Op]:
        for index, operand in enumerate(op.operands):
            if (source := sources.get(operand)) and _wants_copy(op, index, source):
                op.operands[index] = copy = fresh(operand.type)
                copy.producer = replace(source, results=[copy], attributes=dict(source.attributes))
                local.add(copy)
                yield copy.producer
            elif _is_parameter(op, index) or not _has_buffer(operand):
                local.add(operand)
        yield op

    replace_ops(module, with_copies)
    remove_unused(module)
    return local
