"""Counts the ops that stock's best pipeline and `tosa-opt` leave, and looks for missed folds."""

from collections import Counter
from collections.abc import Iterable

from tensormorph import building, graph
from tensormorph.bench import tables
from tensormorph.bench.suite import Case
from tensormorph.graph import Module, Op, Value, summary
from tensormorph.support import progress

_CONVOLUTIONS = ("tosa.conv2d", "tosa.depthwise_conv2d", "tosa.conv3d", "tosa.transpose_conv2d")


def _known_values(module: Module) -> set[Value]:
    """The constants, and all that is computed from constants alone."""
    known: set[Value] = set()
    for op in module.walk():
        if op.is_constant or (op.operands and not op.regions and known.issuperset(op.operands)):
            known.update(op.results)
    return known


def constant_only_ops(module: Module) -> list[Op]:
    known = _known_values(module)
    return [op for op in module.walk() if not op.is_constant and known.intersection(op.results)]


def foldable_ops(module: Module) -> list[Op]:
    """Each float add, sub or mul by a per-channel constant that alone reads a convolution."""
    known = _known_values(module)
    uses = Counter(value for op in module.walk() for value in op.operands)

    def folds(x: Value, constant: Value) -> bool:
        if constant not in known or not x.type.is_float:
            return False
        varying = {axis for axis, extent in enumerate(constant.type.shape) if extent > 1}
        while x.producer and uses[x] == 1 and x.producer.name == "tosa.transpose":
            varying = {x.producer.attribute("perms")[axis] for axis in varying}
            x = x.producer.operands[0]
        anchor = x.producer
        if anchor is None or anchor.name not in _CONVOLUTIONS or uses[x] > 1:
            return False
        is_plain = "tensormorph.fused_activation" not in anchor.attributes
        return is_plain and varying <= {len(x.type.shape) - 1} and anchor.operands[1] in known

    linear = (op for op in module.walk() if op.name in ("tosa.add", "tosa.sub", "tosa.mul"))
    return [op for op in linear if folds(*op.operands[:2]) or folds(*op.operands[1::-1])]


def markdown(cases: Iterable[Case], options: building.Options) -> str:
    rows = []
    for case in cases:
        with progress.step(f"Optimizing {case.name}"):
            before = [graph.load(path, weights=False) for path in (case.tosa, case.stock_optimized)]
            modules = [*before, building.optimize(case.tosa, options)]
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
