"""Compiled libraries, kept in the user's cache folder. No failure here fails a build.

An entry is a zip file that appears whole, so processes need no lock, and its checksums tell damage.
"""

import contextlib
import functools
import hashlib
import json
import os
import shutil
import time
import zipfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from tensormorph.building.options import Options
from tensormorph.support import files, targets, toolchain
from tensormorph.support.errors import TensorMorphError

_LIMIT_VARIABLE = "TENSORMORPH_CACHE_MB"
_DEFAULT_MEGABYTES = 4000
_ABANDONED_SECONDS = 3600
_FACTS, _LIBRARY = "facts.json", "library"
_PACKAGE = Path(__file__).parents[1]


def folder() -> Path:
    return files.cache_folder() / "compiled"


def _limit() -> int:
    text = os.environ.get(_LIMIT_VARIABLE, "").strip() or str(_DEFAULT_MEGABYTES)
    if not text.isdecimal():
        raise TensorMorphError(f"{_LIMIT_VARIABLE} must be a whole number, not '{text}'")
    return int(text) * 10**6


def serves(options: Options) -> bool:
    """Reports come only from a real run of the passes."""
    reports = options.kernel_report or {"report", "debug-ai"} & set(options.pass_options)
    return options.cache and not reports and _limit() > 0


def digest(paths: Iterable[Path]) -> str:
    whole = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()


@functools.cache
def _package_digest() -> str:
    return digest(sorted(p for p in _PACKAGE.rglob("*") if p.suffix in (".py", ".c", ".h")))


def _forests(advisor: str) -> list[Path]:
    """Of each profile that the name could stand for."""
    listed = [Path(each) for each in os.getenv("TENSORMORPH_PROFILE_PATH", "").split(":") if each]
    roots = [Path(), *listed, *toolchain.shared_folders("profiles")]
    profiles = [*listed, *(root / advisor for root in roots)]
    return [path for each in profiles for path in sorted(each.glob("*.json")) if path.is_file()]


def key(options: Options, *model: object) -> str:
    """Of a model, in words that tell it from any other, as this compiler would build it."""
    tools = [toolchain.tool(name).stat() for name in ("mlir-opt", "mlir-translate", "clang")]
    parts = [
        replace(options, pass_options=dict(sorted(options.pass_options.items()))),
        targets.variants(options.target),
        _package_digest(),
        digest([toolchain.plugin_path(), *_forests(options.advisor)]),
        [(each.st_size, each.st_mtime_ns) for each in tools],
    ]
    return hashlib.sha256(repr([*parts, *model]).encode()).hexdigest()


def _extract(archive: zipfile.ZipFile, library: Path) -> None:
    with files.atomic_path(library) as staged:
        staged.touch(archive.getinfo(_LIBRARY).external_attr >> 16 & 0o777)
        with archive.open(_LIBRARY) as source, staged.open("wb") as destination:
            shutil.copyfileobj(source, destination, 1 << 20)


def fetch(name: str, library: Path | None = None) -> Any:
    """Write the entry's library and give its facts, or else give None."""
    try:
        with zipfile.ZipFile(entry := folder() / f"{name}.zip") as archive:
            facts = json.loads(archive.read(_FACTS))
            if library:
                _extract(archive, library)
    except Exception:  # Damage shows as errors of many kinds.
        return None
    with contextlib.suppress(OSError):
        os.utime(entry)
    return facts


def _shrink_to(room: int) -> None:
    """Remove the entries that were used longest ago, and what killed processes left."""
    entries = []
    for path in folder().iterdir():
        with contextlib.suppress(FileNotFoundError):
            status = path.stat()
            if path.suffix == ".zip":
                entries.append((status.st_mtime_ns, status.st_size, path))
            elif path.name.startswith(".") and time.time() - status.st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(path, ignore_errors=True)
    for _, size, path in sorted(entries, reverse=True):
        if (room := room - size) < 0:
            path.unlink(missing_ok=True)


def store(name: str, library: Path | None, facts: object) -> None:
    with contextlib.suppress(OSError, RuntimeError, TensorMorphError):
        size, limit = library.stat().st_size if library else 0, _limit()
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        if size < limit:
            _shrink_to(limit - size)
        # The user's own output, which is written next, needs the room more.
        if size < limit and 2 * size < shutil.disk_usage(folder()).free:
            with (
                files.atomic_path(folder() / f"{name}.zip") as staged,
                zipfile.ZipFile(staged, "w", strict_timestamps=False) as archive,
            ):
                archive.writestr(_FACTS, json.dumps(facts))
                if library:
                    archive.write(library, _LIBRARY)
        _shrink_to(limit)
