"""Files as mapped memory, so that weights take memory only while they are read."""

import mmap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

CHUNK_BYTES = 32 << 20


def map_file(path: Path) -> memoryview:
    with path.open("rb") as file:
        if not path.stat().st_size:
            return memoryview(b"")
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def done_reading(view: Any) -> None:
    """If an array or view lies in a read-only mapping, let go of its pages. They stay readable."""
    while view is not None and not isinstance(view, mmap.mmap):
        view = view.obj if isinstance(view, memoryview) else getattr(view, "base", None)
    if view is not None and memoryview(view).readonly:
        view.madvise(mmap.MADV_DONTNEED)


def chunks(view: memoryview) -> Iterator[memoryview]:
    """Bytes in pieces, of which one is in memory at a time."""
    for start in range(0, len(view), CHUNK_BYTES):
        yield view[start : start + CHUNK_BYTES]
        done_reading(view)


def find(file: memoryview, wanted: bytes, start: int = 0) -> int:
    """The place of these bytes in what `map_file` gave, or else its length."""
    whole = file.obj
    assert isinstance(whole, mmap.mmap | bytes)
    for window in range(start, len(whole), CHUNK_BYTES):
        if (found := whole.find(wanted, window, window + CHUNK_BYTES + len(wanted))) >= 0:
            return found
        done_reading(whole)
    return len(whole)
