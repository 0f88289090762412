"""From a model to its library. A file that the cache knows is not even imported."""

import contextlib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tensormorph import building, importing
from tensormorph.building import cache
from tensormorph.importing import Request, models
from tensormorph.importing.extras import version_of

_READERS = ("torch", "onnx", "ai-edge-litert")


@dataclass(frozen=True)
class Job:
    model: object
    request: Request
    options: building.Options
    library: Path
    """In a scratch folder, which also gets the imported model."""
    check_files: Callable[[Sequence[Path]], None]
    """Gets the model's own files, before the slow part."""


def build_imported(job: Job) -> tuple[building.Built, models.Model]:
    """For a caller that needs the imported model too."""
    model = models.open_model(job.model, job.library.parent, job.request)
    job.check_files(model.files)
    options = replace(job.options, variable_sizes=model.variable_sizes)
    return building.build(model.tosa, job.library, options), model


def _recall(job: Job, path: Path, key: str) -> tuple[building.Built, Sequence[Path]] | None:
    """The entry under `key` names the model's other files, and the entry of its library."""
    if not (facts := cache.fetch(key)):
        return None
    others = [path.parent / name for name in facts["others"]]
    if not all(map(Path.is_file, others)) or cache.digest(others) != facts["digest"]:
        return None
    job.check_files([path, *others])
    built = building.from_cache(facts["library"], job.library)
    return (built, [path, *others]) if built else None


def _remember(built: building.Built, files: Sequence[Path], key: str, started: float) -> None:
    with contextlib.suppress(OSError):
        path, *others = files
        names = [str(each.relative_to(path.parent)) for each in others]
        facts = {"library": built.key, "others": names, "digest": cache.digest(others)}
        if all(each.stat().st_ctime < started for each in files):
            cache.store(key, None, facts)


def build(job: Job) -> tuple[building.Built, Sequence[Path]]:
    """Also gives the model's own files."""
    path, request, started = importing.path_of(job.model), job.request, time.time()
    has_examples = request.example_inputs is not None or request.example_kwargs
    if not path or not path.is_file() or has_examples or not cache.serves(job.options):
        built, model = build_imported(job)
        return built, model.files
    kind, versions = importing.file_kind(path), list(map(version_of, _READERS))
    words = kind, path.name, cache.digest([path]), request, versions, job.library.name
    if known := _recall(job, path, key := cache.key(job.options, *words)):
        return known
    built, model = build_imported(job)
    _remember(built, model.files, key, started)
    return built, model.files
