"""The self-contained HTML page: the totals, the decisions, both graphs, and the kernels."""

from collections.abc import Sequence
from html import escape
from importlib import resources
from string import Template

from tensormorph.building.kernels import printable
from tensormorph.building.report import VERDICTS, Decision
from tensormorph.explain import drawing, kernels
from tensormorph.graph import Module, summary


def _graphs(module: Module) -> str:
    functions = [function for function in module.functions if function.has_body]
    return "\n".join(f"<h3>@{escape(each.name)}</h3>{drawing.draw(each)}" for each in functions)


def _decision(decision: Decision) -> str:
    details = [decision.change, decision.reason, decision.prediction]
    paragraphs = "".join(f"<p>{escape(detail)}</p>" for detail in details if detail)
    known = [f"{name} {value:g}" for name, value in decision.features.items() if value is not None]
    if known:
        paragraphs += f"<details><summary>features</summary>{escape(', '.join(known))}</details>"
    return (
        f'<li class="{escape(decision.verdict)}" data-location="{escape(decision.location)}" '
        f'tabindex="0"><b>{escape(decision.verdict)}</b> {escape(decision.rule)}'
        f"<small>{escape(decision.location)}</small>{paragraphs}</li>"
    )


def _row(row: kernels.Row) -> str:
    paragraphs = "".join(f"<p>{escape(detail)}</p>" for detail in row.details)
    return (
        f'<li class="{"scalar" if row.is_scalar else "kernel"}" tabindex="0" '
        f'data-location="{escape(printable(row.layer))}"><b>{escape(row.kind)}</b>'
        f"<small>{escape(printable(row.layer))}</small>{paragraphs}</li>"
    )


def _kernels(listing: kernels.Listing) -> str:
    parts = [f"<p>{escape(listing.problem)}</p>"] if listing.problem else []
    for function in listing.functions:
        rows = "\n".join(map(_row, kernels.rows(function)))
        parts.append(f"<h3>{escape(kernels.heading(function))}</h3><ol>{rows}</ol>")
    return f"<section><h2>Kernels</h2><div>{''.join(parts)}</div></section>"


def html_page(
    title: str,
    before: Module,
    after: Module,
    decisions: Sequence[Decision],
    listing: kernels.Listing | None = None,
) -> str:
    rows = summary.comparison_rows(summary.summarize(before), summary.summarize(after))
    verdicts = [decision.verdict for decision in decisions]
    template = resources.files("tensormorph.explain").joinpath("page.html").read_text("utf-8")
    return Template(template).substitute(
        title=escape(title),
        totals="".join(
            f"<li>{name} <b>{old} &rarr; {new}</b></li>" for name, old, new in rows[-3:]
        ),
        kinds="".join(
            f"<li>{escape(name)} {old} &rarr; {new}</li>" for name, old, new in rows[:-3]
        ),
        filters="".join(
            f'<label><input type="checkbox" id="{name}" checked> '
            f"{verdicts.count(name)} {name}</label>"
            for name in VERDICTS
        ),
        decisions="\n".join(map(_decision, decisions)),
        before=_graphs(before),
        after=_graphs(after),
        kernels=_kernels(listing) if listing else "",
    )
