"""Maps a compiled library into this process, where no change to its file can reach it."""

import ctypes
import mmap
import os
import platform
import struct
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from tensormorph.running import signature
from tensormorph.running.signature import Signature
from tensormorph.support import files, targets
from tensormorph.support.errors import TensorMorphError

# Of an ELF file: its magic, type and machine, and the place, size and number of its sections.
_HEADER = struct.Struct("<4s12xHH20xQ10xHH2x")
_OBJECT_FILE = 1
_MACHINES = {62: "x86_64", 183: "aarch64"}
_CLOCK_TICK_SECONDS = 0.02

_opened = weakref.WeakValueDictionary[tuple[int, ...], ctypes.CDLL]()
"""By the state of its file, so that loads of one library share its weights."""


def _check(file: BinaryIO) -> None:
    """dlopen would kill the process on a truncated file, and has no words for the others."""
    head = os.pread(file.fileno(), _HEADER.size, 0).ljust(_HEADER.size, b"\0")
    magic, kind, machine, sections, size, count = _HEADER.unpack(head)
    if head.startswith(b"!<arch>") or (magic, kind) == (b"\x7fELF", _OBJECT_FILE):
        raise OSError("it is for static linking: compile the model to a .so file")
    if magic != b"\x7fELF":
        raise OSError("it is no shared library")
    if (wanted := _MACHINES.get(machine, platform.machine())) != platform.machine():
        raise OSError(f"this processor cannot run code for {wanted}")
    if sections + size * count > os.fstat(file.fileno()).st_size:
        raise OSError("it is truncated")


def _state(file: BinaryIO) -> tuple[int, ...]:
    status = os.fstat(file.fileno())
    return status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns


def _settled_state(file: BinaryIO) -> tuple[int, ...]:
    """Within one tick of the file system's clock, a file can change and keep its times."""
    age = time.time() - os.fstat(file.fileno()).st_ctime
    time.sleep(_CLOCK_TICK_SECONDS - age if 0 <= age < _CLOCK_TICK_SECONDS else 0)
    return _state(file)


@contextmanager
def _private_copy(file: BinaryIO, state: tuple[int, ...]) -> Iterator[BinaryIO]:
    with os.fdopen(os.memfd_create("tensormorph"), "w+b") as copy:
        while os.sendfile(copy.fileno(), file.fileno(), None, 1 << 30):
            pass
        if os.fstat(file.fileno()).st_nlink and _state(file) != state:
            raise OSError("it is being written")
        yield copy


def _table_symbol(file: BinaryIO) -> str:
    """That of a library with a prefix. The names of its symbols come first in the file."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = data.find(f"_{signature.TABLE_SYMBOL}\0".encode())
        prefix = data[data.rfind(b"\0", 0, end) + 1 : end] if end >= 0 else b""
    return signature.table_symbol(prefix.decode(errors="replace"))


def _map(file: BinaryIO, path: Path) -> ctypes.CDLL:
    _check(file)
    with files.scratch_folder() as folder:
        # Given a name that it has seen, dlopen would give the old library, not the recompiled one.
        fresh_name = folder / path.name
        fresh_name.symlink_to(f"/proc/self/fd/{file.fileno()}")
        try:
            library = ctypes.CDLL(str(fresh_name))
        except OSError as error:
            raise OSError(str(error).removeprefix(f"{fresh_name}: ")) from error
    try:
        name = signature.TABLE_SYMBOL
        table = ctypes.c_char.in_dll(
            library, name if hasattr(library, name) else _table_symbol(file)
        )
    except ValueError as error:
        raise TensorMorphError(f"{path} was not compiled by TensorMorph") from error
    signatures, target = signature.from_json(ctypes.string_at(ctypes.addressof(table)))
    vars(library)["signatures"] = signatures
    if hasattr(library, f"{signatures[0].context}_target"):
        # It checks the processor itself, and leaves no thread behind when it is closed.
        close, handle = ctypes.CDLL(None).dlclose, ctypes.c_void_p(library._handle)
        weakref.finalize(library, close, handle).atexit = False
    else:
        targets.check_runs_here(target)
    return library


def open_library(path: Path, *, copy: bool) -> tuple[ctypes.CDLL, list[Signature]]:
    try:
        with path.open("rb") as file:
            if not copy:
                library = _map(file, path)
            elif (known := _opened.get(state := _settled_state(file))) is not None:
                library = known
            else:
                _check(file)  # Before a large file of another kind is copied.
                with _private_copy(file, state) as private:
                    library = _opened[state] = _map(private, path)
    except OSError as error:
        raise TensorMorphError(f"cannot load {path.name}: {error.strerror or error}") from error
    return library, vars(library)["signatures"]
