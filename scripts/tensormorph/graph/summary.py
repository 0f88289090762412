"""What a graph costs: its ops by kind, the bytes that they move, and its weights."""

from collections import Counter
from dataclasses import dataclass

from tensormorph.graph import Module, Op

_FREE_OPS = ("tosa.reshape", "tosa.yield", "tosa.variable", "func.return", "builtin.module")


def is_counted(op: Op) -> bool:
    """Whether an op costs time. Constants and reshapes do not."""
    return not op.is_constant and op.name != "func.func" and op.name not in _FREE_OPS


def kind(op: Op) -> str:
    return op.name.removeprefix("tosa.")


@dataclass(frozen=True)
class Summary:
    ops: Counter[str]
    bytes_moved: int
    """The operands and results of the counted ops, as if each op ran on its own."""
    weight_bytes: int

    @property
    def op_count(self) -> int:
        return self.ops.total()


def summarize(module: Module) -> Summary:
    counted = [op for op in module.walk() if is_counted(op)]
    moved = (value for op in counted if not op.regions for value in op.operands + op.results)
    return Summary(
        Counter(kind(op) for op in counted),
        sum(value.type.nbytes for value in moved),
        sum(op.results[0].type.nbytes for op in module.walk() if op.is_constant),
    )


def format_bytes(count: float) -> str:
    for unit in ("B", "kB", "MB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:,.1f} GB"


def comparison_rows(before: Summary, after: Summary) -> list[tuple[str, str, str]]:
    """A row for each kind of op, the commonest first, then three rows of totals."""
    kinds = (before.ops | after.ops).most_common()
    return [
        *((name, str(before.ops[name]), str(after.ops[name])) for name, _ in kinds),
        ("ops", str(before.op_count), str(after.op_count)),
        ("bytes moved", format_bytes(before.bytes_moved), format_bytes(after.bytes_moved)),
        ("weight bytes", format_bytes(before.weight_bytes), format_bytes(after.weight_bytes)),
    ]


def comparison_table(before: Summary, after: Summary) -> str:
    rows = [("", "before", "after"), *comparison_rows(before, after)]
    width = max(len(name) for name, _, _ in rows)
    lines = [f"{name:<{width}}  {old:>9}  {new:>9}" for name, old, new in rows]
    lines.insert(-3, "-" * len(lines[0]))
    return "\n".join(lines)
