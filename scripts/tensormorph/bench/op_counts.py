"""Counts the ops that stock's best pipeline and `tosa-opt` leave, and looks for missed folds."""

from collections import Counter
from collections.abc import Iterable

from tensormorph import graph, native, progress, summary
from tensormorph.bench import tables
from tensormorph.bench.suite import Case
from tensormorph.graph import Module, Op, Value

_CONVOLUTIONS = ("tosa.conv2d", "tosa.depthwise_conv2d", "tosa.conv3d", "tosa.transpose_conv2d")


def _is_constant(value: Value) -> bool:
    return value.producer is not None and value.producer.is_constant


def constant_only_ops(module: Module) -> list[Op]:
    computed = (op for op in module.walk() if op.operands and op.results)
    return [op for op in computed if all(map(_is_constant, op.operands))]


def foldable_ops(module: Module) -> list[Op]:
    """Each float add, sub or mul by a per-channel constant that alone reads a convolution."""
    uses = Counter(value for op in module.walk() for value in op.operands)

    def folds(x: Value, constant: Value) -> bool:
        if not (_is_constant(constant) and x.type.is_float):
            return False
        varying = {axis for axis, extent in enumerate(constant.type.shape) if extent > 1}
        while x.producer and uses[x] == 1 and x.producer.name == "tosa.transpose":
            varying = {x.producer.attribute("perms")[axis] for axis in varying}
            x = x.producer.operands[0]
        anchor = x.producer
        if anchor is None or anchor.name not in _CONVOLUTIONS or uses[x] > 1:
            return False
        is_plain = "tensormorph.fused_activation" not in anchor.attributes
        return is_plain and varying <= {len(x.type.shape) - 1} and _is_constant(anchor.operands[1])

    linear = (op for op in module.walk() if op.name in ("tosa.add", "tosa.sub", "tosa.mul"))
    return [op for op in linear if folds(*op.operands[:2]) or folds(*op.operands[1::-1])]


def markdown(cases: Iterable[Case], options: native.Options) -> str:
    rows = []
    for case in cases:
        with progress.step(f"Optimizing {case.name}"):
            before = [graph.load(path, weights=False) for path in (case.tosa, case.stock_optimized)]
            modules = [*before, native.optimize(case.tosa, options)]
        counts = [summary.summarize(module) for module in modules]
        rows.append(
            [
                case.name,
                *(f"{each.op_count} ({each.ops['transpose']})" for each in counts),
                *(
                    " / ".join(str(len(find(module))) for module in modules[1:])
                    for find in (foldable_ops, constant_only_ops)
                ),
            ]
        )
    header = ["Network", "Imported", "Stock's best", "TensorMorph", "Foldable", "Constant-only"]
    return tables.table(header, rows) + "\n"
