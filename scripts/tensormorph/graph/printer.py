"""Prints a module, changed or not, in generic form."""

from collections import Counter
from collections.abc import Iterable, Iterator

from tensormorph.graph.ir import Module, Op, Value


def _types(values: Iterable[Value]) -> str:
    return ", ".join(str(value.type) for value in values)


def _dictionary(op: Op, *, properties: bool) -> str:
    entries = (
        f"{name} = {text}"
        for name, text in op.attributes.items()
        if (name in op.property_names) == properties
    )
    return ", ".join(entries)


def _op(op: Op) -> Iterator[str]:
    groups = Counter(result.name.partition("#")[0] for result in op.results)
    if groups:
        yield (
            ", ".join(f"{name}:{count}" if count > 1 else name for name, count in groups.items())
            + " = "
        )
    yield f'"{op.name}"({", ".join(operand.name for operand in op.operands)})'
    if op.successors:
        yield f"[{', '.join(op.successors)}]"
    if properties := _dictionary(op, properties=True):
        yield from (" <{", properties, "}>")
    for index, region in enumerate(op.regions):
        yield "}, {\n" if index else " ({\n"
        for block in region:
            arguments = ", ".join(f"{value.name}: {value.type}" for value in block.arguments)
            yield f"{block.label}({arguments}):\n"
            for inner in block.ops:
                yield from _op(inner)
    if op.regions:
        yield "})"
    if attributes := _dictionary(op, properties=False):
        yield from (" {", attributes, "}")
    yield f" : ({_types(op.operands)}) -> ({_types(op.results)}) loc({op.location_text})\n"


def print_generic(module: Module) -> str:
    parts = [f"{name} = {text}\n" for name, text in module.aliases.items()]
    parts += _op(module.op)
    if module.resources:
        parts.append("{-#\ndialect_resources: {\nbuiltin: {")
        for index, (key, blob) in enumerate(module.resources.items()):
            parts += (",\n" if index else "\n", key, ": ", blob)
        parts.append("\n}\n}\n#-}\n")
    return "".join(parts)
