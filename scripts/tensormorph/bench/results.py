"""A benchmark run's results, and their JSON form."""

import json
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tensormorph.bench.machine import Machine
from tensormorph.support.errors import TensorMorphError

FORMAT = "tensormorph-benchmark"
VERSION = 1

OURS = "tensormorph"
KERNELS_ONLY = "kernels-only"
"""Our kernels on the graph that stock's best pipeline leaves."""
PEERS = ("onnxruntime", "openvino")
FASTER_PEER = "faster-peer"
"""Stands for whichever of the peers is faster on a network. No entry has this name."""
ROUNDING_PEERS = ("openvino-bf16", "onnxruntime-int8", "llama.cpp")


@dataclass(frozen=True)
class Entry:
    contender: str
    threads: int
    samples: list[float]
    """Seconds for one call, from each round."""
    error: float
    """The largest difference from the reference: relative for floats, in steps for integers."""
    matches: bool


@dataclass(frozen=True)
class Kernel:
    kind: str
    description: str
    location: str
    """The user's name for the layer, or else a place in the model's file."""
    flops: int
    bytes: int
    seconds: float


@dataclass
class NetworkResult:
    name: str
    is_float: bool
    ops: int
    compile_seconds: float
    arena_bytes: int
    peak_live_bytes: int
    entries: list[Entry] = field(default_factory=list)
    kernels: list[Kernel] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """Why each missing contender could not run."""
    rounding: str = ""
    """What was traded for speed, such as `bf16 products`."""

    @property
    def title(self) -> str:
        return f"{self.name}, {self.rounding}" if self.rounding else self.name

    def seconds(self, contender: str, threads: int = 1) -> float | None:
        if contender == FASTER_PEER:
            return min(filter(None, (self.seconds(peer, threads) for peer in PEERS)), default=None)
        for entry in self.entries:
            if (entry.contender, entry.threads) == (contender, threads):
                return statistics.median(entry.samples)
        return None

    def speedup(self, rival: str, threads: int = 1, ours: str = OURS) -> float | None:
        theirs, own = self.seconds(rival, threads), self.seconds(ours, threads)
        return theirs / own if theirs and own else None

    @property
    def is_right(self) -> bool:
        return all(entry.matches for entry in self.entries if entry.contender == OURS)


@dataclass
class Results:
    machine: Machine
    versions: dict[str, str]
    networks: list[NetworkResult] = field(default_factory=list)

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, "version": VERSION, **asdict(self)}) + "\n"


def read_all(paths: Sequence[Path]) -> Results:
    """Runs on one machine as one; a network that is in several comes from the last."""
    runs = [read(path) for path in paths]
    merged = Results(runs[0].machine, {})
    for path, run in zip(paths, runs, strict=True):
        is_other_core = len({run.machine.core, merged.machine.core} - {""}) > 1
        if run.machine.processor != merged.machine.processor or is_other_core:
            raise TensorMorphError(f"{path} and {paths[0]} were measured on different processors")
        merged.versions |= run.versions
    merged.networks = list({each.title: each for run in runs for each in run.networks}.values())
    return merged


def read(path: Path) -> Results:
    try:
        data = json.loads(path.read_bytes())
        if data["format"] != FORMAT:
            raise KeyError("format")
        if data["version"] > VERSION:
            raise TensorMorphError(
                f"{path} is {FORMAT} version {data['version']}, and this TensorMorph reads up to "
                f"version {VERSION}: upgrade it"
            )
        for network in data["networks"]:
            network["entries"] = [Entry(**entry) for entry in network["entries"]]
            network["kernels"] = [Kernel(**kernel) for kernel in network["kernels"]]
        networks = [NetworkResult(**network) for network in data["networks"]]
        return Results(Machine(**data["machine"]), data["versions"], networks)
    except (ValueError, KeyError, TypeError) as error:
        raise TensorMorphError(f"{path} is not a complete {FORMAT} file ({error!r})") from error
