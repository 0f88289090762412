"""Shows what `tosa-opt` did to a graph and why, and the kernels, as text or as a page."""

from collections import Counter
from collections.abc import Sequence

from tensormorph.building.kernels import printable
from tensormorph.building.report import VERDICTS, Decision
from tensormorph.explain.page import html_page

__all__ = ["html_page", "text"]


def _entry(decision: Decision) -> str:
    details = [decision.change, decision.reason, decision.prediction]
    lines = [f"{decision.verdict:<8} {decision.rule} at {printable(decision.location)}"]
    return "\n".join([*lines, *(f"{'':<8} {detail}" for detail in details if detail)])


def text(decisions: Sequence[Decision]) -> str:
    """Each decision in the order in which it was made, then a count for each rule."""
    if not decisions:
        return "No decision to show."
    counts = Counter((decision.rule, decision.verdict) for decision in decisions)
    rules = list(dict.fromkeys(decision.rule for decision in decisions))
    rows: list[tuple[str, ...]] = [("rule", *VERDICTS)]
    rows += [(rule, *(str(counts[rule, verdict]) for verdict in VERDICTS)) for rule in rules]
    width = max(len(row[0]) for row in rows)
    table = [row[0].ljust(width) + "".join(cell.rjust(9) for cell in row[1:]) for row in rows]
    return "\n".join([*map(_entry, decisions), "", *table])
