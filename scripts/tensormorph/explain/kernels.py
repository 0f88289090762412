"""The kernels that a model compiles to, and the ops that are left to scalar loops."""

from dataclasses import dataclass, replace

from tensormorph import graph
from tensormorph.building import kernels, lowering, symbols
from tensormorph.building.kernels import Function, printable
from tensormorph.building.options import Options
from tensormorph.graph.outline import Outline
from tensormorph.support import files
from tensormorph.support.errors import TensorMorphError, first_line


@dataclass(frozen=True)
class Listing:
    functions: list[Function]
    problem: str = ""
    """Why there are none."""


@dataclass(frozen=True)
class Row:
    kind: str
    """A kernel's kind, or an op's name."""
    layer: str
    details: list[str]
    is_scalar: bool


def listing(optimized: graph.Module, options: Options) -> Listing:
    """A model that cannot be compiled still has rewrites to explain, so that is no error."""
    outline = Outline.of(optimized)
    names = symbols.new_names(outline, "model")
    own = {new: each.name for new, each in zip(names, outline.functions, strict=True) if new}
    try:
        with files.scratch_folder() as folder:
            lowered = lowering.lower_one(graph.print_generic(optimized), names, folder, options)
    except TensorMorphError as error:
        return Listing([], f"No kernels to show: {printable(first_line(error))}")
    return Listing([replace(f, name=own.get(f.name, f.name)) for f in lowered.functions])


def heading(function: Function) -> str:
    count = len(function.kernels)
    text = f"@{printable(function.name)}: {count} kernel{'s' * (count != 1)}"
    if not function.scalar_ops:
        return f"{text}, and no scalar loops"
    share = sum(op.seconds for op in function.scalar_ops) / (kernels.seconds([function]) or 1)
    return f"{text}, and scalar loops for an estimated {share:.0%} of the time"


def rows(function: Function) -> list[Row]:
    """The kernels in the order in which they run, then the scalar ops from the most work down."""
    found = [
        Row(
            each.kind,
            each.layer,
            [text for text in (each.description, each.schedule) if text],
            False,
        )
        for each in function.kernels
    ]
    for op in function.scalar_ops:
        work = f"scalar loops over about {op.work:,} multiply-adds or elements"
        found.append(Row(op.name, op.layer, [work], True))
    return found


def _entry(row: Row) -> str:
    label = "scalar" if row.is_scalar else "kernel"
    lines = [f"{label:<8} {row.kind} at {printable(row.layer)}"]
    return "\n".join([*lines, *(f"{'':<8} {detail}" for detail in row.details)])


def text(shown: Listing) -> str:
    parts = ["\n".join([heading(each), *map(_entry, rows(each))]) for each in shown.functions]
    return shown.problem or "\n\n".join(parts) or "No kernels to show."
