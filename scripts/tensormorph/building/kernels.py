"""What became of a model's ops, read from the kernel report: kernels, and scalar loops."""

import itertools
import json
import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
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
_MOST_OPS = 3
_MOST_NAMES = 3
_MOST_RUNS = 1 << 62

Entry = dict[str, Any]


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
    """The most work first. A public function has those of the functions that it calls."""
    arena_bytes: int
    peak_live_bytes: int


def printable(name: str) -> str:
    """A name from the user's model, with nothing in it that a terminal would act on."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in name)


def _place(entry: Entry) -> str:
    return Op(Module(), "kernel", location_text=entry["location"]).location


def _kernel(entry: Entry, calls: int) -> Kernel:
    words = entry["kind"], entry["description"], entry["schedule"], entry["layer"] or _place(entry)
    return Kernel(*words, entry["flops"], entry["bytes"], entry["runs"] * calls)


def _reached(root: Entry, by_name: Mapping[str, Entry]) -> dict[str, Counter[str | None]]:
    """For `root` and each function below it, how often it is called, by the caller's layer."""
    reached: dict[str, Counter[str | None]] = {root["name"]: Counter({None: 1})}
    queue = [root]
    for function in queue:
        callers = list(reached[function["name"]].items())
        for call in function["calls"]:
            if (callee := call["callee"]) not in by_name or callee == root["name"]:
                continue
            if callee not in reached:
                reached[callee] = Counter()
                queue.append(by_name[callee])
            for layer, count in callers:
                reached[callee][call["layer"] or layer] += min(count * call["runs"], _MOST_RUNS)
    return reached


def read(path: Path) -> list[Function]:
    """The public functions, and those with kernels that they call."""
    by_name = {entry["name"]: entry for entry in json.loads(path.read_bytes())["functions"]}
    calls: Counter[str] = Counter()
    work: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for root in (entry for entry in by_name.values() if entry["public"]):
        for name, callers in _reached(root, by_name).items():
            calls[name] += callers.total()
            for op, (layer, count) in itertools.product(
                by_name[name]["scalar_ops"], callers.items()
            ):
                key = op["op"], op["layer"] or layer or _place(op)
                work[root["name"]][key] += op["work"] * op["runs"] * count
    return [
        Function(
            name or "",
            [_kernel(each, 1 if entry["public"] else calls[name]) for each in entry["kernels"]],
            [ScalarOp(*key, total) for key, total in work[name].most_common()],
            entry.get("arena_bytes", 0),
            entry.get("peak_live_bytes", 0),
        )
        for name, entry in by_name.items()
        if entry["public"] or (calls[name] and entry["kernels"])
    ]


def seconds(functions: Sequence[Function]) -> float:
    """An estimate of the time for one call of each, good only for shares."""
    kernels = sum(kernel.seconds for each in functions for kernel in each.kernels)
    return kernels + sum(op.seconds for each in functions for op in each.scalar_ops)


def some_of(names: Sequence[str]) -> str:
    """The first few distinct names, and how many others there are."""
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - _MOST_NAMES} more" if len(distinct) > _MOST_NAMES else ""
    return ", ".join(map(printable, distinct[:_MOST_NAMES])) + more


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
        f"{name} at {some_of([op.layer for op in by_name[name]])}"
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


def warn_of_scalar_loops(message: str | None) -> None:
    """Takes what `scalar_warning` gave."""
    if message:
        warnings.warn(message, ScalarLoopsWarning, stacklevel=_callers_level())
