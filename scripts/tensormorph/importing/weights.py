"""The file of raw bytes that `tensormorph-load-weights` maps."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from tensormorph.graph import Array
from tensormorph.support import mapped

_ALIGNMENT = 64


class WeightsFile:
    def __init__(self, path: Path, file: BinaryIO) -> None:
        self.path, self._file = path, file
        self._offsets: dict[tuple[int, int], int] = {}

    def add_pieces(self, pieces: Iterable[bytes | memoryview]) -> int:
        """Gives the offset of the first."""
        self._file.write(bytes(-self._file.tell() % _ALIGNMENT))
        offset = self._file.tell()
        self._file.writelines(pieces)
        self._file.flush()
        return offset

    def add(self, array: Array) -> int:
        """Arrays on the same memory get one offset, so all must exist before the first is added."""
        raw = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
        if not array.flags.c_contiguous:
            return self.add_pieces([raw])
        key = array.ctypes.data, array.nbytes
        if key not in self._offsets:
            self._offsets[key] = self.add_pieces(mapped.chunks(raw))
        return self._offsets[key]


@contextmanager
def weights_beside(output: Path) -> Iterator[WeightsFile]:
    """A file that lasts as long as the block."""
    path = output.absolute().with_name("weights.bin")
    try:
        with path.open("wb") as file:
            yield WeightsFile(path, file)
    finally:
        path.unlink(missing_ok=True)
