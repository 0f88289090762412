"""The headline chart: TensorMorph's speed on one thread, relative to its fastest rivals."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from tensormorph.bench import tables
from tensormorph.bench.results import FASTER_PEER, Results
from tensormorph.support import files
from tensormorph.support.errors import TensorMorphError

_FASTER, _SLOWER = "#2a6fb0", "#d9822b"


def write(results: Results, path: Path) -> None:
    panels = []
    for group, networks in tables.groups(results).items():
        rival = "litert" if group == "int8" else FASTER_PEER
        if bars := {each.name: value for each in networks if (value := each.speedup(rival))}:
            mean = tables.mean_speedup(networks, rival)
            title = tables.peers_title(networks) if rival == FASTER_PEER else tables.TITLES[rival]
            panels.append((f"{group}, against {title}: geometric mean {mean}", bars))
    if not panels:
        raise TensorMorphError(
            "the chart needs times of ONNX Runtime or OpenVINO, or of LiteRT for int8"
        )
    heights = [len(bars) + 0.5 for _, bars in panels]
    with rc_context({"text.parse_math": False, "svg.hashsalt": "", "svg.fonttype": "none"}):
        figure = Figure(
            figsize=(8.5, 0.24 * sum(heights) + 0.4 * len(panels) + 0.6), layout="tight"
        )
        grid = figure.subplots(len(panels), sharex=True, squeeze=False, height_ratios=heights)
        for axes, (title, bars) in zip(grid[:, 0], panels, strict=True):
            values = list(bars.values())
            colours = [_FASTER if value >= 1 else _SLOWER for value in values]
            drawn = axes.barh(list(bars), values, color=colours, height=0.7)
            backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
            axes.bar_label(drawn, list(map(tables.ratio, values)), padding=3, bbox=backing)
            axes.axvline(1, color="black", linewidth=0.8)
            axes.set_title(title, loc="left", fontsize=10)
            axes.invert_yaxis()
            axes.margins(x=0.1)
            axes.spines[["top", "right"]].set_visible(False)
        axes.set_xlabel(f"TensorMorph's relative speed, one thread of {results.machine.title}")
        with files.atomic_path(path) as staged:
            figure.savefig(staged, dpi=150, metadata={"Date": None})
