"""The headline chart: TensorMorph's speed on one thread, relative to its fastest rivals."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure, SubFigure

from tensormorph.bench import tables
from tensormorph.bench.results import FASTER_PEER, ROUNDING_PEERS, NetworkResult, Results
from tensormorph.support import files
from tensormorph.support.errors import TensorMorphError

_FASTER, _SLOWER = "#2a6fb0", "#d9822b"

Panels = dict[str, dict[str, float]]
"""Under each title, the speed-up of each network."""


def _rival(group: str, networks: list[NetworkResult]) -> str:
    if group.endswith("f32"):
        return FASTER_PEER
    timed = (name for name in ROUNDING_PEERS if any(each.seconds(name) for each in networks))
    return next(timed, "litert")


def _columns(results: Results) -> list[Panels]:
    """The panels of f32 and those of low precision, as far as there are any."""
    exact: Panels = {}
    narrow: Panels = {}
    for group, networks in tables.groups(results).items():
        rival = _rival(group, networks)
        if bars := {each.name: value for each in networks if (value := each.speedup(rival))}:
            mean = tables.mean_speedup(networks, rival)
            name = tables.peers_title(networks) if rival == FASTER_PEER else tables.TITLES[rival]
            column = exact if rival == FASTER_PEER else narrow
            column[f"{group}, against {name}: geometric mean {mean}"] = bars
    return [column for column in (exact, narrow) if column]


def _draw(figure: SubFigure, panels: Panels, label: str) -> None:
    heights = [len(bars) + 0.5 for bars in panels.values()]
    grid = figure.subplots(len(panels), sharex=True, squeeze=False, height_ratios=heights)
    for axes, (title, bars) in zip(grid[:, 0], panels.items(), strict=True):
        values = list(bars.values())
        colours = [_FASTER if value >= 1 else _SLOWER for value in values]
        drawn = axes.barh(list(bars), values, color=colours, height=0.7)
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
        axes.bar_label(drawn, list(map(tables.ratio, values)), padding=3, bbox=backing)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set_title(title, loc="right", fontsize=9)
        axes.invert_yaxis()
        axes.margins(x=0.12, y=0.02)
        axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel(label)


def write(results: Results, path: Path) -> None:
    if not (columns := _columns(results)):
        raise TensorMorphError(
            "the chart needs times of ONNX Runtime or OpenVINO, or of LiteRT for int8"
        )
    height = max(sum(0.24 * len(bars) + 0.5 for bars in each.values()) for each in columns)
    label = f"TensorMorph's relative speed, one thread of {results.machine.title}"
    with rc_context({"text.parse_math": False, "svg.hashsalt": "", "svg.fonttype": "none"}):
        figure = Figure(figsize=(6.5 * len(columns), height + 0.6), layout="constrained")
        halves = figure.subfigures(1, len(columns), squeeze=False)[0]
        for half, panels in zip(halves, columns, strict=True):
            _draw(half, panels, label)
        with files.atomic_path(path) as staged:
            figure.savefig(staged, dpi=150, metadata={"Date": None})
