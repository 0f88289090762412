"""What times a region before and after a rewrite: our kernels, or the user's own command."""

import ctypes
import functools
import math
import shlex
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import numpy as np

from tensormorph import building, graph, running
from tensormorph.graph import Array, Type
from tensormorph.support import files, targets, toolchain
from tensormorph.support.errors import TensorMorphError

SIDES = ("before", "after")

_STOPWATCH_BUFFERS = 32
_SHORTEST_TIMING = 1e-4
_FEWEST_ROUNDS, _MOST_ROUNDS, _SECONDS_PER_SAMPLE = 3, 15, 0.1


class RunnerError(TensorMorphError):
    """The user's command could not time one module."""


class BackEnd(Protocol):
    name: str
    method: str
    largest_batch: int

    def prepare(self, module: graph.Module, stem: Path, weights: str = "f32") -> None:
        """Do all that needs no quiet machine, writing to `stem` with a suffix."""

    def time(self, folder: Path, function: str) -> tuple[float, float]:
        """Seconds before and after."""


def _largest_cache_bytes() -> int:
    sizes = Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")
    return max((int(size.read_text().strip("K\n")) << 10 for size in sizes), default=32 << 20)


def paired(
    timers: Sequence[Callable[[], float]], seconds: float, most_rounds: int = _MOST_ROUNDS
) -> tuple[float, float]:
    """Seconds before and after, from rounds that take the two in alternating order.

    The ratio is the median of the rounds' own ratios, which cancels drift in the machine's speed.
    """
    rounds: list[tuple[float, float]] = []
    deadline = time.perf_counter() + seconds
    while len(rounds) < _FEWEST_ROUNDS or (
        len(rounds) < most_rounds and time.perf_counter() < deadline
    ):
        first = len(rounds) % 2
        times = {side: timers[side]() for side in (first, 1 - first)}
        rounds.append((times[0], times[1]))
    before = statistics.median(before for before, _ in rounds)
    return before, before / statistics.median(before / after for before, after in rounds)


class Stopwatch:
    """Times functions of compiled libraries, with warm or cold caches."""

    def __init__(self, *, cold: bool) -> None:
        with files.scratch_folder() as folder:
            source, output = Path(__file__).with_name("stopwatch.c"), folder / "stopwatch.so"
            toolchain.run(
                [toolchain.tool("clang"), "-O2", "-fPIC", "-shared", source, "-o", output]
            )
            self._library = ctypes.CDLL(str(output))
        self._library.secondsPerCall.restype = ctypes.c_double
        self._flood = np.ones(2 * _largest_cache_bytes(), np.uint8) if cold else None

    @staticmethod
    def _filled(tensor: Type) -> Array:
        buffer = running.empty(tensor)
        low = -4 if tensor.is_float else 0  # Integers may be indices.
        pattern = np.random.default_rng(0).uniform(low, 4, 4099).astype(tensor.dtype)
        buffer[...] = np.resize(pattern, tensor.shape)
        return buffer

    def _timer(
        self, function: running.CompiledFunction, buffers: Sequence[Array]
    ) -> Callable[[], float]:
        entry = function.library[function.signature.symbol]
        pointers = (ctypes.c_void_p * _STOPWATCH_BUFFERS)(*(each.ctypes.data for each in buffers))

        def timed(calls: int) -> float:
            return float(self._library.secondsPerCall(entry, pointers, ctypes.c_long(calls)))

        def timed_cold(flood: Array) -> float:
            start = ctypes.c_void_p(flood.ctypes.data)
            self._library.evictCaches(start, ctypes.c_size_t(flood.size))
            return timed(1)

        first = timed(1)  # It pays for the page faults.
        if self._flood is not None:
            return functools.partial(timed_cold, self._flood)
        if first > 100 * _SHORTEST_TIMING:
            return functools.partial(timed, 1)
        calls = math.ceil(_SHORTEST_TIMING / max(timed(1), 1e-8))

        def timed_warm() -> float:
            timed(1)  # The other side has just displaced this side's weights.
            return timed(calls)

        return timed_warm

    def compare(
        self,
        before: running.CompiledFunction,
        after: running.CompiledFunction,
        seconds: float = _SECONDS_PER_SAMPLE,
        most_rounds: int = _MOST_ROUNDS,
    ) -> tuple[float, float]:
        """Both run on the same buffers, so that their placement favours neither."""
        buffers = [self._filled(tensor) for tensor in before.signature.inputs]
        buffers += [running.empty(tensor) for tensor in before.signature.outputs]
        if len(buffers) > _STOPWATCH_BUFFERS:
            raise TensorMorphError(f"cannot time more than {_STOPWATCH_BUFFERS} inputs and outputs")
        return paired(
            [self._timer(side, buffers) for side in (before, after)], seconds, most_rounds
        )


class Kernels:
    largest_batch = 12

    def __init__(self, target: str, caches: str) -> None:
        targets.check_runs_here(target)
        self.name = f"TensorMorph kernels, target {target}, one thread"
        self.method = f"{caches} caches; median ratio of interleaved rounds"
        self._options = building.Options(target=target)
        self._cold = caches == "cold"
        self._loaded: dict[Path, list[dict[str, running.CompiledFunction]]] = {}

    @functools.cached_property
    def _stopwatch(self) -> Stopwatch:
        return Stopwatch(cold=self._cold)

    def prepare(self, module: graph.Module, stem: Path, weights: str = "f32") -> None:
        options = replace(self._options, weights=weights)
        building.compile_module(module, stem.with_suffix(".so"), options)

    def time(self, folder: Path, function: str) -> tuple[float, float]:
        if folder not in self._loaded:
            self._loaded = {folder: [running.load_all(folder / f"{side}.so") for side in SIDES]}
        before, after = self._loaded[folder]
        return self._stopwatch.compare(before[function], after[function])


class Runner:
    """A command that is given a TOSA module and prints the seconds that its `main` takes."""

    largest_batch = 1
    method = "timed by the runner; median ratio of interleaved rounds"

    def __init__(self, command: str) -> None:
        try:
            self._words = shlex.split(command)
        except ValueError as error:
            raise TensorMorphError(f"cannot read --runner {command!r}: {error}") from error
        if not self._words:
            raise TensorMorphError("--runner needs a command")
        self.name = f"runner: {shlex.join(self._words)}"

    def prepare(self, module: graph.Module, stem: Path, weights: str = "f32") -> None:
        toolchain.run_pipeline(
            graph.print_generic(module), output=stem.with_suffix(".mlir"), plugin=False
        )

    def _run(self, module: Path) -> float:
        words = self._words if any("{}" in word for word in self._words) else [*self._words, "{}"]
        try:
            output = toolchain.run([word.replace("{}", str(module)) for word in words]).stdout
        except toolchain.ToolError as error:
            raise RunnerError(f"the runner failed on {module}: {error}") from error
        last = output.strip().rpartition("\n")[2]
        try:
            if 0 < (seconds := float(last)) < math.inf:
                return seconds
        except ValueError:
            pass
        raise RunnerError(f"the runner's last line must be a time in seconds, not {last[:80]!r}")

    def time(self, folder: Path, function: str) -> tuple[float, float]:
        timers = [functools.partial(self._run, folder / f"{side}.mlir") for side in SIDES]
        return paired(timers, 0)
