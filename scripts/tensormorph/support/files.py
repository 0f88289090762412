"""Scratch folders and atomic output files."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tensormorph.support import signals
from tensormorph.support.errors import TensorMorphError


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with signals.unwinding(), tempfile.TemporaryDirectory(prefix="tensormorph-") as folder:
        yield Path(folder)


def cache_folder() -> Path:
    chosen = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (chosen if chosen.is_absolute() else Path.home() / ".cache") / "tensormorph"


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
    with signals.unwinding(), staging as folder:
        staged = Path(folder) / final.name
        yield staged
        staged.replace(final)


def copy(source: Path, destination: Path) -> None:
    with atomic_path(destination) as staged:
        shutil.copyfile(source, staged)


def write_text(destination: Path, text: str) -> None:
    with atomic_path(destination) as staged:
        staged.write_text(text, encoding="utf-8")
