"""The decisions of `tosa-opt`, read from its report."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tensormorph import graph
from tensormorph.building import optimizer
from tensormorph.building.options import Options
from tensormorph.support import files
from tensormorph.support.errors import TensorMorphError
from tensormorph.support.toolchain import Source

VERDICTS = ("applied", "vetoed", "refused")

_FORMAT = "tensormorph-report"
_VERSION = 1


@dataclass(frozen=True)
class Decision:
    function: str
    location: str
    pass_name: str
    rule: str
    verdict: str
    reason: str
    removed: list[str]
    added: list[str]
    features: dict[str, float | None]
    score: float | None
    """The advisor's predicted speed-up; None where it was not asked."""
    threshold: float | None

    @property
    def change(self) -> str:
        """The ops removed and added, in words."""
        if not self.removed and not self.added:
            return ""
        return f"{', '.join(self.removed) or 'nothing'} -> {', '.join(self.added) or 'nothing'}"

    @property
    def prediction(self) -> str:
        """The advisor's score, in words."""
        if self.score is None:
            return ""
        return f"predicted speed-up {self.score:.2f}, threshold {self.threshold:g}"


def _decision(entry: dict[str, Any]) -> Decision:
    return Decision(
        entry["function"],
        entry["location"],
        entry["pass"],
        entry["rule"],
        entry["verdict"],
        entry.get("reason") or "",
        entry.get("removed") or [],
        entry.get("added") or [],
        entry.get("features") or {},
        entry.get("score"),
        entry.get("threshold"),
    )


def read(path: Path) -> list[Decision]:
    report = json.loads(path.read_bytes())
    if report["version"] > _VERSION:
        raise TensorMorphError(
            f"the plugin wrote {_FORMAT} version {report['version']}, and this command reads up "
            f"to version {_VERSION}: install the two from one release"
        )
    return [_decision(entry) for entry in report["decisions"]]


def applied_by_function(decisions: list[Decision]) -> dict[str, list[Decision]]:
    applied: dict[str, list[Decision]] = {}
    for decision in decisions:
        if decision.verdict == "applied":
            applied.setdefault(decision.function, []).append(decision)
    return applied


def optimize(source: Source, options: Options) -> tuple[graph.Module, list[Decision]]:
    """The module after `tosa-opt`, and the decisions that led to it."""
    with files.scratch_folder() as folder:
        path = Path(str(options.pass_options.get("report") or folder / "report.json"))
        return optimizer.optimize(source, options.with_pass_option("report", path)), read(path)
