"""What became of a model's ops, read from the kernel report: kernels, and scalar loops."""

import json
import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Any

from tensormorph.graph import Module, Op

# Rough rates of one core. Only their ratios matter: a scalar multiply-add costs 50 in a kernel.
_KERNEL_FLOPS = 100e9
_KERNEL_BYTES = 25e9
_SCALAR_WORK = 1e9

_NOTICEABLE_SHARE = 0.1
_NOTICEABLE_SECONDS = 1e-4
_MOST_OPS = 5
_MOST_LAYERS = 3


class ScalarLoopsWarning(UserWarning):
    """A noticeable share of a model's work has no vector kernel."""


@dataclass(frozen=True)
class Kernel:
    kind: str
    description: str
    schedule: str
    layer: str
    flops: int
    bytes: int
    runs: int
    """How often it runs in a call; an estimate in a loop of unknown length."""

    @property
    def seconds(self) -> float:
        return self.runs * max(self.flops / _KERNEL_FLOPS, self.bytes / _KERNEL_BYTES)


@dataclass(frozen=True)
class ScalarOp:
    """All the ops of one name in one layer."""

    name: str
    layer: str
    work: int
    """Multiply-adds or elements, in a call."""

    @property
    def seconds(self) -> float:
        return self.work / _SCALAR_WORK


@dataclass(frozen=True)
class Function:
    name: str
    kernels: list[Kernel]
    scalar_ops: list[ScalarOp]
    """The most work first."""
    arena_bytes: int
    peak_live_bytes: int


def printable(name: str) -> str:
    """A name from the user's model, with nothing in it that a terminal would act on."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in name)


def _layer(entry: dict[str, Any]) -> str:
    return Op(Module(), "kernel", location_text=entry["location"]).location


def _kernel(entry: dict[str, Any]) -> Kernel:
    words = entry["kind"], entry["description"], entry["schedule"], _layer(entry)
    return Kernel(*words, entry["flops"], entry["bytes"], entry["runs"])


def _function(entry: dict[str, Any]) -> Function:
    work: Counter[tuple[str, str]] = Counter()
    for op in entry["scalar_ops"]:
        work[op["op"], _layer(op)] += op["work"] * op["runs"]
    return Function(
        entry["name"],
        list(map(_kernel, entry["kernels"])),
        [ScalarOp(*key, total) for key, total in work.most_common()],
        entry.get("arena_bytes", 0),
        entry.get("peak_live_bytes", 0),
    )


def read(path: Path) -> list[Function]:
    return list(map(_function, json.loads(path.read_bytes())["functions"]))


def seconds(functions: Sequence[Function]) -> float:
    """An estimate of the time for one call of each, good only for shares."""
    kernels = sum(kernel.seconds for each in functions for kernel in each.kernels)
    return kernels + sum(op.seconds for each in functions for op in each.scalar_ops)


def _first(words: Sequence[str], count: int, separator: str) -> str:
    more = f" and {len(words) - count} more" if len(words) > count else ""
    return separator.join(words[:count]) + more


def scalar_warning(functions: Sequence[Function]) -> str | None:
    """Names the ops and layers on scalar loops, if they take a noticeable share of the time."""
    ops = sorted((op for each in functions for op in each.scalar_ops), key=lambda op: -op.work)
    scalar, total = sum(op.seconds for op in ops), seconds(functions)
    if scalar < max(_NOTICEABLE_SECONDS, _NOTICEABLE_SHARE * total):
        return None
    by_name = defaultdict(list)
    for op in ops:
        by_name[op.name].append(op)
    work = Counter({name: sum(op.work for op in same) for name, same in by_name.items()})
    named = [
        f"{name} at {_first([printable(op.layer) for op in by_name[name]], _MOST_LAYERS, ', ')}"
        for name, amount in work.most_common(_MOST_OPS)
        if amount * 100 >= work.total()
    ]
    return (
        f"an estimated {scalar / total:.0%} of the time goes to ops that have no vector kernel and "
        f"run as scalar loops: {'; '.join(named)}. `tensormorph explain` lists them all"
    )


def _callers_level() -> int:
    """The `stacklevel` of the user's own call, however it came here."""
    frame: FrameType | None = sys._getframe(1)
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith(("tensormorph.", "contextlib")):
        frame, level = frame.f_back, level + 1
    return level


def warn_of_scalar_loops(functions: Sequence[Function]) -> None:
    if message := scalar_warning(functions):
        warnings.warn(message, ScalarLoopsWarning, stacklevel=_callers_level())
