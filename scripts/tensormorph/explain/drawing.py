"""Draws a function as SVG, in the manner of a commit graph: one op a row, one lane a live value.

That layout needs no search, and stays readable for thousands of ops.
"""

import json
from collections.abc import Iterator
from html import escape

from tensormorph.graph import Function, Op, Value, summary

_ROW = 22
_LANE = 12
_MARGIN = 12
_CHARACTER = 7.3

_FAMILIES = {
    "anchor": ("conv2d", "conv3d", "depthwise_conv2d", "transpose_conv2d", "matmul"),
    "movement": ("transpose", "pad", "slice", "concat", "tile", "reverse", "gather"),
    "free": ("reshape", "func.return", "yield"),
}

Node = Op | Value
"""An op, or a block's argument."""


def _nodes(function: Function) -> Iterator[Node]:
    yield from (argument for block in function.op.blocks() for argument in block.arguments)
    yield from (op for op in function.walk() if not op.is_constant)


def _sources(node: Node) -> list[Node]:
    operands = node.operands if isinstance(node, Op) else []
    sources = (operand.producer or operand for operand in operands)
    return list(dict.fromkeys(s for s in sources if isinstance(s, Value) or not s.is_constant))


def _assign_lanes(nodes: list[Node]) -> dict[Node, int]:
    """A node takes over the lane of a source that it uses last, or else the first free lane."""
    last_user = {source: node for node in nodes for source in _sources(node)}
    lanes: dict[Node, int] = {}
    busy: set[int] = set()
    for node in nodes:
        freed = {lanes[s] for s in _sources(node) if last_user[s] is node and s in lanes}
        busy -= freed
        lanes[node] = min(freed or set(range(len(busy) + 1)) - busy)
        if node in last_user:
            busy.add(lanes[node])
    return lanes


def _label(node: Node) -> tuple[str, str]:
    if isinstance(node, Value):
        name, values = "input", [node]
    else:
        name, values = summary.kind(node), node.results
        name += " + clamp" if "tensormorph.fused_activation" in node.attributes else ""
    types = (str(value.type).replace(value.type.element, value.type.storage) for value in values)
    return name, ", ".join(text.removeprefix("tensor<").removesuffix(">") for text in types)


def _row(node: Node, x: int, y: int, label_x: int) -> str:
    name, types = _label(node)
    kind = summary.kind(node) if isinstance(node, Op) else "input"
    family = next((key for key, kinds in _FAMILIES.items() if kind in kinds), "other")
    locations = node.locations if isinstance(node, Op) else []
    tooltip = "\n".join(locations[:8])
    return (
        f'<g class="op {family}" data-locations="{escape(json.dumps(locations))}">'
        f"<title>{escape(tooltip)}</title>"
        f'<rect y="{y - _ROW // 2}" width="100%" height="{_ROW}"/><circle cx="{x}" cy="{y}" r="4"/>'
        f'<text x="{label_x}" y="{y + 4}">{escape(name)} <tspan>{escape(types)}</tspan></text></g>'
    )


def draw(function: Function) -> str:
    """The ops of `function` without its constants."""
    nodes = list(_nodes(function))
    lanes = _assign_lanes(nodes)
    points = {
        node: (_MARGIN + _LANE * lanes[node], _MARGIN + _ROW * row)
        for row, node in enumerate(nodes)
    }
    edges = []
    for node in nodes:
        x, y = points[node]
        for source_x, source_y in (points[source] for source in _sources(node)):
            bend = y - _ROW // 2
            edges.append(f"M{source_x} {source_y}V{y - _ROW}C{source_x} {bend} {x} {bend} {x} {y}")
    label_x = 2 * _MARGIN + _LANE * max(lanes.values())
    width = label_x + _CHARACTER * max(len(" ".join(_label(node))) for node in nodes) + _MARGIN
    rows = "\n".join(_row(node, *points[node], label_x) for node in nodes)
    return (
        f'<svg width="{width:.0f}" height="{_MARGIN + _ROW * len(nodes)}">'
        f'<path d="{"".join(edges)}"/>\n{rows}</svg>'
    )
