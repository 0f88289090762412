"""Scratch folders and atomic output files."""

import shutil
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tensormorph.errors import TensorMorphError

_FATAL_SIGNALS = (signal.SIGHUP, signal.SIGQUIT, signal.SIGTERM)


class _Signalled(BaseException):
    pass


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """A signal that would end the process at once first lets the block clean up."""
    is_main = threading.current_thread() is threading.main_thread()
    taken = [n for n in _FATAL_SIGNALS if is_main and signal.getsignal(n) == signal.SIG_DFL]
    received: list[int] = []

    def unwind(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise _Signalled

    try:
        for number in taken:
            signal.signal(number, unwind)
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with _unwinding_on_signals(), tempfile.TemporaryDirectory(prefix="tensormorph-") as folder:
        yield Path(folder)


def check_spares(sources: Iterable[Path], *outputs: Path) -> None:
    """Refuse outputs that would replace a file that they are made from, under any of its names."""
    for source in sources:
        for output in outputs:
            if output.exists() and source.exists() and output.samefile(source):
                raise TensorMorphError(
                    f"{output} would overwrite the model's file {source}: choose another output"
                )


@contextmanager
def atomic_path(destination: Path) -> Iterator[Path]:
    """Yield a path to write; it replaces `destination` only if the block succeeds."""
    if destination.is_dir():
        raise TensorMorphError(f"cannot write {destination}: it is a folder")
    if destination.exists() and not destination.is_file():
        yield destination  # A device or a pipe, such as /dev/null, must not be replaced.
        return
    final = destination.resolve()
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        staging = tempfile.TemporaryDirectory(prefix=".tensormorph-", dir=final.parent)
    except OSError as error:
        raise TensorMorphError(f"cannot write {destination}: {error.strerror}") from error
    with _unwinding_on_signals(), staging as folder:
        staged = Path(folder) / final.name
        yield staged
        staged.replace(final)


def copy(source: Path, destination: Path) -> None:
    with atomic_path(destination) as staged:
        shutil.copyfile(source, staged)


def write_text(destination: Path, text: str) -> None:
    with atomic_path(destination) as staged:
        staged.write_text(text, encoding="utf-8")
