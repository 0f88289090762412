"""Prepares batches of samples and times them, from wherever an earlier run stopped.

A batch waits in the profile's `pending` folder until it has been timed, so compiling can be done
ahead, while the machine is busy.
"""

import itertools
import json
import shutil
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from tensormorph.support import files
from tensormorph.support.errors import TensorMorphError
from tensormorph.tune.backends import SIDES, BackEnd, RunnerError
from tensormorph.tune.measurements import Measurement, Sample, Setup, Store
from tensormorph.tune.sampling import ROTATION, Sampler

_INDEX = "batch.json"
_MOST_FAILURES_IN_A_ROW = 8


@dataclass(frozen=True)
class Batch:
    folder: Path
    setup: Setup
    samples: dict[str, Sample]

    @classmethod
    def read(cls, index: Path) -> "Batch":
        try:
            stored = json.loads(index.read_text(encoding="utf-8"))
            samples = {name: Sample(**sample) for name, sample in stored["samples"].items()}
            return cls(index.parent, Setup(**stored["setup"]), samples)
        except (KeyError, TypeError, ValueError) as error:
            raise TensorMorphError(f"{index} is damaged; delete {index.parent}") from error


class Campaign:
    def __init__(self, store: Store, back_end: BackEnd, hardware: str, sampler: Sampler) -> None:
        self.store, self.back_end, self.hardware, self.sampler = store, back_end, hardware, sampler
        self.skipped: list[RunnerError] = []
        self._failures_in_a_row = 0
        self._pending_folder = store.path.parent / "pending"
        self._pending = [
            Batch.read(index) for index in sorted(self._pending_folder.glob(f"*/{_INDEX}"))
        ]
        if store.setup:
            store.admit(self._setup(store.setup.feature_set))
        for batch in self._pending:
            self._setup(batch.setup.feature_set).require_same(batch.setup, batch.folder)

    def _setup(self, feature_set: int) -> Setup:
        return Setup(self.hardware, self.back_end.name, self.back_end.method, feature_set)

    def keys(self) -> set[str]:
        """The samples that are measured or prepared."""
        samples = [measurement.sample for measurement in self.store.measurements]
        samples += [sample for batch in self._pending for sample in batch.samples.values()]
        return {sample.key for sample in samples}

    def _prepare(self, number: int) -> Batch:
        # Batches start small, so that even a short run sees every family.
        size = min(self.back_end.largest_batch, 2 + 5 * (number // len(ROTATION)))
        with files.scratch_folder() as scratch:
            rewritten = self.sampler.rewrite(number, size, scratch)
        folder = self._pending_folder / f"{self.sampler.seed}-{number:06}"
        batch = Batch(folder, self._setup(rewritten.feature_set), rewritten.samples)
        self.store.admit(batch.setup)
        folder.mkdir(parents=True, exist_ok=True)
        for side, module in zip(SIDES, (rewritten.before, rewritten.after), strict=True):
            self.back_end.prepare(module, folder / side, rewritten.weights)
        # The index comes last: a batch without one is prepared again.
        samples = {name: asdict(sample) for name, sample in batch.samples.items()}
        files.write_text(
            folder / _INDEX, json.dumps({"setup": asdict(batch.setup), "samples": samples})
        )
        return batch

    def prepare_more(self) -> Iterator[Batch]:
        """Prepares new batches without end."""
        prefix = f"{self.sampler.seed}:"
        numbers = [int(key.split(":")[1]) for key in self.keys() if key.startswith(prefix)]
        for number in itertools.count(max(numbers, default=-1) + 1):
            self._pending.append(self._prepare(number))
            yield self._pending[-1]

    def _time(self, batch: Batch, function: str) -> None:
        try:
            times = self.back_end.time(batch.folder, function)
        except RunnerError as error:
            # A device may lack an op, but a runner that fails on everything is broken.
            self.skipped.append(error)
            self._failures_in_a_row += 1
            if self._failures_in_a_row == _MOST_FAILURES_IN_A_ROW:
                raise
        else:
            self._failures_in_a_row = 0
            self.store.add(batch.setup, Measurement(batch.samples[function], *times))

    def measure(self, *, prepare: bool) -> Iterator[None]:
        """Times one sample at each step: the pending ones and then, with `prepare`, new ones."""
        measured = {measurement.sample.key for measurement in self.store.measurements}
        for batch in itertools.chain(list(self._pending), self.prepare_more() if prepare else ()):
            for function, sample in batch.samples.items():
                if sample.key not in measured:
                    self._time(batch, function)
                    yield
            self._pending.remove(batch)
            shutil.rmtree(batch.folder)
            if not any(self._pending_folder.iterdir()):
                self._pending_folder.rmdir()
