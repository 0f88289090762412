"""Times several callables against each other, interleaved, so that noise hits all alike."""

import statistics
import time
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)

_SHORTEST_SAMPLE = 2e-4  # Seconds. Quicker calls are repeated, to hide the clock's own cost.


@dataclass(frozen=True)
class Timing:
    samples: tuple[float, ...]
    """Seconds for one call, from each round."""

    @property
    def median(self) -> float:
        return statistics.median(self.samples)

    @property
    def best(self) -> float:
        return min(self.samples)


def _time(call: Callable[[], object], repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - start) / repeats


def _warm_up(call: Callable[[], object]) -> int:
    """Run `call` and give the number of calls that make one sample."""
    seconds = _time(call, 1)
    if seconds < 100 * _SHORTEST_SAMPLE:  # The first call pays for page faults.
        seconds = _time(call, 1)
    return max(1, int(_SHORTEST_SAMPLE / max(seconds, 1e-7)))


def interleaved(
    calls: Mapping[Key, Callable[[], object]], *, seconds: float = 1.0, min_rounds: int = 3
) -> dict[Key, Timing]:
    """Time each call once a round, for about `seconds` in all and for `min_rounds` at least."""
    repeats = {key: _warm_up(call) for key, call in calls.items()}
    samples: dict[Key, list[float]] = {key: [] for key in calls}
    order, rounds, deadline = list(calls), 0, time.perf_counter() + seconds
    while rounds < min_rounds or time.perf_counter() < deadline:
        for key in order:
            samples[key].append(_time(calls[key], repeats[key]))
        order = order[1:] + order[:1]
        rounds += 1
    return {key: Timing(tuple(values)) for key, values in samples.items()}


def format_seconds(seconds: float) -> str:
    """Three significant digits, in the unit that suits."""
    for unit, scale in (("us", 1e6), ("ms", 1e3)):
        if seconds * scale < 999.5:
            return f"{seconds * scale:.3g} {unit}"
    return f"{seconds:.3g} s"
