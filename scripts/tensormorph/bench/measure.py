"""Builds every contender for one network, compares their outputs and times them in turns."""

import ctypes
import math
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tensormorph import building, graph, running
from tensormorph.bench import machine, rivals, suite
from tensormorph.bench.results import (
    KERNELS_ONLY,
    OURS,
    ROUNDING_PEERS,
    Entry,
    Kernel,
    NetworkResult,
)
from tensormorph.bench.rivals import Runner
from tensormorph.bench.suite import Case
from tensormorph.building import kernels, optimizer
from tensormorph.graph import Array, summary
from tensormorph.support import files, progress
from tensormorph.support.errors import TensorMorphError
from tensormorph.verification import comparison

Key = tuple[str, int]
"""A contender and its number of threads."""

_TURN_SECONDS = 0.03
_SLOW_SECONDS = 0.25
_SLOW_ROUNDS = 2
_LARGEST_ERROR = 1e30  # JSON has no infinity.


@dataclass(frozen=True)
class Settings:
    options: building.Options
    rivals: Sequence[str]
    threads: Sequence[int]
    rounds: int
    breakdown: bool = True
    """Whether to time each kernel, and the kernels without the rewrites."""
    time_kernels: bool = False
    """Whether to time each kernel in any case."""


def _seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def _wait_until_idle() -> None:
    """Let the last contender's workers stop spinning, for half a second at most."""
    for _ in range(250):
        used = time.process_time()
        time.sleep(0.002)
        if time.process_time() - used < 0.0004:
            return


def take_turns(calls: Mapping[Key, Callable[[], object]], rounds: int) -> dict[Key, list[float]]:
    """Time each call in each round, in rotating order.

    A turn warms the caches and wakes the workers before it measures, as steady use would. A
    call so long that neither matters is made once a turn, and stops early if others are far faster.
    """
    samples: dict[Key, list[float]] = {key: [] for key in calls}
    order = list(calls)
    for index in range(rounds):
        for key in order:
            if index >= _SLOW_ROUNDS:
                fastest = min(min(each) for each in samples.values())
                if min(samples[key]) > max(_SLOW_SECONDS, 8 * fastest):
                    continue
            _wait_until_idle()
            seconds = _seconds(calls[key])
            if seconds < _SLOW_SECONDS:
                deadline, turn = time.perf_counter() + _TURN_SECONDS, [_seconds(calls[key])]
                while time.perf_counter() < deadline:
                    turn.append(_seconds(calls[key]))
                seconds = float(np.median(turn))
            samples[key].append(seconds)
        order = order[1:] + order[:1]
    return samples


def load_rivals(
    case: Case, inputs: list[Array], settings: Settings
) -> tuple[dict[Key, Runner], dict[str, str]]:
    """The rivals that take the network, and why the others do not."""
    runners, skipped = {}, {}
    for name in rivals.CHAIN_RIVALS if case.name == suite.CHAIN else settings.rivals:
        try:
            with progress.step(f"Building {case.name} with {name}"):
                for threads in settings.threads:
                    runners[name, threads] = rivals.RIVALS[name](case, inputs, threads)
        except rivals.NotApplicableError:
            pass
        except Exception as error:  # Each rival has exceptions of its own.
            skipped[name] = str(error).strip().partition("\n")[0][:200]
    return runners, skipped


def _time_kernels(
    function: running.CompiledFunction, inputs: list[Array], described: kernels.Function
) -> list[Kernel]:
    """Each kernel's median share of the call's cycles, as seconds, then that of scalar loops."""
    counters = (ctypes.c_uint64 * (len(described.kernels) + 1)).in_dll(
        function.library, f"{function.signature.symbol}_kernel_cycles"
    )
    cycles, call = np.ctypeslib.as_array(counters), function.bind(inputs)
    samples: list[Array] = []
    deadline = time.perf_counter() + 0.1
    while len(samples) < 5 or time.perf_counter() < deadline:
        cycles[:] = 0
        elapsed = _seconds(call)
        shares = cycles[:-1] / max(int(cycles[-1]), 1)
        samples.append(elapsed * np.append(shares, max(1 - shares.sum(), 0)))
    *times, rest = map(float, np.median(samples, axis=0))
    timed = [
        Kernel(k.kind, k.description, k.layer, k.flops * k.runs, k.bytes * k.runs, seconds)
        for k, seconds in zip(described.kernels, times, strict=True)
    ]
    if ops := described.scalar_ops:
        names = kernels.some_of([op.name for op in ops])
        timed.append(Kernel("scalar", names, kernels.some_of([op.layer for op in ops]), 0, 0, rest))
    return timed


def _function_report(path: Path, function: running.CompiledFunction) -> kernels.Function:
    return next(each for each in kernels.read(path) if each.name == function.signature.symbol)


def _count_ops(case: Case, options: building.Options) -> int:
    with files.scratch_folder() as folder:
        optimized = optimizer.optimize_to_file(case.tosa, folder, options)
        return summary.summarize(graph.load(optimized.tosa, weights=False)).op_count


def _build_ours(
    case: Case, inputs: list[Array], settings: Settings, folder: Path
) -> tuple[NetworkResult, dict[Key, Runner]]:
    """The first build runs alone, because it is timed. The others share the cores."""
    options, report = replace(settings.options, threads=1), folder / "kernels.json"
    times_kernels = settings.breakdown or settings.time_kernels
    start = time.perf_counter()
    building.compile_library(case.tosa, folder / "model.so", replace(options, kernel_report=report))
    seconds = time.perf_counter() - start
    single = running.load(folder / "model.so")
    memory, ops = _function_report(report, single), _count_ops(case, options)
    is_float = all(tensor.is_float for tensor in single.signature.outputs)
    sizes = memory.arena_bytes, memory.peak_live_bytes
    result = NetworkResult(case.name, is_float, ops, seconds, *sizes, rounding=options.rounding)
    runners = {(OURS, 1): rivals.from_library(single, inputs)}
    with ThreadPoolExecutor(machine.cores()) as pool:
        builds = {
            (OURS, threads): pool.submit(
                building.load, case.tosa, replace(options, threads=threads)
            )
            for threads in settings.threads
            if threads > 1
        }
        if settings.breakdown:
            plain = replace(options, rewrite=False)
            builds[KERNELS_ONLY, 1] = pool.submit(
                lambda: building.load(case.stock_optimized, plain)
            )
        if times_kernels:
            counting = replace(options, time_kernels=True, kernel_report=report)
            timed = pool.submit(building.load, case.tosa, counting)
    for key, build in builds.items():
        if key[0] == KERNELS_ONLY and isinstance(build.exception(), TensorMorphError):
            result.skipped[KERNELS_ONLY] = str(build.exception()).partition("\n")[0]
        else:
            runners[key] = rivals.from_library(build.result(), inputs)
    if times_kernels:
        described = _function_report(report, timed.result())
        result.kernels = _time_kernels(timed.result(), inputs, described)
    return result, runners


def _difference(runner: Runner, expected: list[Array], tolerance: float) -> tuple[float, bool]:
    if runner.outputs is None:
        return 0.0, True
    outputs = runner.outputs()
    if [x.shape for x in outputs] != [x.shape for x in expected]:
        return _LARGEST_ERROR, False
    compared = [
        comparison.compare(*pair, tolerance) for pair in zip(expected, outputs, strict=True)
    ]
    error = max((each.error for each in compared), default=0.0)
    return min(error, _LARGEST_ERROR), all(each.matches for each in compared)


def prepare(case: Case, settings: Settings) -> dict[str, str]:
    """Fill the cache, and say which rivals cannot run."""
    case.expected()
    return load_rivals(case, case.inputs(), settings)[1]


def measure(case: Case, settings: Settings) -> NetworkResult:
    with files.scratch_folder() as folder, progress.step(f"Compiling {case.name}"):
        inputs, expected = case.inputs(), case.expected()
        result, runners = _build_ours(case, inputs, settings, folder)
    others, skipped = load_rivals(case, inputs, settings)
    runners |= others
    result.skipped |= skipped
    usual = comparison.tolerance_for(case.outline)
    tolerances = {
        OURS: comparison.tolerance_for(case.outline, settings.options),
        **dict.fromkeys(ROUNDING_PEERS, math.inf),
    }
    # No progress step: its spinner would compete for the cores.
    differences = {
        key: _difference(each, expected, tolerances.get(key[0], usual))
        for key, each in runners.items()
    }
    samples = take_turns({key: each.call for key, each in runners.items()}, settings.rounds)
    result.entries = [Entry(*key, samples[key], *differences[key]) for key in runners]
    return result
